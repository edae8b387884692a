"""The page that `fedmem status --html` writes. This module prepares the data, and page.html draws it."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

import jinja2

from fedmem.inbox.pending import pending_suggestions
from fedmem.inbox.stats import verdicts
from fedmem.lint.rules.checklist import results
from fedmem.lint.view import View
from fedmem.scan.sanitize import sanitize
from fedmem.status.model import HealthCheck
from fedmem.vault.decisions import decision_id

_WEEKS_SHOWN = 12
_MAX_CHAINS = 12
_MAX_CHAIN_LENGTH = 24  # A longer chain shows only its newest decisions.
_OUTCOMES = ("approved", "promoted", "rejected", "waiting")


class Week(NamedTuple):
    """One bar of the inbox chart."""

    start: date
    counts: dict[str, int]  # The number of suggestions with each outcome.


class Box(NamedTuple):
    """One decision in the drawing of a chain."""

    column: int
    row: int
    id: str
    title: str
    day: str
    trust: str
    replaces: list[int]  # The indexes, in the same chain, of the decisions that it supersedes.


def render_page(view: View, checks: Sequence[HealthCheck]) -> str:
    """Return the page as self-contained HTML. Every text in it is sanitised and escaped."""
    source = Path(__file__).with_name("page.html").read_text("utf-8")
    environment = jinja2.Environment(
        autoescape=True, finalize=_sanitize_value, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    weeks = _inbox_weeks(view)
    return environment.from_string(source).render(
        name=view.vault.root.name,
        today=view.today,
        checks=checks,
        checklist=results(view),
        weeks=weeks,
        tallest=max(sum(week.counts.values()) for week in weeks),
        chains=_decision_chains(view),
    )


def _sanitize_value(value: object) -> object:
    return sanitize(value) if isinstance(value, str) else value


def _inbox_weeks(view: View) -> list[Week]:
    """Count each verdict in the week it was given, and each pending suggestion in the week it arrived."""
    counts: Counter[tuple[date, str]] = Counter()
    for verdict in verdicts(view.vault):
        counts[_monday_of(verdict.day), verdict.action] += 1
    for suggestion in pending_suggestions(view.vault):
        arrived = date.fromtimestamp(suggestion.since)
        counts[_monday_of(arrived), "waiting"] += 1

    weeks = []
    for weeks_ago in reversed(range(_WEEKS_SHOWN)):
        start = _monday_of(view.today) - timedelta(weeks=weeks_ago)
        weeks.append(Week(start, {outcome: counts[start, outcome] for outcome in _OUTCOMES}))
    return weeks


def _monday_of(day: date) -> date:
    return day - timedelta(days=day.weekday())


def _decision_chains(view: View) -> list[list[Box]]:
    """Return the chains of superseding decisions, starting with the one that changed most recently."""
    decisions = view.decisions
    undrawn = set(decisions.successors)
    for successors in decisions.successors.values():
        undrawn.update(successors)
    newest_first = sorted(undrawn, key=lambda path: (decisions.day(path), path), reverse=True)

    chains = []
    for path in newest_first:
        if path not in undrawn:
            continue
        chain = decisions.chain(path)
        undrawn.difference_update(chain)
        chains.append(_lay_out_chain(view, chain[-_MAX_CHAIN_LENGTH:]))
        if len(chains) == _MAX_CHAINS:
            break
    return chains


def _lay_out_chain(view: View, paths: list[str]) -> list[Box]:
    """Put each decision one column to the right of those that it supersedes. `paths` is oldest first."""
    decisions = view.decisions
    boxes: list[Box] = []
    index_by_path: dict[str, int] = {}
    rows_used: Counter[int] = Counter()
    for path in paths:
        replaces = [index_by_path[older] for older in decisions.predecessors(path) if older in index_by_path]
        column = max((boxes[index].column + 1 for index in replaces), default=0)
        box = Box(
            column=column,
            row=rows_used[column],
            # The page shortens these two, and a secret that was cut in half would no longer be recognised.
            id=sanitize(decision_id(decisions.headers[path])),
            title=sanitize(view.note(path).title),
            day=decisions.day(path),
            trust=decisions.trust(path),
            replaces=replaces,
        )
        index_by_path[path] = len(boxes)
        boxes.append(box)
        rows_used[column] += 1
    return boxes
