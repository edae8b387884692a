"""The review screen: one page at a time, and one key for each verdict. A verdict is on disk before the next page."""

import os
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import click

from fedmem.cli import review_pages as pages
from fedmem.errors import FedmemError
from fedmem.inbox.duplicates import Duplicates, similar_to
from fedmem.inbox.pending import PendingSuggestion, matching, pending_suggestions
from fedmem.output import Safe, echo
from fedmem.review import destinations, editing, verdicts
from fedmem.review.approval import Choice, CoreFull, Written
from fedmem.review.batch import Outcome, approve_all
from fedmem.review.notes import Recalled, judge_note, most_recalled
from fedmem.review.promotion import promote_due
from fedmem.review.session import Preview, ReviewSession
from fedmem.scan.sanitize import sanitize
from fedmem.vault.logs import APPROVED, CONFIRMED, DEFERRED, PROMOTED, REJECTED, WRONG
from fedmem.vault.plan import Plan
from fedmem.vault.suggestions import Suggestion

Item = PendingSuggestion | Recalled | list[PendingSuggestion]  # a list is a batch for lazy approval


class _State(NamedTuple):
    """What undo goes back to."""

    queue: list[Item]
    outcomes: list[Outcome]
    plan: Plan


class _Quit(Exception):
    pass


class Screen:
    def __init__(self, desk: ReviewSession, filters: Mapping[str, str | None]) -> None:
        self._desk, self._duplicates = desk, Duplicates(desk.vault)
        prospects = promote_due(desk, pending_suggestions(desk.vault))
        desk.save()
        promoted = [Outcome(each.waiting.suggestion.id, PROMOTED, each.path) for each in prospects if each.path]
        rest = matching([each.waiting for each in prospects if not each.path], filters, desk.memory.owners)
        batch = [each for each in rest if each.can_batch_approve and not editing.draft_of(desk.vault, each.suggestion)]
        notes = [] if any(filters.values()) else most_recalled(desk.memory)
        self._total = len(rest)
        self._state = _State([*([batch] if len(batch) > 1 else []), *rest, *notes], promoted, desk.plan)
        self._history: list[_State] = []
        self._choices: dict[str, Choice] = {}
        self._message = f"{len(promoted)} verified, low-risk suggestions promoted themselves." if promoted else ""

    def run(self) -> list[Outcome]:
        """Ctrl-C and Ctrl-D end it as `q` does: what was decided is committed."""
        if not self._state.queue:
            return self._state.outcomes
        with suppress(_Quit, KeyboardInterrupt, EOFError, click.Abort):
            while self._state.queue or self._history:
                try:
                    self._show_next()
                except FedmemError as error:
                    self._message = str(error)
        click.clear()
        self._desk.plan = self._state.plan
        return self._state.outcomes

    def _show_next(self) -> None:
        item = self._state.queue[0] if self._state.queue else None
        if isinstance(item, PendingSuggestion):
            self._suggestion(item)
        elif isinstance(item, Recalled):
            self._note(item)
        elif item:
            self._batch(item)
        else:
            counts = Counter(each.action for each in self._state.outcomes)
            self._ask(pages.last_page(", ".join(f"{count} {action}" for action, count in counts.items())), "")

    def _suggestion(self, each: PendingSuggestion) -> None:
        desk, suggestion = self._desk, each.suggestion
        choice = self._choice(suggestion)
        trial: Preview[Written] | FedmemError
        try:
            trial = desk.attempt(partial(verdicts.approve, desk.memory, suggestion, choice))
        except FedmemError as error:
            trial = error
        shown = choice.edited or suggestion
        left = sum(isinstance(item, PendingSuggestion) for item in self._state.queue)
        result = trial if isinstance(trial, FedmemError) else (trial.result.path, trial.diff())
        place = f"{self._total - left + 1}/{self._total}"
        page = pages.suggestion_page(place, each, shown, result, similar_to(shown, self._duplicates))
        key = self._ask(page, "acemrds")
        if key == "a" and not isinstance(trial, FedmemError):
            self._advance([Outcome(suggestion.id, APPROVED, *desk.keep(trial))])
        elif key == "c" and isinstance(trial, CoreFull):
            self._choices[suggestion.id] = choice._replace(consolidated=_edited(trial.draft))
        elif key == "e":
            self._edit(suggestion, choice)
        elif key == "m":
            self._choices[suggestion.id] = choice._replace(to=self._ask_destination() or choice.to, consolidated=None)
        elif key in ("r", "d"):
            desk.do(partial(verdicts.reject if key == "r" else verdicts.defer, desk.memory, suggestion, ""))
            self._advance([Outcome(suggestion.id, REJECTED if key == "r" else DEFERRED)])
        elif key == "s":
            self._advance([])

    def _batch(self, batch: list[PendingSuggestion]) -> None:
        key = self._ask(pages.batch_page(batch, [self._usual_place(each.suggestion) for each in batch]), "as")
        if key == "a":
            outcomes = [each for each in approve_all(self._desk, batch) if not each.error]
            self._advance(outcomes)
            self._message = f"Approved {len(outcomes)} of {len(batch)}."
        elif key == "s":
            self._advance([])

    def _note(self, note: Recalled) -> None:
        memory = self._desk.memory
        key = self._ask(pages.note_page(*note, memory.head.note(note.path).body.strip()), "cws")
        if key in ("c", "w"):
            verdict = CONFIRMED if key == "c" else WRONG
            self._desk.do(partial(judge_note, memory, note.path, verdict, ""))
            self._advance([Outcome(note.path, verdict)])
        elif key == "s":
            self._advance([])

    def _ask(self, page: pages.Page, keys: str) -> str:
        """Show a page until one of `keys` is pressed. The keys that every page has are dealt with here."""
        while True:
            width, height = shutil.get_terminal_size()
            text = pages.draw(page, self._message, width - 1, height - 1)
            key, self._message = key_after(partial(_show, text)).lower(), ""
            if key in ("q", "\x03", "\x04", ""):  # nothing is read from a terminal that has gone
                raise _Quit
            if key == "u":
                self._undo()
                return ""
            if key == "v":
                click.echo_via_pager(click.unstyle(pages.draw(page, "", width - 1, None)))
            elif len(key) == 1 and key in keys:
                return key

    def _advance(self, outcomes: list[Outcome]) -> None:
        self._desk.save()
        decided = {each.name for each in outcomes}
        queue = [
            x for x in self._state.queue[1:] if not (isinstance(x, PendingSuggestion) and x.suggestion.id in decided)
        ]
        self._history.append(self._state)
        self._state = _State(queue, self._state.outcomes + outcomes, self._desk.plan)
        self._message = "".join(each.remark or f"{each.action.title()} {each.name}." for each in outcomes[:1])

    def _undo(self) -> None:
        if not self._history:
            self._message = "There is nothing to undo."
            return
        self._desk.plan = self._history[-1].plan
        self._desk.save()
        self._state, self._message = self._history.pop(), "Undone."
        # A consolidated file was written for the entries that it then had.
        self._choices = {name: choice._replace(consolidated=None) for name, choice in self._choices.items()}

    def _choice(self, suggestion: Suggestion) -> Choice:
        if suggestion.id not in self._choices:
            self._choices[suggestion.id] = Choice()
            if draft := editing.draft_of(self._desk.vault, suggestion):
                self._choices[suggestion.id] = Choice(edited=editing.from_text(suggestion, draft))
        return self._choices[suggestion.id]

    def _edit(self, suggestion: Suggestion, choice: Choice) -> None:
        vault = self._desk.vault
        if text := _edited(editing.draft_of(vault, suggestion) or editing.editable_text(suggestion)):
            editing.keep_draft(vault, suggestion, text)
            self._choices[suggestion.id] = Choice(choice.to, editing.from_text(suggestion, text))

    def _ask_destination(self) -> str:
        offered = destinations.offered(self._desk.memory.owners)
        click.clear()
        click.echo(sanitize("\n".join(f"{number:3}  {path}" for number, path in enumerate(offered, 1))))
        answer: str = click.prompt("\nA number, a folder or a note (Enter keeps it)", "", show_default=False).strip()
        return dict(zip(map(str, range(1, len(offered) + 1)), offered, strict=True)).get(answer, answer)

    def _usual_place(self, suggestion: Suggestion) -> str:
        try:
            return destinations.destination(self._desk.memory, suggestion)
        except FedmemError:
            return "a place that you will be asked for"


