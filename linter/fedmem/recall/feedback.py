"""Marking how useful a pack was, and flagging one that keeps being marked bad."""

from fedmem.actor import Actor
from fedmem.errors import FedmemError
from fedmem.index.reader import Reader
from fedmem.policy.commit import commit_paths
from fedmem.recall.pack_log import write_report
from fedmem.vault import layout, logs
from fedmem.vault.pack_usage import MARKS, flagged_packs, plan_pack_status
from fedmem.vault.plan import Plan
from fedmem.vault.snapshot import Snapshot
from fedmem.vault.vault import Vault

_USAGE_PATHS = (layout.PACKS, layout.REPORTS, layout.PACK_USAGE_LOG, layout.PACK_STATUS)


def mark_pack(reader: Reader, pack: str, mark: str) -> bool:
    """Report how useful a pack was, and return whether it is now flagged.

    A person's mark also updates and commits pack-status.md. An agent's mark gets there at the next review.
    """
    if mark not in MARKS:
        raise FedmemError(f"`{mark}` is not a mark", f"Use one of {', '.join(MARKS)}.")
    write_report(reader, mark, pack)
    usage = reader.vault.working_tree(_USAGE_PATHS)
    if not reader.access.is_agent:
        _update_pack_status(reader.vault, reader.access.actor, usage)
    return pack in flagged_packs(usage)


def _update_pack_status(vault: Vault, actor: Actor, usage: Snapshot) -> None:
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
