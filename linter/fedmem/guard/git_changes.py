"""Which files of a vault a git command would change, or whose commits it would rewrite or drop.

Paths are relative to the vault, and "." is all of it. Bringing in commits, as a merge or a change of branch does, is no
such change: the write policy judges those commits.
"""

import os
from collections.abc import Callable

from fedmem.git import history, remotes
from fedmem.git.preview import Preview
from fedmem.guard.command import Arguments, Command
from fedmem.vault import layout

_STRATEGY_OPTIONS = "-s -X --strategy --strategy-option"
_RESUMING = "--continue --skip --abort --quit --edit-todo --show-current-patch"
_STASH_ACTIONS = ("push", "save", "pop", "apply", "drop", "branch", "clear", "list", "show", "create", "store")


def changed_files(git: Preview, command: Command) -> list[str]:
    """Return the files that a command would change. Its word is git's verb."""
    files = []
    if command.word in VERBS:
        # To git, `-` is the branch that was checked out before this one.
        words = ["@{-1}" if word == "-" else word for word in command.arguments]
        files += VERBS[command.word](git, command._replace(arguments=words))
    if "--autostash" in command.arguments:
        files += _uncommitted(git)
    return files


def _uncommitted(git: Preview, *paths: str) -> list[str]:
    return git.diff("HEAD", "--", *paths)


def _outside_inbox(files: list[str]) -> list[str]:
    """A suggestion counts while it is on disk, whoever commits it. Any other note depends on the commit that has it."""
    return [file for file in files if not layout.in_inbox(file)]


# Commands that overwrite or delete files


def _of_reset(git: Preview, command: Command) -> list[str]:
    arguments = Arguments(command.arguments)
    committed = []
    if len(arguments.operands) == 1 and arguments.with_separator[0] != "--":  # With paths, no commit is undone.
        committed = git.left_behind("HEAD", arguments.operands[0])
    if arguments.has("--hard"):
        return committed + _uncommitted(git)
    if arguments.has("--keep --merge"):
        return committed
    return _outside_inbox(committed)


def _of_restore(git: Preview, command: Command) -> list[str]:
    arguments = Arguments(command.arguments, "-s --source")
    if arguments.has("-S --staged") and not arguments.has("-W --worktree"):
        return []
    sources = arguments.values("-s --source") or ["HEAD"]
    return git.diff(sources[-1], "--", *arguments.operands)


def _of_checkout(git: Preview, command: Command) -> list[str]:
    """Handle `checkout` and `switch`. Git itself keeps uncommitted edits when it only changes branch."""
    arguments = Arguments(command.arguments, "-b -B -c -C --create --force-create")
    operands = arguments.with_separator
    if command.word == "checkout" and operands and ("--" in operands or is_path(git, operands[-1])):
        return git.diff(*operands)
    files = []
    for branch in arguments.values("-B -C --force-create"):
        files += git.left_behind(branch, operands[0] if operands else "HEAD")
    if arguments.has("-f --force --discard-changes -p --patch"):
        files += _uncommitted(git)
    return files


def is_path(git: Preview, word: str) -> bool:
    """Return whether an operand is a path or a pattern, and not a revision."""
    return os.path.lexists(os.path.join(git.folder, word)) or word.startswith(":") or "*" in word


def _of_clean(git: Preview, command: Command) -> list[str]:
    arguments = Arguments(command.arguments, "-e --exclude")
    if arguments.has("-n --dry-run"):
        return []
    return git.untracked(arguments.operands, ignored_too=arguments.has("-x -X"))


def _of_remove(git: Preview, command: Command) -> list[str]:
    """Handle `rm` and `mv`, which take a folder with all that is under it."""
    paths = Arguments(command.arguments).operands
    if command.word == "mv":
        paths = paths[:-1]
    return git.tracked(paths) if paths else []


def _of_patch(git: Preview, command: Command) -> list[str]:
    arguments = Arguments(command.arguments, "-p -C --directory --exclude --include")
    if arguments.has(_RESUMING) or (arguments.has("--check --stat --numstat") and not arguments.has("--apply")):
        return []
    options = [f"-p{count}" for count in arguments.values("-p") if count.isdecimal()]
    options += [f"--directory={folder}" for folder in arguments.values("--directory")]
    files = [word for word in arguments.operands if is_path(git, word)]
    return git.patched([*files, *command.reads], "\n".join(command.stdin or ()), options)


def _of_index_command(git: Preview, command: Command) -> list[str]:
    """Handle `read-tree` and `checkout-index`, which write files only when they are asked to."""
    arguments = Arguments(command.arguments)
    if command.word == "read-tree":
        return git.diff(*arguments.operands[-1:], "--") if arguments.has("-u") else []
    return git.diff("--", *arguments.operands) if arguments.has("-f --force") else []


def _of_stash(git: Preview, command: Command) -> list[str]:
    arguments = Arguments(command.arguments, "-m --message")
    action = "push"
    operands = arguments.operands
    if command.arguments and command.arguments[0] in _STASH_ACTIONS:
        action, *operands = operands

    if action in ("push", "save"):
        paths = operands if action == "push" and operands else [":/"]  # The operands of `save` are a message.
        if arguments.has("-S --staged"):
            return git.diff("--", *paths, options=["--cached"])
        files = _uncommitted(git, *paths)
        if arguments.has("-u -a --include-untracked --all"):
            files += git.untracked(paths, ignored_too=arguments.has("-a --all"))
        return files
    if action in ("pop", "apply", "drop"):
        return git.stashed(stash_entry(operands))
    if action == "branch":
        return git.stashed(stash_entry(operands[1:]))
    if action == "clear":
        return [file for stash in git.stashes() for file in git.stashed(stash)]
    return []


