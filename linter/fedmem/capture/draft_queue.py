"""Proposing drafts once each: what the harvest record holds is never proposed again."""

from collections.abc import Iterable

from fedmem.capture.cues import Statement
from fedmem.capture.harvest_report import HarvestReport
from fedmem.capture.native_memory import NativeMemory
from fedmem.capture.turn import Origin, can_propose, captured_draft, propose_under_lock
from fedmem.errors import FedmemError
from fedmem.inbox.propose import Draft, Proposed, propose_many
from fedmem.index.harvest_record import HarvestRecord, RecordKey
from fedmem.vault.vault import Vault


class DraftQueue:
    """Collects drafts by project and proposes them together. Nothing enters the record until they are proposed."""

    def __init__(self, vault: Vault, record: HarvestRecord, report: HarvestReport) -> None:
        self._vault = vault
        self._record = record
        self._report = report
        self._drafts_by_project: dict[str | None, dict[RecordKey, Draft]] = {}
        self._read_by_project: dict[str | None, list[RecordKey]] = {}

    def add(self, draft: Draft, path: str) -> None:
        """Queue a draft that comes from the file at `path`, unless it is a repeat or is unsafe to store."""
        key = _draft_key(draft)
        queued = self._drafts_by_project.setdefault(draft.origin_project, {})
        if key in queued or key in self._record:
            self._report.counts["repeated"] += 1
        elif can_propose(draft):
            queued[key] = draft
        else:
            self._report.add_left_out(draft.text, path)

    def add_memory(self, memory: NativeMemory, project: str | None) -> None:
        self.add(_memory_draft(memory, project), str(memory.path))

    def mark_read(self, project: str, keys: Iterable[RecordKey]) -> None:
        """Have these keys added to the record once the project's drafts have been proposed."""
        self._read_by_project.setdefault(project, []).extend(keys)

    def already_proposed(self, drafts: list[Draft]) -> set[str]:
        """Return the texts of those drafts that were proposed before, by a hook or by an earlier harvest."""
        drafts = [draft for draft in drafts if can_propose(draft)]
        seen = set()
        known = set()
        for draft, result in zip(drafts, self._preview(drafts), strict=True):
            # A later draft with the same text is reported as a duplicate of the first, which proves nothing.
            if draft.text in seen:
                continue
            seen.add(draft.text)
            if not result.is_new or _draft_key(draft) in self._record:
                known.add(draft.text)
        return known

    def flush(self) -> None:
        """Propose the queued drafts. A project that cannot take suggestions does not hold up the others."""
        projects = dict.fromkeys([*self._drafts_by_project, *self._read_by_project])
        for project in projects:
            drafts = self._drafts_by_project.pop(project, {})
            read_keys = self._read_by_project.pop(project, [])
            try:
                self._propose(list(drafts.values()))
            except FedmemError as error:
                self._report.errors.append(str(error))
            else:
                self._record.add([*drafts, *read_keys])

    def _propose(self, drafts: list[Draft]) -> None:
        results = self._preview(drafts) if self._report.dry_run else propose_under_lock(self._vault, drafts)
        for draft, result in zip(drafts, results, strict=True):
            if result.is_new:
                self._report.added.append((draft, result))
            else:
                self._report.counts["repeated"] += 1

    def _preview(self, drafts: list[Draft]) -> list[Proposed]:
        if not drafts:
            return []
        return propose_many(self._vault, drafts, dry_run=True)


def _draft_key(draft: Draft) -> RecordKey:
    return "suggestion", draft.origin_project, draft.text


def _memory_draft(memory: NativeMemory, project: str | None) -> Draft:
    draft = captured_draft(Statement(memory.type, memory.text), Origin(memory.agent, project), verbatim=False)
    return draft._replace(imported_from=memory.imported_from)


def propose_memories(vault: Vault, project: str, memories: Iterable[NativeMemory]) -> list[Proposed]:
    """Propose those of an agent's own memories that are new. Raises FedmemError if the project cannot take them."""
    report = HarvestReport.empty(dry_run=False)
    queue = DraftQueue(vault, HarvestRecord(vault, dry_run=False), report)
    for memory in memories:
        queue.add_memory(memory, project)
    queue.flush()
    if report.errors:
        raise FedmemError(report.errors[0])
    return [result for _, result in report.added]


def withhold_memories(vault: Vault, project: str, memories: Iterable[NativeMemory]) -> None:
    """Record memories as already proposed, so that no hook or harvest ever proposes them."""
    keys = [_draft_key(_memory_draft(memory, project)) for memory in memories]
    HarvestRecord(vault, dry_run=False).add(keys)
