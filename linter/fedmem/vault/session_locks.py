"""A project's SESSION.lock: who is working on it. It is advisory, lapses by itself, and is ignored by git."""

import json
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from fedmem.errors import Refusal
from fedmem.vault import layout
from fedmem.vault.note import Note
from fedmem.vault.plan import Plan
from fedmem.vault.text import decode

TTL_MINUTES = 60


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

    @property
    def is_live(self) -> bool:
        return self.age < timedelta(minutes=self.ttl_minutes)

    def is_of(self, other: "Lock") -> bool:
        return (self.agent, self.session_id) == (other.agent, other.session_id)


def lock_path(project: str) -> str:
    return f"{layout.LOCKS}/{project}/SESSION.lock"


def holder(root: Path, project: str) -> Lock | None:
    """The project's lock, unless it has lapsed."""
    return _live(Plan(root).read(lock_path(project)))


def take(root: Path, project: str, lock: Lock) -> Lock | None:
    """Take the lock, or keep it for another TTL from now. Returns the other session that holds it, if one does."""
    plan = Plan(root)
    held = _live(plan.read(lock_path(project)))
    if held and not held.is_of(lock):
        return held
    lock = lock._replace(ttl_minutes=lock.age // timedelta(minutes=1) + TTL_MINUTES)
    fields = "".join(f"{name}: {json.dumps(value)}\n" for name, value in lock._asdict().items())  # JSON is YAML
    plan.write(lock_path(project), f"---\n{fields}---\n".encode())
    with suppress(Refusal):  # another session has just taken it
        plan.apply()
    return None


def release(root: Path, project: str, lock: Lock) -> None:
    """Remove the lock, unless another session holds it."""
    plan = Plan(root)
    held = _live(plan.read(lock_path(project)))
    if held is None or held.is_of(lock):
        plan.write(lock_path(project), None)
        with suppress(Refusal):
            plan.apply()


def _live(data: bytes | None) -> Lock | None:
    """A lock that cannot be read holds nothing."""
    with suppress(ValueError, OverflowError):
        note = Note("SESSION.lock", decode(data or b""))
        agent, machine, user, started, session_id = (note.get(name) or "" for name in Lock._fields[:-1])
        lock = Lock(agent, machine, user, started, session_id, int(note.get("ttl_minutes") or ""))
        return lock if lock.is_live else None
    return None
