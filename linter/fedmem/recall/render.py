"""Recall's results as text, for the command line, MCP and the brief."""

from collections.abc import Sequence

from fedmem.recall.history import Step
from fedmem.recall.pack_resolver import Listed
from fedmem.recall.ranking import with_marks
from fedmem.recall.rules import LEVELS, EffectiveRule
from fedmem.recall.search import Hit


def render_history(steps: Sequence[Step]) -> str:
    blocks = []
    for step in steps:
        labels = ", ".join(dict.fromkeys((step.status, *step.labels)))
        rows = [
            step.title if step.title != step.id else "",
            step.path,
            step.owner and f"decided by {step.owner}",
            step.committed_on and f"committed by {step.committed_by} on {step.committed_on}",
            ", ".join(f"supersedes {steps[old].id}" for old in step.supersedes),
        ]
        blocks.append("\n  ".join([f"{step.date or 'undated'}  {step.id} [{labels}]", *filter(None, rows)]))
    return "\n\n".join(blocks)


def render_mermaid(steps: Sequence[Step]) -> str:
    rows = ["flowchart LR"]
    for number, step in enumerate(steps):
        facts = ", ".join(filter(None, (step.status, step.date, step.owner)))
        lines = filter(None, dict.fromkeys((step.id, step.title, facts)))
        rows.append(f'    d{number}["{"<br/>".join(map(_as_text, lines))}"]')
    for number, step in enumerate(steps):
        arrow = "-.->|would be superseded by|" if step.status in ("pending", "wrong") else "-->|superseded by|"
        rows += [f"    d{old} {arrow} d{number}" for old in step.supersedes]
    return "\n".join(rows)


def _as_text(text: str) -> str:
    """Anything that Mermaid, Markdown or HTML could act on becomes a character reference."""
    return "".join(mark if mark.isalnum() or mark in " ,.-" else f"#{ord(mark)};" for mark in text)


def render_hits(hits: Sequence[Hit], highlight: tuple[str, str] = ("**", "**")) -> str:
    blocks = []
    for hit in hits:
        labels = f" [{', '.join(hit.labels)}]" if hit.labels else ""
        repeated = with_marks(hit.marked, "", "").startswith(hit.title.rstrip(" …"))
        rows = [hit.path + labels, "" if repeated else hit.title, with_marks(hit.marked, *highlight)]
        blocks.append("\n  ".join(filter(None, rows)))
    return "\n\n".join(blocks) or "No note in scope matches."


def render_rules(rules: Sequence[EffectiveRule]) -> str:
    sections = [
        "\n".join([f"## {heading}", *rows])
        for level, heading in LEVELS.items()
        if (rows := [_row(rule) for rule in rules if rule.level == level])
    ]
    return "\n\n".join(sections) or "No rule is set."


def _row(rule: EffectiveRule) -> str:
    row = f"- {rule.key}: {rule.text}" if rule.key else f"- {rule.text}"
    if rule.override is None:
        return row + (f" ({rule.source})" if rule.source.endswith("]") else "")
    name, day, approver, replaces = rule.override
    details = ", ".join(filter(None, (day, approver and f"approved by {approver}", rule.source)))
    return f"{row} [override {name}: {details}. It takes precedence over: {replaces}]"


def render_packs(packs: Sequence[Listed]) -> str:
    rows = [f"- {pack.name}{' (usual here)' * pack.usual}: {pack.goal}".removesuffix(": ") for pack in packs]
    return "\n".join(rows) or "No pack is in scope."
