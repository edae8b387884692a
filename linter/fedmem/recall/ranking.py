"""Ranking notes for a query, in separate steps.

1. A few dozen candidates are picked by words, and some more by meaning if a model is installed.
2. `score_by_words` gives each candidate a score, and `_add_meaning` adds its similarities to that.
   If the query is a note's name, or names a time, those notes are added and raised.
3. `_order_by_trust` sorts them, keeping less trusted notes behind more trusted ones.

Another ranker adds its candidates in step 1 and its share of the score in step 2. It must get its notes from the
Reader, which applies trust and scope.
"""

import math
from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from fedmem.index.embedding_model import Model, usable_model
from fedmem.index.filters import Filter
from fedmem.index.folding import without_surrogates
from fedmem.index.query import Term
from fedmem.index.reader import Reader
from fedmem.index.term_positions import TextToMark, mark_terms
from fedmem.recall.time_spans import TimeSpan, spans_named
from fedmem.recall.word_scores import ScoredNote, WordStatistics, score_by_words, word_statistics
from fedmem.vault import layout
from fedmem.vault.layout import name_key
from fedmem.vault.links import link_name
from fedmem.vault.trust import stated_date

_EXTRA_CANDIDATES = 30  # FTS5's order is rough, so more notes are scored than are asked for.
_EXTRA_CANDIDATES_BY_MEANING = 5
_MAX_NAMESAKES = 5
_SCORE_DIGITS = 4

# A note of the time that a query names gains this share of the weight of all the query's words.
_TIME_WEIGHT = 0.5
_WRITING_DELAY = timedelta(days=7)  # People write about a day for some days after it.
_SHARE_IF_WRITTEN_LATER = 0.7

# These weigh the two numbers of a `meaning.Likeness` against the square of the word score.
_QUERY_SIMILARITY_WEIGHT = 3
_TERM_SIMILARITY_WEIGHT = 12
# A note that shares no word with the query must be at least this similar, and half as similar as the closest note.
_MIN_SIMILARITY = 0.15
_ASSUMED_SIMILARITY = 0.35  # A note without vectors is taken to be this similar if it holds every term.
_SIMILARITY_TOLERANCE = 0.1  # Two notes this close in similarity answer a query equally well.


class Question(NamedTuple):
    """The whole text of a query, for ranking by meaning, time and name."""

    text: str
    max_new_characters: int  # Notes without vectors get them now, up to this much text. Embedding 10,000 takes 0.15 s.


class Ranking(NamedTuple):
    notes: list[ScoredNote]  # The best comes first.
    statistics: WordStatistics


def rank(
    reader: Reader, terms: Sequence[Term], wanted: Filter, limit: int, question: Question | None = None
) -> Ranking:
    """Return the best of the wanted notes, with their matches marked. Without `question`, only words count."""
    with reader.words.counting(terms, wanted.all_trusts):
        candidates = reader.words.candidates(terms, wanted, limit + _EXTRA_CANDIDATES)
    statistics = word_statistics(reader, terms, wanted.all_trusts)
    scored = score_by_words(candidates, terms, statistics)
    if question and terms:
        spans = spans_named(question.text, min(reader.today, date.today()))
        if spans:
            scored = _add_notes_of_the_time(reader, spans, wanted, limit, Ranking(scored, statistics))
        model = None if _is_exact(terms, scored) else usable_model()
        if model and model.knows_language(question.text):
            scored = _rank_by_meaning(reader, model, question, wanted, limit, Ranking(scored, statistics))
        if spans:
            scored = [_prefer_time(note, spans, statistics) for note in scored]
        scored = _put_named_first(reader, question.text, wanted, Ranking(scored, statistics))
    best = _order_by_trust(scored)[:limit]
    return Ranking(_mark_matches(best, terms), statistics)


def _with_notes_at(reader: Reader, paths: Sequence[str], wanted: Filter, ranking: Ranking) -> list[ScoredNote]:
    """Return a ranking's notes and those at `paths`, which need hold no term but the quoted ones."""
    found = {note.document.path for note in ranking.notes}
    new_paths = [path for path in paths if path not in found]
    documents = reader.documents(wanted._replace(paths=new_paths)) if new_paths else []
    terms = list(ranking.statistics.weights)
    return ranking.notes + score_by_words(documents, terms, ranking.statistics, keep_unmatched=True)


def _add_notes_of_the_time(
    reader: Reader, spans: Sequence[TimeSpan], wanted: Filter, limit: int, ranking: Ranking
) -> list[ScoredNote]:
    """Add the best matches among the notes of a time, and its newest notes even if they match no word."""
    terms = list(ranking.statistics.weights)
    soon_after = [(first, last + _WRITING_DELAY) for first, last in spans]
    paths = [document.path for document in reader.words.candidates(terms, wanted._replace(dated=soon_after), limit)]
    paths += [title.path for title in reader.titles(wanted._replace(dated=spans), limit)]
    return _with_notes_at(reader, paths, wanted, ranking)


def _prefer_time(note: ScoredNote, spans: Sequence[TimeSpan], statistics: WordStatistics) -> ScoredNote:
    day = stated_date(note.document.header)
    if day is None or not any(first <= day <= last + _WRITING_DELAY for first, last in spans):
        return note
    bonus = _TIME_WEIGHT * sum(statistics.weights.values())
    if not any(first <= day <= last for first, last in spans):
        bonus *= _SHARE_IF_WRITTEN_LATER
    return note._replace(score=note.score + bonus, is_of_the_time=True)


