"""Tokens are made at run time, so that no file here looks like a secret."""

import json
import random
import string
import time

import pytest
from tests.support.project import MANIFEST, Folder, manifest, skill

from skillpress.credentials import find_secrets

HEADER = "-----BEGIN RSA PRIVATE " + "KEY-----"
GITLAB = ["pat", "oas", "dt", "rt", "rtr", "cbt", "ptt", "ft", "imt", "agent", "wt", "soat", "ffct"]


def noise(length, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(letters, k=length))


TOKENS = [
    *(f"gh{kind}_{noise(36)}" for kind in "pousr"),
    f"github_pat_{noise(22)}_{noise(59)}",
    *(f"gl{kind}-{noise(20)}" for kind in GITLAB),
    *(kind + noise(16, string.ascii_uppercase) for kind in ("AKIA", "ASIA", "ABIA", "ACCA")),
    *(kind + noise(32) for kind in ("sk_live_", "rk_live_", "sk_org_", "whsec_", "GR1348941")),
    *(f"xox{kind}-4827593018-9827593018-{noise(24)}" for kind in "abprs"),
    f"xapp-1-A0B7C9D2E4F-4827593018475-{noise(64)}",
    f"xoxe-1-{noise(146)}",
    f"npm_{noise(36)}",
    f"sk-ant-api03-{noise(95)}",
    f"sk-proj-{noise(99)}",
    f"sk-{noise(20)}T3BlbkFJ{noise(20)}",
]


def flagged(tmp_path, files):
    own = {f"public/a/{name}": data for name, data in files.items()}
    project = Folder(tmp_path / "project").write(
        {MANIFEST: manifest(), "public/a/SKILL.md": skill("a"), **own}
    )
    found = [row for row in project.findings() if row[0] in ("secret", "env-file")]
    return {path.removeprefix("public/a/"): line for _, _, path, line in found}


def test_each_token_is_found_after_each_escape_and_in_each_encoding(tmp_path):
    texts = [
        f"First line.\n{before}{token}".encode(encoding)
        for token in TOKENS
        for before in ("", "\\n", "a%3D", "\\u0020", "\\x3d", "\x1b[32m", "_")
        for encoding in ("utf-8", "utf-16", "utf-16-be")
    ]
    files = {f"{number}.txt": data for number, data in enumerate(texts)}
    assert flagged(tmp_path, files) == dict.fromkeys(files, 2)


def test_a_private_key_is_found_however_it_is_quoted(tmp_path):
    lines = [HEADER, "MIIE" + noise(60), noise(64)]
    encrypted = [HEADER, "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,0F", "", noise(64)]
    files = {
        "joined.js": " +\n".join(json.dumps(f"{line}\n") for line in lines),
        "book.ipynb": json.dumps({"source": [f"{line}\n" for line in lines]}, indent=1),
        "twice.json": json.dumps(json.dumps("\n".join(lines))),
        "encrypted.json": json.dumps("\n".join(encrypted)),
        "quote.md": "".join(f"> {line}\n" for line in lines),
        "echo.sh": "".join(f'echo "{line}" >> key.pem\n' for line in lines),
        "wide.pem": "\r\n".join(lines).encode("utf-16"),
    }
    assert flagged(tmp_path, files).keys() == files.keys()


def test_environment_files_are_found_and_lookalikes_pass(tmp_path):
    found = ["prod.env", ".envrc", ".envrc.local", "PROD2.ENV"]
    files = dict.fromkeys([*found, "example.env", ".envrc.sample", "vite.env.js", "env"], "A=1\n")
    files["words.txt"] = f"task-proj-{noise(70)} EURASIA{noise(16, string.ascii_uppercase)}"
    files["parser.py"] = f'text.replace("{HEADER}", replacementForTheOpeningLine)'
    assert flagged(tmp_path, files).keys() == set(found)


@pytest.mark.parametrize(
    "unit", [HEADER, HEADER + "Ab:" * 40, "sk-", "xoxb-1-", "a\0", "ghp_", "A"]
)
def test_repetition_is_scanned_quickly(unit):
    start = time.process_time()
    assert not list(find_secrets((unit * (300_000 // len(unit))).encode()))
    assert time.process_time() - start < 2
