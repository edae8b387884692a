"""The `skill` rules: a skill's metadata, the SKILL.md specification, the skill index, and tool patterns."""

from collections.abc import Iterator
from textwrap import indent

from fedmem.lint.facts import File
from fedmem.lint.model import TOP, Finding, Fix, Rule, code_list
from fedmem.lint.rules.frontmatter import schema_finding
from fedmem.lint.view import View
from fedmem.markdown.text import Lines, fold
from fedmem.output import plural
from fedmem.vault import layout, schemas, skills, tool_patterns, trust
from fedmem.vault.note import Note, field_key

_METADATA_FIELDS = ("author_agent", "domain", "confidence", "risk")
# The trust levels that a skill's status may state in each folder of 50-skills/.
_LEVELS_BY_STAGE = {
    "published": ("approved", "unverified", "wrong", "quarantined"),
    "proposed": ("pending", "wrong", "quarantined"),
    "deprecated": ("superseded", "archived", "wrong", "quarantined"),
}
_MAX_KEYS_SHOWN = 8
_MAX_QUOTE = 60

_FIELDS = "author_agent: me\ndomain: engineering\nconfidence: verified\nrisk: low\n"
_FLAT_SKILL = "50-skills/proposed/release.md"
_SKILL_MD = "50-skills/proposed/release/SKILL.md"
_SKILL_MD_TEXT = f"---\nname: release\ndescription: Cut a release.\nmetadata:\n{indent(_FIELDS, '  ')}---\n"


def _example_pattern(occurrences: int | str, status: str) -> dict[str, str]:
    fields = f"tool: fetcher\nsymptom: It times out\noccurrences: {occurrences}\nstatus: {status}\n"
    return {"50-skills/tool-patterns/fetcher.md": f"---\n{fields}fix: Wait a minute.\n---\n"}


METADATA = Rule(
    "skill/metadata",
    "warning",
    "A skill does not state its author, domain, confidence or risk.",
    "The skill index and automatic promotion use these fields. A SKILL.md keeps them under `metadata`, and is not "
    "reported if it has none of them.",
    bad={_FLAT_SKILL: "# Release\n"},
    good={_FLAT_SKILL: f"---\n{_FIELDS}---\n# Release\n"},
)
SPEC = Rule(
    "skill/spec",
    "warning",
    "A SKILL.md does not follow the Agent Skills specification.",
    "Some agents skip a skill whose name differs from its folder's, or that has non-standard top-level keys.",
    bad={_SKILL_MD: _SKILL_MD_TEXT.replace("name: release", "name: ship")},
    good={_SKILL_MD: _SKILL_MD_TEXT},
)
STATUS = Rule(
    "skill/status",
    "error",
    "A skill's status contradicts its folder, or a private skill is published.",
    "Agents treat everything in `published/` as approved.",
    bad={_FLAT_SKILL: f"---\n{_FIELDS}status: published\n---\n"},
    good={_FLAT_SKILL: f"---\n{_FIELDS}status: proposed\n---\n"},
)
INDEX = Rule(
    "skill/index",
    "warning",
    "INDEX.md does not list the published skills.",
    "Agents check the index so that they do not write a skill that already exists. `--fix` regenerates only the part "
    "between fedmem's markers.",
    bad={"50-skills/published/release.md": f"---\n{_FIELDS}---\n"},
    fixable=True,
)
PATTERN_FIELDS = Rule(
    "skill/pattern-fields",
    "warning",
    "A tool pattern does not name its tool, or has an invalid value.",
    "`fedmem review` finds a pattern by its `tool`, and adds new reports to its `occurrences`.",
    bad=_example_pattern("twice", "observed"),
    good=_example_pattern(1, "observed"),
)
PATTERN_TIER = Rule(
    "skill/pattern-tier",
    "warning",
    "A tool pattern's status does not match its count, or it is `auto_fix` but has no fix.",
    "The status is `observed` after one report, `auto_fix` after two, and `root_cause_pending` after three or more, "
    "until a person resolves it. From `auto_fix` on, agents apply the fix without asking.",
    bad=_example_pattern(1, "auto_fix"),
    good=_example_pattern(2, "auto_fix"),
)
ROOT_CAUSE = Rule(
    "skill/root-cause",
    "warning",
    "A tool has shown the same symptom three times, and the cause has not been found.",
    "By then, fixing the cause is cheaper than repeating the workaround.",
    bad=_example_pattern(3, "root_cause_pending"),
    good=_example_pattern(3, "resolved"),
)
RULES = [METADATA, SPEC, STATUS, INDEX, PATTERN_FIELDS, PATTERN_TIER, ROOT_CAUSE]


# Skills


def check_file(file: File) -> Iterator[Finding]:
    note = file.note
    if note is None or note.kind != "skill" or not note.parsed_ok:
        return
    is_skill_md = note.path.lower().endswith("/skill.md")
    yield from _check_metadata(note, is_skill_md)
    yield from _check_status(note)
    if is_skill_md:
        yield from _check_specification(note)


