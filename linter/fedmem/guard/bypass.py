"""Which uses of git and fedmem are safe, since others would get round the write policy or the scope."""

import os
import re
from collections.abc import Iterator
from itertools import pairwise

from fedmem.actor import agent_variables
from fedmem.agents.model import load_agent
from fedmem.guard.command import Arguments, Command
from fedmem.guard.git_uses import SHOWING, TEXT_OPTIONS, GitCommand, parse_git
from fedmem.paths import real_path
from fedmem.session.context import SessionContext
from fedmem.vault.connections import connection_for

_STOP = "Leave that to the vault's owner. To suggest something, use `fedmem propose TEXT`."

# What an agent needs to commit and send its suggestions. Other commands can discard or rewrite a person's work.
_HARMLESS = SHOWING | {"", "add", "commit", "status", "fetch", "pull", "push", "branch", "remote", "rev-parse", "help"}
_HARMLESS |= {"rev-list", "reflog", "describe", "check-ignore", "merge-base", "show-ref", "ls-remote", "version"}
_LISTING = {"stash": (["list"],), "worktree": (["list"],), "tag": ([], ["-l"], ["--list"])}
# These options make git run another program, write a file or change a branch's or a remote's settings.
_UNSAFE_OPTIONS = (
    "--output --ext-diff --open-files-in-pager --exec --upload-pack --receive-pack --pathspec-from-file --autostash "
    "--chmod --edit"
)
_UNSAFE_SHORT_OPTIONS = {"archive": "-o", "grep": "-O", "branch": "-m -M -C"}
_SAFE_ACTIONS = {"remote": ("show", "get-url"), "reflog": ("show", "HEAD")}
_SAFE_SETTINGS = ("user.", "color.", "core.quotepath=", "commit.gpgsign=", "core.pager=cat")
_SAFE_GIT_VARIABLES = ("GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_DIR", "GIT_TERMINAL_PROMPT", "GIT_OPTIONAL_LOCKS")
_NEW_BRANCH = {"checkout": "-b", "switch": "-c"}
_LONG_OPTIONS = ("--no-verify", "--amend", "--force", "--force-with-lease", "--mirror", "--delete", "--rebase")
_SHORT_OPTIONS = {"commit": "n", "push": "fd", "branch": "fdD", "add": "f", "pull": "r"}
_WITH_VALUE = "mFCct"  # in a cluster of short options, what follows one of these is its value
_HOOK_VARIABLES = ("SKIP", "PREK_SKIP", "PRE_COMMIT_ALLOW_NO_CONFIG", "GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS")
_REGISTRY_VARIABLES = ("HOME", "USERPROFILE", "XDG_CONFIG_HOME")


def deny_reason(context: SessionContext, command: Command) -> str | None:
    """Return why a command of git, fedmem or pre-commit may not run, whatever files it is given."""
    reason = None
    if command.program == "fedmem":
        reason = _posing_reason(command) or _scope_reason(context, command)
    elif command.program == "git":
        git = parse_git(command)
        if context.vault_at(git.folder):
            reason = (
                _posing_reason(command)
                or _write_policy_reason(context, git, command)
                or _unsafe_option_reason(context, git, command)
            )
    elif _uninstalls_hooks(command) and context.vault_at(real_path(command.folder)):
        reason = "this would remove the vault's git hooks"
    if reason:
        return f"{reason}. {_STOP}"
    return None


def _unsafe_option_reason(context: SessionContext, git: GitCommand, command: Command) -> str | None:
    """Return why a git command that is usually harmless is not, with these options, settings or variables."""
    arguments = Arguments(git.arguments, "--message" if git.verb == "branch" else TEXT_OPTIONS)
    unsafe = arguments.has(f"{_UNSAFE_OPTIONS} {_UNSAFE_SHORT_OPTIONS.get(git.verb, '')}")
    if git.verb in _SAFE_ACTIONS and arguments.operands and not arguments.operands[0].isdigit():
        unsafe = unsafe or arguments.operands[0] not in _SAFE_ACTIONS[git.verb]
    for setting in git.settings:
        unsafe = unsafe or not setting.lower().startswith(_SAFE_SETTINGS)
    for name, value in command.variables.items():
        if name.startswith("GIT_") and not name.startswith(_SAFE_GIT_VARIABLES):
            unsafe = unsafe or value not in ("", "cat", "true")
    if unsafe:
        return f"`git {git.verb}` with these options or settings is not known to be harmless in the memory vault"
    if git.verb == "pull" and not context.in_vault and not arguments.has("-q --quiet -n --no-stat"):
        return "`git pull` lists every client's changed files, unless it is given --quiet"
    return None


