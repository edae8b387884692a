"""Turning what a person's agents already know into suggestions, when a repository is connected."""

from collections.abc import Sequence

from fedmem.capture.conversations import ConnectedRepositories
from fedmem.capture.draft_queue import DraftQueue
from fedmem.capture.harvest_report import HarvestReport
from fedmem.capture.instruction_files import instructions
from fedmem.capture.native_memory import NativeMemory, native_memories
from fedmem.index.harvest_record import HarvestRecord
from fedmem.vault.vault import Vault


def suggest_what_is_known(vault: Vault, project: str, agents: Sequence[str]) -> HarvestReport:
    """Propose these agents' instruction files and their own memory, once each. No conversation is proposed from."""
    report = HarvestReport.empty(dry_run=False)
    memories: list[tuple[NativeMemory, str | None]] = [(each, None) for each in instructions(agents, report.skipped)]
    for memory, owner in native_memories(ConnectedRepositories(vault, project), report.skipped, general=True):
        if memory.agent in agents:
            memories.append((memory, owner))
    if memories:
        queue = DraftQueue(vault, HarvestRecord(vault, dry_run=False), report)
        for memory, owner in memories:
            queue.add_memory(memory, owner)
        queue.flush()
    return report
