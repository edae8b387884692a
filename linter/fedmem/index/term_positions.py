"""A search's candidates in an FTS5 table of their own, which tells where each term stands in each."""

import re
import sqlite3
from collections.abc import Sequence
from itertools import islice

from fedmem.index.query import TOKENIZER, Term, expression, indexed, plain

START, END = "\x02", "\x03"  # around each match; no served text holds a control character

Places = dict[Term, list[int]]  # where each term starts in one text, in words

_MARKED_CHARACTERS = 20_000  # FTS5's `highlight` takes time by the square of a text's length
_LEAD_WORDS = 200


class TermPositions:
    """`texts` are the names and the body of each candidate."""

    def __init__(self, texts: Sequence[tuple[str, str]], terms: Sequence[Term]) -> None:
        self._count = len(texts)
        self._any_term = expression(term._replace(required=False) for term in terms)
        self._forms = [(term, form) for term in terms for form in term.forms]
        self._database = sqlite3.connect(":memory:")
        for table, columns in (("texts", "names, body"), ("asked", "form"), ("shown", "body")):
            self._database.execute(f"CREATE VIRTUAL TABLE {table} USING fts5 ({columns}, tokenize = '{TOKENIZER}')")
            self._database.execute(f"CREATE VIRTUAL TABLE {table}_words USING fts5vocab ({table}, instance)")
        rows = [(number, indexed(names), indexed(body)) for number, (names, body) in enumerate(texts)]
        self._database.executemany("INSERT INTO texts (rowid, names, body) VALUES (?, ?, ?)", rows)
        asked = [(number, indexed(form)) for number, (_, form) in enumerate(self._forms)]
        self._database.executemany("INSERT INTO asked (rowid, form) VALUES (?, ?)", asked)

    def close(self) -> None:
        self._database.close()

    def places(self) -> list[tuple[Places, Places]]:
        """For each candidate, where the terms stand in its names and in its body."""
        stems: dict[int, list[str]] = {}
        for form, stem in self._database.execute("SELECT doc, term FROM asked_words ORDER BY doc, offset"):
            stems.setdefault(form, []).append(stem)
        found: list[tuple[Places, Places]] = [({}, {}) for _ in range(self._count)]
        for form, words in stems.items():
            term, last = self._forms[form][0], len(words) - 1
            starts = [self._starts(word, shift, term.prefix and shift == last) for shift, word in enumerate(words)]
            for number, in_body, start in set.intersection(*starts):
                found[number][in_body].setdefault(term, []).append(start)
        return found

    def marked(self, texts: Sequence[tuple[str, int]]) -> list[str]:
        """Each text with its matches marked. Of a long one, only the part around the word given with it."""
        parts = {number: _part(indexed(text), word) for number, (text, word) in enumerate(texts)}
        self._database.executemany("INSERT INTO shown (rowid, body) VALUES (?, ?)", parts.items())
        query = "SELECT rowid, highlight(shown, 0, ?, ?) FROM shown WHERE shown MATCH ?"
        parts.update(self._database.execute(query, (START, END, self._any_term)))
        return [plain(part).replace(END + START, "") for part in parts.values()]

    def _starts(self, word: str, shift: int, prefix: bool) -> set[tuple[int, int, int]]:
        query = "SELECT doc, col = 'body', offset - ? FROM texts_words WHERE term BETWEEN ? AND ?"
        return set(self._database.execute(query, (shift, word, word + "\U0010ffff" if prefix else word)))


def _part(text: str, word: int) -> str:
    if len(text) <= _MARKED_CHARACTERS:
        return text
    first = next(islice(re.finditer(r"[^\W_]+", text), max(word - _LEAD_WORDS, 0), None), None)
    start = first.start() if first and word > _LEAD_WORDS else 0
    return text[start : start + _MARKED_CHARACTERS]
