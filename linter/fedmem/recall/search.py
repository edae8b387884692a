"""Searching the notes that a reader may have."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from fedmem.errors import FedmemError
from fedmem.index.filters import WITH_HISTORY, Filter
from fedmem.index.query import Term, parse
from fedmem.index.reader import Reader
from fedmem.markdown.text import fold
from fedmem.recall.ranking import Question, rank
from fedmem.recall.snippets import replace_marks, snippet
from fedmem.recall.word_scores import ScoredNote
from fedmem.vault.trust import SERVED, TRUST_BY_STATUS, Trust

_MAX_RESULTS = 1000
_SNIPPET_CHARACTERS = 220
_MAX_NEW_CHARACTERS = 200_000
_BY_DATE = "of that time"
_BY_MEANING = "similar in meaning"
_PENDING: frozenset[Trust] = frozenset({"pending"})


class Hit(NamedTuple):
    """One result of a search."""

    path: str
    title: str
    marked: str  # The snippet, with marks for `snippets.replace_marks` around the matches.
    score: float
    status: Trust
    type: str
    labels: tuple[str, ...]
    date: str

    @property
    def snippet(self) -> str:
        return replace_marks(self.marked, "**", "**")

    def data(self) -> dict[str, Any]:
        """Return the result as it is printed in JSON."""
        return {
            "path": self.path,
            "title": self.title,
            "snippet": self.snippet,
            "score": self.score,
            "status": self.status,
            "type": self.type,
            "labels": self.labels,
            "date": self.date,
        }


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
    """Return the best notes first. An agent is refused the inbox, history, and any status that is not served."""
    if not 1 <= limit <= _MAX_RESULTS:
        raise FedmemError(f"the limit must be from 1 to {_MAX_RESULTS}")
    wanted = _trust_filter(statuses, inbox=inbox, history=history)._replace(types=types, tags=tags)
    terms = parse(query)
    question = Question(query, _MAX_NEW_CHARACTERS)
    if types:
        notes = rank(reader, terms, wanted, limit, question).notes
    else:
        notes = _rank_memory_then_manual(reader, terms, wanted, limit, question)
    days = reader.dates(note.document.header for note in notes)
    hits = [_hit(note, days[note.document.path]) for note in notes]
    reader.count_recalls([hit.path for hit in hits])
    return hits


def _trust_filter(statuses: Sequence[str], *, inbox: bool, history: bool) -> Filter:
    if statuses:
        return Filter(trusts=frozenset(map(_trust_of_status, statuses)), inbox=inbox)
    trusts = WITH_HISTORY if history else SERVED
    if inbox:
        return Filter(trusts=trusts, inbox_trusts=_PENDING)
    return Filter(trusts=trusts)


def _trust_of_status(status: str) -> Trust:
    trust = TRUST_BY_STATUS.get(fold(status).strip())
    if trust is None:
        known = ", ".join(dict.fromkeys(TRUST_BY_STATUS.values()))
        raise FedmemError(f"`{status}` is not a status", f"Use one of {known}.")
    return trust


def _rank_memory_then_manual(
    reader: Reader, terms: Sequence[Term], wanted: Filter, limit: int, question: Question
) -> list[ScoredNote]:
    """Rank the notes, and add the pages of the vault's manual that hold every term if no note does.

    The manual shares a word or two with almost any question, so it would otherwise crowd the results.
    """
    notes = rank(reader, terms, wanted._replace(manual=False), limit, question).notes
    if any(note.terms.issuperset(terms) for note in notes):
        return notes
    all_required = [term._replace(required=True) for term in terms]
    pages = rank(reader, all_required, wanted._replace(manual=True), limit).notes
    return sorted(notes + pages, key=lambda note: -note.score)[:limit]


def _hit(note: ScoredNote, day: str) -> Hit:
    document = note.document
    labels = document.labels
    if not note.terms:
        labels += (_BY_DATE if note.is_of_the_time else _BY_MEANING,)
    return Hit(
        path=document.path,
        title=document.title,
        marked=snippet(note.marked, _SNIPPET_CHARACTERS),
        score=note.score,
        status=document.status,
        type=document.kind,
        labels=labels,
        date=day,
    )
