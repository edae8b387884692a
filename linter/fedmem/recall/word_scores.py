"""Scoring notes by a query's words: BM25 of the whole note, of its best passages, and of word pairs.

Scores come from the screened text and from counts within the reader's scope. FTS5's own scores would reveal how often
a word occurs in another client's notes.
"""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from fedmem.index.documents import Document
from fedmem.index.query import Term
from fedmem.index.reader import Reader
from fedmem.index.term_positions import Offsets, find_terms
from fedmem.index.word_search import NAME_WEIGHT
from fedmem.markdown.passages import TextPassage
from fedmem.vault.trust import Trust

# These are BM25's usual constants.
_K1 = 1.2
_B = 0.75

_NO_PASSAGE = TextPassage(0, "")
_SENTENCE_WORDS = 30
_PARAGRAPH_WORDS = 100
_MAX_PAIR_DISTANCE = 3  # This many words leave room for an "of the".


class WordStatistics(NamedTuple):
    """How common a query's terms are among the notes in scope. The terms are in the query's order."""

    note_count: int
    mean_length: float
    counts: dict[Term, int]  # How many notes hold each term.
    weights: dict[Term, float]  # The inverse document frequency: a rarer term weighs more.


class Passage(NamedTuple):
    score: float
    start: int  # This is counted in words.
    terms: frozenset[Term]


class ScoredNote(NamedTuple):
    document: Document
    score: float
    terms: frozenset[Term]  # All the terms that it holds.
    terms_in_names: frozenset[Term]
    passage: Passage  # Its best paragraph.
    # `rank` fills in the rest.
    marked: str = ""  # Its text with each match marked.
    similarity: float | None = None  # This is None if its meaning was not compared with the query's.
    term_similarity: float = 0  # `meaning.Likeness` describes this and `similarity`.
    similar_passage: TextPassage = _NO_PASSAGE  # The passage that is closest in meaning.
    is_of_the_time: bool = False  # Its date is at the time that the query names.


class _Occurrence(NamedTuple):
    offset: int
    term: Term


def word_statistics(reader: Reader, terms: Sequence[Term], trusts: frozenset[Trust]) -> WordStatistics:
    """Count and weigh the terms among the notes in scope that have one of these trust levels."""
    corpus = reader.words.corpus(terms, trusts)
    counts = {term: corpus.term_counts[term] for term in terms}
    weights = {term: math.log(1 + (corpus.note_count - count + 0.5) / (count + 0.5)) for term, count in counts.items()}
    return WordStatistics(corpus.note_count, corpus.mean_length, counts, weights)


def score_by_words(
    documents: Sequence[Document], terms: Sequence[Term], statistics: WordStatistics, *, keep_unmatched: bool = False
) -> list[ScoredNote]:
    """Score each note. One that does not match after screening is dropped, unless `keep_unmatched` is set."""
    if not documents:
        return []
    required = {term for term in terms if term.required}
    in_names = find_terms([document.names for document in documents], terms)
    in_bodies = find_terms([document.text for document in documents], terms)
    scored = []
    for document, names, body in zip(documents, in_names, in_bodies, strict=True):
        note = _score_note(document, names, body, statistics)
        if (note.terms or keep_unmatched) and required <= note.terms:
            scored.append(note)
    return scored


def _score_note(document: Document, names: Offsets, body: Offsets, statistics: WordStatistics) -> ScoredNote:
    weights = statistics.weights
    relative_length = len(document.text) / (statistics.mean_length or 1)
    sentence = _best_passage(names, body, weights, _SENTENCE_WORDS)
    paragraph = _best_passage(names, body, weights, _PARAGRAPH_WORDS)

    score = _whole_note_score(names, body, weights, relative_length)
    score += (sentence.score + paragraph.score) / 2
    score += _word_pair_score(body, weights)
    return ScoredNote(
        document=document,
        score=score,
        terms=frozenset(names).union(body),
        terms_in_names=frozenset(names),
        passage=paragraph,
    )


def _whole_note_score(names: Offsets, body: Offsets, weights: dict[Term, float], relative_length: float) -> float:
    length_factor = 1 - _B + _B * relative_length
    scores = []
    for term in names | body:
        count = NAME_WEIGHT * len(names.get(term, ())) + len(body.get(term, ()))
        scores.append(weights[term] * _saturate(count, length_factor))
    return sum(scores)


def _best_passage(names: Offsets, body: Offsets, weights: dict[Term, float], width: int) -> Passage:
    """Slide a window of `width` words over the body, and return the best. A note's names count as part of each."""
    occurrences = []
    for term, offsets in body.items():
        occurrences += [_Occurrence(offset, term) for offset in offsets]
    occurrences.sort()

    counts = Counter(names.keys())
    score = sum(weights[term] for term in names)
    best_score = score
    best_window: list[_Occurrence] = []
    first = 0
    for end, entering in enumerate(occurrences, 1):
        counts[entering.term] += 1
        score += weights[entering.term] * _gain(counts[entering.term])
        while occurrences[first].offset <= entering.offset - width:
            leaving = occurrences[first]
            score -= weights[leaving.term] * _gain(counts[leaving.term])
            counts[leaving.term] -= 1
            first += 1
        if score > best_score:
            best_score = score
            best_window = occurrences[first:end]

    start = best_window[0].offset if best_window else 0
    terms = frozenset(names).union(occurrence.term for occurrence in best_window)
    return Passage(best_score, start, terms)


def _word_pair_score(body: Offsets, weights: dict[Term, float]) -> float:
    """Reward two words that follow one another in both the query and the note, since they likely name one thing."""
    score = 0.0
    for first, second in pairwise(weights):
        second_offsets = set(body.get(second, ()))
        count = 0
        for offset in body.get(first, ()):
            if not second_offsets.isdisjoint(range(offset + 1, offset + _MAX_PAIR_DISTANCE + 1)):
                count += 1
        score += min(weights[first], weights[second]) * _saturate(count)
    return score


def _saturate(count: int, length_factor: float = 1) -> float:
    """Return BM25's term frequency, in which each further occurrence adds less."""
    return count * (_K1 + 1) / (count + _K1 * length_factor)


def _gain(count: int) -> float:
    """Return what the last of `count` occurrences adds."""
    return _saturate(count) - _saturate(count - 1)
