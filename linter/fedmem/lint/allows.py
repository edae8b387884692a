"""Parsing the inline comments that silence a finding: `<!-- fedmem: allow RULE -- reason -->`."""

import re

from fedmem import limits
from fedmem.lint.facts import Allow, File
from fedmem.markdown.blocks import outline

_COMMENT = re.compile(r"(?:<!--|%%|#|//) *fedmem: *allow\b([^\n]*?)(?:-->|%%|$)", re.MULTILINE | re.IGNORECASE)
_BEFORE_REASON = r"\s(?:--|—|–)(?:\s|$)"
_MAX_RULE_CHARACTERS = 500
_MAX_LINES_AHEAD = 20


def allows_in(file: File) -> list[Allow]:
    """Return a file's allow comments, each with the lines that it covers.

    A comment after other text covers its own line. On a line of its own, it covers the next line or fenced block.
    At the top of the body, it also covers the frontmatter and findings about the whole file.
    """
    if "fedmem:" not in file.text:
        return []
    matches = list(_COMMENT.finditer(file.text))
    if not matches:
        return []

    rows = ["", *file.text.split("\n")]  # indexed by line number
    top_line = _first_line_of_body(file, rows)
    fenced_blocks = _fenced_blocks(file)
    allows = []
    for match in matches:
        line, column = file.lines.position(match.start())
        first_line = last_line = line
        text_before = rows[line][: column - 1].strip(" \t>")
        if not text_before:
            next_line = _next_line_with_content(rows, line)
            last_line = fenced_blocks.get(next_line, next_line)
            if line == top_line:
                first_line = 1

        names, *reason = re.split(_BEFORE_REASON, match[1], maxsplit=1)
        allow = Allow(
            rules=tuple(names[:_MAX_RULE_CHARACTERS].lower().replace(",", " ").split()),
            has_reason=bool("".join(reason).strip()),
            line=line,
            column=column,
            first_line=first_line,
            last_line=last_line,
            in_code=_is_in_code(file, match.start()),
        )
        allows.append(allow)
    return allows


def _first_line_of_body(file: File, rows: list[str]) -> int | None:
    start = file.note.body_line if file.note else 1
    for line in range(start, len(rows)):
        if rows[line].strip():
            return line
    return None


def _next_line_with_content(rows: list[str], line: int) -> int:
    """Return the next line that is neither blank nor another allow comment, or `line` if none follows soon."""
    for candidate in range(line + 1, min(line + _MAX_LINES_AHEAD, len(rows))):
        row = rows[candidate].lstrip()
        if row and not _COMMENT.match(row):
            return candidate
    return line


def _fenced_blocks(file: File) -> dict[int, int]:
    """Map the first line of each fenced code block to its last line."""
    if file.note:
        body = file.note.outline
    elif len(file.text) <= limits.MAX_NOTE_BYTES:
        body = outline(file.text)
    else:
        return {}
    body_offset = len(file.text) - len(body.source)
    last_lines = {}
    for block in body.code_blocks:
        if block.fenced:
            first_line, _ = file.lines.position(body_offset + block.start)
            last_line, _ = file.lines.position(body_offset + block.end - 1)
            last_lines[first_line] = last_line
    return last_lines


def _is_in_code(file: File, offset: int) -> bool:
    if file.note is None:
        return False
    offset_in_body = offset - (len(file.text) - len(file.note.body))
    return offset_in_body >= 0 and file.note.outline.source[offset_in_body] == " "  # `source` has its code blanked.
