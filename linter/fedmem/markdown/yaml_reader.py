"""A strict python-frontmatter handler: values keep their spelling, and every error has a position."""

import re
from typing import Any

import yaml
from frontmatter.default_handlers import YAMLHandler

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
            return _Builder().build(fm)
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


class _Collection:
    """A list or mapping that is still being read."""

    def __init__(self, value: Any, event: Any, values_before: int) -> None:
        self.value = value
        self.is_mapping = type(value) is dict
        self.anchor = event.anchor
        self.start = event.start_mark
        self.values_before = values_before
        self.key: str | None = None  # the key that is waiting for its value
        self.key_lines: dict[str, int] = {}


class _Builder:
    """Builds values from libyaml's events, without recursion, so that depth and aliases can be bounded."""

    def __init__(self) -> None:
        self.stack: list[_Collection] = []
        self.anchors: dict[str, tuple[Any, int]] = {}  # each anchor's value, and how many values that holds
        self.value_count = 0
        self.data: Any = None
        self.keys: list[Key] = []
        self.duplicates: list[DuplicateKey] = []
        self.last_end: Any = None  # where the last value ended

    def build(self, source: str) -> Frontmatter:
        has_false_line_ends = not source.isascii() and any(character in source for character in _FALSE_LINE_ENDS)
        if has_false_line_ends:
            source = source.translate(_HIDE_FALSE_LINE_ENDS)

        parser: Any = yaml.CBaseLoader(source)
        for event in iter(parser.get_event, None):
            event_type: object = type(event)
            if event_type is yaml.ScalarEvent:
                if has_false_line_ends:
                    event.value = event.value.translate(_RESTORE_FALSE_LINE_ENDS)
                self._read_scalar(event)
            elif event_type is yaml.MappingStartEvent:
                self._open({}, event)
            elif event_type is yaml.SequenceStartEvent:
                self._open([], event)
            elif event_type is yaml.MappingEndEvent or event_type is yaml.SequenceEndEvent:
                self._close(event)
            elif event_type is yaml.AliasEvent:
                self._read_alias(event)
        return Frontmatter(self.data, self.keys, self.duplicates)

    def _read_scalar(self, event: Any) -> None:
        self.value_count += 1
        self.last_end = event.end_mark
        parent = self.stack[-1] if self.stack else None
        is_key = parent is not None and parent.is_mapping and parent.key is None
        value = event.value
        if not (is_key or event.style or event.tag):
            value = _typed(value)
        self._add(value, event.start_mark, event.anchor, 1)

    def _open(self, value: Any, event: Any) -> None:
        if len(self.stack) == limits.MAX_FRONTMATTER_DEPTH:
            raise FrontmatterError("limit", _TOO_DEEP, event.start_mark.line)
        self.stack.append(_Collection(value, event, self.value_count))
        self.value_count += 1

    def _close(self, event: Any) -> None:
        collection = self.stack.pop()
        has_closing_bracket = event.end_mark.index > event.start_mark.index
        if has_closing_bracket:  # without one, it ends with its last value
            self.last_end = event.end_mark
        size = self.value_count - collection.values_before
        self._add(collection.value, collection.start, collection.anchor, size)

    def _read_alias(self, event: Any) -> None:
        start = event.start_mark
        if event.anchor not in self.anchors:
            message = "a value that starts with * is read as a YAML alias"
            raise FrontmatterError("syntax", message, start.line, start.column)
        value, size = self.anchors[event.anchor]
        self.value_count += size
        if len(self.stack) + _depth(value) > limits.MAX_FRONTMATTER_DEPTH:
            raise FrontmatterError("limit", _TOO_DEEP, start.line)
        self.last_end = event.end_mark
        self._add(value, start, None, size)

    def _add(self, value: Any, start: Any, anchor: str | None, size: int) -> None:
        """Put a finished value into the collection that is open."""
        if self.value_count > limits.MAX_FRONTMATTER_VALUES:
            raise FrontmatterError("limit", _TOO_MANY_VALUES, start.line)
        if anchor:
            self.anchors[anchor] = (value, size)
        if not self.stack:
            self.data = value
            return

        parent = self.stack[-1]
        if not parent.is_mapping:
            parent.value.append(value)
        elif parent.key is None:
            self._add_key(parent, value, start)
        else:
            parent.value[parent.key] = value
            if len(self.stack) == 1:
                self.keys.append(Key(parent.key, parent.key_lines[parent.key], start, self.last_end))
            parent.key = None

    def _add_key(self, mapping: _Collection, name: object, start: Any) -> None:
        if type(name) is not str:
            raise FrontmatterError("syntax", "a key must be text", start.line, start.column)
        if name in mapping.key_lines:
            self.duplicates.append(DuplicateKey(name, start.line, mapping.key_lines[name]))
        mapping.key_lines[name] = start.line
        mapping.key = name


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
