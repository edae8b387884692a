"""The simple commands in a line of POSIX shell, as tree-sitter-bash parses it. Nothing is run, and nothing is judged.

It follows `cd`, variables, loops, pipes, substitutions and scripts given to another shell, so that each command has
the words that it would really get. A word may have several values, and a value that cannot be known is `UNKNOWN`.
"""

from __future__ import annotations

import os
import re
import shlex
from functools import cache
from glob import iglob
from itertools import islice, pairwise, product
from typing import TYPE_CHECKING

from fedmem.guard import programs, wrappers
from fedmem.guard.command import UNKNOWN, Arguments, Command, Texts
from fedmem.guard.find import Find
from fedmem.guard.mentions import environment_value, first_wildcard
from fedmem.paths import native_path
from fedmem.session.context import SessionContext

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
# A shell does nothing with these characters but split them into words and remove the quotes.
_PLAIN_WORDS = r"""[A-Za-z0-9 _./:,@%+='"-]+"""
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_EXPANSIONS = ("simple_expansion", "expansion", *_SUBSTITUTIONS)
_MAX_COMMANDS = 5000
_MAX_VALUES = 1000
_MAX_SCRIPT_DEPTH = 8


class TooComplex(Exception):
    """Following the line would take too long."""


class State:
    """What one shell process remembers between commands."""

    def __init__(self, folder: str, depth: int = 0) -> None:
        self.folder = folder
        self.depth = depth  # how many scripts this one is nested in
        self.values: dict[str, Texts] = {}
        self.exported: set[str] = set()
        self.pushed: list[str] = []  # the folders that `popd` returns to

    def subshell(self) -> State:
        copy = State(self.folder, self.depth)
        copy.values = dict(self.values)
        copy.exported = set(self.exported)
        copy.pushed = list(self.pushed)
        return copy

    def value(self, name: str) -> Texts:
        if name == "PWD":
            return [self.folder]
        if name in self.values:
            return self.values[name]
        return [environment_value(name, UNKNOWN)]

    def change_folder(self, target: str) -> None:
        self.values["OLDPWD"] = [self.folder]
        if target.startswith(UNKNOWN):
            target = os.sep + target
        self.folder = os.path.normpath(os.path.join(self.folder, target))


class _Streams:
    """A command's redirections."""

    def __init__(self, stdin: Texts | None) -> None:
        self.stdin = stdin
        self.reads: Texts = []
        self.overwrites: Texts = []
        self.appends: Texts = []
        self.arguments: list[Node] = []  # The parser puts the arguments that follow a redirection inside it.
        self.following: list[Node] = []  # It does the same with the commands after `<<EOF` on its line.


