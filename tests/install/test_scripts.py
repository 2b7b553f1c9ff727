import os
import shutil
import sys

import pytest

from skillpress import agents
from support.clients import code_blocks, program
from support.project import (
    MANIFEST,
    PACKS,
    Executable,
    Folder,
    Symlink,
    clone,
    files_in,
    manifest,
    run,
    skill,
    skills_in,
)
from support.servers import host_repository

SHELLS = ["dash", "bash", "zsh", "busybox", "pwsh"]
ODD = 'it\'s "an" [odd] $é 旅'


@pytest.fixture(params=SHELLS)
def script(request, tmp_path):
    """Runs a release's script. Under busybox, only its own tools are on the PATH."""
    shell, variables = [program(request.param)], {}
    if request.param == "busybox":
        tools = Folder(tmp_path / "busybox")
        run([*shell, "--install", "-s", tools])
        shell, variables = [tools / "sh"], {"PATH": tools}
    name = "install.ps1" if request.param == "pwsh" else "install.sh"

    def start(release, cwd, *arguments, code=0, env=None, through=()):
        command = [*through, *shell, release / name, *arguments]
        return run(command, cwd, code, {**variables, **(env or {})})

    return start


def test_install_upgrade_and_refusals_on_odd_paths(script, travel, tmp_path):
    travel.write({"public/plan-trip/it's $é.sh": Executable("#!/bin/sh\n")})
    release = Folder(travel.built().path.rename(tmp_path / f"release {ODD}"))
    user = Folder(tmp_path / f"user {ODD}")
    root = Folder(user / ".claude/skills")
    (release / "plan-trip/scripts/run.sh").chmod(0o644)
    release.write({"plan-trip/unlisted.md": ""})
    assert "sell-trips" in script(release, user, "--list").out
    script(release, user, "--agent", "claude-code", "--dry-run")
    assert os.listdir(root) == []
    script(release, user, "--agent", "claude-code", "--skill", "plan-trip")
    assert sorted(os.listdir(root)) == ["book-hotel", "plan-trip"]
    assert files_in(root / "plan-trip") == files_in(travel.built() / "plan-trip")

    script(release, user, "--root", root, "--pack", "agency")
    travel.run("new", "market-trips", "--pack", "agency")
    travel.run("retire", "sell-trips", "--replaced-by", "market-trips")
    new = travel.built("2.0.0")
    root.write(
        {"plan-trip/resources/rates.md": "Mine.", "market-trips/SKILL.md": skill("market-trips")}
    )
    before = files_in(root)
    assert "is not a skill of travel" in script(new, user, "--root", root, code=1).err
    assert files_in(root) == before
    root.write({"market-trips/SKILL.md": None})
    script(new, user, "--root", root)
    assert skills_in(root) == ["book-hotel", "market-trips", "plan-trip"]
    backups = files_in(root / ".skillpress")
    assert b"Mine." in backups.values() and not any(path.endswith("SKILL.md") for path in backups)
    user.run("doctor", new)

    user.run("install", new, "--root", root)
    assert "Skillpress manages" in script(new, user, "--root", root, code=1).err


def test_a_second_run_changes_nothing_and_bad_input_writes_nothing(script, travel, user, home):
    release = travel.built()
    for arguments in (
        ["--agent", "claud"],
        ["--root", "r", "--pack", "x"],
        ["--root", "r", "--skill", "x"],
    ):
        assert "error: " in script(release, user, *arguments, code=1).err
    arguments = ("--agent", "codex,claude-code", "--global")
    script(release, user, *arguments, env={"CODEX_HOME": home / "codex"})
    assert (
        "already has" in script(release, user, *arguments, env={"CODEX_HOME": home / "codex"}).out
    )
    for root in ("codex/skills", ".claude/skills"):
        assert sorted(os.listdir(home / root)) == ["book-hotel", "plan-trip"]
    release.write({"plan-trip/resources/rates.md": "Altered."})
    assert "checksum mismatch" in script(release, user, "--root", "r", code=1).err
    assert os.listdir(user) == []


@pytest.mark.parametrize("shell", ["dash", "pwsh"])
def test_the_scripts_know_every_agents_root(travel, user, home, shell):
    release = travel.built()
    command = [program(shell), release / ("install.ps1" if shell == "pwsh" else "install.sh")]
    table = agents.table().values()
    run([*command, "--agent", ",".join(agent.name for agent in table)], user)
    run([*command, "--global", "--agent", ",".join(a.name for a in table if a.user_root)], user)
    for agent in table:
        assert skills_in(user / agent.project_root) and skills_in(
            agent.user_folder() or user / agent.project_root
        )


