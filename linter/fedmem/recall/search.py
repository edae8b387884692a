"""Searching the notes that a reader may have."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from fedmem.errors import FedmemError
from fedmem.index.extract import filter_on
from fedmem.index.query import parse
from fedmem.index.reader import IS_MANUAL, Reader
from fedmem.index.usage import count_recalls
from fedmem.markdown import text
from fedmem.recall.ranking import rank, snippet, with_marks
from fedmem.vault import layout
from fedmem.vault.trust import MEANINGS, SERVED, Trust

_MAX_RESULTS = 1000
_SNIPPET_CHARACTERS = 220
_HISTORY: frozenset[Trust] = frozenset({"superseded", "archived"})


class Hit(NamedTuple):
    path: str
    title: str
    marked: str  # the snippet, for `snippets.with_marks`
    score: float
    status: Trust
    type: str
    labels: tuple[str, ...]

    @property
    def snippet(self) -> str:
        return with_marks(self.marked, "**", "**")

    def data(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("path", "title", "snippet", "score", "status", "type", "labels")}


def search(
    reader: Reader,
    query: str,
    *,
    limit: int = 10,
    types: Sequence[str] = (),
    tags: Sequence[str] = (),
    statuses: Sequence[str] = (),
    inbox: bool = False,
    history: bool = False,
) -> list[Hit]:
    """The best notes first. An agent is refused the inbox, history, and any status that is not served."""
    if not 1 <= limit <= _MAX_RESULTS:
        raise FedmemError(f"the limit must be from 1 to {_MAX_RESULTS}")
    trusts = {*SERVED, *(_HISTORY if history else ())}
    condition, arguments = filter_on(types, tags)
    in_inbox = f"path GLOB '{layout.INBOX}/*'"
    if statuses:
        trusts = set(map(_meaning, statuses))
        condition += "" if inbox else f" AND NOT {in_inbox}"
    elif inbox:
        condition += f" AND ({in_inbox} OR {reader.admits(trusts)})"
        trusts.add("pending")
    terms = parse(query)
    is_memory = "1" if types else f"NOT {IS_MANUAL}"
    found = rank(reader, terms, limit, trusts=trusts, only=(f"{condition} AND {is_memory}", arguments)).notes
    if not types and not any(each.terms.issuperset(terms) for each in found):
        # The vault's own manual shares a word or two with almost any question, so it must hold them all.
        every = [term._replace(required=True) for term in terms]
        found += rank(reader, every, limit, trusts=trusts, only=(f"{condition} AND {IS_MANUAL}", arguments)).notes
    hits = [
        Hit(
            note.path,
            note.title,
            snippet(each.marked, _SNIPPET_CHARACTERS),
            each.score,
            note.status,
            note.kind,
            note.labels,
        )
        for each in sorted(found, key=lambda each: -each.score)[:limit]
        for note in [each.document]
    ]
    count_recalls(reader, [hit.path for hit in hits])
    return hits


def _meaning(status: str) -> Trust:
    if meaning := MEANINGS.get(text.fold(status).strip()):
        return meaning
    raise FedmemError(f"`{status}` is not a status", f"Use one of {', '.join(dict.fromkeys(MEANINGS.values()))}.")
