"""The fields of the guide's decisions and projects that have `Label: value` lines in place of frontmatter."""

import re
from collections.abc import Iterator

from fedmem.vault.labels import BULLET, Section, sections

_FIELDS = {  # kind -> field -> its labels
    "decision": {
        "id": "id",
        "date": "date|data",
        "status": "status|estado",
        "owner": "owner",
        "scope": "scope|escopo",
        "domain": "domain|dominio",
        "project": "project|projeto",
        "client": "client|cliente",
        "supersedes": "supersedes|supercedes|substitui",
        "superseded_by": "superseded by",
    },
    "project": {
        "client": "client|cliente",
        "domains": "relevant domains|dominios relevantes",
        "packs": "relevant context packs",
    },
}
LABELLED_KINDS = frozenset(_FIELDS)

_ONE_VALUE = ("id", "date", "status", "owner")
_NOTHING = r"(?i)\W*(?:(?:none|n/a|nenhuma?)\b.*)?|\[[^\[\]]* [^\[\]]*\]"  # the last is a template's [placeholder]
_REMARK = r"(?<!\]) *\([^()]*\)"  # not a Markdown link's destination


def labelled_fields(kind: str, body: str, first_line: int) -> Iterator[tuple[str, str, tuple[int, int]]]:
    """Each field with its value and place. A list of values is joined by commas."""
    labels = {label: name for name, names in _FIELDS[kind].items() for label in names.split("|")}
    for name, section in sections(body, first_line, labels, bullets=True).items():
        if rows := _value_rows(section):
            line, column, written = rows[0]
            value = written.strip()
            if name not in _ONE_VALUE:
                value = ", ".join(re.sub(_REMARK, "", BULLET.sub("", row, 1)).strip(" .") for _, _, row in rows)
            if kind == "project" and name != "client":
                value = re.sub(r" (?:and|e) ", ", ", value)
            if not re.fullmatch(_NOTHING, value):
                yield name, value, (line, column + len(written) - len(written.lstrip()))


def _value_rows(section: Section) -> list[tuple[int, int, str]]:
    """The rest of the label's line; or else the list below it; or else, under a heading, the next line of text."""
    filled = [row for row in section.rows if row[2].strip()]
    if not filled or filled[0][0] == section.line:
        return filled[:1]
    bullets = next((count for count, row in enumerate(filled) if not BULLET.match(row[2])), len(filled))
    return filled[: bullets or section.is_heading]
