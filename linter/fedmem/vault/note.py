"""A note: its fields, its body, and what is wrong with its frontmatter."""

import re
import sys
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple, Self

from fedmem.errors import FedmemError
from fedmem.markdown.blocks import Outline, outline
from fedmem.markdown.edits import date_if_iso, render_value, replace_span
from fedmem.markdown.frontmatter import DuplicateKey, Frontmatter, FrontmatterError, Key
from fedmem.markdown.links import split_at_commas
from fedmem.markdown.text import Position, decode, line_at, title_from
from fedmem.vault import layout, skill_templates
from fedmem.vault.label_fields import labelled_fields
from fedmem.vault.record_labels import (
    LATER_STATUS,
    OWNERSHIP_FIELDS,
    RELATION_FIELDS,
    SCOPE_IN_TEXT,
    STATUS_IN_TEXT,
    RecordField,
    record_fields,
)
from fedmem.vault.record_references import without_remarks

# The fields that decide trust, scope and supersession.
GOVERNING = frozenset(
    {"id", "status", "client", "clients", "project", "projects", "domain", "domains", "supersedes", "superseded_by"}
)

_FIELD_ALIASES = {
    "cliente": "client",
    "projeto": "project",
    "dominio": "domain",
    "domínio": "domain",
    "escopo": "scope",
    "substitui": "supersedes",
    "supercedes": "supersedes",
    "superceded_by": "superseded_by",
    "supersededby": "superseded_by",
    "replaced_by": "superseded_by",
}

