"""The rules in force for a scope: the company's, the developer's and the project's, with overrides in place."""

import re
from datetime import date
from typing import Any, NamedTuple

from fedmem.index.reader import Document, Reader
from fedmem.index.store import UNDER, under
from fedmem.markdown.dates import date_or_none
from fedmem.vault import layout
from fedmem.vault.rules import overridden, read_rules
from fedmem.vault.trust import SERVED

LEVELS = {"company": "Company Rules", "dev": "Dev Rules", "project": "Project Rules"}
_IS_OVERRIDE = """kind = 'decision' AND instr(fields, '"rule_override"')"""
_SCOPE = r"(?im)^(?:#+ +(?:scope|escopo):?$|\**(?:scope|escopo):\**)\s*([^#\s].*(?:\n[^#\s].*)*)"


class Override(NamedTuple):
    id: str
    date: str
    approved_by: str
    replaces: str  # the rule's own text


class EffectiveRule(NamedTuple):
    level: str
    key: str
    text: str
    source: str  # the note that states it, with its labels
    override: Override | None = None

    def data(self) -> dict[str, Any]:
        return {**self._asdict(), "override": self.override and self.override._asdict()}


def effective_rules(reader: Reader) -> list[EffectiveRule]:
    """In order of precedence. Of several approved overrides of one rule, the newest by its `date` holds."""
    books = [(book, tuple(LEVELS)) for book in reader.documents_at([layout.RULES])]
    overrides: dict[tuple[str, str], Document] = {}
    if folder := reader.project_folder:
        own = reader.documents(f"{UNDER} AND (kind = 'project' OR name = 'rules')", under(folder))
        books += [(book, ("project",)) for book in own]  # a project cannot add to the company's rules
        overrides = _overrides(reader)
    rules = [
        EffectiveRule(rule.level, rule.key, rule.text, book.source)
        for book, levels in books
        for rule in read_rules(book.note)
        if rule.level in levels
    ]
    rules.sort(key=lambda rule: list(LEVELS).index(rule.level))
    return [_in_place(rule, overrides.get((rule.level, rule.key)) if rule.key else None) for rule in rules]


def _overrides(reader: Reader) -> dict[tuple[str, str], Document]:
    """An override holds only in the project that it is confined to, so one in the shared folder holds nowhere."""
    found = [
        each
        for each in reader.documents(_IS_OVERRIDE, trusts=SERVED - {"unverified"})
        if reader.scope.project in reader.owners.place(each.header).projects
    ]
    found.sort(key=lambda each: date_or_none(each.header.get("date")) or date.min)
    return {overridden(each.header.get("rule_override") or ""): each for each in found}


def _in_place(rule: EffectiveRule, document: Document | None) -> EffectiveRule:
    if document is None:
        return rule
    header = document.header
    name, day = header.get("id") or layout.stem(document.path), str(date_or_none(header.get("date")) or "")
    title = "" if document.title in (name, layout.stem(document.path)) else document.title.removeprefix("Override:")
    text = ". ".join(filter(None, (title.strip(" ."), document.abstract)))
    if scope := re.search(_SCOPE, document.text):  # without its limits, an exception would read as the whole rule
        text += f" Scope: {' '.join(scope[1].split())}"
    override = Override(name, day, ", ".join(header.items("approved_by")), rule.text)
    return rule._replace(text=text, source=document.source, override=override)
