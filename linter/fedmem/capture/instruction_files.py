"""Reading the instructions that a person has written for an agent, such as `~/.claude/CLAUDE.md`."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from fedmem.agents.model import load_agent
from fedmem.agents.records import Skipped, find_paths
from fedmem.capture.native_memory import NativeMemory, memory_files, read_text
from fedmem.markdown.statements import split_statements
from fedmem.vault.note import Note

_IMPORT = re.compile(r"@(\S+\.md)")


def instruction_files(agents: Iterable[str]) -> list[tuple[str, Path]]:
    """Return each of these agents' instruction files that exists, with its agent's name."""
    found = []
    for name in agents:
        profile = load_agent(name).PROFILE
        for pattern in profile.user_instruction_files:
            found += [(name, Path(path)) for path in find_paths(profile.home.path(), pattern)]
    return found


def instructions(agents: Iterable[str], skipped: Skipped) -> Iterator[NativeMemory]:
    """Yield each instruction in these agents' files, and in the files that they import with a line `@PATH`."""
    waiting = instruction_files(agents)
    seen = set()
    while waiting:
        agent, path = waiting.pop(0)
        if os.path.realpath(path) in seen:
            continue
        seen.add(os.path.realpath(path))
        lines = []
        for line in Note(path.name, _persons_text(path, skipped)).body.split("\n"):
            if imported := _IMPORT.fullmatch(line.strip()):
                waiting.append((agent, path.parent / os.path.expanduser(imported[1])))
            else:
                lines.append(line)
        for text in split_statements("\n".join(lines)):
            yield NativeMemory(agent, text, "preference", path, imported_from="instructions")


def _persons_text(path: Path, skipped: Skipped) -> str:
    """Return a file's text without the passages that an agent wrote there, which are read as its own memory."""
    text = read_text(path, skipped)
    for _, file in memory_files():
        if Path(file.path) == path:
            for passage in filter(None, file.split(text)):
                text = text.replace(passage, "\n")
    return text
