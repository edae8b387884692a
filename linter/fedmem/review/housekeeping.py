"""What every sitting does first. None of it needs a decision."""

from collections.abc import Callable
from functools import partial

from fedmem.errors import FedmemError
from fedmem.inbox import drop_box
from fedmem.inbox.files import is_leftover, read_files, readable
from fedmem.markdown.edits import append_text
from fedmem.review import approval
from fedmem.review.session import ReviewSession
from fedmem.review.verdicts import plan_archive
from fedmem.scan.hidden import find_hidden
from fedmem.vault import layout, logs, skills
from fedmem.vault.pack_usage import plan_pack_status
from fedmem.vault.plan import Plan
from fedmem.vault.snapshot import Overlay, Snapshot
from fedmem.vault.suggestions import Suggestion, path_for, short_hash
from fedmem.vault.tool_patterns import symptoms_in


def run_housekeeping(desk: ReviewSession) -> list[str]:
    """Returns why any was left undone. One that is refused holds up no other."""
    inbox = desk.vault.working_tree([layout.INBOX])
    chores: list[Callable[[Plan], None]] = [
        partial(_one_file_each, desk, inbox),
        *(partial(_fold_reports, inbox, kind) for kind in logs.REPORTED),
        partial(_refresh_pack_status, desk),
        partial(_refresh_index, desk),
        lambda plan: approval.plan_recount(plan, symptoms_in(desk.memory.after(plan).snapshot)),
    ]
    undone = []
    for chore in chores:
        try:
            desk.do(chore)
        except FedmemError as error:
            undone.append(str(error))
    desk.save()
    return undone


def _one_file_each(desk: ReviewSession, inbox: Snapshot, plan: Plan) -> None:
    """A file that holds several entries becomes a file for each, so that each gets a verdict of its own."""
    by_path: dict[str, list[Suggestion]] = {}
    for each in read_files(desk.vault, inbox):
        by_path.setdefault(each.path, []).append(each)
    for path, entries in by_path.items():
        if len(entries) > 1:
            for each in entries:
                plan.write(path_for(each.id), drop_box.file_for(each))
            name = "split-" + short_hash(*(each.id for each in entries))
            plan.write(f"{layout.ARCHIVED_INBOX}/{name}.md", None)  # the same file, if it was split before
            plan_archive(plan, path, name)
        elif is_leftover(desk.vault, entries[0]):
            plan.write(path, None)


def _fold_reports(inbox: Snapshot, kind: str, plan: Plan) -> None:
    """A report stays in the inbox unless every line of it is an event."""
    lines = []
    for path in filter(inbox.is_file, logs.reports(inbox, kind)):
        text = readable(plan.read(path) or b"")[0] if inbox.text(path) else ""
        events = logs.parse_events(text)
        if events and len(events) == len(text.strip().split("\n")) and not find_hidden(text):
            lines += text.strip().split("\n")
            plan.write(path, None)
    if lines:
        log = plan.read(logs.REPORTED[kind]) or b""
        known = set(log.decode(errors="replace").splitlines())
        if fresh := sorted(set(lines) - known):
            plan.write(logs.REPORTED[kind], append_text(log, "\n".join(fresh)))


def _refresh_pack_status(desk: ReviewSession, plan: Plan) -> None:
    plan_pack_status(plan, Overlay(desk.memory.head, {edit.path: edit.after for edit in plan.edits}))


def _refresh_index(desk: ReviewSession, plan: Plan) -> None:
    """A merge may have left it behind. An index that a person keeps by hand has no markers, and is left alone."""
    if skills.index_span(desk.memory.head.text(layout.SKILL_INDEX) or ""):
        skills.refresh_index(plan, desk.memory.head)
