"""Planning changes to tool-pattern ledgers. Lines are only added, so no symptom or root cause is overwritten."""

from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from fedmem.errors import FedmemError, Refusal
from fedmem.markdown.dates import date_or_none
from fedmem.markdown.edits import append_text, render_note
from fedmem.markdown.text import lenient_text
from fedmem.review import destinations, superseding
from fedmem.review.committed import CommittedVault
from fedmem.scan.sanitize import require_safe
from fedmem.vault import core_memory, layout, skills, tool_patterns
from fedmem.vault.decisions import decision_id
from fedmem.vault.logs import Event, now
from fedmem.vault.note import Header, Note, set_field
from fedmem.vault.plan import Plan
from fedmem.vault.scope import ScopeIndex, named
from fedmem.vault.suggestions import MAX_CHARACTERS, PROVENANCE, Fields, Suggestion, render, short_hash, wording
from fedmem.vault.tool_patterns import RESOLVED, Symptom, tier

_EXPLANATION = (
    "One line for each report, and a symptom's last line gives its status. "
    "From `auto_fix` on, apply its latest fix without asking.\n\n"
)


def plan_report(plan: Plan, path: str, report: Suggestion, day: str) -> Symptom:
    """Count a report. Returns its symptom as it then stands."""
    tool, text = report.get("tool") or "", report.get("symptom") or report.text
    if plan.read(path) is None:
        plan.write(path, render_note({"tool": tool}, f"# Tool patterns: {tool}\n\n{_EXPLANATION}"))
    known = _symptoms(plan, path).get(wording(text))
    if known is None or report.id not in known.reports:
        seen = known.seen + 1 if known else 1
        more = {"fix": report.get("fix") or "", "note": report.text if report.text != text else ""}
        _add(plan, path, f"{day}T00:00:00Z", tier(seen), text, seen, **more, source=report.source, report=report.id)
    return _symptoms(plan, path)[wording(text)]


def plan_recount(plan: Plan, known: Iterable[Symptom]) -> None:
    """When two clones each counted a report, the merged ledger's last line is a tier behind."""
    for each in known:
        if each.last_time and each.stated != each.status:
            _add(plan, each.path, each.last_time, each.status, each.symptom, each.seen)


def plan_resolution(plan: Plan, known: Iterable[Symptom], tool: str, part: str, cause: str) -> Symptom:
    """Close the one open symptom of a tool, or of a ledger's path, that has `part` in it."""
    of_tool = [each for each in known if tool == each.path or layout.slug(tool) == layout.slug(each.tool)]
    found = [each for each in of_tool if each.status != RESOLVED and wording(part) in wording(each.symptom)]
    found = [each for each in found if wording(part) == wording(each.symptom)] or found
    if len(found) != 1:
        listing = "".join(f"\n  {each.path}: {each.symptom}" for each in found)
        remedy = f"Name its ledger's path, or give some of its words with --symptom:{listing}" if found else ""
        raise FedmemError(f"`{tool}` has {len(found) or 'no'} such open symptoms", remedy)
    _add(plan, found[0].path, now(), RESOLVED, found[0].symptom, found[0].seen, root_cause=cause)
    return found[0]


def _add(plan: Plan, path: str, time: str, status: str, symptom: str, seen: int, **more: str) -> None:
    ledger, data = _ledger(plan, path), plan.read(path) or b""
    if wording(ledger.get("symptom") or "") == wording(symptom):  # the guide's form, which agents read first
        data = set_field(path, set_field(path, data, "occurrences", seen), "status", status)
    plan.write(path, append_text(data, Event(time, status, {"seen": str(seen), "symptom": symptom, **more}).line))


def _symptoms(plan: Plan, path: str) -> dict[str, Symptom]:
    return tool_patterns.symptoms(_ledger(plan, path))


def _ledger(plan: Plan, path: str) -> Note:
    return Note(path, lenient_text(plan.read(path) or b""))


AUTOMATIC = "auto-promoted"

_NAME_CHARACTERS = 48