_OPENING = re.compile(r"(?:[ \t]*\n)*---[ \t]*\n")
# It starts at the line end before the closing line, which is found much sooner than a `^`.
_CLOSING = re.compile(r"\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
_FIELD = re.compile(r"[ \t]*[\w-]+:(?:\s|\Z)")


class Problem(NamedTuple):
    code: str  # syntax, limit, unclosed, not-mapping, duplicate or stacked
    line: int
    column: int
    message: str
    other_line: int = 0


@lru_cache(maxsize=1024)
def field_key(name: str) -> str:
    """Return the one name of a field that has several spellings, such as `Approved-By` or `cliente`."""
    key = name.strip().lower().replace("-", "_").replace(" ", "_")
    return sys.intern(_FIELD_ALIASES.get(key, key))  # `marshal` then loads one copy for all of the cached notes.


@cache
def _yaml_reader() -> Callable[[str], Frontmatter]:
    from fedmem.markdown.yaml_reader import parse_frontmatter  # It loads yaml, which many commands never need.

    return parse_frontmatter


class Header:
    """A note's fields, under their `field_key`. It is enough to tell trust and scope, and small enough to cache."""

    def __init__(self, path: str, fields: dict[str, Any], places: dict[str, Position], parsed_ok: bool) -> None:
        self.path = path
        self.fields = fields
        self.positions = places
        self.parsed_ok = parsed_ok  # False if some field may not have been read; such a note is never served

    def get(self, key: str) -> str | None:
        """Return a field as text. A list counts only if it has exactly one item."""
        value = self.fields.get(key)
        if value is None or type(value) is dict:
            return None
        if type(value) is list:
            items = self.items(key)
            return items[0] if len(items) == 1 else None
        return str(value).strip() or None

    def items(self, key: str) -> list[str]:
        """Return a field as a list, whether it was written as one or as comma-separated text."""
        value = self.fields.get(key)
        if value is None:
            return []
        if type(value) is list:
            items = [str(item) for item in flatten(value)]
        elif "," in str(value):
            items = split_at_commas(str(value))
        else:
            items = [str(value)]
        return [item.strip() for item in items if item.strip()]

    def position(self, key: str) -> Position:
        """Return the position of a field's value, or the top of the file if the field is missing."""
        return self.positions.get(key, (1, 1))


class Note(Header):
    """A parsed note. `text` is the whole file as `decode` returns it. Parsing never raises; see `problems`."""

    def __init__(self, path: str, text: str) -> None:
        super().__init__(path, fields={}, places={}, parsed_ok=True)
        self.text = text
        self.body = text
        self.kind = layout.kind_of(path)
        self.meta: dict[str, Any] = {}  # the frontmatter, with its keys as written
        self.keys: list[Key] = []
        self.problems: list[Problem] = []
        self.yaml_line = 0  # the first line inside the frontmatter, or 0 if there is none
        self.body_line = 1
        self.labelled = False  # whether the status comes from a `Label: value` line
        self._outline: Outline | None = None

        opening = _OPENING.match(text)
        if opening:
            self._read_frontmatter(opening.end())
        if self.kind == "skill":
            self._read_skill_metadata()
        elif self.kind == "project":
            self._read_project_labels()
        elif self.kind == "decision":
            self._read_record_labels()
        self.parsed_ok = not self.problems

    @classmethod
    def from_parts(cls, path: str, fields: dict[str, Any], body: str, text: str | None = None) -> Self:
        """Build a note from fields that are already read, without parsing its body. `text` defaults to `body`."""
        note = cls(path, "")
        note.fields = fields
        note.body = body
        note.text = body if text is None else text
        note._outline = None  # Reading a decision has kept that of the empty text.
        return note

    @property
    def outline(self) -> Outline:
        if self._outline is None:
            self._outline = outline(self.body)
        return self._outline

    @property
    def title(self) -> str:
        """Return the `title` field, or else the first heading if it is of level 1, or else the file's name.

        A note that was made from a suggestion is called by its first line, so rewording it changes its title too.
        """
        title = self.get("title")
        if not title and self.get("suggestion"):
            title = title_from(self.body)
        if title:
            return title
        headings = self.outline.headings
        if headings and headings[0].level == 1 and headings[0].text:
            return headings[0].text
        return layout.stem(self.path)

    def _read_frontmatter(self, start: int) -> None:
        first_line = line_at(self.text, start)
        closing = _CLOSING.search(self.text, start - 1)
        if closing is None:
            what_follows = self.text[start : start + 200].lstrip("\n")
            if _FIELD.match(what_follows):  # otherwise the `---` is a horizontal rule
                self.problems.append(Problem("unclosed", first_line - 1, 1, "the frontmatter is never closed"))
            return

        source = self.text[start : closing.start() + 1]
        closing_line = first_line + source.count("\n")
        self.yaml_line = first_line
        self.body_line = closing_line + 1
        self.body = self.text[closing.end() :]

        if skill_templates.is_supporting_note(self.path):
            source = skill_templates.without_placeholders(self.path, source)
        try:
            frontmatter = _yaml_reader()(source)
        except FrontmatterError as error:
            line = min(first_line + error.line, closing_line - 1)
            self.problems.append(Problem(error.code, max(line, 1), error.column + 1, error.message))
            return

        self.keys = frontmatter.keys
        if type(frontmatter.data) is dict:
            self.meta = frontmatter.data
            for duplicate in frontmatter.duplicates:
                self._report_duplicate(duplicate)
            self._read_fields()
        elif frontmatter.data is not None:
            message = "the frontmatter is not a set of `key: value` lines"
            self.problems.append(Problem("not-mapping", first_line, 1, message))
        self._check_for_second_frontmatter()

    def _read_fields(self) -> None:
        for written, line, start, _ in self.keys:
            name = field_key(written)
            value = self.meta[written]
            if name in self.fields and name in GOVERNING and self.fields[name] != value:  # `Status` beside `status`
                earlier_line, _ = self.positions[name]
                self._report_duplicate(DuplicateKey(written, line, earlier_line - self.yaml_line))
            column = start.column + 1 if start.line == line else 1
            self.fields[name] = value
            self.positions[name] = (self.yaml_line + line, column)

    def _report_duplicate(self, duplicate: DuplicateKey) -> None:
        line = self.yaml_line + duplicate.line
        earlier_line = self.yaml_line + duplicate.earlier_line
        message = f"`{duplicate.name}` is set twice, on lines {earlier_line} and {line}"
        self.problems.append(Problem("duplicate", line, 1, message, other_line=earlier_line))

    def _check_for_second_frontmatter(self) -> None:
        opening = _OPENING.match(self.body)
        if opening is None:
            return
        if _FIELD.match(self.body, opening.end()) and _CLOSING.search(self.body, opening.end()):
            line = self.body_line + self.body.count("\n", 0, opening.end()) - 1
            self.problems.append(Problem("stacked", line, 1, "a second frontmatter block is read as body text"))

    def _read_skill_metadata(self) -> None:
        """Read the fields under `metadata`, which is where the SKILL.md format allows a vault's own fields."""
        metadata = self.fields.get("metadata")
        if type(metadata) is not dict:
            return
        for name, value in metadata.items():
            self.fields.setdefault(field_key(name), value)
            self.positions.setdefault(field_key(name), self.positions["metadata"])

    def _read_project_labels(self) -> None:
        """Read `Label: value` lines, unless the frontmatter is broken or already gives the main fields."""
        if self.problems or "status" in self.fields or "domains" in self.fields:
            return
        for field in labelled_fields(self.body, self.body_line):
            self.fields.setdefault(field.name, field.value)
            self.positions.setdefault(field.name, field.position)

    def _read_record_labels(self) -> None:
        """Read the fields that a decision states in its text, where its frontmatter does not give them."""
        if self.problems or (has_fedmem_fields(self) and "status" in self.fields):
            return
        stated: dict[str, list[RecordField]] = {}
        for field in record_fields(self.body, self.outline, self.body_line):
            stated.setdefault(field.name, []).append(field)
        statuses = stated.pop("status", [])[:1] + stated.pop(LATER_STATUS, [])
        statuses_in_text = stated.pop(STATUS_IN_TEXT, [])
        statuses = statuses[-1:] or statuses_in_text[:1]

        if "status" in self.fields:
            stated = {name: fields for name, fields in stated.items() if name not in (*OWNERSHIP_FIELDS, SCOPE_IN_TEXT)}
        if statuses and not self.items("status"):
            stated["status"] = statuses
            self.labelled = True
        for name, fields in stated.items():
            if self.items(name):
                continue
            values = [field.value for field in fields]
            if name in (*OWNERSHIP_FIELDS, SCOPE_IN_TEXT):
                values = [", ".join(without_remarks(value) for value in values)]
            self.fields[name] = values if name in RELATION_FIELDS and len(values) > 1 else values[0]
            self.positions[name] = fields[0].position


def has_fedmem_fields(header: Header) -> bool:
    """Return whether a decision is in the form that fedmem writes, and so is held to all of that form's rules."""
    own_fields = {"id", "domain", "owner"}.intersection(header.fields)
    return "rule_override" in header.fields or len(own_fields) >= 2


def flatten(value: object) -> list[object]:
    """Return the values in a YAML value, however deeply its lists nest. Nulls are left out."""
    if value is None:
        return []
    if not isinstance(value, list):
        return [value]
    values = []
    for item in value:
        values += flatten(item)
    return values


def set_field(path: str, data: bytes, name: str, value: object) -> bytes:
    """Set one top-level field, or the label that stands for it, and leave the rest of the file as it is."""
    try:
        note = Note(path, decode(data))
    except UnicodeDecodeError:
        raise FedmemError(f"{path} is not UTF-8, so it was left as it is", "Save it as UTF-8.") from None
    if not note.parsed_ok:
        raise FedmemError(f"{path} was left as it is: {note.problems[0].message}", f"Run `fedmem lint {path}`.")

    yaml_value = render_value(date_if_iso(value))
    for key in note.keys:
        if field_key(key.name) == field_key(name):
            return _replace_value(data, note, key, yaml_value)

    old_value = note.fields.get(field_key(name))
    if note.labelled and isinstance(old_value, str):
        line, column = note.position(field_key(name))
        plain_value = ", ".join(map(str, flatten(value)))
        end_of_line = len(note.text.split("\n")[line - 1]) + 1  # The old value may go on in the next line.
        return replace_span(data, (line, column), (line, min(column + len(old_value), end_of_line)), plain_value)

    if note.yaml_line:
        before_closing = (note.body_line - 1, 1)
        return replace_span(data, before_closing, before_closing, f"{name}: {yaml_value}\n")
    return replace_span(data, (1, 1), (1, 1), f"---\n{name}: {yaml_value}\n---\n")


def _replace_value(data: bytes, note: Note, key: Key, yaml_value: str) -> bytes:
    line = note.yaml_line + key.line
    is_empty = (key.start.line, key.start.column) == (key.end.line, key.end.column)
    value_is_beside_key = key.start.line == key.line and not is_empty
    if value_is_beside_key:
        start = (line, key.start.column + 1)
    else:
        colon = note.text.split("\n")[line - 1].index(":")
        start = (line, colon + 2)
        yaml_value = " " + yaml_value

    end = (note.yaml_line + key.end.line, key.end.column + 1)
    if key.end.column == 0:  # a block scalar takes its line end with it
        yaml_value += "\n"
    return replace_span(data, start, max(start, end), yaml_value)
