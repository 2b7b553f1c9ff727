import re
import shlex
from html.parser import HTMLParser
from urllib.parse import unquote, urljoin, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from support.clients import program, skills_add
from support.project import MANIFEST, PACKS, Folder, files_in, manifest, skill, skills_in

ATTACK = '<script>window.hit=1</script><img src=x onerror="window.hit=1"></script>'
HOSTILE = f"""# Title {ATTACK}
{ATTACK}

[js](javascript:window.hit=1) [page](page.html) [svg](pic.svg) ![svg](pic.svg) ![far](http://127.0.0.1:9/a.png)
[gone](#nowhere) [here](#title-two) [rates](resources/rates.md#part) [folder](resources/) ![png](dot.png)
<iframe src="page.html"></iframe> <style>body {{ display: none }}</style> `<code>` <example>kept</example>

## Title two
"""


@pytest.fixture
def site(travel, server):
    travel.release("1.0.0", {"public/book-hotel/old.md": "Old."})
    files = {
        MANIFEST: manifest(f"description = '{ATTACK}'\n{PACKS}"),
        "public/plan-trip/SKILL.md": skill("plan-trip", HOSTILE, description=f"'{ATTACK}'"),
        "public/plan-trip/page.html": ATTACK,
        "public/plan-trip/pic.svg": '<svg xmlns="http://www.w3.org/2000/svg" onload="window.hit=1"/>',
        "public/plan-trip/dot.png": b"\x89PNG",
        "public/plan-trip/resources/rates.md": "## Part\n[back](../SKILL.md)",
        "public/plan-trip/subskills/visas/SKILL-MAIN.md": "Visas.",
        "public/book-hotel/old.md": None,
    }
    travel.release("1.1.0", files, "--notes", f"Our **words** {ATTACK}")
    travel.run("site", "--out", server.folder / "sub/path")
    return server.folder / "sub/path"


@pytest.fixture
def open_page():
    problems, requests = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))

        def new_page(url, **options):
            page = browser.new_context(
                permissions=["clipboard-read", "clipboard-write"], **options
            ).new_page()
            page.on("console", lambda message: problems.append(message.text))
            page.on("pageerror", problems.append)
            page.on("request", lambda request: requests.append(request.url))
            page.goto(url)
            return page

        yield new_page
    assert problems == []
    assert all("/sub/path/" in url for url in requests)


def test_search_filters_switcher_and_install_box(site, server, open_page, user):
    page = open_page(f"{server.url}/sub/path/")
    shown = page.locator(".card:visible h3")
    page.keyboard.press("/")
    page.keyboard.type("ROOM books")
    expect(shown).to_have_text(["book-hotel"])
    page.fill("#search", "")
    page.get_by_role("button", name="agency").press("Enter")
    expect(shown).to_have_text(["book-hotel", "sell-trips"])
    page.click(".switcher summary")
    page.get_by_role("link", name="v1.0.0").click()
    expect(page.locator(".banner")).to_contain_text("earlier version, 1.0.0")
    page.select_option("#agent", "codex")
    page.select_option("#choice", "agency")
    page.click("#copy")
    expect(page.locator("#copy")).to_have_text("Copied")
    skills_add(page.evaluate("navigator.clipboard.readText()"), user)
    assert skills_in(user / ".agents/skills") == ["book-hotel", "sell-trips"]
    assert '"1.0.0"' in user.read(".agents/skills/book-hotel/SKILL.md")
    # With no public repository, no command needs a checkout.
    expect(page.locator("#method option")).to_have_text(
        ["Skills CLI, from this site", "Skillpress"]
    )
    page.select_option("#agent", "claude-code")
    page.select_option("#method", "skillpress")
    app = Folder(user / "app")
    app.run(*shlex.split(page.inner_text("#command"))[1:])
    assert skills_in(app / ".claude/skills") == ["book-hotel", "sell-trips"]
    assert '"1.0.0"' in app.read(".claude/skills/book-hotel/SKILL.md")


def test_markup_stays_text_and_pages_fit_a_phone_when_read_from_disk(site, open_page):
    page = open_page((site / "index.html").as_uri(), viewport={"width": 360, "height": 700})
    expect(page.locator("#search")).to_be_visible()
    for file in sorted(site.rglob("*.html")):
        page.goto(file.as_uri())
        assert page.evaluate("[window.hit, document.documentElement.scrollWidth]") == [None, 360], (
            file
        )
    page.goto((site / "skills/plan-trip/index.html").as_uri())
    expect(page.locator("article")).to_contain_text(f"{ATTACK}")
    expect(page.locator("article")).to_contain_text("<code> <example>kept</example>")
    expect(page.locator("aside")).to_contain_text(
        re.compile("Requires.*book-hotel.*visas.*tokens", re.DOTALL)
    )
    assert not list(site.rglob("*.svg"))


