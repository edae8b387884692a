"""Ranking: FTS5 picks candidates, and each is scored by BM25 as a whole and by its best passage.

Scores come from the screened text and from counts within the reader's scope. FTS5's own would let a score tell how
often a word occurs in another client's notes.
"""

import math
import sqlite3
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import closing
from typing import NamedTuple

from fedmem.recall.reader import Document, Reader
from fedmem.recall.terms import TOKENIZER, Term, expression, indexed, plain
from fedmem.vault.status import SERVED, Trust

START, END = "\x02", "\x03"  # around each match in `Ranked.marked`; no note holds a control character

_K1, _B = 1.2, 0.75  # BM25's usual constants
_NAME_WEIGHT = 2  # a word in a note's title or other names counts as this many in its text
_PASSAGE_WORDS = (30, 100)  # about a sentence or two, and about a paragraph
_CANDIDATES = 30

Places = dict[Term, list[int]]  # where each term starts in one text, in words


class Ranked(NamedTuple):
    document: Document
    score: float
    terms: frozenset[Term]  # all that it holds
    named: frozenset[Term]  # those in its names
    passage: frozenset[Term]  # those in its best paragraph
    marked: str = ""  # its text, with each match marked


class Ranking(NamedTuple):
    notes: list[Ranked]
    total: int  # the notes in scope
    counts: dict[Term, int]  # how many of them hold each term
    weights: dict[Term, float]


def rank(
    reader: Reader,
    terms: Sequence[Term],
    limit: int,
    *,
    trusts: Collection[Trust] = SERVED,
    only: tuple[str, Sequence[object]] = ("1", ()),
) -> Ranking:
    """The best notes that meet the SQL condition `only`, best first."""
    matching = f"FROM words CROSS JOIN files ON files.id = words.rowid WHERE words MATCH ? AND {reader.admits(trusts)}"
    best = reader.store.rows(
        f"SELECT files.id {matching} AND {only[0]} ORDER BY bm25(words, {_NAME_WEIGHT}), files.id LIMIT ?",
        (expression(terms), *only[1], limit + _CANDIDATES),
    )
    if not best:
        return Ranking([], 0, {}, {})
    documents = reader.documents(f"id IN ({','.join(str(number) for (number,) in best)})", trusts=trusts)
    sizes = f"SELECT count(*), avg(length) FROM files WHERE {reader.admits(trusts)} AND kind != 'file'"
    total, usual_length = reader.store.rows(sizes)[0]
    counts = {term: reader.store.rows(f"SELECT count(*) {matching}", (term.phrase,))[0][0] for term in terms}
    weights = {term: math.log(1 + (total - count + 0.5) / (count + 0.5)) for term, count in counts.items()}
    with closing(_Workbench(documents, terms)) as bench:
        required = {term for term in terms if term.required}
        scored = [
            _scored(document, *places, weights, len(document.text) / (usual_length or 1))
            for document, places in zip(documents, bench.places(), strict=True)
        ]
        ranked = _by_trust([each for each in scored if each.terms and required <= each.terms])[:limit]
        notes = [each._replace(marked=bench.marked(each.document)) for each in ranked]
    return Ranking(notes, total, counts, weights)


def _scored(document: Document, names: Places, body: Places, weights: dict[Term, float], length: float) -> Ranked:
    counts = {term: _NAME_WEIGHT * len(names.get(term, ())) + len(body.get(term, ())) for term in (*names, *body)}
    whole = sum(weights[term] * _saturated(count, 1 - _B + _B * length) for term, count in counts.items())
    passages = [_best_passage(body, names, weights, width) for width in _PASSAGE_WORDS]
    score = whole + sum(score for score, _ in passages) / len(passages)
    return Ranked(document, score, frozenset(counts), frozenset(names), passages[-1][1])


def _saturated(count: int, length: float = 1) -> float:
    return count * (_K1 + 1) / (count + _K1 * length)


