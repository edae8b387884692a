"""The folders in which agents keep their settings, logins and conversations."""

import os
from collections.abc import Iterator
from pathlib import Path

from platformdirs import user_cache_path, user_data_path, user_state_path

from fedmem.clients.model import NAMES, client
from fedmem.sandbox.mounts import Mount

# Where each keeps conversations as plain files. A database cannot be swapped without its journal, so none is listed.
_CONVERSATIONS = {
    "claude": ("projects", "file-history", "history.jsonl"),
    "codex": ("sessions", "archived_sessions", "history.jsonl"),
    "gemini": ("tmp", "history"),
    "copilot": ("session-state",),
    "hermes": ("sessions",),
    "cursor": ("chats", "projects"),
}


def agent_state(command: str, conversations: Path | None) -> Iterator[Mount]:
    """Writable. With `conversations`, that folder stands in for the agents' records of other work."""
    for name in NAMES:
        variable, default, below = client(name).PROFILE.home
        folder = Path(os.environ.get(variable) or default, below).expanduser().absolute()
        for path in (folder, *_further_folders(name)):
            if Path(command).name == name:  # its first run
                path.mkdir(mode=0o700, parents=True, exist_ok=True)
            if path.exists():
                yield Mount(path, "write")
        if conversations and folder.exists():
            for record in _CONVERSATIONS.get(name, ()):
                yield Mount(_made(folder / record), "write", _made(conversations / name / record))
    if (claude_state := Path.home() / ".claude.json").exists():
        yield Mount(claude_state, "write")
    if (skills := Path.home() / ".agents").exists():
        yield Mount(skills, "read")


def _further_folders(name: str) -> list[Path]:
    return [user_data_path(name), user_state_path(name), user_cache_path(name)] if name == "opencode" else []


def _made(path: Path) -> Path:
    """A file if it has a suffix, else a folder. Left to bubblewrap, a missing file would be made read-only."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix:
            path.touch(0o600)
        else:
            path.mkdir(0o700)
    return path
