"""The writer of frontmatter: one line for each field, quoted wherever a YAML reader could misread the value.

It uses no YAML library, for two reasons. Two clones must write the same bytes for the same suggestion, whichever
versions they have installed. And loading a library would be a fifth of the time that `fedmem propose` takes.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date

_SAFE_WITHOUT_QUOTES = r"(?ai)(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z][\w./-]*(?: [\w./-]+)*"


def render_fields(fields: Mapping[str, object], indent: str = "") -> str:
    """Return the fields as YAML lines, in order. Those that are None or an empty list are left out."""
    lines = []
    for name, value in fields.items():
        if value is None or value == []:
            continue
        if isinstance(value, dict) and value:
            lines.append(f"{indent}{name}:\n")
            lines.append(render_fields(value, indent + "  "))
        else:
            lines.append(f"{indent}{name}: {render_value(value)}\n")
    return "".join(lines)


def render_value(value: object) -> str:
    """Return a value as YAML on one line. A text always reads back as the same text."""
    if isinstance(value, list):
        items = ", ".join(render_value(item) for item in value)
        return f"[{items}]"
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, str) and re.fullmatch(_SAFE_WITHOUT_QUOTES, value):
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return "".join(map(_escape_unprintable, quoted))


def date_if_iso(value: object) -> object:
    """Turn a text such as `2026-03-15` into a date, which is written without quotes, as Obsidian needs it."""
    if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        with suppress(ValueError):
            return date.fromisoformat(value)
    return value


def _escape_unprintable(character: str) -> str:
    return character if character.isprintable() else f"\\U{ord(character):08x}"