class CoreFull(Refusal):
    """`draft` is the file as it would be, for a person to shorten."""

    def __init__(self, path: str, draft: str) -> None:
        super().__init__(
            f"{path} would have {core_memory.size(draft):,} characters, past its limit of {core_memory.LIMITS[path]:,}",
            "Consolidate it first: merge its entries, or move some to notes. Or choose another destination (--to).",
        )
        self.path, self.draft = path, draft


class Choice(NamedTuple):
    """What a person adds to an approval."""

    to: str | None = None
    edited: Suggestion | None = None
    consolidated: str | None = None  # all of a core memory file, with the new entry worked in


class Written(NamedTuple):
    path: str
    alert: str = ""


def plan_memory(plan: Plan, memory: CommittedVault, suggestion: Suggestion, choice: Choice, approver: str) -> Written:
    """Raises Refusal if the suggestion cannot become memory as it stands."""
    if not suggestion.text.strip() or len(suggestion.text) > MAX_CHARACTERS:
        raise Refusal(f"its text is empty, or past {MAX_CHARACTERS:,} characters", "Edit it, or reject it.")
    require_safe(suggestion.text)
    headers = superseding.replaced(memory, plan, suggestion)
    folder = headers[0].path.rpartition("/")[0] if headers else layout.SKILLS
    to = destinations.destination(memory, suggestion, choice.to, None if folder.startswith(layout.SKILLS) else folder)
    file = destinations.file_in(to)
    for old in headers:
        superseding.plan_retirement(plan, memory.after(plan), old.path, file, destinations.place_of(memory, to))

    if to in core_memory.LIMITS:
        return _core_entry(plan, to, suggestion.text, choice.consolidated)
    if tool_patterns.is_ledger(file):
        return _report(plan, to, suggestion)
    if to == file and layout.kind_of(file) == "note" and (data := plan.read(file)) is not None:
        credit = " ".join(f"Suggestion {suggestion.id} from {suggestion.source}, approved by {approver}.".split())
        plan.write(file, append_text(data, f"\n{suggestion.text}\n\n*{credit}*"))
        return Written(file)
    fields = _fields(memory, suggestion, to, approver, is_chosen=bool(choice.to), older=headers)
    return _new_file(plan, memory, suggestion, to, fields, headers)


def _new_file(
    plan: Plan, memory: CommittedVault, suggestion: Suggestion, to: str, fields: Fields, older: list[Header]
) -> Written:
    file = destinations.file_in(to)
    kind = layout.kind_of(file)
    plain = layout.slug(suggestion.title, _NAME_CHARACTERS) or kind
    name = f"{plain}-{short_hash(repr(fields), suggestion.text)[:6]}"
    if kind != "note" and not fields["domain"]:
        fields["domain"] = _usual_domains(memory.owners, destinations.place_of(memory, to).projects, older)
    if kind == "decision":
        fields = _as_decision(fields, layout.stem(to) if to == file else name, older)
    elif kind == "skill":  # agents and people call a skill by its name, so it keeps a plain one where that is free
        fields = _as_skill(fields, suggestion, file, older)
        plain = skills.skill_name(older[0].path) if older else plain
        if fields["approved_by"] != AUTOMATIC and _is_free(plan, to, plain):
            name = plain
    path = file if to == file else f"{to}/{name}.md"
    plan.create(path, render(fields, suggestion.text))
    if kind == "skill":
        skills.refresh_index(plan, memory.head)
    return Written(path)


def _is_free(plan: Plan, folder: str, name: str) -> bool:
    """A skill called `Agents` or `Readme` would be read as something else."""
    path = f"{folder}/{name}.md"
    is_usable = destinations.is_plain(path) and layout.kind_of(path) == "skill"
    return is_usable and plan.read(path) is None and plan.read(f"{folder}/{name}/SKILL.md") is None


