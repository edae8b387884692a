"""Planning the memory that an approved suggestion becomes: a new file, or an addition to an existing one."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from fedmem.errors import NeedsChange, Refusal
from fedmem.index.words import STOP_WORDS
from fedmem.markdown.dates import date_or_none
from fedmem.markdown.edits import append_text
from fedmem.markdown.text import lenient_text, title_from
from fedmem.review import destinations, ledgers, superseding
from fedmem.review.committed import CommittedVault
from fedmem.review.superseding import Predecessor
from fedmem.scan.sanitize import require_safe
from fedmem.vault import core_memory, layout, skills, tool_patterns
from fedmem.vault.decision_records import decision_fields, default_domains, domain_field
from fedmem.vault.decisions import decision_id
from fedmem.vault.note import Header
from fedmem.vault.plan import Plan
from fedmem.vault.scope import names_in_fields
from fedmem.vault.suggestions import MAX_CHARACTERS, Fields, Suggestion, render, short_hash, without_bullet

# The approver of a suggestion that was promoted without a person.
AUTOMATIC = "auto-promoted"

_MAX_NAME_CHARACTERS = 32
_MAX_SKILL_NAME_CHARACTERS = 48
_SUFFIX_CHARACTERS = 4


class CoreFull(NeedsChange):
    """A core memory file would pass its size limit. `draft` is the file as it would be, for a person to shorten."""

    def __init__(self, path: str, draft: str) -> None:
        super().__init__(
            "size",
            f"{path} would have {core_memory.size(draft):,} characters, past its limit of {core_memory.LIMITS[path]:,}",
            "Consolidate it first: merge its entries, or move some to notes. Or choose another destination.",
        )
        self.draft = draft


class Choice(NamedTuple):
    """What a person changed before approving a suggestion."""

    to: str | None = None
    edited: Suggestion | None = None
    consolidated: str | None = None  # The whole of a core memory file, with the new entry worked in.
    supersedes: tuple[str, ...] = ()  # References to what it replaces, besides those that it names itself.


class Written(NamedTuple):
    """The file that an approval writes, and anything that the person should be told about it."""

    path: str
    alert: str = ""
    replaces: tuple[str, ...] = ()  # Each file or entry that it retires, in words for a person.

    @property
    def remark(self) -> str:
        replaced = f"It replaces {'; '.join(self.replaces)}." if self.replaces else ""
        return f"{replaced} {self.alert}".strip()


class _NewFile(NamedTuple):
    """An approved suggestion that gets a file of its own."""

    suggestion: Suggestion
    to: str  # The file's path, or its folder.
    approver: str
    domains: list[str]
    predecessors: list[Header]


def plan_memory(
    plan: Plan,
    committed: CommittedVault,
    suggestion: Suggestion,
    choice: Choice,
    approver: str,
    retired: Sequence[Predecessor] = (),
) -> Written:
    """Plan to write a suggestion as memory, in place of `retired`. Raises Refusal if that cannot be done."""
    if not suggestion.text.strip() or len(suggestion.text) > MAX_CHARACTERS:
        raise NeedsChange("text", f"its text is empty, or past {MAX_CHARACTERS:,} characters", "Reword it.")
    require_safe(suggestion.text)

    suggestion = _as_successor(suggestion, retired)
    to = destinations.destination(committed, suggestion, choice.to, _place_of_successor(suggestion, retired))
    file = destinations.file_in(to)
    for old in retired:
        ownership = destinations.ownership_of(committed, to)
        superseding.plan_retirement(plan, committed.after(plan), old, file, ownership)
    predecessors = [old.header for old in retired if not old.entry]
    replaces = tuple(old.description for old in retired)

    is_persons_choice = bool(choice.to) and approver != AUTOMATIC
    if to in core_memory.LIMITS:
        text = destinations.as_shared_entry(committed, suggestion.text) if is_persons_choice else suggestion.text
        return _add_to_core_memory(plan, to, text, choice.consolidated)._replace(replaces=replaces)
    written = _write_file(plan, committed, suggestion, to, approver, predecessors, is_chosen=bool(choice.to))
    if is_persons_choice:
        destinations.plan_sharing(plan, committed, written.path)
    return written._replace(replaces=replaces)


def _write_file(
    plan: Plan,
    committed: CommittedVault,
    suggestion: Suggestion,
    to: str,
    approver: str,
    predecessors: list[Header],
    *,
    is_chosen: bool,
) -> Written:
    file = destinations.file_in(to)
    if tool_patterns.is_ledger(file):
        return _add_to_ledger(plan, to, suggestion)
    if to == file and layout.kind_of(file) == "note" and plan.read(file) is not None:
        return _add_to_note(plan, file, suggestion, approver)
    domains = _stated_domains(committed, suggestion, file, is_chosen=is_chosen)
    new = _NewFile(suggestion=suggestion, to=to, approver=approver, domains=domains, predecessors=predecessors)
    return _create_file(plan, committed, new)


def _as_successor(suggestion: Suggestion, retired: Sequence[Predecessor]) -> Suggestion:
    """What replaces a decision is a decision, whatever type it was suggested as."""
    if any(layout.kind_of(old.header.path) == "decision" for old in retired):
        return suggestion._replace(fields={**suggestion.fields, "type": "decision"})
    return suggestion


def _place_of_successor(suggestion: Suggestion, retired: Sequence[Predecessor]) -> str | None:
    """Return the place of what it replaces. A decision that replaces a plain note still goes among the decisions."""
    for old in retired:
        if suggestion.type != "decision" or layout.kind_of(old.header.path) == "decision":
            return old.place
    return None


def day_of(suggestion: Suggestion) -> str:
    """Return the day that it was said, but none in the future, which would make a decision the newest for ever."""
    today = date.today()
    stated = date_or_none(suggestion.get("said") or suggestion.get("date"))
    return min(stated or today, today).isoformat()


# Adding to an existing file


def _add_to_note(plan: Plan, path: str, suggestion: Suggestion, approver: str) -> Written:
    credit = f"Suggestion {suggestion.id} from {suggestion.source}, approved by {approver}."
    credit = " ".join(credit.split())
    plan.write(path, append_text(plan.read(path) or b"", f"\n{suggestion.text}\n\n*{credit}*"))
    return Written(path)


def _add_to_core_memory(plan: Plan, path: str, text: str, consolidated: str | None) -> Written:
    data = plan.read(path) or b""
    if consolidated is not None:
        data = consolidated.encode()
    elif data.rstrip().endswith(b"-->"):  # The first entry is set apart from the file's opening comment.
        data = append_text(data, "\n" + _list_item(text))
    else:
        data = append_text(data, _list_item(text))

    draft = lenient_text(data)
    if core_memory.size(draft) > core_memory.LIMITS[path]:
        raise CoreFull(path, draft)
    plan.write(path, data)
    return Written(path)


def _list_item(text: str) -> str:
    first, *rest = without_bullet(text).split("\n")
    indented = [f"  {line}" if line else "" for line in rest]
    return "\n".join([f"- {first}", *indented])


def _add_to_ledger(plan: Plan, to: str, suggestion: Suggestion) -> Written:
    symptom = ledgers.plan_report(plan, _ledger_path(to, suggestion), suggestion, day_of(suggestion))
    if symptom.status != tool_patterns.ROOT_CAUSE_PENDING:
        return Written(symptom.path)
    return Written(symptom.path, alert=f"{symptom.tool} has shown this {symptom.seen} times: find its root cause.")


def _ledger_path(to: str, suggestion: Suggestion) -> str:
    name = layout.slug(suggestion.get("tool") or "")
    if not name:
        raise NeedsChange("tool", "a tool pattern needs the tool's name", "Say which tool it is about.")
    if layout.is_note(to):
        return to
    path = f"{to}/{name}.md"
    if tool_patterns.is_ledger(path) and destinations.is_allowed_name(f"{name}.md"):
        return path
    return f"{to}/{name}-tool.md"  # A name such as gemini.md or readme.md would be read as something else.


# Creating a file


def _create_file(plan: Plan, committed: CommittedVault, new: _NewFile) -> Written:
    suggestion = new.suggestion
    file = destinations.file_in(new.to)
    kind = layout.kind_of(file)
    fields = _note_fields(new, kind)
    name = layout.stem(file) if new.to == file else _new_name(plan, new, kind, fields)

    domains = new.domains
    if kind != "note" and not domains:
        domains = _fallback_domains(committed, new)
        fields["domain"] = domain_field(domains)
    if kind == "decision":
        fields = _as_decision(fields, new, name, domains)
    elif kind == "skill":
        fields = _as_skill(committed, fields, new)
        # Agents and people call a skill by its name, so it goes without a suffix where it can.
        short_name = layout.slug(suggestion.title, _MAX_SKILL_NAME_CHARACTERS) or kind
        if new.predecessors:
            short_name = skills.skill_name(new.predecessors[0].path)
        if new.approver != AUTOMATIC and _is_free_skill_name(plan, new.to, short_name):
            name = short_name

    path = file if new.to == file else f"{new.to}/{name}.md"
    plan.create(path, render(fields, suggestion.text))
    if kind == "skill":
        skills.refresh_index(plan, committed.head)
    return Written(path)


def _new_name(plan: Plan, new: _NewFile, kind: str, fields: Fields) -> str:
    """Return the title's first few words, and a suffix that keeps apart the notes that two clones write meanwhile."""
    suggestion = new.suggestion
    words = layout.slug(suggestion.title, 2 * _MAX_NAME_CHARACTERS).split("-")
    while len(words) > 1 and words[0] in ("a", "an", "the", "we"):
        words.pop(0)
    short_words = layout.slug(" ".join(words), _MAX_NAME_CHARACTERS).split("-")
    while 1 < len(short_words) < len(words) and short_words[-1] in STOP_WORDS:
        short_words.pop()
    stem = "-".join(short_words) or kind

    suffix = short_hash(repr(fields), suggestion.text)
    name = f"{stem}-{suffix[:_SUFFIX_CHARACTERS]}"
    return name if plan.read(f"{new.to}/{name}.md") is None else f"{stem}-{suffix}"


