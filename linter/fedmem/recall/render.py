"""Recall's results as text, for the command line, MCP and the brief."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from fedmem.index.documents import labelled, starts_with_title
from fedmem.recall.snippets import remove_marks, replace_marks

if TYPE_CHECKING:
    from fedmem.recall.history import ChainStep
    from fedmem.recall.listing import ListedNote
    from fedmem.recall.pack_resolver import ListedPack
    from fedmem.recall.rules import EffectiveRule
    from fedmem.recall.search import Hit
    from fedmem.recall.show import ShownNote

_INDENT = "\n  "


def render_hits(hits: Sequence[Hit], highlight: tuple[str, str] = ("**", "**")) -> str:
    """Return search results, with the two strings of `highlight` around each match."""
    if not hits:
        return "No note in scope matches."
    before_match, after_match = highlight
    blocks = []
    for hit in hits:
        lines = [f"{labelled(hit.path, hit.labels)} ({hit.date})"]
        if not starts_with_title(remove_marks(hit.marked), hit.title):
            lines.append(hit.title)
        lines.append(replace_marks(hit.marked, before_match, after_match))
        blocks.append(_join_filled(_INDENT, lines))
    return "\n\n".join(blocks)


def render_note(note: ShownNote) -> str:
    parts = [f"{labelled(note.path, note.labels)} ({note.date})", note.text]
    if note.backlinks:
        parts.append("\n".join(["Linked from:", *(f"- {path}" for path in note.backlinks)]))
    return _join_filled("\n\n", parts)


def render_list(notes: Sequence[ListedNote]) -> str:
    if not notes:
        return "No note in scope matches."
    return "\n".join(f"{note.date}  {note.type}  {note.title}  {labelled(note.path, note.labels)}" for note in notes)


def render_packs(packs: Sequence[ListedPack]) -> str:
    if not packs:
        return "No pack is in scope."
    lines = []
    for pack in packs:
        line = f"- {pack.name}"
        if pack.usual:
            line += " (usual here)"
        if pack.goal:
            line += f": {pack.goal}"
        lines.append(line)
    return "\n".join(lines)


def render_rules(rules: Sequence[EffectiveRule]) -> str:
    if not rules:
        return "No rule is set."
    sections = []
    for level, of_level in groupby(rules, key=lambda rule: rule.level):
        lines = [f"## {level.capitalize()} Rules", *map(render_rule, of_level)]
        sections.append("\n".join(lines))
    return "\n\n".join(sections)


def render_rule(rule: EffectiveRule) -> str:
    heading = f"({rule.heading})" if rule.heading else ""
    key = f"{rule.key}:" if rule.key else ""
    line = _join_filled(" ", ["-", heading, key, rule.text])
    override = rule.override
    if override:
        approval = f"approved by {override.approved_by}" if override.approved_by else ""
        details = _join_filled(", ", [override.date, approval, rule.source])
        return f"{line} [override {override.id}: {details}. It takes precedence over: {override.replaces}]"
    source_has_labels = rule.source.endswith("]")
    if source_has_labels:
        return f"{line} ({rule.source})"
    return line


def render_history(steps: Sequence[ChainStep]) -> str:
    blocks = []
    for step in steps:
        labels = ", ".join([step.state, *(label for label in step.labels if label != step.status)])
        lines = [f"{step.date or 'undated'}  {step.id} [{labels}]"]
        if step.title != step.id:
            lines.append(step.title)
        lines.append(step.path)
        if step.owner:
            lines.append(f"decided by {step.owner}")
        if step.committed_on:
            lines.append(f"committed by {step.committed_by} on {step.committed_on}")
        lines.append(", ".join(f"supersedes {steps[old].id}" for old in step.supersedes))
        blocks.append(_join_filled(_INDENT, lines))
    return "\n\n".join(blocks)


def render_mermaid(steps: Sequence[ChainStep]) -> str:
    """Return a decision's chain as a Mermaid flowchart."""
    lines = ["flowchart LR"]
    for number, step in enumerate(steps):
        facts = _join_filled(", ", [step.state, step.date, step.owner])
        parts = dict.fromkeys((step.id, step.title, facts))
        label = _join_filled("<br/>", map(_escape_mermaid, parts))
        lines.append(f'    d{number}["{label}"]')
    for number, step in enumerate(steps):
        if step.status in ("pending", "wrong"):
            arrow = "-.->|would be superseded by|"
        else:
            arrow = "-->|superseded by|"
        for old in step.supersedes:
            lines.append(f"    d{old} {arrow} d{number}")
    return "\n".join(lines)


def _escape_mermaid(text: str) -> str:
    """Turn anything that Mermaid, Markdown or HTML could act on into a character reference."""
    escaped = []
    for character in text:
        is_plain = character.isalnum() or character in " ,.-"
        escaped.append(character if is_plain else f"#{ord(character)};")
    return "".join(escaped)


def _join_filled(separator: str, parts: Iterable[str]) -> str:
    """Join the parts that are not empty."""
    return separator.join(part for part in parts if part)
