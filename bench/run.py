"""Times each command beside its alternatives, and prints Markdown tables."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

import inputs
import team
from inputs import sh
from jobs import JOBS, MEMORY_TARGETS, SPEED_TARGETS, WAYS
from support.servers import serving

TOP = Path(__file__).resolve().parents[1]
TOOLS = TOP / ".tools"
BASELINE = TOOLS / "baseline/bin/skillpress"
MOST_RUNS = 7


def run_once(job, here, values):
    """Seconds, and the peak memory in MiB of the largest process."""
    sh(job.prepare.format(**values), here)
    os.sync()
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        report = here / "memory"
        timed = ["time", "-f", "%M", "-o", report, "sh", "-c", job.command.format(**values)]
        code = subprocess.call(timed, cwd=here / job.folder, **streams)
        seconds = time.perf_counter() - start
        if code:
            log.seek(0)
            sys.exit(f"{job.command} failed:\n{log.read().decode()[-2000:]}")
    return seconds, int(report.read_text()) / 1024


def measure(job, here, values, seconds):
    """Medians of as many runs as start within `seconds`."""
    deadline = time.monotonic() + seconds
    runs = [run_once(job, here, values)]
    while len(runs) < MOST_RUNS and time.monotonic() < deadline:
        runs.append(run_once(job, here, values))
    return tuple(map(statistics.median, zip(*runs, strict=True)))


def set_up(name, here, url, corpus, jobs):
    """Makes the input and what these jobs need of it, and returns the values for their commands."""
    source = here / "source"
    inputs.make(name, source, corpus)
    manifest = tomllib.loads((source / "release/manifest.toml").read_text())
    collection = manifest["collection"]
    entry = min((source / collection["skills"][0]).rglob("SKILL.md"))
    sh(f"echo More. >>{entry} && git commit -q -a -m 'Change one skill'", source)
    sh("skillpress release 2.1.0 --repo ../one.git 2>&1", source)
    commands = " ".join(f"{job.prepare} {job.command} {job.folder}" for job in jobs.values())
    if "../built" in commands:
        sh("skillpress build 2.1.0 --out ../built 2>&1", source)
    if "two.git" in commands:
        sh("cp -a ../one.git ../two.git && skillpress release 2.2.0 --repo ../two.git 2>&1", source)
    if "own.git" in commands:
        set_up_in_place(here, entry.relative_to(source))
    if "team" in commands:
        team.prepare(here, url)
    return {
        "here": here,
        "url": url,
        "name": collection["name"],
        "skills": collection["skills"][0],
        "skill": entry.parent.name,
        "packs": "--pack " + ",".join(manifest.get("packs", ["all"])),
        "bench": TOP / "bench",
        "baseline": BASELINE,
    }


def set_up_in_place(here, entry):
    """A repository that has had one release in place, and then a change to one skill."""
    sh("git clone -q --bare source own.git && git clone -q own.git own && rm -r own/release", here)
    (here / "own/package.json").write_text('{\n  "name": "bench",\n  "version": "2.0.0"\n}\n')
    for command in (
        "skillpress init --in-place --name bench",
        "git add -A && git commit -q -m 'Release in place' && skillpress release 2.1.0 2>&1",
        f"echo Again. >>{entry} && git commit -q -a -m 'Change one skill' && git branch unreleased",
    ):
        sh(command, here / "own")


def history(here, values, seconds):
    """A release after one earlier release, and after 300."""
    loop = "import skillpress\nfor n in range(1, 300): skillpress.publish_release(f'2.1.{n}', repo='../many.git')"
    sh(
        f'cp -a ../one.git ../many.git && python -c "{loop}" && git -C ../many.git gc -q',
        here / "source",
    )
    for way in WAYS:
        job = JOBS[f"next release, {way}"]
        jobs = (job, job._replace(prepare=job.prepare.replace("one.git", "many.git")))
        one, many = (measure(job, here, values, seconds)[0] for job in jobs)
        yield [way, f"{one:.2f} s", f"{many:.2f} s", f"{many / one:.2f}x"]


def figure(seconds, memory):
    return f"{seconds:.2f} s, {memory:.0f} MiB"


def table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def verdicts(results):
    for ours, other, targets in SPEED_TARGETS:
        for name, target in targets.items():
            if {ours, other} <= results.get(name, {}).keys():
                ratio = results[name][other][0] / results[name][ours][0]
                verdict = "met" if ratio >= target else "MISSED"
                yield [ours, other, name, f"{ratio:.2f}x", f"{round(target, 2):g}x", verdict]
    for job, name, target in MEMORY_TARGETS:
        if job in results.get(name, {}):
            memory = results[name][job][1]
            verdict = "met" if memory < target else "MISSED"
            yield [job, "", name, f"{memory:.0f} MiB", f"{target} MiB", verdict]


def report(results):
    def cell(name, job):
        return figure(*results[name][job]) if job in results[name] else ""

    table(["Job", "Against", "Input", "Measured", "Target", "Is"], verdicts(results))
    for group in (inputs.SIZES, inputs.SHAPES):
        if names := [name for name in group if name in results]:
            rows = ([job, *(cell(name, job) for name in names)] for job in JOBS)
            table(["Job", *names], (row for row in rows if any(row[1:])))


def isolate(scratch):
    (scratch / "node_modules").symlink_to(TOOLS / "npm/node_modules")  # npx then downloads nothing.
    (scratch / "package.json").write_text("{}")
    (scratch / ".gitconfig").write_text(
        "[user]\nname = Bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n"
    )
    folders = (TOOLS / name / "bin" for name in ("product", "alternatives", "conda"))
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    os.environ.clear()
    os.environ.update(
        HOME=str(scratch), PATH=path, LANG="C.UTF-8", DISABLE_TELEMETRY="1", DO_NOT_TRACK="1"
    )
    os.environ.update(npm_config_offline="true", npm_config_update_notifier="false")
    os.environ.update(GH_NO_UPDATE_NOTIFIER="1", GH_TELEMETRY="false")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", default=[*inputs.SIZES, *inputs.SHAPES])
    parser.add_argument("--corpus", type=Path, default=TOP.parent / "shared/corpus")
    parser.add_argument(
        "--jobs", nargs="*", default=[""], help="only jobs whose names hold one of these"
    )
    parser.add_argument("--seconds", type=float, default=4, help="how long to repeat each job")
    options = parser.parse_args()
    results, after_many = {}, []
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as server:
        isolate(Path(folder))
        for name in options.inputs:
            print(f"Timing {name}", file=sys.stderr)
            here = Path(folder, name)
            jobs = {
                title: job
                for title, job in JOBS.items()
                if name in job.inputs and any(part in title for part in options.jobs)
            }
            values = set_up(name, here, f"{server.url}/{name}", options.corpus.resolve(), jobs)
            results[name] = {}
            for title, job in jobs.items():
                results[name][title] = measure(job, here, values, options.seconds)
                print(f"  {title}: {figure(*results[name][title])}", file=sys.stderr)
            if name == "small" and any(part in "history" for part in options.jobs):
                after_many = list(history(here, values, options.seconds))
            shutil.rmtree(here)
    report(results)
    if after_many:
        table(["Release of small", "After 1", "After 300", "Ratio"], after_many)


if __name__ == "__main__":
    main()
