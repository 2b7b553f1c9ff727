"""Which of the user's git settings follow us into a scratch repository."""

import os
import re
from typing import NamedTuple

from skillpress.address import Address, stored_address
from skillpress.git.process import Git, Settings

_FALLBACK_IDENTITY = {"user.name": "Skillpress", "user.email": "skillpress@localhost"}
_SINGLE = ("user.", "gpg.", "ssh.", "core.sshcommand", "core.askpass")
_REPEATED = ("http.", "credential.", "url.")
_CARRIES_CREDENTIALS = re.compile(
    r"""credential\. | core\.(sshcommand|askpass) | url\.(?i:https?)://[^/]*@
    | http\.(.*\.)?(extraheader|cookiefile|sslcert|sslkey|delegation|emptyauth)""",
    re.VERBOSE,
)


class Setting(NamedTuple):
    key: str
    value: str
    is_local: bool
    """Set by the repository, and not by the user or the system."""


def read_settings(git: Git) -> list[Setting]:
    fields = git.run("config", "--list", "--show-scope", "-z").split("\0")[:-1]
    settings = []
    for scope, setting in zip(fields[::2], fields[1::2], strict=True):
        key, has_value, value = setting.partition("\n")
        is_local = scope in ("local", "worktree")
        settings.append(Setting(key, value if has_value else "true", is_local))
    return settings


def settings_for(address: Address, checkout: Git) -> Settings:
    """The checkout's identity, signing and access settings, for use with another repository.

    Its own credentials are for its own remotes: `git clone` would send them to no other.
    """
    # Git adds up repeated settings, and reads those of wider scopes again by itself.
    wanted = [
        setting
        for setting in read_settings(checkout)
        if setting.key.startswith(_SINGLE)
        or (setting.is_local and setting.key.startswith(_REPEATED))
    ]
    private = [s for s in wanted if s.is_local and _CARRIES_CREDENTIALS.match(s.key)]
    if private and not _is_remote_of(address, checkout):
        wanted = [setting for setting in wanted if setting not in private]
    return [(key, value) for key, value, _ in wanted]


def missing_identity(settings: Settings) -> Settings:
    """What lets git commit on a CI machine that has no name and address set."""
    given = {key for key, value in settings if value}
    if os.environ.get("EMAIL"):
        given.add("user.email")
    return [(key, value) for key, value in _FALLBACK_IDENTITY.items() if key not in given]


def _is_remote_of(address: Address, checkout: Git) -> bool:
    for row in checkout.run("remote", "--verbose").splitlines():
        remote = stored_address(row.partition("\t")[2].partition(" (")[0], checkout.folder)
        if remote.scheme == address.scheme and remote.same_place(address):
            return True
    return False
