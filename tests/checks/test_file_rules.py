import base64
import os
import random
import string

import pytest

from support.project import MANIFEST, Executable, Folder, Symlink, files_in, git, manifest, skill


@pytest.fixture
def base(project):
    return project.write({MANIFEST: manifest(), "public/a/SKILL.md": skill("a")})


def noise(length, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(letters, k=length))


@pytest.mark.parametrize(
    ("place", "content", "rule", "severity"),
    [
        ("deep/SKILL.md", "No name rule applies.", "nested-skill", "warning"),
        ("metadata.json", "{}", "skipped-file", "warning"),
        ("big.bin", "version https://git-lfs.github.com/spec/v1\noid x\n", "lfs-pointer", "error"),
        ("what?.md", "", "illegal-path", "error"),
        ("aux.txt", "", "illegal-path", "error"),
        ("dot./x", "", "illegal-path", "error"),
        ("back\\slash", "", "unsafe-path", "error"),
        (".GIT/config", "", "unsafe-path", "error"),
        (os.fsdecode(b"caf\xe9"), "", "unsafe-path", "error"),
        ("run.sh", "#!/bin/sh\r\necho\r\n", "crlf-shebang", "error"),
        (".env", "A=1", "env-file", "error"),
        (".env.production", "A=1", "env-file", "error"),
        ("broken", Symlink("nothing"), "bad-symlink", "error"),
        ("absolute", Symlink("/etc/hostname"), "bad-symlink", "error"),
        ("loop", Symlink("."), "bad-symlink", "error"),
        ("private", Symlink("../../release/manifest.toml"), "bad-symlink", "error"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_each_faulty_file_has_its_rule(base, place, content, rule, severity):
    base.write({f"public/a/{place}": content})
    assert base.findings() == [(rule, severity, f"public/a/{place}", 1)]


@pytest.mark.parametrize("pair", [("A.md", "a.md"), ("Ref/x", "ref/y"), ("\u00e9", "e\u0301")])
def test_paths_that_are_one_on_windows_or_macos_collide(base, pair):
    base.write({f"public/a/{place}": "" for place in pair})
    assert [finding[0] for finding in base.findings()] == ["path-collision"]


def test_a_submodule_in_a_skill_or_in_place_of_one_is_an_error(base):
    for path in ("public/a/vendor", "public/b"):
        Folder(base / path).commit({"SKILL.md": skill("b")})
    base.commit()
    assert [f[::2] for f in base.findings()] == [
        ("submodule", "public/a/vendor"),
        ("submodule", "public/b"),
    ]
    assert "[submodule]" in base.run("release", "1.0.0", code=1).err


def test_fix_gives_a_script_lf_and_keeps_its_mode(base):
    base.write({"public/a/run.sh": Executable("#!/bin/sh\r\necho\r\n"), "public/a/x.bat": "a\r\n"})
    base.run("check", "--fix")
    files = files_in(base / "public/a")
    assert (files["run.sh"], files["x.bat"]) == (b"(executable)#!/bin/sh\necho\n", b"a\r\n")


KEY_BODY = base64.b64encode(random.Random(0).randbytes(96)).decode()
KEY_HEADER = "-----BEGIN RSA PRIVATE" + " KEY-----"


@pytest.mark.parametrize(
    ("prefix", "secret"),
    [
        ("ghp_", noise(36)),
        ("github_pat_", f"{noise(22)}_{noise(59)}"),
        ("AKIA", noise(16, string.ascii_uppercase)),
        ("xoxb-8412957301-4471902856-", noise(24)),
        ("sk-ant-api03-", noise(95)),
        ("sk-proj-", noise(80)),
        ("sk_live_", noise(24)),
        ("glpat-", noise(20)),
        ("npm_", noise(36)),
        (f"{KEY_HEADER}\n", KEY_BODY),
        (f"{KEY_HEADER}\\n", KEY_BODY),
    ],
    ids=range(11),
)
def test_a_secret_stops_the_release_and_is_never_echoed(base, prefix, secret):
    base.write({"public/a/notes.md": f"Use\n```\n{prefix}{secret}\n```\n"})
    assert [finding[:3] for finding in base.findings()] == [
        ("secret", "error", "public/a/notes.md")
    ]
    outputs = base.run("check", "--sarif", "out.sarif", code=1).text + base.read("out.sarif")
    assert secret[:12] not in outputs + base.run("release", "1.0.0", code=1).text


def test_a_large_collection_is_checked_as_a_small_one_is(base):
    base.write({"public/a/key.txt": f"ghp_{noise(36)}", "public/a/.env": ""})
    expected = base.findings()
    assert len(expected) == 2
    assert base.write({f"public/a/{n}.txt": "" for n in range(1000)}).findings() == expected


def test_examples_and_placeholders_are_no_faults(base):
    body = f"""[site](https://example.com/a.md) [mail](mailto:a@b.c) [top](#top) [abs](/docs/a.md)
[text](url) [doc]({{{{path}}}}/a.md) [doc](path/to/file.md) [w](www.example.com/a) [x](<YOUR_LINK.md>)
`[in code](gone.md)` `src/index.ts` `scripts/build.sh` `and/or` <!-- <img src="gone.png"> -->

```md
[example](gone.md) `references/gone.md` ${{CLAUDE_PLUGIN_ROOT}}/scripts/example.sh
```

    [indented](gone.md)

[Note]: unused.md

ghp_{"x" * 36} AKIAIOSFODNN7EXAMPLE sk-ant-api03-... {KEY_HEADER}
...your key...
"""
    base.write({"public/a/SKILL.md": skill("a", body), "public/a/.env.example": "KEY="})
    assert base.findings() == []


def test_ignored_files_are_never_read(base):
    base.commit({".gitignore": ".env\ndrafts/\n"})
    base.write({"public/a/.env": "A=1", "public/drafts/x/SKILL.md": "Broken."})
    assert base.findings() == []
    assert not (base.built() / "a/.env").exists()


def test_a_failing_git_does_not_expose_ignored_files(base):
    base.commit({".gitignore": "private.md\n"}).write({"public/a/private.md": "Private."})
    git(base, "config", "core.repositoryFormatVersion", "99")
    assert "git" in base.run("build", "1.0.0", "--out", "out", code=1).err
    assert not (base / "out").exists()


def test_a_file_past_the_limit_is_refused_unread(base):
    with (base / "public/a/huge.bin").open("wb") as sparse:
        sparse.truncate(50 << 30)
    assert "public/a/huge.bin is larger than the limit" in base.run("check", code=1).err
