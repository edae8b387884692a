"""A person's word on memory that is already there. Recalls only choose what to ask about: they never raise trust."""

from typing import NamedTuple

from fedmem.errors import FedmemError
from fedmem.inbox.files import readable
from fedmem.index.usage import recall_counts
from fedmem.review import approval, superseding, verdicts
from fedmem.review.committed import CommittedVault
from fedmem.review.superseding import find_skill, plan_move
from fedmem.scan.sanitize import require_safe
from fedmem.vault import layout, logs, skills
from fedmem.vault.logs import CONFIRMED, WRONG, parse_events
from fedmem.vault.note import set_field
from fedmem.vault.plan import Plan
from fedmem.vault.tool_patterns import RESOLVED, symptoms_in
from fedmem.vault.trust import trust

_OFFERED = 5
_CONFIRMED_STATUS = {"note": "curated", "decision": "approved", "skill": "published"}
_STAGE_BEFORE = {"published": "proposed", "deprecated": "published"}


class Recalled(NamedTuple):
    path: str
    recalls: int


def most_recalled(memory: CommittedVault) -> list[Recalled]:
    """The unverified notes that were recalled most on this machine."""
    counts, view = recall_counts(memory.vault), memory.after(Plan(None))
    unverified = [path for path in view.facts_of(counts) if trust(view.header(path)) == "unverified"]
    return [Recalled(path, counts[path]) for path in sorted(unverified, key=lambda path: -counts[path])[:_OFFERED]]


def judge_note(memory: CommittedVault, name: str, verdict: str, reason: str, plan: Plan) -> str:
    """Confirm a note, or mark it wrong, changing only its status. Returns its path."""
    view = memory.after(plan)
    path = superseding.note_named(view, name)
    note = view.note(path)
    if not superseding.is_replaceable(path) or trust(note) not in ("approved", "unverified", "wrong"):
        raise FedmemError(f"{path} is not a current note, decision or skill", "Edit it by hand.")
    events = parse_events(readable(plan.read(layout.REVIEW_LOG) or b"")[0])
    said = logs.grouped(events, "note").get(path, [])
    is_so = trust(note) == ("approved" if verdict == CONFIRMED else "wrong")
    if not is_so:
        status = _CONFIRMED_STATUS[note.kind] if verdict == CONFIRMED else WRONG
        plan.write(path, set_field(path, plan.read(path) or b"", "status", status))
    if not (is_so and said and said[-1].action == verdict):
        origin = note.get("suggestion") or ""
        digest = next((each.fields.get("digest", "") for each in events if each.fields.get("id") == origin), "")
        verdicts.log(plan, verdict, note=path, id=origin, by=memory.person, reason=reason, digest=digest)
    if note.kind == "skill":
        skills.refresh_index(plan, memory.head)
    return path


def move_skill(memory: CommittedVault, name: str, stage: str, plan: Plan) -> str:
    """Publish a proposed skill, retiring those that it supersedes, or deprecate a published one."""
    view = memory.after(plan)
    path = find_skill(view.snapshot, name, _STAGE_BEFORE[stage])
    if path is None:
        raise FedmemError(f"there is no {_STAGE_BEFORE[stage]} skill `{name}` in the committed vault")
    header = view.header(path)
    for reference in header.items("supersedes") if stage == "published" else ():
        if old := find_skill(view.snapshot, reference, stage):
            successor = f"{skills.PUBLISHED}/{skills.skill_name(path)}.md"
            superseding.plan_retirement(plan, memory.after(plan), old, successor, view.owners.place(header))
    moved = plan_move(plan, memory.after(plan).snapshot, path, stage)
    skills.refresh_index(plan, memory.head)
    verdicts.log(plan, stage, note=moved, by=memory.person)
    return moved


def resolve_symptom(memory: CommittedVault, tool: str, part: str, cause: str, plan: Plan) -> str:
    require_safe(cause)
    closed = approval.plan_resolution(plan, symptoms_in(memory.after(plan).snapshot), tool, part, cause)
    verdicts.log(plan, RESOLVED, note=closed.path, by=memory.person)
    return closed.path
