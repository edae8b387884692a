"""Fitting a page of the review screen to the terminal.

Text from a suggestion or a note is sanitised, and is always drawn to the right of a label or a gutter, so that it
cannot pass for a line of fedmem's own.
"""

from collections.abc import Sequence
from typing import NamedTuple

from prompt_toolkit.utils import get_cwidth

from fedmem.output import plural, sanitized

# The styles use the terminal's own colours, so they suit a light background as well as a dark one.
PLAIN = ""
STRONG = "bold"
FAINT = "ansibrightblack"
ACCENT = "ansicyan"
WARNING = "ansiyellow"
GOOD = "ansigreen"
BAD = "ansired"

GUTTER = "│ "

_MARGIN = " "
_MAX_TEXT_COLUMNS = 116  # Longer lines are hard to read.
_MAX_MESSAGE_LINES = 3

Line = list[tuple[str, str]]  # Each piece is a style and a text.


class Row(NamedTuple):
    text: str
    style: str = PLAIN
    label: str = GUTTER  # This goes before the first line. The others are indented as far, and keep a gutter.
    label_style: str = FAINT
    max_lines: int | None = None  # This applies unless the page is drawn whole.


class Section(NamedTuple):
    title: str
    rows: Sequence[Row]
    min_lines: int = 2  # It gets these before the earlier sections get more than theirs.


class Page(NamedTuple):
    heading: str
    aside: str  # This goes at the right of the heading, if there is room.
    sections: Sequence[Section]
    keys: Sequence[dict[str, str]]  # What each key does. Each group starts a new line.


def draw(page: Page, message: str, width: int, height: int) -> list[Line]:
    """Return exactly `height` lines, with the keys at the foot. A section that is cut says so."""
    footer = _footer(message, page.keys, width)
    sections = [section for section in page.sections if section.rows]
    bodies = [draw_rows(section.rows, width) for section in sections]
    room = height - len(footer) - 1 - sum(bool(section.title) for section in sections)
    has_gaps = room - len(sections) >= sum(len(body) for body in bodies) or room >= 6 * len(sections)
    if has_gaps:
        room -= len(sections)

    lines = [_heading(page, width)]
    for section, body, share in zip(sections, bodies, _share_lines(sections, bodies, room), strict=True):
        if has_gaps:
            lines.append([])
        lines += _title(section)
        if len(body) > share:
            hidden = plural(len(body) - share + 1, "more line")
            body = [*body[: share - 1], [(WARNING, f"{_MARGIN}… {hidden}: v shows all")]]
        lines += body
    return _with_footer(lines, footer, height)


def draw_whole(page: Page, width: int) -> list[Line]:
    """Return all the lines of a page's sections, with nothing cut."""
    lines: list[Line] = []
    for section in page.sections:
        if section.rows:
            lines += [[], *_title(section), *draw_rows([row._replace(max_lines=None) for row in section.rows], width)]
    return lines


def framed(page: Page, body: list[Line], message: str, width: int, height: int) -> list[Line]:
    """Return exactly `height` lines: a page's heading and keys, around as much of `body` as fits."""
    return _with_footer([_heading(page, width), *body], _footer(message, page.keys, width), height)


def room_in_frame(page: Page, message: str, width: int, height: int) -> int:
    return max(1, height - 1 - len(_footer(message, page.keys, width)))


def draw_rows(rows: Sequence[Row], width: int) -> list[Line]:
    lines = []
    for row in rows:
        label_width = get_cwidth(row.label)
        indent = GUTTER.rjust(label_width) if row.label.endswith(GUTTER) else " " * label_width
        pieces = _wrap(row.text, min(width - 2 * len(_MARGIN), _MAX_TEXT_COLUMNS) - label_width - 1)
        if row.max_lines and len(pieces) > row.max_lines:
            pieces = pieces[: row.max_lines]
            pieces[-1] = pieces[-1].rstrip() + "…"
        for index, piece in enumerate(pieces):
            lines.append([(row.label_style, _MARGIN + (indent if index else row.label)), (row.style, piece)])
    return lines


def _heading(page: Page, width: int) -> Line:
    heading = _MARGIN + _wrap(page.heading, width - 2 * len(_MARGIN))[0]
    aside = " ".join(sanitized(page.aside).split()) + _MARGIN
    gap = width - get_cwidth(heading) - get_cwidth(aside)
    if gap < 2:
        return [("reverse bold", heading + " " * (width - get_cwidth(heading)))]
    return [("reverse bold", heading), ("reverse", " " * gap + aside)]


def _title(section: Section) -> list[Line]:
    return [[(STRONG, _MARGIN + section.title)]] if section.title else []


def _share_lines(sections: list[Section], bodies: list[list[Line]], room: int) -> list[int]:
    """Give every section a line, then each its minimum, and hand out the rest in order."""
    shares = [1] * len(sections)
    spare = room - len(sections)
    for wanted in ([section.min_lines for section in sections], [len(body) for body in bodies]):
        for index, body in enumerate(bodies):
            extra = max(0, min(min(wanted[index], len(body)) - shares[index], spare))
            shares[index] += extra
            spare -= extra
    return shares


def _with_footer(lines: list[Line], footer: list[Line], height: int) -> list[Line]:
    room = max(1, height - len(footer))
    padding: list[Line] = [[] for _ in range(room - len(lines))]
    return (lines[:room] + padding + footer)[:height]


def _footer(message: str, groups: Sequence[dict[str, str]], width: int) -> list[Line]:
    lines = draw_rows([Row(message, ACCENT, label="", max_lines=_MAX_MESSAGE_LINES)], width)
    lines.append([(FAINT, "─" * width)])
    for keys in groups:
        used = width
        for key, meaning in keys.items():
            columns = get_cwidth(f"{_MARGIN}{key} {meaning} ")
            if used + columns > width:
                lines.append([])
                used = 0
            lines[-1] += [(f"{STRONG} {ACCENT}", _MARGIN + key), (PLAIN, f" {meaning} ")]
            used += columns
    return lines


def _wrap(text: str, width: int) -> list[str]:
    """Sanitise a text, and break it into lines of at most `width` columns."""
    lines = []
    for line in sanitized(text).expandtabs(4).split("\n"):
        lines += _wrap_line(line, width)
    return lines


def _wrap_line(line: str, width: int) -> list[str]:
    """Break a line after the last space that fits, or in a word if there is no space near the end."""
    pieces = []
    start = 0
    columns = 0
    for index, character in enumerate(line):
        columns += _columns(character)
        if columns > width and index > start and get_cwidth(character):
            space = line.rfind(" ", max(start + 1, index - width // 3), index + 1)
            end = index if space == -1 else space + 1
            pieces.append(line[start:end].rstrip(" "))
            start = end
            columns = sum(_columns(carried) for carried in line[start : index + 1])
    pieces.append(line[start:])
    return pieces


def _columns(character: str) -> int:
    """The emoji selector has no width itself, but many terminals draw the symbol before it two columns wide."""
    return 1 if character == "\ufe0f" else get_cwidth(character)
