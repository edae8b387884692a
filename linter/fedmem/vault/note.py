"""A note: its fields, its body, and what is wrong with its frontmatter."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from fedmem.errors import FedmemError
from fedmem.markdown.blocks import Outline, outline
from fedmem.markdown.edits import replace_span
from fedmem.markdown.frontmatter import HANDLER
from fedmem.markdown.labels import BULLET, Section, sections
from fedmem.markdown.text import decode
from fedmem.vault import layout

if TYPE_CHECKING:
    from fedmem.markdown.frontmatter import Key

_OPENING = re.compile(r"(?:[ \t]*\n)*---[ \t]*\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.MULTILINE)
_FIELD = re.compile(r"[ \t]*[\w-]+:(?:\s|\Z)")

_ITEM = r"(?:\[\[[^\[\]]*\]\]|\[[^\[\]]*\]\([^()]*\)|\([^()]*\)|[^,])+"  # up to a comma outside brackets

_OTHER_NAMES = {
    "cliente": "client",
    "projeto": "project",
    "dominio": "domain",
    "domínio": "domain",
    "escopo": "scope",
    "substitui": "supersedes",
    "supercedes": "supersedes",
}

# The fields that decide trust, scope and supersession.
GOVERNING = frozenset({"id", "status", "client", "clients", "project", "projects", "domain", "domains", "supersedes"})


class Problem(NamedTuple):
    code: str  # syntax, limit, unclosed, not-mapping, duplicate or stacked
    line: int
    column: int
    message: str
    other_line: int = 0


@lru_cache(maxsize=1024)
def field_key(name: str) -> str:
    """`Approved-By`, `approved by` and `approved_by` are one field. So are `client` and `cliente`."""
    key = name.strip().lower().replace("-", "_").replace(" ", "_")
    return _OTHER_NAMES.get(key, key)


class Header:
    """A note's fields, under their `field_key`. Enough to tell its trust and scope, and small enough to cache."""

    def __init__(self, path: str, fields: dict[str, Any], places: dict[str, tuple[int, int]], parsed_ok: bool) -> None:
        self.path = path
        self.fields = fields
        self.places = places
        self.parsed_ok = parsed_ok  # False if some field may not have been read: such a note is never served

    def get(self, key: str) -> str | None:
        """A field as text. Of a list, its only item."""
        value = self.fields.get(key)
        if type(value) is list:
            items = self.items(key)
            return items[0] if len(items) == 1 else None
        return None if value is None or type(value) is dict else str(value).strip() or None

    def items(self, key: str) -> list[str]:
        """A field as a list, whether it was written as one or as comma-separated text."""
        value = self.fields.get(key)
        if value is None:
            return []
        if type(value) is list:
            found = _flatten(value)
        else:
            found = re.findall(_ITEM, str(value)) if "," in str(value) else [str(value)]
        return [text for item in found if (text := item.strip())]

    def place(self, key: str) -> tuple[int, int]:
        """The line and column of a field's value; the top of the file if it is missing."""
        return self.places.get(key, (1, 1))


