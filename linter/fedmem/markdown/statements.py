"""Splitting a file of instructions or memories into statements that each make sense alone."""

import re
from dataclasses import dataclass, field

from fedmem.markdown.blocks import line_item, outline
from fedmem.markdown.text import Lines

_BOLD_LABEL = re.compile(r"\*\*([^*.!]+?):?\*\*:?")
_RULE = re.compile(r" {0,3}([-*_=])(?: ?\1){2,}|§")
_TITLE_THAT_SAYS_NOTHING = r"(?i)\.md|instructions|global|rules|memory|preferences|\bme\b"
_LABEL_LEVEL = 7  # A bold line by itself works as a heading below all the real ones.


@dataclass
class _Block:
    """A bullet or a paragraph, with whatever belongs to it: nested items, numbered steps, code or a table."""

    context: list[str]  # The headings above it, and the line that introduces its list.
    is_bullet: bool = False
    lines: list[str] = field(default_factory=list)

    @property
    def body(self) -> str:
        return "\n".join(self.lines).strip()


def split_statements(text: str) -> list[str]:
    """Return each bullet or paragraph.

    Each has its headings in front, and the line that introduces its list: under `Never:`, a bullet means the opposite.
    """
    for start, end in reversed(outline(text).comments):
        text = text[:start] + text[end:]
    structure = outline(text)
    positions = Lines(text)
    headings = {positions.position(heading.start)[0]: heading for heading in structure.headings}
    code_lines: set[int] = set()
    for block in structure.code_blocks:
        code_lines.update(range(positions.position(block.start)[0], positions.position(block.end - 1)[0] + 1))

    splitter = _Splitter()
    for number, line in enumerate(text.split("\n"), 1):
        if number in code_lines:
            splitter.add_to_block(line.rstrip())
        elif number in headings:
            splitter.start_section(headings[number].level, headings[number].text.rstrip(": "))
        else:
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
        self._follows_blank = False

    def read(self, line: str) -> None:
        item = line_item(line)
        is_numbered = bool(item and line[item.start].isdigit())
        if label := _BOLD_LABEL.fullmatch(line):
            self.start_section(_LABEL_LEVEL, label[1])
        elif _RULE.fullmatch(line):
            self._open = None
        elif item and item.start <= 1 and not is_numbered:
            self._start_bullet(line[item.content_start :])
        elif self._starts_paragraph(line, is_numbered=is_numbered):
            self._introduction = []
            self._start_block(line)
        elif self._open:
            self.add_to_block(line)
        self._follows_blank = not line

    def _starts_paragraph(self, line: str, *, is_numbered: bool) -> bool:
        if not line or self._open is None:
            return bool(line)
        if line.startswith((" ", "\t", "|")) or is_numbered:
            return False
        if self._follows_blank:
            return not self._open.body.endswith(":")
        return self._open.is_bullet and line.endswith(":")

    def start_section(self, level: int, title: str) -> None:
        self._headings = {above: text for above, text in self._headings.items() if above < level}
        is_files_title = level == 1 and not self.blocks and re.search(_TITLE_THAT_SAYS_NOTHING, title)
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

    def add_to_block(self, line: str) -> None:
        block = self._open or self._start_block("")
        block.lines.append(line)
        self._follows_blank = False
