"""Picking out the sentences of one turn that cue phrases mark as worth remembering.

This runs at the end of every turn, so it must not import yaml, re2, filelock or `inbox.propose`.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fedmem.capture.cues import Cue, Kind, Label, Language, Speaker, has_keyword, normalize
from fedmem.capture.english import ENGLISH
from fedmem.capture.portuguese import PORTUGUESE
from fedmem.capture.prose import Sentence, split_sentences, spoken
from fedmem.index.words import STOP_WORDS
from fedmem.vault.config import CaptureSettings

LANGUAGES = {"en": ENGLISH, "pt": PORTUGUESE}
MAX_PER_TURN = 5
MAX_SENTENCE_CHARACTERS = 500

_CLAUSE_START = r"^\W*|[,;:] | - "
# This is used in place of `\b`, because some scripts are written without spaces between words.
_NOT_INSIDE_A_WORD = r"(?!(?<=[a-z0-9])[a-z0-9])"


class Statement(NamedTuple):
    """Something worth remembering, in the speaker's exact words."""

    kind: Kind
    text: str


class _Phrase(NamedTuple):
    """A cue from the vault's settings. It is normalized text, not a pattern."""

    kind: Kind
    text: str


class CueJudge:
    """Finds the statements in a turn, using the languages and phrases in a vault's `capture` settings."""

    def __init__(self, settings: CaptureSettings) -> None:
        self._languages = [LANGUAGES[name] for name in settings.languages]
        self._phrases = []
        for kind, phrases in settings.cues.items():
            for phrase in phrases:
                self._phrases.append(_Phrase(kind, normalize(phrase)))

    def __call__(self, person: str, agent: str) -> list[Statement]:
        """Return the statements in a person's prompt and in the agent's reply to it."""
        person = spoken(person)
        agent = spoken(agent)
        prompt = normalize(person)
        statements = _Message(person, "person", prompt, self._languages, self._phrases).statements()
        agent_statements = _Message(agent, "agent", prompt, self._languages, self._phrases).statements()
        if agent_statements:
            echoed = self._echoed_kinds(prompt, {statement.kind for statement in statements})
            statements += [statement for statement in agent_statements if statement.kind not in echoed]
        distinct = list(dict.fromkeys(statements))
        return distinct[:MAX_PER_TURN]

    def _echoed_kinds(self, prompt: str, stated_by_person: set[Kind]) -> set[Kind]:
        """Return the kinds of statement in which the agent would only be repeating something.

        This goes by kind, because an echo may share no word with what it repeats.
        """
        if any(re.search(language.writing, prompt) for language in self._languages):
            return {"decision", "preference", "bug"}
        states_a_choice = "decision" in stated_by_person or "preference" in stated_by_person
        if states_a_choice or any(re.search(language.recall, prompt) for language in self._languages):
            return stated_by_person | {"decision", "preference"}
        return stated_by_person


