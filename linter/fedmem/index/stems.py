"""Stems for words that are not English. FTS5 stems only English, so these are searched for as prefixes."""

import unicodedata

from fedmem.index.folding import folded

_LANGUAGES_BY_SCRIPT = {
    "LATIN": ("portuguese", "spanish", "french", "german", "italian"),
    "CYRILLIC": ("russian",),
    "GREEK": ("greek",),
    "ARABIC": ("arabic",),
}
_MIN_LATIN_LETTERS = 5  # A shorter prefix would start too many other words, English ones among them.
_MIN_OTHER_LETTERS = 3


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