def test_piped_scripts_fetch_their_own_tag_and_a_cut_download_does_nothing(
    travel, user, server, tmp_path
):
    url = host_repository(server)
    travel.release("1.0.0", {}, "--repo", url)
    travel.release("1.1.0", {}, "--repo", url)
    old = clone(url, "v1.0.0", tmp_path / "old")
    text, pwsh = old.read("install.sh").rstrip(), program("pwsh")
    for cut in (*range(200, len(text), 500), *range(len(text) - 20, len(text))):
        run(["sh", "-s", "--", "--root", "sh"], user, code=None, input=text[:cut])
    piped = (
        f"& ([scriptblock]::Create((Get-Content -Raw '{old}/install.ps1').TrimEnd()CUT)) --root ps"
    )
    cuts = "1..25 | % { try { " + piped.replace("CUT", ' -replace "(?s).{$_}\\z"') + " } catch {} }"
    run([pwsh, "-Command", cuts], user, code=None)
    assert os.listdir(user) == []
    run(["sh", "-s", "--", "--root", "sh"], user, input=text)
    run([pwsh, "-Command", piped.replace("CUT", "")], user)
    readme = old.read("README.md")
    run(["sh", "-c", [block for block in code_blocks(readme) if "install.sh" in block][1]], user)
    run(
        [pwsh, "-Command", code_blocks(readme, "powershell")[1].replace("traveller", "agency")],
        user,
    )
    assert skills_in(user / ".claude/skills") == ["book-hotel", "plan-trip", "sell-trips"]
    for root in ("sh", "ps", ".claude/skills"):
        assert files_in(user / root / "plan-trip") == files_in(old / "plan-trip")


def test_shasum_stands_in_for_sha256sum(travel, user, tmp_path):
    tools = Folder(tmp_path / "tools")
    names = "awk cat chmod cp cut date diff dirname find grep head ls mkdir mktemp mv readlink rm rmdir sed sh sort tr xargs"
    for name in names.split():
        (tools / name).symlink_to(shutil.which(name))
    (tools / "shasum").symlink_to(program("shasum"))
    run([tools / "sh", travel.built() / "install.sh", "--root", "r"], user, env={"PATH": tools})
    assert skills_in(user / "r") == ["book-hotel", "plan-trip"]


def test_the_shell_script_is_clean_and_the_other_is_ascii(travel):
    release = travel.write({"public/plan-trip/é.sh": Executable("")}).built()
    run([program("shellcheck"), "--shell=sh", release / "install.sh"])
    assert release.read("install.ps1").isascii()


both_scripts = pytest.mark.parametrize("script", ["dash", "pwsh"], indirect=True)
DEFAULT = ["book-hotel", "plan-trip"]
WITHOUT_A_READER = """import os, subprocess, sys
reader, writer = os.pipe()
os.close(reader)
subprocess.run(sys.argv[1:], stdout=writer, stderr=writer)
"""


@pytest.fixture
def outside(tmp_path):
    """Its name starts like the project's, which must not make it part of the project."""
    return Folder(tmp_path / "user-outside").write({"mine": "Mine."})


@pytest.fixture
def upgrade(travel, root):
    """Release 2, with release 1 in the root."""
    run(["sh", travel.built() / "install.sh", "--root", root])
    return travel.built("2.0.0")


def assert_has_release(root, release):
    for name in DEFAULT:
        assert files_in(root / name) == files_in(release / name)


def with_mount(mount, afterwards=":"):
    """A prefix that runs a command while a mount of its own is in place."""
    unshare = [shutil.which("unshare"), "-rm", "sh", "-c"]
    if not unshare[0] or run([*unshare, mount], code=None).code:
        pytest.skip("needs the right to mount")
    return [*unshare, f'{mount} && "$@" && {afterwards}', "sh"]


@both_scripts
def test_a_link_in_the_state_folder_is_refused_before_any_change(script, travel, tmp_path, outside):
    release = travel.built()
    links = {"": outside, "/backups": outside, "/backups/.gitignore": outside / "absent"}
    links["/travel.installed"] = outside / "mine"
    for number, (place, target) in enumerate(links.items()):
        user = Folder(tmp_path / str(number)).write({f"b/.skillpress{place}": Symlink(target)})
        refusal = script(release, user, "--root", "a", "--root", "b", code=1)
        assert "Remove the link" in refusal.err
        assert os.listdir(user) == ["b"] and os.listdir(outside) == ["mine"]


@both_scripts
def test_a_projects_root_may_not_link_out_unless_named(script, travel, user, outside, home):
    release = travel.built()
    for target in (outside, "../absent", ".git/hooks", "absent/../../user-outside", ".claude"):
        user.write({".claude": Symlink(target)})
        assert "--root DIR" in script(release, user, "--agent", "codex,claude-code", code=1).err
        assert os.listdir(user) == [".claude"] and os.listdir(outside) == ["mine"]
    user.write({".claude": Symlink(outside)})
    script(release, user, "--root", ".claude/named")
    home.write({".claude": Symlink(outside)})
    script(release, user, "--agent", "claude-code", "--global")
    assert skills_in(outside / "named") == skills_in(outside / "skills") == DEFAULT


