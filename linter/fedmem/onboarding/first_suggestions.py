"""Turning what a person's agents already know into suggestions, when a repository is connected."""

from collections.abc import Sequence

from fedmem.capture.conversations import ConnectedRepositories
from fedmem.capture.draft_queue import DraftQueue, memory_draft
from fedmem.capture.harvest_report import HarvestReport
from fedmem.capture.instruction_files import instructions
from fedmem.capture.native_memory import native_memories
from fedmem.index.harvest_record import HarvestRecord
from fedmem.vault.vault import Vault


def suggest_what_is_known(vault: Vault, project: str, agents: Sequence[str]) -> HarvestReport:
    """Propose these agents' instruction files and their own memory, once each. No conversation is proposed from."""
    report = HarvestReport.empty(dry_run=False)
    memories = [(memory, None) for memory in instructions(agents, report.skipped)]
    own_memories = native_memories(ConnectedRepositories(vault, project), report.skipped, general=True)
    drafts = [memory_draft(memory, owner) for memory, owner in [*memories, *own_memories] if memory.agent in agents]
    if drafts:
        queue = DraftQueue(vault, HarvestRecord(vault, dry_run=False), report)
        for draft in drafts:
            queue.add(draft)
        queue.flush()
    return report