class Line:
    """A parsed line. If `is_understood` is false, `commands` holds only those that could be made out."""

    def __init__(self, context: SessionContext, text: str, folder: str) -> None:
        self.commands: list[Command] = []
        self.is_understood = True
        self._context = context
        self._written: dict[str, Texts] = {}  # what the line itself puts in files, which it may go on to run
        try:
            if pipelines := plain_pipelines(text):
                self._plain_line(pipelines, State(folder))
            else:
                self._script(text, State(folder))
        except (TooComplex, RecursionError):
            self.is_understood = False

    def _plain_line(self, pipelines: list[list[Texts]], state: State) -> None:
        for pipeline in pipelines:
            stdin = None
            for words in pipeline:
                command = _command(words, state, _Streams(stdin))._replace(patterns=set(words))
                stdin = self._execute(command, state if len(pipeline) == 1 else state.subshell())

    # Statements. Each method returns what the statement may print.

    def _script(self, text: str, state: State) -> Texts:
        if state.depth > _MAX_SCRIPT_DEPTH:
            raise TooComplex
        text = text.replace("\r\n", "\n").replace("\\\n", "")
        root = _parser().parse(text.encode(errors="replace")).root_node
        # After a long pipeline the grammar may join two lines into one command. A `;` keeps them apart.
        if joins := _joined_lines(root):
            source = bytearray(text.encode(errors="replace"))
            for position in sorted(joins, reverse=True):
                source.insert(position, ord(";"))
            root = _parser().parse(bytes(source)).root_node
        if root.has_error:
            self.is_understood = False
        state.depth += 1
        output = self._run(root, state, None, [])
        state.depth -= 1
        return output

    def _run(self, node: Node, state: State, stdin: Texts | None, redirects: list[Node]) -> Texts:
        if node.type == "redirected_statement" and (body := node.child_by_field_name("body")):
            own = [child for child in node.named_children if child.type in _REDIRECTS]
            return self._run(body, state, stdin, own + redirects)
        if node.type in ("list", "pipeline"):
            return self._sequence(node, state, stdin, redirects)

        redirects = [child for child in node.named_children if child.type in _REDIRECTS] + redirects
        streams = self._streams(redirects, state, stdin)
        if node.type == "command":
            output = self._simple_command(node, state, streams)
        else:
            if redirects:
                self._add(_command([], state, streams))
            output = self._compound(node, state, streams.stdin)

        for path in streams.overwrites + streams.appends:
            self._written.setdefault(os.path.normpath(os.path.join(state.folder, path)), []).extend(output)
        for following in streams.following:
            output = self._run(following, state, output if following.type == "pipeline" else None, [])
        return output

    def _sequence(self, node: Node, state: State, stdin: Texts | None, redirects: list[Node]) -> Texts:
        """Follow `a && b` or `a | b`. The parser hangs the last command's redirections on the whole."""
        parts = [child for child in node.named_children if child.type != "comment"]
        output: Texts = []
        for part in parts:
            own = redirects if part == parts[-1] else []
            if node.type == "list" or len(parts) == 1:
                output = output + self._run(part, state, stdin, own)
            else:
                output = self._run(part, state.subshell(), stdin, own)
                stdin = output
        return output

    def _compound(self, node: Node, state: State, stdin: Texts | None) -> Texts:
        if node.type == "variable_assignment":
            self._assign(node, state)
            return []
        if node.type in ("declaration_command", "unset_command"):
            self._declare(node, state)
            return []
        if node.type == "for_statement":
            items = self._words(node.children_by_field_name("value"), state)
            return self._loop(node, state, _text(node.child_by_field_name("variable")), items)
        if node.type == "while_statement" and stdin:
            condition = " ".join(map(_text, node.children_by_field_name("condition")))
            if read := re.search(r"\bread\b(?: +-\w+(?: +(?:''|\"\"|\$'.*?'))?)* +(\w+)", condition):
                return self._loop(node, state, read[1], wrappers.fields(stdin, state.folder))

        if node.type in ("subshell", "function_definition", *_SUBSTITUTIONS):
            state = state.subshell()
        output = []
        for child in node.named_children:
            if child.type not in _REDIRECTS:
                output += self._run(child, state, stdin, [])
        return output

    def _loop(self, node: Node, state: State, variable: str, items: Texts) -> Texts:
        body = node.child_by_field_name("body")
        output = []
        for item in dict.fromkeys(items or [UNKNOWN]):
            state.values[variable] = [item]
            if body:
                output += self._run(body, state, None, [])
        return output

    def _assign(self, node: Node, state: State) -> str:
        name = _text(node.child_by_field_name("name")).partition("[")[0]
        value = node.child_by_field_name("value")
        values = [""]
        if value:
            values = self._values(value, state)
        if any(child.type == "+=" for child in node.children):
            values = state.value(name) + values
        state.values[name] = values
        return name

    def _declare(self, node: Node, state: State) -> None:
        """Follow `export`, `declare`, `local` and `unset`."""
        keyword = _text(node.children[0])
        exports = keyword in ("export", "unset")
        for child in node.named_children:
            if child.type == "variable_assignment":
                name = self._assign(child, state)
            else:
                name, equals, value = " ".join(self._values(child, state)).partition("=")
                if name.startswith("-"):
                    exports = exports or "x" in name
                    continue
                if equals or keyword == "unset":
                    state.values[name] = [value]
            if exports:
                state.exported.add(name)

    def _streams(self, redirects: list[Node], state: State, stdin: Texts | None) -> _Streams:
        streams = _Streams(stdin)
        pending = list(redirects)
        while pending:
            node = pending.pop(0)
            if node.type == "file_redirect":
                self._file_redirect(node, state, streams)
            elif node.type == "herestring_redirect":
                streams.stdin = self._values(node.named_children[-1], state)
            else:
                streams.stdin = [self._here_document(node, state)]
                streams.arguments += node.children_by_field_name("argument")
                streams.following += [child for child in node.named_children if child.type == "pipeline"]
                streams.following += node.children_by_field_name("right")
                pending += node.children_by_field_name("redirect")
        return streams

    def _file_redirect(self, node: Node, state: State, streams: _Streams) -> None:
        destinations = node.children_by_field_name("destination")
        if not destinations:
            return
        streams.arguments += destinations[1:]
        operator = "".join(child.type for child in node.children if not child.is_named)
        if destinations[0].type == "process_substitution":
            output = self._compound(destinations[0], state, None)
            if operator == "<":
                streams.stdin = output
            return
        paths = self._values(destinations[0], state)
        if operator.endswith("&") and all(path.isdigit() or path == "-" for path in paths):
            return
        if ">>" in operator:
            streams.appends += paths
        elif ">" in operator:
            streams.overwrites += paths
        else:
            streams.reads += paths

    def _here_document(self, node: Node, state: State) -> str:
        parts = {child.type: child for child in node.named_children}
        body = parts.get("heredoc_body")
        if body is None or re.search(r"""['"\\]""", _text(parts.get("heredoc_start"))):
            return _text(body)
        for script in re.findall(r"(?<!\\)`([^`]*)`", _text(body)):  # the grammar leaves these as text
            self._script(script, state.subshell())
        for child in body.named_children:
            if child.type in _SUBSTITUTIONS:
                self._compound(child, state, None)

        def expand(variable: re.Match[str]) -> str:
            name = variable[1] or variable[2]
            return " ".join(state.value(name)) if name else "$"

        return re.sub(r"\\\$|\$(\w+)|\$\{(\w+)\}", expand, _text(body))

    # Simple commands

    def _simple_command(self, node: Node, state: State, streams: _Streams) -> Texts:
        nodes = node.children_by_field_name("name") + node.children_by_field_name("argument") + streams.arguments
        words: Texts = []
        patterns = []
        for each in nodes:
            values = self._words([each], state)
            words += values
            if first_wildcard(_text(each)) is None or each.type not in ("string", "raw_string"):
                patterns += values

        with_prefix = state.subshell()
        for child in node.named_children:
            if child.type == "variable_assignment":
                with_prefix.exported.add(self._assign(child, with_prefix))
            elif child.type in ("subshell", "ERROR"):
                self._compound(child, state, None)
        return self._execute(_command(words, with_prefix, streams)._replace(patterns=set(patterns)), state)

    def _execute(self, command: Command, state: State) -> Texts:
        command = wrappers.unwrap(command)
        if command.program == "eval" or command.program in SHELLS:
            output = self._inner_shell(command, state)
            if output is not None:
                self._add(command._replace(word="", arguments=[]))
                return output

        for word in [command.word, *command.arguments, *command.reads]:
            if written := self._written.get(os.path.normpath(os.path.join(command.folder, word))):
                command = command._replace(stdin=[*(command.stdin or ()), *written])
        self._add(command)
        apply_builtin(command, state)
        if command.program == "find":
            self._find_actions(command, state)
        return programs.printed(self._context, command)

    def _inner_shell(self, command: Command, state: State) -> Texts | None:
        """Follow the script that is given to a shell. Return None if it is in a file, or cannot be known."""
        if command.program == "eval":
            scripts = [" ".join(command.arguments)]
        else:
            state = State(command.folder, state.depth)
            state.exported = set(command.variables)
            state.values = {name: [value] for name, value in command.variables.items()}
            arguments = Arguments(command.arguments, "-o -O")
            if arguments.has("-c"):
                scripts = arguments.operands[:1]
                state.values["@"] = state.values["*"] = arguments.operands[2:]
                for number in range(len(arguments.operands[1:10])):
                    # With `find -exec`, the later arguments are the values that this one takes in turn.
                    state.values[str(number)] = arguments.operands[number + 1 :]
            elif arguments.operands:
                return None
            else:
                scripts = command.stdin or []
        if not scripts:
            return None
        return self._script("\n".join(scripts), state)

    def _find_actions(self, command: Command, state: State) -> None:
        find = Find(command)
        if not find.runs:
            return
        results = programs.printed(self._context, command)
        for run in filter(None, find.runs):
            words = wrappers.substitute(run, "{}", results)
            self._execute(Command(words[0], words[1:], command.folder, command.variables), state.subshell())

    def _add(self, command: Command) -> None:
        if len(self.commands) >= _MAX_COMMANDS:
            raise TooComplex
        self.commands.append(command)

    # Words

    def _words(self, nodes: list[Node], state: State) -> Texts:
        """Return the words that a program gets, with an unquoted expansion split at white space."""
        words: Texts = []
        for node in nodes:
            if node.type == "command_name":
                node = node.children[0]
            values = self._values(node, state)
            if node.type in _EXPANSIONS:
                values = wrappers.fields(values, state.folder)
            words += map(native_path, values)
        return words

    def _values(self, node: Node, state: State) -> Texts:
        text = _text(node)
        if node.type == "raw_string":
            return [text[1:-1]]
        if node.type == "ansi_c_string":
            return [text[2:-1].encode("latin-1", "backslashreplace").decode("unicode_escape", "replace")]
        if node.type == "string":
            return self._string(node, state)
        if node.type == "concatenation":
            values = combine([self._values(child, state) for child in node.children])
            if any(_text(child) == "{" for child in node.children):
                values = [each for value in values for each in _expand_braces(value)]
            return values
        if node.type == "array":
            return self._words(node.named_children, state)
        if node.type in ("simple_expansion", "expansion"):
            return self._variable(node, state)
        if node.type == "brace_expression":
            return ["[0-9]*"]
        if node.named_children:
            output = self._run(node, state, None, [])
            if node.type == "command_substitution" and output:
                return output
            return [os.path.join(os.sep, UNKNOWN)] if node.type == "process_substitution" else [UNKNOWN]
        return [_unquoted_word(text)]

    def _string(self, node: Node, state: State) -> Texts:
        """The text between the expansions is taken from the source, since the parser drops line breaks from it."""
        source = node.text or b""
        parts = []
        position = 1
        for child in node.named_children:
            if child.type == "string_content":
                continue
            child_source = child.text or b""
            start = child.end_byte - node.start_byte - len(child_source.lstrip())
            parts += [[_unescaped(source[position:start])], self._values(child, state)]
            position = child.end_byte - node.start_byte
        parts.append([_unescaped(source[position:-1])])
        return combine(parts)

    def _variable(self, node: Node, state: State) -> Texts:
        written = re.fullmatch(r"(?s)\$\{?(\w+|[@*])(?:\[.*?\])?(.*?)\}?", _text(node).strip())
        operands = [self._values(child, state) for child in node.named_children[1:]]
        if written is None:
            return [UNKNOWN]
        values = state.value(written[1])
        operation = written[2]
        if re.match(r":?[-=]", operation) and values in ([UNKNOWN], [""]):  # a default
            return combine(operands)
        if operation.startswith("%") and first_wildcard(operation) is None:
            return [value.removesuffix(operation.lstrip("%")) for value in values]
        if operation.startswith("#"):
            return [UNKNOWN]
        return values


