"""Reading the instructions that a person has written for an agent, such as `~/.claude/CLAUDE.md`."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from fedmem.agents.model import load_agent
from fedmem.agents.records import Skipped, find_paths
from fedmem.capture.native_memory import NativeMemory, memory_files, read_text
from fedmem.vault.note import Note

_IMPORT = re.compile(r"@(\S+\.md)")
_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*?)[\s#:]*")
_BOLD_LABEL = re.compile(r"\*\*([^*.!]+?):?\*\*:?")
_RULE = re.compile(r" {0,3}([-*_=])(?: ?\1){2,}")
_BULLET = re.compile(r" ?[-*+]\s+")
_NUMBER = re.compile(r" ?\d+[.)]\s+")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_LABEL_LEVEL = 7  # A bold line by itself works as a heading below all the real ones.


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
        for text in split_instructions("\n".join(lines)):
            yield NativeMemory(agent, text, "preference")


def _persons_text(path: Path, skipped: Skipped) -> str:
    """Return a file's text without the passages that an agent wrote there, which are read as its own memory."""
    text = read_text(path, skipped)
    for _, file in memory_files():
        if Path(file.path) == path:
            for passage in file.split(text):
                text = text.replace(passage, "\n")
    return text


@dataclass
class _Block:
    """A bullet or a paragraph, with whatever belongs to it: nested items, numbered steps, code or a table."""

    context: list[str]  # The headings above it, and the line that introduces its list.
    is_bullet: bool = False
    lines: list[str] = field(default_factory=list)

    @property
    def body(self) -> str:
        return "\n".join(self.lines).strip()


def split_instructions(text: str) -> list[str]:
    """Split Markdown into instructions that each make sense alone.

    Each has its headings in front, and the line that introduces its list: under `Never:`, a bullet means the opposite.
    """
    splitter = _Splitter()
    for line in _COMMENT.sub("", text).split("\n"):
        splitter.read(line.rstrip())
    blocks = [block for block in splitter.blocks if re.search(r"\w", block.body)]
    return [": ".join([*block.context, block.body]) for block in blocks]


class _Splitter:
    """Groups lines into blocks."""

    def __init__(self) -> None:
        self.blocks: list[_Block] = []
        self._open: _Block | None = None
        self._headings: dict[int, str] = {}
        self._introduction: list[str] = []
        self._fence = ""
        self._follows_blank = False

    def read(self, line: str) -> None:
        fence = _FENCE.match(line)
        if self._fence:
            self._continue(line)
            if fence and fence[1].startswith(self._fence):
                self._fence = ""
        elif fence:
            self._fence = fence[1]
            self._continue(line)
        elif heading := _HEADING.fullmatch(line):
            self._start_section(len(heading[1]), heading[2])
        elif label := _BOLD_LABEL.fullmatch(line):
            self._start_section(_LABEL_LEVEL, label[1])
        elif _RULE.fullmatch(line):
            self._open = None
        elif bullet := _BULLET.match(line):
            self._start_bullet(line[bullet.end() :])
        elif self._starts_paragraph(line):
            self._introduction = []
            self._start_block(line)
        elif self._open:
            self._continue(line)
        self._follows_blank = not line

    def _starts_paragraph(self, line: str) -> bool:
        if not line or self._open is None:
            return bool(line)
        if line.startswith((" ", "\t", "|")) or _NUMBER.match(line):
            return False
        if self._follows_blank:
            return not self._open.body.endswith(":")
        return self._open.is_bullet and line.endswith(":")

    def _start_section(self, level: int, title: str) -> None:
        self._headings = {above: text for above, text in self._headings.items() if above < level}
        is_files_title = level == 1 and not self.blocks and re.search(r"(?i)\.md|instructions|global|rules", title)
        if title and not is_files_title:
            self._headings[level] = title
        self._introduction = []
        self._open = None

    def _start_bullet(self, text: str) -> None:
        above = self._open
        if above and not above.is_bullet and above.body.endswith(":"):
            self._introduction = [above.body.removesuffix(":")]
            self.blocks.pop()
        self._start_block(text).is_bullet = True

    def _start_block(self, line: str) -> _Block:
        self._open = _Block([*self._headings.values(), *self._introduction], lines=[line])
        self.blocks.append(self._open)
        return self._open

    def _continue(self, line: str) -> None:
        block = self._open or self._start_block("")
        block.lines.append(line)
