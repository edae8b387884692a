"""The `frontmatter` rules: it must be valid YAML, mean what it seems to, and match its schemas."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import Any

from fedmem.lint.facts import File, Packed, pack_findings, unpack_findings
from fedmem.lint.model import TOP, Finding, Fix, Location, Rule, code_list
from fedmem.lint.rules import settings
from fedmem.lint.rules.examples import NOTE, decision
from fedmem.lint.view import View
from fedmem.markdown.frontmatter import Key
from fedmem.scan.secrets import mask_secrets
from fedmem.vault import layout, schemas
from fedmem.vault.decisions import is_override
from fedmem.vault.note import Note, Problem, field_key, has_fedmem_fields
from fedmem.vault.snapshot import Snapshot

_LINE_WITH_VALUE = r"(?:\s*(?:- +)?[\w][\w -]*: +|\s*- +)(?P<value>\S.*)"  # `key: value` or `- value`
_WIKILINK = r"\[\[[^\[\]\"']+\]\]"
_WIKILINKS = rf"{_WIKILINK}(?:\s*,?\s*{_WIKILINK})*"
_MARKDOWN_LINK = r"\[[^\[\]]*\]\(\S+\)"
_QUOTED_WINDOWS_PATH = r'"[A-Za-z]:\\[^"]*"'
_NESTED_NUMBERS = r"\[\[[\d., -]+,[\d., -]+\]\]"
_MAX_QUOTE = 200

# The remedy for each `Problem.code` other than "syntax".
_REMEDIES = {
    "unclosed": "Add a line of `---` after the last field.",
    "stacked": "Move its fields into the first block.",
    "not-mapping": "Write each field as `key: value`. For a horizontal rule at the top of a note, use `***`.",
    "duplicate": "Keep one of them.",
    "limit": "Move the data into the note's body, or into a separate file.",
}

_CUSTOM_SCHEMA_FILES = {
    layout.CONFIG: 'format = 1\n[lint.schemas]\n"40-workflows/ops/**" = "40-workflows/ops.json"\n',
    "40-workflows/ops.json": '{"required": ["owner"]}\n',
}

SYNTAX = Rule(
    "frontmatter/syntax",
    "error",
    "The frontmatter is not valid YAML, is never closed, or is followed by a second block.",
    "None of its fields can be trusted, including `status` and `client`, so the note is not served to agents.",
    bad={NOTE: "---\ntitle: Plan: phase two\n---\n"},
    good={NOTE: '---\ntitle: "Plan: phase two"\n---\n'},
    fixable=True,
)
DUPLICATE_KEY = Rule(
    "frontmatter/duplicate-key",
    "error",
    "A key is set twice.",
    "Most programs silently keep the last value, but some keep the first.",
    bad={NOTE: "---\nstatus: approved\nstatus: superseded\n---\n"},
    good={NOTE: "---\nstatus: superseded\n---\n"},
)
LIMIT = Rule(
    "frontmatter/limit",
    "error",
    "The frontmatter exceeds 131,072 characters, 32 levels of nesting, or 20,000 values once aliases are expanded.",
    "A few nested aliases can expand to gigabytes in any program that reads the note.",
    bad={NOTE: "---\nlevels: " + "[" * 33 + "]" * 33 + "\n---\n"},
    good={NOTE: "---\nlevels: [1, 2]\n---\n"},
)
PLACEHOLDER = Rule(
    "frontmatter/placeholder",
    "error",
    "A template's `{{placeholder}}` was never filled in.",
    "It is not valid YAML. Notes in a `Templates` folder, or in Obsidian's template folder, are not checked.",
    bad={NOTE: "---\ndate: {{date}}\n---\n"},
    good={"Templates/daily.md": "---\ndate: {{date}}\n---\n"},
)
UNQUOTED_LINK = Rule(
    "frontmatter/unquoted-link",
    "warning",
    "A wikilink in the frontmatter is not in quotes.",
    "YAML reads `[[Index]]` as a list within a list, so Obsidian shows no link.",
    bad={NOTE: "---\nup: [[RULES]]\n---\n"},
    good={NOTE: '---\nup: "[[RULES]]"\n---\n'},
    fixable=True,
)
COMMENT = Rule(
    "frontmatter/comment",
    "warning",
    "A `#` turns the rest of a value into a comment.",
    "YAML ignores a `#` that follows a space, and everything after it on the line.",
    bad={NOTE: "---\ndescription: fixes issue #4 today\n---\n"},
    good={NOTE: '---\ndescription: "fixes issue #4 today"\n---\n'},
)
REQUIRED = Rule(
    "frontmatter/required",
    "error",
    "A decision, override or SKILL.md lacks a required field.",
    "A decision with two of `id`, `domain` and `owner` is in fedmem's form, and needs all three, a date and a status. "
    "Records of other forms, such as MADR, and ordinary notes need no frontmatter.",
    bad={"70-decisions/db.md": "---\nid: db\ndomain: engineering\n---\n# Use Postgres\n"},
    good=decision("db"),
)
VALUE = Rule(
    "frontmatter/value",
    "error",
    "A field's value does not match its schema.",
    "fedmem relies on these fields for a note's scope, date and status. In an ordinary note this is only a warning.",
    bad={"70-decisions/db.md": decision("db")["70-decisions/db.md"].replace("03-15", "02-30")},
    good=decision("db"),
)
CUSTOM_SCHEMA = Rule(
    "frontmatter/schema",
    "error",
    "A note does not match one of the vault's own JSON Schemas.",
    "The `lint.schemas` setting maps globs to schemas. Dates are validated as strings, and no `$ref` is fetched.",
    bad={**_CUSTOM_SCHEMA_FILES, "40-workflows/ops/release.md": "# Release\n\nTag it.\n"},
    good={**_CUSTOM_SCHEMA_FILES, "40-workflows/ops/release.md": "---\nowner: me\n---\n# Release\n\nTag it.\n"},
)
RULES = [SYNTAX, DUPLICATE_KEY, LIMIT, PLACEHOLDER, UNQUOTED_LINK, COMMENT, REQUIRED, VALUE, CUSTOM_SCHEMA]


def check_file(file: File) -> Iterator[Finding]:
    note = file.note
    if note is None:
        return
    for problem in note.problems:
        yield _parse_error(note, problem)
    if note.keys:
        yield from _check_misread_values(note)
    if note.parsed_ok:
        for name in _built_in_schemas(note):
            yield from _check_built_in_schema(note, name)


# YAML that cannot be parsed


def _parse_error(note: Note, problem: Problem) -> Finding:
    if problem.code == "syntax":
        return _syntax_error(note, problem)
    rule = {"duplicate": DUPLICATE_KEY, "limit": LIMIT}.get(problem.code, SYNTAX)
    related = Location(note.path, problem.other_line) if problem.other_line else None
    position = (problem.line, problem.column)
    return rule.at(note.path, position, problem.message, _REMEDIES[problem.code], related=related, subject=problem.code)


def _syntax_error(note: Note, problem: Problem) -> Finding:
    """Explain one of the YAML parser's errors, and offer a fix if quoting a value would solve it."""
    position = (problem.line, problem.column)
    rows = note.text.split("\n", problem.line + 1)
    row = rows[problem.line - 1].rstrip()
    if "\t" in row[: problem.column + 1]:
        return SYNTAX.at(note.path, position, "YAML does not allow a tab here", "Indent with spaces.")

    match = re.fullmatch(_LINE_WITH_VALUE, row)
    if match and match["value"].startswith("{{"):
        position = (problem.line, match.start("value") + 1)
        remedy = "Fill it in. If this note is a template, keep it in a folder called Templates."
        return PLACEHOLDER.at(note.path, position, "unfilled template placeholder", remedy)
    if match is None or problem.column <= match.start("value") or not _can_be_quoted(match["value"]):
        remedy = "Check the quotes, brackets and indentation here and on the line above."
        return SYNTAX.at(note.path, position, f"the frontmatter is not valid YAML: {problem.message}", remedy)

    # If the value has a comment in it or continues on the next line, only its author knows where it ends.
    value = match["value"]
    is_ambiguous = " #" in value or _indent(rows[problem.line]) > _indent(row)
    fix = _quoting_fix(problem.line, match)
    return SYNTAX.at(
        note.path,
        fix.start,
        "YAML cannot read this value as it is written",
        f"Quote this value: {fix.text[:_MAX_QUOTE]}",
        length=len(value),
        fix=None if is_ambiguous else fix,
    )


