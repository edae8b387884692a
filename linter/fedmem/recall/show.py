"""Opening one note by its path, name, id or link, with its date and the notes that link to it."""

from typing import Any, NamedTuple
from urllib.parse import quote

from fedmem.errors import FedmemError, Refusal
from fedmem.index.documents import Document
from fedmem.index.filters import WITH_HISTORY, Filter, typed_path
from fedmem.index.folding import without_surrogates
from fedmem.index.query import MAX_CHARACTERS, Term
from fedmem.index.reader import Reader
from fedmem.markdown.links import link_target
from fedmem.markdown.text import fold
from fedmem.recall.listing import type_of
from fedmem.vault import layout
from fedmem.vault.links import Resolver, has_short_name, link_name, links_in
from fedmem.vault.record_paths import IN_PLACE
from fedmem.vault.trust import SERVED, Trust

_MAX_CHOICES = 10


class ShownNote(NamedTuple):
    """One note. The field names are the keys in the JSON output."""

    path: str
    title: str
    type: str
    date: str
    status: Trust
    labels: tuple[str, ...]
    text: str
    backlinks: list[str]  # The paths of the served notes in scope that link to it.

    def data(self) -> dict[str, Any]:
        return self._asdict()


def show(reader: Reader, reference: str, *, history: bool = False) -> ShownNote:
    """Return the note that a reference names. A missing note and a withheld one raise the same Refusal."""
    wanted = Filter(trusts=WITH_HISTORY if history else SERVED, exclude_kinds=["file"])
    [document] = reader.documents_at([_find(reader, reference, wanted)], trusts=wanted.trusts)
    reader.count_recalls([document.path])
    return ShownNote(
        path=document.path,
        title=document.title,
        type=type_of(document.header),
        date=reader.dates([document.header])[document.path],
        status=document.status,
        labels=document.labels,
        text=document.text,
        backlinks=_backlinks(reader, document.path, wanted),
    )


def paths_named(reader: Reader, reference: str, wanted: Filter) -> list[str]:
    """Return every note that a path, name, id, title or link could mean."""
    written = without_surrogates(reference[:MAX_CHARACTERS]).replace("\0", " ").strip()
    target = link_target(written)
    for name in dict.fromkeys((written, target, target.partition("#")[0])):
        paths = _with_path(reader, name, wanted) or _with_name(reader, name, wanted)
        if paths:
            return paths
    return []


def _find(reader: Reader, reference: str, wanted: Filter) -> str:
    paths = paths_named(reader, reference, wanted)
    if not paths:
        remedy = reader.scope_hint or "Find its path with `fedmem search WORDS` or `fedmem list`."
        raise Refusal("there is no such note in this scope", remedy)

    in_project = [path for path in paths if path.startswith(f"{reader.project_folder}/")]
    choices = sorted(in_project or paths)
    if len(choices) > 1:
        raise FedmemError(f"{len(choices)} notes have that name", f"Give a path: {', '.join(choices[:_MAX_CHOICES])}.")
    return choices[0]


def _with_path(reader: Reader, name: str, wanted: Filter) -> list[str]:
    """Return the note whose path is this name, or else those whose paths end with it."""
    name = typed_path(name)
    same_name = reader.paths(wanted._replace(names=[link_name(name)]))
    if name in same_name:
        return [name]
    key = fold(name).removesuffix(".md") + ".md"
    whole = [path for path in same_name if key in (fold(path), fold(path).removeprefix(IN_PLACE))]
    return whole or [path for path in same_name if fold(path).endswith(f"/{key}")]


def _with_name(reader: Reader, name: str, wanted: Filter) -> list[str]:
    """Return the notes with this id, or else with this alias or title, or else with this file name and a suffix."""
    key = fold(name)
    documents = reader.words.documents_with([Term(name, required=True)], wanted, column="names")
    by_id = [document.path for document in documents if fold(document.header.get("id") or "") == key]
    by_title = [document.path for document in documents if key in _other_names(document)]
    return by_id or by_title or [document.path for document in documents if has_short_name(document.header, name)]


def _other_names(document: Document) -> set[str]:
    header = document.header
    return {fold(name) for name in (document.title, *header.items("aliases"), *header.items("alias"))}


def _backlinks(reader: Reader, path: str, wanted: Filter) -> list[str]:
    name = layout.stem(path)
    spellings = dict.fromkeys((name, quote(name), name.replace(" ", "%20")))
    terms = [Term(spelling, required=True) for spelling in spellings]
    resolver = Resolver(reader.paths(wanted._replace(names=[link_name(path)])))
    backlinks = []
    for document in reader.words.documents_with(terms, Filter(exclude_paths=[path], manual=False), column="body"):
        if any(resolver.resolve(link.target, document.path) == path for link in links_in(document.note)):
            backlinks.append(document.path)
    return backlinks
