"""The guide's `Label: value` lines, plain, bold or as headings, in English and Portuguese."""

import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from fedmem.markdown.blocks import outline

_LABEL = re.compile(
    r" {0,3}(?:#{1,6} +[*_]*(?P<heading>[^:\n*]{1,40})[*_]*(?::[*_]*|$)"
    r"|(?:[-*+] +)?[*_]{0,2}(?P<plain>[^\W\d_][\w /-]{0,39})[*_]{0,2}:(?:[*_]{2})?)"
)


BULLET = re.compile(r"^\s*(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s+)?")


class Section(NamedTuple):
    line: int
    is_heading: bool
    rows: list[tuple[int, int, str]]  # line, column and text: the rest of the label's line, then the lines below

    @property
    def text(self) -> str:
        return "\n".join(row for _, _, row in self.rows).strip()


def label_key(label: str) -> str:
    """`Confidence / validity` -> `confidence/validity`; `Revisão` -> `revisao`."""
    bare = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode()
    return " ".join(bare.lower().replace("_", " ").replace("-", " ").split()).replace(" / ", "/")


def sections(body: str, first_line: int, labels: Mapping[str, str], *, bullets: bool = False) -> dict[str, Section]:
    """Split `body` at the labels, given as {label_key: name}. Code and comments hold no labels.

    A section runs to the next label, or to a heading that is not below its own; a plain label counts as `##`. A
    repeated label continues its section. With `bullets`, a label may also open an item of a list at the top.
    """
    found: dict[str, Section] = {}
    current, level = None, 0
    rows = zip(outline(body).prose.split("\n"), body.split("\n"), strict=True)
    for number, (visible, written) in enumerate(rows, first_line):
        match, is_bullet = _LABEL.match(visible), BULLET.match(visible)
        name = match and labels.get(label_key(match["heading"] or match["plain"]))
        depth = len(visible) - len(visible.lstrip("#")) if re.match(r"#{1,6} ", visible) else 0
        if depth > 1 or (match and match["plain"] and not is_bullet):
            bullets = False
        if match and name and (bullets or not is_bullet):
            current, level = found.setdefault(name, Section(number, depth > 0, [])), depth or 2
            current.rows.append((number, match.end() + 1, written[match.end() :]))
        elif 0 < depth <= level:
            current = None
        elif current is not None:
            current.rows.append((number, 1, written))
    return found
