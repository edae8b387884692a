"""What a git command would do to a vault that is a folder of the repository in which the command runs.

Git is asked which files the command would reach. So `git diff` or `git reset --hard` goes ahead, unless this time it
would show a note that is hidden from the agent, or discard a change to the vault.
"""

import os
from pathlib import Path

from fedmem.git.preview import Preview
from fedmem.git.repository import GitTimeout, Repository
from fedmem.guard import git_changes, git_output
from fedmem.guard.command import Command
from fedmem.guard.file_access import FileAccess
from fedmem.vault import layout

_MAX_ALIAS_DEPTH = 5
# Every session writes these, and losing one is not worth a refusal.
_DISPOSABLE = (f"{layout.REPORTS}/", f"{layout.LOCKS}/")


def uses(root: str, command: Command) -> list[FileAccess]:
    """Return the uses of the vault at `root`. The command's word is git's verb, and its folder is where git acts."""
    repository = Repository.around(Path(root))
    assert repository
    prefix = Path(root).relative_to(repository.top).as_posix() + "/"
    git = Preview(repository, command.folder, prefix)
    command = _without_alias(git, command)

    try:
        changed = git_changes.changed_files(git, command)
    except GitTimeout:
        changed = ["."]
    try:
        shown = git_output.shown_files(git, command)
    except GitTimeout:
        shown = [FileAccess("search", ".")]

    found = [FileAccess("remove", path) for path in changed if not path.startswith(_DISPOSABLE)]
    return [FileAccess(each.use, os.path.join(root, each.path), from_above=True) for each in found + shown]


def _without_alias(git: Preview, command: Command) -> Command:
    for _ in range(_MAX_ALIAS_DEPTH):
        if command.word in git_changes.VERBS or command.word in git_output.VERBS:
            break  # Git ignores an alias that has the name of one of its own commands.
        words = git.alias(command.word)
        if not words:
            break
        command = command._replace(word=words[0], arguments=words[1:] + command.arguments)
    return command
