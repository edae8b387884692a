"""Finding the words around a suggestion in the conversation that it came from. They are shown, and never stored."""

import re
from collections.abc import Sequence

from fedmem.agents.records import Message, Skipped
from fedmem.agents.transcripts import AGENTS_WITH_TRANSCRIPTS, Turn, turns
from fedmem.capture.conversations import ConnectedRepositories
from fedmem.index.words import STOP_WORDS
from fedmem.scan.sanitize import one_line
from fedmem.vault.layout import name_key
from fedmem.vault.suggestions import Suggestion
from fedmem.vault.vault import Vault

MAX_CHARACTERS = 400  # of each message


def words_around(vault: Vault, suggestion: Suggestion) -> list[Message]:
    """Return excerpts of the likeliest prompt and of the agent's messages before and after it.

    They are sanitised and hold no private text. There are none if the conversation is not on this machine.
    """
    all_turns = _turns_of(vault, suggestion)
    candidates = all_turns
    if not suggestion.flag("captured"):
        candidates = [turn for turn in all_turns if turn.proposed] or all_turns
    if not candidates:
        return []
    turn = closest_turn(suggestion.text, candidates)
    position = all_turns.index(turn)
    before = all_turns[position - 1].agent if position else ""
    messages = [
        Message("agent", _excerpt(before, focus="", from_end=True)),
        Message("person", _excerpt(turn.person, focus=suggestion.text)),
        Message("agent", _excerpt(turn.agent, focus=suggestion.text)),
    ]
    return [message for message in messages if message.text]


def closest_turn(text: str, candidates: Sequence[Turn]) -> Turn:
    """Return the turn whose prompt holds a text, or else the one that shares most words with it."""
    wanted = _words(text)
    return max(candidates, key=lambda turn: (text in turn.person, len(wanted & _words(f"{turn.person} {turn.agent}"))))


def _turns_of(vault: Vault, suggestion: Suggestion) -> list[Turn]:
    agent = suggestion.get("runtime")
    session = suggestion.get("session")
    if not session or agent is None or agent not in AGENTS_WITH_TRANSCRIPTS:
        return []
    project = name_key(suggestion.get("origin_project") or suggestion.project or "")
    connected = ConnectedRepositories(vault)
    for conversation in connected.conversations(Skipped(), [agent]):
        if conversation.transcript.session == session and name_key(conversation.project) == project:
            return list(turns(connected.messages(conversation, Skipped())))
    return []


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower())) - STOP_WORDS


def _excerpt(message: str, *, focus: str, from_end: bool = False) -> str:
    """Shorten a message around `focus`. It is sanitised first, because half of a secret would not be recognised."""
    text = one_line(message)
    last_start = max(0, len(text) - MAX_CHARACTERS)
    start = last_start
    if not from_end:
        start = min(last_start, max(0, text.find(one_line(focus)) - MAX_CHARACTERS // 4))
    excerpt = text[start : start + MAX_CHARACTERS]
    if start > 0:
        excerpt = f"…{excerpt}"
    if start < last_start:
        excerpt += "…"
    return excerpt
