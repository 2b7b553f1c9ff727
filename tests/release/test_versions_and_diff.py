import itertools
import json
import random

import packaging.version
import pytest
import semver
from hypothesis import given
from hypothesis import strategies as st

from skillpress.release.version import parse_version, split_tag, try_version
from support.project import MANIFEST, PACKS, Executable, git, manifest, refs, skill

SELL = "public/sell-trips/SKILL.md"
NO_SELLING = {SELL: None, MANIFEST: manifest(PACKS.replace('"sell-trips", ', ""))}


def test_semver_and_pep_440_share_one_order():
    texts = [
        "0.9.0",
        "1.0.0.dev1",
        "1.0.0-1",
        "1.0.0-alpha",
        "1.0.0a1.dev1",
        "1.0.0a1",
        "1.0.0-alpha.beta",
        "1.0.0-beta.2",
        "1.0.0b11",
        "1.0.0-rc.1",
        "1.0.0",
        "1.0.0.post1",
        "1.0.0.1",
        "1.0.1",
        "1.2",
        "1.10.0",
        "1!0.1",
    ]
    shuffled = random.Random(0).sample(texts, len(texts))
    assert [version.text for version in sorted(map(parse_version, shuffled))] == texts


def assert_same_order(texts, parse_in_library):
    versions = [(parse_version(text), parse_in_library(text)) for text in texts]
    for (a, their_a), (b, their_b) in itertools.product(versions, repeat=2):
        assert (a < b, a == b) == (their_a < their_b, their_a == their_b), (a.text, b.text)


def test_semver_versions_sort_as_the_semver_library_sorts_them():
    words = [
        "1",
        "10",
        "a",
        "alpha",
        "beta",
        "c",
        "dev",
        "pre",
        "preview",
        "RC",
        "rc",
        "rc1",
        "rc10",
    ]
    labels = [f"-{word}{rest}" for word in words for rest in ("", ".1", ".2", ".10", ".dev")]
    endings = ["", "+build.1", "-rc.1+build.2", *labels]
    texts = [numbers + ending for numbers in ("1.2.0", "1.10.0") for ending in endings]
    assert_same_order(texts, semver.Version.parse)


def test_pep_440_versions_sort_as_packaging_sorts_them():
    parts = itertools.product(
        ["1.2", "1.2.0", "1.2.0.1", "1!0.1"],
        ["", "a1", "b2", "rc2", "rc10"],
        ["", ".post0", ".post1"],
        ["", ".dev0", ".dev1"],
    )
    texts = ["".join(part) for part in parts]
    assert_same_order(texts, packaging.version.Version)
    for text in texts:
        assert parse_version(text).stable != packaging.version.Version(text).is_prerelease


@pytest.mark.parametrize(
    ("label", "suffix"), [("alpha.1", "a1"), ("beta.0", "b0"), ("rc.1", "rc1")]
)
def test_a_prerelease_is_one_version_in_both_standards(label, suffix):
    assert len({parse_version(f"1.2.0-{label}"), parse_version(f"1.2.0{suffix}")}) == 1


def test_preview_and_rc_are_different_releases(travel):
    travel.release("1.0.0-preview.1")
    travel.release("1.0.0-rc.1", {SELL: skill("sell-trips", "New.")})
    assert {"refs/tags/v1.0.0-preview.1", "refs/tags/v1.0.0-rc.1"} <= refs(travel.target).keys()


@given(st.text("0123456789.-+!abrcdevpost", max_size=12), st.sampled_from(["", "v", "s3-skills/v"]))
def test_a_valid_version_is_read_back_from_its_tag(text, prefix):
    version = try_version(text)
    assert version is None or split_tag(prefix + text) == (prefix, version)


@pytest.mark.parametrize(
    ("change", "start", "bump", "next_version"),
    [
        ({}, "1.2.3", "none", "1.2.3"),
        (
            {SELL: skill("sell-trips", fields='metadata:\n  travel-version: "9.9.9"\n')},
            "1.2.3",
            "none",
            "1.2.3",
        ),
        ({SELL: skill("sell-trips", "New.")}, "1.2.3", "patch", "1.2.4"),
        ({"public/plan-trip/scripts/run.sh": "#!/bin/sh\necho ran\n"}, "1.2.3", "patch", "1.2.4"),
        ({"public/book-car/SKILL.md": skill("book-car")}, "1.2.3", "minor", "1.3.0"),
        (NO_SELLING, "1.2.3", "major", "2.0.0"),
        ({MANIFEST: manifest(PACKS.replace(', "book-hotel"]', "]"))}, "1.2.3", "major", "2.0.0"),
        (NO_SELLING, "0.2.3", "minor", "0.3.0"),
    ],
)
def test_the_bump_follows_the_change_and_auto_uses_it(travel, change, start, bump, next_version):
    travel.release(start)
    assert travel.write(change).run("diff", "--json").json["bump"] == bump
    assert travel.commit().run("release", "auto", "--json").json["version"] == next_version
    assert len(refs(travel.target)) == 2 + (bump != "none")


