"""Hermes: the tables `sessions` and `messages` of `state.db`."""

from collections.abc import Iterator

from fedmem.agents.transcripts.model import RECORD_BYTES, Message, Skipped, Transcript, day, home, rows, string

_BOOKKEEPING = ("tool", "system", "session_meta")
_SUMMARIES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]")  # written by Hermes, in either role
_SESSIONS = """
    SELECT sessions.id, coalesce(cwd, ''), max(timestamp), count(*)
    FROM sessions JOIN messages ON session_id = sessions.id
    WHERE source NOT IN ('subagent', 'cron') GROUP BY sessions.id ORDER BY started_at
"""
# `api_content` is the same with injected context.
_MESSAGES = """
    SELECT role, iif(length(content) > ?, NULL, coalesce(content, '')), timestamp, model
    FROM messages JOIN sessions ON session_id = sessions.id WHERE session_id = ? ORDER BY messages.id
"""


def transcripts(skipped: Skipped) -> Iterator[Transcript]:
    for file in home("hermes").glob("state.db"):
        for row in rows(str(file), _SESSIONS, (), skipped):
            yield Transcript("hermes", str(file), *row)


def messages(transcript: Transcript, skipped: Skipped) -> Iterator[Message]:
    for role, text, moment, model in rows(transcript.path, _MESSAGES, (RECORD_BYTES, transcript.session), skipped):
        if text is None:
            skipped["too_large"] += 1
        elif role not in ("user", "assistant", *_BOOKKEEPING):
            skipped["unknown"] += 1
        elif string(text) and role not in _BOOKKEEPING and not text.startswith(_SUMMARIES):
            yield Message("person" if role == "user" else "agent", text, day(moment), string(model))
