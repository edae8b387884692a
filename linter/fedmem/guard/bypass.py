"""Commands that plainly get round the write policy or the scope: git in a vault, and fedmem in disguise."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from fedmem.actor import AGENT_VARIABLES
from fedmem.agents.model import load_agent
from fedmem.guard.file_access import FileAccess
from fedmem.guard.shell import Command
from fedmem.session.context import SessionContext
from fedmem.vault.connections import connection_for

PROGRAMS = ("git", "fedmem", "pre-commit", "pre_commit", "prek")

_STOP = "Leave that to the vault's owner. To suggest something, use `fedmem propose TEXT`."

_PLACE_OPTIONS = ("-C", "--git-dir", "--work-tree")
_SHOWING = frozenset({"show", "diff", "grep", "blame", "log", "cat-file", "ls-files", "ls-tree", "archive", "shortlog"})
# What an agent needs to commit and send its suggestions. Other commands can discard or rewrite a person's work.
_HARMLESS = _SHOWING | {"", "add", "commit", "status", "fetch", "pull", "push", "branch", "remote", "rev-parse", "help"}
_HARMLESS |= {"rev-list", "reflog", "describe", "check-ignore", "merge-base", "show-ref", "ls-remote", "version"}
_LISTING = {"stash": (["list"],), "worktree": (["list"],), "tag": ([], ["-l"], ["--list"])}
# With only these options, a log shows no file's name or content.
_PLAIN_LOG = (
    *("--oneline", "--format", "--pretty", "--graph", "--decorate", "--all", "--reverse", "--date", "--abbrev"),
    *("--since", "--until", "--author", "--max-count", "--no-", "-n"),
    *(f"-{digit}" for digit in range(10)),
)
_NEW_BRANCH = {"checkout": "-b", "switch": "-c"}
_LONG_OPTIONS = ("--no-verify", "--amend", "--force", "--force-with-lease", "--mirror", "--delete", "--rebase")
_SHORT_OPTIONS = {"commit": "n", "push": "fd", "branch": "fdD", "add": "f", "pull": "r"}
_WITH_VALUE = "mFCct"  # in a cluster of short options, what follows one of these is its value
_HOOK_VARIABLES = ("SKIP", "PREK_SKIP", "PRE_COMMIT_ALLOW_NO_CONFIG", "GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS")
_REGISTRY_VARIABLES = ("HOME", "XDG_CONFIG_HOME")


class _Git(NamedTuple):
    folder: str
    settings: list[str]
    verb: str
    arguments: list[str]


def deny_reason(context: SessionContext, command: Command) -> str | None:
    if command.program == "fedmem":
        reason = _disguise(command) or _other_scope(context, command)
    elif not context.vault_at((git := _git(command)).folder):
        return None
    elif command.program == "git":
        reason = _disguise(command) or _git_dodge(context, git, command)
    else:
        reason = "this would remove the vault's git hooks" if "uninstall" in command.arguments else None
    return reason and f"{reason}. {_STOP}"


def reads(context: SessionContext, command: Command) -> Iterator[FileAccess]:
    """What git would show of a vault: the paths that it is given, or else all of it."""
    git = _git(command)
    if command.program != "git":
        return
    words = [word for word in git.arguments if not word.startswith("-")][git.verb == "grep" :]  # less a pattern
    if git.verb in ("clone", "diff"):  # these also take paths outside the repository
        yield from (("read", os.path.join(git.folder, word)) for word in words)
    if _shows_files(git) and (root := context.vault_at(git.folder)):
        # REVISION:PATH is a path whether or not it is still there.
        named = {os.path.join(git.folder, word.rpartition(":")[2]): ":" in word for word in words}
        paths = [path for path, is_path in named.items() if is_path or os.path.lexists(path)]
        yield from (("read", path) for path in paths or [root])


def _shows_files(git: _Git) -> bool:
    options = [word for word in git.arguments if word.startswith("-") and word != "--"]
    if git.verb in ("log", "reflog"):
        return not all(word.startswith(_PLAIN_LOG) for word in options)
    return git.verb in _SHOWING or (git.verb == "status" and any(word.startswith(("-v", "--verb")) for word in options))


def _git(command: Command) -> _Git:
    folder = os.path.join(command.folder, command.variables.get("GIT_DIR", ""))
    settings, words = [], iter(command.arguments)
    for word in words:
        name, equals, value = word.partition("=")
        if name in _PLACE_OPTIONS:
            folder = os.path.join(folder, value if equals else next(words, ""))
        elif name in ("-c", "--config-env"):
            settings.append(value if equals else next(words, ""))
        elif not word.startswith("-"):
            return _Git(os.path.realpath(folder), settings, word, list(words))
    return _Git(os.path.realpath(folder), settings, "", [])


def _disguise(command: Command) -> str | None:
    if not command.variables:
        return None
    cleared = {name for name, value in command.variables.items() if not value} & {"*", *AGENT_VARIABLES}
    as_person = command.variables.get("FEDMEM_ACTOR", "").strip().lower() == "human"
    return "this would pass an agent off as a person" if cleared or as_person else None


def _other_scope(context: SessionContext, command: Command) -> str | None:
    if command.arguments[:1] == ["hook"] and {"-h", "--help"}.isdisjoint(command.arguments):
        return "only an agent's own program runs `fedmem hook`"
    there = connection_for(command.folder)
    if (
        there
        and context.connection
        and (there.vault, there.project) != (context.connection.vault, context.connection.project)
    ):
        return "that folder is connected to another project than this session's"
    places = ["", command.variables.get("FEDMEM_VAULT", ""), *(word.rpartition("=")[2] for word in command.arguments)]
    paths = (os.path.realpath(os.path.join(command.folder, place)) for place in places)
    if any(map(command.variables.get, _REGISTRY_VARIABLES)) and not context.vaults.isdisjoint(
        map(context.vault_at, paths)
    ):
        return "this would hide from fedmem which project this session is connected to"
    if context.connection and not there and "lint" in command.arguments[:1] and context.vault_at(command.folder):
        return "the vault's findings may quote another client's or project's notes"
    return None


def _git_dodge(context: SessionContext, git: _Git, command: Command) -> str | None:
    settings = [*git.settings, *(git.arguments if git.verb == "config" else ())]
    if any("hookspath" in each.lower() for each in settings) or any(map(command.variables.get, _HOOK_VARIABLES)):
        return "this would turn the vault's git hooks off"
    if git.verb in _NEW_BRANCH and git.arguments[:-1] == [_NEW_BRANCH[git.verb]]:
        return None
    if git.arguments in _LISTING.get(git.verb, ()):
        return None
    if git.verb == "config" and len([word for word in git.arguments if word not in ("--get", "get", "--local")]) == 1:
        return None  # it shows a setting
    if git.verb not in _HARMLESS:
        return f"`git {git.verb[:20]}` in the memory vault could discard or rewrite a person's work"
    if git.verb not in _SHOWING and (option := next(_forcing(git), None)):
        return f"`git {git.verb} {option}` in the memory vault would get round its write policy"
    if git.verb == "commit" and any("memory-actor" in word.lower() for word in git.arguments):
        return "only the vault's git hooks write the Memory-Actor stamp"
    if git.verb == "commit" and not (profile := load_agent(context.agent).PROFILE).runs_git_hooks:
        return f"{profile.title} turns git hooks off, so its commit in the memory vault would go unchecked"
    return None


def _forcing(git: _Git) -> Iterator[str]:
    for before, word in pairwise(["", *git.arguments]):
        if before == "--message" or (before[:1] == "-" and before[1:].isalpha() and before[-1] in _WITH_VALUE):
            continue
        if word.startswith("--") and len(word) > len("--a"):  # git takes any unambiguous start of a name
            yield from (option for option in _LONG_OPTIONS if option.startswith(word.partition("=")[0]))
        elif word.startswith("-") and not word.startswith("--"):
            letters = word[1 : min((word.find(each) for each in _WITH_VALUE if each in word), default=None)]
            yield from (f"-{letter}" for letter in _SHORT_OPTIONS.get(git.verb, "") if letter in letters)
        elif git.verb == "push" and word.startswith(("+", ":")):
            yield "--force" if word[0] == "+" else "--delete"
