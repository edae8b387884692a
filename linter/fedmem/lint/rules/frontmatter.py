"""Frontmatter that YAML cannot read, reads otherwise than it was meant, or that does not fit its schema."""

import json
import re
from collections.abc import Iterable, Iterator

from fedmem.lint.model import TOP, Finding, Fix, Rule
from fedmem.lint.rules.examples import NOTE, decision
from fedmem.lint.view import File
from fedmem.vault import schemas
from fedmem.vault.decisions import is_override
from fedmem.vault.note import Note, Problem, field_key

SYNTAX = Rule(
    "frontmatter/syntax",
    "error",
    "The frontmatter is not valid YAML, is never closed, or is followed by a second block.",
    "None of its fields can be trusted, `status` and `client` among them, so the note is not served.",
    bad={NOTE: "---\ntitle: Plan: phase two\n---\n"},
    good={NOTE: '---\ntitle: "Plan: phase two"\n---\n'},
    fixable=True,
)
DUPLICATE = Rule(
    "frontmatter/duplicate-key",
    "error",
    "A key is set twice.",
    "Most readers silently keep the last value, and some the first.",
    bad={NOTE: "---\nstatus: approved\nstatus: superseded\n---\n"},
    good={NOTE: "---\nstatus: superseded\n---\n"},
)
LIMIT = Rule(
    "frontmatter/limit",
    "error",
    "The frontmatter is over 131,072 characters, 32 levels of nesting, or 20,000 values with aliases expanded.",
    "A few nested aliases can expand to gigabytes in any program that reads the note.",
    bad={NOTE: "---\nlevels: " + "[" * 33 + "]" * 33 + "\n---\n"},
    good={NOTE: "---\nlevels: [1, 2]\n---\n"},
)
PLACEHOLDER = Rule(
    "frontmatter/placeholder",
    "error",
    "A template's `{{placeholder}}` was never filled in.",
    "YAML cannot read it. Notes in a `Templates` folder, or in the one set in Obsidian, are not checked.",
    bad={NOTE: "---\ndate: {{date}}\n---\n"},
    good={"Templates/daily.md": "---\ndate: {{date}}\n---\n"},
)
UNQUOTED_LINK = Rule(
    "frontmatter/unquoted-link",
    "warning",
    "A wikilink in a property has no quotes.",
    "YAML reads `[[Index]]` as a list within a list, so Obsidian shows no link.",
    bad={NOTE: "---\nup: [[RULES]]\n---\n"},
    good={NOTE: '---\nup: "[[RULES]]"\n---\n'},
    fixable=True,
)
CUT_SHORT = Rule(
    "frontmatter/comment",
    "warning",
    "A `#` cuts a value short.",
    "YAML drops everything from a `#` that follows a space.",
    bad={NOTE: "---\ndescription: fixes issue #4 today\n---\n"},
    good={NOTE: '---\ndescription: "fixes issue #4 today"\n---\n'},
)
REQUIRED = Rule(
    "frontmatter/required",
    "error",
    "A decision, override or SKILL.md lacks a required field.",
    "Without its id, date and status a decision cannot be superseded or ranked. Ordinary notes need no frontmatter.",
    bad={"70-decisions/db.md": "# Use Postgres\n"},
    good=decision("db"),
)
VALUE = Rule(
    "frontmatter/value",
    "error",
    "A field's value does not fit its schema.",
    "A field that fedmem cannot read cannot confine, date or retire a note. In an ordinary note this is a warning.",
    bad={"70-decisions/db.md": decision("db")["70-decisions/db.md"].replace("03-15", "02-30")},
    good=decision("db"),
)
RULES = [SYNTAX, DUPLICATE, LIMIT, PLACEHOLDER, UNQUOTED_LINK, CUT_SHORT, REQUIRED, VALUE]

_ROW = r"(\s*(?:- +)?[\w][\w -]*: +|\s*- +)(\S.*)"
_LINK = r"\[\[[^\[\]\"']+\]\]"
_LINKS = re.compile(rf"{_LINK}(?:\s*,?\s*{_LINK})*")
_REMEDIES = {
    "unclosed": "Add a line of `---` after the last field.",
    "stacked": "Move its fields into the first block.",
    "not-mapping": "Write each field as `key: value`. For a horizontal rule at the top of a note, use `***`.",
    "duplicate": "Keep one of them.",
    "limit": "Move the data into the note's body, or a file of its own.",
}
_PROBLEM_RULES = {"duplicate": DUPLICATE, "limit": LIMIT}


def check_file(file: File) -> Iterator[Finding]:
    note = file.note
    if note is None:
        return
    for problem in note.problems:
        yield _explain(note, problem)
    if note.keys and ("#" in (head := note.text[: len(note.text) - len(note.body)]) or "[[" in head):
        yield from _misread(note, ["", *head.split("\n")])
    if note.parsed_ok:
        for name in _schemas_for(note):
            yield from located(note, schemas.check_fields(name, note.fields))


