"""Which notes a query wants: by trust, kind, folder, type and tag."""

import re
from collections.abc import Collection
from datetime import date
from typing import NamedTuple

from fedmem.db import placeholders
from fedmem.errors import FedmemError
from fedmem.index.folding import without_surrogates
from fedmem.vault import layout
from fedmem.vault.decisions import is_override
from fedmem.vault.layout import name_key
from fedmem.vault.note import Note
from fedmem.vault.trust import SERVED, Trust

_INLINE_TAG = r"#(?<!\S#)([^\W\d][\w/-]*)"
_MAX_TAG_DEPTH = 16
_MAX_FACETS = 100  # SQLite refuses a condition with very many clauses.


def facet(kind: str, name: str) -> str:
    """Return the text that stands for one "type" or "tag". It is never part of the text for another."""
    storable = without_surrogates(name)
    return f"\n{kind}:{name_key(storable.lstrip('#'))}\n"


def facets_of(note: Note) -> str:
    """Return the `facet` of each of a note's types and tags, joined together."""
    types = [note.kind, *note.items("type")]
    if is_override(note):
        types.append("override")
    facets = [facet("type", name) for name in types]
    for tag in _tags(note):
        facets += [facet("tag", name) for name in _with_parents(tag)]
    return "".join(dict.fromkeys(facets))


def _tags(note: Note) -> list[str]:
    tags = []
    for item in note.items("tags") + note.items("tag"):
        tags += [item, *item.split()]
    if "#" in note.body:
        tags += re.findall(_INLINE_TAG, note.outline.prose)
    return tags


def _with_parents(tag: str) -> list[str]:
    """Return `a` and `a/b` for the nested tag `a/b`."""
    parts = tag.split("/", _MAX_TAG_DEPTH)
    return ["/".join(parts[: depth + 1]) for depth in range(len(parts))]


# The vault's manual is the pages from the template that explain how to use the vault. They hold no memory.
FOLDER_PAGES = frozenset(f"{folder}/README.md" for folder in (*layout.FOLDERS, layout.TOOL_PATTERNS))
_MANUAL_PAGES = (
    *sorted(FOLDER_PAGES),
    layout.CONTRACT,
    layout.SKILL_INDEX,
    "README.md",
    "AGENTS.md",
    "CLAUDE.md",
    "GEMINI.md",
    f"{layout.PACKS}/architecture-review.md",
    f"{layout.PACKS}/code-work.md",
    f"{layout.PACKS}/writing-style.md",
)
_IS_MANUAL = f"(path IN ({placeholders(_MANUAL_PAGES)}) OR path GLOB '{layout.ADAPTERS}/*/README.md')"

WITH_HISTORY: frozenset[Trust] = SERVED | {"superseded", "archived"}  # A person gets these with `--history`.

IS_IN_INBOX = f"path GLOB '{layout.INBOX}/*'"


def typed_path(text: str) -> str:
    """Return a path that someone typed in the form that the index has: with `/`, and from the vault's root."""
    return without_surrogates(text).replace("\\", "/").removeprefix("./").lstrip("/")


class Filter(NamedTuple):
    """The notes that are wanted. A note must meet every field, and the default is every served note.

    No filter widens a reader's scope, and an agent is refused any trust level that is not served.
    """

    trusts: frozenset[Trust] = SERVED
    inbox_trusts: frozenset[Trust] = frozenset()  # These further levels are wanted only inside the inbox.
    folder: str | None = None  # The note is at any depth under this folder.
    paths: Collection[str] | None = None
    names: Collection[str] | None = None  # These are compared with the note's `link_name`.
    kinds: Collection[layout.Kind] | None = None
    exclude_paths: Collection[str] = ()
    exclude_kinds: Collection[layout.Kind] = ()
    types: Collection[str] = ()  # The note has any of these, as its kind or in its `type` field.
    tags: Collection[str] = ()  # The note has all of these.
    dated: Collection[tuple[date, date]] = ()  # The note gives itself a date within any of these spans.
    inbox: bool = True  # False leaves the inbox out.
    manual: bool | None = None  # True wants only the vault's manual, and False leaves it out.

    @property
    def all_trusts(self) -> frozenset[Trust]:
        return self.trusts | self.inbox_trusts


class Condition:
    """An SQL condition on the `files` table, built from clauses that must all hold."""

    def __init__(self, clause: str) -> None:
        self.sql = clause
        self.arguments: list[object] = []

    def add(self, clause: str, arguments: Collection[object] = ()) -> None:
        self.sql += f" AND {clause}"
        self.arguments.extend(arguments)

    def add_filter(self, wanted: Filter) -> None:
        """Add a clause for each field of a filter, except for the trust levels, which only a Reader can apply."""
        if wanted.folder is not None:
            # `0` is the character after `/`. Unlike GLOB, a range needs no escaping.
            self.add("path >= ? AND path < ?", (f"{wanted.folder}/", f"{wanted.folder}0"))
        for column, values in (("path", wanted.paths), ("name", wanted.names), ("kind", wanted.kinds)):
            if values is not None:
                self.add(f"{column} IN ({placeholders(values)})", values)
        for column, values in (("path", wanted.exclude_paths), ("kind", wanted.exclude_kinds)):
            if values:
                self.add(f"{column} NOT IN ({placeholders(values)})", values)
        if len(wanted.types) + len(wanted.tags) > _MAX_FACETS:
            raise FedmemError("too many types and tags were given", f"Give at most {_MAX_FACETS}.")
        if wanted.types:
            self._add_any_facet([facet("type", name) for name in wanted.types])
        for tag in wanted.tags:
            self._add_any_facet([facet("tag", tag)])
        if wanted.dated:
            in_any_span = " OR ".join("day BETWEEN ? AND ?" for _ in wanted.dated)
            self.add(f"({in_any_span})", [day.isoformat() for span in wanted.dated for day in span])
        if not wanted.inbox:
            self.add(f"NOT {IS_IN_INBOX}")
        if wanted.manual is not None:
            self.add(_IS_MANUAL if wanted.manual else f"NOT {_IS_MANUAL}", _MANUAL_PAGES)

    def _add_any_facet(self, facets: list[str]) -> None:
        has_any = " OR ".join("instr(facets, ?)" for _ in facets)
        self.add(f"EXISTS (SELECT 1 FROM notes WHERE notes.id = files.id AND ({has_any}))", facets)
