import datetime
import random

import pytest

from skillpress.release.changelog import with_entry, words_for


def added(text, notes="New."):
    result = with_entry(text.encode(), "2.0.0", notes).decode()
    return result.replace(datetime.date.today().isoformat(), "TODAY")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("## v1.2.0 (2020-01-02)", "## v2.0.0 (TODAY)"),
        ("## [1.2.0] - 2020-01-02 [YANKED]", "## [2.0.0] - TODAY"),
        ("### Version 1.2.0: Spring", "### Version 2.0.0"),
        ("## [1.2.0](https://example.com/v1.2.0) (2020-01-02)", "## 2.0.0 (TODAY)"),
        ("## 2020-01-02 - 1.2.0", "## TODAY - 2.0.0"),
        ("## travel@1.2.0", "## travel@2.0.0"),
        ("1.2.0\n-----", "2.0.0\n-----"),
    ],
)
def test_an_entry_follows_the_style_of_the_last(old, new):
    assert added(f"# Log\n\n{old}\n\nOld.\n") == f"# Log\n\n{new}\n\nNew.\n\n{old}\n\nOld.\n"


def test_a_new_changelog_gets_a_title_and_notes_stay_inside_their_entry():
    assert added("", "## Added\n\nA.") == "# Changelog\n\n## 2.0.0 - TODAY\n\n### Added\n\nA.\n"


def test_unreleased_words_become_the_entry():
    assert added("## [Unreleased]\n\nMine.\n") == "## [Unreleased]\n\n## [2.0.0] - TODAY\n\nMine.\n"


def test_an_empty_form_and_its_links_are_no_words():
    form, links = "## Unreleased\n\n### Added\n\n", "[Unreleased]: https://example.com\n"
    assert words_for((form + links).encode(), "2.0.0") == ""
    assert added(form + links) == f"{form}## 2.0.0 - TODAY\n\nNew.\n\n{links}"


def test_an_entry_is_one_insertion_that_reads_back():
    chance = random.Random(1)
    bodies = ["é  \ntext", "```\n## 2.0.0\n```", "<!--\n## 2.0.0\n-->\nA", "### Node 2.0.0\n- a"]
    for _ in range(300):
        pending = chance.choice([None, "", *bodies])
        blocks = chance.choice([[], ["# Log"], ["# Log", "~~~\n## Unreleased\n~~~"]])
        if pending is not None:
            blocks += ["## Unreleased", pending]
        for version in chance.sample(["2.0.0-rc.1", "1.0.0", "12.0.0"], chance.randrange(3)):
            blocks += [f"## {version}", chance.choice(bodies)]
        text = chance.choice(["\n", "\n\n"]).join(blocks) + chance.choice(["", "\n"])
        ending = chance.choice(["\n", "\r\n"]) if "\n" in text else "\n"
        bom = chance.choice(["", "\ufeff"])
        old = (bom + text.replace("\n", ending)).encode()

        new = with_entry(old, "2.0.0", "New.")
        cuts = range(len(bom.encode()), len(old) + 1)
        assert any(new.startswith(old[:at]) and new.endswith(old[at:]) for at in cuts)
        assert new.count(b"\n") == new.count(ending.encode())
        assert words_for(old, "2.0.0") == (pending or "")
        assert words_for(new, "2.0.0") == (pending or "New.")
        assert words_for(new, "3.0.0") == ""
        assert with_entry(new, "2.0.0", "Other.") == new


@pytest.mark.parametrize("old", ["## 1.1.0\n\n# 1.0.0\n", "### 1.0.1\n\n## 1.0.0\n"])
def test_mixed_levels_give_the_usual_one(old):
    assert added(old) == f"## 2.0.0\n\nNew.\n\n{old}"
