"""A person's machine, with connected repositories and the transcripts that agents left on it.

`recorded/` holds one conversation from each real agent, cut down to the fields that fedmem reads. Of any other kind
of record only the type is left. The agents were run headless, and the signs of that were taken out.
"""

import json
import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from fedmem.vault.connections import Connection, connections, registry_file, render_registry, repository_key
from fedmem.vault.note import Note
from tests.support import HERMES, Folder

RECORDED = Path(__file__).parent / "recorded"
PLACES = {
    "claude": ".claude/projects/shop/recorded.jsonl",
    "codex": ".codex/sessions/2027/01/02/rollout-recorded.jsonl",
    "gemini": ".gemini/tmp/shop/chats/session-recorded.jsonl",
    "copilot": ".copilot/session-state/recorded/events.jsonl",
    "opencode": ".local/share/opencode/opencode.db",
    "hermes": f"{HERMES}/state.db",
}
SECRET = "ghp" + "_" + "a1B2c3D4e5F6g7H8i9" + "J0k1L2m3N4o5P6q7R8"
AN_HOUR = 3600


def decision_in(client):
    return f"We decided to use Postgres for the {client} service."


def bug_in(client):
    return f"The root cause was a null date in the {client} export. I fixed it by skipping empty rows."


def age(file):
    os.utime(file, (time.time() - AN_HOUR,) * 2)
    return file


def claude_record(speaker, text, folder, **fields):
    record = {"type": speaker, "message": {"content": text}, "cwd": str(folder), "timestamp": "2024-05-04T10:00:00Z"}
    return json.dumps(record | fields) + "\n"


def suggestions(vault):
    """The inbox's suggestions, by their text."""
    notes = [Note(file.name, file.read_text(encoding="utf-8")) for file in (vault.root / "90-inbox").glob("*.md")]
    found = [(note.body.strip(), note.meta) for note in notes if "id" in note.meta]
    assert len(dict(found)) == len(found), "something was proposed twice"
    return dict(found)


class Machine:
    """`site` and `app` are connected to the projects of those names, which are two clients'. `other` is not."""

    def __init__(self, home, vault):
        self.home, self.vault = Folder(home), vault
        self.site, self.app, self.other = (Folder(home / "code" / name) for name in ("site", "app", "other"))
        for repository in (self.site, self.app, self.other):
            repository.root.mkdir(parents=True)
            repository.git("init", "-q")
        self.connect(self.site, "site")
        self.connect(self.app, "app")

    def connect(self, repository, project, vault=None):
        key = repository_key(str(repository.root))
        known = [each for each in connections() if each.repository != key]
        known += [Connection(key, str(vault or self.vault.root), project)] if project else []
        self.home.write(registry_file(), render_registry(known))

    def install(self, client, repository=None):
        """Put a client's recorded conversation where it keeps them, as held an hour ago in `repository`."""
        folder, file = str((repository or self.site).root), self.home.root / PLACES[client]
        recorded = next(RECORDED.glob(f"{client}.*")).read_text(encoding="utf-8")
        if file.suffix == ".jsonl":
            if client == "gemini":
                self.home.write(file.parent.parent / ".project_root", folder)
            return age(self.home.write(file, recorded.replace('"REPOSITORY"', json.dumps(folder))))
        file.parent.mkdir(parents=True)
        then = time.time() - AN_HOUR
        aged = {"hermes": f"messages SET timestamp = {then}", "opencode": f"part SET time_updated = {then * 1000}"}
        with closing(sqlite3.connect(file)) as database:
            script = recorded.replace("REPOSITORY", folder.replace("'", "''"))
            database.executescript(f"PRAGMA journal_mode = WAL; {script} UPDATE {aged[client]};")
        return file

    def talk(self, repository, *said, session="talk"):
        """Add to a Claude Code conversation of an hour ago. The person speaks first."""
        file = self.home.root / f".claude/projects/{repository.root.name}/{session}.jsonl"
        speakers = ("user", "assistant")
        records = "".join(claude_record(speakers[at % 2], text, repository.root) for at, text in enumerate(said))
        return age(self.home.write(file, (file.read_bytes() if file.exists() else b"") + records.encode()))
