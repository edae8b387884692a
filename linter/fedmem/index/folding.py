"""Preparing text for SQLite's full-text search (FTS5), so that the spellings of one word become one token.

FTS5 lowers case, drops Latin accents and stems English. This module does the rest. It never adds or removes white space
within the text, so a match in the folded text can be traced back to the text as written.
"""

import re
import unicodedata

TOKENIZER = "porter unicode61 remove_diacritics 2"

# These stay uncompiled until a text needs them, because wide ranges take milliseconds to compile.
UNSPACED_CHARACTER = "[\u0e00-\u0eff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f]"
# These are accents in Latin, Greek and Cyrillic, and the vowel marks of Hebrew and Arabic, which writers often omit.
_OPTIONAL_MARKS = "[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\u0670]+"
_SEPARATOR = "\u2063"  # This invisible character ends a token.

_CAMEL_CASE_HUMP = re.compile(r"[A-Z](?<=[a-z][A-Z])")
_CAMEL_CASE_WORD = r"(?<![A-Za-z0-9])(?=[A-Za-z0-9]{3,64}(?![A-Za-z0-9]))[A-Za-z0-9]*[a-z][A-Z][A-Za-z0-9]*"
_CAMEL_CASE_BOUNDARY = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])"
_SHARP = re.compile(r"#(?<=\b[CFcf]#)(?!\w)")
_PLUS_PLUS = re.compile(r"\+\+(?<=\b[CGcg]\+\+)")


def indexed(text: str) -> str:
    """Return a text as it is given to FTS5: folded, and followed by the parts of its camelCase words."""
    parts = [camel_case_parts(word).replace(" ", _SEPARATOR) for word in camel_case_words(text)]
    return " ".join([folded(text), *parts])


def folded(text: str) -> str:
    """Return a text with each word in one spelling.

    A script that is written without spaces gets one token for each character, so that a word of any length is a phrase.
    """
    text = _SHARP.sub("sharp", text)
    text = _PLUS_PLUS.sub("plusplus", text)
    if text.isascii():
        return text
    text = re.sub(r"[^\x00-\x7f\s]+", _fold_run, text)
    return re.sub(f"{UNSPACED_CHARACTER}+", _separate_characters, text)


def without_surrogates(text: str) -> str:
    """Replace what SQLite and the tokenizer refuse. An argument that is not UTF-8 holds such characters."""
    return text.encode(errors="replace").decode()


def without_separators(text: str) -> str:
    return text.replace(_SEPARATOR, "")


def camel_case_words(text: str) -> list[str]:
    """Return each different word like `refreshAccessToken`, in order."""
    if not _CAMEL_CASE_HUMP.search(text):
        return []
    return list(dict.fromkeys(re.findall(_CAMEL_CASE_WORD, text)))


def camel_case_parts(word: str) -> str:
    return re.sub(_CAMEL_CASE_BOUNDARY, " ", word)


def _fold_run(run: re.Match[str]) -> str:
    """Apply Unicode's compatibility and case folding, which turn `ﬁ` into `fi` and `ß` into `ss`."""
    decomposed = unicodedata.normalize("NFKD", run[0]).casefold()
    composed = unicodedata.normalize("NFC", re.sub(_OPTIONAL_MARKS, "", decomposed))
    return composed.replace(" ", _SEPARATOR)  # A lone accent decomposes into a space and a mark.


def _separate_characters(run: re.Match[str]) -> str:
    return _SEPARATOR + _SEPARATOR.join(run[0]) + _SEPARATOR