@pytest.mark.parametrize("order", ["claude-code,codex", "codex,claude-code"])
@both_scripts
def test_two_agents_share_a_root_through_a_dangling_link(script, travel, user, root, order):
    user.write({".claude/skills": Symlink("../.agents/skills")})
    assert script(travel.built(), user, "--agent", order).out.count("installed") == 1
    assert sorted(os.listdir(root)) == DEFAULT and (user / ".claude/skills").is_symlink()


@both_scripts
def test_the_project_is_neither_run_nor_taken_for_the_release(
    script, travel, user, server, tmp_path
):
    url = host_repository(server)
    travel.release("1.0.0", {}, "--repo", url)
    release = clone(url, "v1.0.0", tmp_path / "release")
    planted = Executable(f"#!/bin/sh\n: >'{tmp_path}/ran'\nexit 1\n")
    user.write(dict.fromkeys(("git", "cat", "mv", "chmod", "mktemp"), planted))
    user.write({name: release.read(name) for name in ("install.sh", "install.ps1")})
    user.write(
        {"SHA256SUMS": f"{'0' * 64}  plan-trip/SKILL.md\n", "plan-trip/SKILL.md": "Planted."}
    )
    variables = {"PATH": f".:{os.environ['PATH']}", "GIT_INDEX_FILE": user / "index"}
    script(user, user, "--root", "r", env=variables)
    assert_has_release(user / "r", release)
    assert not (tmp_path / "ran").exists() and not (user / "index").exists()


@both_scripts
def test_links_in_and_to_a_skill_are_never_followed(script, upgrade, user, root, outside):
    (root / "book-hotel").rename(outside / "book-hotel")
    links = {"book-hotel": outside / "book-hotel", "plan-trip/out": outside}
    links |= {"plan-trip/loop": ".", "plan-trip/SKILL.md.bak": outside / "absent"}
    Folder(root).write({place: Symlink(target) for place, target in links.items()})
    before = files_in(outside)
    script(upgrade, user, "--root", root)
    assert_has_release(root, upgrade)
    assert files_in(outside) == before and not (root / "book-hotel").is_symlink()
    assert not list(root.glob(".skillpress/backups/*/book-hotel"))


STAMPED = [
    'metadata:\n  author: me\n  travel-version: "0.1.0"\n',
    "'metadata': &m # Mine.\n\n# More.\n    \"travel-version\" : '0.1.0'\n",
    "metadata: {a: it's, b: {c: d}, e: \"}\", 'travel-version': 0.1.0}\n",
    'metadata:\n  {"travel-version":"0.1.0",\n  a: b}\n',
]
LOOK_ALIKES = [
    'travel-version: "0.1.0"\n',
    'metadata:\ntravel-version: "0.1.0"\n',
    'metadata:\n  a: b\nother:\n  travel-version: "0.1.0"\n',
    'metadata:\n  deeper:\n    travel-version: "0.1.0"\n',
    'metadata:\n  time-travel-version: "0.1.0"\n  # travel-version: "0.1.0"\n',
    'metadata: |\n  travel-version: "0.1.0"\n',
    'notes: |\n  metadata:\n    travel-version: "0.1.0"\n',
    'metadata: {a: {travel-version: "0.1.0"}, b: ", travel-version: 0.1.0"}\n',
    'metadata: {a: b}\nother: {travel-version: "0.1.0"}\n',
    '---\nmetadata:\n  travel-version: "0.1.0"\n',
]


def test_the_stamp_counts_only_at_its_exact_key(script, travel, user, root):
    ours = [skill("old", fields=fields) for fields in STAMPED]
    ours.append("\ufeff" + ours[0].replace("\n", "\r\n"))
    ours.append('---\n{name: old, metadata: {travel-version: "0.1.0"}}\n---\n')
    others = {f"other-{n}": skill("other", fields=fields) for n, fields in enumerate(LOOK_ALIKES)}
    Folder(root).write({f"old-{n}/SKILL.md": text for n, text in enumerate(ours)})
    Folder(root).write({f"{name}/SKILL.md": text for name, text in others.items()})
    script(travel.built(), user, "--root", root)
    assert skills_in(root) == sorted([*DEFAULT, *others])


@both_scripts
def test_a_top_level_stamp_is_not_read_from_metadata(script, travel, user, root):
    release = travel.write({MANIFEST: manifest(PACKS + '[stamp]\nkey = "travel-version"')}).built()
    fields = {"nested": STAMPED[0], "top": LOOK_ALIKES[0]}
    Folder(root).write({f"{name}/SKILL.md": skill(name, fields=fields[name]) for name in fields})
    script(release, user, "--root", root)
    assert skills_in(root) == ["book-hotel", "nested", "plan-trip"]


