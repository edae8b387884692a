"""A note's types and tags, as one text that a search can filter on."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from fedmem.index.summaries import abstract, outline
from fedmem.scan.sanitize import sanitize
from fedmem.vault import layout
from fedmem.vault.layout import name_key
from fedmem.vault.links import links_in
from fedmem.vault.note import GOVERNING, Note
from fedmem.vault.snapshot import Snapshot, batches


def facets(note: Note) -> str:
    """A nested tag, `a/b`, is also `a`."""
    tags = [tag for field in ("tags", "tag") for item in note.items(field) for tag in (item, *item.split())]
    if "#" in note.body:
        tags += re.findall(r"#(?<!\S#)([^\W\d][\w/-]*)", note.outline.prose)
    nested = ["/".join(parts[: end + 1]) for tag in tags for parts in [tag.split("/", 16)] for end in range(len(parts))]
    types = [note.kind, *note.items("type"), *(["override"] if "rule_override" in note.fields else [])]
    return "".join(dict.fromkeys([*(_facet("type", name) for name in types), *(_facet("tag", tag) for tag in nested)]))


def filter_on(types: Sequence[str], tags: Sequence[str]) -> tuple[str, list[str]]:
    """An SQL condition on `files`, with its arguments: any of the types, and all of the tags."""
    if not types and not tags:
        return "1", []
    has = "instr(facets, ?)"
    tests = [" OR ".join([has] * len(types)) or "1", *[has] * len(tags)]
    condition = f"EXISTS (SELECT 1 FROM notes WHERE notes.id = files.id AND ({') AND ('.join(tests)}))"
    return condition, [*(_facet("type", name) for name in types), *(_facet("tag", tag) for tag in tags)]


def _facet(kind: str, name: str) -> str:
    return f"\n{kind}:{name_key(name.encode(errors='replace').decode().lstrip('#'))}\n"


# A comment within a line may be part of what the line says, and one that is never closed may hide nothing.
_COMMENT = re.compile(r"^ {0,3}<!--(?:(?!<!--|-->).)*-->[ \t]*(?:\n|\Z)", re.MULTILINE | re.DOTALL)
# The sections of a new file. Any other heading may say something though nothing stands under it.
_PROMPTS = frozenset(
    {
        *("Company Rules", "Dev Rules", "Who they are", "How they work", "Constraints"),
        *("Goal", "Status", "Stack and constraints", "Open questions", "When to use it", "Steps", "Limits"),
        *("Context", "Decision", "Consequences", "Reason", "Scope"),
    }
)


def tidied(note: Note) -> Note:
    """Less the HTML comments that have lines of their own, and the template's sections that are still empty."""
    if "<!--" in note.body:
        note = _without(note, [match.span() for match in _COMMENT.finditer(note.outline.source)])
    headings = [*note.outline.headings, (len(note.body), 0, "")]
    empty = [
        (start, end)
        for (start, level, text), (end, following, _) in pairwise(headings)
        if text in _PROMPTS and following <= level == 2 and note.body[start:end].strip() == f"## {text}"
    ]
    return _without(note, empty)


def _without(note: Note, spans: list[tuple[int, int]]) -> Note:
    if not spans:
        return note
    starts, ends = zip(*spans, strict=True)
    parts: list[str] = []
    for start, end in zip((0, *ends), (*starts, None), strict=True):
        after_a_gap = parts and "".join(parts[-2:]).endswith("\n\n")
        if part := note.body[start:end].lstrip("\n") if after_a_gap else note.body[start:end]:
            parts.append(part)
    shorter = Note(note.path, "")
    shorter.fields = note.fields
    shorter.text = shorter.body = "".join(parts)
    return shorter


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
    parsed_ok: bool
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
    cleaned = {path: sanitize(text) for path, text in read.items()}
    notes = [_parsed(path, text, *earlier.get(path, ("", {}))) for path, text in cleaned.items()]
    for note in notes:
        _ = note.outline
    return {note.path: _described(note) if note.parsed_ok else Extract(False, note.fields) for note in notes}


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
    return sanitize(value) if type(value) is str else value
