"""Which files of a vault a git command would show, by name or with their text. Paths are relative to the vault."""

import re
from collections.abc import Callable

from fedmem.git.preview import Preview
from fedmem.guard.command import Arguments, Command
from fedmem.guard.file_access import FileAccess, Use, each_use
from fedmem.guard.git_changes import is_path, stash_entry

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
_QUIET = "-q --quiet -n --no-stat"
_PATH_IN_REVISION = r"[^:]+:"
_WHOLE_VAULT = FileAccess("search", ".")


def shown_files(git: Preview, command: Command) -> list[FileAccess]:
    """Return what a command would show. Its word is git's verb."""
    if command.word not in VERBS:
        return []
    return VERBS[command.word](git, command)


# Commands that show changes


def _of_log(git: Preview, command: Command) -> list[FileAccess]:
    arguments = _log_arguments(command)
    found = []
    for lines in arguments.values("-L"):  # It is `START,END:PATH`, and shows the history of those lines.
        found += each_use("read", git.log("--", lines.rpartition(":")[2]))
    use = _use_of_changes(arguments, "name" if command.word == "whatchanged" else None)
    if use is None:
        return found
    options = _choosing_options(arguments)
    operands = arguments.with_separator
    if command.word == "reflog":
        options.append("--walk-reflogs")
        operands = [word for word in operands if word != "show"]
    return found + each_use(use, git.log(*operands, options=options))


def _of_diff(git: Preview, command: Command) -> list[FileAccess]:
    """Handle `show`, and `diff` with its relatives."""
    arguments = _log_arguments(command)
    use = _use_of_changes(arguments, "name" if command.word.startswith("diff-") else "read")
    # `REVISION:PATH` names one file, which `git_uses.py` judges.
    operands = [word for word in arguments.with_separator if not re.match(_PATH_IN_REVISION, word)]
    if use is None or (arguments.operands and operands in ([], ["--"])):
        return []
    options = _choosing_options(arguments)
    files = []
    if command.word in ("show", "diff-tree"):
        files += git.show(*operands, options=options)
    if command.word != "show":
        files += git.diff(*operands, options=options)
    return each_use(use, files)


def _of_format_patch(git: Preview, command: Command) -> list[FileAccess]:
    arguments = _log_arguments(command, "-o -v --output-directory --reroll-count --subject-prefix --base")
    counts = [f"-n{count}" for count in arguments.values("--max-count")]
    operands = list(arguments.with_separator)
    if operands and ".." not in operands[0] and not counts and not arguments.has("--root"):
        operands[0] += ".."  # A single commit means those that came after it.
    return each_use("read", git.log(*operands, options=counts))


def _of_range_diff(git: Preview, command: Command) -> list[FileAccess]:
    ranges = Arguments(command.arguments).operands
    if len(ranges) == 3:
        base, old, new = ranges
        ranges = [f"{base}..{old}", f"{base}..{new}"]
    files = []
    for commits in ranges:
        files += git.log(commits, "--")
    return each_use("read", files)


def _of_stash(git: Preview, command: Command) -> list[FileAccess]:
    arguments = _log_arguments(command)
    action, *operands = arguments.operands or [""]
    use = _use_of_changes(arguments, "name" if action == "show" else None)
    if use is None or action not in ("show", "list"):
        return []
    stashes = [stash_entry(operands)] if action == "show" else git.stashes()
    files = []
    for stash in stashes:
        files += git.stashed(stash)
    return each_use(use, files)


def _log_arguments(command: Command, valued: str = _WITH_VALUE) -> Arguments:
    words = [re.sub(r"^-(\d+)$", r"--max-count=\1", word) for word in command.arguments]  # as in `git log -3`
    return Arguments(words, valued)


def _choosing_options(arguments: Arguments) -> list[str]:
    options = []
    for name, value in arguments.options:
        if name in _CHOOSING.split() or name in _CHOOSING_WITH_VALUE.split():
            options.append(f"{name}={value}" if value and name.startswith("--") else name + value)
    return options


def _use_of_changes(arguments: Arguments, default: Use | None) -> Use | None:
    """Return whether the options ask for the text of each change, only its file's name, or neither."""
    if arguments.has(_SHOWING_TEXT):
        return "read"
    if arguments.has(_SHOWING_NAMES):
        return "name"
    if arguments.has(_SHOWING_NOTHING):
        return None
    return default


# Commands that show what is not committed


