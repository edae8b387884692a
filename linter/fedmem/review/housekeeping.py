"""The tidying that every review does first. None of it needs a person's decision."""

import re
from collections.abc import Callable
from functools import partial

from fedmem.errors import FedmemError
from fedmem.inbox import drop_box
from fedmem.inbox.files import decode, is_leftover, read_files, remove_prompts_from_reports
from fedmem.markdown.edits import append_text
from fedmem.review import ledgers
from fedmem.review.committed import CommittedVault
from fedmem.review.transaction import Transaction
from fedmem.review.verdicts import plan_archive
from fedmem.scan.hidden import find_hidden
from fedmem.scan.secrets import redact
from fedmem.vault import layout, logs, skills
from fedmem.vault.pack_usage import plan_pack_status
from fedmem.vault.plan import Plan
from fedmem.vault.snapshot import Overlay, Snapshot
from fedmem.vault.suggestions import Suggestion, archive_path, path_for, short_hash
from fedmem.vault.tool_patterns import symptoms_in
from fedmem.vault.vault import Vault

# Two clones must cut a log at the same lines, or their parts would differ. So these sizes must not change.
_MAX_LOG_BYTES = 1024 * 1024
_PART_BYTES = _MAX_LOG_BYTES // 2


def run_housekeeping(transaction: Transaction) -> list[str]:
    """Run each task, and return the messages of those that were refused. A refusal does not hold up the others."""
    committed = transaction.committed
    remove_prompts_from_reports(transaction.vault)
    inbox = transaction.vault.working_tree([layout.INBOX])
    tasks: list[Callable[[Plan], None]] = [partial(_tidy_inbox_files, transaction.vault, inbox)]
    for kind in logs.REPORTED:
        tasks.append(partial(_move_reports_to_log, inbox, kind))
    for log in logs.ALL:
        tasks.append(partial(_rotate_log, transaction.vault, log))
    tasks.append(partial(_refresh_pack_status, committed))
    tasks.append(partial(_refresh_skill_index, committed))
    tasks.append(partial(_recount_ledgers, committed))

    problems = []
    for task in tasks:
        try:
            transaction.add(task)
        except FedmemError as error:
            problems.append(str(error))
    transaction.save()
    return problems


def _tidy_inbox_files(vault: Vault, inbox: Snapshot, plan: Plan) -> None:
    """Split the files that hold several suggestions, and delete those that are already in the archive."""
    by_path: dict[str, list[Suggestion]] = {}
    for suggestion in read_files(vault, inbox):
        by_path.setdefault(suggestion.path, []).append(suggestion)
    for path, suggestions in by_path.items():
        if len(suggestions) > 1:
            _split_file(plan, path, suggestions)
        elif is_leftover(vault, suggestions[0]):
            plan.write(path, None)


def _split_file(plan: Plan, path: str, suggestions: list[Suggestion]) -> None:
    """Give each suggestion a file, so that each can get a verdict of its own, and archive the original."""
    for suggestion in suggestions:
        plan.write(path_for(suggestion.id), drop_box.file_for(suggestion))
    ids = [suggestion.id for suggestion in suggestions]
    name = f"split-{short_hash(*ids)}"
    plan.write(archive_path(name), None)  # The archive already has it if the same file was split before.
    plan_archive(plan, path, name)


def _move_reports_to_log(inbox: Snapshot, kind: str, plan: Plan) -> None:
    """Append the lines of the inbox's pack or session reports to their log, and delete the reports."""
    reported = set()
    for path in logs.reports(inbox, kind):
        if not inbox.is_file(path) or not inbox.text(path):
            continue
        text = decode(plan.read(path) or b"").text
        lines = text.strip().split("\n")
        # A report stays in the inbox unless every line of it is an event.
        if len(logs.parse_events(text)) == len(lines) and not find_hidden(text):
            reported.update(lines)
            plan.write(path, None)
    if not reported:
        return

    log_path = logs.REPORTED[kind]
    log = plan.read(log_path) or b""
    new_lines = reported - set(log.decode(errors="replace").splitlines())
    if new_lines:
        plan.write(log_path, append_text(log, "\n".join(sorted(new_lines))))


def _rotate_log(vault: Vault, log: str, plan: Plan) -> None:
    """Move a large log's oldest lines to numbered parts.

    Only the start of the log is moved, which every clone has. So two clones that both do this write the same parts,
    and the change is far from the end, where another clone may be appending.
    """
    data = plan.read(log) or b""
    if len(data) <= _MAX_LOG_BYTES:
        return
    first_event = re.search(rb"(?m)^- ", data[:_PART_BYTES])
    heading = data[: first_event.start()] if first_event else b""
    existing = logs.files_of(log, [*logs.files_on_disk(vault.root, log), *plan.paths])
    number = max((logs.part_number(log, path) or 0 for path in existing), default=0)

    start = len(heading)
    while len(heading) + len(data) - start > _MAX_LOG_BYTES:
        end = data.find(b"\n", start + _PART_BYTES) + 1 or len(data)
        number += 1
        # A part is a new file, so whatever the scanner now takes for a secret would stop its commit.
        text = redact(data[start:end].decode(errors="backslashreplace"))
        plan.create(logs.part_path(log, number), text.encode())
        start = end
    plan.write(log, heading + data[start:])


def _refresh_pack_status(committed: CommittedVault, plan: Plan) -> None:
    changes = {edit.path: edit.after for edit in plan.edits}
    plan_pack_status(plan, Overlay(committed.head, changes))


def _refresh_skill_index(committed: CommittedVault, plan: Plan) -> None:
    """A merge may have left the index out of date. One that a person keeps by hand has no markers and is left alone."""
    if skills.index_span(committed.head.text(layout.SKILL_INDEX) or ""):
        skills.refresh_index(plan, committed.head)


def _recount_ledgers(committed: CommittedVault, plan: Plan) -> None:
    ledgers.plan_recount(plan, symptoms_in(committed.after(plan).snapshot))