class _Message:
    """One speaker's half of a turn. `prompt` is the person's half, normalized."""

    def __init__(
        self, text: str, speaker: Speaker, prompt: str, languages: Sequence[Language], phrases: Sequence[_Phrase]
    ) -> None:
        self._text = text
        self._speaker = speaker
        self._prompt = prompt
        self._languages = languages
        # Each of these searches covers a whole message, so it is not repeated for every sentence.
        self._found_in_message: dict[str, bool] = {}
        self._found_in_prompt: dict[str, bool] = {}

        # Only what could match this message is kept. For most messages that is nothing, and they are not even split.
        normalized = normalize(text)
        self._phrases = [phrase for phrase in phrases if phrase.text and phrase.text in normalized]
        self._labels = _possible_labels(languages, normalized)
        for label in self._labels:
            normalized += f" {label.cue}"
        self._cues = _possible_cues(languages, speaker, normalized)
        self._sentences = self._own_sentences() if self._cues or self._phrases else []

    def statements(self) -> list[Statement]:
        """Return the message's statements in order. Only the first about a bug counts: the rest add detail to it."""
        statements = []
        has_bug = False
        for index in range(len(self._sentences)):
            kind = self._kind_by_phrase(index) or self._kind_by_cue(index)
            if kind is None:
                continue
            if kind != "bug":
                statements.append(Statement(kind, self._quote(index, index)))
            elif not has_bug:
                statements.append(Statement(kind, self._quote_bug(index)))
                has_bug = True
        return statements

    # Choosing the sentences to judge

    def _own_sentences(self) -> list[Sentence]:
        """Return the sentences before any pasted text. Those under a label such as `Root cause` start with its cue."""
        sentences = list(split_sentences(self._text))
        followers = [*sentences[1:], None]
        own = []
        prefix = ""
        for sentence, following in zip(sentences, followers, strict=False):
            ends_block = following is not None and following.block != sentence.block
            is_lead_in = ends_block and sentence.words.endswith(":")
            if is_lead_in and self._introduces_pasted_text(sentence):
                break
            if not is_lead_in and sentence.end - sentence.start <= MAX_SENTENCE_CHARACTERS:
                own.append(sentence._replace(words=prefix + sentence.words))

            label = self._as_label(sentence)
            list_continues = ends_block and sentence.in_list and following is not None and following.in_list
            if label:
                prefix = f"{label.cue}: "
            elif not list_continues:
                prefix = ""
        return own

    def _introduces_pasted_text(self, sentence: Sentence) -> bool:
        if self._speaker != "person":
            return False
        return any(re.search(language.pasted, sentence.words) for language in self._languages)

    def _as_label(self, sentence: Sentence) -> Label | None:
        for label in self._labels:
            if has_keyword(label, sentence.words) and re.fullmatch(label.pattern, sentence.words):
                return label
        return None

    # Judging one sentence

    def _kind_by_phrase(self, index: int) -> Kind | None:
        """Look for a phrase from the settings, which may be anywhere in the sentence."""
        words = self._sentences[index].words
        if "?" in words[-2:]:
            return None
        for phrase in self._phrases:
            match = re.search(_NOT_INSIDE_A_WORD + re.escape(phrase.text) + _NOT_INSIDE_A_WORD, words)
            if match and all(_is_asserted(match, language) for language in self._languages):
                return phrase.kind
        return None

    def _kind_by_cue(self, index: int) -> Kind | None:
        """Look for a built-in cue, which must open one of the sentence's clauses."""
        words = self._sentences[index].words
        clause_starts = [match.end() for match in re.finditer(_CLAUSE_START, words)]
        for language, cue in self._cues:
            if not has_keyword(cue, words):
                continue
            for match in _clause_openings(cue, language, words, clause_starts):
                if self._is_worth_keeping(index, cue, match, language):
                    return cue.kind
        return None

    def _is_worth_keeping(self, index: int, cue: Cue, match: re.Match[str], language: Language) -> bool:
        if not _is_asserted(match, language) or self._is_retracted(index, match, language):
            return False
        if cue.kind == "bug":
            return self._is_fixed_bug(cue, match, language)
        return self._is_lasting(cue, match, language)

    def _is_retracted(self, index: int, match: re.Match[str], language: Language) -> bool:
        """Return whether the speaker takes it back, in the rest of the sentence or in the next two."""
        later = [_text_after(match)]
        later += [sentence.words for sentence in self._sentences[index + 1 : index + 3]]
        return any(re.search(language.retraction, words) for words in later)

    def _is_fixed_bug(self, cue: Cue, match: re.Match[str], language: Language) -> bool:
        """Return whether the sentence describes a real bug that has been fixed."""
        if _is_vague(_text_after(match), language):
            return False
        if re.search(f"{language.trivial}|{language.hedge}", match.string):
            return False
        if self._message_has(language.unfixed):
            return False
        if cue.need == "firm" or self._message_has(language.fixed):
            return True
        if not self._message_has(language.changed):
            return False
        return cue.need == "settled" or self._prompt_has(language.trouble)

    def _is_lasting(self, cue: Cue, match: re.Match[str], language: Language) -> bool:
        """Return whether a decision or preference will still make sense, and hold, after this conversation."""
        words = match.string
        clause = _main_clause(match, language)
        if _is_vague(clause, language):
            return False
        if cue.kind == "decision" and not self._is_new_decision(cue, words, clause, language):
            return False
        if cue.need == "firm" or re.search(language.lasting, words):
            return True
        if re.search(language.passing, words):
            return False
        if cue.need == "named":
            return not re.match(language.common, _text_after(match))
        return True

    def _is_new_decision(self, cue: Cue, words: str, clause: str, language: Language) -> bool:
        """Rule out a next step, a former decision, one that the agent only repeats, and a conditional one."""
        if _is_chore(cue, clause, language) or re.search(language.former, words):
            return False
        if self._speaker == "agent" and re.search(language.recap, words):
            return False
        return cue.need == "firm" or not re.search(language.unreal, clause)

    def _message_has(self, pattern: str) -> bool:
        if pattern not in self._found_in_message:
            self._found_in_message[pattern] = any(re.search(pattern, sentence.words) for sentence in self._sentences)
        return self._found_in_message[pattern]

    def _prompt_has(self, pattern: str) -> bool:
        if pattern not in self._found_in_prompt:
            self._found_in_prompt[pattern] = bool(re.search(pattern, self._prompt))
        return self._found_in_prompt[pattern]

    # Quoting

    def _quote(self, first: int, last: int) -> str:
        """Return the original text of the sentences from `first` to `last`, inclusive."""
        return self._text[self._sentences[first].start : self._sentences[last].end]

    def _quote_bug(self, index: int) -> str:
        """Quote a bug's sentence, with a neighbour in its paragraph if that gives the missing cause or fix."""
        sentence = self._sentences[index]
        refers_back = any(re.search(language.pointer, sentence.words) for language in self._languages)
        neighbours = [index - 1] if refers_back else [index + 1, index - 1]
        for neighbour in neighbours:
            if not 0 <= neighbour < len(self._sentences):
                continue
            other = self._sentences[neighbour]
            if other.block != sentence.block:
                continue
            completes = refers_back or (self._describes_fix(other) and not self._describes_fix(sentence))
            both = self._quote(min(index, neighbour), max(index, neighbour))
            if completes and len(both) <= MAX_SENTENCE_CHARACTERS and not both.endswith("?"):
                return both
        return self._quote(index, index)

    def _describes_fix(self, sentence: Sentence) -> bool:
        for language in self._languages:
            if re.search(language.fixed, sentence.words) or re.search(language.changed, sentence.words):
                return True
        return False


