"""A repository's remote address, in one form for all the ways of spelling it."""

import hashlib
import os
import re
from pathlib import Path
from urllib.parse import unquote

from fedmem.git.origin import is_local
from fedmem.git.repository import Repository
from fedmem.paths import real_path

_SCHEME = re.compile(r"[A-Za-z][\w+.-]*://")
_SSH_HOST_PREFIX = re.compile(r"^(?:www|ssh|altssh)\.(?=.+\.)")


def default_remote(names: list[str]) -> str | None:
    """Return `origin` if it is among a repository's remotes, or else the only one."""
    if "origin" in names:
        return "origin"
    return names[0] if len(names) == 1 else None


def main_remote(repository: Repository) -> str | None:
    """Return the URL or absolute path of `origin`, or of the only remote.

    Other remotes say little about whose work it is: many clients' repositories may share one `upstream`.
    """
    name = default_remote(repository.text("remote").splitlines())
    if name is None:
        return None
    url = repository.setting(f"remote.{name}.url")
    if not url:
        return None
    if is_local(url) or "." not in normal_address(url).partition("/")[0]:
        url = repository.text("remote", "get-url", "--", name)  # This expands a shorthand such as `gh:acme/site`.
    if is_local(url):
        path = unquote(url.removeprefix("file://")) if url.startswith("file://") else url
        return real_path(str(repository.top / os.path.expanduser(path)))
    return url


def normal_address(url: str) -> str:
    """Return an address as `host/path` in lower case, without its scheme, credentials, port or `.git`.

    A path on this machine is given as a digest, since a vault holds no machine's paths.
    """
    if os.path.isabs(url):
        path = Path(url).as_posix().removesuffix(".git").rstrip("/")
        return f"local/{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}"

    if scheme := _SCHEME.match(url):
        # A password may hold any character, so everything up to the last `@` goes.
        host, _, path = url[scheme.end() :].rpartition("@")[2].partition("/")
        host = re.sub(r":\d*$", "", host)
    else:
        host, _, path = url.rpartition("@")[2].replace(":", "/", 1).partition("/")
    host = _SSH_HOST_PREFIX.sub("", host.lower())
    path = unquote(re.split(r"[?#]", path)[0]).lower().strip("/").removesuffix(".git")

    names = [name for name in path.split("/") if name]
    if host == "dev.azure.com":  # It has `v3/` in front over ssh, and `_git/` inside over https.
        names = [name for name in names if name not in ("v3", "_git")]
    elif len(names) == 3 and names[0] == "scm":  # Bitbucket Server adds this over https.
        del names[0]
    return "/".join([host, *names])
