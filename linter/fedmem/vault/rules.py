"""The rules in RULES.md. Each bullet or paragraph is one, and a bullet of the form `key: text` can be overridden."""

import re
from typing import NamedTuple

from fedmem.markdown.blocks import line_item
from fedmem.markdown.labels import Row, label_key, sections
from fedmem.vault import layout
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
_REVIEW_CREDIT = re.compile(r"\*Suggestion \S+ from .*, approved by .*\*")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_MIN_NESTING_INDENT = 2  # columns; a bullet that is indented by less is a sibling of the one above


class Rule(NamedTuple):
    level: str  # company, dev or project
    key: str  # empty for a bullet with no `key:`, which cannot be overridden
    text: str
    line: int
    heading: str = ""  # the owner's own headings above it, such as `Frontend`, which may limit its sense


class _Block(NamedTuple):
    """The lines of one rule, without its bullet."""

    line: int
    texts: list[str]
    indent: int | None  # that of its bullet, or None for a paragraph


def is_rules_file(path: str) -> bool:
    """Return whether all of a note is rules. Deeper in a folder, a `rules.md` in lower case may be about anything."""
    top = path.partition("/")[0]
    name = path.rpartition("/")[2]
    if top not in (layout.GLOBAL, *layout.MEMBER_FOLDERS.values()):
        return False
    is_at_top_of_project = top == layout.PROJECTS and path.count("/") == 2
    return name == "RULES.md" or (is_at_top_of_project and name.lower() == "rules.md")


def _rule_key(key: str) -> str:
    """Return the form in which rule keys are compared."""
    plain = label_key(key)
    if sum(map(str.isalnum, plain)) < sum(map(str.isalnum, key)):  # `label_key` keeps only Latin letters
        plain = key.casefold().strip()
    return _KEY_ALIASES.get(plain, plain).replace(" ", "-")


def read_rules(note: Note, default_level: str | None = "dev") -> list[Rule]:
    """Return a note's rules. Comments hold none, and nor does fenced code unless a rule introduces it with a colon.

    What is under no level's heading has `default_level`, or is no rule if that is None.
    """
    rows_by_level = _rows_by_level(note)
    visible_lines = dict(enumerate(note.outline.unfenced.split("\n"), note.body_line))
    headings = _headings_by_line(visible_lines)
    code = _code_by_line(note)
    rules = []
    for stated_level, rows in rows_by_level.items():
        level = stated_level or default_level
        if level:
            for block in _blocks(rows, visible_lines, code):
                rules.append(_parse_rule(level, block, headings[block.line]))
    return sorted(rules, key=lambda rule: rule.line)


def without_rules(note: Note) -> str:
    """Return the text of a PROJECT.md without its `Project Rules` section."""
    section = sections(note.body, 1, _LEVEL_BY_HEADING).get("project")
    if section is None:
        return note.body
    rule_lines = {row.line for row in section.rows}
    return "\n".join(text for line, text in enumerate(note.body.split("\n"), 1) if line not in rule_lines)


def parse_override(reference: str) -> tuple[str, str]:
    """Return the level and key that a `rule-override` names: `company/stack/mongodb` is ("company", "stack")."""
    level, _, rest = reference.strip("/ ").partition("/")
    key = rest.partition("/")[0]
    level = level.lower()
    if level == "empresa":
        level = "company"
    return level, _rule_key(key)


def _rows_by_level(note: Note) -> dict[str | None, list[Row]]:
    """Return the rows under each level's heading, and under None those that are under no such heading."""
    other_rows = {line: Row(line, 1, text) for line, text in enumerate(note.body.split("\n"), note.body_line)}
    rows_by_level: dict[str | None, list[Row]] = {}
    for level, section in sections(note.body, note.body_line, _LEVEL_BY_HEADING).items():
        rows_by_level[level] = section.rows
        for row in section.rows:
            del other_rows[row.line]
    rows_by_level[None] = list(other_rows.values())
    return rows_by_level


def _headings_by_line(visible_lines: dict[int, str]) -> dict[int, str]:
    """Return the headings that each line is under, less the note's title and the levels' own."""
    open_headings: dict[int, str] = {}
    headings = {}
    may_be_title = True
    for line, text in visible_lines.items():
        if match := _HEADING.match(text):
            depth = len(match[1])
            words = match[2].strip(" #*_:")
            open_headings = {above: kept for above, kept in open_headings.items() if above < depth}
            is_title = may_be_title and depth == 1
            if words and not is_title and label_key(words.partition(":")[0]) not in _LEVEL_BY_HEADING:
                open_headings[depth] = words
            may_be_title = False
        headings[line] = " / ".join(open_headings.values())
    return headings


def _code_by_line(note: Note) -> dict[int, str]:
    """Return each fenced code block as inline code, by the line of its opening fence."""
    code = {}
    for block in note.outline.code_blocks:
        if block.fenced:
            lines = [text.strip() for text in note.body[block.start : block.end].split("\n")[1:]]
            spans = [f"`{text}`" for text in lines if text.strip("`~")]
            code[note.body_line + note.body.count("\n", 0, block.start)] = " ".join(spans)
    return code


def _blocks(rows: list[Row], visible_lines: dict[int, str], code: dict[int, str]) -> list[_Block]:
    """Group rows into rules: a paragraph, or a bullet with the lines and bullets that are indented below it.

    Each line is read alone. Markdown takes a deeply indented list for code, and a list directly under an HTML tag
    for HTML, but a rule must not be lost to either.
    """
    blocks: list[_Block] = []
    current: _Block | None = None  # the rule that a line can still continue
    for row in rows:
        text = visible_lines[row.line][row.column - 1 :]
        if row.column > 1 or _HEADING.match(text):
            current = None
        if current and row.line in code and current.texts[-1].rstrip().endswith(":"):
            current.texts.append(code[row.line])
        if _says_nothing(text):
            continue

        indent = _indent(text)
        item = line_item(text)
        if current and _continues(current, indent, bool(item), visible_lines[row.line - 1]):
            current.texts.append(text)
            continue
        if item:
            current = _Block(row.line, [text[item.content_start :]], indent)
        else:
            current = _Block(row.line, [text], None)
        blocks.append(current)
    return blocks


def _says_nothing(text: str) -> bool:
    """Return whether a line is blank, a heading, a divider, an HTML tag, or the credit that review adds."""
    if _HEADING.match(text) or _REVIEW_CREDIT.fullmatch(text.strip()):
        return True
    return not re.search(r"[^\W_]", re.sub(r"^\s*</?(?:details|div|br|hr)\b[^<>]*>\s*$", "", text))


def _continues(block: _Block, indent: int, is_item: bool, line_above: str) -> bool:
    if is_item:
        return block.indent is not None and indent >= block.indent + _MIN_NESTING_INDENT
    return bool(line_above.strip()) or (block.indent is not None and indent > 0)


def _indent(line: str) -> int:
    expanded = line.expandtabs(4)
    return len(expanded) - len(expanded.lstrip())


def _parse_rule(level: str, block: _Block, heading: str) -> Rule:
    text, *continuation = block.texts
    key = ""
    keyed = _KEYED_RULE.match(text)
    if keyed and block.indent is not None:
        key = _rule_key(keyed["key"])
        text = keyed["text"] or ""
    return Rule(level, key, " ".join(" ".join([text, *continuation]).split()), block.line, heading)
