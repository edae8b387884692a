"""What in one turn of a conversation is worth remembering. Pure: text in, verbatim sentences out."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from fedmem.inbox.capture.cues import Kind, Speaker, may_be_in, plain
from fedmem.inbox.capture.english import ENGLISH
from fedmem.inbox.capture.message import Message
from fedmem.inbox.capture.portuguese import PORTUGUESE
from fedmem.inbox.capture.prose import without_injected

LANGUAGES = {"en": ENGLISH, "pt": PORTUGUESE}
MESSAGE_CHARACTERS = 50_000  # a longer message is a pasted file, and is not read
MOST_PER_TURN = 5


class Statement(NamedTuple):
    kind: Kind
    text: str


class Judge:
    """`settings` is the `capture` section of a vault's settings."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._languages = [LANGUAGES[name] for name in settings["languages"]]
        self._phrases = [(kind, plain(phrase)) for kind, phrases in settings["cues"].items() for phrase in phrases]

    def __call__(self, person: str, agent: str) -> list[Statement]:
        person, agent = _readable(person), _readable(agent)
        found = self._statements(person, "person")
        if replied := self._statements(agent, "agent"):
            echoed = self._echoed(plain(person), {statement.kind for statement in found})
            found += [statement for statement in replied if statement.kind not in echoed]
        return list(dict.fromkeys(found))[:MOST_PER_TURN]

    def _echoed(self, asked: str, stated: set[Kind]) -> set[Kind]:
        """What the agent would only be repeating. An echo may share no word with its source, so words are no test."""
        if any(re.search(language.writing, asked) for language in self._languages):
            return {"decision", "preference", "bug"}
        if stated - {"bug"} or any(re.search(language.recall, asked) for language in self._languages):
            return stated | {"decision", "preference"}
        return stated

    def _statements(self, text: str, speaker: Speaker) -> list[Statement]:
        whole = plain(text)
        phrases = [(kind, phrase) for kind, phrase in self._phrases if phrase and phrase in whole]
        whole += "".join(
            f" {label.cue}" for each in self._languages for label in each.labels if may_be_in(label, whole)
        )
        cues = [
            (language, cue)
            for language in self._languages
            for cue in language.cues
            if cue.speaker in (None, speaker) and may_be_in(cue, whole)
        ]
        if not (cues or phrases):
            return []
        message = Message(text, speaker, self._languages)
        found: list[Statement] = []
        for at in range(len(message.sentences)):
            kind = message.kind_by_phrase(at, phrases) or message.kind_by_cue(at, cues)
            if kind == "bug":
                if all(statement.kind != "bug" for statement in found):  # the rest tell more of the same bug
                    found.append(Statement(kind, message.account(at)))
            elif kind:
                found.append(Statement(kind, message.quote(at, at)))
        return found


def _readable(message: str) -> str:
    # JSON can carry half of a surrogate pair, which no file can hold.
    text = without_injected(message).encode(errors="replace").decode().removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if len(text) <= MESSAGE_CHARACTERS else ""