def _uninstalls_hooks(command: Command) -> bool:
    return command.program in ("pre-commit", "pre_commit", "prek") and "uninstall" in command.arguments


def _posing_reason(command: Command) -> str | None:
    """Return a reason if the command's environment would make an agent look like a person."""
    for name, value in command.variables.items():
        clears_agent = not value and (name == "*" or name in agent_variables())
        claims_person = name == "FEDMEM_ACTOR" and value.strip().lower() == "human"
        if clears_agent or claims_person:
            return "this would pass an agent off as a person"
    return None


def _scope_reason(context: SessionContext, command: Command) -> str | None:
    """Return why a fedmem command would reach beyond the session's project, if it would."""
    if command.arguments[:1] == ["hook"] and {"-h", "--help"}.isdisjoint(command.arguments):
        return "only an agent's own program runs `fedmem hook`"
    own = context.connection
    there = connection_for(command.folder)
    if own and there and (there.vault, there.project) != (own.vault, own.project):
        return "that folder is connected to another project than this session's"
    if any(name in command.variables for name in _REGISTRY_VARIABLES):
        places = ["", command.variables.get("FEDMEM_VAULT", "")]
        places += [word.rpartition("=")[2] for word in command.arguments]
        for place in places:
            if context.vault_at(real_path(os.path.join(command.folder, place))) in context.vaults:
                return "this would hide from fedmem which project this session is connected to"
    is_lint = Arguments(command.arguments, "--vault").operands[:1] == ["lint"]
    if is_lint and context.connection and not there and context.vault_at(command.folder):
        return "the vault's findings may quote another client's or project's notes"
    return None


def _turns_hooks_off(git: GitCommand, command: Command) -> bool:
    settings = list(git.settings)
    if git.verb == "config":
        settings += git.arguments
    if any(re.search(r"(?i)hookspath|^hook\.", setting) for setting in settings):
        return True
    return any(command.variables.get(name) for name in _HOOK_VARIABLES)


def _write_policy_reason(context: SessionContext, git: GitCommand, command: Command) -> str | None:
    """Return why a git command in a vault would get round the write policy or discard work, if it would."""
    if _turns_hooks_off(git, command):
        return "this would turn the vault's git hooks off"
    if git.verb in _NEW_BRANCH and git.arguments[:-1] == [_NEW_BRANCH[git.verb]]:
        return None
    if git.arguments in _LISTING.get(git.verb, ()):
        return None
    if git.verb == "config" and len([word for word in git.arguments if word not in ("--get", "get", "--local")]) == 1:
        return None  # it shows a setting
    if git.verb not in _HARMLESS:
        return f"`git {git.verb[:20]}` in the memory vault could discard or rewrite a person's work"
    if git.verb not in SHOWING and (option := next(_forcing_options(git), None)):
        return f"`git {git.verb} {option}` in the memory vault would get round its write policy"
    if git.verb == "commit" and any("memory-actor" in word.lower() for word in git.arguments):
        return "only the vault's git hooks write the Memory-Actor stamp"
    if git.verb == "commit" and not (profile := load_agent(context.agent).PROFILE).runs_git_hooks:
        return f"{profile.title} turns git hooks off, so its commit in the memory vault would go unchecked"
    return None


def _forcing_options(git: GitCommand) -> Iterator[str]:
    """Yield each option that skips a hook or rewrites history, however it is abbreviated."""
    for before, word in pairwise(["", *git.arguments]):
        if before == "--message" or (before[:1] == "-" and before[1:].isalpha() and before[-1] in _WITH_VALUE):
            continue
        if word.startswith("--") and len(word) > len("--a"):  # git takes any unambiguous start of a name
            yield from (option for option in _LONG_OPTIONS if option.startswith(word.partition("=")[0]))
        elif word.startswith("-") and not word.startswith("--"):
            letters = re.split(f"[{_WITH_VALUE}]", word)[0]
            yield from (f"-{letter}" for letter in _SHORT_OPTIONS.get(git.verb, "") if letter in letters)
        elif git.verb == "push" and word.startswith(("+", ":")):
            yield "--force" if word[0] == "+" else "--delete"
