"""A git repository, and running git in it."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Container, Mapping
from pathlib import Path
from typing import IO, NamedTuple

from fedmem.errors import FedmemError
from fedmem.paths import checkout_around

# A hook of some other repository may have set these, and they would redirect every call.
_LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")
_OPTIONS = (
    "--literal-pathspecs",  # a note may be called `*.md` or `:(top)`
    "--no-replace-objects",  # a replace ref would show other content than is pushed
    "--no-optional-locks",  # reading must not make someone else's commit fail
)


class GitError(FedmemError):
    """Git ran and failed."""


class Repository(NamedTuple):
    top: Path  # the work tree's root; for a bare repository, its folder
    git_dir: Path

    @classmethod
    def around(cls, folder: Path) -> Repository | None:
        """Return the repository whose work tree holds `folder`."""
        checkout = checkout_around(str(folder))
        return cls(Path(checkout.top), Path(checkout.git_dir)) if checkout else None

    def start(
        self, *arguments: str, env: Mapping[str, str] | None = None, stdout: int | IO[bytes] = subprocess.PIPE
    ) -> subprocess.Popen[bytes]:
        """Start git at the repository's root, with pipes."""
        environment = {name: value for name, value in os.environ.items() if name not in _LOCATION_VARIABLES}
        # During `commit -a` and `commit PATH`, what is about to be committed is in a temporary index.
        index = os.environ.get("GIT_INDEX_FILE")
        if index and (self.top / index).resolve().is_relative_to(self.git_dir):
            environment["GIT_INDEX_FILE"] = str(self.top / index)
        try:
            return subprocess.Popen(
                ["git", *_OPTIONS, *arguments],
                cwd=self.top,
                env={**environment, **(env or {})},
                stdin=subprocess.PIPE,
                stdout=stdout,
                stderr=subprocess.PIPE,
            )
        except FileNotFoundError:
            raise FedmemError("git was not found on PATH", "Install git 2.39 or later.") from None

    def run(
        self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, ok: Container[int] = (0,)
    ) -> bytes:
        """Git's output. An exit status outside `ok` raises GitError with git's own words."""
        with self.start(*arguments, env=env) as process:
            output, complaint = process.communicate(stdin)
        if process.returncode not in ok:
            detail = (complaint or output).decode(errors="replace").strip()
            raise GitError(f"git {arguments[0]} failed: {detail}")
        return output

    def text(
        self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, ok: Container[int] = (0,)
    ) -> str:
        return self.run(*arguments, stdin=stdin, env=env, ok=ok).decode(errors="surrogateescape").strip()

    def records(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> list[str]:
        """The NUL-terminated records of a `-z` command, with names decoded as the file system's are."""
        return os.fsdecode(self.run(*arguments, stdin=stdin, env=env)).split("\0")[:-1]

    def resolve(self, revision: str) -> str | None:
        """The id of the commit that `revision` names, if there is one."""
        arguments = ("rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}")
        return self.text(*arguments, ok=(0, 1)) or None

    def setting(self, name: str) -> str | None:
        return self.text("config", "--get", name, ok=(0, 1)) or None


def comment_mark() -> str:
    """What starts a comment line in this folder's repository: `#`, unless a setting says otherwise."""
    here = Path.cwd()
    repository = Repository.around(here) or Repository(here, here)
    return repository.text("stripspace", "--comment-lines", stdin=b"\n")
