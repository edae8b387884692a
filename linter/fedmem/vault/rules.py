"""The rules in RULES.md: `key: text` bullets under Company Rules and Dev Rules."""

import re
from typing import NamedTuple

from fedmem.markdown.blocks import line_item
from fedmem.markdown.labels import Row, Section, label_key, sections
from fedmem.vault.note import Note

_LEVEL_BY_HEADING = {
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
_KEY_ALIASES = {"padrao de testes": "tests", "testes": "tests", "seguranca": "security", "revisao": "review"}
_KEYED_RULE = re.compile(r"[*_`]*(?P<key>[^:*`]{1,60}?)[*_`]*:[*_]*(?:\s+(?P<text>.*)|$)")
_MIN_NESTING_INDENT = 2  # columns; a bullet that is indented by less is a sibling of the one above


class Rule(NamedTuple):
    level: str  # company, dev or project
    key: str  # empty for a bullet with no `key:`, which cannot be overridden
    text: str
    line: int


def rule_key(key: str) -> str:
    """Return the form in which rule keys are compared."""
    plain = label_key(key) or key.casefold()
    return _KEY_ALIASES.get(plain, plain).replace(" ", "-")


def read_rules(note: Note) -> list[Rule]:
    """Return the rules of RULES.md, or those under a project's `Project Rules` heading.

    Bullets in comments and fenced code do not count.
    """
    visible_lines = dict(enumerate(note.outline.unfenced.split("\n"), note.body_line))
    rules = []
    for level, section in sections(note.body, note.body_line, _LEVEL_BY_HEADING).items():
        for rows in _rows_of_each_rule(section, visible_lines):
            rules.append(_parse_rule(level, rows))
    return rules


def parse_override(reference: str) -> tuple[str, str]:
    """Return the level and key that a `rule-override` names: `company/stack/mongodb` is ("company", "stack")."""
    level, _, rest = reference.strip("/ ").partition("/")
    key = rest.partition("/")[0]
    level = level.lower()
    if level == "empresa":
        level = "company"
    return level, rule_key(key)


def _rows_of_each_rule(section: Section, visible_lines: dict[int, str]) -> list[list[Row]]:
    """Group a section's rows into rules: each bullet's own text, then the lines and bullets indented below it.

    Each line is read alone. Markdown takes a deeply indented list for code, and a list directly under an HTML tag
    for HTML, but a rule must not be lost to either.
    """
    rules: list[list[Row]] = []
    open_indent: int | None = None  # the indent of the rule that a line can still continue
    for row in section.rows:
        is_label_line = row.column > 1
        if is_label_line:
            open_indent = None
            continue
        if not visible_lines[row.line].strip():
            continue

        indent = _indent(row.text)
        item = line_item(row.text)
        is_nested = open_indent is not None and indent >= open_indent + _MIN_NESTING_INDENT
        if item and not is_nested:
            rules.append([Row(row.line, item.content_start + 1, row.text[item.content_start :])])
            open_indent = indent
        elif indent and open_indent is not None:
            rules[-1].append(row)
        elif row.text.startswith("#") or not visible_lines[row.line - 1].strip():
            open_indent = None  # a subheading or a new paragraph ends the list
    return rules


def _indent(line: str) -> int:
    expanded = line.expandtabs(4)
    return len(expanded) - len(expanded.lstrip())


def _parse_rule(level: str, rows: list[Row]) -> Rule:
    first, *continuation = rows
    key = ""
    text = first.text
    keyed = _KEYED_RULE.match(text)
    if keyed:
        key = rule_key(keyed["key"])
        text = keyed["text"] or ""
    parts = [text.strip()] + [row.text.strip() for row in continuation]
    return Rule(level, key, " ".join(parts).strip(), first.line)
