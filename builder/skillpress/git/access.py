"""The credentials that CI passes in the environment."""

import os
from dataclasses import replace

from skillpress.errors import SkillpressError
from skillpress.git.process import Git
from skillpress.git.remote import Remote
from skillpress.shell import command

_TOKEN_HELPER = (
    """!answer() { [ "$1" != get ] || printf '%s\\n' "$SKILLPRESS_CREDENTIAL"; }; answer"""
)


def with_access(git: Git, remote: Remote) -> Git:
    """The same git, able to reach this remote with them."""
    address = remote.address
    if (token := os.environ.get("SKILLPRESS_TOKEN", "").strip()) and address.is_web:
        if not token.isprintable():
            raise SkillpressError("SKILLPRESS_TOKEN is not one line of text", "Set it again.")
        host = f"{address.scheme}://{address.host}"
        user, has_user, password = token.partition(":")
        if not has_user:
            user = "x-token-auth" if address.host == "bitbucket.org" else "x-access-token"
            password = token
        settings = [
            # Empty values drop a CI checkout's header, and helpers that would store the token.
            (f"http.{host}/.extraHeader", ""),
            (f"credential.{host}.helper", ""),
            # Unlike a header, a helper for one host is not used for where that host redirects to.
            (f"credential.{host}.helper", _TOKEN_HELPER),
        ]
        answer = {"SKILLPRESS_CREDENTIAL": f"username={user}\npassword={password}"}
        return replace(git, settings=(*git.settings, *settings), variables=answer)
    if key := os.environ.get("SKILLPRESS_SSH_KEY", "").strip():
        file = remote.scratch / "deploy-key"
        file.touch(mode=0o600)
        file.write_bytes(key.replace("\r\n", "\n").encode() + b"\n")
        options = ["-o", "IdentitiesOnly=yes", "-o", "BatchMode=yes"]
        if hosts := os.environ.get("SKILLPRESS_KNOWN_HOSTS", "").strip():
            known = remote.scratch / "known-hosts"
            known.write_bytes(hosts.encode() + b"\n")
            options += ["-o", f'UserKnownHostsFile="{known.as_posix()}"']
        ssh = command("ssh", "-i", file.as_posix(), *options)
        return replace(git, settings=(*git.settings, ("core.sshCommand", ssh)))
    return git
