"""What the benchmark runs on which input, and the targets that it is held to."""

from typing import NamedTuple

from inputs import SHAPES, SIZES
from team import APM_INSTALL

NEW_TARGET = "rm -rf t.git work && git init -q --bare -b main t.git"
NEXT_TARGET = "rm -rf t.git work && cp -a one.git t.git"
UNRELEASED = (
    "cd own && git reset -q --hard unreleased && git update-ref -d refs/tags/v2.2.0 && "
    "git -C ../own.git update-ref -d refs/tags/v2.2.0 && git push -q -f origin HEAD"
)
NO_INSTALL = "rm -rf user && mkdir user"
INSTALL = "skillpress install {source} --agent codex"
INSTALLED = f"{NO_INSTALL} && cd user && {INSTALL.format(source='../two.git#v2.1.0')} {{packs}}"
NO_OUTPUT = "rm -rf out"
COPY = "rm -rf copy && cp -a source copy"
ADD = "--skill '*' --agent codex --yes"

EVERY = (*SIZES, *SHAPES)
REAL = ("small", "large", "huge")
# The slowest alternatives run only where they have a target.
QUICK = ("small", "large")


class Job(NamedTuple):
    command: str
    prepare: str = "true"
    folder: str = "source"
    inputs: tuple[str, ...] = REAL


def _releases():
    for turn, version, prepare in (("", "2.1.0", NEW_TARGET), ("next ", "2.2.0", NEXT_TARGET)):
        for way, target in (("path", "../t.git"), ("HTTP", "{url}/t.git")):
            ours = f"skillpress release {version} --repo {target}"
            theirs = f"sh {{bench}}/pipeline.sh {{skills}} {target} {version} ../work"
            inputs = EVERY if (turn, way) == ("", "path") else SIZES
            yield f"{turn}release, {way}", Job(ours, prepare, inputs=inputs)
            yield f"{turn}pipeline, {way}", Job(theirs, prepare, inputs=SIZES)


def _installs():
    for way, source in (("path", "file://{here}/one.git"), ("HTTP", "{url}/one.git")):
        install = INSTALL.format(source=f"{source}#v2.1.0")
        for name, command, inputs in (
            ("install", f"{install} {{packs}}", EVERY if way == "path" else SIZES),
            ("install one", f"{install} --skill {{skill}}", SIZES),
            ("git clone", f"git clone -q --depth 1 {source} clone", SIZES),
            ("npx", f"npx --no skills add {source} {ADD}", QUICK),
        ):
            yield f"{name}, {way}", Job(command, NO_INSTALL, "user", inputs)


JOBS = {
    "check": Job("skillpress check", inputs=EVERY),
    "agnix": Job("agnix . || [ $? = 1 ]", inputs=SIZES),
    "skillsaw": Job("skillsaw lint . || [ $? = 1 ]", inputs=QUICK),
    "check --since": Job("skillpress check --since HEAD~1", inputs=SIZES),
    "gh": Job("gh skill publish --dry-run || [ $? = 1 ]", inputs=SIZES),
    **dict(_releases()),
    "release in place": Job("skillpress release 2.2.0", UNRELEASED, "own", ("large", "huge")),
    "script in place": Job("sh {bench}/in_place.sh 2.2.0", UNRELEASED, "own", ("large", "huge")),
    **dict(_installs()),
    "install.sh": Job("sh ../built/install.sh --agent codex {packs}", NO_INSTALL, "user"),
    "upgrade": Job("skillpress upgrade", INSTALLED, "user"),
    "uninstall": Job("skillpress uninstall {name}", INSTALLED, "user"),
    "doctor": Job("skillpress doctor", INSTALLED, "user"),
    "status": Job("skillpress status", INSTALLED, "user"),
    "sync": Job("skillpress sync", "rm -rf team/.agents", "team", ("small",)),
    "apm": Job(
        f"{APM_INSTALL} --frozen",
        "rm -rf team-apm/.agents team-apm/apm_modules ~/.cache/apm",
        "team-apm",
        ("small",),
    ),
    "sync, nothing to do": Job("skillpress sync", "cd team && skillpress sync", "team", ("small",)),
    "list": Job("skillpress list {url}/two.git"),
    "verify": Job("skillpress verify {url}/two.git"),
    "diff": Job("skillpress diff --repo {url}/two.git"),
    "build": Job("skillpress build 2.1.0 --out ../out", NO_OUTPUT),
    "archives": Job("skillpress archives ../one.git --out ../out", NO_OUTPUT, inputs=EVERY),
    "archives 0.1.0": Job(
        "{baseline} archives ../one.git --out ../out", NO_OUTPUT, inputs=("huge",)
    ),
    "site": Job("skillpress site ../one.git --out ../out", NO_OUTPUT, inputs=EVERY),
    "site 0.1.0": Job("{baseline} site ../one.git --out ../out", NO_OUTPUT, inputs=("huge",)),
    "serve, start": Job("skillpress serve ../one.git"),
    "init": Job("skillpress init", f"{COPY} && rm -r copy/release", "copy"),
    "new": Job("skillpress new brand-new", COPY, "copy"),
    "stamp": Job("skillpress stamp 3.0.0", COPY, "copy"),
    "retire": Job("skillpress retire {skill} --repo ../two.git", COPY, "copy"),
    "--help": Job("skillpress --help", inputs=("small",)),
    "python with click": Job("python -c 'import click'", inputs=("small",)),
}

WAYS = ("path", "HTTP")
# Ours, the other, and by input the least that the other's time divided by ours may be.
SPEED_TARGETS = [
    ("check", "agnix", {"large": 1.5, "huge": 2, "deep": 2}),
    ("check --since", "gh", {"huge": 2, "deep": 1}),
    *(
        (f"{turn}release, {way}", f"{turn}pipeline, {way}", {"large": 4, "huge": 4, "deep": 4})
        for turn in ("", "next ")
        for way in WAYS
    ),
    ("release in place", "script in place", {"huge": 1.5}),
    *((f"install, {way}", f"git clone, {way}", {"deep": 1 / 1.2}) for way in WAYS),
    *((f"install, {way}", f"npx, {way}", {"large": 5}) for way in WAYS),
    *((f"install one, {way}", f"install, {way}", {"deep": 4}) for way in WAYS),
    ("sync", "apm", {"small": 3}),
    ("sync, nothing to do", "--help", {"small": 1 / 3}),
    *((job, "check", {"huge": 1 / 2}) for job in ("stamp", "init")),
    *((job, "install, path", {"huge": 1 / 2}) for job in ("upgrade", "uninstall")),
    *((job, f"{job} 0.1.0", {"huge": 2}) for job in ("site", "archives")),
]
# The job, the input, and the MiB that it must stay under.
MEMORY_TARGETS = [
    *((f"install one, {way}", "deep", 60) for way in WAYS),
    ("archives", "big-assets", 250),
]
