"""Stemming outside the index: for words that are not English, for a prompt, and for comparing two short texts."""

import re
import unicodedata
from collections.abc import Iterable

from fedmem.index.folding import UNSPACED_CHARACTER, folded, without_separators
from fedmem.index.words import STOP_WORDS

_LANGUAGES_BY_SCRIPT = {
    "LATIN": ("portuguese", "spanish", "french", "german", "italian"),
    "CYRILLIC": ("russian",),
    "GREEK": ("greek",),
    "ARABIC": ("arabic",),
}
_MIN_LATIN_LETTERS = 5  # A shorter prefix would start too many other words, English ones among them.
_MIN_OTHER_LETTERS = 3


def content_stems(text: str) -> frozenset[str]:
    """Return the stems of a text's words, without function words. A script with no spaces gives its character pairs."""
    plain = without_separators(folded(text)).lower().replace("’", "'")
    pairs = []
    if not plain.isascii():
        pairs = re.findall(f"(?=({UNSPACED_CHARACTER}{{2}}))", plain)
        plain = re.sub(UNSPACED_CHARACTER, " ", plain)
    words = [word for word in re.findall(r"[^\W_]+(?:'\w+)?", plain) if word not in STOP_WORDS]
    return frozenset(english_stems(words) + pairs)


def english_stems(words: Iterable[str]) -> list[str]:
    """Return the stem of each word, in lower case."""
    import Stemmer

    stemmer = Stemmer.Stemmer("english", maxCacheSize=0)  # Filling a cache for one text would double the time.
    stems: list[str] = stemmer.stemWords([word.lower() for word in words])
    return stems


def foreign_stem(word: str) -> str:
    """Return what the forms of a word all start with, or an empty string if that is too short to be of use.

    A query is too short to tell languages of one script apart, so the shortest stem that any of them gives is taken.
    """
    script = unicodedata.name(word[0], "").partition(" ")[0]
    if script not in _LANGUAGES_BY_SCRIPT or not folded(word).isalpha():
        return ""
    import Stemmer

    min_letters = _MIN_LATIN_LETTERS if script == "LATIN" else _MIN_OTHER_LETTERS
    stems = []
    for language in _LANGUAGES_BY_SCRIPT[script]:
        # The stemmer leaves `migraçã` and `migraçõ` apart, so a last vowel goes too.
        stem = folded(Stemmer.Stemmer(language).stemWord(word.lower())).rstrip("aeiou")
        if len(stem) >= min_letters:
            stems.append(stem)
    return min(stems, key=len, default="")
