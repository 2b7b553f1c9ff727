"""One small builder for input, and the command line to run on it."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

REPOSITORY = Path(__file__).parents[2]
MANIFEST = "release/manifest.toml"


class Executable(str):
    """File content that gets the execute bit."""


class Symlink(NamedTuple):
    target: str


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)


def run(command, cwd=None, code=0, env=None, input="", **options):
    """Run a program, and require the exit code unless it is None."""
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env={**os.environ, **{key: str(value) for key, value in (env or {}).items()}},
        input=input,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=120,
        **options,
    )
    result = Result(done.returncode, done.stdout, done.stderr)
    assert "Traceback" not in result.text, result.text
    assert code is None or result.code == code, result.text
    return result


def git(folder, *arguments, **options):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    return run(["git", *identity, *arguments], folder, **options).out.strip()


def skill(name, body="Do it.\n", fields="", description="Does a thing."):
    return f"---\nname: {name}\ndescription: {description}\n{fields}---\n{body}"


def manifest(rest="", name="travel"):
    return f'format = 1\n[collection]\nname = "{name}"\n{rest}\n'


def files_in(folder, skip=(".git",)):
    """Every file's bytes, with a mark on executables, and every symlink's target."""
    found = {}
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name not in skip]
        for path in (Path(parent, name) for name in (*files, *folders)):
            key = path.relative_to(folder).as_posix()
            if path.is_symlink():
                found[key] = Symlink(os.readlink(path))
            elif path.is_file():
                mark = b"(executable)" if path.stat().st_mode & 0o100 and os.name != "nt" else b""
                found[key] = mark + path.read_bytes()
    return found


def skills_in(root):
    return sorted(path.parent.name for path in Path(root).glob("*/SKILL.md"))


class Folder:
    def __init__(self, path):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)

    def __truediv__(self, relative):
        return self.path / relative

    def __fspath__(self):
        return str(self.path)

    def __str__(self):
        return str(self.path)

    def write(self, files):
        """Write each file; None removes it."""
        for relative, content in files.items():
            path = self / relative
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            if isinstance(content, Symlink):
                path.symlink_to(content.target)
            elif content is None:
                while path.parent != self.path and not any(path.parent.iterdir()):
                    path = path.parent
                    path.rmdir()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
                path.chmod(0o755 if isinstance(content, Executable) else 0o644)
        return self

    def read(self, relative):
        return (self / relative).read_bytes().decode()

    def commit(self, files=None):
        self.write(files or {})
        if not (self / ".git").exists():
            git(self, "init", "-q", "-b", "main")
        git(self, "add", "-A")
        git(self, "commit", "-q", "--allow-empty", "-m", "A private commit message")
        return self

    def run(self, *arguments, **options):
        return run([sys.executable, "-m", "skillpress", *arguments], self, **options)

    def findings(self, *arguments):
        """(rule, severity, path, line) of each finding."""
        found = self.run("check", "--json", *arguments, code=None).json["findings"]
        return [(f["rule"], f["severity"], f["path"], f["line"]) for f in found]

    def built(self, version="1.0.0"):
        out = self.path.with_name(f"{self.path.name}-built-{version}")
        self.run("build", version, "--out", out)
        return Folder(out)

    @property
    def target(self):
        return self / "dist/travel.git"

    def release(self, version, files=None, *arguments):
        self.commit(files).run("release", version, *arguments)
        return f"{self.target}#v{version}"


def clone(repository, ref, folder):
    git(None, "clone", "-q", "--branch", ref, repository, folder)
    return Folder(folder)


def refs(repository):
    rows = git(repository, "for-each-ref", "--format=%(refname) %(objectname)").splitlines()
    return dict(row.split() for row in rows)


PACKS = """default-packs = ["traveller"]
[packs.traveller]
description = "Plan and book."
skills = ["plan-trip", "book-*"]
[packs.agency]
skills = ["sell-trips", "book-hotel"]
[skills.plan-trip]
requires = ["book-hotel"]
"""
TRAVEL = {
    MANIFEST: manifest(PACKS),
    "LICENSE": "The licence.\n",
    "public/plan-trip/SKILL.md": skill("plan-trip", "See [rates](resources/rates.md).\n"),
    "public/plan-trip/resources/rates.md": "Rates.\n",
    "public/plan-trip/scripts/run.sh": Executable("#!/bin/sh\necho ran\n"),
    "public/book-hotel/SKILL.md": skill("book-hotel", description="Books a room."),
    "public/sell-trips/SKILL.md": skill("sell-trips"),
}
