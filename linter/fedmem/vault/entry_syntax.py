"""The syntax of the drop box: where each entry starts, and which of its lines are headings, fields and labels.

An entry opens with a dated heading, a `Memory Update Proposal` heading, a YAML block, or a heading and then a block.
"""

import re

from fedmem.markdown.blocks import outline
from fedmem.markdown.labels import label_key
from fedmem.markdown.text import Lines
from fedmem.vault.note import field_key

YAML_KEY = re.compile(r"(?P<name>[^\W\d][\w -]{0,39}?) *:(?:[ \t]+.*|)$")
DATED_HEADING = re.compile(
    r"#{2,3} +\[?(?P<date>\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?/\d\d?/\d{4})\]?(?:[ T]\d\d:[\d:Z]+)?"
    r" +[—–-]+ +(?P<subject>.+)"
)
# The keys that tell an entry's own YAML block from any other text between two `---` lines.
ENTRY_KEYS = frozenset({"type", "confidence", "risk", "source", "author_agent", "tool", "symptom"})

_PROPOSAL_HEADING = re.compile(r"#{1,3} +Memory Update Proposal *", re.IGNORECASE)
# This is narrower than a Markdown list item on purpose: a numbered or indented `Risk: ...` is part of the text.
_LABELLED_LINE = re.compile(r"(?:[-*] +)?(?:\*\*)?(?P<label>[^\W\d][\w ]{0,39})(?:\*\*:|:\*\*|:)(?P<value>.*)")
_FIELD_BY_LABEL = {
    **dict.fromkeys(("sugestao", "suggestion", "proposed text"), "text"),
    **dict.fromkeys(("fonte", "source"), "source"),
    **dict.fromkeys(("confianca", "confidence"), "confidence"),
    **dict.fromkeys(("risco", "risk"), "risk"),
    **dict.fromkeys(("destino", "destino sugerido", "suggested destination"), "destination"),
    **dict.fromkeys(("cliente", "client"), "client"),
    **dict.fromkeys(("projeto", "project"), "project"),
    "suggested domain": "domain",
    "suggested memory type": "type",
    "why this should become memory": "reason",
    "human decision": "stated_decision",  # whoever wrote the entry wrote this too, so it decides nothing
    "reviewer": "stated_reviewer",
    "decision date": "stated_decision_date",
}
_MAX_BLOCK_LINES = 200


def entry_starts(lines: list[str]) -> list[int]:
    """Return the index of each entry's first line. A heading, a `---` or a sample in an entry's text starts none."""
    fence_ends = _closed_fences(lines)
    starts = []
    opened_by_block = False
    index = 0
    while index < len(lines):
        if index in fence_ends:
            index = fence_ends[index] + 1
            continue
        end = header_end(lines, index)
        if end is None or (opened_by_block and _is_heading_in_text(lines, index)):
            index += 1
            continue

        starts.append(index)
        opened_by_block = is_separator(lines[index])
        if end > index + 1 and block_end(lines, end - 1, min_keys=2):
            end -= 1  # the `---` that closes this block also opens the next
        index = end
    return starts


def header_end(lines: list[str], start: int) -> int | None:
    """Return the index after the heading and block that open an entry at `start`, or None if none opens there."""
    if not is_entry_heading(lines[start]):
        return block_end(lines, start)
    return block_end(lines, _next_nonblank(lines, start)) or start + 1


def block_end(lines: list[str], start: int, min_keys: int = 1) -> int | None:
    """Return the index after a YAML block that opens at `start` and has at least `min_keys` of the ENTRY_KEYS."""
    if not is_separator(lines[start]):
        return None
    keys: set[str] = set()
    for index in range(start + 1, min(start + _MAX_BLOCK_LINES, len(lines))):
        line = lines[index]
        if is_separator(line):
            return index + 1 if len(keys & ENTRY_KEYS) >= min_keys else None
        key = YAML_KEY.match(line)
        if key:
            keys.add(field_key(key["name"]))
            continue
        is_blank_or_comment = not line.strip() or line.startswith("# ")
        continues_value = bool(keys) and line.startswith((" ", "\t", "- "))
        if not is_blank_or_comment and not continues_value:
            return None
    return None


def is_separator(line: str) -> bool:
    return line.rstrip() == "---"


def is_entry_heading(line: str) -> bool:
    line = line.rstrip()
    return bool(DATED_HEADING.fullmatch(line) or _PROPOSAL_HEADING.fullmatch(line))


def split_label(line: str) -> tuple[str | None, str]:
    """Return the field that a line's label stands for and the rest of the line, or None and the whole line."""
    match = _LABELLED_LINE.fullmatch(line.rstrip())
    if match:
        field = _FIELD_BY_LABEL.get(label_key(match["label"]))
        if field:
            return field, match["value"].lstrip()
    return None, line


def _is_heading_in_text(lines: list[str], index: int) -> bool:
    """Tell whether a line is a dated heading with neither a block nor a label under it."""
    if not DATED_HEADING.match(lines[index]):
        return False
    below = _next_nonblank(lines, index)
    field, _ = split_label(lines[below])
    return field is None and block_end(lines, below) is None


def _next_nonblank(lines: list[str], start: int) -> int:
    for index in range(start + 1, len(lines)):
        if lines[index].strip():
            return index
    return start


def _closed_fences(lines: list[str]) -> dict[int, int]:
    """Map the index of each closed code fence's first line to that of its last.

    The parser is shown only the lines that may be fences, so that one entry's unclosed comment or list cannot change
    how the next is read. In Markdown an unclosed fence runs to the end, which would swallow the later entries. So
    after one of those, the rest is read again without the fences of that character.
    """
    fences: dict[int, int] = {}
    markers: tuple[str, ...] = ("```", "~~~")
    start = 0
    while True:
        candidates = [line.rstrip() if line.lstrip().startswith(markers) else "" for line in lines[start:]]
        if not any(candidates):
            return fences
        text = "\n".join(candidates) + "\n\nend"  # only an unclosed fence takes in the last word
        positions = Lines(text)
        for block in outline(text).code_blocks:
            if not block.fenced:
                continue
            first_line, _ = positions.position(block.start)
            if block.end == len(text):
                markers = tuple(marker for marker in markers if not text.startswith(marker, block.start))
                start += first_line
                break
            last_line, _ = positions.position(block.end - 1)
            fences[start + first_line - 1] = start + last_line - 1
        else:
            return fences
