"""What each key of the review screen does. It shows one page at a time, and `ReviewQueue` carries out each action."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import click

from fedmem.cli import review_drawing as drawing
from fedmem.cli import review_pages as pages
from fedmem.cli.review_drawing import Line, Page
from fedmem.cli.review_terminal import Terminal
from fedmem.errors import FedmemError
from fedmem.output import echo, plural

if TYPE_CHECKING:
    from fedmem.agents.records import Message
    from fedmem.review.batch import Outcome
    from fedmem.review.items import DisputeItem, Item, ListItem, ListRow, NoteItem, PairItem, SuggestionItem
    from fedmem.review.queue import ReviewQueue
    from fedmem.vault.suggestions import Suggestion

_INTERRUPTS = ("c-c", "c-d", "<sigint>")
_STEPS = {"up": -1, "down": 1}
_PAGE_STEPS = {"pageup": -1, "b": -1, "pagedown": 1, "space": 1}
_VIEW_KEYS = {"↑↓": "scroll", "space": "next page", "v": "back"}


class Screen:
    def __init__(self, queue: ReviewQueue, words_around: Callable[[Suggestion], list[Message]]) -> None:
        self._queue = queue
        self._words_around = words_around
        self._conversations: dict[str, list[Message]] = {}
        self._terminal = Terminal(self._draw, self._press, self._look_ahead)
        self._outside_action: Callable[[], None] | None = None  # It runs with the screen closed, as an editor must.
        self._message = ""  # It is shown at the foot of the page.
        if queue.promoted_count:
            self._message = f"Promoted {plural(queue.promoted_count, 'verified, low-risk suggestion')}."

        self._item: Item | None = None
        self._picked = [0]  # The indexes of the neighbours that the keys act on.
        self._cursor = 0  # The row of a list.
        self._ticked: set[str] = set()
        self._visible_rows: list[ListRow] = []
        self._scroll: int | None = None  # The first line of the whole page, while `v` shows it.
        self._page_height = 1

    def run(self) -> list[Outcome]:
        """Show pages until the person quits, and return what was decided. Ctrl-C and Ctrl-D quit as `q` does."""
        if not self._queue.is_empty:
            with suppress(KeyboardInterrupt, EOFError, click.Abort):
                self._load()
                self._terminal.run()
                while self._outside_action:
                    action = self._outside_action
                    self._outside_action = None
                    self._act(action)
                    self._terminal.run()
        return self._queue.close()

    def _act(self, action: Callable[[], Outcome | None]) -> None:
        """Carry out an action, say how it went, and turn to whatever is then current."""
        try:
            outcome = action()
        except FedmemError as error:
            self._message = pages.error_text(error)
        else:
            if outcome:
                self._message = f"{outcome.action.title()} {outcome.name}. {outcome.remark}"
        self._load()

    def _load(self) -> None:
        previous = self._item
        while True:
            try:
                item = self._queue.current()
                break
            except FedmemError as error:
                # An invalid draft is reported only once, so a repeated error is something else.
                if self._message == pages.error_text(error):
                    raise
                self._message = pages.error_text(error)
        self._item = item
        self._terminal.turn_page()
        self._cursor = 0
        if item and item.kind == "list":
            unrelated = [row.pending for row in item.rows if not row.related]
            self._ticked = {pending.suggestion.id for pending in unrelated if pending.can_batch_approve}
        if item and item.kind == "suggestion":
            self._conversation(item.pending.suggestion)
            if not (previous and previous.kind == "suggestion" and previous.neighbours == item.neighbours):
                self._picked = [0]

    def _conversation(self, suggestion: Suggestion) -> list[Message]:
        if suggestion.id not in self._conversations:
            self._conversations[suggestion.id] = self._words_around(suggestion)
        return self._conversations[suggestion.id]

    def _look_ahead(self) -> None:
        upcoming = self._queue.look_ahead()
        if upcoming:
            self._conversation(upcoming)

    # Drawing

    def _page(self) -> Page:
        item = self._item
        if item is None:
            return pages.last_page(self._queue.outcomes)
        if item.kind == "suggestion":
            return pages.suggestion_page(item, self._conversation(item.pending.suggestion), self._picked)
        if item.kind == "list":
            return pages.list_page(item)
        if item.kind == "pair":
            return pages.pair_page(item)
        if item.kind == "dispute":
            return pages.dispute_page(item)
        return pages.note_page(item)

    def _draw(self, width: int, height: int) -> list[Line]:
        if self._scroll is not None:
            return self._draw_whole(self._scroll, width, height)
        if self._item and self._item.kind == "list":
            return self._draw_list(self._item, width, height)
        return drawing.draw(self._page(), self._message, width, height)

    def _draw_whole(self, scroll: int, width: int, height: int) -> list[Line]:
        page = self._page()._replace(keys=[_VIEW_KEYS])
        if self._item and self._item.kind == "suggestion":
            page = page._replace(sections=[*page.sections, *pages.detail_sections(self._item)])
        lines = drawing.draw_whole(page, width)
        self._page_height = drawing.room_in_frame(page, "", width, height)
        self._scroll = max(0, min(scroll, len(lines) - self._page_height))
        below = len(lines) - self._scroll - self._page_height
        message = plural(below, "more line") if below > 0 else ""
        return drawing.framed(page, lines[self._scroll :], message, width, height)

    def _draw_list(self, item: ListItem, width: int, height: int) -> list[Line]:
        """Draw the rows that fit. Only those can be approved, and the others make the next list."""
        page = self._page()
        room = drawing.room_in_frame(page, "", width, height) - 1  # The spare line is for a long message.
        lines: list[Line] = []
        self._visible_rows = []
        for index, row in enumerate(item.rows):
            previous = item.rows[index - 1] if index else None
            is_ticked = row.pending.suggestion.id in self._ticked
            rows = pages.list_rows(row, previous, is_ticked=is_ticked, has_cursor=index == self._cursor)
            row_lines = drawing.draw_rows(rows, width)
            if len(lines) + len(row_lines) > room:
                break
            lines += row_lines
            self._visible_rows.append(row)
        message = self._message or pages.list_status(item.rows[self._cursor])
        return drawing.framed(page, lines, message, width, height)

    # Keys

    def _press(self, key: str) -> None:
        item = self._item
        self._message = ""
        if self._scroll is not None and key not in _INTERRUPTS:
            self._scroll_by(self._scroll, key)
        elif key == "q" or key in _INTERRUPTS:
            self._terminal.leave()
        elif key == "u":
            self._act(self._undo)
        elif item is None:
            return
        elif item.kind == "list":
            self._press_in_list(key)
        elif key == "v":
            self._scroll = 0
        elif key == "s":
            self._act(self._queue.skip)
        elif item.kind == "suggestion":
            self._press_on_suggestion(item, key)
        elif item.kind == "pair":
            self._press_on_pair(item, key)
        else:
            self._press_on_note(item, key)

    def _scroll_by(self, scroll: int, key: str) -> None:
        if key in ("v", "q", "escape"):
            self._scroll = None
            self._terminal.turn_page()
        else:
            self._scroll = scroll + _STEPS.get(key, 0) + _PAGE_STEPS.get(key, 0) * self._page_height

    def _undo(self) -> None:
        self._message = "Undone." if self._queue.undo() else "There is nothing to undo."

    def _press_on_suggestion(self, item: SuggestionItem, key: str) -> None:
        queue = self._queue
        if key == "a":
            self._act(partial(queue.approve, item))
        elif key == "r":
            self._act(partial(queue.reject, item))
        elif key == "d":
            self._act(partial(queue.defer, item))
        elif key == "l":
            self._act(partial(queue.show_lists, True))
            if self._item and self._item.kind != "list":
                self._message = "Too few plain suggestions are left for a list."
        elif key == "e":
            self._leave_for(partial(self._edit, item))
        elif key == "m":
            self._leave_for(lambda: queue.set_destination(item, _ask_destination(queue.destinations(item))))
        elif key == "c" and item.text_to_consolidate:
            text = item.text_to_consolidate
            self._leave_for(lambda: queue.consolidate(item, _open_editor(text)))
        elif item.neighbours:
            self._press_on_neighbours(item, key)

    def _press_on_neighbours(self, item: SuggestionItem, key: str) -> None:
        count = len(item.neighbours)
        picked = [item.neighbours[index] for index in self._picked]
        if key == "p":
            self._act(partial(self._queue.replace, item, picked))
        elif key == "x":
            self._act(partial(self._queue.drop, item, picked[0]))
        elif key == "k" and (repeats := item.repeats_when_keeping(picked)):
            self._act(partial(self._queue.approve, item, repeats))
        elif key == "+":
            self._picked = [index for index, neighbour in enumerate(item.neighbours) if neighbour.is_close] or [0]
        elif key in _STEPS:
            self._picked = [(self._picked[0] + _STEPS[key]) % count]
        elif key in ("1", "2", "3")[:count]:
            self._picked = [int(key) - 1]

    def _press_in_list(self, key: str) -> None:
        ids = [row.pending.suggestion.id for row in self._visible_rows]
        if key == "s":
            self._act(partial(self._queue.show_lists, False))
        elif not ids:
            self._message = "The window is too small for a list."
        elif key == "a":
            self._act(self._approve_ticked)
        elif key == "t":
            self._ticked = set() if self._ticked.issuperset(ids) else set(ids)
        elif key == "space":
            self._cursor = min(self._cursor, len(ids) - 1)
            self._ticked ^= {ids[self._cursor]}
            self._cursor = min(self._cursor + 1, len(ids) - 1)
        elif key in _STEPS:
            self._cursor = (self._cursor + _STEPS[key]) % len(ids)

    def _approve_ticked(self) -> None:
        approved = self._queue.approve_ticked(self._visible_rows, self._ticked)
        self._message = f"Approved {len(approved)} of {len(self._visible_rows)}."
        if len(approved) < len(self._visible_rows):
            self._message += " The others will come one by one."

    def _press_on_pair(self, item: PairItem, key: str) -> None:
        newer, older = item.pair
        if key == "1":
            self._act(partial(self._queue.keep_only, newer, older))
        elif key == "2":
            self._act(partial(self._queue.keep_only, older, newer))

    def _press_on_note(self, item: NoteItem | DisputeItem, key: str) -> None:
        if key == "c":
            self._act(partial(self._queue.confirm, item))
        elif key == "w":
            self._act(partial(self._queue.mark_wrong, item))

    def _leave_for(self, action: Callable[[], None]) -> None:
        self._outside_action = action
        self._terminal.leave()

    def _edit(self, item: SuggestionItem) -> None:
        text = _open_editor(self._queue.editable_text(item))
        if text:
            self._queue.edit(item, text)


def _ask_destination(offered: list[str]) -> str:
    """Return the destination that the person picks or types, or an empty string if they only press Enter."""
    by_number = {str(number): path for number, path in enumerate(offered, start=1)}
    for number, path in by_number.items():
        echo(f"{number:>3}  {path}")
    answer: str = click.prompt("\nA number, a folder or a note (Enter keeps it)", "", show_default=False).strip()
    return by_number.get(answer, answer)


def _open_editor(text: str) -> str | None:
    """Open a text in $VISUAL or $EDITOR. Return the result, or None if it was not changed."""
    echo("Waiting for your editor to close the file.")  # The editor may open in another window.
    try:
        result = click.edit(text, extension=".md", require_save=False)
    except (click.ClickException, UnicodeDecodeError) as error:
        raise FedmemError(f"the edit failed: {error}", "Check $VISUAL or $EDITOR.") from None
    return result if result != text else None
