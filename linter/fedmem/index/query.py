"""Preparing text for SQLite's full-text search (FTS5), and turning any question into a query that it accepts.

Create a table with `tokenize = TOKENIZER`, fill it with `indexed(text)`, and search it with `expression(parse(query))`.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fedmem.errors import FedmemError
from fedmem.index.words import IRREGULAR_FORMS, STOP_WORDS

TOKENIZER = "porter unicode61 remove_diacritics 2"
MAX_CHARACTERS = 10_000
MAX_TERMS = 64

_SEPARATOR = "\u2063"  # This invisible character ends a token, and `plain` takes it out again.
# These stay uncompiled until a text needs them, because wide ranges take milliseconds to compile.
_UNSPACED_SCRIPT = "[\u0e00-\u0eff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f]+"
_LIGATURES_AND_WIDTHS = "[\ufb00-\ufb06\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\uff66-\uff9f]+"

_STRAIGHT_QUOTES = str.maketrans("“”„«»’", '"""""\'')
_WORD = r"(?P<word>[^\W_](?:[^,;!?()\[\]{}\"|–—…]*[^\W_])?)(?P<star>\*?)"
_COMPOUND_WORD = r"[^\W\d_]+(?:[-/][^\W\d_]+)+"
_IDENTIFIER = r"[^\W\d_][-_]\d|\w_\w|\w/\w+\.\w"


class Term(NamedTuple):
    """One word of a query, or several that must stand together in this order."""

    text: str
    required: bool = False  # It was quoted.
    prefix: bool = False  # It ended in `*`.

    @property
    def forms(self) -> tuple[str, ...]:
        """The spellings that count as this term. A term in capitals, such as `LED`, is a name and has only one."""
        if self.required or self.prefix or self.text.isupper():
            return (self.text,)
        return IRREGULAR_FORMS.get(self.text.lower(), (self.text,))

    @property
    def phrase(self) -> str:
        """The FTS5 expression that matches any of its forms."""
        star = "*" if self.prefix else ""
        phrases = []
        for form in self.forms:
            escaped = indexed(form).replace('"', '""')
            phrases.append(f'"{escaped}"{star}')
        return f"({' OR '.join(phrases)})"

    @property
    def is_identifier(self) -> bool:
        """Whether it looks like `ADR-0042`, `retry_limit` or `src/app.py`."""
        return bool(re.search(_IDENTIFIER, self.text))


def indexed(text: str) -> str:
    """Return a text as FTS5 should see it.

    A script that is written without spaces gets one token for each character, so that a word of any length is a phrase.
    """
    if text.isascii():
        return text
    return re.sub(_UNSPACED_SCRIPT, _separate_characters, _normalize(text))


def plain(text: str) -> str:
    """Undo `indexed`, in what FTS5's `highlight` or `snippet` returns."""
    return text.replace(_SEPARATOR, "")


def parse(query: str) -> list[Term]:
    """Return a query's terms, with the quoted ones first. Stop words are dropped, unless there is nothing else."""
    if len(query) > MAX_CHARACTERS:
        raise FedmemError(f"the query has {len(query):,} characters, past the limit of {MAX_CHARACTERS:,}")
    text = query.encode(errors="replace").decode()  # An argument that is not UTF-8 holds surrogates.
    text = _normalize(text).translate(_STRAIGHT_QUOTES)
    text = text.replace("\0", " ")  # NUL would end the query early.

    parts = re.split(r'"([^"]*)"', text)
    unquoted_parts = parts[::2]
    quoted_parts = parts[1::2]
    phrases = [Term(" ".join(part.split()), required=True) for part in quoted_parts if re.search(r"[^\W_]", part)]
    words: list[Term] = []
    for written in " ".join(unquoted_parts).split():
        words += _terms_in(written)
    meaningful_words = [term for term in words if not is_stop_word(term)]
    if meaningful_words or phrases:
        words = meaningful_words

    distinct = {term.phrase.lower(): term for term in words + phrases}
    required_first = sorted(distinct.values(), key=lambda term: not term.required)
    return required_first[:MAX_TERMS]


def expression(terms: Sequence[Term]) -> str:
    """Return the FTS5 expression that matches every required term, or else any term. No terms match nothing."""
    required = [term.phrase for term in terms if term.required]
    any_term = " OR ".join(term.phrase for term in terms) or '""'
    return " AND ".join([*required, f"({any_term})"])


def is_stop_word(term: Term) -> bool:
    """Return whether a term is too common to search for. An acronym such as `IT` or `US` is not."""
    is_acronym = len(term.text) > 1 and term.text.isupper() and term.text not in ("AND", "OR", "NOT")
    if is_acronym or term.prefix or term.required:
        return False
    return term.text.lower() in STOP_WORDS


def _separate_characters(run: re.Match[str]) -> str:
    return _SEPARATOR + _SEPARATOR.join(run[0]) + _SEPARATOR


def _normalize(text: str) -> str:
    if text.isascii():
        return text
    composed = unicodedata.normalize("NFC", text)
    return re.sub(_LIGATURES_AND_WIDTHS, lambda run: unicodedata.normalize("NFKC", run[0]), composed)


def _terms_in(written: str) -> Iterator[Term]:
    """Yield the terms in a piece of a query that holds no space."""
    pieces = [written] if written.isascii() else re.split(f"({_UNSPACED_SCRIPT})", written)
    for run in pieces[1::2]:
        # Where the words of such a script end is unknown, so any two neighbouring characters may be one.
        for start in range(max(len(run) - 1, 1)):
            yield Term(run[start : start + 2])
    for piece in pieces[::2]:
        for match in re.finditer(_WORD, piece):
            word = match["word"].removesuffix("'s")
            yield Term(word, prefix=bool(match["star"]))
            if re.fullmatch(_COMPOUND_WORD, word):  # A note may spell it as separate words.
                for part in re.split("[-/]", word):
                    yield Term(part)
