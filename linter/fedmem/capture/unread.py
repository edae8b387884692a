"""A mark that an agent has held a conversation which no judge has read, so that review need not search for one."""

from collections.abc import Iterable
from pathlib import Path

from fedmem.paths import state_file, state_name


def mark(vault: Path, agent: str) -> None:
    folder = _folder(vault)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / agent).touch()


def clear(vault: Path, agents: Iterable[str]) -> None:
    for agent in agents:
        (_folder(vault) / agent).unlink(missing_ok=True)


def is_marked(vault: Path) -> bool:
    return any(_folder(vault).glob("*"))


def _folder(vault: Path) -> Path:
    return Path(state_file("unread", state_name(str(vault.resolve()))))
