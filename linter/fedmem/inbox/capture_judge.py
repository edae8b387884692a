"""What in one turn of a conversation is worth remembering. Pure: text in, verbatim sentences out.

Junk costs the user more than a miss, so a sentence needs a cue at the start of a clause, and any doubt drops it.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from fedmem.inbox.capture_cues import Cue, Kind, Language, Speaker, plain
from fedmem.inbox.capture_english import ENGLISH
from fedmem.inbox.capture_portuguese import PORTUGUESE
from fedmem.inbox.capture_prose import Sentence, sentences, without_injected

LANGUAGES = {"en": ENGLISH, "pt": PORTUGUESE}
MESSAGE_CHARACTERS = 50_000  # a longer message is a pasted file, and is not read
SENTENCE_CHARACTERS = 500
MOST_PER_TURN = 5

_CLAUSE_START = r"^\W*|[,;:(] ?| - "


class Statement(NamedTuple):
    kind: Kind
    text: str


class Judge:
    """`settings` is the `capture` section of a vault's settings."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._languages = [LANGUAGES[name] for name in settings["languages"]]
        self._own = [
            (kind, words) for kind, phrases in settings["cues"].items() for words in map(plain, phrases) if words
        ]

    def __call__(self, person: str, agent: str) -> list[Statement]:
        person, agent = _readable(person), _readable(agent)
        stated = self._statements(person, "person")
        replied = self._statements(agent, "agent")
        if replied:
            echoes = self._echoed_kinds(plain(person), stated)
            stated += [statement for statement in replied if statement.kind not in echoes]
        return list(dict.fromkeys(stated))[:MOST_PER_TURN]

    def _echoed_kinds(self, asked: str, stated: list[Statement]) -> set[Kind]:
        """What the agent would only be repeating. An echo may share no word with its source, so words are no test."""
        if any(re.search(f"{language.writing}|{language.recall}", asked) for language in self._languages):
            return {"decision", "preference", "bug"}
        kinds = {statement.kind for statement in stated}
        return kinds | {"decision", "preference"} if kinds - {"bug"} else kinds

    def _statements(self, text: str, speaker: Speaker) -> list[Statement]:
        whole = plain(text)
        cues = [(language, cue) for language in self._languages for cue in _cues_in(whole, language.cues, speaker)]
        if not cues and not any(words in whole for _, words in self._own):
            return []
        said = list(self._own_voice(list(sentences(text)), speaker))
        found: list[Statement] = []
        for at, sentence in enumerate(said):
            kind = self._kind(said, at, speaker, cues)
            if kind == "bug" and all(statement.kind != "bug" for statement in found):  # the rest tell of the same bug
                first, last = self._account(said, at)
                found.append(Statement(kind, text[first.start : last.end]))
            elif kind and kind != "bug":
                found.append(Statement(kind, text[sentence.start : sentence.end]))
        return found

    def _own_voice(self, said: list[Sentence], speaker: Speaker) -> Iterator[Sentence]:
        """Stops where pasted text begins, and hands a heading such as `Root cause` to what stands under it."""
        label = ""
        for at, sentence in enumerate(said):
            alone = at + 1 < len(said) and said[at + 1].block != sentence.block
            if alone and (heading := self._label(sentence.words)):
                label = heading
                continue
            if alone and sentence.words.endswith(":"):
                if speaker == "person" and any(re.search(each.pasted, sentence.words) for each in self._languages):
                    return
                label = ""
                continue
            yield sentence._replace(words=label + sentence.words)
            if not (sentence.listed and at + 1 < len(said) and said[at + 1].listed):
                label = ""

    def _label(self, words: str) -> str:
        for language in self._languages:
            if len(words) < 50 and (match := re.fullmatch(language.label, words.rstrip(":"))):
                return language.decision_label if match["decision"] else language.cause_label
        return ""

    def _kind(self, said: list[Sentence], at: int, speaker: Speaker, cues: list[tuple[Language, Cue]]) -> Kind | None:
        sentence = said[at]
        if sentence.end - sentence.start > SENTENCE_CHARACTERS:
            return None
        for kind, words in self._own:
            if match := re.search(rf"(?<!\w){re.escape(words)}(?!\w)", sentence.words):
                if all(_asserted(sentence.words, match, language) for language in self._languages):
                    return kind
        for language, cue in cues:
            if any(words in sentence.words for words in cue.words.split("|")):
                for match in _matches(cue, language, sentence.words):
                    if _asserted(sentence.words, match, language) and _holds(cue, match, language, said, at, speaker):
                        return cue.kind
        return None

    def _account(self, said: list[Sentence], at: int) -> tuple[Sentence, Sentence]:
        """A bug's sentence, with its neighbour in the paragraph if that tells the other half: the cause or the fix."""

        def mends(sentence: Sentence) -> bool:
            return any(re.search(language.mended, sentence.words) for language in self._languages)

        here = said[at]
        for other in said[at + 1 : at + 2]:
            if other.block == here.block and mends(other) != mends(here) and not other.words.endswith("?"):
                if other.end - here.start <= SENTENCE_CHARACTERS:
                    return here, other
        return here, here


