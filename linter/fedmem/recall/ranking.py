"""Ranking: FTS5 picks candidates, and BM25 scores each as a whole, by its best passage and by word pairs.

Scores come from the screened text and from counts within the reader's scope. FTS5's own would let a score tell how
often a word occurs in another client's notes.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import closing
from itertools import pairwise
from typing import NamedTuple

from fedmem.index.query import Term, expression
from fedmem.index.reader import Document, Reader
from fedmem.index.term_positions import END, START, Places, TermPositions
from fedmem.vault.trust import SERVED, Trust

_K1, _B = 1.2, 0.75  # BM25's usual constants
_NAME_WEIGHT = 2  # a word in a note's title or other names counts as this many in its text
_PASSAGE_WORDS = (30, 100)  # about a sentence or two, and about a paragraph
_NEAR = 3  # words, which leaves room for an "of the"
_CANDIDATES = 30


class Passage(NamedTuple):
    score: float
    start: int  # in words
    terms: frozenset[Term]


class Ranked(NamedTuple):
    document: Document
    score: float
    terms: frozenset[Term]  # all that it holds
    named: frozenset[Term]  # those in its names
    passage: Passage  # its best paragraph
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
        f"SELECT files.id {matching} AND {only[0]} ORDER BY bm25(words, {_NAME_WEIGHT}), path LIMIT ?",
        (expression(terms), *only[1], limit + _CANDIDATES),
    )
    if not best:
        return Ranking([], 0, {}, {})
    documents = reader.documents(f"id IN ({','.join(str(number) for (number,) in best)})", trusts=trusts)
    sizes = f"SELECT count(*), avg(length) FROM files WHERE {reader.admits(trusts)} AND kind != 'file'"
    total, usual_length = reader.store.rows(sizes)[0]
    counts = {term: reader.store.rows(f"SELECT count(*) {matching}", (term.phrase,))[0][0] for term in terms}
    weights = {term: math.log(1 + (total - count + 0.5) / (count + 0.5)) for term, count in counts.items()}
    with closing(TermPositions([(each.names, each.text) for each in documents], terms)) as bench:
        required = {term for term in terms if term.required}
        scored = [
            _scored(document, *places, weights, len(document.text) / (usual_length or 1))
            for document, places in zip(documents, bench.places(), strict=True)
        ]
        ranked = _by_trust([each for each in scored if each.terms and required <= each.terms])[:limit]
        marked = bench.marked([(each.document.text, each.passage.start) for each in ranked])
    notes = [each._replace(marked=text) for each, text in zip(ranked, marked, strict=True)]
    return Ranking(notes, total, counts, weights)


def _scored(document: Document, names: Places, body: Places, weights: dict[Term, float], length: float) -> Ranked:
    counts = {term: _NAME_WEIGHT * len(names.get(term, ())) + len(body.get(term, ())) for term in (*names, *body)}
    whole = sum(weights[term] * _saturated(count, 1 - _B + _B * length) for term, count in counts.items())
    passages = [_best_passage(body, names, weights, width) for width in _PASSAGE_WORDS]
    score = whole + sum(each.score for each in passages) / len(passages) + _neighbours(body, weights)
    return Ranked(document, score, frozenset(counts), frozenset(names), passages[-1])


def _saturated(count: int, length: float = 1) -> float:
    return count * (_K1 + 1) / (count + _K1 * length)


def _best_passage(body: Places, names: Places, weights: dict[Term, float], width: int) -> Passage:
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
    held = matches[slice(*span)]
    return Passage(best, held[0][0] if held else 0, frozenset(names).union(term for _, term in held))


def _neighbours(body: Places, weights: dict[Term, float]) -> float:
    """Two words that follow one another in the query, and do so in the note, likely name one thing."""
    score = 0.0
    for first, second in pairwise(weights):
        seconds = set(body.get(second, ()))
        count = sum(not seconds.isdisjoint(range(place + 1, place + _NEAR + 1)) for place in body.get(first, ()))
        score += min(weights[first], weights[second]) * _saturated(count)
    return score


def _by_trust(scored: list[Ranked]) -> list[Ranked]:
    """By score, but no note comes before a more trusted one that holds all the same terms."""

    def doubt(each: Ranked) -> int:
        return {"approved": 0, "unverified": 1}.get(each.document.status, 2)

    def capped(each: Ranked) -> Ranked:
        betters = [other.score for other in scored if doubt(other) < doubt(each) and other.terms >= each.terms]
        return each._replace(score=round(min([each.score, *betters]), 4))

    return sorted(map(capped, scored), key=lambda each: (-each.score, doubt(each), each.document.path))


_MATCH = re.compile(f"{START}([^{END}]*){END}")
_HEADING = re.compile(r"^(```|~~~)(?s:.*?)(?:^\1|\Z)|^#{1,6} +(.*)", re.MULTILINE)  # in code, `#` starts none


def snippet(marked: str, characters: int) -> str:
    """One line of about so many characters, around the most different matches. The marks stay."""
    untitled = re.sub(r"\A((?:.+\n)*\n)??# .*", r"\1", marked)  # the title, after any properties, is shown apart
    text = " ".join(_HEADING.sub(_run_in, untitled if untitled.strip() else marked).split())
    first, last = _densest(list(_MATCH.finditer(text)), characters)
    start = max(min(first - (characters - (last - first)) // 3, len(text) - characters, first), 0)
    end = max(start + characters, last)
    if start and (space := text.find(" ", start - 1, first)) >= 0:
        start = space + 1
    if end < len(text) and (space := text.rfind(" ", last, end + 1)) >= 0:
        end = space
    part = text[start:end]
    if END in part.partition(START)[0]:
        part = START + part
    if START in part.rpartition(END)[2]:
        part += END
    return ("… " if start else "") + part + (" …" if end < len(text) else "")


def with_marks(text: str, start: str, end: str) -> str:
    return text.replace(START, start).replace(END, end)


def _run_in(match: re.Match[str]) -> str:
    """A heading as the lead-in to what follows it."""
    if match[1]:
        return match[0]
    heading = match[2].rstrip()
    is_last = match.end() == len(match.string)
    return heading if is_last or heading.rstrip(END).endswith(tuple(".:?!")) else f"{heading}:"


def _densest(matches: list[re.Match[str]], characters: int) -> tuple[int, int]:
    inside: Counter[str] = Counter()
    first, most, best = 0, 0, (0, 0)
    for match in matches:
        inside[match[1].lower()] += 1
        while matches[first] is not match and match.end() - matches[first].start() > characters:
            inside -= Counter([matches[first][1].lower()])
            first += 1
        if len(inside) > most:
            most, best = len(inside), (matches[first].start(), match.end())
    return best
