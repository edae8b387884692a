"""Who is working on a project: its SESSION.lock, and each session's report for the session log.

The lock is advisory, lapses by itself, and is ignored by git.
"""

import json
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from getpass import getuser
from pathlib import Path
from typing import NamedTuple

from fedmem.errors import Refusal
from fedmem.markdown.text import decode
from fedmem.session.state import SessionState
from fedmem.vault import layout, logs
from fedmem.vault.cache import digest
from fedmem.vault.note import Note
from fedmem.vault.personas import machine_name
from fedmem.vault.plan import Plan

TTL_MINUTES = 60
_MAX_QUOTED_CHARACTERS = 32


class Lock(NamedTuple):
    agent: str
    machine: str
    user: str
    started: str
    session_id: str
    ttl_minutes: int = TTL_MINUTES

    @property
    def age(self) -> timedelta:
        return datetime.now(UTC) - datetime.fromisoformat(self.started).astimezone(UTC)

    def is_same_session(self, other: "Lock") -> bool:
        return self.agent == other.agent and self.session_id == other.session_id


class SessionLog(NamedTuple):
    """One session's lock and report."""

    root: Path
    project: str  # empty for a session in the vault itself, which takes no lock
    agent: str
    session: str
    state: SessionState

    def sign_in(self) -> str:
        """Take or renew the lock. If another session holds it, return what to tell the agent."""
        now = logs.now()
        self.state.claim("started", now)
        if not self.project:
            return ""
        other = take(self.root, self.project, self._lock(self.state.get("started") or now))
        if other is None:
            return ""
        return (
            f"Another session holds this project's SESSION.lock: {_quoted(other.agent)}, for {_quoted(other.user)} "
            f"on {_quoted(other.machine)}, since {_quoted(other.started)}. "
            "It is advisory: tell the user, and take care not to undo its work."
        )

    def sign_out(self) -> None:
        """Release the lock, and leave the session's report in the inbox. It holds nothing that anybody typed."""
        started = self.state.take("started")
        if started is None:
            return
        lock = self._lock(started)
        if self.project:
            release(self.root, self.project, lock)
        fields = {
            "agent": lock.agent,
            "machine": lock.machine,
            "user": lock.user,
            "session_id": lock.session_id,
            "started": lock.started,
            "project": self.project,
            "suggested": ",".join(sorted(self.state.items("suggested"))),
        }
        logs.report(self.root, "session", logs.Event(logs.now(), "session", fields))
        self.state.forget("suggested")

    def _lock(self, started: str) -> Lock:
        return Lock(self.agent, machine_name(), _user_name(), started, digest(self.session)[:8])


def _user_name() -> str:
    try:
        return getuser()
    except (ImportError, KeyError, OSError):  # No variable names the user, and the system has no entry for them.
        return "unknown"


def _quoted(text: str) -> str:
    """Any agent can write a lock, so only a few harmless characters of it are passed on."""
    harmless = [character for character in text if character.isalnum() or character in ".:_-+@"]
    return "".join(harmless[:_MAX_QUOTED_CHARACTERS])


def lock_path(project: str) -> str:
    return f"{layout.LOCKS}/{project}/SESSION.lock"


def holder(root: Path, project: str) -> Lock | None:
    """Return the project's lock, unless it has lapsed."""
    return _parse_live_lock(Plan(root).read(lock_path(project)))


def take(root: Path, project: str, lock: Lock) -> Lock | None:
    """Take the lock, or extend it from now. If another session holds it, return that session's lock."""
    plan = Plan(root)
    held = _parse_live_lock(plan.read(lock_path(project)))
    if held and not held.is_same_session(lock):
        return held
    minutes_held = lock.age // timedelta(minutes=1)
    lock = lock._replace(ttl_minutes=minutes_held + TTL_MINUTES)
    fields = "".join(f"{name}: {json.dumps(value)}\n" for name, value in lock._asdict().items())  # JSON is YAML
    plan.write(lock_path(project), f"---\n{fields}---\n".encode())
    with suppress(Refusal):  # another session has just taken it
        plan.apply()
    return None


def release(root: Path, project: str, lock: Lock) -> None:
    """Remove the lock, unless another session holds it."""
    plan = Plan(root)
    held = _parse_live_lock(plan.read(lock_path(project)))
    if held is None or held.is_same_session(lock):
        plan.write(lock_path(project), None)
        with suppress(Refusal):
            plan.apply()


def _lock_fields(text: str) -> Note | dict[str, str]:
    """Read a lock as `take` writes it without loading YAML, which would slow a start. Any other is read as a note."""
    fields = {}
    for line in text.removeprefix("---\n").removesuffix("---\n").splitlines():
        name, _, value = line.partition(": ")
        try:
            fields[name] = str(json.loads(value))
        except (ValueError, RecursionError):
            return Note("SESSION.lock", text)
    return fields


def _parse_live_lock(data: bytes | None) -> Lock | None:
    """Return None for a lock that is missing, has lapsed or cannot be read."""
    try:
        note = _lock_fields(decode(data or b""))
        lock = Lock(
            agent=note.get("agent") or "",
            machine=note.get("machine") or "",
            user=note.get("user") or "",
            started=note.get("started") or "",
            session_id=note.get("session_id") or "",
            ttl_minutes=int(note.get("ttl_minutes") or ""),
        )
        return lock if lock.age < timedelta(minutes=lock.ttl_minutes) else None
    except (ValueError, OverflowError):
        return None