def located(note: Note, faults: Iterable[schemas.Fault], rule: Rule | None = None) -> Iterator[Finding]:
    """Schema faults as findings, at the field that each is about."""
    faults = list(faults)
    missing = [str(fault.path[0]) for fault in faults if fault.missing]
    if rule is None and len(missing) > 1:
        message = f"the {note.kind} has no {', '.join(f'`{name}`' for name in missing)}"
        remedy = f"Add those fields between two `---` lines at the top, as `fedmem new {note.kind}` writes them."
        yield REQUIRED.at(note.path, TOP, message, remedy)
        faults = [fault for fault in faults if not fault.missing]
    for fault in faults:
        key = field_key(str(fault.path[0])) if fault.path else ""
        chosen = rule or (REQUIRED if fault.missing else VALUE)
        value = note.fields.get(key)
        length = len(value) if type(value) is str else 0
        finding = chosen.at(note.path, note.place(key), fault.message, fault.remedy, length=length)
        yield finding._replace(severity="warning") if chosen is VALUE and note.kind == "note" else finding


def _schemas_for(note: Note) -> tuple[str, ...]:
    if note.kind == "decision":
        return ("override" if is_override(note) else "labelled-decision" if note.labelled else "decision",)
    if note.kind == "skill":
        return ("skill", "skill-spec") if note.path.lower().endswith("/skill.md") else ("skill",)
    return (note.kind,) if note.kind in ("note", "pack", "project") and note.fields else ()


def _explain(note: Note, problem: Problem) -> Finding:
    place = (problem.line, problem.column)
    if problem.code != "syntax":
        related = (note.path, problem.other_line) if problem.other_line else None
        rule = _PROBLEM_RULES.get(problem.code, SYNTAX)
        return rule.at(note.path, place, problem.message, _REMEDIES[problem.code], related=related)
    row = note.text.split("\n", problem.line)[problem.line - 1].rstrip()
    if "\t" in row[: problem.column + 1]:
        return SYNTAX.at(note.path, place, "YAML does not allow a tab here", "Indent with spaces.")
    match = re.fullmatch(_ROW, row)
    if match and match[2].startswith("{{"):
        remedy = "Fill it in. If this note is a template, keep it in a folder called Templates."
        return PLACEHOLDER.at(note.path, (problem.line, match.start(2) + 1), "unfilled template placeholder", remedy)
    if match is None or problem.column <= match.start(2) or (match[2][0] in "'\"[{|>" and not _is_mendable(match[2])):
        remedy = "Check the quotes, brackets and indentation here and on the line above."
        return SYNTAX.at(note.path, place, f"the frontmatter is not valid YAML: {problem.message}", remedy)
    fix = _quoting(problem.line, match)
    # With a comment in it or more lines to it, only the writer knows where the value ends.
    below = note.text.split("\n", problem.line + 1)[problem.line]
    runs_on = len(below) - len(below.lstrip()) > len(row) - len(row.lstrip())
    return SYNTAX.at(
        note.path,
        fix.start,
        "YAML cannot read this value as it is written",
        f"Quote this value: {fix.text[:200]}",
        length=len(match[2]),
        fix=None if " #" in match[2] or runs_on else fix,
    )


def _is_mendable(value: str) -> bool:
    """Wikilinks, a Markdown link, or a Windows path in double quotes."""
    return bool(_LINKS.match(value) or re.fullmatch(r'\[[^\[\]]*\]\(\S+\)|"[A-Za-z]:\\[^"]*"', value))


def _quoting(line: int, row: re.Match[str]) -> Fix:
    value = row[2]
    if _LINKS.fullmatch(value):
        links = re.findall(_LINK, value)
        text = json.dumps(links[0] if len(links) == 1 else links, ensure_ascii=False)
    elif value.startswith('"'):
        text = "'" + value[1:-1].replace("'", "''") + "'"  # single quotes leave backslashes alone
    else:
        text = json.dumps(value, ensure_ascii=False)
    return Fix((line, row.start(2) + 1), (line, row.end(2) + 1), text)


def _misread(note: Note, rows: list[str]) -> Iterator[Finding]:
    """Valid YAML that does not mean what it seems to."""
    for key in note.keys:
        first, last = note.yaml_line + key.line, note.yaml_line + key.end[0]
        if re.match(r"\s*#[^\s#]", rows[last][key.end[1] :]) and rows[last][key.end[1] - 1] not in "\"']":
            place = (last, rows[last].index("#", key.end[1]) + 1)
            remedy = "Put the whole value in quotes. For a comment, put a space after the `#`."
            yield CUT_SHORT.at(note.path, place, f"`{key.name}` ends here, and the rest is read as a comment", remedy)
        value = note.meta[key.name]
        if type(value) is list and any(type(item) is list for item in value):
            for line in range(first, last + 1):
                row = re.fullmatch(_ROW, rows[line].rstrip())
                if row and re.fullmatch(_LINK, row[2]) and not re.fullmatch(r"\[\[[\d., -]+,[\d., -]+\]\]", row[2]):
                    fix = _quoting(line, row)
                    message, remedy = "YAML reads this as a nested list, not a link", f"Quote it: {fix.text}"
                    yield UNQUOTED_LINK.at(note.path, fix.start, message, remedy, length=len(row[2]), fix=fix)
