"""The simple commands in a line of POSIX shell. It reads what is plainly written, and runs nothing."""

import os
import re
from collections import ChainMap
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

_QUOTED = r"""'[^']*+'|"(?:[^"\\]++|\\.)*+"|\\."""
_TOKEN = re.compile(rf"""#[^\n]*|([0-9&]?[<>]+[&|]?)|([;|&()`\n])|((?:[^\s'"\\;|&<>()`]++|{_QUOTED})++)""", re.DOTALL)
_DOCUMENT = r"""(?<!<)<<-?[ \t]*\\?(['"]?)([A-Za-z_][\w.-]*)\1"""
_FED_TO_A_SHELL = r"(?:^|[;&|(])\s*(?:ba|z|da|k)?sh(?: +-\w*)* *<<"
_VARIABLE = r"\\[$`\"\\]|\$(\w+)|\$\{(\w+)\}"

_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh"})
_WRAPPERS = frozenset(
    {"!", "{", "if", "then", "elif", "else", "while", "until", "do", "time", "command", "exec", "nohup"}
    | {"env", "sudo", "nice", "timeout", "xargs", "stdbuf", "uv", "uvx", "pipx"}
)
_SETTERS = ("export", "unset", "declare", "typeset", "local", "readonly")
_DEEPEST = 8


class Command(NamedTuple):
    program: str  # without its folder; empty if there are only redirections
    arguments: list[str]
    folder: str
    inputs: list[str]
    outputs: list[str]
    variables: Mapping[str, str]  # those that the line has set; one that it has unset is empty, and "*" stands for all


def commands(line: str, folder: str, given: Mapping[str, str] | None = None, depth: int = 0) -> Iterator[Command]:
    """In order, with `cd`, variables and `sh -c` followed."""
    variables, outer, pushed, previous = dict(given or {}), [], [], "$OLDPWD"
    for tokens, ending in _statements(line) if depth < _DEEPEST else ():
        words, inputs, outputs = [], [], []
        for redirection, word in tokens:
            if word[0] != "'" and "$(" in word:
                yield from commands(word[word.index("$(") + 1 : word.rfind(")") + 1], folder, variables, depth + 1)
            word = _expanded(word, ChainMap({"PWD": folder, "OLDPWD": previous}, variables))
            if not redirection:
                words.append(word)
            elif ">" in redirection and not (redirection.endswith("&") and (word.isdigit() or word == "-")):
                outputs.append(word)
            elif redirection == "<":
                inputs.append(word)
        words, assigned = _unwrapped(words)
        program = os.path.basename(words[0]).removesuffix(".exe") if words else ""
        arguments, seen = words[1:], ChainMap(assigned, variables)
        here = os.path.join(folder, assigned.pop(".")) if "." in assigned else folder
        if program in _SETTERS:
            variables.update(word.partition("=")[::2] for word in arguments)
        elif program == "for" and arguments[1:2] == ["in"] and arguments[2:]:
            variables[arguments[0]] = arguments[2]
        elif not program:
            variables.update(assigned)
        if (script := _script(program, arguments)) is not None:
            yield from commands(script, here, seen, depth + 1)
            program, arguments = "", []
        yield Command(program, arguments, here, inputs, outputs, seen)
        if program in ("cd", "pushd"):
            target = arguments[-1] if arguments else os.path.expanduser("~")
            pushed += [folder] * (program == "pushd")
            previous, folder = folder, os.path.join(folder, _anchored(previous) if target == "-" else target)
        elif program == "popd":
            previous, folder = folder, pushed.pop() if pushed else _anchored("$DIRSTACK")
        if ending == "(":
            outer.append(folder)
        elif ending == ")" and outer:
            folder = outer.pop()


def _statements(line: str) -> Iterator[tuple[list[tuple[str, str]], str]]:
    """Each command's words, each with the redirection before it, and the character that ends the command."""
    tokens: list[tuple[str, str]] = []
    pending = ""
    for redirection, ending, word in _TOKEN.findall(_without_documents(line).replace("\\\n", "") + "\n"):
        if word:
            tokens.append((pending, word))
        pending = redirection
        if ending:
            yield tokens, ending
            tokens = []


def _without_documents(line: str) -> str:
    """A here-document is data, whatever it says, unless a shell runs it."""
    if "<<" not in line:
        return line
    kept: list[str] = []
    awaited: list[str] = []
    runs = False
    for row in line.split("\n"):
        if not awaited:
            awaited = [name for _, name in re.findall(_DOCUMENT, row)]
            runs = len(awaited) == 1 and bool(re.search(_FED_TO_A_SHELL, row))
            kept += [row, "("] if runs else [row]
        elif row.strip() == awaited[0]:
            del awaited[0]
            kept += [")"] * runs
        elif runs:
            kept.append(row)
    return "\n".join(kept)


def _expanded(word: str, variables: Mapping[str, str]) -> str:
    def value(match: re.Match[str]) -> str:
        name = match[1] or match[2]
        return variables.get(name, os.environ.get(name, match[0])) if name else match[0][1]

    def plain(piece: str) -> str:
        if piece.startswith("'"):
            return piece[1:-1]
        if piece.startswith("\\"):
            return piece if os.sep == "\\" else piece[1:]
        piece = piece[1:-1] if piece.startswith('"') else piece
        return re.sub(_VARIABLE, value, piece) if "$" in piece or "\\" in piece else piece

    pieces = re.split(f"(?s)({_QUOTED})", word) if any(mark in word for mark in "'\"\\") else [word]
    name, equals, rest = pieces[0].partition("=")
    pieces[0] = os.path.expanduser(name) + equals + os.path.expanduser(rest)
    expanded = "".join(map(plain, pieces))
    return expanded if word[0] in "'\\" else _anchored(expanded)


def _anchored(word: str) -> str:
    """A path that starts with a value that is not known may be anywhere, so it is not taken as below this folder."""
    return os.sep + word if word.startswith("$") else word


def _unwrapped(words: list[str]) -> tuple[list[str], dict[str, str]]:
    """The command itself, without what comes before it, and the variables that it is given; "." is its folder."""
    assigned: dict[str, str] = {}
    wrapped = False
    for index, word in enumerate(words):
        name, equals, value = word.partition("=")
        if equals and name.isidentifier():
            assigned[name] = value
        elif wrapped and word in ("-i", "-", "--ignore-environment"):
            assigned["*"] = ""
        elif wrapped and (words[index - 1] in ("-u", "--unset") or name == "--unset"):
            assigned[value or word] = ""
        elif wrapped and (words[index - 1] in ("-C", "--chdir") or (name == "--chdir" and equals)):
            assigned["."] = value or word
        elif os.path.basename(word) in _WRAPPERS:
            wrapped = True
        elif not (wrapped and (word.startswith("-") or word[:1].isdigit() or word == "run" or word.isupper())):
            is_module = os.path.basename(word).startswith("python") and "-m" in words[index:-1][:3]
            return words[words.index("-m", index) + 1 if is_module else index :], assigned
    return [], assigned


def _script(program: str, arguments: list[str]) -> str | None:
    if program == "eval":
        return " ".join(arguments)
    if program in _SHELLS:
        for option, script in pairwise(arguments):
            if option.startswith("-") and option[1:].isalpha() and "c" in option:
                return script
    return None