def _fields(
    memory: CommittedVault, suggestion: Suggestion, to: str, approver: str, *, is_chosen: bool, older: list[Header]
) -> Fields:
    """Only these reach the note: a suggestion cannot give itself a status, an approver or another's scope."""
    try:
        domains = destinations.domains_of(memory.owners, suggestion)
    except Refusal:
        if not is_chosen:
            raise
        domains = []
    domains = [home] if (home := layout.member_of(destinations.file_in(to), layout.DOMAINS)) else domains
    is_shared = destinations.clients_of(memory.owners, suggestion) - destinations.place_of(memory, to).clients
    return {
        "title": suggestion.title,
        "status": "unverified" if approver == AUTOMATIC else "curated",
        "type": suggestion.type,
        "date": _day(suggestion),
        "domain": _one_or_many(domains),
        "tags": suggestion.items("tags"),
        "supersedes": [_reference(header) for header in older],
        "confidence": suggestion.confidence,
        "risk": suggestion.risk,
        "source": suggestion.source,
        "origin_project": None if is_shared else suggestion.get("origin_project"),
        **{name: suggestion.get(name) for name in PROVENANCE},
        "suggestion": suggestion.id,
        "approved_by": approver,
    }


def _usual_domains(owners: ScopeIndex, projects: frozenset[str], older: list[Header]) -> str | list[str]:
    """A decision or skill with no domain takes its predecessor's, or all those that its readers have."""
    inherited = {domain for header in older for domain in named(header, "domain")}
    usual = inherited or {domain for project in projects for domain in owners.project_domains.get(project, ())}
    known = owners.names["domain"]
    return _one_or_many(sorted(known[key] for key in (usual & known.keys()) or known))


def _as_decision(fields: Fields, name: str, older: list[Header]) -> Fields:
    """The newest decision wins, so it is never dated before one that it supersedes."""
    day = max([fields["date"], *(str(date_or_none(header.get("date")) or "") for header in older)])
    return {"id": name, **fields, "status": "approved", "date": day, "owner": fields["approved_by"]}


def _as_skill(fields: Fields, suggestion: Suggestion, file: str, older: list[Header]) -> Fields:
    stage = skills.stage_of(file)
    if stage == "published" and destinations.is_private(suggestion):
        raise Refusal("a private skill is not published", "Send it to 50-skills/proposed, or edit its `sensitivity`.")
    versions = [int(major) for old in older if (major := (old.get("version") or "1").split(".")[0]).isdecimal()]
    return fields | {
        "status": fields["status"] if fields["status"] == "unverified" else stage,
        "author_agent": suggestion.source,
        "version": max(versions, default=len(older)) + 1,
        "sensitivity": "private" if destinations.is_private(suggestion) else suggestion.get("sensitivity"),
        "created": fields["date"],
    }


def _core_entry(plan: Plan, path: str, text: str, consolidated: str | None) -> Written:
    data = plan.read(path) or b""
    gap = "\n" if data.rstrip().endswith(b"-->") else ""
    entry = gap + "- " + "\n".join(f"  {row}" if row else "" for row in text.split("\n"))[2:]
    data = append_text(data, entry) if consolidated is None else consolidated.encode()
    if core_memory.size(draft := lenient_text(data)) > core_memory.LIMITS[path]:
        raise CoreFull(path, draft)
    plan.write(path, data)
    return Written(path)


def _report(plan: Plan, to: str, suggestion: Suggestion) -> Written:
    name = layout.slug(suggestion.get("tool") or "")
    if not name:
        raise Refusal("a tool pattern needs the tool's name", "Edit it, and give its `tool` (--set tool=NAME).")
    is_reserved = not tool_patterns.is_ledger(f"{to}/{name}.md") or not destinations.is_plain(f"{name}.md")
    path = to if layout.is_note(to) else f"{to}/{name}{'-tool' * is_reserved}.md"
    symptom = plan_report(plan, path, suggestion, _day(suggestion))
    is_due = symptom.status == tool_patterns.ROOT_CAUSE_PENDING
    return Written(path, f"{symptom.tool} has shown this {symptom.seen} times: find its root cause." * is_due)


def _day(suggestion: Suggestion) -> str:
    """A date in the future would make a decision the newest for ever."""
    return min(date_or_none(suggestion.get("said") or suggestion.get("date")) or date.max, date.today()).isoformat()


def _reference(header: Header) -> str:
    kind = layout.kind_of(header.path)
    return decision_id(header) if kind == "decision" else skills.skill_name(header.path)


def _one_or_many(names: list[str]) -> str | list[str]:
    return names[0] if len(names) == 1 else names
