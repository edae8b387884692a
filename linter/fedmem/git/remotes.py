"""The remote branch that a clone follows, and talking to it."""

import subprocess
from typing import NamedTuple

from fedmem.errors import FedmemError
from fedmem.git import history
from fedmem.git.repository import Repository

_SECONDS = 600  # a scheduled run must end, even on a connection that hangs


class RemoteError(FedmemError):
    """The remote could not be reached, or said no."""


class Upstream(NamedTuple):
    remote: str
    branch: str

    def __str__(self) -> str:
        return f"{self.remote}/{self.branch}"

    @property
    def tracking_ref(self) -> str:
        return f"refs/remotes/{self}"


def upstream_of(repository: Repository, branch: str) -> Upstream | None:
    """What the branch is set to follow, else its namesake on `origin` or on the only remote."""
    remotes = repository.text("remote").split()
    remote, ref = (repository.setting(f"branch.{branch}.{key}") for key in ("remote", "merge"))
    if remote in remotes and ref:
        return Upstream(remote, ref.removeprefix("refs/heads/"))
    if "origin" in remotes or len(remotes) == 1:
        return Upstream("origin" if "origin" in remotes else remotes[0], branch)
    return None


def ahead_and_behind(repository: Repository, upstream: Upstream) -> tuple[int, int]:
    """As of the last fetch."""
    if repository.resolve(upstream.tracking_ref) is None:
        return int(repository.text("rev-list", "--count", "--ignore-missing", "HEAD", "--")), 0
    counts = repository.text("rev-list", "--count", "--left-right", f"HEAD...{upstream.tracking_ref}", "--").split()
    return int(counts[0]), int(counts[1])


def fetch(repository: Repository, upstream: Upstream) -> str | None:
    """The remote branch's tip, or None if the remote is empty."""
    options = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
    refspec = f"+refs/heads/{upstream.branch}:{upstream.tracking_ref}"
    try:
        _talk(repository, "fetch", *options, "--", upstream.remote, refspec)
    except RemoteError:
        branches = _talk(repository, "ls-remote", "--heads", "--", upstream.remote).split()
        if not branches:
            return None
        if f"refs/heads/{upstream.branch}" in branches:
            raise
        remedy = f"Switch to the branch that you sync, or publish this one with `git push -u {upstream.remote} HEAD`."
        raise FedmemError(f"{upstream.remote} has no branch {upstream.branch}", remedy) from None
    return repository.resolve(upstream.tracking_ref)


def push(repository: Repository, upstream: Upstream, commit: str) -> None:
    """Push exactly this commit, and only if that drops none."""
    options = ("--quiet", "--no-follow-tags", "--recurse-submodules=no")
    _talk(repository, "push", *options, "--", upstream.remote, f"{commit}:refs/heads/{upstream.branch}")


def has_dropped(repository: Repository, upstream: Upstream, tip: str) -> bool:
    """Whether HEAD holds a commit that the remote branch once had, and no longer has."""
    once = repository.text("merge-base", "--fork-point", upstream.tracking_ref, "HEAD", ok=(0, 1))
    return bool(once) and not history.is_ancestor(repository, once, tip)


def _talk(repository: Repository, *arguments: str) -> str:
    with repository.start(*arguments) as process:
        try:
            output, complaint = process.communicate(timeout=_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            raise RemoteError(f"git {arguments[0]} did not end within {_SECONDS // 60} minutes") from None
    if process.returncode:
        detail = complaint.decode(errors="replace").strip()
        raise RemoteError(f"git {arguments[0]} failed: {detail}", "Nothing is lost; the next sync tries again.")
    return output.decode(errors="replace")