def _indent(row: str) -> int:
    return len(row) - len(row.lstrip())


def _can_be_quoted(value: str) -> bool:
    """Return whether a value was meant as plain text, rather than as a YAML string, list, mapping or block."""
    if not value.startswith(("'", '"', "[", "{", "|", ">")):
        return True
    if re.match(_WIKILINKS, value):
        return True
    return bool(re.fullmatch(_MARKDOWN_LINK, value) or re.fullmatch(_QUOTED_WINDOWS_PATH, value))


def _quoting_fix(line: int, match: re.Match[str]) -> Fix:
    """Return a fix that quotes the value in a match of `_LINE_WITH_VALUE`."""
    value = match["value"]
    if re.fullmatch(_WIKILINKS, value):
        links = re.findall(_WIKILINK, value)
        quoted = json.dumps(links[0] if len(links) == 1 else links, ensure_ascii=False)
    elif value.startswith('"'):
        quoted = "'" + value[1:-1].replace("'", "''") + "'"  # In single quotes, a backslash is an ordinary character.
    else:
        quoted = json.dumps(value, ensure_ascii=False)
    return Fix(start=(line, match.start("value") + 1), end=(line, match.end("value") + 1), text=quoted)


# Valid YAML that does not mean what it seems to


def _check_misread_values(note: Note) -> Iterator[Finding]:
    frontmatter = note.text.removesuffix(note.body)
    if "#" not in frontmatter and "[[" not in frontmatter:
        return
    rows = ["", *frontmatter.split("\n")]  # indexed by line number
    for key in note.keys:
        yield from _check_accidental_comment(note, key, rows)
        yield from _check_unquoted_links(note, key, rows)


