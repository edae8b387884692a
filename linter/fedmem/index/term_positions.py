"""Finding where a query's terms occur in some texts.

The texts are put in a temporary FTS5 table, so that words are split and stemmed exactly as they are in the index.
"""

import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from fedmem import db
from fedmem.index.query import TOKENIZER, Term, expression, indexed, plain

# These surround each match. They are unambiguous, since no served text holds a control character.
MATCH_START = "\x02"
MATCH_END = "\x03"

Offsets = dict[Term, list[int]]  # Where each term starts in one text, counted in words.

_SCHEMA = f"""
CREATE VIRTUAL TABLE texts USING fts5 (text, tokenize = '{TOKENIZER}');
CREATE VIRTUAL TABLE text_words USING fts5vocab (texts, instance);
"""
_LAST_CHARACTER = "\U0010ffff"
_MAX_MARKED_CHARACTERS = 20_000  # The time that FTS5's `highlight` takes grows with the square of a text's length.
_WORDS_BEFORE_FOCUS = 200


class TextToMark(NamedTuple):
    text: str
    focus: int  # If the text is long, only the part around the word at this offset is marked and returned.


def find_terms(texts: Sequence[str], terms: Sequence[Term]) -> list[Offsets]:
    """Return, for each text, where the terms that it holds start."""
    found: list[Offsets] = [{} for _ in texts]
    with closing(_temporary_index([indexed(text) for text in texts])) as database:
        for term, stems in _stem_forms(terms):
            for text_number, offset in _find_phrase(database, stems, prefix=term.prefix):
                found[text_number].setdefault(term, []).append(offset)
    return found


def mark_terms(texts: Sequence[TextToMark], terms: Sequence[Term]) -> list[str]:
    """Return each text with MATCH_START and MATCH_END around every match."""
    parts = [_part_around(indexed(item.text), item.focus) for item in texts]
    any_term = expression([term._replace(required=False) for term in terms])
    with closing(_temporary_index(parts)) as database:
        query = "SELECT rowid, highlight(texts, 0, ?, ?) FROM texts WHERE texts MATCH ?"
        for text_number, marked in database.execute(query, (MATCH_START, MATCH_END, any_term)):
            parts[text_number] = marked
    # Two matches that touch become one.
    return [plain(part).replace(MATCH_END + MATCH_START, "") for part in parts]


def _temporary_index(texts: Sequence[str]) -> sqlite3.Connection:
    """Index texts in memory. Each one's rowid is its number in the list."""
    database = db.connect(None, _SCHEMA)
    with db.transaction(database):
        database.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(texts))
    return database


def _stem_forms(terms: Sequence[Term]) -> list[tuple[Term, list[str]]]:
    """Return each form of each term as the words that FTS5 makes of it, together with the term."""
    term_of_form = []
    forms = []
    for term in terms:
        for form in term.forms:
            term_of_form.append(term)
            forms.append(indexed(form))
    stems: dict[int, list[str]] = {}
    with closing(_temporary_index(forms)) as database:
        for form_number, stem in database.execute("SELECT doc, term FROM text_words ORDER BY doc, offset"):
            stems.setdefault(form_number, []).append(stem)
    return [(term_of_form[form_number], words) for form_number, words in stems.items()]


def _find_phrase(database: sqlite3.Connection, stems: list[str], *, prefix: bool) -> set[tuple[int, int]]:
    """Return the text's number and the offset wherever these words occur in a row. The last may be a prefix."""
    query = "SELECT doc, offset - ? FROM text_words WHERE term BETWEEN ? AND ?"
    possible_starts = []
    for distance, stem in enumerate(stems):
        is_prefix = prefix and distance == len(stems) - 1
        upper_bound = stem + _LAST_CHARACTER if is_prefix else stem
        possible_starts.append(set(database.execute(query, (distance, stem, upper_bound))))
    return set.intersection(*possible_starts)


def _part_around(text: str, focus: int) -> str:
    if len(text) <= _MAX_MARKED_CHARACTERS:
        return text
    start = 0
    if focus > _WORDS_BEFORE_FOCUS:
        later_words = islice(re.finditer(r"[^\W_]+", text), focus - _WORDS_BEFORE_FOCUS, None)
        first_word = next(later_words, None)
        if first_word:
            start = first_word.start()
    return text[start : start + _MAX_MARKED_CHARACTERS]
