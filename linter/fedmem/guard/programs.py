"""The allow-list: the programs that are known to be harmless, and how each one uses the files that it is given.

Any other program is taken to do anything to the folder that it runs in and to every path that it is told of.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress

from fedmem.guard import file_access
from fedmem.guard.command import UNKNOWN, Arguments, Command
from fedmem.guard.file_access import FileAccess, Use, each_use
from fedmem.guard.find import Find
from fedmem.guard.mentions import looks_like_path, paths_in, starts_with_wildcard
from fedmem.paths import checkout_around
from fedmem.session.context import SessionContext


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# To these, a word is only text or a name.
_OPEN_NO_FILE = _words(
    "echo printf cd pushd popd dirs pwd true false : exit return break continue set shopt read mapfile readarray wait "
    "sleep date seq expr tr which type whoami id uname hostname printenv ps df basename dirname realpath readlink "
    "test [ pbcopy wl-copy clip fedmem"
)
_READERS = _words(
    "cat head tail wc nl tac rev cut paste join comm column fold fmt cmp od hexdump strings stat file more less bat "
    "base64 cksum md5 md5sum shasum sha1sum sha256sum sha512sum jq sort uniq diff"
)
_GREPS = _words("grep egrep fgrep rg ag ack")
_FILTERS = _GREPS | _words("cat tee head tail sort uniq tac tr cut sed awk")  # what goes in may come out

# The options that are followed by a value, which is then no operand.
_GREP_VALUED = (
    "-e -f -A -B -C -m -d --regexp --file --after-context --before-context --context --max-count --include --exclude "
    "--exclude-dir --directories"
)
_VALUED = {
    **dict.fromkeys(_GREPS, _GREP_VALUED),
    "rg": f"{_GREP_VALUED} -g -t -T -r -j -M -E --glob --iglob --type --type-not --type-add --replace --max-depth "
    "--threads --max-columns --max-filesize --encoding --color --colors --sort --sortr --ignore-file --pre",
    **dict.fromkeys(("fd", "fdfind"), "-e -t -d -E --extension --type --max-depth --exclude"),
    **dict.fromkeys(("cp", "mv"), "-t --target-directory"),
    **dict.fromkeys(("head", "tail"), "-n -c"),
    "rsync": "-e --include --exclude",
    "tar": "-f -C --file --directory --exclude",
    "sed": "-e -f --expression --file",
    "perl": "-e -M",
    "awk": "-F -v",
    "cut": "-d -f -c",
    "sort": "-o -t -k --output",
    "base64": "-o --output",
    "less": "-o -O --log-file",
    "uniq": "-f -s -w",
    "touch": "-d -r -t",
    "mkdir": "-m",
    "ls": "-I",
    "tree": "-L -I -P -o",
    "du": "-d --max-depth",
}
_OUTPUT_OPTIONS = {"sort": "-o --output", "base64": "-o --output", "less": "-o -O --log-file", "tree": "-o"}

# What is left of a sed script without its substitutions and addresses must only print, delete or stop.
_SED_PATTERNS = r"(?s)[sy]([^\w\s\\])(?:\\.|(?!\1)[^\\])*+\1(?:\\.|(?!\1)[^\\])*+\1[gpIi\d]*|/(?:\\.|[^/\\])*+/I?"
_SED_HARMLESS = r"[\d\s$,;!{}~+=pdqnN]*"
_AWK_HARMFUL = r"system|getline|ARGV|@|\bprintf?\b[^;}]*[>|]"
_PERL_HARMLESS = r"print(?: (?:if|unless) /[^/{@$]*\$?/i?)?;?"

_SWEEPING_OPTIONS = "-r -R -w --recursive --write --fix --in-place"
_TEXT_OPTIONS = ("--message", "--title", "--body", "--description", "--notes")
_OPTION_BEFORE_VALUE = r"[\w-]+=|-[A-Za-z](?=[/~.]|[A-Za-z]:)"  # such as `of=`, `--output=` or `-o`
_NAME_OPTIONS = ("-k", "-t", "--grep", "--filter", "--name")


class _NotHarmless(Exception):
    """A program on the allow-list was given an option or a script that is not."""


def is_on_allow_list(program: str) -> bool:
    """Return whether a program is known to start no other command. That leaves out `find`, which may."""
    return program in _KNOWN or program in _OPEN_NO_FILE


def uses(context: SessionContext, command: Command) -> list[FileAccess]:
    """Return every use that a command may make of a file. Those of git are in `git_uses.py`."""
    program = command.program
    if not program or program in _OPEN_NO_FILE:
        return []
    if program == "find":
        return _of_find(context, Find(command))
    if program in _KNOWN:
        arguments = Arguments(command.arguments, _VALUED.get(program, ""))
        outputs = each_use("create", arguments.values(_OUTPUT_OPTIONS.get(program, "")))
        with suppress(_NotHarmless):
            return outputs + _KNOWN[program](command, arguments)
    return _of_unknown(command)


def redirections(command: Command) -> list[FileAccess]:
    return (
        each_use("create", command.overwrites) + each_use("append", command.appends) + each_use("read", command.reads)
    )


def _of_unknown(command: Command) -> list[FileAccess]:
    """Return the uses of a program that may do anything with what it is told."""
    use: Use = "any"
    if Arguments(command.arguments).has(_SWEEPING_OPTIONS):
        use = "any below"
    found = [FileAccess("any", ".")]
    texts = [command.word, *(command.stdin or ())]
    texts += [value for name, value in command.variables.items() if name != "FEDMEM_VAULT"]

    previous = ""
    for word in command.arguments:
        is_text = previous in _TEXT_OPTIONS or word.partition("=")[0] in _TEXT_OPTIONS
        is_name = previous in _NAME_OPTIONS and "/" not in word
        previous = word
        if is_text or is_name:
            continue
        texts.append(word)
        if option := re.match(_OPTION_BEFORE_VALUE, word):  # The value may be one path with spaces in it.
            texts.append(word[option.end() :])
        if word in command.patterns or word.startswith("**/") or not starts_with_wildcard(word):
            found.append(FileAccess("any" if word == "/" else use, word))

    for text in texts:
        found += each_use("any", paths_in_code(text))
    return found


def paths_in_code(text: str) -> list[str]:
    """Return the paths in a script or other text. A word with no slash in it is only a word."""
    paths = [path for path in [text, *paths_in(text)] if looks_like_path(path)]
    if re.search(r"(?i)\bhome(?:dir)?\b(?!/)", text):  # as in `Path.home() / "vault/00-global"`
        paths += [f"{UNKNOWN}/{path.lstrip('/')}" for path in paths]
    return paths


def _of_reader(command: Command, arguments: Arguments) -> list[FileAccess]:
    files = arguments.operands
    if arguments.has("--files0-from --compress-program --pager"):
        raise _NotHarmless
    if command.program == "uniq":
        return each_use("read", files[:1]) + each_use("create", files[1:])
    if command.program == "diff":
        return each_use("search" if arguments.has("-r --recursive") else "read", files) + each_use("list", files)
    return each_use("read", files + [value for _, value in arguments.options])


def _of_lister(command: Command, arguments: Arguments) -> list[FileAccess]:
    if command.program == "ls":
        is_shallow = not arguments.has("-R --recursive")
    else:
        depths = arguments.values("-L -d --max-depth")
        is_shallow = depths in (["0"], ["1"]) or (command.program == "du" and arguments.has("-s --summarize"))
    return each_use("list" if is_shallow else "search", arguments.operands or ["."])


def _of_grep(command: Command, arguments: Arguments) -> list[FileAccess]:
    if arguments.has("--pre --pager --hostname-bin"):
        raise _NotHarmless
    pattern_files = each_use("read", arguments.values("-f --file"))
    files = arguments.operands
    if not arguments.has("-e -f --regexp --file --files"):
        files = files[1:]  # the first is the pattern

    if command.program.endswith("grep"):
        if not arguments.has("-r -R --recursive --dereference-recursive") and not arguments.has("-d --directories"):
            return pattern_files + each_use("read", files)
    elif not files and (command.stdin is not None or command.reads) and not arguments.has("--files"):
        return pattern_files

    names = [name for name in arguments.values("--include -g --glob") if not name.startswith("!")]
    return pattern_files + _searches(command, _without_excluded(command, arguments, files or ["."]), names)


def _without_excluded(command: Command, arguments: Arguments, starts: list[str]) -> list[str]:
    """Return where a search starts, with each folder that holds an excluded one replaced by the rest of its entries."""
    excluded = set(arguments.values("--exclude-dir"))
    for pattern in arguments.values("-g --glob"):
        if pattern.startswith("!"):
            excluded.add(pattern[1:].removesuffix("/**").rstrip("/"))
        else:
            excluded.clear()  # A later pattern overrides an earlier one.
    kept = []
    for start in starts:
        folder = os.path.join(command.folder, start)
        entries = os.listdir(folder) if excluded and os.path.isdir(folder) else []
        if excluded.isdisjoint(entries):
            kept.append(start)
        else:
            kept += [os.path.join(start, name) for name in entries if name not in excluded]
    return kept


def _of_fd(command: Command, arguments: Arguments) -> list[FileAccess]:
    if arguments.has("-x -X --exec --exec-batch"):
        return _of_unknown(command) + each_use("any below", [".", *arguments.operands[1:]])
    names = [f"*.{extension}" for extension in arguments.values("-e --extension")]
    return _searches(command, arguments.operands[1:] or ["."], names)


def _searches(command: Command, starts: list[str], names: list[str]) -> list[FileAccess]:
    """Return the uses of a search that looks only at files with these names, or at all if there are none."""
    found = []
    for start in starts:
        if names and "{" not in "".join(names) and os.path.isdir(os.path.join(command.folder, start)):
            found += each_use("search", [os.path.join(start, "**", name) for name in names])
        else:
            found.append(FileAccess("search", start))
    return found


def _of_script(command: Command, arguments: Arguments) -> list[FileAccess]:
    """sed, awk and perl are readers when their script plainly only prints."""
    scripts = arguments.values("-e --expression")
    files = arguments.operands
    if not scripts:
        scripts, files = files[:1], files[1:]
    script = "\n".join(scripts)
    if command.program == "sed":
        is_harmless = bool(re.fullmatch(_SED_HARMLESS, re.sub(_SED_PATTERNS, "", script)))
    elif command.program == "awk":
        is_harmless = not re.search(_AWK_HARMFUL, script) and not arguments.has("-i --include")
    else:
        is_harmless = bool(re.fullmatch(_PERL_HARMLESS, script))
    if not is_harmless or arguments.has("-f --file"):
        raise _NotHarmless
    in_place = any(name.startswith(("-i", "-I", "--i")) for name, _ in arguments.options)
    return each_use("any" if in_place else "read", files)


def _of_adder(command: Command, arguments: Arguments) -> list[FileAccess]:
    files = arguments.operands
    if command.program == "mkdir":
        files = [name for name in files if not os.path.isdir(os.path.join(command.folder, name))]
    if command.program == "tee" and not arguments.has("-a --append"):
        return each_use("create", files)
    return each_use("append", files)


def _of_remover(command: Command, arguments: Arguments) -> list[FileAccess]:
    """These are listed since they take a whole folder, and take a link rather than what it points to."""
    return each_use("remove", arguments.operands)


def _of_copy(command: Command, arguments: Arguments) -> list[FileAccess]:
    if command.program == "cp" and arguments.has("-l -s --link --symbolic-link"):
        raise _NotHarmless
    sources = list(arguments.operands)
    if command.program != "rsync":
        sources += arguments.values("-t --target-directory")
    if len(sources) < 2:
        return []
    target = sources.pop()
    if command.program == "mv" or arguments.has("--remove-source-files"):
        found = each_use("remove", sources)
    else:
        found = each_use("search" if arguments.has("-r -R -a --recursive --archive") else "read", sources)

    for source in sources:
        copy = target
        if os.path.isdir(os.path.join(command.folder, target)):
            copy = os.path.join(target, os.path.basename(source.rstrip("/")))
        whole_path = os.path.join(command.folder, source)
        is_plain = command.program != "rsync" and not os.path.isdir(whole_path) and not os.path.islink(whole_path)
        found.append(FileAccess("create" if is_plain else "any", copy))
    if arguments.has("--delete"):
        found.append(FileAccess("any below", target))
    return found


def _of_tar(command: Command, arguments: Arguments) -> list[FileAccess]:
    words = command.arguments
    if words and not words[0].startswith("-"):  # its first word is options, with a dash or without
        arguments = Arguments([f"-{words[0]}", *words[1:]], _VALUED["tar"])
    if not arguments.has("-c --create") or arguments.has("--remove-files -T --files-from -I"):
        raise _NotHarmless
    folder = os.path.join("", *arguments.values("-C --directory"))
    packed = [os.path.join(folder, name) for name in arguments.operands]
    archives = [name for name in arguments.values("-f --file") if name != "-"]
    return each_use("create", archives) + each_use("search", packed)


def _of_patch(command: Command, arguments: Arguments) -> list[FileAccess]:
    return list(file_access.of_patch("\n".join([*command.arguments, *(command.stdin or ())])))


def _of_find(context: SessionContext, find: Find) -> list[FileAccess]:
    """The commands of its -exec are judged by themselves."""
    outputs = each_use("create", find.output_files)
    if find.deletes:
        return outputs + each_use("remove", find.results(context))
    if find.runs:
        return outputs
    return outputs + each_use("name", find.results(context))


_KNOWN: dict[str, Callable[[Command, Arguments], list[FileAccess]]] = {
    **dict.fromkeys(_READERS, _of_reader),
    **dict.fromkeys(_GREPS, _of_grep),
    **dict.fromkeys(("ls", "tree", "du"), _of_lister),
    **dict.fromkeys(("fd", "fdfind"), _of_fd),
    **dict.fromkeys(("sed", "awk", "perl"), _of_script),
    **dict.fromkeys(("tee", "touch", "mkdir", "mktemp"), _of_adder),
    **dict.fromkeys(("rm", "unlink", "trash"), _of_remover),
    **dict.fromkeys(("cp", "mv", "rsync"), _of_copy),
    **dict.fromkeys(("apply_patch", "applypatch"), _of_patch),
    "tar": _of_tar,
}


def printed(context: SessionContext, command: Command) -> list[str]:
    """Return the text and the paths that a command may print, which a pipe or `$(...)` hands to another command."""
    program = command.program
    arguments = Arguments(command.arguments, _VALUED.get(program, ""))
    if program == "echo":
        words = [word for word in command.arguments if word not in ("-n", "-e")]
        return [" ".join(words).replace("\\n", "\n")]
    if program == "printf":
        texts = [re.sub(r"\\[n0]", "\n", word) for word in command.arguments]
        if texts and texts[0].count("%s") == 1:
            return [texts[0].replace("%s", text).rstrip("\n") for text in texts[1:]]
        return texts
    if program == "pwd":
        return [command.folder]
    if program == "mktemp":
        return [os.path.join(os.sep, UNKNOWN)]
    if program == "dirname":
        return [os.path.dirname(path) or "." for path in arguments.operands]
    if program in ("realpath", "readlink"):
        return [os.path.join(command.folder, path) for path in arguments.operands]
    if program == "ls":
        return arguments.operands or ["*"]
    if program == "find":
        return Find(command).results(context) or [os.path.join(os.sep, UNKNOWN)]
    if program == "git" and "--show-toplevel" in command.arguments and (checkout := checkout_around(command.folder)):
        return [checkout.top]
    if program in ("fd", "fdfind") or (program in _GREPS and arguments.has("-l -L --files --files-with-matches")):
        return [_files_at(command.folder, access.path) for access in uses(context, command)]
    if program in _FILTERS and command.stdin is not None:
        return command.stdin
    return [UNKNOWN]


def _files_at(folder: str, path: str) -> str:
    if os.path.isdir(os.path.join(folder, path)):
        return os.path.join(path, "**")
    return path