def _note_fields(new: _NewFile, kind: str) -> Fields:
    """Return the only fields that reach a note. A suggestion cannot give itself a status, an approver or a scope.

    Its other fields, such as the model and the machine, stay in the archive under the id in `suggestion`.
    """
    suggestion = new.suggestion
    # A decision's `supersedes` may name only decisions.
    named = [old for old in new.predecessors if kind != "decision" or layout.kind_of(old.path) == kind]
    # A copy of the first line would go stale when a person rewords the note. A skill's title is its name.
    needs_title = kind == "skill" or suggestion.title != title_from(suggestion.text)
    return {
        "title": suggestion.title if needs_title else None,
        "status": "unverified" if new.approver == AUTOMATIC else "curated",
        "type": suggestion.type,
        "date": day_of(suggestion),
        "domain": domain_field(new.domains),
        "tags": suggestion.items("tags"),
        "supersedes": [_reference_to(old) for old in named],
        "source": suggestion.source,
        "suggestion": suggestion.id,
        "approved_by": new.approver,
    }


def _reference_to(header: Header) -> str:
    if layout.kind_of(header.path) == "decision":
        return decision_id(header)
    return skills.skill_name(header.path)


def _stated_domains(committed: CommittedVault, suggestion: Suggestion, file: str, *, is_chosen: bool) -> list[str]:
    """Return the domain whose folder the file is in, or else those that the suggestion names.

    An unknown domain is refused, unless a person chose the destination.
    """
    try:
        domains = destinations.domains_of(committed.scope_index, suggestion)
    except Refusal:
        if not is_chosen:
            raise
        domains = []
    folder_domain = layout.member_of(file, layout.DOMAINS)
    return [folder_domain] if folder_domain else domains