def test_without_javascript_the_command_installs_from_the_site(
    site, travel, server, open_page, user
):
    url = f"{server.url}/sub/path"
    page = open_page(f"{url}/", java_script_enabled=False)
    expect(page.locator(".card:visible")).to_have_count(3)
    expect(page.locator("#search")).to_be_hidden()
    expect(page.locator("#command")).to_contain_text("npx skills add SITE_ADDRESS ")
    expect(page.get_by_text("Replace SITE_ADDRESS with")).to_be_visible()
    travel.run("site", "--out", site, "--url", f"{url}/")
    page = open_page(f"{url}/packs/agency/index.html", java_script_enabled=False)
    expect(page.locator("#install-hint")).to_contain_text("into .claude/skills in the current")
    skills_add(page.inner_text("#command"), user)
    assert skills_in(user / ".claude/skills") == ["book-hotel", "sell-trips"]
    refused = travel.run("site", "--out", site, "--url", "https://me:secret@localhost", code=None)
    assert refused.code and "--url" in refused.err and "secret" not in refused.text


LONG_NAME = "w" * 64
FIELDS = "license: MIT\nmodel: opus\ncompatibility: Needs git\nallowed-tools: Read\n"


@pytest.fixture
def history(travel, server):
    """A public collection that renames one skill and removes another, then has a prerelease."""
    public = '[publish]\nurl = "https://github.com/acme/travel"\n'
    body = "[Run](scripts/run.sh) [all](scripts/) [rates](resources/rates.md)\n\n"
    first = {
        MANIFEST: manifest(PACKS + public),
        "public/plan-trip/SKILL.md": skill("plan-trip", body + "Text.\n\n" * 300, FIELDS),
        "public/plan-trip/resources/rates.md": "Ra\u200btes. [Car](../../book-car/SKILL.md)\n",
        "public/book-car/SKILL.md": skill("book-car"),
        "public/book-boat/SKILL.md": skill("book-boat"),
    }
    travel.release("1.0.0", first)
    added = [LONG_NAME, "book-auto", *(f"book-{number}" for number in range(12))]
    packs = PACKS.replace('"sell-trips",', f'"sell-trips", "{LONG_NAME}",')
    second = {
        MANIFEST: manifest(f'{packs}{public}[legacy.book-car]\nreplaced-by = "book-auto"\n'),
        "public/plan-trip/resources/rates.md": "Ra\u200btes.\n",
        "public/book-car/SKILL.md": None,
        "public/book-boat/SKILL.md": None,
        **{f"public/{name}/SKILL.md": skill(name) for name in added},
    }
    travel.release("2.0.0", second)
    travel.release("2.1.0-rc.1", {"public/sell-trips/new.md": "New."})
    travel.run("site", "--out", server.folder / "sub/path")
    return f"{server.url}/sub/path"


def test_choices_survive_back_and_carry_over(history, open_page):
    page = open_page(f"{history}/")
    expect(page.locator("#follow option")).to_have_text(["Follow the latest", "This exact version"])
    assert "2.0.0" not in page.inner_text("#command")
    choices = {"agent": "codex", "choice": "agency", "method": "skillpress", "follow": "exact"}
    for picker, value in choices.items():
        page.select_option(f"#{picker}", value)
    start = "skillpress install .*acme/travel#v2.0.0.? --agent codex"
    page.click(".card a:text-is('book-hotel')")
    expect(page.locator("#command")).to_have_text(re.compile(f"{start} --skill book-hotel"))
    page.go_back()  # Playwright turns the browser's page cache off.
    page.click("#copy")
    expect(page.locator("#copy")).to_have_text("Copied")
    assert re.fullmatch(f"{start} --pack agency", page.evaluate("navigator.clipboard.readText()"))
    page.select_option("#follow", "latest")
    page.goto(f"{history}/v1.0.0/packs/traveller/index.html")
    expect(page.locator("#command")).to_contain_text("#v1.0.0")


