"""Why git could not read a repository, told from what it printed."""

import re
from collections.abc import Sequence

from skillpress.address import Address
from skillpress.errors import SkillpressError

_LOST_COMMIT = re.compile(r"(?:not our ref|unadvertised object) ([0-9a-f]{40,64})")
_UNREACHABLE = re.compile(
    "could not resolve|unable to look up|(failed|unable|couldn't) (to )?connect|error: 5\\d\\d"
    "|connection (refused|reset|timed out)|network is unreachable|no route to host"
)
_NOT_FOUND = re.compile("repository .*not found|could not be found|not exported|error: 4(04|10)")
_NOT_A_REPOSITORY = re.compile(
    "is this a git repository|not appear to be a git repository|not a git repository"
    "|unable to update url base"
)
_REFUSED = re.compile(
    "authentication failed|could not read (username|password)|permission denied|access denied"
    "|error: 40[13]"
)


class NoRepository(SkillpressError):
    """The host answers, and shows no repository at the address."""


def read_failure(address: Address, log: Sequence[str]) -> SkillpressError:
    said = "\n".join(log).lower()
    failure = f"cannot read the repository {address.label}"
    if lost := _LOST_COMMIT.search(said):
        remedy = "Its history may have been rewritten. Name a tag, branch or commit that it has."
        return SkillpressError(f"{address.label} has no commit {lost[1]}", remedy)
    if _UNREACHABLE.search(said):
        remedy = "Check the host's name and your connection, then try again."
        return SkillpressError(f"{failure}: the host cannot be reached", remedy, log)
    if _NOT_FOUND.search(said):
        return NoRepository(f"{failure}: it was not found", "Check the address.", log)
    if _NOT_A_REPOSITORY.search(said):
        return NoRepository(f"{failure}: it is not a git repository", "Check the address.", log)
    if address.is_forge and "could not read username" in said:
        # GitHub and GitLab ask a stranger to sign in for any name that is not a public repository.
        remedy = "Check the address. If it is right, sign in so that `git ls-remote` can read it."
        return NoRepository(f"{failure}: it does not exist, or it is private", remedy, log)
    if _REFUSED.search(said):
        remedy = "Check that `git ls-remote` can read it with your credentials."
        return NoRepository(f"{failure}: access was refused", remedy, log)
    return SkillpressError(failure, "Check that `git ls-remote` can read it, then try again.", log)
