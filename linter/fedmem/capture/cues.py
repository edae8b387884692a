"""Picking out the sentences of a prompt in which the person says, in so many words, that something should last.

This runs at the end of every turn, so it must not import yaml, re2, filelock or `inbox.propose`.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from fedmem.capture.languages import LANGUAGES, Language
from fedmem.capture.prose import Sentence, normalize, split_sentences, spoken
from fedmem.index.words import STOP_WORDS
from fedmem.vault.config import CaptureSettings

MAX_PER_TURN = 5
MAX_SENTENCE_CHARACTERS = 500
MAX_TYPED_CHARACTERS = 1_500  # A longer prompt is usually a pasted plan, whose "never" is about one piece of work.

_TYPE_BY_SETTING = {"decision": "decision", "preference": "preference", "bug": "fact"}
# This is used in place of `\b`, because some scripts are written without spaces between words.
_NOT_INSIDE_A_WORD = r"(?!(?<=[a-z0-9])[a-z0-9])"
_CLAUSE_BREAK = r"(?:[,;]| -| ?[—–]) ?(?:and |so |but |e )?"


class Statement(NamedTuple):
    """Something worth remembering."""

    type: str  # the type of suggestion that it makes
    text: str


class _Passage(NamedTuple):
    """A sentence of a prompt, with those after it that refer to it."""

    type: str  # This is empty if it has no cue.
    start: int
    end: int


def find_statements(prompt: str, settings: CaptureSettings) -> list[Statement]:
    """Return the sentences of a person's prompt that hold a cue, word for word.

    One that refers to the sentence before it is returned together with that one.
    """
    text = spoken(prompt)
    normalized = normalize(text)
    languages = [LANGUAGES[name] for name in settings.languages]
    possible = [language for language in languages if any(word in normalized for word in language.keywords)]
    phrases = _own_phrases(settings, normalized)
    if not possible and not phrases:
        return []

    is_document = len(text) > MAX_TYPED_CHARACTERS or bool(re.search(r"(?m)^#{1,6} ", text))
    passages: list[_Passage] = []
    for sentence in _asserted_sentences(text, languages):
        found = _type_by_phrase(sentence.words, phrases)
        for language in possible:
            found = found or _type_by_cue(sentence.words, language, is_document=is_document)
        if found and passages and _continues(text, passages[-1], sentence, languages):
            previous = passages.pop()
            passages.append(_Passage(previous.type or found, previous.start, sentence.end))
        else:
            passages.append(_Passage(found, sentence.start, sentence.end))
    statements = [Statement(each.type, text[each.start : each.end]) for each in passages if each.type]
    return list(dict.fromkeys(statements))[:MAX_PER_TURN]


def is_for_every_project(text: str) -> bool:
    """Return whether a person's statement says that it holds in all of their projects."""
    words = normalize(text)
    return any(re.search(language.every_project, words) for language in LANGUAGES.values())


def _continues(text: str, previous: _Passage, sentence: Sentence, languages: Sequence[Language]) -> bool:
    """Return whether a sentence needs the passage just before it, as "Always mask them" does."""
    between = text[previous.end : sentence.start]
    if between.strip() or between.count("\n") > 1 or sentence.end - previous.start > MAX_SENTENCE_CHARACTERS:
        return False
    return any(_has_pronoun_as_object(sentence.words, language) for language in languages)


def _has_pronoun_as_object(words: str, language: Language) -> bool:
    """Return whether a pronoun comes before any noun. The first word that names something is taken to be the verb."""
    empty_words = STOP_WORDS | set(language.empty_words.split())
    for previous, word in pairwise(re.findall(r"\w+", words)):
        if word in language.pronouns.split() and previous not in STOP_WORDS:
            return True
        if previous not in empty_words:
            return False
    return False


def _own_phrases(settings: CaptureSettings, normalized: str) -> dict[str, str]:
    """Return those of the vault's own cues that are in a prompt, each with its type of suggestion."""
    found = {}
    for setting, phrases in settings.cues.items():
        for phrase in map(normalize, phrases):
            if phrase and phrase in normalized:
                found[phrase] = _TYPE_BY_SETTING[setting]
    return found


def _asserted_sentences(text: str, languages: Sequence[Language]) -> Iterator[Sentence]:
    """Yield the sentences before any pasted text, except questions, doubts, lead-ins and what is taken back."""
    sentences = list(split_sentences(text))
    for index, sentence in enumerate(sentences):
        words = sentence.words
        if words.endswith(":"):
            if any(re.search(language.pasted, words) for language in languages):
                return
            continue
        if "?" in words[-2:] or sentence.end - sentence.start > MAX_SENTENCE_CHARACTERS:
            continue
        if any(re.search(language.unsure, words) for language in languages):
            continue
        with_next = " ".join(nearby.words for nearby in sentences[index : index + 2])
        if not any(re.search(language.retraction, with_next) for language in languages):
            yield sentence


def _type_by_phrase(words: str, phrases: dict[str, str]) -> str:
    for phrase, suggestion_type in phrases.items():
        if re.search(_NOT_INSIDE_A_WORD + re.escape(phrase) + _NOT_INSIDE_A_WORD, words):
            return suggestion_type
    return ""


def _type_by_cue(words: str, language: Language, *, is_document: bool) -> str:
    """Return the type of suggestion that a sentence makes, or an empty string."""
    if re.search(language.passing, words) or _names_nothing(words, language):
        return ""
    if re.search(language.from_now_on, words):
        return "preference"

    start = rf"\W*{language.opening}"
    remember = re.match(f"{start}(?:{language.remember})", words)
    if remember:
        words = words[remember.end() :]
    if re.match(f"{start}(?:{language.decided})", words):
        return "decision"
    if re.search(f"(?:{_CLAUSE_BREAK})(?:{language.decided})", words):
        return "decision"
    if (remember or not is_document) and re.match(f"{start}(?:to |de )?(?:{language.standing})", words):
        return "preference"
    return "fact" if remember else ""


def _names_nothing(words: str, language: Language) -> bool:
    """Return whether a sentence only points at its conversation, as "never do that again" does."""
    names = set(re.findall(r"[^\W\d]\w+", words))
    return not names - STOP_WORDS - set(language.empty_words.split())
