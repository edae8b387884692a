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
from fedmem.index.folding import TOKENIZER, UNSPACED_CHARACTER, camel_case_words, folded, indexed, without_separators
from fedmem.index.query import Term, expression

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


class _StemmedForm(NamedTuple):
    stems: list[str]
    prefix: bool


def find_terms(texts: Sequence[str], terms: Sequence[Term]) -> list[Offsets]:
    """Return, for each text, where the terms that it holds start."""
    found: list[Offsets] = [{} for _ in texts]
    with closing(_temporary_index([indexed(text) for text in texts])) as database:
        for term, forms in _stem_forms(terms).items():
            starts = set()
            for form in forms:
                starts |= _find_phrase(database, form)
            for text_number, offset in starts:
                found[text_number].setdefault(term, []).append(offset)
    return found


def mark_terms(texts: Sequence[TextToMark], terms: Sequence[Term]) -> list[str]:
    """Return each text with MATCH_START and MATCH_END around every match."""
    parts = [_part_around(item.text, item.focus) for item in texts]
    any_term = expression([term._replace(required=False) for term in terms])
    with closing(_temporary_index([indexed(part) for part in parts])) as database:
        query = "SELECT rowid, highlight(texts, 0, ?, ?) FROM texts WHERE texts MATCH ?"
        for text_number, marked in database.execute(query, (MATCH_START, MATCH_END, any_term)):
            parts[text_number] = _copy_marks(marked, parts[text_number])
    return parts


def _copy_marks(marked_index_text: str, written: str) -> str:
    """Copy marks from what `indexed` made of a text to the text as written, one space-separated piece at a time."""
    pieces = re.split(r"(\s)", written)
    marked_pieces = re.split(r"(\s)", marked_index_text)
    camel_case_parts = marked_pieces[len(pieces) + 1 :: 2]
    matched_words = set()
    for word, parts in zip(camel_case_words(written), camel_case_parts, strict=False):
        if MATCH_START in parts or MATCH_END in parts:
            matched_words.add(word)

    for number, (piece, marked) in enumerate(zip(pieces, marked_pieces, strict=False)):
        if MATCH_START in marked or MATCH_END in marked:
            pieces[number] = _mark_piece(piece, marked)
        elif matched_words:
            for word in matched_words.intersection(camel_case_words(piece)):
                pieces[number] = pieces[number].replace(word, MATCH_START + word + MATCH_END)
    return "".join(pieces)


def _mark_piece(written: str, marked: str) -> str:
    """If folding has changed a piece's length, the whole piece is marked. Two matches that touch become one."""
    marked = without_separators(marked).replace(MATCH_END + MATCH_START, "")
    marks = re.findall(f"[{MATCH_START}{MATCH_END}]", marked)
    if len(marked) - len(marks) == len(written):
        characters = iter(written)
        return "".join(item if item in (MATCH_START, MATCH_END) else next(characters) for item in marked)
    opening = MATCH_START if marks[:1] == [MATCH_START] else ""
    ending = MATCH_END if marks[-1:] == [MATCH_END] else ""
    return opening + written + ending


def _temporary_index(texts: Sequence[str]) -> sqlite3.Connection:
    """Index texts in memory. Each one's rowid is its number in the list."""
    database = db.connect(None, _SCHEMA)
    with db.transaction(database):
        database.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(texts))
    return database


def _stem_forms(terms: Sequence[Term]) -> dict[Term, list[_StemmedForm]]:
    """Return each term's forms as the words that FTS5 makes of them."""
    pairs = [(term, form) for term in terms for form in term.forms]
    stems: dict[int, list[str]] = {}
    with closing(_temporary_index([folded(form.text) for _, form in pairs])) as database:
        for form_number, stem in database.execute("SELECT doc, term FROM text_words ORDER BY doc, offset"):
            stems.setdefault(form_number, []).append(stem)
    stemmed: dict[Term, list[_StemmedForm]] = {}
    for form_number, words in stems.items():
        term, form = pairs[form_number]
        stemmed.setdefault(term, []).append(_StemmedForm(words, form.prefix))
    return stemmed


def _find_phrase(database: sqlite3.Connection, form: _StemmedForm) -> set[tuple[int, int]]:
    """Return the text's number and the offset wherever these words occur in a row. The last may be a prefix."""
    query = "SELECT doc, offset - ? FROM text_words WHERE term BETWEEN ? AND ?"
    possible_starts = []
    for distance, stem in enumerate(form.stems):
        is_prefix = form.prefix and distance == len(form.stems) - 1
        upper_bound = stem + _LAST_CHARACTER if is_prefix else stem
        possible_starts.append(set(database.execute(query, (distance, stem, upper_bound))))
    return set.intersection(*possible_starts)


def _part_around(text: str, focus: int) -> str:
    if len(text) <= _MAX_MARKED_CHARACTERS:
        return text
    start = 0
    if focus > _WORDS_BEFORE_FOCUS:
        later_words = islice(re.finditer(rf"{UNSPACED_CHARACTER}|[^\W_]+", text), focus - _WORDS_BEFORE_FOCUS, None)
        first_word = next(later_words, None)
        if first_word:
            start = first_word.start()
    return text[start : start + _MAX_MARKED_CHARACTERS]