def _put_named_first(reader: Reader, query: str, wanted: Filter, ranking: Ranking) -> list[ScoredNote]:
    """Raise a note whose file name or title is the whole query above those that only mention it."""
    name = name_key(without_surrogates(query).strip(' "'))
    spellings = {link_name(name.replace("-", separator)) for separator in "-_ "}
    paths = reader.paths(wanted._replace(names=spellings, exclude_kinds=[*wanted.exclude_kinds, "file"]))
    paths = sorted(paths)[:_MAX_NAMESAKES] + reader.words.paths_titled(name, wanted, _MAX_NAMESAKES)
    notes = _with_notes_at(reader, paths, wanted, ranking)
    best = max((note.score for note in notes), default=0)
    found = {note.document.path for note in ranking.notes}
    raised = []
    for note in notes:
        document = note.document
        if name in (name_key(layout.stem(document.path)), name_key(document.title)):
            raised.append(note._replace(score=best + note.score))
        elif document.path in found:
            raised.append(note)
    return raised


def _is_exact(terms: Sequence[Term], scored: Sequence[ScoredNote]) -> bool:
    """A quoted phrase, a prefix or an identifier asks for those very characters, and not for something like them."""
    if any(term.required or term.prefix for term in terms) or all(term.is_identifier for term in terms):
        return True
    return any(term.is_identifier for note in scored for term in note.terms)


def _rank_by_meaning(
    reader: Reader, model: Model, question: Question, wanted: Filter, limit: int, by_words: Ranking
) -> list[ScoredNote]:
    """Add the notes that are closest in meaning to those found by words, and score them all in both ways."""
    from fedmem.recall.meaning import Vectors, embed_query

    vectors = Vectors(reader, model)
    query = embed_query(model, question.text, by_words.statistics.weights)
    wanted = wanted._replace(manual=False)
    nearest = vectors.nearest(query, wanted, limit + _EXTRA_CANDIDATES_BY_MEANING, question.max_new_characters)
    notes = _with_notes_at(reader, nearest, wanted, by_words)
    found = {note.document.path for note in by_words.notes}

    likenesses = vectors.compare(query, wanted, [note.document for note in notes])
    closest = max((likeness.similarity for likeness in likenesses.values()), default=0)
    min_similarity = max(_MIN_SIMILARITY, closest / 2)
    scored = []
    for note in notes:
        likeness = likenesses.get(note.document.path)
        if likeness:
            note = note._replace(
                similarity=likeness.similarity,
                term_similarity=likeness.term_similarity,
                similar_passage=likeness.passage,
            )
        if note.document.path in found or note.terms or (note.similarity or 0) >= min_similarity:
            scored.append(_add_meaning(note, by_words.statistics))
    return scored


def _add_meaning(note: ScoredNote, statistics: WordStatistics) -> ScoredNote:
    """Combine a note's word score with its similarities.

    The word score is squared, so that a note with most of the words wins by them, and one stray word counts for little.
    Fusing the two rankings by their ranks, which is usual, measured worse than words alone.
    """
    total_weight = sum(statistics.weights.values())
    if note.similarity is None:
        share_of_terms = sum(statistics.weights[term] for term in note.terms) / total_weight
        similarity = term_similarity = _ASSUMED_SIMILARITY * share_of_terms
    else:
        similarity = max(note.similarity, 0)
        term_similarity = max(note.term_similarity, 0)
    combined = (note.score / total_weight) ** 2
    combined += _QUERY_SIMILARITY_WEIGHT * similarity
    combined += _TERM_SIMILARITY_WEIGHT * term_similarity
    return note._replace(score=total_weight * math.sqrt(combined))


def _order_by_trust(notes: Sequence[ScoredNote]) -> list[ScoredNote]:
    """Sort notes by score, lowering any score that would beat a more trusted note that answers the query as well."""
    capped = []
    for note in notes:
        score = note.score
        if note.document.status != "approved":
            for other in notes:
                if _distrust(other) < _distrust(note) and _answers_as_well(other, note):
                    score = min(score, other.score)
        capped.append(note._replace(score=round(score, _SCORE_DIGITS)))
    return sorted(capped, key=lambda note: (-note.score, _distrust(note), note.document.path))


def _answers_as_well(note: ScoredNote, other: ScoredNote) -> bool:
    if not note.terms >= other.terms or other.is_of_the_time > note.is_of_the_time:
        return False
    if note.similarity is None or other.similarity is None:
        return bool(other.terms)
    return note.similarity >= other.similarity - _SIMILARITY_TOLERANCE


def _distrust(note: ScoredNote) -> int:
    if note.document.status == "approved":
        return 0
    if note.document.status == "unverified":
        return 1
    return 2


def _mark_matches(notes: Sequence[ScoredNote], terms: Sequence[Term]) -> list[ScoredNote]:
    """Fill in each note's `marked`. One that was found only by meaning starts at its closest passage."""
    if not notes:
        return []
    texts = []
    for note in notes:
        start = 0 if note.terms else note.similar_passage.start
        texts.append(TextToMark(note.document.text[start:], focus=note.passage.start))
    marked_texts = mark_terms(texts, terms)
    return [note._replace(marked=marked) for note, marked in zip(notes, marked_texts, strict=True)]