def _best_passage(body: Places, names: Places, weights: dict[Term, float], width: int) -> tuple[float, frozenset[Term]]:
    """The best run of `width` words. A note's names head each of its passages."""
    matches = sorted((place, term) for term, places in body.items() for place in places)
    inside = Counter(list(names))
    best = score = sum(weights[term] for term in names)
    first, span = 0, (0, 0)
    for last, (place, term) in enumerate(matches, 1):
        score += weights[term] * (_saturated(inside[term] + 1) - _saturated(inside[term]))
        inside[term] += 1
        while matches[first][0] <= place - width:
            gone = matches[first][1]
            score -= weights[gone] * (_saturated(inside[gone]) - _saturated(inside[gone] - 1))
            inside[gone] -= 1
            first += 1
        if score > best:
            best, span = score, (first, last)
    return best, frozenset(names).union(term for _, term in matches[slice(*span)])


def _by_trust(scored: list[Ranked]) -> list[Ranked]:
    """By score, but no note comes before a more trusted one that holds all the same terms."""

    def doubt(each: Ranked) -> int:
        return {"approved": 0, "unverified": 1}.get(each.document.status, 2)

    def capped(each: Ranked) -> Ranked:
        betters = [other.score for other in scored if doubt(other) < doubt(each) and other.terms >= each.terms]
        return each._replace(score=round(min([each.score, *betters]), 4))

    return sorted(map(capped, scored), key=lambda each: (-each.score, doubt(each), each.document.path))


class _Workbench:
    """The candidates in an FTS5 table of their own, which tells where each term stands."""

    def __init__(self, documents: Sequence[Document], terms: Sequence[Term]) -> None:
        self._numbers = {document.path: number for number, document in enumerate(documents)}
        self._terms = terms
        self._database = sqlite3.connect(":memory:")
        for table, columns in (("texts", "names, body"), ("asked", "term")):
            self._database.execute(f"CREATE VIRTUAL TABLE {table} USING fts5 ({columns}, tokenize = '{TOKENIZER}')")
            self._database.execute(f"CREATE VIRTUAL TABLE {table}_words USING fts5vocab ({table}, instance)")
        texts = [(number, indexed(each.names), indexed(each.text)) for number, each in enumerate(documents)]
        self._database.executemany("INSERT INTO texts (rowid, names, body) VALUES (?, ?, ?)", texts)
        asked = [(number, indexed(term.text)) for number, term in enumerate(terms)]
        self._database.executemany("INSERT INTO asked (rowid, term) VALUES (?, ?)", asked)

    def close(self) -> None:
        self._database.close()

    def places(self) -> list[tuple[Places, Places]]:
        """For each document, where the terms stand in its names and in its body."""
        stems: dict[Term, list[str]] = {}
        for number, stem in self._database.execute("SELECT doc, term FROM asked_words ORDER BY doc, offset"):
            stems.setdefault(self._terms[number], []).append(stem)
        found: list[tuple[Places, Places]] = [({}, {}) for _ in self._numbers]
        for term, words in stems.items():
            starts = [
                self._starts(word, shift, term.prefix and shift == len(words) - 1) for shift, word in enumerate(words)
            ]
            for number, in_body, start in set.intersection(*starts):
                found[number][in_body].setdefault(term, []).append(start)
        return found

    def marked(self, document: Document) -> str:
        query = "SELECT highlight(texts, 1, ?, ?) FROM texts WHERE texts MATCH ? AND rowid = ?"
        row = self._database.execute(query, (START, END, expression(self._terms), self._numbers[document.path]))
        return plain(row.fetchone()[0]).replace(END + START, "")

    def _starts(self, word: str, shift: int, prefix: bool) -> set[tuple[int, int, int]]:
        query = "SELECT doc, col = 'body', offset - ? FROM texts_words WHERE term BETWEEN ? AND ?"
        return set(self._database.execute(query, (shift, word, word + "\U0010ffff" if prefix else word)))
