"""Editing YAML text at the offsets that PyYAML reports, so that no other line is rewritten."""

import json
import re
import sys
import textwrap
from typing import Any, NamedTuple

import yaml

from fedmem.connect.routes import Route

BLANK = ""


class _Member(NamedTuple):
    """The PyYAML nodes of a mapping's entry or of a list's item."""

    key: Any  # None for a list's item, and for the whole document
    value: Any


def load(text: str) -> Any:
    try:
        return yaml.safe_load(text)
    except yaml.MarkedYAMLError as error:
        # PyYAML's own message quotes the file, which may contain API keys.
        message = str(error.problem)
        if error.problem_mark:
            message += f": line {error.problem_mark.line + 1}"
        raise ValueError(message) from None
    except yaml.YAMLError:
        raise ValueError("it holds a character that YAML does not allow") from None


def insert(text: str, route: Route, key: str | None, value: object) -> str:
    content = [value] if key is None else {key: value}
    if load(text) is None:
        return _insert_block(text, len(text), content, column=0)

    container = _member_at(text, route)
    node = container.value
    if _is_block(node):
        return _insert_block(text, _next_line_start(text, node), content, column=_member_column(text, node))

    inline = json.dumps(content, ensure_ascii=False)
    if isinstance(node, yaml.CollectionNode) and node.value:  # it is written in brackets, and has members
        last_end = _members(node)[-1].value.end_mark.index
        without_brackets = inline[1:-1]
        return f"{text[:last_end]}, {without_brackets}{text[last_end:]}"

    # The value is empty, as in `hooks: {}`. It becomes a block, unless it has no key or is itself inside brackets.
    before = text[: node.start_mark.index]
    after = text[node.end_mark.index :]
    if container.key is None or _member_at(text, route[:-1]).value.flow_style:
        return before + inline + after
    text = before.rstrip(" ") + after
    column = container.key.start_mark.column + 2
    return _insert_block(text, _next_line_start(text, container.key), content, column=column)


def remove(text: str, route: Route) -> str:
    container = _member_at(text, route[:-1])
    member = _member_at(text, route)
    start = (member.key or member.value).start_mark.index
    if _is_block(container.value):
        return text[: _line_start(text, start)] + text[_next_line_start(text, member.value) :]

    # Inside brackets, its own comma goes with it, or else the one before it.
    before = text[:start]
    after = text[member.value.end_mark.index :]
    comma = re.match(r"\s*,\s*", after)
    if comma:
        return before + after[comma.end() :]
    return before.rstrip().removesuffix(",") + after


def _is_block(node: Any) -> bool:
    """Return whether a node is a mapping or a list that is written without brackets."""
    return isinstance(node, yaml.CollectionNode) and not node.flow_style


def _members(node: Any) -> list[_Member]:
    if isinstance(node, yaml.MappingNode):
        return [_Member(key, value) for key, value in node.value]
    return [_Member(None, item) for item in node.value]


def _member_at(text: str, route: Route) -> _Member:
    current = _Member(None, yaml.compose(text, yaml.SafeLoader))
    for step in route:
        members = {}
        for index, member in enumerate(_members(current.value)):
            name = member.key.value if member.key else index
            members[name] = member
        if step not in members:
            raise ValueError(f"`{step}` comes from a merge key (`<<`)")
        current = members[step]
    return current


def _member_column(text: str, block: Any) -> int:
    """Return the column at which a block's keys or dashes stand."""
    first = _members(block)[0]
    start: int = first.key.start_mark.index if first.key else text.rindex("-", 0, first.value.start_mark.index)
    return start - _line_start(text, start)


def _line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def _next_line_start(text: str, node: Any) -> int:
    """Return the offset of the line after a node."""
    # A block's own end lies past the comments that follow it, so use the end of its last member.
    while _is_block(node):
        last = _members(node)[-1]
        is_alias = last.key and last.value.start_mark.index < last.key.start_mark.index  # its value is further up
        node = last.key if is_alias else last.value
    line_end = text.find("\n", node.end_mark.index - 1)
    if line_end < 0:
        return len(text)
    return line_end + 1


def _insert_block(text: str, offset: int, content: object, *, column: int) -> str:
    block = yaml.safe_dump(content, sort_keys=False, allow_unicode=True, width=sys.maxsize)
    before = text[:offset]
    if before and not before.endswith("\n"):
        before += "\n"
    return before + textwrap.indent(block, " " * column) + text[offset:]
