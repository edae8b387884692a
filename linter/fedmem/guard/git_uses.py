"""Splitting up a git command, and finding the files that it would show or change."""

import os
from itertools import dropwhile
from typing import NamedTuple

from fedmem.guard import programs
from fedmem.guard.command import UNKNOWN, Arguments, Command
from fedmem.guard.file_access import FileAccess, each_use
from fedmem.guard.mentions import vaults_under
from fedmem.paths import checkout_around, native_path, real_path
from fedmem.session.context import SessionContext

_PLACE_OPTIONS = ("-C", "--git-dir", "--work-tree")
SHOWING = {
    "show",
    "diff",
    "grep",
    "blame",
    "annotate",
    "log",
    "cat-file",
    "ls-files",
    "ls-tree",
    "archive",
    "shortlog",
}
# With only these options, a log shows no file's name or content.
_PLAIN_LOG = (
    *("--oneline", "--format", "--pretty", "--graph", "--decorate", "--all", "--reverse", "--date", "--abbrev"),
    *("--since", "--until", "--author", "--max-count", "--no-", "-n"),
    *(f"-{digit}" for digit in range(10)),
)
# Outside a vault, these commands change the files that they are given.
_CHANGING = ("rm", "mv", "checkout", "restore", "clean", "stash", "init", "worktree", "config", "merge-file", "apply")
TEXT_OPTIONS = "-m --message --grep -S -G -e --format --pretty --author -b"


class GitCommand(NamedTuple):
    """The parts of a git command."""

    folder: str  # where it acts
    settings: list[str]  # the values of `-c`
    verb: str
    arguments: list[str]


def parse_git(command: Command) -> GitCommand:
    """Split a git command into the folder that it acts in, its `-c` settings, its verb and the rest."""
    place = command.variables.get("GIT_WORK_TREE") or command.variables.get("GIT_DIR", "")
    folder = os.path.join(command.folder, native_path(place))
    settings = []
    words = iter(command.arguments)
    for word in words:
        name, equals, value = word.partition("=")
        if name in _PLACE_OPTIONS:
            place = value if equals else next(words, "")
            folder = os.path.join(
                os.sep if place.startswith(UNKNOWN) else folder, os.path.expanduser(native_path(place))
            )
        elif name in ("-c", "--config-env"):
            settings.append(value if equals else next(words, ""))
        elif not word.startswith("-"):
            return GitCommand(real_path(folder), settings, word, list(words))
    return GitCommand(real_path(folder), settings, "", [])


def uses(context: SessionContext, command: Command) -> list[FileAccess]:
    """Return what a git command would show or change."""
    git = parse_git(command)
    arguments = Arguments(git.arguments, f"{TEXT_OPTIONS} -F --file -o --output")
    words = arguments.operands
    if git.verb == "grep" and not arguments.has("-e"):
        words = words[1:]  # the first is the pattern

    found = each_use("read", arguments.values("-F --file"))
    found += each_use("create", arguments.values("-o --output"))
    if git.verb == "clone":
        found += [FileAccess("search", word.removeprefix("file://")) for word in words[:1]]
        found += each_use("any", words[1:])
    elif git.verb == "diff":  # it also takes paths outside the repository
        outside = [word for word in words if not context.is_own(real_path(os.path.join(git.folder, word)))]
        paths = words if arguments.has("--no-index") else outside
        found += [FileAccess("search", word) for word in paths if _exists(git, word)]

    root = context.vault_at(git.folder)
    inner_vaults = [] if root else _vaults_in_repository(context, git.folder)
    if root:
        found += _shown_in_vault(git, arguments, words, root)
    elif git.verb in _CHANGING:
        found += each_use("any", words + arguments.values("--directory --file"))
    elif git.verb == "grep" and (not inner_vaults or arguments.has("--no-index --untracked --recurse-submodules")):
        paths = [word.rpartition(":")[2] for word in words if ":" in word or _exists(git, word)]
        # Its wildcards match at any depth.
        found += [FileAccess("search", f"**/{path}" if path.startswith("*") else path) for path in paths or ["."]]
    elif git.verb in SHOWING and _shows_files(git):
        paths = [word.rpartition(":")[2] for word in words]
        found += each_use("read", paths) + each_use("list", paths)
    for inner in inner_vaults:
        from fedmem.guard import outer_git  # It runs git, and few repositories hold a vault.

        found += outer_git.uses(inner, command._replace(word=git.verb, arguments=git.arguments, folder=git.folder))
    for setting in git.settings:  # an alias or a pager is a command
        found += each_use("any", programs.paths_in_code(setting))
    return [access._replace(path=os.path.join(git.folder, access.path)) for access in found]


def _vaults_in_repository(context: SessionContext, folder: str) -> list[str]:
    """Return the vaults that are folders of the work tree around `folder`."""
    checkout = checkout_around(folder)
    if checkout is None:
        return []
    return [root for root in vaults_under(context, checkout.top) if checkout_around(root) == checkout]


def _shown_in_vault(git: GitCommand, arguments: Arguments, words: list[str], root: str) -> list[FileAccess]:
    """Git shows the paths that it is given, or else all of the vault."""
    after_dashes = list(dropwhile(lambda word: word != "--", git.arguments))
    paths = []
    for word in words:
        _, colon, path = word.rpartition(":")
        if colon and not path.startswith("."):  # REVISION:PATH starts at the top, and need not be there still
            checkout = checkout_around(root)
            paths.append(os.path.join(checkout.top if checkout else root, path))
        elif colon or _exists(git, path) or word in after_dashes:
            paths.append(path)

    if _shows_files(git):
        return [FileAccess("search", path) for path in paths or [root]]
    if git.verb == "status" or (git.verb == "add" and arguments.options):
        return [FileAccess("status", path) for path in paths or [root]]
    if git.verb == "commit":  # it and its hooks print what is staged, and with nothing staged it prints the status
        return [FileAccess("status", root)]
    return []


def _exists(git: GitCommand, path: str) -> bool:
    return os.path.lexists(os.path.join(git.folder, path)) or "*" in path or UNKNOWN in path


def _shows_files(git: GitCommand) -> bool:
    options = [word for word in git.arguments if word.startswith("-") and word != "--"]
    if git.verb in ("log", "reflog", "rev-list"):
        return not all(word.startswith((*_PLAIN_LOG, "--count", "--left-right")) for word in options)
    if git.verb in ("status", "commit"):
        return Arguments(git.arguments, TEXT_OPTIONS).has("-v --verbose --ignored")
    return git.verb in SHOWING
