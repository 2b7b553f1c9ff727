import io
import json
import tarfile
import zipfile

import pyromark
import pytest

import skillpress
from support.project import MANIFEST, PACKS, Folder, files_in, manifest, run, skill, skills_in


def test_build_replaces_only_an_empty_folder_or_an_earlier_build(travel):
    out = Folder(travel / "out")
    travel.run("build", "1.0.0", "--out", "out")
    travel.run("build", "1.1.0", "--out", "out")
    for change in ({"mine.txt": "Mine."}, {"mine.txt": None, "README.md": "Edited."}):
        before = files_in(out.write(change))
        assert list(change)[-1] in travel.run("build", "1.2.0", "--out", "out", code=1).err
        assert files_in(out) == before
    for taken in (".", "public", "public/plan-trip/out", "LICENSE"):
        travel.run("build", "1.2.0", "--out", taken, code=1)


@pytest.mark.parametrize("command", [("build", "1.0.0"), ("site",), ("archives",)])
def test_another_tools_release_is_not_taken_for_earlier_output(travel, user, command):
    travel.release("1.0.0")
    user.write({"app.tar.gz": "Precious.", "release.json": '{"format": 1, "app": "mine"}'})
    user.write({"SHA256SUMS": run(["sha256sum", "app.tar.gz", "release.json"], user).out})
    before = files_in(user)
    assert "app.tar.gz" in travel.run(*command, "--out", user, code=1).err
    assert files_in(user) == before
    for _ in range(2):
        travel.run(*command, "--out", user / "ours")


def test_a_collection_overrides_and_extends_templates(travel):
    path = "release/templates/README.md.j2"
    extension = '{% extends "skillpress/README.md.j2" %}{% block title %}# Trips {{ index.version }}\n{% endblock %}'
    readme = travel.write({path: extension}).built().read("README.md")
    assert readme.startswith("# Trips 1.0.0\n") and "npx skills add" in readme
    for broken in ("\n{{ nothing }}", "\n{% if %}", "\n{{ index.__class__.__init__.__globals__ }}"):
        assert (
            f"{path}:2"
            in travel.write({path: broken}).run("build", "1.0.0", "--out", "x", code=1).err
        )
    travel.write({path: None, "release/templates/REDME.md.j2": ""})
    assert 'mean "README.md.j2"' in travel.run("build", "1.0.0", "--out", "x", code=1).err


def test_descriptions_stay_text_in_generated_markdown(travel):
    nasty = "# <script>x</script> [a](b) | `c` **d** &amp; ![e](f)\\n```sh\\nrm -rf"
    built = travel.write({MANIFEST: manifest(f'description = "{nasty}"\n{PACKS}')}).built()
    for file in ("README.md", "llms.txt"):
        page = pyromark.html(built.read(file))
        assert (
            "<p># &lt;script&gt;x&lt;/script&gt; [a](b) | `c` **d** &amp;amp; ![e](f) ```sh rm -rf</p>"
            in page
        )


def test_archives_are_reproducible_and_read_back(travel, user):
    travel.write({f"public/plan-trip/{'long-' * 30}/é.md": "Long."})
    travel.run("build", "1.0.0", "--archives", user / "one")
    source = travel.release("1.0.0")
    user.run("archives", source, "--out", "two", env={"TZ": "Asia/Tokyo"}, umask=0o077)
    assert files_in(user / "one") == files_in(user / "two")
    run(["sha256sum", "--check", "--strict", "SHA256SUMS"], user / "one")
    assert "plan-trip/SKILL.md" in zipfile.ZipFile(user / "one/skills/plan-trip.zip").namelist()
    user.run("install", source, "--root", "expected")
    for name in ("travel-1.0.0.tar.gz", "travel-1.0.0.zip", "travel-traveller-1.0.0.tar.gz"):
        user.run("verify", f"one/{name}")
        user.run("install", f"one/{name}", "--root", name)
        assert files_in(user / name, [".skillpress"]) == files_in(
            user / "expected", [".skillpress"]
        )