def _of_status(git: Preview, command: Command) -> list[FileAccess]:
    """Handle `status`, and `add` and `commit` where they print the same."""
    arguments = Arguments(command.arguments, "-m -F -c -C --message --file --author")
    if command.word == "add":
        shows_text = arguments.has("-p -i -e --patch --interactive --edit")
        shows_names = arguments.has("-n -v --dry-run --verbose")
    else:
        shows_text = arguments.has("-p -v --patch --verbose")
        shows_names = command.word == "status" or arguments.has("--dry-run --short --porcelain")
    if not shows_text and not shows_names:
        return []
    paths = arguments.operands or [":/"]
    found = each_use("read" if shows_text else "name", git.diff("HEAD", "--", *paths))
    if "-uno" not in command.arguments and "--untracked-files=no" not in command.arguments:
        found += each_use("name", git.untracked(paths, ignored_too=arguments.has("--ignored")))
    return found


# Commands that show whole files, or list them


def _of_ls_files(git: Preview, command: Command) -> list[FileAccess]:
    arguments = Arguments(command.arguments, "-x -X --exclude --exclude-from --format")
    lists_untracked = arguments.has("-o --others")
    lists_changed = arguments.has("-m -d -u --modified --deleted --unmerged")
    files = []
    if lists_untracked:
        files += git.untracked(arguments.operands, ignored_too=not arguments.has("--exclude-standard"))
    if lists_changed:
        files += git.diff("--", *(arguments.operands or ["."]))
    if arguments.has("-c -s --cached --stage") or not (lists_untracked or lists_changed):
        files += git.tracked(arguments.operands)
    return each_use("name", files)


def _of_ls_tree(git: Preview, command: Command) -> list[FileAccess]:
    arguments = Arguments(command.arguments, "--format")
    options = [name for name in ("-r", "--full-tree") if arguments.has(name)]
    return each_use("name", git.in_tree(arguments.operands, options))


def _of_grep(git: Preview, command: Command) -> list[FileAccess]:
    arguments = Arguments(command.arguments, "-e -f -A -B -C -m --max-depth")
    words = arguments.operands
    if not arguments.has("-e -f"):
        words = words[1:]  # The first is the pattern.
    return _texts_at(git, words)


def _of_archive(git: Preview, command: Command) -> list[FileAccess]:
    arguments = Arguments(command.arguments, "-o --output --format --prefix")
    return _texts_at(git, arguments.operands)


def _texts_at(git: Preview, operands: list[str]) -> list[FileAccess]:
    """Return a read of each file that some revisions and paths cover. With no path, they cover the current folder."""
    paths = []
    for word in operands:
        if re.match(_PATH_IN_REVISION, word):
            paths.append(":/" + word.partition(":")[2])
        elif is_path(git, word):
            paths.append(word)
    return each_use("read", git.tracked(paths))


def _of_whole_history(git: Preview, command: Command) -> list[FileAccess]:
    """These commands can print or store every object, or every path, that a repository has."""
    arguments = Arguments(command.arguments)
    if command.word == "fast-export" or arguments.has("--objects --batch-all-objects"):
        return [_WHOLE_VAULT]
    if command.word == "bundle" and "create" in arguments.operands:
        return [_WHOLE_VAULT]
    return []


# Commands that list the files which they bring in


def _of_merge(git: Preview, command: Command) -> list[FileAccess]:
    arguments = Arguments(command.arguments, "-m -F -s -X --message --file --strategy --strategy-option")
    if arguments.has(f"{_QUIET} --abort --continue --quit"):
        return []
    if command.word == "pull":  # What it will fetch is not known yet.
        return [_WHOLE_VAULT]
    files = []
    for other in arguments.operands or ["@{upstream}"]:
        files += git.diff(f"HEAD...{other}", "--")
    return each_use("name", files)


VERBS: dict[str, Callable[[Preview, Command], list[FileAccess]]] = {
    **dict.fromkeys(("log", "whatchanged", "reflog"), _of_log),
    **dict.fromkeys(("show", "diff", "difftool", "diff-tree", "diff-index", "diff-files"), _of_diff),
    **dict.fromkeys(("status", "add", "commit"), _of_status),
    **dict.fromkeys(("fast-export", "bundle", "rev-list", "cat-file"), _of_whole_history),
    **dict.fromkeys(("merge", "pull"), _of_merge),
    "format-patch": _of_format_patch,
    "range-diff": _of_range_diff,
    "stash": _of_stash,
    "ls-files": _of_ls_files,
    "ls-tree": _of_ls_tree,
    "grep": _of_grep,
    "archive": _of_archive,
}
