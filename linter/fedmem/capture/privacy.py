"""What a person keeps out of capture, harvest and session search: private passages, and whole sessions.

Only a hook can see a run's environment. It leaves an empty file in fedmem's private state, which later readers of the
transcript look for. These files never lapse, because a transcript may be kept for any length of time.
"""

import os
import re
from typing import Literal

from fedmem.paths import state_file, state_name

VARIABLE = "FEDMEM_CAPTURE"
JUDGE_FOLDER_PREFIX = "fedmem-judge-"  # A conversation in such a folder is a harvest's own request to a judge.
OMISSION = "[…]"  # This stands for a private passage in the middle of a sentence.

# The person turned capture "off" or "on" for the session, or said nothing and a script runs it.
# A session is also marked "private" once a prompt has had a private passage, and "secret" once one has had a secret.
Mark = Literal["off", "on", "scripted", "private", "secret"]

_TAG = r"(?i)<(/?)private(?:\s[^<>]*)?>"


def has_private(text: str) -> bool:
    return without_private(text) != text


def without_private(text: str) -> str:
    """Remove each `<private>` passage. Passages may be nested, and one that is never closed runs to the end."""
    if "<" not in text:
        return text
    kept = []
    start = 0
    depth = 0
    for tag in re.finditer(_TAG, text):
        is_closing = bool(tag[1])
        if not is_closing:
            if depth == 0:
                before = text[start : tag.start()]
                kept += [before, _gap_after(before)]
            depth += 1
        elif depth:
            depth -= 1
            start = tag.end()
    if depth == 0:
        kept.append(text[start:])
    return "".join(kept)


def _gap_after(before: str) -> str:
    """Return what stands in for a private passage. A sentence that loses words without a sign may change meaning."""
    line = before.rpartition("\n")[2].strip()
    if not line or line.endswith((".", "!", "?")):
        return "\n\n"
    return OMISSION


def mark_from_environment() -> Mark | None:
    """Return what FEDMEM_CAPTURE says. Any value that does not clearly turn capture on turns it off."""
    value = os.environ.get(VARIABLE, "").strip().lower()
    if not value:
        return None
    return "on" if value in ("1", "true", "yes", "on") else "off"


def mark_session(agent: str, session: str, *, scripted: bool) -> None:
    """Record what a hook can see about its session, for those who read the transcript later."""
    mark = mark_from_environment()
    if mark is None and scripted:
        mark = "scripted"
    if mark is not None and session:
        add_mark(agent, session, mark)


def add_mark(agent: str, session: str, mark: Mark) -> None:
    file = _mark_file(agent, session, mark)
    os.makedirs(os.path.dirname(file), mode=0o700, exist_ok=True)
    os.close(os.open(file, os.O_CREAT | os.O_WRONLY, 0o600))


def has_mark(agent: str, session: str, mark: Mark) -> bool:
    return os.path.exists(_mark_file(agent, session, mark))


def turned_off_at(agent: str, session: str) -> float | None:
    """Return when capture was first turned off for a session, in seconds since the epoch, if it ever was."""
    if not has_mark(agent, session, "off"):
        return None
    return os.path.getmtime(_mark_file(agent, session, "off"))


def may_suggest_from(agent: str, session: str, *, scripted: bool) -> bool:
    """Return whether a session's words may become suggestions. Once capture was turned off for it, they never may."""
    if has_mark(agent, session, "off"):
        return False
    if has_mark(agent, session, "on") or mark_from_environment() == "on":
        return True
    return not scripted and not has_mark(agent, session, "scripted")


def _mark_file(agent: str, session: str, mark: Mark) -> str:
    return state_file("session-marks", f"{state_name((agent, session))}.{mark}")