@both_scripts
def test_a_rerun_repairs_line_ends(script, travel, user, root):
    release = travel.built()
    script(release, user, "--root", root)
    for path in (root / "plan-trip/SKILL.md", root / "plan-trip/scripts/run.sh"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    script(release, user, "--root", root)
    assert run([root / "plan-trip/scripts/run.sh"]).out == "ran\n"


def test_a_closed_pipe_stops_nothing(script, upgrade, user, root):
    through = [sys.executable, "-c", WITHOUT_A_READER]
    script(upgrade, user, "--root", root, "--root", "second", through=through)
    assert_has_release(root, upgrade)
    assert_has_release(user / "second", upgrade)


def test_a_stopped_pipeline_stops_nothing_and_leaves_the_session_as_it_was(upgrade, user, root):
    command = f"""$env:GIT_DIR = 'mine'
    & '{upgrade}/install.ps1' --root '{root}' --root second | Select-Object -First 1
    $env:GIT_DIR; $PWD.Path"""
    assert run([program("pwsh"), "-Command", command], user).out.endswith(f"mine\n{user}\n")
    assert_has_release(root, upgrade)
    assert_has_release(user / "second", upgrade)


@both_scripts
def test_a_failing_rename_is_rolled_back(script, upgrade, user, root):
    before = files_in(root)
    # A mount point cannot be renamed. Each skill takes a turn, so that one comes after a move.
    for name in DEFAULT:
        busy = with_mount(f"mount --bind '{root / name}' '{root / name}'")
        assert "cannot replace" in script(upgrade, user, "--root", root, code=1, through=busy).err
        assert files_in(root) == before


@both_scripts
def test_an_upgrade_on_overlayfs(script, upgrade, user, root):
    layers = f"lowerdir={root},upperdir=t/upper,workdir=t/work"
    overlay = with_mount(
        f"cd '{user}' && mkdir -p t && mount -t tmpfs none t && mkdir t/upper t/work t/root"
        f" && mount -t overlay overlay -o userxattr,{layers} t/root",
        afterwards="cp -R t/root result",
    )
    script(upgrade, user, "--root", "t/root", through=overlay)
    assert_has_release(user / "result", upgrade)
    assert len(list(user.path.glob("result/.skillpress/backups/*/*/SKILL.md.bak"))) == 2


if os.name == "nt":  # Only Windows has junctions.

    @pytest.mark.portable
    @pytest.mark.parametrize("script", ["pwsh"], indirect=True)
    def test_a_junction_is_only_unlinked(script, travel, user, outside):
        script(travel.built(), user, "--root", outside)
        root, before = Folder(user / "r"), files_in(outside)
        run(["cmd", "/c", "mklink", "/J", root / "plan-trip", outside / "plan-trip"])
        release = travel.built("2.0.0")
        script(release, user, "--root", root)
        assert_has_release(root, release)
        assert files_in(outside) == before


@pytest.mark.parametrize("stamp", ["", '[stamp]\nkey = "metadata.version"'])
def test_uninstall_keeps_requirements_and_the_users_files(script, travel, user, root, stamp):
    release = travel.write({MANIFEST: manifest(PACKS + stamp)}).built()
    script(release, user, "--root", root, "--pack", "traveller,agency")
    Folder(root).write({"mine/SKILL.md": skill("mine"), "plan-trip/notes.md": "My notes."})

    def uninstall(*arguments):
        return script(release, user, "--uninstall", "--root", root, *arguments).out

    before = files_in(root)
    assert "- sell-trips" in uninstall("--dry-run")
    assert files_in(root) == before
    assert "kept book-hotel" in uninstall("--pack", "agency")
    assert skills_in(root) == ["book-hotel", "mine", "plan-trip"]
    uninstall("--skill", "plan-trip")
    assert skills_in(root) == ["book-hotel", "mine"]
    uninstall()
    assert sorted(os.listdir(root)) == [".skillpress", "mine"]
    assert b"My notes." in files_in(root / ".skillpress/backups").values()
    assert "nothing of travel" in uninstall()


@both_scripts
def test_goose_and_devin_follow_xdg_config_home(script, travel, user, home):
    release, variables = travel.built(), {"XDG_CONFIG_HOME": home / "xdg"}
    choice = ("--agent", "goose,devin,antigravity", "--global")
    script(release, user, *choice, env=variables)
    for root in ("xdg/goose", "xdg/devin", ".gemini/config"):
        assert skills_in(home / root / "skills") == DEFAULT
    user.run("install", release, *choice, "--pack", "agency", env=variables)
    for root in ("xdg/goose", "xdg/devin", ".gemini/config"):
        assert "sell-trips" in skills_in(home / root / "skills")
