"""Editing JSON text in place. It may have comments and trailing commas.

The standard parser is given a copy in which those are replaced by spaces, so offsets are the same in both.
"""

import json
import re
from typing import Any, NamedTuple

from fedmem.connect.routes import Route

BLANK = "{}\n"

_STRING = r'"(?:[^"\\]++|\\.)*+"'
# These two match strings as well, in group 1, so that nothing inside a string is taken for a comment or a comma.
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*(?s:.*?)\*/")
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")
_TOKEN_START = re.compile(r"[^\s,:]")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    """A member of an object or an item of an array, with its offsets in the text."""

    key: str | int
    start: int
    value_start: int
    end: int


def load(text: str) -> Any:
    uncommented = _blank_out(_COMMENT, text)
    strict = _blank_out(_TRAILING_COMMA, uncommented)
    if not strict.strip():
        return None
    return json.loads(strict)


def insert(text: str, route: Route, key: str | None, value: object) -> str:
    if load(text) is None:
        if text.strip():  # it holds only comments
            text += "\n"
        text += BLANK
    uncommented = _blank_out(_COMMENT, text)
    opening = _value_start(uncommented, route)

    if uncommented.startswith("null", opening):
        container = [value] if key is None else {key: value}
        return text[:opening] + json.dumps(container) + text[opening + len("null") :]

    members, closing = _members(uncommented, opening)
    label = "" if key is None else f"{json.dumps(key)}: "
    last_end = members[-1].end if members else opening + 1
    if members and "\n" not in text[opening:closing]:  # a container on one line stays on one line
        return f"{text[:last_end]}, {label}{json.dumps(value, ensure_ascii=False)}{text[last_end:]}"

    step = _indent_step(uncommented)
    outer_indent = _indent_at(text, opening)
    inner_indent = _indent_at(text, members[-1].start) if members else outer_indent + step
    new_lines = f"\n{label}{json.dumps(value, indent=step, ensure_ascii=False)}"
    new_lines = new_lines.replace("\n", "\n" + inner_indent)

    # The comma goes straight after the last member, and the new member goes after any comments that follow it.
    needs_comma = bool(members) and "," not in uncommented[last_end:closing]
    comma = "," if needs_comma else ""
    comments_end = len(text[:closing].rstrip())
    if "\n" not in text[comments_end:closing]:
        new_lines += "\n" + outer_indent
    return text[:last_end] + comma + text[last_end:comments_end] + new_lines + text[comments_end:]


def remove(text: str, route: Route) -> str:
    uncommented = _blank_out(_COMMENT, text)
    members, closing = _members(uncommented, _value_start(uncommented, route[:-1]))
    index = _index_of(members, route[-1])
    member = members[index]

    start = len(text[: member.start].rstrip(" \t"))
    has_own_line = text[start - 1] == "\n" and text.startswith(("\n", "\r\n", ",\n", ",\r\n"), member.end)
    if has_own_line:
        start -= 1
    cuts = [(start, member.end)]

    # Its own comma goes with it, or else the one before it. The comments around it stay.
    comma = uncommented.find(",", member.end, closing)
    if comma < 0 and index > 0:
        comma = uncommented.index(",", members[index - 1].end)
    if comma >= 0:
        cuts.append((comma, comma + 1))

    for cut_start, cut_end in sorted(cuts, reverse=True):
        text = text[:cut_start] + text[cut_end:]
    return text


def _blank_out(pattern: re.Pattern[str], text: str) -> str:
    """Replace each match that is not a string with spaces, keeping its line breaks."""
    return pattern.sub(lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)


def _value_start(uncommented: str, route: Route) -> int:
    """Return the offset of the value at `route`."""
    offset = _next_token(uncommented, 0)
    for key in route:
        members, _ = _members(uncommented, offset)
        offset = members[_index_of(members, key)].value_start
    return offset


def _members(uncommented: str, opening: int) -> tuple[list[_Member], int]:
    """Return the members inside the bracket at `opening`, and the offset of the bracket that closes it."""
    strict = _blank_out(_TRAILING_COMMA, uncommented)
    is_object = strict[opening] == "{"
    members: list[_Member] = []
    start = _next_token(strict, opening + 1)
    while strict[start] not in "]}":
        if is_object:
            key, key_end = _DECODER.raw_decode(strict, start)
            value_start = _next_token(strict, key_end)
        else:
            key = len(members)
            value_start = start
        _, end = _DECODER.raw_decode(strict, value_start)
        members.append(_Member(key=key, start=start, value_start=value_start, end=end))
        start = _next_token(strict, end)
    return members, start


def _index_of(members: list[_Member], key: str | int) -> int:
    """Return the index of the last member with this key, which is the one that a parser keeps."""
    return max(index for index, member in enumerate(members) if member.key == key)


def _next_token(text: str, offset: int) -> int:
    match = _TOKEN_START.search(text, offset)
    assert match
    return match.start()


def _indent_step(uncommented: str) -> str:
    """Return the indentation that the file uses for one level."""
    match = re.search(r'\n([ \t]+)"', uncommented)
    return match[1] if match else "  "


def _indent_at(text: str, offset: int) -> str:
    """Return the indentation of the line that holds `offset`."""
    line_start = text.rfind("\n", 0, offset) + 1
    line = text[line_start:offset]
    return line.removesuffix(line.lstrip(" \t"))
