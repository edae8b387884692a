"""The commit that this copy of fedmem came from, and the repositories that hold it.

The build hook imports this module, so it uses only the standard library.
"""

import json
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from fedmem.errors import FedmemError
from fedmem.git.repository import GitError, Repository

RECORD = "origin.json"

_SHIPPED = ("copier.yml", "template", "schemas", "linter", "pyproject.toml", ".pre-commit-hooks.yaml")
_REMOTE_SECONDS = 20


class Origin(NamedTuple):
    commit: str  # empty if the source was not a git checkout
    dirty: bool
    sources: list[str]  # URLs and absolute paths


def origin_of(root: Path) -> Origin:
    """Of a checkout; or of an sdist or a wheel's data, as its build recorded it."""
    if (root / RECORD).is_file():
        return Origin(**json.loads((root / RECORD).read_bytes()))
    repository = Repository.around(root)
    try:
        commit = repository.resolve("HEAD") if repository and repository.top == root else None
    except FedmemError:  # git is missing, or distrusts another user's checkout: neither should fail an install
        commit = None
    if not (repository and commit):
        return Origin("", False, [])
    dirty = bool(repository.text("status", "--porcelain", "--untracked-files=normal", "--", *_SHIPPED))
    return Origin(commit, dirty, [root.as_posix(), *_remotes_with(repository, commit)])


def is_local(source: str) -> bool:
    return source.startswith("file:") or not re.match(r"[A-Za-z][\w+.@-]+:", source)


def without_credentials(url: str) -> str:
    return re.sub(r"(?<=://)([^/:@]*):[^/]*@", r"\1@", re.sub(r"(https?://)[^/]*@", r"\1", url))


def offers(source: str, commit: str) -> bool:
    """Whether a source answers now and, if it is on this machine, still has the commit."""
    try:
        head_of(source)
    except FedmemError:
        return False
    if not is_local(source) or source.startswith("file:"):
        return True
    return Repository(Path(source), Path(source)).resolve(commit) is not None


def head_of(source: str) -> str:
    """The commit at the tip of a repository's default branch."""
    here = Repository(Path.cwd(), Path.cwd())
    process = here.start("ls-remote", "--", source, "HEAD", env={"GIT_TERMINAL_PROMPT": "0"})
    try:
        output, complaint = process.communicate(timeout=_REMOTE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        raise GitError(f"{source} did not answer in {_REMOTE_SECONDS} seconds") from None
    if not output:
        reason = complaint.decode(errors="replace").strip().partition("\n")[0] or "it has no commit"
        raise GitError(f"{source} cannot be read as a git repository: {reason}")
    return output.split()[0].decode()


def _remotes_with(repository: Repository, commit: str) -> list[str]:
    remotes = sorted(repository.text("remote").splitlines(), key=lambda name: name != "origin")
    # The setting as written: `remote get-url` would apply this machine's `insteadOf` rules.
    urls = [
        url
        for name in remotes
        if repository.text("for-each-ref", "--count=1", "--contains", commit, f"refs/remotes/{name}/")
        and (url := repository.setting(f"remote.{name}.url"))
    ]
    return [without_credentials(url) if ":" in url else (repository.top / url).resolve().as_posix() for url in urls]
