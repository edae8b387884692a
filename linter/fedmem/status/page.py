"""What the health page draws: the inbox's flow by week, and chains of decisions."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

import jinja2

from fedmem.inbox.pending import pending_suggestions
from fedmem.inbox.stats import Verdict, verdicts
from fedmem.lint.rules.checklist import results
from fedmem.lint.view import View
from fedmem.scan.sanitize import sanitize
from fedmem.status.checks import HealthCheck
from fedmem.vault.decisions import decision_id

WEEKS = 12
MAX_CHAINS = 12
MAX_LINKS = 24  # of one chain, counted from its newest


class Week(NamedTuple):
    start: date
    counts: dict[str, int]  # approved, promoted, rejected, waiting


class Box(NamedTuple):
    column: int
    row: int
    id: str
    title: str
    day: str
    trust: str
    replaces: list[int]  # places in the chain


def flow(verdicts: Sequence[Verdict], arrivals: Sequence[date], today: date) -> list[Week]:
    """Verdicts by the week that they were given, and what still waits by the week that it came."""

    def monday(day: date) -> date:
        return day - timedelta(days=day.weekday())

    counts = Counter((monday(each.day), each.action) for each in verdicts)
    counts.update((monday(day), "waiting") for day in arrivals)
    starts = [monday(today) - timedelta(weeks=back) for back in reversed(range(WEEKS))]
    kinds = ("approved", "promoted", "rejected", "waiting")
    return [Week(start, {kind: counts[start, kind] for kind in kinds}) for start in starts]


def chains(view: View) -> list[list[Box]]:
    """The chains that changed last, each from its oldest decision on the left to its newest on the right."""
    decisions = view.decisions
    linked = {*decisions.successors, *(path for newer in decisions.successors.values() for path in newer)}
    found: list[list[Box]] = []
    for path in sorted(linked, key=lambda path: (decisions.day(path), path), reverse=True):
        if path in linked and len(found) < MAX_CHAINS:
            paths = decisions.chain(path)
            linked.difference_update(paths)
            found.append(_laid_out(view, paths[-MAX_LINKS:]))
    return found


def _laid_out(view: View, paths: list[str]) -> list[Box]:
    decisions = view.decisions
    boxes: list[Box] = []
    rows: Counter[int] = Counter()
    for path in paths:
        older = [paths.index(old) for old in decisions.predecessors(path) if old in paths[: len(boxes)]]
        column = max((boxes[old].column + 1 for old in older), default=0)
        name, title = sanitize(decision_id(decisions.headers[path])), sanitize(view.note(path).title)
        boxes.append(Box(column, rows[column], name, title, decisions.day(path), decisions.trust(path), older))
        rows[column] += 1
    return boxes


def render_page(view: View, signs: Sequence[HealthCheck]) -> str:
    source = Path(__file__).with_name("page.html").read_text("utf-8")
    template: jinja2.Template = jinja2.Template(
        source, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    arrivals = [date.fromtimestamp(each.since) for each in pending_suggestions(view.vault)]
    weeks = flow(verdicts(view.vault), arrivals, view.today)
    return template.render(
        name=sanitize(view.vault.root.name),
        today=view.today,
        signs=signs,
        checklist=[item._replace(detail=sanitize(item.detail)) for item in results(view)],
        weeks=weeks,
        tallest=max(sum(week.counts.values()) for week in weeks),
        chains=chains(view),
    )
