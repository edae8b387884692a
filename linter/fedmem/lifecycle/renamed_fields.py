"""Putting a new name in the fields, labels and settings that hold the old one. No other character changes."""

import json
import re

from fedmem.lifecycle.renaming import Renaming
from fedmem.markdown.edits import render_value
from fedmem.vault import layout
from fedmem.vault.config import Config, line_of
from fedmem.vault.entry_syntax import DATED_HEADING, split_label
from fedmem.vault.note import Note, field_key
from fedmem.vault.scope import ScopeIndex

_KEY = re.compile(r"""(?:^\s*|[{,]\s*)["']?([^\W\d][\w -]*?)["']?\s*:(?=\s|$)""")
_CONTINUATION = re.compile(r"\s*(?:-\s|#|$)|\s+[^:]*$|\s*\]")
_DOMAIN_FILTER = re.compile(r"(?i)\bdom(?:ain|[ií]nio)s?\b")
# These may stand beside a whole value. In `site v2` and `my-site`, `site` is only a part of one.
_BEFORE_VALUE = r"""(?i)(?:^|[,;:=\[{"'`*]|^\s*-|\s(?:and|or|e|ou))\s*(?:(?:cliente?|project|projeto|domain)\s+)?$"""
_AFTER_VALUE = r"""\s*(?:$|[,;\]}"`*|()]|'(?!\w)|\.(?!\w))|\s+(?:#|(?:and|or|e|ou|status)\b)"""


def name_pattern(name: str) -> str:
    """Return a pattern for the spellings of a name that differ in what separates its words."""
    return r"(?:[ _-]|%20)+".join(map(re.escape, re.split(r"[\s_-]+", name)))


def rename_in_note(lines: list[str], note: Note, renaming: Renaming, scope_index: ScopeIndex) -> None:
    """Edit the lines of a note's frontmatter, and its labels that stand for fields."""
    fields = _fields_of(renaming)
    if any(kind == renaming.kind for kind, _ in scope_index.names_in_scope_field(note)):
        fields.add("scope")
    if note.yaml_line:
        rename_in_yaml(lines, range(note.yaml_line - 1, note.body_line - 2), renaming, fields)
    for field in fields & note.positions.keys():
        line, column = note.position(field)
        if line >= note.body_line:
            lines[line - 1] = _renamed_values(lines[line - 1], column - 1, renaming)

    if renaming.kind != "domain":
        return
    for index in range(note.body_line - 1, len(lines)):
        if note.kind == "pack" and (label := _DOMAIN_FILTER.search(lines[index])):
            lines[index] = _renamed_values(lines[index], label.end(), renaming)
        elif note.path == layout.SKILL_INDEX and (heading := re.match(r"#{2,} ", lines[index])):
            lines[index] = _renamed_values(lines[index], heading.end(), renaming)


def rename_in_entry(lines: list[str], entry: range, renaming: Renaming) -> None:
    """Edit the lines of an entry in the drop box, which has a YAML block, labels or both."""
    heading = DATED_HEADING.match(lines[entry.start])
    if heading and renaming.kind == "domain" and renaming.is_old(heading["subject"]):
        lines[entry.start] = _renamed_values(lines[entry.start], heading.start("subject"), renaming)

    is_in_block = False
    block_start = 0
    for index in entry:
        if lines[index].rstrip() == "---":
            if is_in_block:
                rename_in_yaml(lines, range(block_start, index), renaming)
            is_in_block = not is_in_block
            block_start = index + 1
        elif not is_in_block and split_label(lines[index])[0] == renaming.kind:
            lines[index] = _renamed_values(lines[index], lines[index].index(":") + 1, renaming)


def rename_in_yaml(lines: list[str], block: range, renaming: Renaming, fields: set[str] | None = None) -> None:
    """Edit the values of some keys at any depth, by default of those that hold this kind of name."""
    fields = fields or _fields_of(renaming)
    is_in_value = False
    for index in block:
        line = lines[index]
        keys = list(_KEY.finditer(line))
        if not keys:
            is_in_value = is_in_value and bool(_CONTINUATION.match(line))
            if is_in_value:
                lines[index] = _renamed_values(line, 0, renaming, is_yaml=True)
            continue
        is_in_value = field_key(keys[-1][1]) in fields
        end = len(line)
        for key in reversed(keys):
            if field_key(key[1]) in fields:
                line = _renamed_values(line[:end], key.end(), renaming, is_yaml=True) + line[end:]
            end = key.start()
        lines[index] = line


def renamed_settings(text: str, config: Config, renaming: Renaming) -> str:
    """Return the settings with the new name in `scope.places`, and among the keys of the `mcp` tables."""
    old = name_pattern(renaming.old)
    place = json.dumps(f"{renaming.kind}:{renaming.new}", ensure_ascii=False)
    text = re.sub(rf"""(?i)(["']){renaming.kind}:\s*{old}\s*\1""", lambda _: place, text)

    new_key = renaming.new
    if not re.fullmatch(r"[A-Za-z0-9_-]+", new_key):
        new_key = json.dumps(new_key, ensure_ascii=False)
    table = f"{renaming.kind}s"
    lines = text.split("\n")
    for name in filter(renaming.is_old, config.values["mcp"].get(table, ())):
        index = line_of(text, ("mcp", table, name)) - 1
        key = rf"""(?<![\w-])(["']?){re.escape(name)}\1(?=\s*=)"""
        lines[index] = re.sub(key, lambda _: new_key, lines[index], count=1)
    return "\n".join(lines)


def _fields_of(renaming: Renaming) -> set[str]:
    return {renaming.kind, f"{renaming.kind}s", f"origin_{renaming.kind}"}


def _renamed_values(line: str, start: int, renaming: Renaming, *, is_yaml: bool = False) -> str:
    """Replace each whole value after `start` that is the old name."""
    values = line[start:]

    def replace(match: re.Match[str]) -> str:
        before, after = values[: match.start()], values[match.end() :]
        if not re.search(_BEFORE_VALUE, before) or not re.match(_AFTER_VALUE, after):
            return match[0]
        if not is_yaml:
            return renaming.new
        if re.search(r"(?:^|\s)#", before):
            return match[0]
        if before.count('"') % 2:
            return renaming.new
        if re.search(r"(?:^|[\s\[,])'[^']*$", before):
            return renaming.new.replace("'", "''")
        is_whole_scalar = before.strip() in ("", "-") and not after.lstrip().startswith(",")
        is_in_list = "[" in before and not before.endswith("[[")
        return render_value(renaming.new) if is_whole_scalar or is_in_list else renaming.new

    return line[:start] + re.sub(rf"(?i)(?<![\w-]){name_pattern(renaming.old)}(?![\w-])", replace, values)
