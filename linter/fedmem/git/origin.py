"""The commit that this copy of fedmem came from, and the repositories that hold it.

The build hook imports this module, so it and everything that it imports use only the standard library.
"""

import json
import re
from pathlib import Path
from typing import NamedTuple

from fedmem.errors import FedmemError
from fedmem.git.repository import GitError, GitTimeout, Repository

# The file in which a build records its origin.
RECORD = "origin.json"

_SHIPPED_PATHS = ("copier.yml", "template", "schemas", "linter", "pyproject.toml", ".pre-commit-hooks.yaml")
_TIMEOUT_SECONDS = 20
# This matches `https:` and `git@host:`. It needs two characters, so that a Windows drive does not match.
_SCHEME_OR_HOST = re.compile(r"[A-Za-z][\w+.@-]+:")


class Origin(NamedTuple):
    """Where a copy of fedmem came from. The field names are the keys of the RECORD file."""

    commit: str  # empty if the source was not a git checkout
    dirty: bool  # whether a shipped file had uncommitted changes
    sources: list[str]  # URLs and absolute paths


def origin_of(root: Path) -> Origin:
    """Return the origin of a checkout, or the one that the build recorded in an sdist or a wheel's data."""
    record = root / RECORD
    if record.is_file():
        return Origin(**json.loads(record.read_bytes()))

    unknown = Origin(commit="", dirty=False, sources=[])
    repository = Repository.around(root)
    if repository is None or repository.top != root:
        return unknown
    try:
        commit = repository.resolve("HEAD")
    except FedmemError:
        # Git is missing, or it distrusts another user's checkout. Neither should fail an install.
        return unknown
    if commit is None:
        return unknown

    # --untracked-files overrides status.showUntrackedFiles.
    status = repository.text("status", "--porcelain", "--untracked-files=normal", "--", *_SHIPPED_PATHS)
    return Origin(commit, dirty=bool(status), sources=[root.as_posix(), *_remotes_with(repository, commit)])


def is_local(source: str) -> bool:
    """Return whether a source is on this machine."""
    return source.startswith("file:") or not _SCHEME_OR_HOST.match(source)


def without_credentials(url: str) -> str:
    """Return a URL without its password. An HTTP URL loses its user name too, because that may be a token."""
    url = re.sub(r"(https?://)[^/]*@", r"\1", url)
    return re.sub(r"(?<=://)([^/:@]*):[^/]*@", r"\1@", url)


def offers(source: str, commit: str) -> bool:
    """Return whether a source can be read now and, if it is a folder, still has the commit."""
    try:
        head_of(source)
    except FedmemError:
        return False
    if not is_local(source) or source.startswith("file:"):
        return True
    folder = Path(source)
    return Repository(folder, folder).resolve(commit) is not None


def head_of(source: str) -> str:
    """Return the commit at the tip of a repository's default branch."""
    here = Repository(Path.cwd(), Path.cwd())
    no_password_prompt = {"GIT_TERMINAL_PROMPT": "0"}
    try:
        result = here.capture("ls-remote", "--", source, "HEAD", env=no_password_prompt, timeout=_TIMEOUT_SECONDS)
    except GitTimeout:
        raise GitError(f"{source} did not answer in {_TIMEOUT_SECONDS} seconds") from None
    if not result.stdout:
        reason = result.stderr.partition("\n")[0] or "it has no commit"
        raise GitError(f"{source} cannot be read as a git repository: {reason}")
    return result.stdout.split()[0].decode()


def _remotes_with(repository: Repository, commit: str) -> list[str]:
    """Return the URL or path of each remote that had the commit when it was last fetched, with `origin` first."""
    names = repository.text("remote").splitlines()
    names.sort(key=lambda name: name != "origin")

    sources = []
    for name in names:
        if not repository.text("for-each-ref", "--count=1", "--contains", commit, f"refs/remotes/{name}/"):
            continue
        # Read the setting as it is written. `git remote get-url` would apply this machine's `insteadOf` rules.
        url = repository.setting(f"remote.{name}.url")
        if url is None:
            continue
        if ":" in url:
            sources.append(without_credentials(url))
        else:
            sources.append((repository.top / url).resolve().as_posix())
    return sources
