import base64
import random
import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect, sync_playwright

from support.clients import program
from support.project import MANIFEST, manifest, skill

DATABASES = {
    "db-diagram": "Draws diagrams of PostgreSQL and SQLite schemas, with good performance.",
    "moving-oracle-to-postgres-stored-procedures": "Moves procedures from Oracle to Postgres.",
    "performance-review-writer": "Drafts performance reviews.",
    "postgresql-optimization": "Tunes PostgreSQL indexes and queries.",
    "street-names": "Knows every Straße, C# and 数据库.",
}
DOT = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
GITHUB = """# Guide

One<br>two, <kbd>Ctrl</kbd>, and the words <example>kept</example>, <div>.

<details><summary>More</summary>

Folded **text**.

</details>

<p align="center"><img src="dot.gif" alt="dot" width="40"> <img alt="far" src="/far.png"></p>

- [x] done
- [ ] open

> [!WARNING]
> Mind the gap.

A claim.[^guide]

| Left | Middle | Right |
|:--|:-:|--:|
| a | b | c |

[![Build](SERVER/badge.png)](SERVER/build) [folder](docs/) [scripts](scripts/) [हिन्दी](#हिन्दी-शीर्षक) [中文](docs#安装)

## हिन्दी शीर्षक

مرحبا بالعالم

- بند

- آخر

<a href="javascript:window.hit=1">js</a> <b onclick="window.hit=1">click</b>
<span style="position: fixed" class="bar">plain</span> <a id="main">place</a>

[^guide]: The source.
"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def visit(browser, server):
    """Publishes a project's site and opens it. No page may log an error or load from elsewhere."""
    problems, requests = [], []

    def open_site(project, address="", **options):
        if not (server.folder / "site").exists():
            project.run("site", "--out", server.folder / "site")
        page = browser.new_context(**options).new_page()
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(f"{server.url}/site/{address}")
        return page

    yield open_site
    for context in browser.contexts:
        context.close()
    assert problems == []
    assert all(url.startswith(f"{server.url}/site/") for url in requests)


def released(project, descriptions, packs="", files=None):
    skills = {
        f"public/{name}/SKILL.md": skill(name, description=text)
        for name, text in descriptions.items()
    }
    project.release("1.0.0", {MANIFEST: manifest(packs), **skills, **(files or {})})
    return project


def results(page):
    return page.locator(".card:visible h3")


def test_a_search_survives_a_reload_a_shared_url_and_the_way_back(travel, visit):
    travel.release("1.0.0")
    page = visit(travel)
    page.fill("#search", "trip")
    page.get_by_role("button", name="agency").click()
    expect(results(page)).to_have_text(["sell-trips"])
    shared = visit(travel, page.url.partition("/site/")[2])
    page.reload()
    expect(results(page)).to_have_text(["sell-trips"])
    for each in (page, shared):
        results(each).get_by_role("link").click()
        each.get_by_role("link", name="All skills").click()
        expect(each.locator("#search")).to_have_value("trip")
        expect(each.get_by_role("button", pressed=True)).to_contain_text("agency")
        expect(results(each)).to_have_text(["sell-trips"])


def test_an_old_name_says_what_became_of_it(project, visit):
    body = "".join(f"Step {number} of the long way.\n" for number in range(30))
    old = {"public/old-name/SKILL.md": skill("old-name", body)}
    released(project, {"stays": "Stays here.", "dropped": "Goes away."}, files=old)
    gone = {"public/old-name/SKILL.md": None, "public/dropped/SKILL.md": None}
    project.release("2.0.0", {**gone, "public/heir/SKILL.md": skill("heir", body)})
    page = visit(project)
    notes = page.locator("#retired li:visible")
    expect(notes).to_have_count(0)
    page.fill("#search", "dropped")
    expect(notes).to_have_text(["dropped was removed in 2.0.0."])
    expect(page.locator("#nothing")).to_be_hidden()
    page.fill("#search", "Old name")
    expect(notes).to_have_text(["old-name was renamed to heir in 2.0.0."])
    notes.get_by_role("link", name="heir").click()
    expect(page.locator("h1")).to_have_text("heir")


