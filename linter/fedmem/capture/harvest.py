"""`fedmem harvest`: reading past conversations and agents' own memory files, and proposing what they hold."""

import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import date
from typing import NamedTuple

from fedmem.access import Access
from fedmem.agents.records import Skipped
from fedmem.agents.transcripts import AGENTS_WITH_TRANSCRIPTS, Turn, turns
from fedmem.capture.command_judge import CommandJudge
from fedmem.capture.conversations import Connected, Conversation, occasionally
from fedmem.capture.cue_judge import CueJudge
from fedmem.capture.turn import CLASSES, Class, captured_draft, is_admissible, propose_once
from fedmem.errors import FedmemError
from fedmem.inbox.propose import Draft, Proposed, propose_many
from fedmem.markdown.dates import date_or_none
from fedmem.scan.sanitize import sanitize
from fedmem.vault.cache import digest
from fedmem.vault.vault import Vault

_COUNTS = {
    "read": "Conversations read",
    "turns": "Turns in them",
    "unchanged": "Conversations unchanged since the last harvest",
    "waiting": "Conversations that wait, written in the last five minutes",
    "memories": "Entries of agents' own memory",
    "repeated": "Left out as proposed before",
    "unsafe": "Left out for a secret, hidden text or length",
    "invalid": "Answers of the judge that were not valid",
    "cut_off": "Records skipped as cut off",
    "unknown": "Records skipped as unknown",
    "too_large": "Records skipped as too large",
    "unreadable": "Files that could not be read",
}
_SHOWN_CHARACTERS = 160


class HarvestReport(NamedTuple):
    dry_run: bool
    added: list[tuple[Draft, Proposed]]
    counts: Counter[str]
    skipped: Skipped
    faults: list[str]

    @property
    def figures(self) -> dict[str, int]:
        found = dict((*self.counts.items(), *self.skipped.items()))
        return {name: found.get(name, 0) for name in _COUNTS}

    def data(self) -> dict[str, object]:
        fields = ("type", "confidence", "risk", "project", "source", "said")
        suggestions = [
            {name: None if self.dry_run else getattr(result, name) for name in ("id", "path")}
            | {name: getattr(draft, name) for name in fields}
            | {"text": sanitize(draft.text), "quarantined": result.outcome == "quarantined"}
            for draft, result in self.added
        ]
        return {"dry_run": self.dry_run, "suggestions": suggestions, "counts": self.figures}

    def text(self) -> str:
        rows = [_row(draft, result) for draft, result in self.added]
        rows += [""] if rows else []
        rows += [f"{_COUNTS[name]}: {count:,}" for name, count in self.figures.items() if count or name == "read"]
        if not self.added:
            return "\n".join([*rows, "Nothing new to propose."])
        count = f"{len(self.added):,} suggestion{'s' if len(self.added) > 1 else ''}"
        last = (
            f"Would propose {count}; nothing was written."
            if self.dry_run
            else f"Proposed {count}. Next: `fedmem review`."
        )
        return "\n".join([*rows, last])


def _row(draft: Draft, result: Proposed) -> str:
    text = " ".join(sanitize(draft.text).split())
    shown = text if len(text) <= _SHOWN_CHARACTERS else text[: _SHOWN_CHARACTERS - 1] + "…"
    held = ", quarantined" if result.outcome == "quarantined" else ""
    return f"{draft.type} ({sanitize(draft.project or 'no project')}, {draft.source}{held}): {shown}"


Entry = tuple[object, ...]


class Ledger:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def __contains__(self, entry: Entry) -> bool:
        return bool(self._database.execute("SELECT 1 FROM taken WHERE hash = ?", (_hash(entry),)).fetchone())

    def add(self, *entries: Entry) -> None:
        with self._database:
            self._database.executemany("REPLACE INTO taken VALUES (?)", [(_hash(entry),) for entry in entries])


@contextmanager
def open_ledger(vault: Vault, *, keep: bool) -> Iterator[Ledger]:
    """Without `keep`, it is a copy in memory."""
    file = vault.state_dir / "harvest.sqlite"
    try:
        if keep:
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(file if keep else ":memory:", timeout=60)) as database:
            if not keep and file.exists():
                with closing(sqlite3.connect(file)) as kept:
                    kept.backup(database)
            database.executescript(
                "PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS taken (hash PRIMARY KEY) WITHOUT ROWID"
            )
            yield Ledger(database)
    except sqlite3.Error as error:
        is_damaged = not isinstance(error, sqlite3.OperationalError)
        remedy = f"Delete {file} and run it again." if is_damaged else f"Check that {file} can be written."
        raise FedmemError(f"the harvest ledger cannot be used: {error}", remedy) from None


def _hash(entry: Entry) -> bytes:
    return bytes.fromhex(digest(entry))[:16]


class Intake:
    def __init__(self, vault: Vault, ledger: Ledger, report: HarvestReport) -> None:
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


QUIET_SECONDS = 300
BATCH_CHARACTERS = 24_000


class Options(NamedTuple):
    clients: Sequence[str] = AGENTS_WITH_TRANSCRIPTS
    judge: str | None = None  # a command; without one, the capture patterns
    native: bool = False
    dry_run: bool = False


def harvest(vault: Vault, access: Access, options: Options, say: Callable[[str], None]) -> HarvestReport:
    connected = Connected(vault)
    if project := access.only_project(vault.root, "harvest"):
        connected.projects = {key: name for key, name in connected.projects.items() if name == project}
    if not (connected.projects or options.native):
        remedy = "Run `fedmem connect --project NAME` in each repository whose conversations you want."
        raise FedmemError("no repository is connected to this vault", remedy)
    report = HarvestReport(options.dry_run, [], Counter(), Counter(), [])
    with open_ledger(vault, keep=not options.dry_run) as ledger:
        run = _Run(vault, connected, ledger, report, options)
        if options.native:
            run.take_memories(general=project is None)
        run.take_conversations(occasionally(say))
    return report


class _Run:
    def __init__(
        self, vault: Vault, connected: Connected, ledger: Ledger, report: HarvestReport, options: Options
    ) -> None:
        self._connected, self._ledger, self._report, self._clients = connected, ledger, report, options.clients
        self._intake = Intake(vault, ledger, report)
        self._patterns = CueJudge(vault.config.capture)
        self._command = CommandJudge(options.judge) if options.judge else None
        self._judged_by = "command" if options.judge else vault.config.capture

    def take_memories(self, *, general: bool) -> None:
        from fedmem.capture.native_memory import native_memories

        for (client, text, kind), project in native_memories(self._connected, self._report.skipped, general=general):
            if client in self._clients:
                self._report.counts["memories"] += 1
                self._intake.offer(
                    captured_draft(text, _guess(kind), source=client, project=project, model=None, origin=text)
                )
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
    made = captured_draft(text, classed, source=client, project=project, model=said[-1].model, origin=origin)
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
