"""Text as FTS5 should see it, and any question as a query that FTS5 accepts.

Create a table with `tokenize = TOKENIZER`, fill it with `indexed(text)`, and search it with `expression(parse(query))`.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fedmem.errors import FedmemError
from fedmem.index.words import FORMS, STOP_WORDS

TOKENIZER = "porter unicode61 remove_diacritics 2"
MAX_CHARACTERS = 10_000
MAX_TERMS = 64

_GAP = "\u2063"  # an invisible separator: it ends a token, and `plain` takes it out again
# These stay uncompiled until a text needs them: wide ranges take milliseconds to compile.
_UNSPACED = "[\u0e00-\u0eff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f]+"
_VARIANTS = "[\ufb00-\ufb06\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\uff66-\uff9f]+"  # ligatures, wide and narrow forms
_QUOTES = str.maketrans("“”„«»’", '"""""\'')


class Term(NamedTuple):
    """Words that must stand together, in this order."""

    text: str
    required: bool = False  # it was quoted
    prefix: bool = False  # it ended in `*`

    @property
    def forms(self) -> tuple[str, ...]:
        """The spellings that count as this term. One in capitals, such as `LED`, is a name."""
        exact = self.required or self.prefix or self.text.isupper()
        return (self.text,) if exact else FORMS.get(self.text.lower(), (self.text,))

    @property
    def phrase(self) -> str:
        quoted = ('"' + indexed(form).replace('"', '""') + '"' + "*" * self.prefix for form in self.forms)
        return f"({' OR '.join(quoted)})"

    @property
    def is_identifier(self) -> bool:
        """Such as `ADR-0042`, `retry_limit` or `src/app.py`."""
        return bool(re.search(r"[^\W\d_][-_]\d|\w_\w|\w/\w+\.\w", self.text))


def indexed(text: str) -> str:
    """Scripts written without spaces get one token a character, so that a word of any length is a phrase."""
    if text.isascii():
        return text
    return re.sub(_UNSPACED, lambda run: _GAP + _GAP.join(run[0]) + _GAP, _normal(text))


def plain(text: str) -> str:
    """Undo `indexed`, in what FTS5's `highlight` or `snippet` gives back."""
    return text.replace(_GAP, "")


def parse(query: str) -> list[Term]:
    """A query's terms. Stop words are dropped, unless they are all that there is."""
    if len(query) > MAX_CHARACTERS:
        raise FedmemError(f"the query has {len(query):,} characters, past the limit of {MAX_CHARACTERS:,}")
    # An argument that is not UTF-8 holds surrogates, and NUL would end the query early.
    text = _normal(query.encode(errors="replace").decode()).replace("\0", " ").translate(_QUOTES)
    parts = re.split(r'"([^"]*)"', text)
    phrases = [Term(" ".join(part.split()), required=True) for part in parts[1::2] if re.search(r"[^\W_]", part)]
    words = [term for word in " ".join(parts[::2]).split() for term in _terms_in(word)]
    telling = [term for term in words if not is_stop_word(term)]
    terms = {term.phrase.lower(): term for term in (*(telling if telling or phrases else words), *phrases)}
    return sorted(terms.values(), key=lambda term: not term.required)[:MAX_TERMS]


def expression(terms: Iterable[Term]) -> str:
    """What to give MATCH: every quoted phrase, or else any term. With no terms, it matches nothing."""
    terms = list(terms)
    any_term = " OR ".join(term.phrase for term in terms) or '""'
    return " AND ".join([*(term.phrase for term in terms if term.required), f"({any_term})"])


def is_stop_word(term: Term) -> bool:
    acronym = len(term.text) > 1 and term.text.isupper() and term.text not in ("AND", "OR", "NOT")  # IT, US
    return term.text.lower() in STOP_WORDS and not (acronym or term.prefix or term.required)


def _normal(text: str) -> str:
    if text.isascii():
        return text
    return re.sub(_VARIANTS, lambda run: unicodedata.normalize("NFKC", run[0]), unicodedata.normalize("NFC", text))


def _terms_in(written: str) -> Iterator[Term]:
    pieces = [written] if written.isascii() else re.split(f"({_UNSPACED})", written)
    for run in pieces[1::2]:  # where its words end is unknown, so any two neighbours may be one
        yield from (Term(run[start : start + 2]) for start in range(max(len(run) - 1, 1)))
    for piece in pieces[::2]:
        for match in re.finditer(r"[^\W_](?:[^,;!?()\[\]{}\"|–—…]*[^\W_])?(\*?)", piece):
            word = match[0].rstrip("*").removesuffix("'s")
            yield Term(word, prefix=bool(match[1]))
            if re.fullmatch(r"[^\W\d_]+(?:[-/][^\W\d_]+)+", word):  # a compound, which a note may spell apart
                yield from map(Term, re.split("[-/]", word))
