"""Work that is spread over threads ends as it would in one."""

import signal
import subprocess
import sys
import time

import pytest

from support.project import MANIFEST, Folder, files_in, manifest, skill

SKILLS = [f"skill-{number}" for number in range(110)]
ROOT = ".agents/skills"


def test_a_large_collection_arrives_whole_and_leaves_only_the_users_files(user, tmp_path):
    files = {MANIFEST: manifest('skills = ["skills"]', "many")}
    for name in SKILLS:
        files[f"skills/{name}/SKILL.md"] = skill(name)
        files |= {f"skills/{name}/data/{n}.txt": f"{name} {n}\n" for n in range(10)}
    source = Folder(tmp_path / "many")
    source.release("1.0.0", files)

    def data_in(folder):
        return {path: data for path, data in files_in(folder).items() if path.endswith(".txt")}

    user.run("install", source / "dist/many.git", "--agent", "codex")
    assert data_in(user / ROOT) == data_in(source / "skills")
    user.write({f"{ROOT}/{name}/mine.md": name for name in SKILLS})
    user.run("uninstall", "many")
    assert sorted(files_in(user / ROOT)) == sorted(f"{name}/mine.md" for name in SKILLS)


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_sync_waits_for_its_servers_together_and_can_be_stopped(user, server):
    server.mode = "stall"
    names = ("one", "two", "three")
    tables = "".join(f'[collections.{n}]\nsource = "{server.url}/{n}.git"\n' for n in names)
    user.write({"skillpress.toml": f'format = 1\nagents = ["codex"]\n{tables}'})
    command = [sys.executable, "-m", "skillpress", "sync"]
    with subprocess.Popen(
        command, cwd=user, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as sync:
        deadline = time.monotonic() + 15
        while len(server.authorizations) < len(names) and time.monotonic() < deadline:
            time.sleep(0.05)
        sync.send_signal(signal.SIGTERM)
        _, log = sync.communicate(timeout=10)
    assert len(server.authorizations) == len(names)
    assert sync.returncode and b"Traceback" not in log
    assert not (user / "skillpress.lock").exists()
