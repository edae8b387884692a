"""The review screen's keys and editor. It shows one page at a time, and `ReviewQueue` carries out each action."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import click

from fedmem.cli import review_pages as pages
from fedmem.errors import FedmemError
from fedmem.output import Safe, echo, plural

if TYPE_CHECKING:
    from collections.abc import Callable

    from fedmem.agents.records import Message
    from fedmem.review.batch import Outcome
    from fedmem.review.queue import GroupItem, NoteItem, ReviewQueue, SuggestionItem
    from fedmem.vault.suggestions import Suggestion

if sys.platform != "win32":
    import termios

# These are q, Ctrl-C, Ctrl-D, and the empty read from a terminal that has closed.
_QUIT_KEYS = ("q", "\x03", "\x04", "")
# Indexes into the list that `termios.tcgetattr` returns.
_LOCAL_FLAGS = 3
_CONTROL_CHARACTERS = 6


class _Quit(Exception):
    pass


class Screen:
    def __init__(self, queue: ReviewQueue, words_around: Callable[[Suggestion], list[Message]]) -> None:
        self._queue = queue
        self._words_around = words_around
        self._message = ""  # It is shown at the foot of the next page.
        if queue.promoted_count:
            self._message = f"Promoted {plural(queue.promoted_count, 'verified, low-risk suggestion')}."

    def run(self) -> list[Outcome]:
        """Show pages until the person quits, and return what was decided. Ctrl-C and Ctrl-D quit as `q` does."""
        if not self._queue.is_empty:
            with suppress(_Quit, KeyboardInterrupt, EOFError, click.Abort):
                while True:
                    try:
                        self._show_current()
                    except FedmemError as error:
                        self._message = str(error)
            click.clear()
        return self._queue.close()

    def _show_current(self) -> None:
        item = self._queue.current()
        if item is None:
            self._ask(pages.last_page(self._queue.outcomes))
        elif item.kind == "suggestion":
            self._show_suggestion(item)
        elif item.kind == "batch":
            self._show_batch(item)
        else:
            self._show_note(item)

    def _show_suggestion(self, item: SuggestionItem) -> None:
        key = self._ask(pages.suggestion_page(item, self._words_around(item.pending.suggestion)))
        if key == "a":
            self._announce(self._queue.approve(item))
        elif key == "r":
            self._announce(self._queue.reject(item))
        elif key == "d":
            self._announce(self._queue.defer(item))
        elif key == "s":
            self._queue.skip()
        elif key == "e":
            text = _open_editor(self._queue.editable_text(item))
            if text:
                self._queue.edit(item, text)
        elif key == "m":
            self._queue.set_destination(item, _ask_destination(self._queue.destinations()))
        elif key == "c" and item.text_to_consolidate:
            self._queue.consolidate(item, _open_editor(item.text_to_consolidate))

    def _show_batch(self, item: GroupItem) -> None:
        key = self._ask(pages.batch_page(item))
        if key == "a":
            approved = self._queue.approve_batch(item)
            self._message = f"Approved {len(approved)} of {len(item.suggestions)}."
        elif key == "s":
            self._queue.skip()

    def _show_note(self, item: NoteItem) -> None:
        key = self._ask(pages.note_page(item))
        if key == "c":
            self._announce(self._queue.confirm(item))
        elif key == "w":
            self._announce(self._queue.mark_wrong(item))
        elif key == "s":
            self._queue.skip()

    def _announce(self, outcome: Outcome) -> None:
        self._message = outcome.remark or f"{outcome.action.title()} {outcome.name}."

    def _ask(self, page: pages.Page) -> str | None:
        """Show a page until one of its keys is pressed, and return that key.

        Quit, undo and view work on every page and are handled here. After an undo, the result is None.
        """
        while True:
            size = shutil.get_terminal_size()
            width = size.columns - 1
            text = pages.draw(page, self._message, width, size.lines - 1)
            key = key_after(partial(_show, text)).lower()
            self._message = ""
            if key in _QUIT_KEYS:
                raise _Quit
            if key == "u":
                self._message = "Undone." if self._queue.undo() else "There is nothing to undo."
                return None
            if key == "v":
                click.echo_via_pager(click.unstyle(pages.draw(page, "", width, None)))
            elif page.has_key(key):
                return key


def _show(text: str) -> None:
    click.clear()
    echo(Safe(text))


def _ask_destination(offered: list[str]) -> str:
    """Return the destination that the person picks or types, or an empty string if they only press Enter."""
    by_number = {str(number): path for number, path in enumerate(offered, start=1)}
    click.clear()
    for number, path in by_number.items():
        echo(f"{number:>3}  {path}")
    answer: str = click.prompt("\nA number, a folder or a note (Enter keeps it)", "", show_default=False).strip()
    return by_number.get(answer, answer)


def _open_editor(text: str) -> str | None:
    """Open a text in $VISUAL or $EDITOR. Return the result, or None if it was not changed."""
    _show("Waiting for your editor to close the file.")  # The editor may open in another window.
    try:
        result = click.edit(text, extension=".md", require_save=False)
    except (click.ClickException, UnicodeDecodeError) as error:
        raise FedmemError(f"the edit failed: {error}", "Check $VISUAL or $EDITOR.") from None
    return result if result != text else None


def key_after(show: Callable[[], None]) -> str:
    """Call `show`, and wait for a key. Earlier input is dropped, since it cannot answer a page that was not yet seen.

    `click.getchar` drops input only once the page is on the screen, and so loses a quick answer to it.
    """
    if sys.platform == "win32":
        show()
        return click.getchar()

    terminal = sys.stdin.fileno()
    try:
        original_mode = termios.tcgetattr(terminal)
        key_mode = termios.tcgetattr(terminal)
        # Ctrl-C is read as a key, because as a signal it would also end git.
        key_mode[_LOCAL_FLAGS] &= ~(termios.ICANON | termios.ECHO | termios.ISIG)
        key_mode[_CONTROL_CHARACTERS][termios.VMIN] = 1
        key_mode[_CONTROL_CHARACTERS][termios.VTIME] = 0
        termios.tcsetattr(terminal, termios.TCSAFLUSH, key_mode)
        try:
            show()
            # An arrow key sends several bytes and ends in a letter, so it is read whole.
            return os.read(terminal, 32).decode(errors="replace")
        finally:
            termios.tcsetattr(terminal, termios.TCSADRAIN, original_mode)
    except (termios.error, OSError):  # The terminal has closed.
        return ""