def test_the_site_and_list_rank_alike(project, visit):
    chance = random.Random(0)
    words = " ".join(DATABASES.values()).split()
    others = {f"other-{number}": " ".join(chance.sample(words, 3)) for number in range(12)}
    page = visit(released(project, DATABASES | others))

    def ranked(query):
        listed = project.run("list", project.target, query, "--json").json["skills"]
        names = [each["name"] for each in listed]
        page.fill("#search", query)
        expect(results(page)).to_have_text(names)
        return names

    assert ranked("PostgreSQL performance")[0] == "postgresql-optimization"
    assert ranked("postgres slow query")[0] == "postgresql-optimization"
    assert ranked("db-diagram") == ["db-diagram"]
    assert "db-diagram" in ranked("qlit chema")
    assert "street-names" in ranked("STRASSE")
    assert "street-names" in ranked("据库 c#")
    assert ranked("zebra") == []


def test_many_packs_by_keyboard_on_a_phone(project, visit):
    long = "w" * 60
    names = [long, *(f"pack{number:02}" for number in reversed(range(50)))]
    packs = "".join(f'[packs.{name}]\nskills = ["{long}", "db-diagram"]\n' for name in names)
    released(project, {long: "w" * 200, "db-diagram": "Draws diagrams."}, packs)
    page = visit(project, viewport={"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    filters = page.locator(".filters button")
    assert [text.split()[0] for text in filters.all_inner_texts()] == sorted(names)
    for key in ("/", "Tab", "ArrowRight", "Space"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", pressed=True)).to_contain_text("pack01")
    page.keyboard.press("Tab")
    expect(results(page).first.get_by_role("link")).to_be_focused()
    page.keyboard.type("/www\n")
    expect(page.locator("h1")).to_have_text(long)


def test_a_pack_links_to_its_page(travel, visit):
    travel.release("1.0.0")
    page = visit(travel)
    page.locator(".packs").get_by_role("link", name="agency").click()
    expect(page.locator("h1")).to_contain_text("agency")


def test_markdown_as_github_shows_it(project, server, visit):
    files = {
        "public/guide/SKILL.md": skill("guide", GITHUB.replace("SERVER", server.url)),
        "public/guide/dot.gif": DOT,
        "public/guide/scripts/run.sh": "true",
        "public/guide/docs/README.md": "## 安装\n\nClose <summary>a word</summary>.",
    }
    page = visit(released(project, {}, files=files), "skills/guide/index.html")
    article = page.locator("article")

    def link(name):
        return article.get_by_role("link", name=name, exact=True).first

    assert "One\ntwo, Ctrl, and the words <example>kept</example>" in article.inner_text()
    expect(article).to_contain_text("<div>.")
    expect(article.get_by_text("Folded")).to_be_hidden()
    article.get_by_text("More", exact=True).click()
    expect(article.get_by_text("Folded")).to_be_visible()
    expect(article.locator("img")).to_have_js_property("naturalWidth", 1)
    expect(article.locator("img")).to_have_css("width", "40px")
    boxes = article.get_by_role("checkbox", disabled=True).all()
    assert [box.is_checked() for box in boxes] == [True, False]
    expect(article.locator(".markdown-alert-warning p")).to_have_text(["Warning", "Mind the gap."])
    for text, side in {"a": "left", "b": "center", "c": "right"}.items():
        expect(article.get_by_role("cell", name=text, exact=True)).to_have_css("text-align", side)
    expect(link("Build")).to_have_attribute("href", f"{server.url}/build")
    for text, direction in {"مرحبا": "rtl", "بند": "rtl", "A claim": "ltr"}.items():
        expect(article.get_by_text(text)).to_have_css("direction", direction)
    expect(article.locator("ul").last).to_have_css("direction", "rtl")
    assert article.locator("[onclick], [style], .bar, #main, [href^=javascript]").count() == 0
    link("1").click()
    expect(page.locator(":target")).to_contain_text("The source.")
    link("हिन्दी").click()
    expect(page.locator(":target")).to_have_text("हिन्दी शीर्षक")
    assert link("scripts").get_attribute("href")
    folder = link("folder").get_attribute("href")
    expect(link("中文")).to_have_attribute("href", f"{folder}#s-安装")
    link("中文").click()
    expect(page).to_have_url(re.compile(quote("安装")))
    expect(page.locator(":target")).to_have_text("安装")
    expect(page.locator(".prose")).to_contain_text("<summary>a word</summary>")


def test_tags_that_nest_too_deep_stay_text(project, visit):
    body = "**Strong**\n\n" + "<div><table><td></div></td></table>" * 200
    files = {"public/deep/SKILL.md": skill("deep", body)}
    page = visit(released(project, {}, files=files), "skills/deep/index.html")
    expect(page.locator("article strong")).to_have_text("Strong")
    expect(page.locator("article")).to_contain_text("<div><table>")