def plain_pipelines(text: str) -> list[list[Texts]] | None:
    """Return the words of each command of each pipeline, if a line has only known programs and plain words.

    Such a line, like `git status && ls | head`, needs no grammar. For any other, return None.
    """
    pipelines = []
    for pipeline in re.split(r"&&|\|\||;", text):
        commands = [_plain_words(command) for command in pipeline.split("|")]
        if not all(commands):
            return None
        pipelines.append(commands)
    return pipelines


def _plain_words(text: str) -> Texts:
    if not re.fullmatch(_PLAIN_WORDS, text):
        return []
    try:
        words = shlex.split(text)
    except ValueError:  # A quote is not closed, perhaps because the line was split inside it.
        return []
    if words and (words[0] == "git" or programs.is_on_allow_list(words[0])):  # So it is no keyword or assignment.
        return [native_path(word) for word in words]
    return []


@cache
def _parser() -> Parser:
    # Loading the grammar is a fifth of the hook's time.
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def _command(words: Texts, state: State, streams: _Streams) -> Command:
    return Command(
        word=words[0] if words else "",
        arguments=words[1:],
        folder=state.folder,
        variables={name: " ".join(state.value(name)) for name in state.exported | _set_from_outside(state)},
        stdin=streams.stdin,
        reads=streams.reads,
        overwrites=streams.overwrites,
        appends=streams.appends,
    )


