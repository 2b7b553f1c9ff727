"""One team's project with five sources, for Skillpress and for apm."""

from pathlib import Path

from inputs import sh

SOURCES = 5
SKILLS_PER_SOURCE = 4
# The first turns off apm's check for a newer version, the second its search for an organisation's policy.
APM = "APM_E2E_TESTS=1 APM_POLICY_DISABLE=1 apm"
APM_INSTALL = f"{APM} install --allow-insecure"


def prepare(here: Path, url: str):
    """Make the sources, `team` and `team-apm`, each installed and locked. `url` serves `here`."""
    policy = 'format = 1\nagents = ["codex"]\n'
    manifest = "name: team\nversion: 1.0.0\ntargets: [codex]\ndependencies:\n  apm:\n"
    for number in range(1, SOURCES + 1):
        name = f"source{number}"
        _make_source(here / "sources", name)
        address = f"{url}/sources/{name}.git"
        policy += f'\n[collections.{name}]\nsource = "{address}"\n'
        manifest += f"    - git: {address}\n      allow_insecure: true\n"
    for folder, file, text, command in (
        ("team", "skillpress.toml", policy, "skillpress sync"),
        ("team-apm", "apm.yml", manifest, APM_INSTALL),
    ):
        (here / folder).mkdir()
        (here / folder / file).write_text(text)
        sh(f"git init -q && {command}", here / folder)


def _make_source(parent, name):
    for number in range(1, SKILLS_PER_SOURCE + 1):
        skill = parent / name / "skills" / f"{name}-task{number}"
        (skill / "references").mkdir(parents=True)
        (skill / "SKILL.md").write_text(
            f"---\nname: {skill.name}\ndescription: Does task {number}. Use when asked for it.\n---\n"
            "\nFollow [the steps](references/steps.md).\n"
        )
        steps = "".join(f"{step}. Do part {step} of {skill.name}.\n" for step in range(1, 100))
        (skill / "references/steps.md").write_text(steps)
    sh("git init -q -b main && git add . && git commit -qm Skills", parent / name)
    sh(f"git clone -q --bare {name} {name}.git", parent)
