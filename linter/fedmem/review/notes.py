"""Review actions on memory that already exists: judging a note, moving a skill, and resolving a tool's symptom."""

from typing import NamedTuple

from fedmem.errors import FedmemError, Refusal
from fedmem.inbox.pending import is_id_prefix, review_log_after
from fedmem.index.usage import recall_counts
from fedmem.review import entries, ledgers, superseding
from fedmem.review.committed import CommittedVault
from fedmem.review.superseding import find_skill, plan_move
from fedmem.review.verdicts import plan_log_line
from fedmem.scan.sanitize import require_safe
from fedmem.vault import logs, skills
from fedmem.vault.disputes import Dispute, disputed_text, disputes
from fedmem.vault.logs import CONFIRMED, WRONG, Event
from fedmem.vault.plan import Plan
from fedmem.vault.tool_patterns import RESOLVED, is_ledger, symptoms_in
from fedmem.vault.trust import trust

_MAX_OFFERED = 5
_TRUST_BY_VERDICT = {CONFIRMED: "approved", WRONG: "wrong"}
_CONFIRMED_STATUS_BY_KIND = {"note": "curated", "decision": "approved", "skill": "published"}
_PREVIOUS_STAGE = {"published": "proposed", "deprecated": "published"}


class Recalled(NamedTuple):
    """A note, and how often it was recalled on this machine."""

    path: str
    recalls: int


def most_recalled(committed: CommittedVault) -> list[Recalled]:
    """Return the unverified notes that were recalled most. Recalls choose what to ask about, and never raise trust."""
    counts = recall_counts(committed.vault)
    view = committed.after(Plan(None))
    unverified = [path for path in view.facts_of(counts) if trust(view.header(path)) == "unverified"]
    unverified.sort(key=lambda path: counts[path], reverse=True)
    return [Recalled(path, recalls=counts[path]) for path in unverified[:_MAX_OFFERED]]


def judge(committed: CommittedVault, name: str, verdict: str, reason: str, plan: Plan) -> str:
    """Confirm or withdraw a note, or what a disputed suggestion added to a file. Return the file's path."""
    for dispute in disputes(committed.head):
        if is_id_prefix(name, dispute.id):
            return _settle(committed, dispute, verdict, reason, plan)
    return judge_note(committed, name, verdict, reason, plan)


def _settle(committed: CommittedVault, dispute: Dispute, verdict: str, reason: str, plan: Plan) -> str:
    if dispute.is_whole_file:
        return judge_note(committed, dispute.path, verdict, reason, plan)
    if verdict == WRONG:
        text = superseding.first_paragraph(disputed_text(committed.head, dispute))
        if is_ledger(dispute.path) or not text or not entries.with_words(entries.read_note(plan, dispute.path), text):
            remedy = f"Take it out by hand and run `fedmem save`, then `fedmem review --confirm {dispute.id}`."
            raise Refusal(f"{dispute.path} does not have it as an entry in the suggestion's own words", remedy)
        entries.plan_removal(plan, dispute.path, text)
    digest = _logged_digest(review_log_after(plan), dispute.id)
    plan_log_line(plan, verdict, note=dispute.path, id=dispute.id, by=committed.person, reason=reason, digest=digest)
    return dispute.path


def judge_note(committed: CommittedVault, name: str, verdict: str, reason: str, plan: Plan) -> str:
    """Confirm a note or mark it wrong, changing only its status. Return its path."""
    view = committed.after(plan)
    path = superseding.find_note(view, name)
    note = view.note(path)
    if not superseding.can_be_retired(path) or trust(note) not in ("approved", "unverified", "wrong"):
        raise FedmemError(f"{path} is not a current note, decision or skill", "Edit it by hand.")

    has_status = trust(note) == _TRUST_BY_VERDICT[verdict]
    if not has_status:
        status = _CONFIRMED_STATUS_BY_KIND[note.kind] if verdict == CONFIRMED else WRONG
        entries.plan_field(plan, path, "status", status)

    events = review_log_after(plan)
    suggestion_id = note.get("suggestion") or ""
    # Another clone's verdict on its suggestion may have come after the last one on the note.
    earlier = logs.group_by_field(events, "id").get(suggestion_id) or logs.group_by_field(events, "note").get(path, [])
    is_logged = bool(earlier) and earlier[-1].action == verdict
    if not has_status or not is_logged:
        digest = _logged_digest(events, suggestion_id)
        plan_log_line(plan, verdict, note=path, id=suggestion_id, by=committed.person, reason=reason, digest=digest)

    if note.kind == "skill":
        skills.refresh_index(plan, committed.head)
    return path


def _logged_digest(events: list[Event], suggestion_id: str) -> str:
    """Return the digest of the suggestion that a note came from, by which the same text is recognised again."""
    for event in events:
        if event.fields.get("id") == suggestion_id:
            return event.fields.get("digest", "")
    return ""


def move_skill(committed: CommittedVault, name: str, stage: str, reason: str, plan: Plan) -> str:
    """Publish a proposed skill, retiring those that it supersedes, or deprecate a published one. Return its path."""
    view = committed.after(plan)
    path = find_skill(view.snapshot, name, _PREVIOUS_STAGE[stage])
    if path is None:
        raise FedmemError(f"there is no {_PREVIOUS_STAGE[stage]} skill `{name}` in the committed vault")

    if stage == "published":
        header = view.header(path)
        successor = f"{skills.PUBLISHED}/{skills.skill_name(path)}.md"
        for reference in header.items("supersedes"):
            old = find_skill(view.snapshot, reference, "published")
            if old:
                predecessor = superseding.Predecessor(view.header(old))
                ownership = view.scope_index.ownership_of(header)
                superseding.plan_retirement(plan, committed.after(plan), predecessor, successor, ownership)

    new_path = plan_move(plan, committed.after(plan).snapshot, path, stage)
    skills.refresh_index(plan, committed.head)
    plan_log_line(plan, stage, note=new_path, by=committed.person, reason=reason)
    return new_path


def resolve_symptom(committed: CommittedVault, tool: str, words: str, cause: str, plan: Plan) -> str:
    """Record the root cause of the tool's open symptom that contains `words`. Return its ledger's path."""
    require_safe(cause)
    symptoms = symptoms_in(committed.after(plan).snapshot)
    resolved = ledgers.plan_resolution(plan, symptoms, tool, words, cause)
    plan_log_line(plan, RESOLVED, note=resolved.path, by=committed.person)
    return resolved.path
