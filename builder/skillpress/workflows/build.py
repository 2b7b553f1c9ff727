"""skillpress build"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

from skillpress.bundle.assemble import bundle_of
from skillpress.bundle.contents import Bundle
from skillpress.checks.rule import Finding
from skillpress.checks.run import require_no_errors, run_checks
from skillpress.errors import SkillpressError
from skillpress.links import real_path
from skillpress.publish.folder import require_replaceable, write_folder, writing_output
from skillpress.publish.packages import package_notices
from skillpress.publish.target import presumed_home
from skillpress.publish.uploads import upload_notices
from skillpress.release.choice import choose_version, is_step, require_written, written_version
from skillpress.release.downgrade import require_no_downgrade
from skillpress.release.draft import Draft
from skillpress.release.release import Release
from skillpress.tree import paths
from skillpress.tree.project import read_project
from skillpress.workflows.project import require_manifest


@dataclass(frozen=True)
class Built:
    name: str
    version: str
    skills: int
    out: Path | None
    archives: Path | None
    findings: Sequence[Finding] = ()
    notices: Sequence[str] = ()


def build_release(
    version: str | None = None,
    *,
    out: str | Path | None = None,
    archives: str | Path | None = None,
    project: str | Path = ".",
) -> Built:
    """Write the release of the working tree to a folder, as archives, or both."""
    folder = Path(project).resolve()
    out_folder, archive_folder = (
        real_path(folder / path) if path else None for path in (out, archives)
    )
    tree = read_project(folder).tree
    manifest = require_manifest(tree, folder)
    bundle = bundle_of(tree, manifest)
    findings = run_checks(bundle)
    require_no_errors(findings)
    _require_free([path for path in (out_folder, archive_folder) if path], bundle, folder)
    if is_step(version):
        raise SkillpressError(
            f'"{version}" is a step, and not a version', "Give one, such as 1.0.0."
        )
    written = written_version(tree, manifest)
    chosen = choose_version(version, manifest, written).version
    require_written(chosen, written, manifest)
    text = chosen.text
    require_no_downgrade(bundle, text)
    release = Draft(bundle, text, presumed_home(folder, manifest)).release
    if out_folder:
        write_folder(out_folder, release.tree.files(release.tree.paths).items())
    notices = []
    if archive_folder:
        write_archives(release, archive_folder)
        notices = upload_notices(release) + package_notices(release.index)
    skills = len(release.index.skills)
    return Built(manifest.name, text, skills, out_folder, archive_folder, findings, notices)


def _require_free(outputs: Sequence[Path], bundle: Bundle, project: Path) -> None:
    if any(one.is_relative_to(other) for one, other in permutations(outputs, 2)):
        raise SkillpressError("--out and --archives overlap", "Give each a folder of its own.")
    skill_folders = {skill.folder for skill in bundle.collection.found}
    for output in outputs:
        inner = output.relative_to(project).as_posix() if output.is_relative_to(project) else None
        is_in_skill = inner and not skill_folders.isdisjoint(paths.lineage(inner))
        if is_in_skill and not bundle.collection.is_excluded(f"{inner}/"):
            raise SkillpressError(
                f"{output} is inside a skill, and would ship with it", "Use a folder in dist/."
            )
        require_replaceable(output)


def write_archives(release: Release, folder: Path) -> None:
    from skillpress.publish.archives import add_archives

    with writing_output(folder) as output:
        add_archives(release, output)