def _show(text: str) -> None:
    click.clear()
    echo(Safe(text))


def _edited(text: str) -> str | None:
    """The text after $VISUAL or $EDITOR, or None if it was not changed."""
    _show("Waiting for your editor to close the file.")  # it may open in another window
    try:
        result = click.edit(text, extension=".md", require_save=False)
    except (click.ClickException, UnicodeDecodeError) as error:
        raise FedmemError(f"the edit failed: {error}", "Check $VISUAL or $EDITOR.") from None
    return result if result != text else None


def key_after(show: Callable[[], None]) -> str:
    """Call `show`, and wait for a key. What was typed before is dropped: it cannot answer a page not yet seen.

    `click.getchar` drops input only once the page is on the screen, and so loses a quick answer to it.
    """
    if sys.platform == "win32":
        show()
        return click.getchar()
    import termios

    terminal = sys.stdin.fileno()
    try:
        usual, keywise = termios.tcgetattr(terminal), termios.tcgetattr(terminal)
        keywise[3] &= ~(termios.ICANON | termios.ECHO | termios.ISIG)  # Ctrl-C as a signal would also end git
        keywise[6][termios.VMIN], keywise[6][termios.VTIME] = 1, 0
        termios.tcsetattr(terminal, termios.TCSAFLUSH, keywise)
        try:
            show()
            return os.read(terminal, 32).decode(errors="replace")  # all of an arrow key, which ends in a letter
        finally:
            termios.tcsetattr(terminal, termios.TCSADRAIN, usual)
    except (termios.error, OSError):  # the terminal has gone
        return ""
