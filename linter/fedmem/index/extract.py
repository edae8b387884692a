"""Reading what the index stores about each file. Every text is sanitised here, before it is stored."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from fedmem.index.facets import facets_of
from fedmem.index.summaries import abstract, outline
from fedmem.index.template_hints import without_hints
from fedmem.scan.sanitize import sanitize
from fedmem.vault import layout
from fedmem.vault.links import links_in
from fedmem.vault.note import GOVERNING, Note
from fedmem.vault.snapshot import Snapshot, batches

_NAME_FIELDS = ("id", "aliases", "alias", "tags")
# A plain note's fields are part of what it says, except for these, which are for fedmem or may name another scope.
_BOOKKEEPING_FIELDS = GOVERNING | {
    *_NAME_FIELDS,
    *("title", "type", "tag", "scope", "date", "owner", "approved_by", "rule_override", "packs", "superseded_by"),
    *("review_date", "review_by", "next_review", "max_age_days", "cssclasses", "confidence", "risk"),
    *("source", "source_hash", "origin_project", "suggestion", "persona", "runtime", "model", "machine"),
}
# Of any other kind of note, only these fields are served.
_DESCRIPTIVE_FIELDS = ("description", "summary", "tool", "symptom", "fix", "root_cause")
_MAX_TITLE_CHARACTERS = 200
_ASSET_EXTENSION = re.compile(r"\.(?!md$)[a-z][a-z0-9]{1,9}$", re.IGNORECASE)


class Extract(NamedTuple):
    """One row of the `notes` table. `reader.Document` describes the fields."""

    parsed_ok: bool
    fields: dict[str, Any]
    facets: str = ""
    assets: Sequence[str] = ()
    title: str = ""
    names: str = ""  # This is empty for a file that is not searched.
    abstract: str = ""
    outline: str = ""
    body: str = ""


def extract_all(snapshot: Snapshot, paths: Sequence[str]) -> list[Extract]:
    """Return an Extract for each path, in order. It is empty for an unreadable note, and for any other file."""
    extracts = {}
    for batch in batches([path for path in paths if layout.is_note(path)]):
        for note in _parse_notes(snapshot, batch):
            extracts[note.path] = _extract(note)
    for path in paths:
        if path not in extracts:
            extracts[path] = Extract(parsed_ok=not layout.is_note(path), fields={})
    return [extracts[path] for path in paths]


def _parse_notes(snapshot: Snapshot, paths: Sequence[str]) -> list[Note]:
    """Sanitise and parse each note, skipping unreadable ones."""
    snapshot.prefetch(paths)
    texts = {}
    for path in paths:
        try:
            text = snapshot.text(path)
        except OSError:
            continue
        if text is not None and "\0" not in text:
            texts[path] = sanitize(text)
    return [_parse(path, text) for path, text in texts.items()]


def _parse(path: str, text: str) -> Note:
    note = Note(path, text)
    frontmatter = note.text.removesuffix(note.body)
    if "\\" in frontmatter:  # A YAML escape can spell a secret or a character that the file does not show.
        note.fields = _sanitize_value(note.fields)
    return note


def _sanitize_value(value: Any) -> Any:
    if isinstance(value, dict):
        return {_sanitize_value(name): _sanitize_value(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_sanitize_value(item) for item in value]
    if isinstance(value, str):
        return sanitize(value)
    return value


def _extract(note: Note) -> Extract:
    if not note.parsed_ok:
        return Extract(parsed_ok=False, fields=note.fields)
    note = without_hints(note)
    title = " ".join(note.title.split())[:_MAX_TITLE_CHARACTERS]
    body = _served_fields(note) + note.body.strip("\n")
    # A new domain's README has only a title, so there is nothing to find in it yet.
    is_empty_readme = layout.stem(note.path) == "README" and body.strip() == f"# {title}"
    assets = [link.target for link in links_in(note) if _ASSET_EXTENSION.search(link.target)]
    return Extract(
        parsed_ok=True,
        fields=note.fields,
        facets=facets_of(note),
        assets=list(dict.fromkeys(assets)),
        title=title,
        names="" if is_empty_readme else _names(note, title),
        abstract=abstract(note),
        outline=outline(note),
        body=body.rstrip(),
    )


def _names(note: Note, title: str) -> str:
    names = [title, layout.stem(note.path)]
    for field in _NAME_FIELDS:
        names += note.items(field)
    return "\n".join(dict.fromkeys(names))


def _served_fields(note: Note) -> str:
    """Return the fields that are part of what a note says, as a paragraph of `name: value` lines."""
    names: Sequence[str] = _DESCRIPTIVE_FIELDS
    if note.kind == "note":
        names = [name for name in note.fields if name not in _BOOKKEEPING_FIELDS]
    lines = []
    for name in names:
        items = note.items(name)
        if items and not isinstance(note.fields[name], dict):
            lines.append(f"{name}: {', '.join(items)}\n")
    if not lines:
        return ""
    return "".join(lines) + "\n"
