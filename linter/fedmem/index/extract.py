"""What the index keeps of one file. Secrets and control characters are removed here, so none is indexed or printed."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from fedmem.index.filters import facets_of
from fedmem.index.summaries import abstract, outline
from fedmem.markdown.blocks import Heading, Span
from fedmem.markdown.drawings import canvas_words, excalidraw_words, is_canvas
from fedmem.scan.sanitize import sanitize
from fedmem.vault import layout
from fedmem.vault.links import links_in
from fedmem.vault.mentions import is_media
from fedmem.vault.note import GOVERNING, Note
from fedmem.vault.record_paths import is_in_place
from fedmem.vault.snapshot import Snapshot, batches

_NAME_FIELDS = ("id", "aliases", "alias", "tags")
# A plain note's fields are part of what it says, except for these, which are for fedmem or may name another scope.
_BOOKKEEPING_FIELDS = GOVERNING | {
    *_NAME_FIELDS,
    *("title", "type", "tag", "scope", "date", "owner", "approved_by", "rule_override", "packs"),
    *(
        "review_date",
        "review_by",
        "next_review",
        "max_age_days",
        "cssclasses",
        "excalidraw_plugin",
        "shared",
        "confidence",
        "risk",
    ),
    *("source", "source_hash", "origin_project", "suggestion", "persona", "runtime", "model", "machine"),
}
# Of any other kind of note, only these fields are served.
_DESCRIPTIVE_FIELDS = ("description", "summary", "tool", "symptom", "fix", "root_cause")
# An agent can commit to a code repository, so nothing there may pass for the person's preference or override a rule.
_VAULT_ONLY_FIELDS = ("type", "rule_override")
_MAX_TITLE_CHARACTERS = 200
_ASSET_EXTENSION = re.compile(r"\.(?!md$)[a-z][a-z0-9]{1,9}$", re.IGNORECASE)
# Only a closed comment on lines of its own is a hint. One within a line may be part of what the line says.
_COMMENT = re.compile(r"^ {0,3}<!--(?:(?!<!--|-->).)*-->[ \t]*(?:\n|\Z)", re.MULTILINE | re.DOTALL)
# Any other heading may say something even if there is no text under it.
_TEMPLATE_HEADINGS = frozenset(
    {
        "Company Rules",
        "Consequences",
        "Constraints",
        "Context",
        "Decision",
        "Dev Rules",
        "Goal",
        "How they work",
        "Limits",
        "Open questions",
        "Reason",
        "Scope",
        "Stack and constraints",
        "Status",
        "Steps",
        "When to use it",
        "Who they are",
    }
)


class Extract(NamedTuple):
    """One row of the `notes` table. `documents.Document` describes the fields."""

    parsed_ok: bool
    fields: dict[str, Any]
    facets: str = ""
    assets: Sequence[str] = ()
    title: str = ""
    names: str = ""  # This is empty for a file that is not searched.
    abstract: str = ""
    outline: str = ""
    body: str = ""
    source: str = ""  # The whole text, with its comments. It is never served, only checked for clients' names.


def extract_all(snapshot: Snapshot, paths: Sequence[str]) -> list[Extract]:
    """Return an Extract for each path, in order. Of an unreadable note or any other file, it holds little."""
    extracts = {}
    for batch in batches([path for path in paths if layout.is_note(path)]):
        for note in _parse_notes(snapshot, batch):
            extracts[note.path] = _extract(note)
    for path in paths:
        if path not in extracts:
            extracts[path] = _extract_other(path, _asset_text(snapshot, path))
    return [extracts[path] for path in paths]


def load_parsers() -> None:
    """Load what reading a changed note needs, which takes much longer than the reading does."""
    _extract(_parse("note.md", sanitize("---\ntitle: Title\n---\n# Title\n")))


def _extract_other(path: str, text: str) -> Extract:
    words = sanitize(canvas_words(text)) if is_canvas(path) else ""
    if not words:
        # Only documents are served in place, so any other file there is one in a format that is not read.
        return Extract(parsed_ok=not layout.is_note(path) and not is_in_place(path), fields={}, source=text)
    title = layout.stem(path).rpartition(".")[0]
    return _extract(Note.from_parts(path, {"title": title}, words))._replace(source=f"{text}\n{words}")


def _asset_text(snapshot: Snapshot, path: str) -> str:
    """Return the text of a script or the like, which a skill's copy and the sandbox hand to an agent."""
    if layout.is_note(path) or is_media(path) or is_in_place(path):
        return ""
    try:
        return sanitize(snapshot.text(path) or "")
    except OSError:
        return ""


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
    if is_in_place(path):
        note.fields = {name: value for name, value in note.fields.items() if name not in _VAULT_ONLY_FIELDS}
    frontmatter = note.text.removesuffix(note.body)
    if "\\" in frontmatter:  # A YAML escape can spell a secret or a character that the file does not show.
        fields = _sanitize_value(note.fields)
        if fields != note.fields:
            note.fields = fields
            note.text = "".join(f"{name}: {value}\n" for name, value in fields.items()) + note.body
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
    source = note.text
    note = _without_hints(note)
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
        source=source,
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


def _without_hints(note: Note) -> Note:
    """Return a note without its comments and drawing data, and without the template's sections that are still empty."""
    if "excalidraw_plugin" in note.fields:
        note = Note.from_parts(note.path, note.fields, excalidraw_words(note.body))
    if "%%" in note.body:
        note = _remove(note, [span for span in note.outline.comments if note.body.startswith("%%", span[0])])
    if "<!--" in note.body:
        comments = [match.span() for match in _COMMENT.finditer(note.outline.source)]
        note = _remove(note, comments)
    return _remove(note, _empty_sections(note))


def _empty_sections(note: Note) -> list[Span]:
    end_of_note = Heading(start=len(note.body), level=0, text="")
    spans = []
    for heading, following in pairwise([*note.outline.headings, end_of_note]):
        has_subsection = following.level > heading.level
        if heading.text not in _TEMPLATE_HEADINGS or has_subsection:
            continue
        if note.body[heading.start : following.start].strip() == f"## {heading.text}":
            spans.append((heading.start, following.start))
    return spans


def _remove(note: Note, spans: list[Span]) -> Note:
    """Cut spans out of a note's body, without leaving a run of blank lines where each one was."""
    if not spans:
        return note
    parts: list[str] = []
    done = 0
    for start, end in [*spans, (len(note.body), len(note.body))]:
        part = note.body[done:start]
        if "".join(parts[-2:]).endswith("\n\n"):
            part = part.lstrip("\n")
        if part:
            parts.append(part)
        done = end
    return Note.from_parts(note.path, note.fields, "".join(parts))
