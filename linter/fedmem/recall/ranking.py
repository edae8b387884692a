"""Ranking notes for a query, in separate steps.

1. `retrieve_by_words` picks a few dozen candidates from the index.
2. `score_by_words` gives each candidate a score. It is in `word_scores.py`.
3. `order_by_trust` sorts them, keeping less trusted notes behind more trusted ones.

Another ranker, such as one that compares meanings, supplies its own steps 1 and 2 and joins its scored notes to these
in `rank`, before step 3, as one `ScoredNote` for each path with the scores combined. It must then run even when no word
matches, and must get its notes from the Reader, which applies trust and scope.
"""

from collections.abc import Sequence
from typing import NamedTuple

from fedmem.index.filters import Filter
from fedmem.index.query import Term
from fedmem.index.reader import Document, Reader
from fedmem.index.term_positions import TextToMark, mark_terms
from fedmem.recall.word_scores import NO_STATISTICS, ScoredNote, WordStatistics, score_by_words, word_statistics

_EXTRA_CANDIDATES = 30  # FTS5's order is rough, so more notes are scored than are asked for.
_SCORE_DIGITS = 4


class Ranking(NamedTuple):
    notes: list[ScoredNote]  # The best comes first.
    statistics: WordStatistics


def rank(reader: Reader, terms: Sequence[Term], wanted: Filter, limit: int) -> Ranking:
    """Return the best of the wanted notes, with their matches marked."""
    candidates = retrieve_by_words(reader, terms, wanted, limit)
    if not candidates:
        return Ranking([], NO_STATISTICS)
    statistics = word_statistics(reader, terms, wanted.all_trusts)
    scored = score_by_words(candidates, terms, statistics)
    best = order_by_trust(scored)[:limit]
    return Ranking(_mark_matches(best, terms), statistics)


def retrieve_by_words(reader: Reader, terms: Sequence[Term], wanted: Filter, limit: int) -> list[Document]:
    """Return the notes among which the best `limit` are likely to be."""
    return reader.candidates(terms, wanted, limit + _EXTRA_CANDIDATES)


def order_by_trust(notes: Sequence[ScoredNote]) -> list[ScoredNote]:
    """Sort notes by score, lowering any score that would beat a more trusted note that holds all the same terms."""
    capped = []
    for note in notes:
        score = note.score
        for other in notes:
            if _distrust(other) < _distrust(note) and other.terms >= note.terms:
                score = min(score, other.score)
        capped.append(note._replace(score=round(score, _SCORE_DIGITS)))
    return sorted(capped, key=lambda note: (-note.score, _distrust(note), note.document.path))


def _distrust(note: ScoredNote) -> int:
    if note.document.status == "approved":
        return 0
    if note.document.status == "unverified":
        return 1
    return 2


def _mark_matches(notes: Sequence[ScoredNote], terms: Sequence[Term]) -> list[ScoredNote]:
    texts = [TextToMark(note.document.text, focus=note.passage.start) for note in notes]
    marked_texts = mark_terms(texts, terms)
    return [note._replace(marked=marked) for note, marked in zip(notes, marked_texts, strict=True)]
