"""Turning any question into a query that SQLite's full-text search (FTS5) accepts.

Fill a table with `folding.indexed(text)`, and search it with `expression(parse(query))`.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fedmem.errors import FedmemError
from fedmem.index.folding import UNSPACED_CHARACTER, camel_case_parts, camel_case_words, folded, without_surrogates
from fedmem.index.stems import foreign_stem
from fedmem.index.words import FOREIGN_STOP_WORDS, IRREGULAR_FORMS, STOP_WORDS

MAX_CHARACTERS = 10_000
MAX_TERMS = 64

_STRAIGHT_QUOTES = str.maketrans("“”„«»’", '"""""\'')
_WORD = r"(?P<word>[CFcf]#(?!\w)|[CGcg]\+\+\d*|[^\W_](?:[^,;!?()\[\]{}\"|–—]*[^\W_])?)(?P<star>\*?)"
_COMPOUND_WORD = r"[^\W\d_]+(?:[-/][^\W\d_]+)+"
_IDENTIFIER = r"[^\W\d_][-_]\d|\w_\w|\w/\w+\.\w|\b[a-z]{2,}[A-Z][a-z]"


class Form(NamedTuple):
    """One spelling of a term."""

    text: str
    prefix: bool = False


class Term(NamedTuple):
    """One word of a query, or several that must stand together in this order."""

    text: str
    required: bool = False  # It was quoted.
    prefix: bool = False  # It ended in `*`.
    stem: str = ""  # In a query that is not English, any word that starts with this also counts.

    @property
    def forms(self) -> list[Form]:
        """The spellings that count as this term. A term in capitals, such as `LED`, is a name and has only one."""
        if self.required or self.prefix or self.text.isupper():
            return [Form(self.text, self.prefix)]
        forms = [Form(text) for text in IRREGULAR_FORMS.get(self.text.lower(), (self.text,))]
        if camel_case_words(self.text) == [self.text]:
            forms.append(Form(camel_case_parts(self.text)))
        if self.stem:
            forms.append(Form(self.stem, prefix=True))
        return forms

    @property
    def phrase(self) -> str:
        """The FTS5 expression that matches any of its forms."""
        phrases = [quoted(form.text) + ("*" if form.prefix else "") for form in self.forms]
        return f"({' OR '.join(phrases)})"

    @property
    def is_identifier(self) -> bool:
        """Whether it looks like `ADR-0042`, `retry_limit`, `retryLimit` or `src/app.py`."""
        return bool(re.search(_IDENTIFIER, self.text))


def parse(query: str) -> list[Term]:
    """Return a query's terms, with the quoted ones first. Stop words are dropped, unless there is nothing else."""
    if len(query) > MAX_CHARACTERS:
        raise FedmemError(f"the query has {len(query):,} characters, past the limit of {MAX_CHARACTERS:,}")
    text = without_surrogates(query)
    text = unicodedata.normalize("NFKC", text.replace("…", ",")).translate(_STRAIGHT_QUOTES)
    text = text.replace("\0", " ")  # NUL would end the query early.

    parts = re.split(r'"([^"]*)"', text)
    unquoted_parts = parts[::2]
    quoted_parts = parts[1::2]
    phrases = [Term(" ".join(part.split()), required=True) for part in quoted_parts if re.search(r"[^\W_]", part)]
    words: list[Term] = []
    for written in " ".join(unquoted_parts).split():
        words += _terms_in(written)
    if _is_foreign(words):
        words = [term._replace(stem=foreign_stem(term.text)) for term in words]
    meaningful_words = [term for term in words if not is_stop_word(term)]
    if meaningful_words or phrases:
        words = meaningful_words

    distinct = {term.phrase.lower(): term for term in words + phrases}
    required_first = sorted(distinct.values(), key=lambda term: not term.required)
    return required_first[:MAX_TERMS]


def expression(terms: Sequence[Term], *, every_term: bool = False) -> str:
    """Return the FTS5 expression that matches every required term, or else any term. No terms match nothing.

    With `every_term`, a note must hold them all. Such a note gets the same score from either expression.
    """
    required = [term.phrase for term in terms if term.required]
    operator = " AND " if every_term else " OR "
    joined = operator.join(term.phrase for term in terms) or '""'
    return " AND ".join([*required, f"({joined})"])


def quoted(text: str) -> str:
    """Return the FTS5 phrase for some words. Nothing in them is read as syntax."""
    escaped = folded(text).replace('"', '""').replace("\0", " ")
    return f'"{escaped}"'


def is_stop_word(term: Term) -> bool:
    """Return whether a term is too common to search for. An acronym such as `IT` or `US` is not."""
    is_acronym = len(term.text) > 1 and term.text.isupper() and term.text not in ("AND", "OR", "NOT")
    if is_acronym or term.prefix or term.required:
        return False
    return term.text.lower() in STOP_WORDS


def _is_foreign(words: Sequence[Term]) -> bool:
    """Return whether a query has a letter or a function word that English lacks."""
    return any(not term.text.isascii() or term.text.lower() in FOREIGN_STOP_WORDS for term in words)


def _terms_in(written: str) -> Iterator[Term]:
    """Yield the terms in a piece of a query that holds no space."""
    pieces = [written] if written.isascii() else re.split(f"({UNSPACED_CHARACTER}+)", written)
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
