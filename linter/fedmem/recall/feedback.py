"""Logging each use of a pack, and how useful it was. Reports wait in the inbox until a review archives them."""

from contextlib import suppress
from datetime import UTC, datetime

from fedmem.actor import Actor
from fedmem.errors import FedmemError, Refusal
from fedmem.index.reader import Reader
from fedmem.vault import layout, logs
from fedmem.vault.pack_usage import MARKS, USED, flagged_packs, listed_packs, plan_pack_status
from fedmem.vault.plan import Plan
from fedmem.vault.snapshot import Snapshot
from fedmem.vault.vault import Vault

_TIME_FORMAT = "%Y-%m-%dT%H:%M:%S.%fZ"  # Marks that are made within one second must keep their order.
_USAGE_PATHS = (layout.PACKS, layout.REPORTS, layout.PACK_STATUS)


def log_use(reader: Reader, pack: str) -> None:
    """Report that a pack was loaded, if the vault can be written. Looking at the past is not a use."""
    if reader.as_of is None:
        with suppress(OSError, Refusal):
            write_report(reader, USED, pack)


def write_report(reader: Reader, action: str, pack: str) -> None:
    """Write a report to the inbox. It names no project or task, because every agent can read the inbox."""
    time = datetime.now(UTC).strftime(_TIME_FORMAT)
    event = logs.Event(time, action, {"pack": pack, "by": reader.access.actor.name})
    logs.report(reader.vault.root, "pack", event)


def is_flagged(reader: Reader, pack: str) -> bool:
    """Return whether pack-status.md lists a pack as flagged."""
    return pack in listed_packs(reader.unserved_text(layout.PACK_STATUS))


def mark_pack(reader: Reader, pack: str, mark: str) -> bool:
    """Report how useful a pack was, and return whether it is now flagged.

    A person's mark also updates and commits pack-status.md. An agent's mark gets there at the next review.
    """
    if mark not in MARKS:
        raise FedmemError(f"`{mark}` is not a mark", f"Use one of {', '.join(MARKS)}.")
    write_report(reader, mark, pack)
    usage = reader.vault.working_tree([*_USAGE_PATHS, *logs.files_on_disk(reader.vault.root, layout.PACK_USAGE_LOG)])
    if not reader.access.is_agent:
        _update_pack_status(reader.vault, reader.access.actor, usage)
    return pack in flagged_packs(usage)


def _update_pack_status(vault: Vault, actor: Actor, usage: Snapshot) -> None:
    from fedmem.policy.commit import commit_paths  # It loads the whole linter, which loading a pack does not need.

    with vault.lock():
        plan = Plan(vault.root)
        plan_pack_status(plan, usage)
        plan.apply()
        # Someone else's edit to pack-status.md must not become part of a commit that is stamped as a person's.
        if plan.paths and vault.repository and _status_was_committed(vault, usage):
            paths = [*plan.paths, *logs.reports(usage, "pack")]
            commit_paths(vault, actor, paths, "Update the status of the packs")


def _status_was_committed(vault: Vault, before: Snapshot) -> bool:
    committed = vault.commit(within=[layout.PACK_STATUS])
    return committed.ids.get(layout.PACK_STATUS) == before.ids.get(layout.PACK_STATUS)