def _check_accidental_comment(note: Note, key: Key, rows: list[str]) -> Iterator[Finding]:
    end_offset = key.end.column
    line = note.yaml_line + key.end.line
    row = rows[line]
    # A comment that is meant as one has a space after its `#`, or follows a closing quote.
    if re.match(r"\s*#[^\s#]", row[end_offset:]) and row[end_offset - 1] not in "\"'":
        column = row.index("#", end_offset) + 1
        message = f"the value of `{key.name}` ends here, because YAML reads the rest as a comment"
        remedy = "Put the whole value in quotes. If you meant a comment, put a space after the `#`."
        yield COMMENT.at(note.path, (line, column), message, remedy)


def _check_unquoted_links(note: Note, key: Key, rows: list[str]) -> Iterator[Finding]:
    value = note.meta[key.name]
    if not isinstance(value, list) or not any(isinstance(item, list) for item in value):
        return
    for line in range(note.yaml_line + key.line, note.yaml_line + key.end.line + 1):
        match = re.fullmatch(_LINE_WITH_VALUE, rows[line].rstrip())
        if match is None:
            continue
        written = match["value"]
        if re.fullmatch(_WIKILINK, written) and not re.fullmatch(_NESTED_NUMBERS, written):
            fix = _quoting_fix(line, match)
            message = "YAML reads this as a nested list, not a link"
            yield UNQUOTED_LINK.at(note.path, fix.start, message, f"Quote it: {fix.text}", length=len(written), fix=fix)


# fedmem's schemas


def schema_finding(rule: Rule, note: Note, error: schemas.SchemaProblem) -> Finding:
    """Return a schema error as a finding of `rule`, at the field that it is about."""
    key = field_key(str(error.path[0])) if error.path else ""
    value = note.fields.get(key)
    length = len(value) if isinstance(value, str) else 0
    subject = ".".join(map(str, error.path))
    return rule.at(note.path, note.position(key), error.message, error.remedy, length=length, subject=subject)


