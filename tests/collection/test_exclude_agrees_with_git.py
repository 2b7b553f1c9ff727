import random
import time

import pytest
from tests.support.project import MANIFEST, Folder, Symlink, files_in, git, manifest, run, skill

from skillpress.tree import globs, paths

FOLDERS = ["a", "b", "ab", "a.b", "é"]
FILES = ["c", "ac", "a.c", "B", "1", "c c", "[c]", "!c", "#c", "éc", "-"]
PIECES = [
    *["a", "b", "c", ".", "é", " ", "#", "!", "-", "*", "*", "*", "?", "??", "[", "]"],
    *["[ab]", "[!a]", "[^a-b]", "[c-a]", "[]a]", "[a-]", "[[:upper:]1]", "[[:no:]]", "[a/]"],
    *["\\[", "\\!", "\\#", "\\ ", "\\*", "[\\]c]"],
]


def random_pattern(rng):
    def segment():
        # Versions of git disagree on "a**/b".
        pieces = "".join(rng.choices(PIECES, k=rng.randint(1, 3))).replace("**", "*?")
        return rng.choice(["**", "*", rng.choice(FOLDERS), rng.choice(FILES), pieces, pieces])

    body = "/".join(segment() for _ in range(rng.choice([1, 1, 2, 3, 4])))
    return rng.choice(["", "", "!"]) + rng.choice(["", "/"]) + body + rng.choice(["", "", "/", " "])


def test_patterns_mean_what_they_mean_to_git(tmp_path):
    rng = random.Random(1)
    files = {
        "/".join([*rng.choices(FOLDERS, k=rng.randint(0, 3)), rng.choice(FILES)]) for _ in range(60)
    }
    asked = sorted({*files, *paths.folders_above(files)} - {""})
    repository = Folder(tmp_path / "repository").write(dict.fromkeys(files, ""))
    git(repository, "init", "-q")
    command = ["git", "-c", "core.ignoreCase=false", "check-ignore", "-z", "--stdin"]
    ignored = 0
    for _ in range(400):
        patterns = [random_pattern(rng) for _ in range(rng.randint(1, 6))]
        repository.write({".gitignore": "\n".join(patterns) + "\n"})
        answer = run(command, repository, code=None, input="\0".join(asked)).out
        matches = globs.gitignore_matcher(patterns)
        ours = [path for path in asked if matches(path if path in files else f"{path}/")]
        assert ours == answer.split("\0")[:-1], patterns
        ignored += len(ours)
    assert 0.1 < ignored / (400 * len(asked)) < 0.9


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("*a" * 30 + "b", "a" * 250),
        ("**/a/" * 30 + "b", "a/" * 60 + "c"),
        ("[" * 50_000 + "*", "a"),
        ("**/*b/c", "a/" * 40_000 + "c"),
    ],
    ids=["stars", "folders", "sets", "depth"],
)
def test_no_glob_takes_long(pattern, path):
    start = time.process_time()
    assert not globs.gitignore_matcher([pattern])(path)
    assert not globs.folder_matcher([pattern])(path)
    assert not globs.glob_matcher(pattern)(path)
    assert time.process_time() - start < 2


LINKED = {
    "public/a/SKILL.md": skill("a"),
    "public/a/docs": Symlink("../../alias"),
    "alias": Symlink("common"),
    "common/open.md": "Open.\n",
    "common/plan.md": "SHARED\n",
    "public/b": Symlink("../library/b"),
    "library/b/SKILL.md": skill("b"),
    "library/b/plan.md": "OWN\n",
    "LICENSE": Symlink("legal/terms"),
    "legal/terms": "TERMS\n",
    "release/templates/README.md.j2": Symlink("../../legal/readme"),
    "legal/readme": "INTRODUCTION\n",
}


@pytest.mark.parametrize(
    ("patterns", "gone"),
    [
        (["common/plan.md"], {"SHARED"}),
        (["alias/plan.md"], {"SHARED"}),
        (["public/a/docs/plan.md"], {"SHARED"}),
        (["docs/", "!plan.md"], {"SHARED"}),
        (["library/b/plan.md"], {"OWN"}),
        (["public/b/plan.md"], {"OWN"}),
        (["public/b/"], {"OWN"}),
        (["legal/"], {"TERMS", "INTRODUCTION"}),
        (["/LICENSE"], {"TERMS"}),
        (["plan.md", "!library/b/plan.md"], {"SHARED", "OWN"}),
    ],
)
def test_a_file_is_excluded_under_each_of_its_names(tmp_path, patterns, gone):
    settings = manifest(f'shared = ["common"]\nexclude = {patterns}')
    built = Folder(tmp_path / "project").write({**LINKED, MANIFEST: settings}).built()
    shipped = {data.decode().strip() for data in files_in(built.path).values()}
    assert {"SHARED", "OWN", "TERMS", "INTRODUCTION"} - shipped == gone


@pytest.mark.parametrize(
    ("link", "pattern"),
    [
        ("docs/plan.md", "public/a/docs/plan.md"),
        ("docs", "public/a/docs/plan.md"),
        ("../../alias/plan.md", "alias/"),
        ("../../alias", "alias/plan.md"),
    ],
)
def test_a_link_does_not_bundle_what_is_excluded_on_its_way(tmp_path, link, pattern):
    files = {
        **LINKED,
        MANIFEST: manifest(f'shared = ["common"]\nexclude = ["{pattern}"]'),
        "public/a/SKILL.md": skill("a", f"See [this]({link}).\n"),
    }
    project = Folder(tmp_path / "project").write(files)
    if link.endswith(".md"):
        assert "dead-link" in [finding[0] for finding in project.findings()]
    else:
        assert b"SHARED\n" not in files_in(project.built().path).values()
