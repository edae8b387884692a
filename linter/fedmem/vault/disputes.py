"""Suggestions that got different verdicts in two clones. Git merges both results, so agents are served the memory."""

from typing import NamedTuple

from fedmem.vault import core_memory, layout, logs
from fedmem.vault.snapshot import Snapshot
from fedmem.vault.suggestions import archive_path, text_of, without_bullet, wording
from fedmem.vault.trust import trust


class Dispute(NamedTuple):
    """One suggestion that was both accepted and rejected, or became two notes."""

    id: str
    path: str  # The file that it was written to.
    is_whole_file: bool  # Otherwise it was added to a file that says other things too.
    problem: str  # What happened to the suggestion, as in "was rejected, and also accepted as PATH".

    @property
    def name(self) -> str:
        """What `review --confirm` and `--wrong` take in order to settle it."""
        return self.path if self.is_whole_file else self.id


def disputes(snapshot: Snapshot) -> list[Dispute]:
    """Return the disputes that no person has settled, and whose memory is still in force."""
    log_files = logs.files_of(layout.REVIEW_LOG, snapshot.under(layout.ARCHIVE))
    log = "\n".join(snapshot.text(path) or "" for path in log_files)

    found = []
    for suggestion_id, events in logs.repeated_events(log, "id").items():
        if events[-1].action in (logs.CONFIRMED, logs.WRONG):
            continue
        accepted = [event for event in events if event.action in logs.ACCEPTING]
        paths = sorted({event.fields["to"] for event in accepted if _is_in_force(snapshot, event)})
        if paths and any(event.action == logs.REJECTED for event in events):
            problem = f"was rejected, and also accepted as {paths[0]}"
        elif len(paths) > 1:
            problem = f"became both {paths[0]} and {paths[1]}"
        else:
            continue
        is_whole_file = snapshot.note(paths[0]).get("suggestion") == suggestion_id
        found.append(Dispute(suggestion_id, paths[0], is_whole_file, problem))
    return found


def disputed_text(snapshot: Snapshot, dispute: Dispute) -> str:
    """Return the text of its note, or the suggestion's own text if it is only a part of a file."""
    if dispute.is_whole_file:
        return snapshot.note(dispute.path).body.strip()
    return _suggested_text(snapshot, dispute.id)


def summary(count: int) -> str:
    """Say that there are disputes, without naming a note."""
    if count == 1:
        return "1 suggestion got different verdicts on two machines, and agents are served it"
    return f"{count:,} suggestions got different verdicts on two machines, and agents are served them"


def _is_in_force(snapshot: Snapshot, approval: logs.Event) -> bool:
    path = approval.fields.get("to", "")
    if path not in snapshot or not layout.is_note(path):
        return False
    note = snapshot.note(path)
    if path in core_memory.LIMITS and not approval.fields.get("edited"):
        entry = without_bullet(_suggested_text(snapshot, approval.fields["id"]))
        return wording(entry) in wording(note.body)
    return trust(note) not in ("superseded", "wrong")


def _suggested_text(snapshot: Snapshot, suggestion_id: str) -> str:
    path = archive_path(suggestion_id)
    if path not in snapshot:
        return ""
    return text_of(snapshot.note(path).body)
