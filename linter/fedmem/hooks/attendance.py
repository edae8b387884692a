"""Who is working on a project: the session's lock, and its report for the session log."""

from contextlib import suppress
from getpass import getuser
from pathlib import Path
from typing import NamedTuple

from fedmem.errors import Refusal
from fedmem.guards.personas import machine_name
from fedmem.hooks.recollection import Recollection
from fedmem.vault import logs, session_locks
from fedmem.vault.cache import digest
from fedmem.vault.session_locks import Lock


class Attendance(NamedTuple):
    root: Path
    project: str  # empty for a session in the vault itself, which takes no lock
    client: str
    session: str
    kept: Recollection

    def sign_in(self) -> str:
        """Take or renew the lock. Returns what to tell the agent, if another session holds it."""
        self.kept.claim("started", now := logs.now())
        lock = self._lock(self.kept.get("started") or now)
        other = session_locks.take(self.root, self.project, lock) if self.project else None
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
            session_locks.release(self.root, self.project, lock)
        fields = {name: getattr(lock, name) for name in ("agent", "machine", "user", "session_id", "started")}
        fields |= {"project": self.project, "task": _if_safe(self.kept.get("task") or "")}
        fields["suggested"] = ",".join(sorted(self.kept.items("suggested")))
        logs.report(self.root, "session", logs.Event(logs.now(), "session", fields))
        self.kept.forget("task", "suggested")

    def _lock(self, started: str) -> Lock:
        return Lock(self.client, machine_name(), getuser(), started, digest(self.session)[:8])


def _if_safe(text: str) -> str:
    """A report with a secret or hidden text in it would stop the vault's next commit."""
    from fedmem.guards.admission import require_safe

    with suppress(Refusal):
        require_safe(text)
        return text
    return ""


def _is_plain(character: str) -> bool:
    return character.isalnum() or character in ".:_-+@"