def _set_from_outside(state: State) -> set[str]:
    """A variable that came from the environment is exported already."""
    return (state.values.keys() & os.environ.keys()) - {"OLDPWD", "PWD"}


def apply_builtin(command: Command, state: State) -> None:
    operands = [word for word in command.arguments if word == "-" or not word.startswith("-")]
    if command.program in ("cd", "pushd"):
        if command.program == "pushd":
            state.pushed.append(state.folder)
        target = operands[-1] if operands else os.path.expanduser("~")
        if target == "-":
            target = state.value("OLDPWD")[0]
        state.change_folder(_first_match(target, state.folder))
    elif command.program == "popd":
        state.change_folder(state.pushed.pop() if state.pushed else UNKNOWN)
    elif command.program in ("read", "mapfile", "readarray"):
        for name in operands:
            state.values[name] = wrappers.fields(command.stdin or [UNKNOWN], state.folder)
    elif command.program == "set" and operands:
        state.values["@"] = operands
        for number, operand in enumerate(operands, 1):
            state.values[str(number)] = [operand]


def _first_match(pattern: str, folder: str) -> str:
    return min(iglob(pattern, root_dir=folder), default=pattern)


def _joined_lines(root: Node) -> list[int]:
    """Return the end of each word of a command that is followed by a line break and then more of that command."""
    positions = []
    source = root.text or b""
    pending = [root]
    while pending:
        node = pending.pop()
        pending += node.named_children
        if node.type not in ("command", "file_redirect", "redirected_statement", "declaration_command"):
            continue
        parts = [child for child in node.children if child.type != "comment"]
        for before, after in pairwise(parts):
            gap = source[before.end_byte - root.start_byte : after.start_byte - root.start_byte + 1]
            if b"\n" in gap:
                positions.append(before.end_byte)
    return positions


def _text(node: Node | None) -> str:
    if node is None or node.text is None:
        return ""
    return node.text.decode(errors="replace")


def _unquoted_word(text: str) -> str:
    text = os.path.expanduser(text)
    if os.sep == "\\":  # there, a backslash is more often part of a path
        return re.sub(r"\\([ '()])", r"\1", text)
    return re.sub(r"(?s)\\(.)", r"\1", text)


def _unescaped(source: bytes) -> str:
    return re.sub(r'\\([$`"\\])', r"\1", source.decode(errors="replace"))


def combine(parts: list[Texts]) -> Texts:
    """Return each way to join one value of every part."""
    values = ["".join(choice) for choice in islice(product(*(part or [""] for part in parts)), _MAX_VALUES + 1)]
    if len(values) > _MAX_VALUES:
        raise TooComplex
    return values


def _expand_braces(word: str) -> Texts:
    import bracex  # Few commands have braces.

    try:
        return bracex.expand(word.replace("\\", "\\\\"), limit=_MAX_VALUES)
    except bracex.ExpansionLimitException:
        raise TooComplex from None
