"""Asking git which files another program's command would reach, without running that command."""

import os
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from fedmem.git.repository import Repository

_TIMEOUT_SECONDS = 3
# Only names are printed, each from the repository's root, and no program that git's settings name is run on a file.
_NAMES_ONLY = ("-z", "--name-only", "--no-relative", "--no-renames", "--no-ext-diff", "--no-textconv")
_NO_HEADERS = ("--format=", "--no-show-signature")


class Preview(NamedTuple):
    """Lists the files under `prefix` that git would, if it ran in `folder`. The results are relative to `prefix`.

    Operands, revisions and paths may be anybody's text, but the caller must have checked any `options`.
    A command that git rejects lists nothing. One that takes too long raises GitTimeout.
    """

    repository: Repository
    folder: str
    prefix: str

    def log(self, *operands: str, options: Sequence[str] = ()) -> list[str]:
        """Return the files that some commits and their ancestors change."""
        return self._files("log", *_NAMES_ONLY, *_NO_HEADERS, *options, "--end-of-options", *operands)

    def show(self, *operands: str, options: Sequence[str] = ()) -> list[str]:
        """Return the files that some commits change."""
        return self._files("show", *_NAMES_ONLY, *_NO_HEADERS, *options, "--end-of-options", *operands)

    def diff(self, *operands: str, options: Sequence[str] = ()) -> list[str]:
        """Return the files that `git diff` compares."""
        return self._files("diff", *_NAMES_ONLY, *options, "--end-of-options", *operands)

    def left_behind(self, old: str, new: str) -> list[str]:
        """Return the files of the commits that a branch loses by moving from `old` to `new`."""
        # --cherry-pick leaves out a commit whose change `new` has under another id, as after a rebase.
        return self.log(f"{new}...{old}", "--", options=["--right-only", "--cherry-pick"])

    def tracked(self, paths: Sequence[str]) -> list[str]:
        """Return the tracked files at these paths or, with no paths, under the folder."""
        return self._files("ls-files", "-z", "--full-name", "--", *paths)

    def untracked(self, paths: Sequence[str], *, ignored_too: bool = False) -> list[str]:
        """Return the untracked files at these paths or, with no paths, under the folder."""
        options = [] if ignored_too else ["--exclude-standard"]
        if not paths:  # The rest of the repository may hold very many ignored files.
            wanted = self.repository.top / self.prefix
            if not wanted.is_relative_to(self.folder):
                return []
            paths = [f":(top,literal){self.prefix}"]
        return self._files("ls-files", "-z", "--full-name", "--others", *options, "--", *paths)

    def in_tree(self, operands: Sequence[str], options: Sequence[str]) -> list[str]:
        """Return what `git ls-tree` lists."""
        return self._files("ls-tree", "-z", "--name-only", "--full-name", *options, "--", *operands)

    def stashed(self, stash: str) -> list[str]:
        """Return the files in one stash entry. Its third parent holds those that were untracked."""
        return self.diff(f"{stash}^", stash, "--") + self.show(f"{stash}^3", "--")

    def stashes(self) -> list[str]:
        """Return the commit of each stash entry."""
        output = self._output("rev-list", "--walk-reflogs", "refs/stash", "--")
        return output.split()

    def patched(self, files: Sequence[str], text: str, options: Sequence[str]) -> list[str]:
        """Return the files that some patch files change or, if there are none, that the patch `text` does."""
        names = []
        for direction in ("--no-reverse", "--reverse"):  # Of a file that is renamed, git lists only the new name.
            output = self._output("apply", "--numstat", "-z", direction, *options, "--", *files, stdin=text)
            for record in output.split("\0")[:-1]:
                _added, _deleted, name = record.split("\t", 2)
                names.append(name)
        return self._under_prefix(names)

    def alias(self, name: str) -> list[str]:
        """Return the words that an alias stands for. There are none if it is no alias, or if it runs a shell."""
        value = self._output("config", "--get", f"alias.{name}")
        return [] if value.startswith("!") else shlex.split(value)

    def _files(self, *arguments: str) -> list[str]:
        return self._under_prefix(self._output(*arguments).split("\0"))

    def _under_prefix(self, names: list[str]) -> list[str]:
        return sorted({name.removeprefix(self.prefix) for name in names if name.startswith(self.prefix)})

    def _output(self, *arguments: str, stdin: str = "") -> str:
        # Paths mean what they would to the agent's own git, such as `:!memory` for "all but this folder".
        command = ("--no-literal-pathspecs", "-C", self.folder, *arguments)
        result = self.repository.capture(*command, stdin=stdin.encode(), timeout=_TIMEOUT_SECONDS)
        return os.fsdecode(result.stdout) if result.status == 0 else ""
