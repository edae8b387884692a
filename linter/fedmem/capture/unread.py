"""A mark that an agent has held a conversation which no judge has read, so that review need not search for one."""

import os
from collections.abc import Iterable
from contextlib import suppress
from glob import glob

from fedmem.paths import real_path, state_file, state_name, touch


def mark(vault: str, agent: str) -> None:
    touch(os.path.join(_folder(vault), agent))


def clear(vault: os.PathLike[str], agents: Iterable[str]) -> None:
    for agent in agents:
        with suppress(FileNotFoundError):
            os.remove(os.path.join(_folder(vault), agent))


def is_marked(vault: os.PathLike[str]) -> bool:
    return bool(glob("*", root_dir=_folder(vault)))


def _folder(vault: str | os.PathLike[str]) -> str:
    return state_file("unread", state_name(real_path(vault)))