def _readable(message: str) -> str:
    if len(message) > MESSAGE_CHARACTERS:
        return ""
    # JSON can carry half of a surrogate pair, which no file can hold.
    text = message.encode(errors="replace").decode().removeprefix("\ufeff")
    return without_injected(text.replace("\r\n", "\n").replace("\r", "\n"))


def _cues_in(words: str, cues: Sequence[Cue], speaker: Speaker) -> list[Cue]:
    return [
        cue for cue in cues if cue.speaker in (None, speaker) and any(map(words.__contains__, cue.words.split("|")))
    ]


@cache
def _compiled(cue: Cue) -> re.Pattern[str]:
    return re.compile(cue.pattern.replace("@", f"(?:{cue.words})"))


def _matches(cue: Cue, language: Language, words: str) -> Iterator[re.Match[str]]:
    """The cue where it opens a clause: "we chose X" states a choice, and "the library we chose" does not."""
    for word in re.finditer(r"(?<![\w'-])\w", words):
        if match := _compiled(cue).match(words, word.start()):
            lead = re.split(_CLAUSE_START, words[: word.start()])[-1]
            if not lead or (match[0] and re.fullmatch(language.opening, lead)):
                yield match


def _main_clause(match: re.Match[str], language: Language) -> str:
    return re.split(language.aside, match.string[match.end() :], maxsplit=1)[0]


def _asserted(words: str, match: re.Match[str], language: Language) -> bool:
    """Whether the speaker states it as so: not asked, supposed, doubted or reported."""
    request = re.compile(language.request).search(words, match.end())
    if re.search(language.question, words) or ("?" in words and not request):
        return False
    lead = words[: match.start()]
    clause = words[: match.end()] + _main_clause(match, language)
    return not (re.search(language.unreal, lead) or re.search(language.hedge, clause))


def _holds(cue: Cue, match: re.Match[str], language: Language, said: list[Sentence], at: int, speaker: Speaker) -> bool:
    """Whether it says something that will still mean something, and be true, after this conversation."""
    words, rest = match.string, match.string[match.end() :]
    subject = rest if cue.kind == "bug" else _main_clause(match, language)
    if set(re.findall(r"\w+", subject)) <= set(language.vague.split()):
        return False
    if any(re.search(language.retraction, later) for later in (rest, *(each.words for each in said[at + 1 : at + 3]))):
        return False
    if cue.kind == "bug":
        everything = " ".join(sentence.words for sentence in said)
        if re.search(language.trivial, words) or re.search(language.unmended, everything):
            return False
        return cue.need != "settled" or bool(re.search(language.mended, everything))
    if cue.kind == "decision":
        if re.match(language.chore, rest) or re.search(language.former, words):
            return False
        if speaker == "agent" and re.search(language.recap, words):
            return False
        if cue.need != "firm" and re.search(language.unreal, subject):
            return False
    if cue.need == "firm" or re.search(language.lasting, words):
        return True
    return not (re.search(language.passing, words) or (cue.need == "named" and re.match(language.common, rest)))
