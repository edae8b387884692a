"""A strict python-frontmatter handler: values keep their spelling, and every fault has a place."""

import re
from typing import Any, NamedTuple

import yaml
from frontmatter.default_handlers import YAMLHandler

from fedmem import limits

_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}|(-?[0-9]{1,15}\.[0-9]{1,15})")
_WORDS: dict[str, bool | None] = {"": None, "~": None}
for _word, _value in {"null": None, "true": True, "false": False}.items():
    _WORDS.update(dict.fromkeys((_word, _word.title(), _word.upper()), _value))
# libyaml ends a line at these, as no editor does. While it reads, private-use characters stand in for them.
_NOT_LINE_ENDS, _STAND_INS = "\x85\u2028\u2029", "\U0010fff0\U0010fff1\U0010fff2"
_NO_KEY = object()
_TOO_DEEP = f"the frontmatter nests deeper than {limits.FRONTMATTER_DEPTH} levels"


class YamlFault(Exception):
    """`line` and `column` count from 0, within the frontmatter."""

    def __init__(self, code: str, message: str, line: int = 0, column: int = 0) -> None:
        super().__init__(message)
        self.code, self.message, self.line, self.column = code, message, line, column


class Key(NamedTuple):
    """Where a top-level key stands: its line, and its value's extent as (line, column) pairs counted from 0."""

    name: str
    line: int
    start: tuple[int, int]
    end: tuple[int, int]


class Parsed(NamedTuple):
    data: Any
    keys: list[Key]
    duplicates: list[tuple[str, int, int]]  # the key, its line, and the line where it first stood


class StrictHandler(YAMLHandler):
    """YAML 1.1 reads `0010` as 8, `no` as false and `1.10` as 1.1. Here a value is typed only if nothing is lost."""

    def load(self, fm: str, **kwargs: object) -> Any:
        """Returns Parsed, or raises YamlFault."""
        if len(fm) > limits.FRONTMATTER_CHARACTERS:
            raise YamlFault("limit", f"the frontmatter is longer than {limits.FRONTMATTER_CHARACTERS:,} characters")
        try:
            return _Builder().build(fm)
        except yaml.MarkedYAMLError as error:
            if "nesting depth" in (error.problem or ""):  # libyaml's own limit, met while it looks ahead
                raise YamlFault("limit", _TOO_DEEP) from None
            # What was being read is the cause when the parser only gave up further down.
            inner = error.context_mark if "while parsing a block" not in (error.context or "") else None
            mark = inner or error.problem_mark
            line, column = (mark.line, mark.column) if mark else (0, 0)
            raise YamlFault("syntax", error.problem or "not valid YAML", line, column) from None
        except yaml.reader.ReaderError as error:
            line = fm.encode()[: error.position].count(b"\n")
            raise YamlFault("syntax", "a control character is not allowed here", line) from None

    def export(self, metadata: dict[str, object], **kwargs: object) -> str:
        return yaml.dump(metadata, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30).rstrip("\n")


class _Dumper(yaml.SafeDumper):
    """One line a field, quoted wherever any YAML reader could take the value for something else."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, data: str) -> yaml.ScalarNode:
        if re.fullmatch(r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\dZ)?", data):  # Obsidian wants dates bare
            return self.represent_scalar("tag:yaml.org,2002:timestamp", data)
        return self.represent_scalar("tag:yaml.org,2002:str", data, None if data.isprintable() else '"')

    def represent_row(self, data: list[object]) -> yaml.SequenceNode:
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=True)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(list, _Dumper.represent_row)


def _typed(text: str) -> object:
    if text in _WORDS:
        return _WORDS[text]
    number = _NUMBER.fullmatch(text)
    if number is None:
        return text
    if number[1] is None:
        return int(text)
    return float(text) if repr(float(text)) == text else text


class _Open:
    """A list or mapping that is still being read."""

    __slots__ = ("anchor", "first_count", "key", "key_line", "lines", "start", "value")

    def __init__(self, value: Any, event: Any, first_count: int) -> None:
        self.value, self.anchor, self.start, self.first_count = value, event.anchor, event.start_mark, first_count
        self.key: Any = _NO_KEY
        self.key_line = 0
        self.lines: dict[str, int] = {}


class _Builder:
    """Builds values from libyaml's events, without recursion, so that depth and aliases can be bounded."""

    def __init__(self) -> None:
        self.stack: list[_Open] = []
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.count = 0
        self.result = Parsed(None, [], [])

    def build(self, source: str) -> Parsed:
        disguised = not source.isascii() and any(mark in source for mark in _NOT_LINE_ENDS)
        parser: Any = yaml.CBaseLoader(
            source.translate(str.maketrans(_NOT_LINE_ENDS, _STAND_INS)) if disguised else source
        )
        end: Any = None
        while (event := parser.get_event()) is not None:
            kind: object = type(event)
            if kind is yaml.ScalarEvent:
                if disguised:
                    event.value = event.value.translate(str.maketrans(_STAND_INS, _NOT_LINE_ENDS))
                is_key = self.stack and self.stack[-1].key is _NO_KEY and type(self.stack[-1].value) is dict
                value = event.value if is_key or event.style or event.tag else _typed(event.value)
                self.count += 1
                self._add(value, event.anchor, 1, event.start_mark, end := event.end_mark)
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                self._open({} if kind is yaml.MappingStartEvent else [], event)
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                done = self.stack.pop()
                if event.end_mark.index > event.start_mark.index:  # a bracket; a block ends with its last value
                    end = event.end_mark
                self._add(done.value, done.anchor, self.count - done.first_count, done.start, end)
            elif kind is yaml.AliasEvent:
                self._alias(event)
                end = event.end_mark
        return self.result

    def _open(self, value: Any, event: Any) -> None:
        if len(self.stack) == limits.FRONTMATTER_DEPTH:
            raise YamlFault("limit", _TOO_DEEP, event.start_mark.line)
        self.stack.append(_Open(value, event, self.count))
        self.count += 1

    def _alias(self, event: Any) -> None:
        mark = event.start_mark
        if event.anchor not in self.anchors:
            raise YamlFault("syntax", "a value that starts with * is read as a YAML alias", mark.line, mark.column)
        value, size = self.anchors[event.anchor]
        self.count += size
        if len(self.stack) + _depth(value) > limits.FRONTMATTER_DEPTH:
            raise YamlFault("limit", _TOO_DEEP, mark.line)
        self._add(value, None, size, mark, event.end_mark)

    def _add(self, value: Any, anchor: str | None, size: int, start: Any, end: Any) -> None:
        if self.count > limits.FRONTMATTER_VALUES:
            message = f"the frontmatter holds more than {limits.FRONTMATTER_VALUES:,} values, aliases expanded"
            raise YamlFault("limit", message, start.line)
        if anchor:
            self.anchors[anchor] = value, size
        if not self.stack:
            self.result = self.result._replace(data=value)
            return
        parent = self.stack[-1]
        if type(parent.value) is list:
            parent.value.append(value)
        elif parent.key is not _NO_KEY:
            parent.value[parent.key] = value
            if len(self.stack) == 1:
                key = Key(parent.key, parent.key_line, (start.line, start.column), (end.line, end.column))
                self.result.keys.append(key)
            parent.key = _NO_KEY
        elif type(value) is not str:
            raise YamlFault("syntax", "a key must be text", start.line, start.column)
        else:
            if value in parent.lines:
                self.result.duplicates.append((value, start.line, parent.lines[value]))
            parent.lines[value] = parent.key_line = start.line
            parent.key = value


def _depth(value: object) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


HANDLER = StrictHandler()
