"""The rules in force for a scope: the company's, the developer's and the project's, with overrides applied."""

import re
from datetime import date
from typing import Any, NamedTuple

from fedmem.index.documents import Document
from fedmem.index.filters import Filter
from fedmem.index.reader import Reader
from fedmem.markdown.dates import date_or_none
from fedmem.vault import layout
from fedmem.vault.decisions import decision_id, is_override
from fedmem.vault.rules import is_rules_file, parse_override, read_rules

_LEVELS = ("company", "dev", "project")  # These are in order of precedence.

_APPROVED_OVERRIDES = Filter(trusts=frozenset({"approved"}), kinds=["decision"], types=["override"])
_SCOPE_PARAGRAPH = r"(?im)^(?:#+ +(?:scope|escopo):?$|\**(?:scope|escopo):\**)\s*([^#\s].*(?:\n[^#\s].*)*)"


class Override(NamedTuple):
    id: str
    date: str
    approved_by: str
    replaces: str  # The text of the rule that it overrides.


class EffectiveRule(NamedTuple):
    level: str
    key: str
    text: str
    source: str  # The note that states it, with its labels.
    override: Override | None = None
    heading: str = ""  # The owner's own heading above it.

    def data(self) -> dict[str, Any]:
        """Return the rule as it is printed in JSON."""
        override = self.override._asdict() if self.override else None
        return {**self._asdict(), "override": override}


def effective_rules(reader: Reader) -> list[EffectiveRule]:
    """Return the rules in order of precedence. Of several approved overrides of one rule, the newest applies."""
    rules = []
    for document in reader.documents_at([layout.RULES]):
        rules += _rules_in(document, "dev")
    company_keys = {rule.key for rule in rules if rule.key and rule.level == "company"}
    for document in _narrower_rule_files(reader):
        rules += _project_rules_in(document, company_keys)
    if reader.project_folder is None:
        return _by_precedence(rules)

    overrides = _overrides(reader)
    in_force = []
    for rule in _by_precedence(rules):
        override = overrides.get((rule.level, rule.key))
        if rule.key and override:
            in_force.append(_apply_override(rule, override))
        else:
            in_force.append(rule)
    return in_force


def _rules_in(document: Document, default_level: str | None) -> list[EffectiveRule]:
    rules = read_rules(document._replace(text=document.body).note, default_level)
    return [EffectiveRule(rule.level, rule.key, rule.text, document.source, heading=rule.heading) for rule in rules]


def _project_rules_in(document: Document, company_keys: set[str]) -> list[EffectiveRule]:
    """Whatever their heading says, these rank as a project's. Only an override can restate a company's rule."""
    if not is_rules_file(document.path):
        return [rule for rule in _rules_in(document, None) if rule.level == "project"]
    rules = []
    for rule in _rules_in(document, "project"):
        if rule.level != "company" or rule.key not in company_keys:
            rules.append(rule._replace(level="project"))
    return rules


def _by_precedence(rules: list[EffectiveRule]) -> list[EffectiveRule]:
    return sorted(rules, key=lambda rule: _LEVELS.index(rule.level))


def _narrower_rule_files(reader: Reader) -> list[Document]:
    """Return the project's PROJECT.md, and the rules files of the project, its client and its domains."""
    folder = reader.project_folder
    documents = reader.documents(Filter(folder=folder, kinds=["project"])) if folder else []
    if reader.scope.everything:  # Different clients' rules are in force together nowhere.
        return documents
    for document in reader.documents(Filter(names=["rules"], kinds=["note"], exclude_paths=[layout.RULES])):
        if document.path.startswith(f"{layout.PROJECTS}/"):
            if folder and document.path.startswith(f"{folder}/"):
                documents.append(document)
        elif is_rules_file(document.path):
            documents.append(document)
    return sorted(documents, key=lambda document: document.path)


def _overrides(reader: Reader) -> dict[tuple[str, str], Document]:
    """Return the project's newest override of each rule, by the rule's level and key.

    An override applies only in the project that owns it, so one in the shared folder applies nowhere.
    """
    overrides = {}
    for document in sorted(reader.documents(_APPROVED_OVERRIDES), key=lambda document: _day(document) or date.min):
        header = document.header
        if is_override(header) and reader.scope.project in reader.scope_index.ownership_of(header).projects:
            overrides[parse_override(header.get("rule_override") or "")] = document
    return overrides


def _apply_override(rule: EffectiveRule, document: Document) -> EffectiveRule:
    day = _day(document)
    override = Override(
        id=decision_id(document.header),
        date=day.isoformat() if day else "",
        approved_by=", ".join(document.header.items("approved_by")),
        replaces=rule.text,
    )
    return rule._replace(text=_override_text(document), source=document.source, override=override)


def _override_text(document: Document) -> str:
    """Sum up an override in one line: its title, its first line of prose, and its limits."""
    title = ""
    if document.title not in (decision_id(document.header), layout.stem(document.path)):
        title = document.title.removeprefix("Override:").strip(" .")
    text = ". ".join(filter(None, (title, document.abstract)))
    scope = re.search(_SCOPE_PARAGRAPH, document.text)
    if scope:  # Without its limits, an exception would read as the whole rule.
        text += f" Scope: {' '.join(scope[1].split())}"
    return text


def _day(document: Document) -> date | None:
    return date_or_none(document.header.get("date"))
