"""Picking out the sentences of one turn that cue phrases mark as worth remembering."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from fedmem.capture.cues import Cue, Kind, Language, Speaker, may_be_in, plain
from fedmem.capture.english import ENGLISH
from fedmem.capture.portuguese import PORTUGUESE
from fedmem.capture.prose import Sentence, sentences, spoken
from fedmem.index.words import STOP_WORDS
from fedmem.vault.config import CaptureSettings

SENTENCE_CHARACTERS = 500

_CLAUSE_START = r"^\W*|[,;:] | - "
_WHOLE_WORDS = r"(?!(?<=[a-z0-9])[a-z0-9]){}(?!(?<=[a-z0-9])[a-z0-9])"  # other scripts may have no spaces


class Message:
    """`asked` is the turn's prompt and `phrases` are the user's own cues, both as `plain` gives them.

    A message with no cue's word in it is not even split: `sentences` is then empty.
    """

    def __init__(
        self,
        text: str,
        speaker: Speaker,
        asked: str,
        languages: Sequence[Language],
        phrases: Sequence[tuple[Kind, str]],
    ) -> None:
        self._text, self._speaker, self._languages = text, speaker, languages
        whole = plain(text)
        self._phrases = [(kind, phrase) for kind, phrase in phrases if phrase and phrase in whole]
        self._labels = [label for language in languages for label in language.labels if may_be_in(label, whole)]
        whole += "".join(f" {label.cue}" for label in self._labels)
        self._cues = [
            (language, cue)
            for language in languages
            for cue in language.cues
            if cue.speaker in (None, speaker) and may_be_in(cue, whole)
        ]
        self._asked = cache(lambda pattern: bool(re.search(pattern, asked)))
        self.sentences = said = list(self._own_voice(list(sentences(text)))) if self._cues or self._phrases else []
        self._says = cache(lambda pattern: any(re.search(pattern, each.words) for each in said))

    def quote(self, first: int, last: int) -> str:
        return self._text[self.sentences[first].start : self.sentences[last].end]

    def account(self, at: int) -> str:
        """A bug's sentence, with a neighbour in its paragraph if that tells the other half: the cause or the fix."""

        def mends(number: int) -> bool:
            words = self.sentences[number].words
            return any(re.search(each.mended, words) or re.search(each.changed, words) for each in self._languages)

        points_back = any(re.search(each.pointer, self.sentences[at].words) for each in self._languages)
        for other in (at + 1, at - 1):
            if 0 <= other < len(self.sentences) and self.sentences[other].block == self.sentences[at].block:
                both = self.quote(min(at, other), max(at, other))
                completes = other < at if points_back else mends(other) and not mends(at)
                if completes and len(both) <= SENTENCE_CHARACTERS and not both.endswith("?"):
                    return both
        return self.quote(at, at)

    def kind_by_phrase(self, at: int) -> Kind | None:
        """A phrase from the settings may stand anywhere in a sentence."""
        for kind, phrase in self._phrases:
            match = re.search(_WHOLE_WORDS.format(re.escape(phrase)), self.sentences[at].words)
            if match and "?" not in match.string[-2:] and all(_asserted(match, each) for each in self._languages):
                return kind
        return None

    def kind_by_cue(self, at: int) -> Kind | None:
        words = self.sentences[at].words
        clauses = [match.end() for match in re.finditer(_CLAUSE_START, words)]
        for language, cue in self._cues:
            for match in _openings(cue, language, words, clauses) if may_be_in(cue, words) else ():
                if not _asserted(match, language) or self._retracted(at, match, language):
                    continue
                if self._teaches(cue, match, language) if cue.kind == "bug" else self._lasts(cue, match, language):
                    return cue.kind
        return None

    def _own_voice(self, said: list[Sentence]) -> Iterator[Sentence]:
        """Stops where pasted text begins, and hands a heading such as `Root cause` to what stands under it."""
        label = ""
        for sentence, following in zip(said, [*said[1:], None], strict=False):
            ends_block = following is not None and following.block != sentence.block
            if ends_block and sentence.words.endswith(":"):
                pasted = (re.search(language.pasted, sentence.words) for language in self._languages)
                if self._speaker == "person" and any(pasted):
                    return
            elif sentence.end - sentence.start <= SENTENCE_CHARACTERS:
                yield sentence._replace(words=label + sentence.words)
            same_list = sentence.listed and following is not None and following.listed
            label = self._label(sentence.words) or (label if same_list and ends_block else "")

    def _label(self, words: str) -> str:
        heads = (label for label in self._labels if may_be_in(label, words) and re.fullmatch(label.pattern, words))
        return next((f"{label.cue}: " for label in heads), "")

    def _retracted(self, at: int, match: re.Match[str], language: Language) -> bool:
        later = (match.string[match.end() :], *(each.words for each in self.sentences[at + 1 : at + 3]))
        return any(re.search(language.retraction, words) for words in later)

    def _teaches(self, cue: Cue, match: re.Match[str], language: Language) -> bool:
        """Whether it tells of a real fault, which is now mended."""
        words = match.string
        if _vague(words[match.end() :], language) or re.search(f"{language.trivial}|{language.hedge}", words):
            return False
        if self._says(language.unmended):
            return False
        if cue.need == "firm" or self._says(language.mended):
            return True
        return self._says(language.changed) and (cue.need == "settled" or self._asked(language.trouble))

    def _lasts(self, cue: Cue, match: re.Match[str], language: Language) -> bool:
        """Whether it will still mean something, and be true, after this conversation."""
        words, rest, clause = match.string, match.string[match.end() :], _main_clause(match, language)
        if _vague(clause, language):
            return False
        if cue.kind == "decision" and (
            _is_chore(cue, clause, language)
            or re.search(language.former, words)
            or (self._speaker == "agent" and re.search(language.recap, words))
            or (cue.need != "firm" and re.search(language.unreal, clause))
        ):
            return False
        if cue.need == "firm" or re.search(language.lasting, words):
            return True
        return not (re.search(language.passing, words) or (cue.need == "named" and re.match(language.common, rest)))


