"""Telling an ordinary word, such as `apple`, from a coined name, such as `globex`."""

import gzip
import pkgutil
import re
from functools import cache

_LANGUAGES = ("en", "pt")
_MIN_USES = 300  # About 32,000 English words are counted this often. `acme` is not one of them.
_MAX_LETTERS_OF_SHORT_WORD = 2

# pyspellchecker counts words in film subtitles, which have little to say about software.
_SOFTWARE = """
admin analytics android api app apps auth backend billing blog bot cli cms config core crm dashboard data demo design
dev devops docs ecommerce erp etl frontend gui infra intranet ios lib main migration mobile monorepo mvp ops pipeline
platform plugin portal repo sandbox sdk server service shop site staging store storefront template test tools toolkit
utils web webapp webshop website widget wiki workflow
"""
_SOFTWARE_WORDS = frozenset(_SOFTWARE.split())


@cache
def is_ordinary(word: str) -> bool:
    """Return whether a word, given in lower case, is in everyday use in English, Portuguese or software."""
    if word in _SOFTWARE_WORDS or word.isdecimal():
        return True
    if not word.isascii():
        return False
    if len(word) <= _MAX_LETTERS_OF_SHORT_WORD:
        return True
    return any(_uses(word, language) >= _MIN_USES for language in _LANGUAGES)


def _uses(word: str, language: str) -> int:
    # Searching the JSON as text is many times quicker than parsing it.
    entry = re.search(rb'"%s": *(\d+)' % re.escape(word.encode()), _word_counts(language))
    return int(entry[1]) if entry else 0


@cache
def _word_counts(language: str) -> bytes:
    return gzip.decompress(pkgutil.get_data("spellchecker", f"resources/{language}.json.gz") or b"")
