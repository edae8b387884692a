"""The words that say what a prompt is about."""

import re
from collections.abc import Sequence

from fedmem.index.query import Term, parse
from fedmem.index.stems import english_stems
from fedmem.index.words import EVERYDAY_WORDS, IRREGULAR_FORMS, STOP_WORDS
from fedmem.scan.injected import without_injected

_MAX_PROMPT_CHARACTERS = 2000  # What follows is mostly pasted code or logs.
_MAX_TERMS = 24
_MIN_SHARE_OF_LANGUAGE = 0.25  # A prompt is in a language if this share of its words are that one's function words.

_SLASH_COMMAND = r"\s*/[^\W\d][\w:-]*(?:\s|$)"  # A path has a second slash, or a dot.
_NUMBER = r"[\W\d_]+(?:st|nd|rd|th)?"
_CONTRACTION = r"(?:n'?t|'(?:ll|ve|re|d|m))$"


def prompt_terms(prompt: str) -> list[Term]:
    """Return a prompt's terms, identifiers first. Quotes and stars are only punctuation, and a command has none."""
    text = without_injected(prompt)[:_MAX_PROMPT_CHARACTERS]
    if re.match(_SLASH_COMMAND, text):
        return []
    text = re.sub('[*"“”„«»]', " ", text)
    function_words = _foreign_function_words(re.findall(r"[^\W\d_]+", text.lower()))
    everyday_stems = set(english_stems(EVERYDAY_WORDS))
    terms: dict[str, Term] = {}
    for term in parse(text):
        if _is_filler(term) or _is_among(term.text, function_words):
            continue
        stems = english_stems(IRREGULAR_FORMS.get(term.text.lower(), [term.text]))
        if everyday_stems.isdisjoint(stems):
            terms.setdefault(stems[0], term)  # `project` and `projects` are one piece of evidence.
    identifiers_first = sorted(terms.values(), key=lambda term: not term.is_identifier)
    return identifiers_first[:_MAX_TERMS]


def _is_filler(term: Term) -> bool:
    """Capitals in a prompt are mostly emphasis, so unlike in a search they do not make `ABOUT` an acronym."""
    word = term.text.lower()
    if re.fullmatch(_NUMBER, word) or (len(word) == 1 and word.isascii()):
        return True
    return word in STOP_WORDS or re.sub(_CONTRACTION, "", word) in STOP_WORDS


def _foreign_function_words(words: Sequence[str]) -> set[str]:
    """Return the function words of every other script, and those of the prompt's own language.

    The lists of all languages in Latin letters cannot be joined, since `war` and `die` are function words in German.
    """
    known = sum(word in STOP_WORDS or word in EVERYDAY_WORDS for word in words)
    least = _MIN_SHARE_OF_LANGUAGE * len(words)
    if known >= least and all(word.isascii() for word in words):
        return set()
    import stopwordsiso  # It reads 57 lists, which most prompts do not need.

    function_words: set[str] = set()
    own_list: set[str] = set()
    most_found = max(known, 1)
    for language in sorted(stopwordsiso.langs() - {"en"}):
        listed = stopwordsiso.stopwords(language)
        function_words.update(word for word in listed if not word.isascii())
        found = sum(word in listed for word in words)
        if found > most_found and found >= least:
            own_list = listed
            most_found = found
    return function_words | own_list


def _is_among(written: str, function_words: set[str]) -> bool:
    """In a script without spaces a term is any two neighbouring characters, which may be two words or an ending."""
    word = written.lower()
    if word in function_words:
        return True
    if word.isascii() or len(word) > 2:
        return False
    return all(character in function_words or _is_hiragana(character) for character in word)


def _is_hiragana(character: str) -> bool:
    return "\u3041" <= character <= "\u309f"