def _fallback_domains(committed: CommittedVault, new: _NewFile) -> list[str]:
    """Return the domains for a decision or skill that names none."""
    inherited = []
    for old in new.predecessors:
        inherited += names_in_fields(old, "domain")
    projects = destinations.ownership_of(committed, new.to).projects
    return default_domains(committed.scope_index, projects, inherited) or committed.scope_index.folder_names("domain")


def _as_decision(fields: Fields, new: _NewFile, name: str, domains: list[str]) -> Fields:
    # The newest decision wins, so it is never dated before one that it supersedes.
    day = fields["date"]
    for old in new.predecessors:
        old_day = date_or_none(old.get("date"))
        if old_day:
            day = max(day, old_day.isoformat())
    required = decision_fields(
        name, day=day, status="approved", domains=domains, owner=new.approver, supersedes=fields["supersedes"]
    )
    return {"id": name, **fields, **required}  # The id is named twice so that it comes first.


def _as_skill(committed: CommittedVault, fields: Fields, new: _NewFile) -> Fields:
    stage = skills.stage_of(destinations.file_in(new.to))
    is_private = destinations.is_private(new.suggestion)
    if stage == "published" and is_private:
        raise Refusal("a private skill is not published", "Send it to 50-skills/proposed, or edit its `sensitivity`.")
    own_clients = destinations.clients_of(committed.scope_index, new.suggestion)
    leaves_its_client = not own_clients <= destinations.ownership_of(committed, new.to).clients
    return {
        **fields,
        # A skill that other clients can read must not name the project that it came from.
        "origin_project": None if leaves_its_client else new.suggestion.get("origin_project"),
        "status": "unverified" if new.approver == AUTOMATIC else stage,
        "confidence": new.suggestion.confidence,
        "risk": new.suggestion.risk,
        "author_agent": new.suggestion.source,
        "version": _next_version(new.predecessors),
        "sensitivity": "private" if is_private else new.suggestion.get("sensitivity"),
        "created": fields["date"],
    }


def _next_version(predecessors: list[Header]) -> int:
    versions = []
    for old in predecessors:
        major = (old.get("version") or "1").partition(".")[0]
        if major.isdecimal():
            versions.append(int(major))
    return max(versions, default=len(predecessors)) + 1


def _is_free_skill_name(plan: Plan, folder: str, name: str) -> bool:
    path = f"{folder}/{name}.md"
    if not destinations.is_allowed_name(path) or layout.kind_of(path) != "skill":
        return False  # A skill called `Agents` or `Readme` would be read as something else.
    return plan.read(path) is None and plan.read(f"{folder}/{name}/SKILL.md") is None
