"""A strict python-frontmatter handler: values keep their spelling, and every error has a position."""

import re
from collections.abc import Iterator
from typing import Any

import yaml
from frontmatter.default_handlers import YAMLHandler
from yaml._yaml import CParser

from fedmem import limits
from fedmem.markdown.frontmatter import DuplicateKey, Frontmatter, FrontmatterError, Key

_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}|(?P<decimal>-?[0-9]{1,15}\.[0-9]{1,15})")
_KEYWORDS: dict[str, bool | None] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL"), None),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}

# libyaml ends a line at these characters, but no editor does. While it reads, private-use characters replace them.
_FALSE_LINE_ENDS = "\x85\u2028\u2029"
_SUBSTITUTES = "\U0010fff0\U0010fff1\U0010fff2"
_HIDE_FALSE_LINE_ENDS = str.maketrans(_FALSE_LINE_ENDS, _SUBSTITUTES)
_RESTORE_FALSE_LINE_ENDS = str.maketrans(_SUBSTITUTES, _FALSE_LINE_ENDS)

_TOO_LONG = f"the frontmatter is longer than {limits.MAX_FRONTMATTER_CHARACTERS:,} characters"
_TOO_DEEP = f"the frontmatter nests deeper than {limits.MAX_FRONTMATTER_DEPTH} levels"
_TOO_MANY_VALUES = f"the frontmatter holds more than {limits.MAX_FRONTMATTER_VALUES:,} values, aliases expanded"


class StrictHandler(YAMLHandler):
    """Gives a value a type only if nothing is lost. YAML 1.1 reads `0010` as 8, `no` as false and `1.10` as 1.1."""

    def load(self, fm: str, **kwargs: object) -> Any:
        """Return a Frontmatter, or raise FrontmatterError."""
        if len(fm) > limits.MAX_FRONTMATTER_CHARACTERS:
            raise FrontmatterError("limit", _TOO_LONG)
        try:
            return _Reader(fm).read()
        except yaml.MarkedYAMLError as error:
            raise _convert_error(error) from None
        except yaml.reader.ReaderError as error:
            line = fm.encode()[: error.position].count(b"\n")
            raise FrontmatterError("syntax", "a control character is not allowed here", line) from None


HANDLER = StrictHandler()


def _convert_error(error: yaml.MarkedYAMLError) -> FrontmatterError:
    message = error.problem or "not valid YAML"
    if "nesting depth" in message:  # libyaml's own limit, which it meets while it looks ahead
        return FrontmatterError("limit", _TOO_DEEP)

    # After an unclosed quote or bracket the parser gives up further down, so point at what it was reading.
    mark = error.problem_mark
    if error.context_mark and "while parsing a block" not in (error.context or ""):
        mark = error.context_mark
    if mark is None:
        return FrontmatterError("syntax", message)
    return FrontmatterError("syntax", message, mark.line, mark.column)


