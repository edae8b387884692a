"""Telling whether two suggestions make the same change to one memory.

A person's sentence and an agent's report of it often both reach the inbox. Being close does not show that they agree,
but what each of them adds to the old memory does.
"""

import re
from typing import NamedTuple

from fedmem.index.stems import english_stems
from fedmem.index.words import STOP_WORDS
from fedmem.markdown.text import fold

_WORD = r"\d+(?:[.,:]\d+)+|[^\W_]+(?:'\w+)?"  # A number such as 3.1 is one word.
_NEGATION = r"not|no|never|without|instead|rather|stop|avoid|cannot|\w+n't|não|nunca|sem"
_FILLER = frozenset({"now", "use", "uses", "always", "actually", "decided", "remember", "going", "forward"})


class _Words(NamedTuple):
    """The stems of a text. A denied one is the first that follows a negation, as "2.9" is in "3.1, not 2.9"."""

    stated: set[str]
    denied: set[str]


def make_same_change(old: str, one: str, other: str) -> bool:
    """Return whether two texts change an old one in the same way, although one may add more words than the other."""
    before = _words_of(old)
    first = _words_of(one)
    second = _words_of(other)
    if first.stated & before.stated != second.stated & before.stated:
        return False
    if first.denied - before.stated != second.denied - before.stated:
        return False
    first_adds = first.stated - before.stated
    second_adds = second.stated - before.stated
    if not first_adds or not second_adds or _numbers_in(first_adds) != _numbers_in(second_adds):
        return False
    return first_adds <= second_adds or second_adds <= first_adds


def _words_of(text: str) -> _Words:
    words = _Words(stated=set(), denied=set())
    is_denied = False
    for word in re.findall(_WORD, fold(text).replace("’", "'")):
        if re.fullmatch(_NEGATION, word):
            is_denied = True
        elif word not in STOP_WORDS and word not in _FILLER:
            found = words.denied if is_denied else words.stated
            found.update(english_stems([word]))
            is_denied = False
    return words


def _numbers_in(words: set[str]) -> set[str]:
    return {word for word in words if word[0].isdecimal()}
