"""The health page: one file, with no script and nothing to fetch."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

import jinja2

from fedmem.guards.display import clean
from fedmem.health import pictures
from fedmem.health.signs import Sign
from fedmem.inbox.figures import verdicts
from fedmem.inbox.waiting import waiting
from fedmem.lint.rules.checklist import results
from fedmem.lint.view import View


def render_page(view: View, signs: Sequence[Sign]) -> str:
    source = Path(__file__).with_name("page.html").read_text("utf-8")
    template: jinja2.Template = jinja2.Template(
        source, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    arrivals = [date.fromtimestamp(each.since) for each in waiting(view.vault)]
    weeks = pictures.flow(verdicts(view.vault), arrivals, view.today)
    return template.render(
        name=clean(view.vault.root.name),
        today=view.today,
        signs=signs,
        checklist=[item._replace(detail=clean(item.detail)) for item in results(view)],
        weeks=weeks,
        tallest=max(sum(week.counts.values()) for week in weeks),
        chains=pictures.chains(view),
    )
