"""The rules in RULES.md: `key: text` bullets under Company Rules and Dev Rules."""

import re
from typing import NamedTuple

from fedmem.markdown.labels import label_key, sections
from fedmem.vault.note import Note

_HEADINGS = {
    "company rules": "company",
    "regras da empresa": "company",
    "regras de empresa": "company",
    "dev rules": "dev",
    "regras de dev": "dev",
    "regras do dev": "dev",
    "developer rules": "dev",
    "project rules": "project",
    "regras do projeto": "project",
}
_KEYS = {"padrao de testes": "tests", "testes": "tests", "seguranca": "security", "revisao": "review"}
_BULLET = re.compile(r"(?:[-*+]|\d+[.)]) +(.*)")
_KEYED = re.compile(r"[*_`]*([^:*`]{1,60}?)[*_`]*:[*_]*(?:\s+(.*)|$)")


class Rule(NamedTuple):
    level: str  # company, dev or project
    key: str  # empty for a bullet with no `key:`, which cannot be overridden
    text: str
    line: int


def rule_key(key: str) -> str:
    plain = label_key(key) or key.casefold()
    return _KEYS.get(plain, plain).replace(" ", "-")


def read_rules(note: Note) -> list[Rule]:
    """The rules of RULES.md, or those under a project's `Project Rules` heading. Commented-out ones do not count."""
    rules: list[Rule] = []
    visible = note.outline.prose.split("\n")
    for level, section in sections(note.body, note.body_line, _HEADINGS).items():
        for line, _, row in section.rows[1:]:
            if visible[line - note.body_line].strip() and (bullet := _BULLET.match(row)):
                keyed = _KEYED.match(bullet[1])
                key, text = (rule_key(keyed[1]), keyed[2] or "") if keyed else ("", bullet[1])
                rules.append(Rule(level, key, text.strip(), line))
            elif rules and rules[-1].level == level and row.startswith(" ") and visible[line - note.body_line].strip():
                rules[-1] = rules[-1]._replace(text=f"{rules[-1].text} {row.strip()}".strip())
    return rules


def overridden(reference: str) -> tuple[str, str]:
    """The level and key that a `rule-override` names: `company/stack/mongodb` is ("company", "stack")."""
    level, key, *_ = [*reference.strip("/ ").split("/"), ""]
    return {"empresa": "company"}.get(level.lower(), level.lower()), rule_key(key)
