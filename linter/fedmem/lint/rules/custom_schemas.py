"""A vault's own JSON Schemas, applied by glob."""

import json
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from fedmem.lint.model import TOP, Finding, Rule
from fedmem.lint.rules import settings
from fedmem.lint.rules.frontmatter import located
from fedmem.lint.view import View
from fedmem.vault import layout, schemas
from fedmem.vault.config import line_of
from fedmem.vault.layout import glob_matcher
from fedmem.vault.note import Note
from fedmem.vault.snapshot import Snapshot

_SET_UP = {
    layout.CONFIG: 'format = 1\n[lint.schemas]\n"40-workflows/ops/**" = "40-workflows/ops.json"\n',
    "40-workflows/ops.json": '{"required": ["owner"]}\n',
}
SCHEMA = Rule(
    "frontmatter/schema",
    "error",
    "A note does not fit one of the vault's own JSON Schemas.",
    "`lint.schemas` maps globs to schemas. Dates are given to them as text, and no `$ref` is fetched.",
    bad={**_SET_UP, "40-workflows/ops/release.md": "# Release\n"},
    good={**_SET_UP, "40-workflows/ops/release.md": "---\nowner: me\n---\n# Release\n"},
)
RULES = [SCHEMA]


def check_notes(view: View) -> Iterator[Finding]:
    for pattern, file in view.config.lint.schemas.items():
        source = view.text(file)
        fault = view.vault.cache.memo(f"schema {file}", view.snapshot.ids.get(file, ""), partial(_fault_in, source))
        if fault:
            line = line_of(view.text(layout.CONFIG), ("lint", "schemas", pattern))
            remedy = "Name a JSON Schema file in the vault, relative to its root."
            yield settings.CONFIG.at(layout.CONFIG, (line, 1), f"the schema `{file}` {fault}", remedy)
            continue
        fits = glob_matcher(pattern)
        ids = {
            path: view.snapshot.ids[path] + view.snapshot.ids[file]
            for path in view.focused
            if layout.is_note(path) and fits(path)
        }
        for rows in view.vault.cache.derive(f"fit {file}", ids, partial(_check, view.snapshot, source)).values():
            yield from map(Finding.unpacked, rows)


def _fault_in(source: str) -> str | None:
    from jsonschema import SchemaError

    if not source:
        return "is missing or empty"
    try:
        _validator(source).check_schema(_validator(source).schema)
    except (ValueError, TypeError, AttributeError, RecursionError, SchemaError) as error:
        return f"is not valid: {str(error).splitlines()[0][:200]}"
    return None


@cache
def _validator(source: str) -> Any:
    return schemas.validator(json.loads(source))


def _check(snapshot: Snapshot, source: str, path: str) -> list[tuple[Any, ...]]:
    from referencing.exceptions import Unresolvable

    from fedmem.scan.secrets import find_secrets, mask

    text = snapshot.text(path) or ""
    note = Note(path, mask(text, find_secrets(text)))
    try:
        faults = schemas.check(_validator(source), note.meta) if note.parsed_ok else []
    except (Unresolvable, RecursionError):
        message = "its schema has a `$ref` that loops or leads outside the schema's file"
        return [SCHEMA.at(path, TOP, message, "Move what it refers to under `$defs`.").packed()]
    return [finding.packed() for finding in located(note, faults, SCHEMA)]
