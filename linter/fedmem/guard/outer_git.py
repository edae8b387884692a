"""What a git command would do to a vault that is a folder of the repository in which the command runs.

Git is asked which files the command would reach. So `git diff` or `git reset --hard` goes ahead, unless this time it
would show a note that is hidden from the agent, or discard a change to the vault.
"""

import os
import re
from pathlib import Path

from fedmem.git.preview import Listing, listed_files
from fedmem.git.repository import GitTimeout, Repository
from fedmem.guard.command import Arguments
from fedmem.guard.file_access import FileAccess, Use
from fedmem.vault import layout

_LISTINGS: dict[str, Listing] = {"log": "log", "show": "show", "diff": "diff"}

# These options choose commits or files. They are the only ones that are passed on to git.
_CHOOSING_WITH_VALUE = "-n --max-count --skip --since --after --until --before --author --committer --grep"
_CHOOSING = (
    "--all --branches --tags --remotes --reflog -g --walk-reflogs --first-parent --merges --no-merges -m --full-diff "
    "-i --regexp-ignore-case -E --extended-regexp --invert-grep --cached --staged --merge-base"
)
_WITH_VALUE = f"{_CHOOSING_WITH_VALUE} -S -G -L -I --diff-filter --date"
_SHOWING_TEXT = "-p -u -U -c --patch --unified --cc --patch-with-stat --word-diff --color-words"
_SHOWING_NAMES = "--stat --numstat --name-only --name-status --raw --summary --compact-summary"
_SHOWING_NOTHING = "-s --no-patch --quiet --shortstat"


class OuterGit:
    """One git command that runs in `folder`, which is outside the vault at `root` but in the same repository."""

    def __init__(self, root: str, folder: str, verb: str, words: list[str]) -> None:
        self._root = root
        self._folder = folder
        self._verb = verb
        self._words = words

    def uses(self) -> list[FileAccess]:
        """Return the command's uses of the vault's files."""
        try:
            if self._verb in _LISTINGS:
                return self._shown(_LISTINGS[self._verb])
            return [FileAccess("remove", file, from_above=True) for file in self._discarded()]
        except GitTimeout:
            return [FileAccess("search", self._root, from_above=True)]

    def _shown(self, listing: Listing) -> list[FileAccess]:
        # `-3` is short for `-n 3`.
        words = [re.sub(r"^-(\d+)$", r"-n\1", word) for word in self._words]
        arguments = Arguments(words, _WITH_VALUE)
        use = self._use_of_shown_files(arguments)
        if use is None:
            return []

        options = []
        for name, value in arguments.options:
            if name in _CHOOSING.split() or name in _CHOOSING_WITH_VALUE.split():
                options.append(f"{name}={value}" if value and name.startswith("--") else name + value)
        # `REVISION:PATH` names one file, which `bypass.git_uses` judges.
        operands = [word for word in arguments.with_separator if not re.match(r"[^:]+:", word)]
        if arguments.operands and operands in ([], ["--"]):
            return []
        return [FileAccess(use, file, from_above=True) for file in self._files(listing, options, operands)]

    def _use_of_shown_files(self, arguments: Arguments) -> Use | None:
        if arguments.has(_SHOWING_TEXT):
            return "read"
        if arguments.has(_SHOWING_NAMES):
            return "name"
        if self._verb == "log" or arguments.has(_SHOWING_NOTHING):
            return None
        return "read"

    def _discarded(self) -> list[str]:
        """Return the vault's files whose changes would be lost. Reports of sessions are not worth a refusal."""
        arguments = Arguments(self._words, "-b -B -c -C -e -s --exclude --source")
        if self._verb == "reset":
            files = self._discarded_by_reset(arguments)
        elif self._verb == "clean":
            files = [] if arguments.has("-n --dry-run") else self._files("ls-files", [], arguments.operands)
        else:
            files = self._discarded_by_checkout(arguments)
        return [file for file in files if not self._is_in(file, layout.REPORTS)]

    def _discarded_by_reset(self, arguments: Arguments) -> list[str]:
        committed = []
        if len(arguments.operands) == 1 and arguments.with_separator[0] != "--":  # With paths, no commit is undone.
            committed = self._files("diff", [], [f"{arguments.operands[0]}...HEAD", "--"])
        if arguments.has("--hard"):
            return committed + self._files("diff", [], ["HEAD", "--"])
        # The files stay on disk, where a suggestion still counts. Any other note counts only while it is committed.
        return [file for file in committed if not self._is_in(file, layout.INBOX)]

    def _discarded_by_checkout(self, arguments: Arguments) -> list[str]:
        """Handle `checkout`, `switch` and `restore`. Git itself keeps uncommitted edits when it only changes branch."""
        operands = arguments.with_separator
        if self._verb == "restore":
            if arguments.has("-S --staged") and not arguments.has("-W --worktree"):
                return []
            sources = arguments.values("-s --source") or ["HEAD"]
            return self._files("diff", [], [sources[-1], "--", *arguments.operands])
        if self._verb == "checkout" and operands and ("--" in operands or self._is_path(operands[-1])):
            return self._files("diff", [], operands)
        if arguments.has("-f --force --discard-changes"):
            return self._files("diff", [], ["HEAD", "--"])
        return []

    def _is_path(self, word: str) -> bool:
        return os.path.lexists(os.path.join(self._folder, word)) or word.startswith(":") or "*" in word

    def _is_in(self, file: str, vault_folder: str) -> bool:
        return Path(file).is_relative_to(Path(self._root, vault_folder))

    def _files(self, listing: Listing, options: list[str], operands: list[str]) -> list[str]:
        """Return the absolute path of each file in the vault that git lists."""
        repository = Repository.around(Path(self._folder))
        if repository is None or not os.path.isdir(self._folder):
            return []
        files = [repository.top / name for name in listed_files(repository, self._folder, listing, options, operands)]
        return [str(file) for file in files if file.is_relative_to(self._root)]