def stash_entry(operands: list[str]) -> str:
    """Return the stash entry that some operands name. A number counts from the latest, which is the default."""
    entry = operands[0] if operands else "0"
    return f"stash@{{{entry}}}" if entry.isdecimal() else entry


def _of_whole_vault(git: Preview, command: Command) -> list[str]:
    """What these commands would do cannot be asked of git."""
    only_looks = not {"list", "disable", "--analyze", "-h", "--help"}.isdisjoint(command.arguments)
    return [] if only_looks else ["."]


# Commands that repeat, undo or rewrite commits


def _of_pick(git: Preview, command: Command) -> list[str]:
    """Handle `revert` and `cherry-pick`."""
    arguments = Arguments(command.arguments, f"-m --mainline {_STRATEGY_OPTIONS}")
    if not arguments.operands:
        return []
    files = git.show(*arguments.operands, "--", options=["--diff-merges=first-parent"])
    return files if command.word == "revert" else _outside_inbox(files)


def _of_commit(git: Preview, command: Command) -> list[str]:
    if not Arguments(command.arguments, "-m --message").has("--amend"):
        return []
    return _outside_inbox(git.show("HEAD", "--"))


def _of_rebase(git: Preview, command: Command) -> list[str]:
    arguments = Arguments(command.arguments, f"--onto -x --exec {_STRATEGY_OPTIONS}")
    if arguments.has("--abort --skip"):  # Both throw away what was edited since the rebase stopped.
        return git.diff("--")
    if arguments.has(_RESUMING):
        return []

    operands = arguments.operands
    if arguments.has("--root"):
        replayed = git.log(*operands, "--")
        dropped = []
    else:
        upstream = operands[0] if operands else "@{upstream}"
        branch = operands[1] if len(operands) > 1 else "HEAD"
        replayed = git.left_behind(branch, upstream)
        dropped = [file for base in arguments.values("--onto") for file in git.left_behind(upstream, base)]
    if arguments.has("-i --interactive"):  # Any of the commits may be dropped.
        return replayed + dropped
    return _outside_inbox(replayed) + dropped


def _of_pull(git: Preview, command: Command) -> list[str]:
    arguments = Arguments(command.arguments, _STRATEGY_OPTIONS)
    if not set(arguments.values("-r --rebase")) - {"false"}:
        return []
    upstream = "/".join(arguments.operands) if len(arguments.operands) == 2 else "@{upstream}"
    return _outside_inbox(git.left_behind("HEAD", upstream))


# Commands that move or delete a branch


def _of_branch(git: Preview, command: Command) -> list[str]:
    arguments = Arguments(command.arguments)
    if not arguments.has("-f --force -D -M -C") or not arguments.operands:
        return []
    if arguments.has("-d --delete -D"):
        return [file for branch in arguments.operands for file in git.left_behind(branch, "HEAD")]
    if arguments.has("-m -M -c -C --move --copy"):
        start, branch = ["HEAD", *arguments.operands][-2:]
    else:
        branch, start = [*arguments.operands, "HEAD"][:2]
    return git.left_behind(branch, start)


def _of_update_ref(git: Preview, command: Command) -> list[str]:
    arguments = Arguments(command.arguments, "-m")
    if not arguments.operands:
        return []
    reference, *values = arguments.operands
    return git.left_behind(reference, values[0] if values and not arguments.has("-d") else "HEAD")


def _of_push(git: Preview, command: Command) -> list[str]:
    """Return the files of the commits that a forced push would drop from a remote, as of the last fetch."""
    arguments = Arguments(command.arguments, "-o --push-option")
    deletes = arguments.has("-d --delete")
    is_forced = deletes or arguments.has("-f --force --force-with-lease --mirror")
    if len(arguments.operands) < 2:
        upstream = remotes.current_upstream(git.repository) if is_forced else None
        return git.left_behind(upstream.tracking_ref, "HEAD") if upstream else []

    remote, *refspecs = arguments.operands
    files = []
    for refspec in refspecs:
        if is_forced or refspec.startswith(("+", ":")):
            source, _, target = refspec.removeprefix("+").partition(":")
            branch = target or history.branch_named(git.repository, source) or source
            kept = "HEAD" if deletes or not source else source
            files += git.left_behind(f"{remote}/{branch.removeprefix('refs/heads/')}", kept)
    return files


VERBS: dict[str, Callable[[Preview, Command], list[str]]] = {
    **dict.fromkeys(("checkout", "switch"), _of_checkout),
    **dict.fromkeys(("rm", "mv"), _of_remove),
    **dict.fromkeys(("apply", "am"), _of_patch),
    **dict.fromkeys(("read-tree", "checkout-index"), _of_index_command),
    **dict.fromkeys(("filter-branch", "filter-repo", "fast-import", "sparse-checkout"), _of_whole_vault),
    **dict.fromkeys(("revert", "cherry-pick"), _of_pick),
    "reset": _of_reset,
    "restore": _of_restore,
    "clean": _of_clean,
    "stash": _of_stash,
    "commit": _of_commit,
    "rebase": _of_rebase,
    "pull": _of_pull,
    "branch": _of_branch,
    "update-ref": _of_update_ref,
    "push": _of_push,
}
