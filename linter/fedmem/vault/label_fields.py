"""The fields of a project that is written with `Label: value` lines and no frontmatter."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fedmem.markdown.blocks import line_item
from fedmem.markdown.labels import Row, Section, sections
from fedmem.markdown.text import Position
from fedmem.vault.record_references import without_remarks

# The field that each label stands for.
_LABELS = {
    "client": "client",
    "cliente": "client",
    "relevant domains": "domains",
    "dominios relevantes": "domains",
    "relevant context packs": "packs",
}
_NO_VALUE = r"(?i)\W*(?:(?:none|n/a|nenhuma?)\b.*)?|\[[^\[\]]* [^\[\]]*\]"  # the last is a template's [placeholder]


class LabelledField(NamedTuple):
    name: str
    value: str  # several values are joined by commas
    position: Position


def labelled_fields(body: str, first_line: int) -> Iterator[LabelledField]:
    """Yield each field that has a label and a value."""
    for name, section in sections(body, first_line, _LABELS, bullets=True).items():
        rows = _value_rows(section)
        if not rows:
            continue
        first = rows[0]

        value = ", ".join(_list_value(row.text) for row in rows)
        if name != "client":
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
    return without_remarks(text)
