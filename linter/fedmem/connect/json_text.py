"""Edits to JSON, which may have comments and trailing commas. The standard parser reads a copy with those blanked."""

import json
import re
from typing import Any, NamedTuple

from fedmem.connect.additions import Route

BLANK = "{}\n"

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*(?s:.*?)\*/")
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")
_NEXT = re.compile(r"[^\s,:]")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


def load(text: str) -> Any:
    plain = _blanked(_TRAILING_COMMA, _blanked(_COMMENT, text))
    return json.loads(plain) if plain.strip() else None


def insert(text: str, route: Route, key: str | None, value: object) -> str:
    if load(text) is None:
        text += ("\n" if text.strip() else "") + BLANK
    bare, opening = _locate(text, route)
    if bare.startswith("null", opening):
        return text[:opening] + json.dumps([value] if key is None else {key: value}) + text[opening + len("null") :]
    members, closing = _members(bare, opening)
    label = "" if key is None else f"{json.dumps(key)}: "
    last = members[-1].end if members else opening + 1
    comma = "," if members and "," not in bare[last:closing] else ""
    if members and "\n" not in text[opening:closing]:
        return f"{text[:last]}, {label}{json.dumps(value, ensure_ascii=False)}{text[last:]}"
    step = match[1] if (match := re.search(r'\n([ \t]+)"', bare)) else "  "
    outer = _indent(text, opening)
    inner = _indent(text, members[-1].start) if members else outer + step
    member = f"\n{label}{json.dumps(value, indent=step, ensure_ascii=False)}".replace("\n", "\n" + inner)
    place = len(text[:closing].rstrip())  # after any comments
    tail = "" if "\n" in text[place:closing] else "\n" + outer
    return text[:last] + comma + text[last:place] + member + tail + text[place:]


def remove(text: str, route: Route) -> str:
    bare, opening = _locate(text, route[:-1])
    members, closing = _members(bare, opening)
    index = _index(members, route[-1])
    member = members[index]
    # Its own comma goes with it, or else the one before it. The comments around it stay.
    comma = bare.find(",", member.end, closing)
    if comma < 0 and index:
        comma = bare.index(",", members[index - 1].end)
    start = len(text[: member.start].rstrip(" \t"))
    if text[start - 1] == "\n" and re.match(r",?\r?\n", text[member.end : member.end + 3]):
        start -= 1
    cuts = [(start, member.end), *([(comma, comma + 1)] if comma >= 0 else [])]
    for begin, end in sorted(cuts, reverse=True):
        text = text[:begin] + text[end:]
    return text


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)


def _locate(text: str, route: Route) -> tuple[str, int]:
    """The text without its comments, and where the value at `route` starts."""
    bare = _blanked(_COMMENT, text)
    offset = _next(bare, 0)
    for key in route:
        members, _ = _members(bare, offset)
        offset = members[_index(members, key)].value
    return bare, offset


def _members(bare: str, opening: int) -> tuple[list[_Member], int]:
    """What is inside the bracket at `opening`, and where it closes."""
    plain = _blanked(_TRAILING_COMMA, bare)
    members: list[_Member] = []
    start = _next(plain, opening + 1)
    while plain[start] not in "]}":
        key, after = _DECODER.raw_decode(plain, start) if plain[opening] == "{" else (len(members), start)
        value = _next(plain, after)
        members.append(_Member(key, start, value, _DECODER.raw_decode(plain, value)[1]))
        start = _next(plain, members[-1].end)
    return members, start


def _index(members: list[_Member], key: str | int) -> int:
    return max(index for index, member in enumerate(members) if member.key == key)  # of two equal keys, the last counts


def _next(plain: str, offset: int) -> int:
    match = _NEXT.search(plain, offset)
    assert match
    return match.start()


def _indent(text: str, offset: int) -> str:
    line = text[text.rfind("\n", 0, offset) + 1 : offset]
    return line[: len(line) - len(line.lstrip(" \t"))]
