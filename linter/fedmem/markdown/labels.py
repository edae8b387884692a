"""Sections that start with a label: `Label: value`, a bold label, or a heading."""

import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from fedmem.markdown.blocks import line_item, outline

_HEADING_LABEL = re.compile(r" {0,3}#{1,6} +[*_]*(?P<label>[^:\n*]{1,40})[*_]*(?::[*_]*|$)")
_PLAIN_LABEL = re.compile(r" {0,3}[*_]{0,2}(?P<label>[^\W\d_][\w /-]{0,39})[*_]{0,2}:(?:[*_]{2})?")
_HEADING_MARKS = re.compile(r"(#{1,6}) ")
_PLAIN_LABEL_LEVEL = 2  # a plain label counts as a `##` heading


class Row(NamedTuple):
    """A line of a section, or what follows the label on the label's own line."""

    line: int
    column: int
    text: str


class Section(NamedTuple):
    line: int
    is_heading: bool
    rows: list[Row]

    @property
    def text(self) -> str:
        return "\n".join(row.text for row in self.rows).strip()


def label_key(label: str) -> str:
    """Return the form in which labels are compared: `confidence/validity` for `Confidence / validity`.

    Accents are dropped too, so `Revisão` is `revisao`.
    """
    unaccented = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode()
    words = unaccented.lower().replace("_", " ").replace("-", " ").split()
    return " ".join(words).replace(" / ", "/")


def sections(body: str, first_line: int, labels: Mapping[str, str], *, bullets: bool = False) -> dict[str, Section]:
    """Split `body` at the labels, which map each `label_key` to a section's name. Code and comments hold no labels.

    A section runs to the next label, or to a heading that is not below its own. A repeated label continues its
    section. With `bullets`, a label may also open an item of a list at the top of the body.
    """
    found: dict[str, Section] = {}
    current: Section | None = None
    current_level = 0
    lines = zip(outline(body).prose.split("\n"), body.split("\n"), strict=True)

    for number, (visible, written) in enumerate(lines, first_line):
        heading_level = _heading_level(visible)
        plain_label = _PLAIN_LABEL.match(visible)
        if heading_level > 1 or plain_label:
            bullets = False  # the top of the body is over

        label = plain_label or _HEADING_LABEL.match(visible)
        if label is None and bullets:
            label = _label_in_bullet(visible)
        name = labels.get(label_key(label["label"])) if label else None

        if label and name:
            current = found.setdefault(name, Section(number, is_heading=heading_level > 0, rows=[]))
            current_level = heading_level or _PLAIN_LABEL_LEVEL
            current.rows.append(Row(number, label.end() + 1, written[label.end() :]))
        elif 0 < heading_level <= current_level:
            current = None
        elif current is not None:
            current.rows.append(Row(number, 1, written))
    return found


def _heading_level(line: str) -> int:
    marks = _HEADING_MARKS.match(line)
    return len(marks[1]) if marks else 0


def _label_in_bullet(line: str) -> re.Match[str] | None:
    """Match a label after a plain bullet. Numbered steps, tasks and deeply indented bullets hold no labels."""
    if ":" not in line:
        return None
    item = line_item(line)
    if item is None or line[: item.start] not in ("", " ", "  ", "   "):
        return None
    marker = line[item.start : item.content_start].strip()
    if len(marker) > 1:
        return None
    return _PLAIN_LABEL.match(line, item.content_start)