def _openings(cue: Cue, language: Language, words: str, clauses: list[int]) -> Iterator[re.Match[str]]:
    """The cue where it opens a clause: "we chose X" states a choice, and "the library we chose" does not."""
    pattern = re.compile(cue.expression())
    yield from filter(None, (pattern.match(words, start) for start in clauses))
    at = 0
    # A cue that looks ahead describes a whole clause. Any other may follow a few words of introduction.
    while not cue.pattern.startswith("(?=") and (match := pattern.search(words, at + 1)):
        at = match.start()
        lead = words[max(start for start in (0, *clauses) if start <= at) : at]
        if lead.endswith(" ") and re.fullmatch(language.opening, lead):
            yield match


def _main_clause(match: re.Match[str], language: Language) -> str:
    return re.split(language.aside, match.string[match.end() :], maxsplit=1)[0]


def _vague(words: str, language: Language) -> bool:
    return set(re.findall(r"\w+", words)).difference(language.vague.split()) <= STOP_WORDS


def _is_chore(cue: Cue, clause: str, language: Language) -> bool:
    """After a firm cue the verb is not enough: "we decided to run the workers on Fargate" lasts."""
    chore = re.match(language.chore, clause)
    if not chore or cue.need != "firm":
        return bool(chore)
    return _vague(clause[chore.end() :], language) or bool(re.search(language.passing, clause))


def _asserted(match: re.Match[str], language: Language) -> bool:
    """Whether the speaker states it as so: not asked, supposed, doubted or reported."""
    words = match.string
    if re.search(language.question, words) or ("?" in words and not re.search(language.request, words[match.end() :])):
        return False
    stated = words[: match.end()] + _main_clause(match, language)
    lead = words[: match.start()] if match[0] else stated
    afterthought = words.rpartition(", ")[2].rstrip(".!")
    doubted = re.search(language.hedge, stated) or re.fullmatch(language.hedge, afterthought)
    return not (doubted or re.search(language.unreal, lead))


LANGUAGES = {"en": ENGLISH, "pt": PORTUGUESE}
MAX_PER_TURN = 5


class Statement(NamedTuple):
    kind: Kind
    text: str


class CueJudge:
    """`settings` is the `capture` section of a vault's settings."""

    def __init__(self, settings: CaptureSettings) -> None:
        self._languages = [LANGUAGES[name] for name in settings.languages]
        self._phrases = [(kind, plain(phrase)) for kind, phrases in settings.cues.items() for phrase in phrases]

    def __call__(self, person: str, agent: str) -> list[Statement]:
        person, agent = spoken(person), spoken(agent)
        asked = plain(person)
        found = self._statements(person, "person", asked)
        if replied := self._statements(agent, "agent", asked):
            echoed = self._echoed(asked, {statement.kind for statement in found})
            found += [statement for statement in replied if statement.kind not in echoed]
        return list(dict.fromkeys(found))[:MAX_PER_TURN]

    def _echoed(self, asked: str, stated: set[Kind]) -> set[Kind]:
        """What the agent would only be repeating. An echo may share no word with its source, so words are no test."""
        if any(re.search(language.writing, asked) for language in self._languages):
            return {"decision", "preference", "bug"}
        if stated - {"bug"} or any(re.search(language.recall, asked) for language in self._languages):
            return stated | {"decision", "preference"}
        return stated

    def _statements(self, text: str, speaker: Speaker, asked: str) -> list[Statement]:
        message = Message(text, speaker, asked, self._languages, self._phrases)
        found: list[Statement] = []
        for at in range(len(message.sentences)):
            kind = message.kind_by_phrase(at) or message.kind_by_cue(at)
            if kind == "bug":
                if all(statement.kind != "bug" for statement in found):  # the rest tell more of the same bug
                    found.append(Statement(kind, message.account(at)))
            elif kind:
                found.append(Statement(kind, message.quote(at, at)))
        return found
