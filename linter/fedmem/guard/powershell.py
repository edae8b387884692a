"""The simple commands in a line of PowerShell. Nothing is run, and nothing is judged.

Like `shell.py`, it follows folders, variables, pipes and blocks, and a word may have several values. Every block is
taken to run once. A call of a .NET method is a command too, whose program is not on the allow-list.
"""

import os
import re

from fedmem.guard import cmdlets, programs, wrappers
from fedmem.guard.command import UNKNOWN, Command, Texts
from fedmem.guard.shell import State, TooComplex, apply_builtin, combine
from fedmem.paths import native_path
from fedmem.session.context import SessionContext

_CLOSERS = {"(": ")", "{": "}"}
_TYPOGRAPHIC_QUOTES = str.maketrans("‘’“”", "''\"\"")  # PowerShell takes these for the plain ones

_SPACE = re.compile(r"(?:[^\S\n]|`\n|<#.*?#>|#[^\n]*)*", re.DOTALL)
_SEPARATOR = re.compile(r"[;\n]|&&|\|\|")
_PIPE = re.compile(r"\|(?!\|)\s*")
_END_OF_COMMAND = re.compile(r"[;\n|)}]|&&|\Z")
_FOREACH = re.compile(r"(?i)foreach\s*\(\s*\$(\w+)\s+in\b")
_KEYWORD = re.compile(r"(?i)(?:if|elseif|else|while|for|do|until|try|catch|finally|function\s+[\w-]+)\s*(?=[({])")
_ASSIGNMENT = re.compile(r"(?i)(?:\[[\w.]+\])?\$(env:)?(\w+)\s*(\+?)=\s*")
_HASH_KEY = re.compile(r"\w+\s*=\s*")
_CALL = re.compile(r"&\s*|\.\s+")
_EXPRESSION = re.compile(r"""[$'"(\[@{!-]|\d+\b(?!\w)""")
_REDIRECTION = re.compile(r"[\d*]?(>>?)(&\d)?")
_COMMA = re.compile(r"[^\S\n]*,\s*")
_HERE_STRING = re.compile(r"""@(['"])[^\S\n]*\n(.*?)\n?^\1@""", re.DOTALL | re.MULTILINE)
_SINGLE_QUOTED = re.compile(r"'((?:[^']|'')*+)'")
_GROUP = re.compile(r"[$@]?\(|@?\{")
_VARIABLE = re.compile(r"\$(?:\{([^}]*)\}|((?:\w+:(?=\w))?\w+))")
_TYPE = re.compile(r"\[[\w.]+\]")
_MEMBER = re.compile(r"(?:\.|::)(\w+)(\()?|\[-?\d+\]")
_BARE = re.compile(r"""[^\s'"`$;|&,(){}>]+|\$""")
_ESCAPE = re.compile(r"`(.)", re.DOTALL)
_QUOTED_TEXT = re.compile(r'[^"`$]+|\$')
_TEXT_METHODS = ("trim", "trimend", "trimstart", "tostring", "tolower", "toupper", "split", "contains", "startswith")


class _SyntaxError(Exception):
    """The line is not PowerShell of a kind that is followed here."""


