"""What in one turn of a conversation is worth remembering. Pure: text in, verbatim sentences out."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from fedmem.inbox.capture.cues import Kind, Speaker, plain
from fedmem.inbox.capture.english import ENGLISH
from fedmem.inbox.capture.message import Message
from fedmem.inbox.capture.portuguese import PORTUGUESE
from fedmem.inbox.capture.prose import spoken

LANGUAGES = {"en": ENGLISH, "pt": PORTUGUESE}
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
        person, agent = spoken(person), spoken(agent)
        asked = plain(person)
        found = self._statements(person, "person", asked)
        if replied := self._statements(agent, "agent", asked):
            echoed = self._echoed(asked, {statement.kind for statement in found})
            found += [statement for statement in replied if statement.kind not in echoed]
        return list(dict.fromkeys(found))[:MOST_PER_TURN]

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
