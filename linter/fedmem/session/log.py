"""A project's SESSION.lock: who is working on it. It is advisory, lapses by itself, and is ignored by git."""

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


class SessionLog(NamedTuple):
    root: Path
    project: str  # empty for a session in the vault itself, which takes no lock
    client: str
    session: str
    kept: SessionState

    def sign_in(self) -> str:
        """Take or renew the lock. Returns what to tell the agent, if another session holds it."""
        self.kept.claim("started", now := logs.now())
        lock = self._lock(self.kept.get("started") or now)
        other = take(self.root, self.project, lock) if self.project else None
        if other is None:
            return ""
        # Any agent can write a lock, so only a few harmless characters of it are passed on.
        agent, machine, user, started = ("".join(filter(_is_plain, text))[:32] for text in other[:4])
        held = f"Another session holds this project's SESSION.lock: {agent}, for {user} on {machine}, since {started}."
        return f"{held} It is advisory: tell the user, and take care not to undo its work."

    def sign_out(self) -> None:
        if (started := self.kept.take("started")) is None:
            return
        lock = self._lock(started)
        if self.project:
            release(self.root, self.project, lock)
        fields = {name: getattr(lock, name) for name in ("agent", "machine", "user", "session_id", "started")}
        fields |= {"project": self.project, "task": _if_safe(self.kept.get("task") or "")}
        fields["suggested"] = ",".join(sorted(self.kept.items("suggested")))
        logs.report(self.root, "session", logs.Event(logs.now(), "session", fields))
        self.kept.forget("task", "suggested")

    def _lock(self, started: str) -> Lock:
        return Lock(self.client, machine_name(), getuser(), started, digest(self.session)[:8])


def _if_safe(text: str) -> str:
    """A report with a secret or hidden text in it would stop the vault's next commit."""
    from fedmem.scan.sanitize import require_safe

    with suppress(Refusal):
        require_safe(text)
        return text
    return ""


def _is_plain(character: str) -> bool:
    return character.isalnum() or character in ".:_-+@"
