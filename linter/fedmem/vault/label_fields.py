"""The fields of a decision or project that is written with `Label: value` lines and no frontmatter."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fedmem.markdown.blocks import line_item
from fedmem.markdown.labels import Row, Section, sections
from fedmem.markdown.text import Position

# For each kind of note, the field that each label stands for.
_LABELS = {
    "decision": {
        "id": "id",
        "date": "date",
        "data": "date",
        "status": "status",
        "estado": "status",
        "owner": "owner",
        "scope": "scope",
        "escopo": "scope",
        "domain": "domain",
        "dominio": "domain",
        "project": "project",
        "projeto": "project",
        "client": "client",
        "cliente": "client",
        "supersedes": "supersedes",
        "supercedes": "supersedes",
        "substitui": "supersedes",
        "superseded by": "superseded_by",
    },
    "project": {
        "client": "client",
        "cliente": "client",
        "relevant domains": "domains",
        "dominios relevantes": "domains",
        "relevant context packs": "packs",
    },
}
LABELLED_KINDS = frozenset(_LABELS)

_SINGLE_VALUE_FIELDS = ("id", "date", "status", "owner")
_NO_VALUE = r"(?i)\W*(?:(?:none|n/a|nenhuma?)\b.*)?|\[[^\[\]]* [^\[\]]*\]"  # the last is a template's [placeholder]
_REMARK = r"(?<!\]) *\([^()]*\)"  # parentheses, unless they hold a Markdown link's destination


class LabelledField(NamedTuple):
    name: str
    value: str  # several values are joined by commas
    position: Position


def labelled_fields(kind: str, body: str, first_line: int) -> Iterator[LabelledField]:
    """Yield each field that has a label and a value."""
    for name, section in sections(body, first_line, _LABELS[kind], bullets=True).items():
        rows = _value_rows(section)
        if not rows:
            continue
        first = rows[0]

        value = first.text.strip()
        if name not in _SINGLE_VALUE_FIELDS:
            value = ", ".join(_list_value(row.text) for row in rows)
        if kind == "project" and name != "client":
            value = re.sub(r" (?:and|e) ", ", ", value)

        if not re.fullmatch(_NO_VALUE, value):
            indent = len(first.text) - len(first.text.lstrip())
            yield LabelledField(name, value, (first.line, first.column + indent))


def _value_rows(section: Section) -> list[Row]:
    """Return the rest of the label's line, or else the list below it, or else a heading's next line of text."""
    rows = [row for row in section.rows if row.text.strip()]
    if not rows:
        return []
    if rows[0].line == section.line:
        return [rows[0]]

    bullets = []
    for row in rows:
        if line_item(row.text) is None:
            break
        bullets.append(row)
    if not bullets and section.is_heading:
        return [rows[0]]
    return bullets


def _list_value(text: str) -> str:
    item = line_item(text)
    if item:
        text = text[item.content_start :]
    return re.sub(_REMARK, "", text).strip(" .")