def test_links_stay_in_their_version_and_the_menu_follows_a_skill(history, server, open_page):
    page = open_page(f"{history}/", java_script_enabled=False)
    for version in ("1.0.0", "2.1.0-rc.1"):
        home = f"{history}/v{version}/"
        page.goto(f"{home}index.html")
        page.click(".card a:text-is('plan-trip')")
        expect(page.locator("#command")).to_contain_text(f"#v{version}")
        for link in ("article a:text-is('Run')", ".eyebrow a", "aside a:text-is('book-hotel')"):
            page.click(link)
            expect(page.locator(".banner")).to_contain_text(version)
            for each in page.locator("main a[href], footer a, nav > a, .brand").all():
                assert urljoin(page.url, each.get_attribute("href")).startswith(home)
        page.click(".banner a")
        expect(page).to_have_url(f"{history}/skills/book-hotel/index.html")

    page.goto(f"{history}/v1.0.0/skills/book-car/index.html")
    page.click(".banner a:has-text('renamed to book-auto')")
    expect(page.locator("h1")).to_have_text("book-auto")
    page.click(".switcher summary")
    page.click(".switcher a:has-text('v1.0.0')")
    expect(page.locator("h1")).to_have_text("book-car")
    page.goto(f"{history}/v1.0.0/skills/book-boat/index.html")
    page.click(".banner a:has-text('removed in 2.0.0')")
    expect(page.locator("main")).to_contain_text("was removed in 2.0.0")
    page.goto(f"{history}/skills/book-car/")
    expect(page.locator("main")).to_contain_text("renamed to book-auto in 2.0.0")


def test_a_phone_shows_the_frontmatter_files_source_and_short_notes(history, open_page):
    page = open_page(f"{history}/skills/plan-trip/", viewport={"width": 360, "height": 700})
    expect(page.locator("#frontmatter")).to_contain_text(FIELDS)
    for part in ("aside .tools", "aside a:text-is('book-hotel')", "#files"):
        assert page.locator(part).bounding_box()["y"] < 1400
    page.click("aside a:text-is('resources/rates.md')")
    page.click("#source summary")
    expect(page.locator("#source pre")).to_have_text("RaU+200Btes.")
    for address in (f"skills/{LONG_NAME}/", "packs/agency/", "", "versions.html"):
        page.goto(f"{history}/{address}")
        assert page.evaluate("document.documentElement.scrollWidth") == 360, address
    notes = page.locator(".version:has(h2:has-text('2.0.0')) .notes")
    assert notes.evaluate("box => box.scrollHeight == box.clientHeight")
    expect(notes.get_by_text(LONG_NAME).first).to_be_hidden()
    notes.get_by_text("and 8 more").click()
    notes.get_by_role("link", name=LONG_NAME).click()
    expect(page.locator("h1")).to_have_text(LONG_NAME)


def test_a_pack_page_shows_its_skills_and_its_plugins_parts(travel, server, open_page):
    hooks = '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo bye"}]}]}}'
    files = {
        MANIFEST: manifest(PACKS.replace("[packs.agency]", '[packs.agency]\nplugin = "agency"')),
        "agency/hooks/hooks.json": hooks,
        "agency/agents/seller.md": skill("seller"),
    }
    travel.release("1.0.0", files)
    travel.run("site", "--out", server.folder / "sub/path")
    page = open_page(f"{server.url}/sub/path/")
    page.click("#packs a:text-is('agency')")
    expect(page.locator(".card h3")).to_have_text(["book-hotel", "sell-trips"])
    expect(page.locator(".figures")).to_contain_text(re.compile(r"[1-9]\d* tokens"))
    expect(page.locator("#parts")).to_contain_text(re.compile("seller.md.*Stop", re.DOTALL))
    page.click("#parts a:text-is('hooks/hooks.json')")
    expect(page.locator("#source")).to_have_text(hooks)


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.links, self.ids = [], {""}
        self.feed(file.read_text())

    def handle_starttag(self, tag, attributes):
        self.links += [value for name, value in attributes if name in ("href", "src")]
        self.ids |= {value for name, value in attributes if name == "id"}


def test_no_link_is_dead(site):
    pages = {file: Page(file) for file in site.rglob("*.html")}
    for file, page in pages.items():
        for link in (
            link for link in map(urlsplit, page.links) if link.scheme not in ("http", "data")
        ):
            target = (file.parent / unquote(link.path)).resolve() if link.path else file
            assert not link.scheme and target.is_file(), (file, link)
            assert not link.fragment or unquote(link.fragment) in pages[target].ids, (file, link)
    for path in re.findall(r"\]\((skills/\S+?)\)", (site / "llms.txt").read_text()):
        assert (site / path).is_file()
    assert "<strong>words</strong>" in (site / "versions.html").read_text()


def test_a_site_is_rebuilt_the_same_and_a_plain_folder_has_one_too(site, travel):
    before = files_in(site)
    travel.run("site", "--out", site)
    assert files_in(site) == before
    travel.run("site", "public", "--out", site)
    assert (site / ".well-known/agent-skills/index.json").is_file()
