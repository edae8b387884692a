"""The remote branch that a clone follows, and fetching from it and pushing to it."""

from typing import NamedTuple

from fedmem.errors import FedmemError
from fedmem.git import history
from fedmem.git.addresses import default_remote
from fedmem.git.repository import GitTimeout, Repository

# A scheduled sync must end, even if the connection hangs.
_TIMEOUT_MINUTES = 10


class RemoteError(FedmemError):
    """The remote could not be reached, or it refused the request."""


class Upstream(NamedTuple):
    """A branch on a remote."""

    remote: str
    branch: str

    def __str__(self) -> str:
        return f"{self.remote}/{self.branch}"

    @property
    def tracking_ref(self) -> str:
        """The local ref that records where the branch was at the last fetch."""
        return f"refs/remotes/{self}"


def upstream_of(repository: Repository, branch: str) -> Upstream | None:
    """Return the branch's configured upstream, or else the branch of the same name on `origin` or the only remote."""
    remotes = repository.text("remote").split()
    remote = repository.setting(f"branch.{branch}.remote")
    ref = repository.setting(f"branch.{branch}.merge")
    if remote in remotes and ref:
        return Upstream(remote, ref.removeprefix("refs/heads/"))
    default = default_remote(remotes)
    return Upstream(default, branch) if default else None


def current_upstream(repository: Repository) -> Upstream | None:
    """Return the upstream of the branch that is checked out, if there is one."""
    branch = history.current_branch(repository)
    return upstream_of(repository, branch) if branch else None


def ahead_and_behind(repository: Repository, upstream: Upstream) -> tuple[int, int]:
    """Return how many commits HEAD is ahead of the upstream and behind it, as of the last fetch."""
    if repository.resolve(upstream.tracking_ref) is None:
        # --ignore-missing gives 0 for a branch that has no commit yet.
        return int(repository.text("rev-list", "--count", "--ignore-missing", "HEAD", "--")), 0
    counts = repository.text("rev-list", "--count", "--left-right", f"HEAD...{upstream.tracking_ref}", "--")
    ahead, behind = counts.split()
    return int(ahead), int(behind)


def fetch(repository: Repository, upstream: Upstream) -> str | None:
    """Fetch the upstream and return its last commit, or None if the remote is empty."""
    options = (
        "--quiet",
        "--no-tags",
        "--no-recurse-submodules",
        "--no-write-fetch-head",  # The user's own `git pull` may be about to read FETCH_HEAD.
    )
    # The "+" accepts a rewritten branch. `has_dropped` detects that afterwards.
    refspec = f"+refs/heads/{upstream.branch}:{upstream.tracking_ref}"
    try:
        _run_remote_command(repository, "fetch", *options, "--", upstream.remote, refspec)
    except RemoteError:
        branches = _run_remote_command(repository, "ls-remote", "--heads", "--", upstream.remote).split()
        if not branches:
            return None
        if f"refs/heads/{upstream.branch}" in branches:
            raise
        remedy = f"Switch to the branch that you sync, or publish this one with `git push -u {upstream.remote} HEAD`."
        raise FedmemError(f"{upstream.remote} has no branch {upstream.branch}", remedy) from None
    return repository.resolve(upstream.tracking_ref)


def push(repository: Repository, upstream: Upstream, commit: str) -> None:
    """Push this commit to the upstream. The push is never forced."""
    # The last two options override settings that would push more than the commits that were checked.
    options = ("--quiet", "--no-follow-tags", "--recurse-submodules=no")
    _run_remote_command(repository, "push", *options, "--", upstream.remote, f"{commit}:refs/heads/{upstream.branch}")


def has_dropped(repository: Repository, upstream: Upstream, tip: str) -> bool:
    """Return whether HEAD holds a commit that the upstream once had, and no longer has at `tip`."""
    # --fork-point searches the reflog for the last commit that HEAD shared with any earlier state of the upstream.
    fork_point = repository.text("merge-base", "--fork-point", upstream.tracking_ref, "HEAD", ok=(0, 1))
    if not fork_point:
        return False
    return not history.is_ancestor(repository, fork_point, tip)


def _run_remote_command(repository: Repository, command: str, *arguments: str) -> str:
    try:
        result = repository.capture(command, *arguments, timeout=_TIMEOUT_MINUTES * 60)
    except GitTimeout:
        raise RemoteError(f"git {command} did not finish within {_TIMEOUT_MINUTES} minutes") from None
    if result.status != 0:
        raise RemoteError(f"git {command} failed: {result.stderr}", "Nothing is lost. The next sync tries again.")
    return result.stdout.decode(errors="replace")