def _built_in_schemas(note: Note) -> list[str]:
    """Return the names of the schemas in schemas/ that a note must match."""
    if note.kind == "decision":
        if is_override(note):
            return ["override"]
        return ["decision"] if has_fedmem_fields(note) and not note.labelled else []
    if note.kind == "skill":
        return ["skill", "skill-spec"] if note.path.lower().endswith("/skill.md") else ["skill"]
    if note.kind in ("note", "pack", "project") and note.fields:
        return [note.kind]
    return []


def _check_built_in_schema(note: Note, name: str) -> Iterator[Finding]:
    errors = schemas.check_fields(name, note.fields)
    missing = [str(error.path[0]) for error in errors if error.missing]
    if len(missing) > 1:  # One finding says it for all of them.
        message = f"the {note.kind} is missing the fields {code_list(missing)}"
        remedy = f"Add those fields between two `---` lines at the top, as `fedmem new {note.kind}` writes them."
        yield REQUIRED.at(note.path, TOP, message, remedy, subject=" ".join(missing))
        errors = [error for error in errors if not error.missing]

    for error in errors:
        if error.missing:
            yield schema_finding(REQUIRED, note, error)
        elif note.kind == "note":
            yield schema_finding(VALUE, note, error)._replace(severity="warning")
        else:
            yield schema_finding(VALUE, note, error)


# The vault's own schemas


def check_custom_schemas(view: View) -> Iterator[Finding]:
    """Check the notes in focus against the JSON Schemas that `lint.schemas` assigns to them."""
    for pattern, schema_path in view.config.lint.schemas.items():
        source = view.text(schema_path)
        schema_id = view.snapshot.ids.get(schema_path, "")
        problem = view.vault.cache.memo(f"schema {schema_path}", schema_id, partial(_problem_in_schema, source))
        if problem:
            position = settings.setting_position(view, "lint", "schemas", pattern)
            remedy = "Give the path of a valid JSON Schema file, relative to the vault's root."
            yield settings.CONFIG.at(layout.CONFIG, position, f"the schema `{schema_path}` {problem}", remedy)
            continue

        matches = layout.glob_matcher(pattern)
        paths = [path for path in view.focused if layout.is_note(path) and matches(path)]
        ids = {path: view.snapshot.ids[path] + schema_id for path in paths}  # A result depends on both files.
        validate = partial(_validate_and_pack, view.snapshot, source)
        for rows in view.vault.cache.derive(f"fit {schema_path}", ids, validate).values():
            yield from unpack_findings(rows)


def _problem_in_schema(source: str) -> str | None:
    from jsonschema import SchemaError

    if not source:
        return "is missing or empty"
    try:
        validator = _validator(source)
        validator.check_schema(validator.schema)
    except (ValueError, TypeError, AttributeError, RecursionError, SchemaError) as error:
        first_line = str(error).splitlines()[0]
        return f"is not valid: {first_line[:_MAX_QUOTE]}"
    return None


@cache
def _validator(source: str) -> Any:
    return schemas.validator(json.loads(source))


def _validate_and_pack(snapshot: Snapshot, source: str, path: str) -> list[Packed]:
    note = Note(path, mask_secrets(snapshot.text(path) or ""))
    return pack_findings(_validate(note, source))


def _validate(note: Note, source: str) -> Iterable[Finding]:
    from referencing.exceptions import Unresolvable

    if not note.parsed_ok:
        return []
    try:
        errors = schemas.check(_validator(source), note.meta)
    except (Unresolvable, RecursionError):
        message = "the note's schema has a `$ref` that loops or points outside the schema's file"
        return [CUSTOM_SCHEMA.at(note.path, TOP, message, "Move the definition into the schema's own `$defs`.")]
    return [schema_finding(CUSTOM_SCHEMA, note, error) for error in errors]
