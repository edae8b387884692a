"""A git repository, and running git in it."""

import os
from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fedmem.errors import FedmemError
from fedmem.paths import checkout_around

if TYPE_CHECKING:
    import subprocess

# A hook of another repository may have set these variables, and they would redirect every call.
_LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")
_GLOBAL_OPTIONS = (
    "--literal-pathspecs",  # A note may be called `*.md` or `:(top)`.
    "--no-replace-objects",  # A replace ref would show different content from what is pushed.
)


class GitError(FedmemError):
    """Git ran and failed."""


class GitTimeout(GitError):
    """Git was stopped because it took too long."""


class GitResult(NamedTuple):
    """The exit status and output of one git command."""

    status: int
    stdout: bytes
    stderr: str


class Repository(NamedTuple):
    """The location of a git repository, with methods that run git in it."""

    top: Path  # the root of the working tree, or the folder of a bare repository
    git_dir: Path

    @classmethod
    def around(cls, folder: Path) -> "Repository | None":
        """Return the repository whose working tree holds `folder`."""
        checkout = checkout_around(str(folder))
        if checkout is None:
            return None
        return cls(Path(checkout.top), Path(checkout.git_dir))

    def start(self, *arguments: str, env: Mapping[str, str] | None = None) -> "subprocess.Popen[bytes]":
        """Start git at the repository's root, with a pipe for each standard stream."""
        import subprocess  # The guard loads this module, and seldom runs git.

        try:
            return subprocess.Popen(
                ["git", *_GLOBAL_OPTIONS, *arguments],
                cwd=self.top,
                env=self._environment(env or {}),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except FileNotFoundError:
            raise FedmemError("git was not found on PATH", "Install git 2.39 or later.") from None

    def capture(
        self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, timeout: float | None = None
    ) -> GitResult:
        """Run git and return its result, even if it failed. Raise GitTimeout after `timeout` seconds."""
        import subprocess

        with self.start(*arguments, env=env) as process:
            try:
                stdout, stderr = process.communicate(stdin, timeout)
            except subprocess.TimeoutExpired:
                process.kill()
                raise GitTimeout(f"git {_subcommand(arguments)} did not finish within {timeout} seconds") from None
        return GitResult(process.returncode, stdout, stderr.decode(errors="replace").strip())

    def run(
        self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, ok: Container[int] = (0,)
    ) -> bytes:
        """Run git and return its output. If the exit status is not in `ok`, raise GitError with git's message."""
        result = self.capture(*arguments, stdin=stdin, env=env)
        if result.status not in ok:
            detail = result.stderr or result.stdout.decode(errors="replace").strip()
            raise GitError(f"git {_subcommand(arguments)} failed: {detail}")
        return result.stdout

    def text(
        self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, ok: Container[int] = (0,)
    ) -> str:
        """Run git and return its output as text, without the whitespace around it."""
        output = self.run(*arguments, stdin=stdin, env=env, ok=ok)
        return output.decode(errors="surrogateescape").strip()

    def records(
        self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, ok: Container[int] = (0,)
    ) -> list[str]:
        """Run a `-z` command and return its NUL-terminated records, decoded as file names are."""
        output = self.run(*arguments, stdin=stdin, env=env, ok=ok)
        return os.fsdecode(output).split("\0")[:-1]

    def resolve(self, revision: str) -> str | None:
        """Return the id of the commit that `revision` names, or None if there is no such commit."""
        # --end-of-options stops a revision such as `--all` from being read as an option.
        commit = self.text("rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}", ok=(0, 1))
        return commit or None

    def setting(self, name: str) -> str | None:
        """Return the value of a git setting, or None if it is unset or empty."""
        return self.text("config", "--get", name, ok=(0, 1)) or None

    def _environment(self, extra: Mapping[str, str]) -> dict[str, str]:
        environment = {name: value for name, value in os.environ.items() if name not in _LOCATION_VARIABLES}
        # During `git commit -a` and `git commit PATH`, what is about to be committed is in a temporary index.
        # Keep using that index if it belongs to this repository.
        index = os.environ.get("GIT_INDEX_FILE")
        if index and (self.top / index).resolve().is_relative_to(self.git_dir):
            environment["GIT_INDEX_FILE"] = str(self.top / index)
        environment["GIT_OPTIONAL_LOCKS"] = "0"  # Reading must not make someone else's commit fail.
        environment.update(extra)
        return environment


def _subcommand(arguments: Sequence[str]) -> str:
    """Return the name of the command that these arguments run, which may follow options such as `-c NAME=VALUE`."""
    remaining = iter(arguments)
    for argument in remaining:
        if argument in ("-c", "-C"):
            next(remaining, None)
        elif not argument.startswith("-"):
            return argument
    return " ".join(arguments)


def comment_mark() -> str:
    """Return what starts a comment in a commit message here. It is `#` unless a git setting changes it."""
    here = Path.cwd()
    repository = Repository.around(here) or Repository(here, here)
    # Git comments out an empty line, which leaves only the mark.
    return repository.text("stripspace", "--comment-lines", stdin=b"\n")
