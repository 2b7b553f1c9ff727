"""Check, release and install Agent Skills collections.

Each name is imported on first use, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

_HOMES = {
    "Added": "workflows.new",
    "Built": "workflows.build",
    "Checked": "workflows.check",
    "ChecksFailed": "checks.run",
    "CollectionStatus": "workflows.status",
    "Compared": "workflows.diff",
    "Diagnosis": "workflows.doctor",
    "Diff": "release.diff",
    "Entry": "release.index",
    "Finding": "checks.rule",
    "Initialised": "workflows.init",
    "Listing": "workflows.list",
    "Pack": "collection.manifest",
    "Released": "workflows.release",
    "Remark": "install.doctor",
    "Retired": "workflows.retire",
    "RootChange": "workflows.root_changes",
    "RootStatus": "workflows.status",
    "Roots": "install.roots",
    "SiteBuilt": "workflows.site",
    "SkillpressError": "errors",
    "Stamped": "workflows.stamp",
    "Verdict": "install.doctor",
    "Verified": "workflows.verify",
    "add_skill": "workflows.new",
    "archive_release": "workflows.archives",
    "build_release": "workflows.build",
    "build_site": "workflows.site",
    "check_collection": "workflows.check",
    "diagnose": "workflows.doctor",
    "diff_sources": "workflows.diff",
    "init_collection": "workflows.init",
    "install_skills": "workflows.install",
    "list_source": "workflows.list",
    "publish_release": "workflows.release",
    "retire_skill": "workflows.retire",
    "root_status": "workflows.status",
    "serve_source": "workflows.serve",
    "stamp_sources": "workflows.stamp",
    "sync_project": "workflows.sync",
    "uninstall_skills": "workflows.uninstall",
    "upgrade_skills": "workflows.upgrade",
    "verify_source": "workflows.verify",
}

if TYPE_CHECKING:
    from skillpress.checks.rule import Finding as Finding
    from skillpress.checks.run import ChecksFailed as ChecksFailed
    from skillpress.collection.manifest import Pack as Pack
    from skillpress.errors import SkillpressError as SkillpressError
    from skillpress.install.doctor import Remark as Remark
    from skillpress.install.doctor import Verdict as Verdict
    from skillpress.install.roots import Roots as Roots
    from skillpress.release.diff import Diff as Diff
    from skillpress.release.index import Entry as Entry
    from skillpress.workflows.archives import archive_release as archive_release
    from skillpress.workflows.build import Built as Built
    from skillpress.workflows.build import build_release as build_release
    from skillpress.workflows.check import Checked as Checked
    from skillpress.workflows.check import check_collection as check_collection
    from skillpress.workflows.diff import Compared as Compared
    from skillpress.workflows.diff import diff_sources as diff_sources
    from skillpress.workflows.doctor import Diagnosis as Diagnosis
    from skillpress.workflows.doctor import diagnose as diagnose
    from skillpress.workflows.init import Initialised as Initialised
    from skillpress.workflows.init import init_collection as init_collection
    from skillpress.workflows.install import install_skills as install_skills
    from skillpress.workflows.list import Listing as Listing
    from skillpress.workflows.list import list_source as list_source
    from skillpress.workflows.new import Added as Added
    from skillpress.workflows.new import add_skill as add_skill
    from skillpress.workflows.release import Released as Released
    from skillpress.workflows.release import publish_release as publish_release
    from skillpress.workflows.retire import Retired as Retired
    from skillpress.workflows.retire import retire_skill as retire_skill
    from skillpress.workflows.root_changes import RootChange as RootChange
    from skillpress.workflows.serve import serve_source as serve_source
    from skillpress.workflows.site import SiteBuilt as SiteBuilt
    from skillpress.workflows.site import build_site as build_site
    from skillpress.workflows.stamp import Stamped as Stamped
    from skillpress.workflows.stamp import stamp_sources as stamp_sources
    from skillpress.workflows.status import CollectionStatus as CollectionStatus
    from skillpress.workflows.status import RootStatus as RootStatus
    from skillpress.workflows.status import root_status as root_status
    from skillpress.workflows.sync import sync_project as sync_project
    from skillpress.workflows.uninstall import uninstall_skills as uninstall_skills
    from skillpress.workflows.upgrade import upgrade_skills as upgrade_skills
    from skillpress.workflows.verify import Verified as Verified
    from skillpress.workflows.verify import verify_source as verify_source
else:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'skillpress' has no attribute {name!r}")
        return getattr(import_module(f"skillpress.{_HOMES[name]}"), name)
