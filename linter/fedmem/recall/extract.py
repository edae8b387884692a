"""What the index keeps of one file. Secrets and control characters stop here, so none is indexed or printed."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from fedmem.guards.display import clean
from fedmem.recall.facets import facets
from fedmem.recall.tiers import abstract, outline
from fedmem.vault import layout
from fedmem.vault.links import links_in
from fedmem.vault.note import GOVERNING, Note
from fedmem.vault.snapshot import Snapshot

# These say what a note holds, so they are served with it. Other fields may name other scopes, and are not.
_SERVED_FIELDS = ("description", "summary", "tool", "symptom", "fix", "root_cause")
_NAME_FIELDS = ("id", "aliases", "alias", "tags")
_KEPT_FIELDS = GOVERNING | {
    *_SERVED_FIELDS,
    *_NAME_FIELDS,
    *("title", "type", "tag", "scope", "date", "owner", "approved_by", "rule_override", "packs"),
    *("review_date", "next_review", "max_age_days"),
}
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
    return [_extract(snapshot, path, earlier) for path in paths]


def _extract(snapshot: Snapshot, path: str, earlier: Earlier) -> Extract:
    if not layout.is_note(path):
        return Extract(True, {})
    try:
        text = snapshot.text(path)
    except OSError:
        text = None
    if text is None or "\0" in text:
        return Extract(False, {})
    note = _parsed(path, clean(text), *earlier.get(path, ("", {})))
    fields = {name: value for name, value in note.fields.items() if name in _KEPT_FIELDS}
    return _described(note, fields) if note.sound else Extract(False, fields)


def _parsed(path: str, text: str, frontmatter: str, fields: dict[str, Any]) -> Note:
    """Most edits leave the frontmatter alone, and loading YAML's parser takes longer than all the rest."""
    body = text.removeprefix(frontmatter)
    if frontmatter.endswith("\n") and body != text and not body.lstrip().startswith("---"):
        note = Note(path, "")
        note.text, note.body, note.fields = text, body, fields
        return note
    note = Note(path, text)
    if _frontmatter(note) is None:
        note.fields = {name: _cleaned(value) for name, value in note.fields.items()}
    return note


def _frontmatter(note: Note) -> str | None:
    """None if it may hold a YAML escape, which can spell a secret or a character that the file does not show."""
    written = note.text.removesuffix(note.body)
    return None if "\\" in written else written


def _described(note: Note, fields: dict[str, Any]) -> Extract:
    title = " ".join(note.title.split())[:_TITLE_CHARACTERS]
    names = [title, layout.stem(note.path), *(name for field in _NAME_FIELDS for name in note.items(field))]
    about = "".join(f"{name}: {value}\n" for name in _SERVED_FIELDS if (value := note.get(name)))
    assets = list(dict.fromkeys(link.target for link in links_in(note) if _ASSET.search(link.target)))
    texts = [title, "\n".join(dict.fromkeys(names)), abstract(note), outline(note), (about + note.body).strip("\n")]
    return Extract(True, fields, _frontmatter(note) or "", facets(note), assets, *texts)


def _cleaned(value: Any) -> Any:
    if type(value) is list:
        return [_cleaned(item) for item in value]
    return clean(value) if type(value) is str else value
