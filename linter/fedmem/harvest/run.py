"""`fedmem harvest`: conversations and agents' own memory files in, suggestions out."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from typing import NamedTuple

from fedmem.clients.transcripts import CLIENTS
from fedmem.clients.transcripts.model import Turn, turns
from fedmem.errors import FedmemError
from fedmem.guards.actor import current_actor, require_person
from fedmem.harvest.command_judge import CommandJudge
from fedmem.harvest.conversations import Connected, Conversation
from fedmem.harvest.intake import Intake
from fedmem.harvest.ledger import Entry, Ledger, open_ledger
from fedmem.harvest.progress import occasionally
from fedmem.harvest.report import Report
from fedmem.inbox.capture.drafts import CLASSES, Class, draft
from fedmem.inbox.capture.judge import Judge
from fedmem.inbox.propose import Draft
from fedmem.vault.dates import date_or_none
from fedmem.vault.vault import Vault

QUIET_SECONDS = 300
BATCH_CHARACTERS = 24_000


class Options(NamedTuple):
    clients: Sequence[str] = CLIENTS
    judge: str | None = None  # a command; without one, the capture patterns
    native: bool = False
    dry_run: bool = False


def harvest(vault: Vault, options: Options, say: Callable[[str], None]) -> Report:
    connected = Connected(vault)
    if is_agent := current_actor().is_agent:  # what is found is printed, and an agent may see only its own project's
        if not (project := connected.project_of(os.getcwd())):
            require_person("harvest from outside a connected repository")
        connected.projects = {key: name for key, name in connected.projects.items() if name == project}
    if not (connected.projects or options.native):
        remedy = "Run `fedmem connect --project NAME` in each repository whose conversations you want."
        raise FedmemError("no repository is connected to this vault", remedy)
    report = Report(options.dry_run, [], Counter(), Counter(), [])
    with open_ledger(vault, keep=not options.dry_run) as ledger:
        run = _Run(vault, connected, ledger, report, options)
        if options.native:
            run.take_memories(general=not is_agent)
        run.take_conversations(occasionally(say))
    return report


class _Run:
    def __init__(self, vault: Vault, connected: Connected, ledger: Ledger, report: Report, options: Options) -> None:
        self._connected, self._ledger, self._report, self._clients = connected, ledger, report, options.clients
        self._intake = Intake(vault, ledger, report)
        self._patterns = Judge(vault.config["capture"])
        self._command = CommandJudge(options.judge) if options.judge else None
        self._judged_by = "command" if options.judge else vault.config["capture"]

    def take_memories(self, *, general: bool) -> None:
        from fedmem.harvest.native import native_memories

        for (client, text, kind), project in native_memories(self._connected, self._report.skipped, general=general):
            if client in self._clients:
                self._report.counts["memories"] += 1
                self._intake.offer(draft(text, _guess(kind), source=client, project=project, model=None, origin=text))
        self._intake.flush()

    def take_conversations(self, progress: Callable[[str], None]) -> None:
        counts, skipped = self._report.counts, self._report.skipped
        due = []
        for conversation in self._connected.conversations(skipped, self._clients):
            if self._version(conversation) in self._ledger:
                counts["unchanged"] += 1
            elif abs(time.time() - conversation.transcript.written) < QUIET_SECONDS:
                counts["waiting"] += 1
            else:
                due.append(conversation)
        try:
            for done, conversation in enumerate(sorted(due, key=lambda each: each.transcript.written), 1):
                self._take(conversation, f"conversation {done:,} of {len(due):,}", progress)
        except FedmemError as error:
            self._report.faults.append(str(error))
        self._intake.flush()

    def _take(self, conversation: Conversation, place: str, progress: Callable[[str], None]) -> None:
        unreadable = self._report.skipped["unreadable"]
        for batch in _batches(turns(self._connected.messages(conversation, self._report.skipped))):
            progress(f"Reading {place}; {self._report.counts['turns']:,} turns so far")
            self._report.counts["turns"] += len(batch)
            if self._command:
                self._ask(self._command, conversation, batch)
            else:
                for turn in batch:
                    for each in self._stated(conversation, turn):
                        self._intake.offer(each)
        if self._report.skipped["unreadable"] == unreadable:  # otherwise the next run tries it again
            self._report.counts["read"] += 1
            self._intake.have_read(conversation.project, self._version(conversation))

    def _stated(self, conversation: Conversation, turn: Turn) -> list[Draft]:
        found = self._patterns(turn.person, turn.agent)
        return [_draft(text, CLASSES[kind], conversation, [turn]) for kind, text in found]

    def _ask(self, command: CommandJudge, conversation: Conversation, batch: list[Turn]) -> None:
        """A turn that was already captured from is left out: the judge would propose it again in other words."""
        entries = {turn: ("turn", conversation.project, turn.person, turn.agent) for turn in batch}
        fresh = {turn: self._stated(conversation, turn) for turn, entry in entries.items() if entry not in self._ledger}
        known = self._intake.known([each for drafts in fresh.values() for each in drafts])
        if asked := [turn for turn, drafts in fresh.items() if known.isdisjoint(each.text for each in drafts)]:
            answers, invalid = command(asked)
            self._report.counts["invalid"] += invalid
            for kind, text in answers:
                self._intake.offer(_draft(text, _guess(kind), conversation, asked))
            self._intake.have_read(conversation.project, *entries.values())
            self._intake.flush()  # an answer may have cost money

    def _version(self, conversation: Conversation) -> Entry:
        transcript = conversation.transcript
        return "transcript", transcript.key, transcript.version, conversation.project, self._judged_by


def _guess(kind: str) -> Class:
    """What a model wrote is never more than a hypothesis."""
    return Class(kind, "hypothesis", "low" if kind == "preference" else "medium")


def _draft(text: str, classed: Class, conversation: Conversation, said: Sequence[Turn]) -> Draft:
    client, project = conversation.transcript.client, conversation.project
    origin = tuple(text for turn in said for text in (turn.person, turn.agent))
    made = draft(text, classed, source=client, project=project, model=said[-1].model, origin=origin)
    day = date_or_none(said[-1].date)  # so that review can tell an old decision, perhaps since reversed, from a new one
    return made._replace(said=day.isoformat()) if day and day < date.today() else made


def _batches(said: Iterable[Turn]) -> Iterator[list[Turn]]:
    batch: list[Turn] = []
    size = 0
    for turn in said:
        if batch and size + len(turn.person) + len(turn.agent) > BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
        batch.append(turn)
        size += len(turn.person) + len(turn.agent)
    if batch:
        yield batch