def _check_metadata(note: Note, is_skill_md: bool) -> Iterator[Finding]:
    missing = [name for name in _METADATA_FIELDS if not note.items(name)]
    if not missing or skills.stage_of(note.path) == "deprecated":
        return
    if is_skill_md and len(missing) == len(_METADATA_FIELDS):
        return  # It is a standard skill that was not written for fedmem.
    remedy = "Add them under `metadata`." if is_skill_md else "Add them to its frontmatter."
    yield METADATA.at(note.path, TOP, f"the skill is missing {code_list(missing)}", remedy, subject=" ".join(missing))


def _check_status(note: Note) -> Iterator[Finding]:
    stage = skills.stage_of(note.path)
    level = trust.stated_trust(note)
    if stage and level and level not in _LEVELS_BY_STAGE[stage]:
        message = f"the skill is in {stage}/, but its status is `{note.get('status')}`"
        yield STATUS.at(note.path, note.position("status"), message, f"Set the status to `{stage}`, or move the skill.")

    sensitivity = note.get("sensitivity") or ""
    if stage == "published" and sensitivity.lower() == "private":
        remedy = "Move it to proposed/, or make it `internal` and restrict it with `client:` or `project:`."
        yield STATUS.at(note.path, note.position("sensitivity"), "a private skill is published to every agent", remedy)


def _check_specification(note: Note) -> Iterator[Finding]:
    name = note.get("name")
    folder = skills.skill_name(note.path)
    if name and fold(name) != fold(folder):
        message = f"the skill is named `{name}`, but its folder is `{folder}`"
        yield SPEC.at(note.path, note.position("name"), message, "Rename one to match the other.", length=len(name))

    standard_keys = schemas.schema("skill-spec")["properties"]
    extra_keys = [key for key in note.meta if key not in standard_keys]
    if extra_keys:
        line, _ = note.position(field_key(extra_keys[0]))
        message = f"the specification does not allow {code_list(extra_keys[:_MAX_KEYS_SHOWN])} at the top level"
        remedy = "Move them under `metadata`, with strings as their values."
        yield SPEC.at(note.path, (line, 1), message, remedy, subject=" ".join(extra_keys))


def check_index(view: View) -> Iterator[Finding]:
    published = skills.published(view.of_kind("skill"))
    text = view.text(layout.SKILL_INDEX)
    span = skills.index_span(text)
    if span is None:
        yield from _check_hand_written_index(text, published)
        return
    start, end = span
    expected = skills.render_index(map(view.header, published))
    if text[start:end].strip() != expected.strip():
        lines = Lines(text)
        fix = Fix(lines.position(start), lines.position(end), expected)
        message = "the index does not match the published skills"
        yield INDEX.at(layout.SKILL_INDEX, fix.start, message, "Run `fedmem lint --fix`.", fix=fix)


def _check_hand_written_index(text: str, published: list[str]) -> Iterator[Finding]:
    """Report the first skill that an index without fedmem's markers does not mention."""
    for name in map(skills.skill_name, published):
        if name not in text:
            remedy = f"List it, or add the lines `{skills.START}` and `{skills.END}` and run `fedmem lint --fix`."
            yield INDEX.at(layout.SKILL_INDEX, TOP, f"the published skill `{name}` is not listed", remedy, subject=name)
            return


# Tool patterns


def check_tool_pattern(file: File) -> Iterator[Finding]:
    note = file.note
    if note is None or not note.parsed_ok or not tool_patterns.is_ledger(note.path):
        return
    errors = schemas.check_fields("tool-pattern", note.fields)
    for error in errors:
        yield schema_finding(PATTERN_FIELDS, note, error)
    if not errors:
        for symptom in tool_patterns.symptoms(note).values():
            yield from _check_symptom(note, symptom)


def _check_symptom(note: Note, symptom: tool_patterns.Symptom) -> Iterator[Finding]:
    is_logged_in_body = bool(symptom.last_time)  # Otherwise it is written in the frontmatter.
    position = (note.body_line, 1) if is_logged_in_body else note.position("status")
    name = f"`{symptom.symptom[:_MAX_QUOTE]}`" if symptom.symptom else "the symptom"
    seen = f"{name} was seen {plural(symptom.seen, 'time')}"

    needs_status = bool(symptom.stated) or symptom.seen > 1
    if needs_status and symptom.stated != symptom.status:
        if is_logged_in_body:
            remedy = "Run `fedmem promote`, which counts the reports again."
        else:
            remedy = f"Set the status to `{symptom.status}`."
        message = f"{seen}, but its status is `{symptom.stated or 'missing'}`"
        yield PATTERN_TIER.at(note.path, position, message, remedy, subject=f"{symptom.symptom} {symptom.stated}")
    elif symptom.status == tool_patterns.AUTO_FIX and not symptom.fix:
        message = f"{name} is `auto_fix`, but has no fix"
        remedy = "Approve a report that includes a fix."
        yield PATTERN_TIER.at(note.path, position, message, remedy, subject=symptom.symptom)

    if symptom.status == tool_patterns.ROOT_CAUSE_PENDING:
        remedy = f"Find the cause, then run `fedmem review --resolve {note.path} --cause TEXT`."
        yield ROOT_CAUSE.at(note.path, position, seen, remedy, subject=symptom.symptom)
