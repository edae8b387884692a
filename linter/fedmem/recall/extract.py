"""What the index keeps of one file. Secrets and control characters stop here, so none is indexed or printed."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from fedmem.guards.display import clean
from fedmem.recall.facets import facets
from fedmem.recall.tidy import tidied
from fedmem.recall.tiers import abstract, outline
from fedmem.vault import layout
from fedmem.vault.links import links_in
from fedmem.vault.note import GOVERNING, Note
from fedmem.vault.snapshot import Snapshot, batches

_NAME_FIELDS = ("id", "aliases", "alias", "tags")
# A plain note's other properties are part of what it says. These are for fedmem, or may name another scope.
_BOOKKEEPING = GOVERNING | {
    *_NAME_FIELDS,
    *("title", "type", "tag", "scope", "date", "owner", "approved_by", "rule_override", "packs", "superseded_by"),
    *("review_date", "review_by", "next_review", "max_age_days", "cssclasses", "confidence", "risk"),
    *("source", "source_hash", "origin_project", "suggestion", "persona", "runtime", "model", "machine"),
}
_DESCRIBING = ("description", "summary", "tool", "symptom", "fix", "root_cause")  # served of any other kind of note
_TITLE_CHARACTERS = 200
_ASSET = re.compile(r"\.(?!md$)[a-z][a-z0-9]{1,9}$", re.IGNORECASE)

Earlier = Mapping[str, tuple[str, dict[str, Any]]]  # path -> the frontmatter and fields of its last version


class Extract(NamedTuple):
    sound: bool
    fields: dict[str, Any]
    frontmatter: str = ""
    facets: str = ""
    assets: Sequence[str] = ()
    title: str = ""
    names: str = ""  # empty for a file that is not searched
    abstract: str = ""
    outline: str = ""
    body: str = ""


def extract_all(snapshot: Snapshot, earlier: Earlier, paths: Sequence[str]) -> list[Extract]:
    notes = [path for path in paths if layout.is_note(path)]
    found = {path: each for batch in batches(notes) for path, each in _extract(snapshot, batch, earlier).items()}
    return [found.get(path) or Extract(not layout.is_note(path), {}) for path in paths]


def _extract(snapshot: Snapshot, paths: Sequence[str], earlier: Earlier) -> dict[str, Extract]:
    """Those that can be read."""
    snapshot.expect(paths)
    read = {path: text for path in paths if (text := _text(snapshot, path)) is not None and "\0" not in text}
    cleaned = {path: clean(text) for path, text in read.items()}
    notes = [_parsed(path, text, *earlier.get(path, ("", {}))) for path, text in cleaned.items()]
    for note in notes:
        _ = note.outline
    return {note.path: _described(note) if note.sound else Extract(False, note.fields) for note in notes}


def _text(snapshot: Snapshot, path: str) -> str | None:
    try:
        return snapshot.text(path)
    except OSError:
        return None


def _parsed(path: str, text: str, frontmatter: str, fields: dict[str, Any]) -> Note:
    """Most edits leave the frontmatter alone, and loading YAML's parser takes longer than all the rest."""
    body = text.removeprefix(frontmatter)
    if frontmatter.endswith("\n") and body != text and not body.lstrip().startswith("---"):
        note = Note(path, "")
        note.text, note.body, note.fields = text, body, fields
        return note
    note = Note(path, text)
    if _frontmatter(note) is None:
        note.fields = _cleaned(note.fields)
    return note


def _frontmatter(note: Note) -> str | None:
    """None if it may hold a YAML escape, which can spell a secret or a character that the file does not show."""
    written = note.text.removesuffix(note.body)
    return None if "\\" in written else written


def _described(note: Note) -> Extract:
    frontmatter, note = _frontmatter(note) or "", tidied(note)
    title = " ".join(note.title.split())[:_TITLE_CHARACTERS]
    names = [title, layout.stem(note.path), *(name for field in _NAME_FIELDS for name in note.items(field))]
    body = _properties(note) + note.body.strip("\n")
    if names[1] == "README" and body.strip() == f"# {title}":  # a new domain's: there is nothing to find yet
        names = []
    assets = list(dict.fromkeys(link.target for link in links_in(note) if _ASSET.search(link.target)))
    texts = [title, "\n".join(dict.fromkeys(names)), abstract(note), outline(note), body.rstrip()]
    return Extract(True, note.fields, frontmatter, facets(note), assets, *texts)


def _properties(note: Note) -> str:
    names = [name for name in note.fields if name not in _BOOKKEEPING] if note.kind == "note" else _DESCRIBING
    values = {name: note.items(name) for name in names if type(note.fields.get(name)) is not dict}
    rows = "".join(f"{name}: {', '.join(items)}\n" for name, items in values.items() if items)
    return rows and rows + "\n"


def _cleaned(value: Any) -> Any:
    if type(value) is dict:
        return {_cleaned(name): _cleaned(item) for name, item in value.items()}
    if type(value) is list:
        return [_cleaned(item) for item in value]
    return clean(value) if type(value) is str else value
