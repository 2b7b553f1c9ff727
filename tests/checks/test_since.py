import random

import skillpress
from support.project import MANIFEST, Executable, Symlink, git, manifest, skill

NAMES = ["sow", "reap", "weed-beds", "plan-beds", "prune"]
FILES = ["references/soil.md", "scripts/rows.py", "notes.md"]


def test_only_the_changed_skill_is_judged(project):
    old_fault = {"public/old/SKILL.md": skill("old", fields="colour: red\n")}
    project.commit({MANIFEST: manifest(), "public/new/SKILL.md": skill("new"), **old_fault})
    project.write({"public/new/SKILL.md": skill("new", "Better.\n")})
    project.run("check", "--strict", code=1)
    assert "Checked 1 skill:" in project.run("check", "--strict", "--since", "HEAD").out
    assert "Checked 1 skill:" in project.commit().run("check", "--since", "HEAD~").out
    assert 'no commit "nope"' in project.run("check", "--since", "nope", code=1).err


def random_text(chance):
    other, file = chance.choice(NAMES), chance.choice(FILES)
    lines = [
        f"See [it](../{other}/{file}).",
        f"Read [it]({file}).",
        f"Run `/{other}`.",
        f"Run `python3 {file}`.",
        "See [tools](../../tools/list.md).",
        "Plain.",
    ]
    return "\n\n".join(chance.sample(lines, chance.randint(0, 2))) + "\n"


def random_change(chance):
    name, other, file = chance.choice(NAMES), chance.choice(NAMES), chance.choice(FILES)
    members = ", ".join(f'"{member}"' for member in chance.sample(NAMES, 3))
    tables = ["", f"[packs.some]\nskills = [{members}]", f'[skills.{name}]\nrequires = ["{other}"]']
    tables.append(f'[skills.{name}]\ninclude = ["extra/rates.md"]')
    return chance.choice(
        [
            *[{f"public/{name}/SKILL.md": skill(name, random_text(chance))}] * 3,
            {f"public/{name}/SKILL.md": skill(other)},
            {f"public/{name}/SKILL.md": skill(name, fields="metadata:\n  internal: true\n")},
            {f"public/{name}/SKILL.md": None},
            {f"public/{name}/{file}": random_text(chance)},
            {f"public/{name}/{file}": Executable("import yaml\n")},
            {f"public/{name}/{file}": None},
            {f"public/{name}/{file}": Symlink("../../tools/list.md")},
            {"tools/list.md": f"[a](../public/{name}/{file}) [b](more.md)\n"},
            {"tools/more.md": chance.choice([None, "[gone](gone.md)\n", "Fine.\n"])},
            {"extra/rates.md": chance.choice([None, "[gone](gone.md)\n", "Fine.\n"])},
            {MANIFEST: manifest('shared = ["tools"]\n' + chance.choice(tables))},
        ]
    )


def test_it_misses_no_new_finding_of_a_full_check(project):
    chance = random.Random(7)
    skills = {f"public/{name}/SKILL.md": skill(name, random_text(chance)) for name in NAMES}
    project.commit({MANIFEST: manifest('shared = ["tools"]'), "tools/list.md": "List.", **skills})
    before, narrowed, found = set(), 0, 0
    for step in range(150):
        change = random_change(chance)
        project.write(change)
        full = skillpress.check_collection(project.path)
        partial = skillpress.check_collection(project.path, since="HEAD")
        now = {(f.path, f.rule, f.message) for f in full.findings}
        new = now - before if step else set()
        assert new <= {(f.path, f.rule, f.message) for f in partial.findings}, change
        before, narrowed, found = now, narrowed + (partial.skills < full.skills), found + len(new)
        git(project, "add", "-A")
        git(project, "commit", "-q", "--allow-empty", "-m", "A step")
    assert narrowed > 50 and found > 50
