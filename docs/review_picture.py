"""Draws the README's picture from the real review screen: `python -m docs.review_picture`, with the test extra."""

import json
import sys
import tempfile
from html import escape
from itertools import groupby
from pathlib import Path

import pyte
import pytest

from tests.conftest import isolate
from tests.inbox.terminal import Terminal
from tests.support import ROOT, Folder

PICTURE = ROOT / "docs/review.svg"
EARLIER_DECISION = "Use npm to install packages."
CORRECTION = "From now on use pnpm to install packages, not npm."

# The screen names the machine that a suggestion came from, and the picture must not depend on who draws it.
_FEDMEM_ON_LAPTOP = """\
import socket
socket.gethostname = lambda: "laptop"
from fedmem.__main__ import main
raise SystemExit(main())"""

_ROWS, _COLUMNS = 17, 100
_CELL_WIDTH, _CELL_HEIGHT, _MARGIN = 8.4, 19, 12
_BACKGROUND = "#14181f"
_COLOURS = {  # By pyte's names, in which brown is yellow.
    "default": "#dfe5ec",
    "brightblack": "#8b949e",
    "cyan": "#56c8d8",
    "brown": "#e3b341",
    "green": "#56d364",
    "red": "#ff7b72",
}


def review_a_correction(code: Folder) -> Terminal:
    """In a connected repository, record a decision, correct it through Claude Code's hooks, and open the review."""
    remembered = code.fedmem("remember", "--type", "decision", EARLIER_DECISION)
    assert remembered.returncode == 0, remembered.stderr
    session = {"session_id": "first", "cwd": str(code.root)}
    for event in ({"hook_event_name": "UserPromptSubmit", "prompt": CORRECTION}, {"hook_event_name": "Stop"}):
        hook = code.run(sys.executable, "-c", _FEDMEM_ON_LAPTOP, "hook", "claude", stdin=json.dumps(session | event))
        assert hook.returncode == 0, hook.stderr
    return Terminal(code, size=(_ROWS, _COLUMNS), colour=True)


def as_svg(screen: pyte.Screen) -> str:
    """Return a picture of a terminal's screen."""
    width = screen.columns * _CELL_WIDTH + 2 * _MARGIN
    height = screen.lines * _CELL_HEIGHT + 2 * _MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}" height="{height}" viewBox="0 0 {width:g} {height}"'
        ' font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="14">',
        f'<rect width="{width:g}" height="{height}" rx="8" fill="{_BACKGROUND}"/>',
    ]
    for row in range(screen.lines):
        cells = [screen.buffer[row][column] for column in range(screen.columns)]
        column = 0
        for style, run in groupby(cells, key=lambda cell: cell._replace(data="")):
            text = "".join(cell.data for cell in run)
            parts += _draw_run(text, style, row, column)
            column += len(text)
    return "\n".join([*parts, "</svg>\n"])


def _draw_run(text: str, style: pyte.screens.Char, row: int, column: int) -> list[str]:
    """Return the elements for characters that have one style."""
    left = _MARGIN + column * _CELL_WIDTH
    top = _MARGIN + row * _CELL_HEIGHT
    colour = _COLOURS[style.fg]
    parts = []
    if style.reverse:
        size = f'width="{len(text) * _CELL_WIDTH + 1:g}" height="{_CELL_HEIGHT}"'
        parts.append(f'<rect x="{left:g}" y="{top}" {size} fill="{colour}"/>')
        colour = _BACKGROUND
    if words := text.strip():
        left += text.index(words) * _CELL_WIDTH
        weight = "bold" if style.bold else "normal"
        place = f'x="{left:g}" y="{top + 14}" textLength="{len(words) * _CELL_WIDTH:g}"'
        parts.append(
            f'<text {place} fill="{colour}" font-weight="{weight}" xml:space="preserve">{escape(words)}</text>'
        )
    return parts


def main() -> None:
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        isolate(patch, Path(home))
        Folder(home).git("init", "-q", "site")
        code = Folder(Path(home, "site"))
        connected = code.fedmem("connect", "claude", "--client", "acme", "--yes")
        assert connected.returncode == 0, connected.stderr
        terminal = review_a_correction(code)
        PICTURE.write_text(as_svg(terminal.screen), encoding="utf-8", newline="\n")
        terminal.leave()


if __name__ == "__main__":
    main()
