"""Tool patterns: a symptom's status follows from how often it was seen."""

from collections.abc import Iterator

from fedmem.lint.model import Finding, Rule
from fedmem.lint.rules.frontmatter import located
from fedmem.lint.view import File
from fedmem.vault import schemas, tool_patterns
from fedmem.vault.tool_patterns import AUTO_FIX, ROOT_CAUSE_PENDING


def _ledger(occurrences: object, status: str, fix: str = "Wait a minute.") -> dict[str, str]:
    fields = f"tool: fetcher\nsymptom: It times out\noccurrences: {occurrences}\nstatus: {status}\nfix: {fix}\n"
    return {"50-skills/tool-patterns/fetcher.md": f"---\n{fields}---\n"}


FIELDS = Rule(
    "skill/pattern-fields",
    "warning",
    "A tool pattern's ledger does not name its tool, or has a value that is not valid.",
    "Review finds a ledger by its tool, and counts on from its `occurrences`.",
    bad=_ledger("twice", "observed"),
    good=_ledger(1, "observed"),
)
TIER = Rule(
    "skill/pattern-tier",
    "warning",
    "A tool pattern's status does not fit its count, or it is `auto_fix` with no fix.",
    "Agents apply a fix unasked from `auto_fix` on. One report is observed, two are auto_fix, and three or more are "
    "root_cause_pending, until a person resolves it.",
    bad=_ledger(1, "auto_fix"),
    good=_ledger(2, "auto_fix"),
)
ROOT_CAUSE = Rule(
    "skill/root-cause",
    "warning",
    "A tool has shown the same symptom three times, and its cause is not yet found.",
    "By then a workaround costs more than a cure.",
    bad=_ledger(3, "root_cause_pending"),
    good=_ledger(3, "resolved"),
)
RULES = [FIELDS, TIER, ROOT_CAUSE]


def check_file(file: File) -> Iterator[Finding]:
    note = file.note
    if note is None or not note.parsed_ok or not tool_patterns.is_ledger(note.path):
        return
    if faults := schemas.check_fields("tool-pattern", note.fields):
        yield from located(note, faults, FIELDS)
        return
    for each in tool_patterns.symptoms(note).values():
        place = (note.body_line, 1) if each.last_time else note.place("status")
        name = f"`{each.symptom[:60]}`" if each.symptom else "the symptom"
        if each.stated != each.status and (each.stated or each.seen > 1):
            message = f"{name} has a count of {each.seen}, but its status is `{each.stated or 'missing'}`"
            remedy = "Run `fedmem promote`, which recounts." if each.last_time else f"Set it to `{each.status}`."
            yield TIER.at(note.path, place, message, remedy)
        elif each.status == AUTO_FIX and not each.fix:
            yield TIER.at(note.path, place, f"{name} is `auto_fix`, but has no fix", "Approve a report that has one.")
        if each.status == ROOT_CAUSE_PENDING:
            remedy = f"Find the cause, then run `fedmem review --resolve {note.path} --cause TEXT`."
            yield ROOT_CAUSE.at(note.path, place, f"{name} was seen {each.seen} times", remedy)