class Line:
    """A parsed line. If `is_understood` is false, `commands` holds only those that could be made out."""

    def __init__(self, context: SessionContext, text: str, folder: str) -> None:
        self.commands: list[Command] = []
        self.is_understood = True
        self._context = context
        self._state = State(folder)
        self._environment: dict[str, str] = {}
        self._text = ""
        self._position = 0
        try:
            self._script(text)
        except (_SyntaxError, TooComplex, RecursionError):
            self.is_understood = False

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self._text, self._position)
        if found:
            self._position = found.end()
        return found

    def _take_text(self, text: str) -> bool:
        found = self._text.startswith(text, self._position)
        if found:
            self._position += len(text)
        return found

    def _sees(self, pattern: re.Pattern[str]) -> bool:
        return pattern.match(self._text, self._position) is not None

    # Statements. Each method returns what the statement may hand on.

    def _script(self, text: str) -> Texts:
        outer = self._text, self._position
        self._text, self._position = text.replace("\r\n", "\n").translate(_TYPOGRAPHIC_QUOTES), 0
        output = self._statements("")
        self._text, self._position = outer
        return output

    def _statements(self, closer: str, *, is_table: bool = False) -> Texts:
        output: Texts = []
        while True:
            self._take(_SPACE)
            start = self._position
            if start == len(self._text) and not closer:
                return output
            if closer and self._take_text(closer):
                return output
            if is_table:
                self._take(_HASH_KEY)
            if not self._take(_SEPARATOR):
                output += self._statement()
            if self._position == start:
                raise _SyntaxError

    def _statement(self) -> Texts:
        if loop := self._take(_FOREACH):
            self._state.values[loop[1].lower()] = self._statements(")") or [UNKNOWN]
            return []
        if self._take(_KEYWORD):
            return []  # its condition and its block are read as the statements that follow
        if assignment := self._take(_ASSIGNMENT):
            is_environment, name, adds = assignment.groups()
            values = self._statement()
            if is_environment:
                self._environment[name.upper()] = " ".join(values)
            elif adds:
                self._state.values[name.lower()] = self._variable(name) + values
            else:
                self._state.values[name.lower()] = values or [UNKNOWN]
            return []

        output = self._element(None)
        while self._take(_PIPE):
            self._state.values["_"] = self._state.values["psitem"] = output or [UNKNOWN]
            output = self._element(output)
        return output

    def _element(self, stdin: Texts | None) -> Texts:
        """Follow one part of a pipeline, which is a command or an expression."""
        is_expression = not self._take(_CALL) and self._sees(_EXPRESSION)
        words: list[Texts] = []
        files: dict[str, Texts] = {">": [], ">>": []}
        while self._take(_SPACE) and not self._sees(_END_OF_COMMAND):
            if redirection := self._take(_REDIRECTION):
                if not redirection[2]:
                    self._take(_SPACE)
                    files[redirection[1]] += [cmdlets.as_path(path) for path in self._word() if path]
            else:
                words.append(self._array())
                if is_expression and self._text[self._position - 1] == "}":
                    self._take(_SPACE)
                    if not self._sees(_REDIRECTION):
                        break  # a new statement may follow a block on the same line

        command = Command("", [], self._state.folder, dict(self._environment), stdin)
        command = command._replace(overwrites=files[">"], appends=files[">>"])
        if is_expression or not words:
            self.commands.append(command)
            return _value_of(words)
        arguments = [native_path(value) for word in words[1:] for value in word]
        return self._execute(command._replace(word=" ".join(words[0]), arguments=arguments), words[1:])

    def _execute(self, command: Command, words: list[Texts]) -> Texts:
        if command.word.lower() in ("invoke-expression", "iex"):
            scripts = [word for word in command.arguments if word.lower() != "-command"]
            return self._script("\n".join(scripts or command.stdin or []))

        posix = cmdlets.rewritten(command, words)
        if posix is None:
            paths = [cmdlets.as_path(word) if "\\" in word or word[:1] == "~" else word for word in command.arguments]
            posix = wrappers.unwrap(command._replace(arguments=paths))
        self.commands.append(posix)
        apply_builtin(posix, self._state)
        if posix.program == "rm":
            for name in posix.arguments:
                if name.lower().startswith("env:"):
                    self._environment[name[4:].lstrip("/").upper()] = ""

        if cmdlets.passes_input_on(command.word):
            return (command.stdin or []) + [value for value in command.arguments if os.path.isabs(value)]
        if posix.program == "ls" and posix.patterns:
            return [os.path.join(posix.folder, path) for path in posix.patterns]
        if posix.program == "cat":
            return [os.path.join(os.sep, UNKNOWN)]
        return programs.printed(self._context, posix)

    # Words

    def _array(self) -> Texts:
        values = self._word()
        while self._take(_COMMA):
            values = values + self._word()
        return values

    def _word(self) -> Texts:
        if here := self._take(_HERE_STRING):
            if here[1] == "'":
                return [here[2]]
            return self._script('"' + here[2].replace('"', '""') + '"')
        if self._sees(_GROUP):
            return self._members(self._group())
        if self._take(_TYPE):
            if self._sees(_MEMBER):
                return self._members([])
            return [UNKNOWN] if self._sees(_END_OF_COMMAND) or self._text[self._position].isspace() else self._word()

        parts = []
        while (part := self._part()) is not None:
            parts.append(part)
        if not parts:
            raise _SyntaxError
        return combine(parts)

    def _part(self) -> Texts | None:
        if quoted := self._take(_SINGLE_QUOTED):
            return self._members([quoted[1].replace("''", "'")])
        if self._take_text('"'):
            return self._members(self._double_quoted())
        if self._take_text("$("):
            return self._statements(")") or [UNKNOWN]
        if variable := self._take(_VARIABLE):
            return self._members(self._variable(variable[1] or variable[2]))
        if escape := self._take(_ESCAPE):
            return [escape[1].strip("\n")]
        if bare := self._take(_BARE):
            return [bare[0]]
        return None

    def _group(self) -> Texts:
        opener = self._take(_GROUP)
        assert opener is not None
        return self._statements(_CLOSERS[opener[0][-1]], is_table=opener[0] == "@{") or [UNKNOWN]

    def _double_quoted(self) -> Texts:
        parts = []
        while True:
            if self._take_text('""'):
                parts.append(['"'])
            elif self._take_text('"'):
                return combine(parts)
            elif self._take_text("$("):
                parts.append(self._statements(")") or [UNKNOWN])
            elif variable := self._take(_VARIABLE):
                parts.append(self._variable(variable[1] or variable[2]))
            elif escape := self._take(_ESCAPE):
                parts.append([{"n": "\n", "r": "", "t": "\t"}.get(escape[1], escape[1])])
            elif text := self._take(_QUOTED_TEXT):
                parts.append([text[0]])
            else:
                raise _SyntaxError

    def _members(self, values: Texts) -> Texts:
        """Follow `.Property` and `.Method()` after a value. What they give may still be the same file."""
        while member := self._take(_MEMBER):
            name = (member[1] or "").lower()
            if member[2]:
                values = values + self._statements(")")
                if name == "combine":
                    values = ["/".join(values)]
                elif name not in _TEXT_METHODS:
                    paths = [cmdlets.as_path(value) for value in values]
                    self.commands.append(Command(member[1] + "()", paths, self._state.folder, {}, patterns=paths))
            elif name in ("parent", "directory", "directoryname"):
                values = [os.path.dirname(value) for value in values]
        return values or [UNKNOWN]

    def _variable(self, written: str) -> Texts:
        scope, _, name = written.lower().rpartition(":")
        if scope == "env":
            return [(os.environ | self._environment).get(name.upper(), UNKNOWN)]
        fixed = {"home": os.path.expanduser("~"), "pwd": self._state.folder, "null": ""}
        if name in fixed:
            return [fixed[name]]
        return self._state.values.get(name, [UNKNOWN])


def _value_of(words: list[Texts]) -> Texts:
    """Return what an expression may give. Of its operators only `+` is followed."""
    if ["+"] in words:
        return combine([word for word in words if word != ["+"]])
    return [value for word in words for value in word if not re.fullmatch(r"-\w+", value)]