def _possible_labels(languages: Sequence[Language], text: str) -> list[Label]:
    labels = []
    for language in languages:
        labels += [label for label in language.labels if has_keyword(label, text)]
    return labels


def _possible_cues(languages: Sequence[Language], speaker: Speaker, text: str) -> list[tuple[Language, Cue]]:
    cues = []
    for language in languages:
        for cue in language.cues:
            if cue.speaker in (None, speaker) and has_keyword(cue, text):
                cues.append((language, cue))
    return cues


def _clause_openings(cue: Cue, language: Language, words: str, clause_starts: list[int]) -> Iterator[re.Match[str]]:
    """Yield each match of a cue that opens a clause: "we chose X" states a choice, but "the library we chose" does not.

    A few words of introduction may come first, unless the cue is a lookahead, which describes a whole clause.
    """
    pattern = re.compile(cue.expression())
    for start in clause_starts:
        match = pattern.match(words, start)
        if match:
            yield match
    if cue.pattern.startswith("(?="):
        return

    match = pattern.search(words, 1)
    while match:
        clause_start = max((start for start in clause_starts if start <= match.start()), default=0)
        introduction = words[clause_start : match.start()]
        if introduction.endswith(" ") and re.fullmatch(language.opening, introduction):
            yield match
        match = pattern.search(words, match.start() + 1)


def _is_asserted(match: re.Match[str], language: Language) -> bool:
    """Return whether the speaker states this as fact, rather than asking, supposing, doubting or reporting it."""
    words = match.string
    if re.search(language.question, words):
        return False
    if "?" in words and not re.search(language.request, _text_after(match)):
        return False

    statement = words[: match.end()] + _main_clause(match, language)
    afterthought = words.rpartition(", ")[2].rstrip(".!")
    if re.search(language.hedge, statement) or re.fullmatch(language.hedge, afterthought):
        return False

    # A lookahead cue matches no text of its own, so a condition anywhere in its clause counts.
    lead_in = words[: match.start()] if match[0] else statement
    return not re.search(language.unreal, lead_in)


def _is_chore(cue: Cue, clause: str, language: Language) -> bool:
    """Return whether a decision is only about what to do next.

    After a firm cue, the verb alone does not show that: "we decided to run the workers on Fargate" lasts.
    """
    chore = re.match(language.chore, clause)
    if not chore:
        return False
    if cue.need != "firm":
        return True
    return _is_vague(_text_after(chore), language) or bool(re.search(language.passing, clause))


def _is_vague(text: str, language: Language) -> bool:
    """Return whether text has only everyday words, and so names nothing to remember."""
    words = set(re.findall(r"\w+", text))
    return words.difference(language.vague.split()) <= STOP_WORDS


def _main_clause(match: re.Match[str], language: Language) -> str:
    """Return the text after a cue, up to the first aside."""
    return re.split(language.aside, _text_after(match), maxsplit=1)[0]


def _text_after(match: re.Match[str]) -> str:
    return match.string[match.end() :]