def test_steps_count_from_the_latest_stable_release(travel):
    assert travel.run("release", "auto", "--json").json["version"] == "0.1.0"
    travel.release("3.0.0-rc.1")
    steps = [
        travel.run("release", step, "--json").json["version"]
        for step in ("patch", "major", "minor")
    ]
    assert steps == ["0.1.1", "1.0.0", "1.1.0"]


def test_a_version_too_small_for_a_break_is_refused_unless_it_comes_from_a_file(travel):
    travel.release("1.0.0")
    for version in ("1.1.0", "minor", "1.1.0-rc.1"):
        refusal = travel.commit(NO_SELLING).run("release", version, code=1).err
        assert all(part in refusal for part in ("sell-trips is gone", "2.0.0", "--allow-breaking"))
    travel.run("release", "1.1.0", "--allow-breaking", "--dry-run")
    kept = NO_SELLING[MANIFEST].replace("default-packs", 'version-from = "VERSION"\ndefault-packs')
    assert "too small" in travel.commit({MANIFEST: kept, "VERSION": "1.1.0"}).run("release").err
    assert "refs/tags/v1.1.0" in refs(travel.target)


def test_the_diff_its_forms_and_the_notes_made_from_it(travel, snapshot):
    body = " ".join(f"step {number}" for number in range(40))
    travel.release("1.0.0", {SELL: skill("sell-trips", body)})
    tools = "allowed-tools: Bash(*)\ndisable-model-invocation: true\n"
    travel.write(
        {
            SELL: None,
            "public/market-trips/SKILL.md": skill("market-trips", f"{body} and more"),
            "public/book-hotel/SKILL.md": skill(
                "book-hotel", fields=tools, description="<b>New</b> | [x](y)"
            ),
            "public/plan-trip/scripts/run.sh": Executable("#!/bin/sh\necho changed\n"),
            "public/plan-trip/new.md": "[m](../market-trips/SKILL.md)",
            MANIFEST: manifest(
                PACKS.replace("sell-", "market-").replace('"book-*"', '"book-*", "market-*"')
            ),
        }
    )
    text = travel.run("diff").out
    assert text == snapshot
    document = travel.run("diff", "1.0.0", "--json").json
    assert [document[key] for key in ("added", "removed", "changed", "renamed")] == [
        [],
        [],
        ["book-hotel", "market-trips", "plan-trip"],
        {"sell-trips": "market-trips"},
    ]
    markdown = travel.run("diff", "--markdown").out
    assert markdown == snapshot
    travel.release("2.0.0", {}, "--notes", "Our *own* words.", "--notes-file", "dist/notes.md")
    notes = "Our *own* words.\n" + markdown.split("\n", 1)[1].rstrip()
    changelog = git(travel.target, "show", "v2.0.0:CHANGELOG.md")
    assert changelog.startswith(f"# Changelog\n\n## 2.0.0\n\n{notes}\n\n## 1.0.0\n")
    assert git(travel.target, "cat-file", "tag", "v2.0.0").endswith(notes)
    assert travel.read("dist/notes.md").startswith(notes)
    assert "private commit message" not in git(travel.target, "log", "-p", "--all")
    assert (
        "would overwrite" in travel.run("release", "2.0.1", "--notes-file", "LICENSE", code=1).err
    )


def test_retire_moves_the_skill_and_keeps_the_manifest_valid(travel):
    travel.write(
        {
            MANIFEST: "# Kept.\n" + travel.read(MANIFEST),
            "public/book-room/SKILL.md": skill("book-room"),
        }
    )
    assert 'mean "book-hotel"' in travel.run("retire", "book-hotl", code=1).err
    travel.run("retire", "book-hotel", "--replaced-by", "book-room")
    travel.run("retire", "sell-trips")
    assert (travel / "legacy/book-hotel/SKILL.md").exists() and travel.read(MANIFEST).startswith(
        "# Kept."
    )
    index = json.loads(travel.built().read("release.json"))
    assert (
        index["packs"]["agency"]["skills"]
        == index["skills"]["plan-trip"]["requires"]
        == ["book-room"]
    )
    assert {name: entry["replaced_by"] for name, entry in index["legacy"].items()} == {
        "book-hotel": "book-room",
        "sell-trips": None,
    }
