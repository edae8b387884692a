"""Logging each use of a pack, and how it went. Reports wait in the inbox until review folds them into the archive."""

from contextlib import suppress
from datetime import UTC, datetime

from fedmem.errors import FedmemError, Refusal
from fedmem.index.reader import Reader
from fedmem.vault import layout, logs
from fedmem.vault.pack_usage import MARKS, USED, flagged_packs, listed_packs, plan_pack_status
from fedmem.vault.plan import Plan
from fedmem.vault.snapshot import Snapshot
from fedmem.vault.vault import Vault

_RECORDS = (layout.PACKS, layout.REPORTS, layout.PACK_USAGE_LOG, layout.PACK_STATUS)


def log_use(reader: Reader, pack: str) -> None:
    """A vault that cannot be written is still read, and looking at the past is not a use."""
    if reader.as_of is None:
        with suppress(OSError, Refusal):
            _report(reader, USED, pack)


def mark_use(reader: Reader, pack: str, mark: str) -> bool:
    """Report how a pack served, and return whether it is now flagged.

    A person's mark also updates and commits pack-status.md. An agent's gets there at the next review.
    """
    if mark not in MARKS:
        raise FedmemError(f"a mark is one of {', '.join(MARKS)}")
    vault = reader.vault
    _report(reader, mark, pack)
    records = vault.working_tree(_RECORDS)
    if not reader.agent:
        from fedmem.policy.commit import commit_paths

        with vault.lock():
            plan = Plan(vault.root)
            plan_pack_status(plan, records)
            plan.apply()
            if plan.paths and vault.repository and _was_committed(vault, records):
                commit_paths(
                    vault,
                    reader.access.actor,
                    [*plan.paths, *logs.reports(records, "pack")],
                    "Update the status of the packs",
                )
    return pack in flagged_packs(records)


def is_flagged(reader: Reader, pack: str) -> bool:
    return pack in listed_packs(reader.record(layout.PACK_STATUS))


def _was_committed(vault: Vault, before: Snapshot) -> bool:
    """Someone else's edit to pack-status.md must not ride along in a commit stamped as a person's."""
    return vault.commit(within=[layout.PACK_STATUS]).ids.get(layout.PACK_STATUS) == before.ids.get(layout.PACK_STATUS)


def _report(reader: Reader, action: str, pack: str) -> None:
    """It names no project or task: every agent can read the inbox."""
    time = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")  # marks within one second must keep their order
    by = reader.access.actor.name
    logs.report(reader.vault.root, "pack", logs.Event(time, action, {"pack": pack, "by": by}))