class Note(Header):
    """`text` is the whole note as `text.decode` gives it. Parsing never raises; see `problems`."""

    def __init__(self, path: str, text: str) -> None:
        super().__init__(path, {}, {}, True)
        self.text = self.body = text
        self.kind = layout.kind_of(path)
        self.meta: dict[str, Any] = {}  # the frontmatter as written
        self.keys: list[Key] = []
        self.problems: list[Problem] = []
        self.yaml_line = 0  # the first line inside the frontmatter; 0 if there is none
        self.body_line = 1
        self.labelled = False  # the fields come from `Label: value` lines
        if opening := _OPENING.match(text):
            self._read_frontmatter(opening.end())
        if self.kind == "skill" and type(self.fields.get("metadata")) is dict:
            for name, value in self.fields["metadata"].items():  # where SKILL.md keeps a vault's own fields
                self.fields.setdefault(field_key(name), value)
                self.places.setdefault(field_key(name), self.places["metadata"])
        elif self.kind in LABELLED_KINDS and not self.problems and self.fields.keys().isdisjoint(("status", "domains")):
            self._read_labels()
        self.parsed_ok = not self.problems

    @classmethod
    def from_parts(cls, path: str, fields: dict[str, Any], body: str, text: str | None = None) -> "Note":
        """Build a note from fields that are already read, without parsing anything. `text` defaults to `body`."""
        note = cls(path, "")
        note.fields = fields
        note.body = body
        note.text = body if text is None else text
        return note

    @cached_property
    def outline(self) -> Outline:
        return outline(self.body)

    @property
    def title(self) -> str:
        first = next((text for _, level, text in self.outline.headings[:1] if level == 1), None)
        return self.get("title") or first or layout.stem(self.path)

    def _read_frontmatter(self, start: int) -> None:
        from fedmem.markdown.frontmatter import HANDLER, YamlFault

        first = self.text.count("\n", 0, start) + 1
        closing = _CLOSING.search(self.text, start)
        if closing is None:
            if _FIELD.match(self.text[start : start + 200].lstrip("\n")):  # otherwise it is a horizontal rule
                self.problems.append(Problem("unclosed", first - 1, 1, "the frontmatter is never closed"))
            return
        self.yaml_line, self.body = first, self.text[closing.end() :]
        self.body_line = self.text.count("\n", 0, closing.start()) + 2
        try:
            data, self.keys, duplicates = HANDLER.load(self.text[start : closing.start()])
        except YamlFault as fault:
            line = min(first + fault.line, self.body_line - 2)
            self.problems.append(Problem(fault.code, max(line, 1), fault.column + 1, fault.message))
            return
        if type(data) is dict:
            self.meta = data
            self._read_fields(duplicates)
        elif data is not None:
            self.problems.append(Problem("not-mapping", first, 1, "the frontmatter is not a set of `key: value` lines"))
        second = _OPENING.match(self.body)
        if second and _FIELD.match(self.body, second.end()) and _CLOSING.search(self.body, second.end()):
            line = self.body_line + self.body.count("\n", 0, second.end()) - 1
            self.problems.append(Problem("stacked", line, 1, "a second frontmatter block is read as body text"))

    def _read_fields(self, duplicates: list[tuple[str, int, int]]) -> None:
        first = self.yaml_line
        for key in self.keys:
            name = field_key(key.name)
            if name in GOVERNING and self.fields.get(name, self.meta[key.name]) != self.meta[key.name]:
                duplicates.append((key.name, key.line, self.places[name][0] - first))  # `Status` beside `status`
            self.fields[name] = self.meta[key.name]
            self.places[name] = (first + key.line, key.start[1] + 1 if key.start[0] == key.line else 1)
        for name, line, earlier in duplicates:
            message = f"`{name}` is set twice, on lines {first + earlier} and {first + line}"
            self.problems.append(Problem("duplicate", first + line, 1, message, first + earlier))

    def _read_labels(self) -> None:
        for name, value, place in labelled_fields(self.kind, self.body, self.body_line):
            if name not in self.fields:
                self.fields[name], self.places[name] = value, place
                self.labelled = self.labelled or name == "status"


def _flatten(values: list[Any]) -> list[str]:
    return [
        text
        for value in values
        if value is not None
        for text in (_flatten(value) if type(value) is list else [str(value)])
    ]


def set_field(path: str, data: bytes, name: str, value: object) -> bytes:
    """Set one top-level field, or the plain label that stands for it."""
    try:
        note = Note(path, decode(data))
    except UnicodeDecodeError:
        raise FedmemError(f"{path} is not UTF-8, so it was left as it is", "Save it as UTF-8.") from None
    if not note.parsed_ok:
        raise FedmemError(f"{path} was left as it is: {note.problems[0].message}", f"Run `fedmem lint {path}`.")
    written = HANDLER.export({name: value})
    shown = written.partition(":")[2]
    first = note.yaml_line
    for key in note.keys:
        if field_key(key.name) == field_key(name):
            row = note.text.split("\n")[first + key.line - 1]
            inline = key.start[0] == key.line and key.start != key.end
            start = (first + key.line, key.start[1] + 1 if inline else row.index(":") + 2)
            end = (first + key.end[0], key.end[1] + 1)
            tail = "\n" if key.end[1] == 0 else ""  # a block scalar takes its line end with it
            return replace_span(data, start, max(start, end), (shown.lstrip(" ") if inline else shown) + tail)
    if note.labelled and (old := note.fields.get(field_key(name))):
        line, column = note.place(field_key(name))
        return replace_span(data, (line, column), (line, column + len(old)), shown.strip(" []"))
    if first:
        return replace_span(data, (note.body_line - 1, 1), (note.body_line - 1, 1), written + "\n")
    return replace_span(data, (1, 1), (1, 1), f"---\n{written}\n---\n")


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