def test_two_packs_archives_add_up_and_the_next_version_follows(travel, user, root):
    for version in ("1.0.0", "1.1.0"):
        travel.run("build", version, "--archives", user / version)
    for pack in ("traveller", "agency"):
        user.run("install", f"1.0.0/travel-{pack}-1.0.0.tar.gz", "--agent", "codex")
    assert skills_in(root) == ["book-hotel", "plan-trip", "sell-trips"]
    refusal = user.run("install", "1.1.0/travel-agency-1.1.0.tar.gz", "--agent", "codex", code=1)
    assert "only the pack agency" in refusal.err


def test_a_wheel_and_a_download_are_sources(travel, user, server):
    built = travel.built()
    with zipfile.ZipFile(server.folder / "travel-1.0.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("travel/__init__.py", "raise SystemExit('never run')")
        wheel.writestr("travel-1.0.0.dist-info/METADATA", "")
        for path in files_in(built):
            wheel.writestr(f"travel/skills/{path}", (built / path).read_bytes())
    user.run("install", f"{server.url}/travel-1.0.0-py3-none-any.whl?token=s3cr3t", "--root", "r")
    assert run([user / "r/plan-trip/scripts/run.sh"]).out == "ran\n"
    assert "s3cr3t" not in user.read("r/.skillpress/record.json")


@pytest.mark.parametrize(
    ("name", "kind", "link", "size"),
    [
        ("../evil", tarfile.REGTYPE, "", 0),
        ("/absolute", tarfile.REGTYPE, "", 0),
        ("r/plan-trip/out", tarfile.SYMTYPE, "../../../outside", 0),
        ("r/plan-trip/in", tarfile.SYMTYPE, "../LICENSE", 0),
        ("r/plan-trip/hard", tarfile.LNKTYPE, "/outside", 0),
        ("r/plan-trip/pipe", tarfile.FIFOTYPE, "", 0),
        ("r/plan-trip/unlisted", tarfile.REGTYPE, "", 0),
        ("r/plan-trip/bomb", tarfile.REGTYPE, "", 101 << 20),
    ],
)
def test_a_hostile_archive_is_refused(travel, user, name, kind, link, size):
    entry = tarfile.TarInfo(name)
    entry.type, entry.linkname, entry.size = kind, link, size
    with tarfile.open(user / "bad.tar.gz", "w:gz", compresslevel=1) as archive:
        archive.add(travel.built(), "r")
        archive.addfile(entry, io.BytesIO(bytes(size)))
    assert (
        name.removeprefix("r/") in user.run("install", "bad.tar.gz", "--root", "deep/r", code=1).err
    )
    assert list(files_in(user)) == ["bad.tar.gz"]


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("plan-trip/resources/rates.md", "Rates", "Rites"),
        ("SHA256SUMS", "plan-trip/resources/rates.md", "plan-trip/../../rates.md"),
        ("release.json", '"sell-trips": {', '"../x": {'),
        ("release.json", '"format": 1', '"format": 2'),
        ("release.json", "Books a room", "Books a boat"),
    ],
)
def test_an_altered_release_fails_verify_and_install(travel, user, file, old, new):
    built = travel.built()
    built.write({file: built.read(file).replace(old, new)})
    user.run("verify", built, code=1)
    assert json.loads(user.run("install", built, "--root", "r", "--json", code=1).out)["error"][
        "remedy"
    ]
    assert not (user / "r").exists()


def test_a_site_written_by_two_processes_is_that_of_one(project, user):
    files = {MANIFEST: manifest()}
    for number in range(60):
        files[f"public/s{number}/SKILL.md"] = skill(f"s{number}", "See [one](notes/1.md).\n")
        files |= {f"public/s{number}/notes/{n}.md": f"# Note {n} of {number}\n" for n in range(9)}
    project.write(files)
    project.release("1.0.0")
    project.release("1.1.0", {"public/s59/notes/1.md": "# Changed\n"})
    project.run("site", "--out", user / "two")
    skillpress.build_site(str(project.target), out=user / "one")
    run(["sha256sum", "--check", "SHA256SUMS"], user / "two")
    assert len(files_in(user / "two")) > 1200
    assert files_in(user / "two") == files_in(user / "one")