class _Reader:
    """Builds values from libyaml's events. PyYAML's own loaders bound neither depth nor aliases."""

    def __init__(self, source: str) -> None:
        self._events = _events_of(source)
        self._anchors: dict[str, tuple[Any, int]] = {}  # each anchor's value, and how many values that holds
        self._value_count = 0
        self._last_end: Any = None  # where the last value ended
        self._keys: list[Key] = []
        self._duplicates: list[DuplicateKey] = []

    def read(self) -> Frontmatter:
        data = None
        for event in self._events:
            if type(event) is yaml.DocumentStartEvent:
                data = self._read_value(next(self._events), depth=0)
        return Frontmatter(data, self._keys, self._duplicates)

    def _read_value(self, event: Any, depth: int, is_key: bool = False) -> Any:
        """Read the value that starts with `event`. `depth` is the number of lists and mappings around it."""
        count_before = self._value_count
        self._value_count += 1
        if count_before >= limits.MAX_FRONTMATTER_VALUES:
            raise FrontmatterError("limit", _TOO_MANY_VALUES, event.start_mark.line)

        event_type = type(event)
        if event_type is yaml.ScalarEvent:
            self._last_end = event.end_mark
            value = event.value
            if not (is_key or event.style or event.tag):
                value = _typed(value)
        elif event_type is yaml.AliasEvent:
            return self._read_alias(event, depth)
        elif depth == limits.MAX_FRONTMATTER_DEPTH:
            raise FrontmatterError("limit", _TOO_DEEP, event.start_mark.line)
        elif event_type is yaml.MappingStartEvent:
            value = self._read_mapping(depth + 1)
        else:
            value = self._read_list(depth + 1)

        if event.anchor:
            self._anchors[event.anchor] = (value, self._value_count - count_before)
        return value

    def _read_mapping(self, depth: int) -> dict[str, Any]:
        mapping = {}
        key_lines: dict[str, int] = {}
        for event in self._events:
            if type(event) is yaml.MappingEndEvent:
                break
            name = self._read_value(event, depth, is_key=True)
            line = event.start_mark.line
            if type(name) is not str:
                raise FrontmatterError("syntax", "a key must be text", line, event.start_mark.column)
            if name in key_lines:
                self._duplicates.append(DuplicateKey(name, line, key_lines[name]))
            key_lines[name] = line

            value_event = next(self._events)
            mapping[name] = self._read_value(value_event, depth)
            if depth == 1:
                self._keys.append(Key(name, line, value_event.start_mark, self._last_end))
        self._end_collection(event)
        return mapping

    def _read_list(self, depth: int) -> list[Any]:
        items = []
        for event in self._events:
            if type(event) is yaml.SequenceEndEvent:
                break
            items.append(self._read_value(event, depth))
        self._end_collection(event)
        return items

    def _end_collection(self, event: Any) -> None:
        has_closing_bracket = event.end_mark.index > event.start_mark.index
        if has_closing_bracket:  # without one, it ends with its last value
            self._last_end = event.end_mark

    def _read_alias(self, event: Any, depth: int) -> Any:
        start = event.start_mark
        if event.anchor not in self._anchors:
            message = "a value that starts with * is read as a YAML alias"
            raise FrontmatterError("syntax", message, start.line, start.column)
        value, size = self._anchors[event.anchor]
        self._value_count += size - 1  # The alias itself is already counted.
        if self._value_count > limits.MAX_FRONTMATTER_VALUES:
            raise FrontmatterError("limit", _TOO_MANY_VALUES, start.line)
        if depth + _depth(value) > limits.MAX_FRONTMATTER_DEPTH:
            raise FrontmatterError("limit", _TOO_DEEP, start.line)
        self._last_end = event.end_mark
        return value


def _events_of(source: str) -> Iterator[Any]:
    if source.isascii() or not any(character in source for character in _FALSE_LINE_ENDS):
        parser: Any = CParser(source)
        return iter(parser.get_event, None)
    return map(_restore_false_line_ends, _events_of(source.translate(_HIDE_FALSE_LINE_ENDS)))


def _restore_false_line_ends(event: Any) -> Any:
    if type(event) is yaml.ScalarEvent:
        event.value = event.value.translate(_RESTORE_FALSE_LINE_ENDS)
    return event


def _typed(text: str) -> object:
    """Return an unquoted value as a boolean, None or a number if it is spelt exactly as one, and else as text."""
    if text in _KEYWORDS:
        return _KEYWORDS[text]
    number = _NUMBER.fullmatch(text) if text[-1].isdigit() else None
    if number is None:
        return text
    if number["decimal"] is None:
        return int(text)
    if repr(float(text)) == text:
        return float(text)
    return text


def _depth(value: object) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    if not isinstance(value, list):
        return 0
    return 1 + max(map(_depth, value), default=0)


def parse_frontmatter(source: str) -> Frontmatter:
    """Parse the YAML between a note's `---` lines, or raise FrontmatterError."""
    parsed: Frontmatter = HANDLER.load(source)
    return parsed
