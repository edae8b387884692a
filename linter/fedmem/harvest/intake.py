"""Taking what harvest finds into the inbox, and only then into the ledger, so that a run may stop anywhere."""

from fedmem.errors import FedmemError
from fedmem.harvest.ledger import Entry, Ledger
from fedmem.harvest.report import Report
from fedmem.inbox.capture.drafts import is_admissible, propose_once
from fedmem.inbox.propose import Draft, propose_many
from fedmem.vault.vault import Vault


class Intake:
    def __init__(self, vault: Vault, ledger: Ledger, report: Report) -> None:
        self._vault, self._ledger, self._report = vault, ledger, report
        self._drafts: dict[str | None, dict[Entry, Draft]] = {}  # by project
        self._read: dict[str | None, list[Entry]] = {}

    def offer(self, draft: Draft) -> None:
        entry, held = _entry(draft), self._drafts.setdefault(draft.project, {})
        if entry in held or entry in self._ledger:
            self._report.counts["repeated"] += 1
        elif is_admissible(draft):
            held[entry] = draft
        else:
            self._report.counts["unsafe"] += 1

    def have_read(self, project: str, *entries: Entry) -> None:
        self._read.setdefault(project, []).extend(entries)

    def known(self, drafts: list[Draft]) -> set[str]:
        """The texts of those drafts that the vault has been offered before."""
        safe = list(filter(is_admissible, drafts))
        results = zip(safe, propose_many(self._vault, safe, dry_run=True) if safe else (), strict=True)
        first = {draft.text: result for draft, result in reversed(list(results))}
        return {draft.text for draft in safe if not first[draft.text].is_new or _entry(draft) in self._ledger}

    def flush(self) -> None:
        """A project that cannot take suggestions does not hold up the others."""
        for project in dict.fromkeys((*self._drafts, *self._read)):
            held, read = self._drafts.pop(project, {}), self._read.pop(project, [])
            try:
                self._propose(list(held.values()))
            except FedmemError as error:
                self._report.faults.append(str(error))
            else:
                self._ledger.add(*held, *read)

    def _propose(self, drafts: list[Draft]) -> None:
        dry = self._report.dry_run and drafts
        results = propose_many(self._vault, drafts, dry_run=True) if dry else propose_once(self._vault, drafts)
        for draft, result in zip(drafts, results, strict=True):
            if result.is_new:
                self._report.added.append((draft, result))
            else:
                self._report.counts["repeated"] += 1


def _entry(draft: Draft) -> Entry:
    return "suggestion", draft.project, draft.text
