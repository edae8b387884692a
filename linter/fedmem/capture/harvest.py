"""`fedmem harvest`: reading past conversations and agents' own memory files, and proposing what they hold."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from typing import NamedTuple

from fedmem.access import Access
from fedmem.agents.records import Skipped
from fedmem.agents.transcripts import AGENTS_WITH_TRANSCRIPTS, Turn, turns
from fedmem.capture import privacy
from fedmem.capture.command_judge import CommandJudge
from fedmem.capture.conversations import ConnectedRepositories, Conversation, throttled_progress
from fedmem.capture.cues import Statement, find_statements
from fedmem.capture.harvest_record import HarvestRecord, RecordKey
from fedmem.capture.native_memory import native_memories
from fedmem.capture.turn import Origin, can_propose, captured_draft, propose_under_lock
from fedmem.errors import FedmemError
from fedmem.inbox.propose import Draft, Proposed, propose_many
from fedmem.markdown.dates import date_or_none
from fedmem.output import plural
from fedmem.scan.sanitize import one_line
from fedmem.vault.vault import Vault

QUIET_SECONDS = 300  # A transcript that was written more recently may still be in use, so it is left for later.
MAX_BATCH_CHARACTERS = 24_000  # The most text that a judge is given at once, unless a single turn is longer.

_MAX_SHOWN_CHARACTERS = 160
# The keys are those of `counts` in the JSON output.
_COUNT_LABELS = {
    "read": "Conversations read",
    "turns": "Turns in them",
    "unchanged": "Conversations unchanged since the last harvest",
    "waiting": "Conversations left for later, as they changed in the last five minutes",
    "scripted": "Conversations left out, as a script ran them",
    "memories": "Entries of agents' own memory",
    "repeated": "Left out as proposed before",
    "unsafe": "Left out for a secret, hidden text or length",
    "invalid": "Invalid answers from the judge",
    "cut_off": "Records skipped as cut off",
    "unknown": "Records skipped as unknown",
    "too_large": "Records skipped as too large",
    "unreadable": "Files that could not be read",
}


class Options(NamedTuple):
    """What to harvest, and how."""

    agents: Sequence[str] = AGENTS_WITH_TRANSCRIPTS
    judge: str | None = None  # A command that picks out what to keep. Without one, the cue phrases do.
    native: bool = False  # Whether to read the agents' own memory files too.
    dry_run: bool = False


class HarvestReport(NamedTuple):
    """What one harvest did. The lists and counters are filled in as it runs."""

    dry_run: bool
    added: list[tuple[Draft, Proposed]]
    counts: Counter[str]
    skipped: Skipped
    errors: list[str]  # The messages of the errors that stopped part of the harvest.

    @property
    def stats(self) -> dict[str, int]:
        """Every count by its name, including those that are zero."""
        totals = dict.fromkeys(_COUNT_LABELS, 0)
        totals.update(self.counts.items())
        totals.update(self.skipped.items())
        return totals

    def data(self) -> dict[str, object]:
        """Return the report for `--format json`."""
        suggestions = []
        for draft, result in self.added:
            suggestion = {
                "id": None if self.dry_run else result.id,
                "path": None if self.dry_run else result.path,
                "type": draft.type,
                "confidence": draft.confidence,
                "risk": draft.risk,
                "project": draft.project,
                "source": draft.source,
                "said": draft.said,
                "text": draft.text,
                "quarantined": result.outcome == "quarantined",
            }
            suggestions.append(suggestion)
        return {"dry_run": self.dry_run, "suggestions": suggestions, "counts": self.stats}

    def text(self) -> str:
        """Return the report for a person to read."""
        lines = [_describe_suggestion(draft, result) for draft, result in self.added]
        if lines:
            lines.append("")
        for name, count in self.stats.items():
            if count or name == "read":
                lines.append(f"{_COUNT_LABELS[name]}: {count:,}")

        suggestions = plural(len(self.added), "suggestion")
        if not self.added:
            lines.append("Nothing new to propose.")
        elif self.dry_run:
            lines.append(f"Would propose {suggestions}; nothing was written.")
        else:
            lines.append(f"Proposed {suggestions}. Next: `fedmem review`.")
        return "\n".join(lines)


def _describe_suggestion(draft: Draft, result: Proposed) -> str:
    text = one_line(draft.text)
    if len(text) > _MAX_SHOWN_CHARACTERS:
        text = text[: _MAX_SHOWN_CHARACTERS - 1] + "…"
    labels = [draft.project or "no project", draft.source]
    if result.outcome == "quarantined":
        labels.append("quarantined")
    return f"{draft.type} ({', '.join(labels)}): {text}"


def harvest(vault: Vault, access: Access, options: Options, notify: Callable[[str], None]) -> HarvestReport:
    """Propose what earlier harvests have not. `notify` is given a line of progress now and then."""
    connected = ConnectedRepositories(vault)
    only_project = access.only_project(vault.root, "harvest")
    if only_project:
        connected.projects = {key: name for key, name in connected.projects.items() if name == only_project}
    if not connected.projects and not options.native:
        remedy = "Run `fedmem connect --project NAME` in each repository whose conversations you want."
        raise FedmemError("no repository is connected to this vault", remedy)

    harvester = _Harvester(vault, connected, options)
    if options.native:
        harvester.read_native_memories(general=only_project is None)
    harvester.read_conversations(throttled_progress(notify))
    return harvester.report


class _Harvester:
    """Reads the sources of one harvest, and queues a draft for each thing worth keeping."""

    def __init__(self, vault: Vault, connected: ConnectedRepositories, options: Options) -> None:
        self.report = HarvestReport(dry_run=options.dry_run, added=[], counts=Counter(), skipped=Counter(), errors=[])
        self._connected = connected
        self._agents = options.agents
        self._record = HarvestRecord(vault, dry_run=options.dry_run)
        self._queue = _DraftQueue(vault, self._record, self.report)
        self._settings = vault.config.capture
        self._command_judge = CommandJudge(options.judge) if options.judge else None
        self._judged_by = "command" if options.judge else vault.config.capture

    def read_native_memories(self, *, general: bool) -> None:
        """Propose the agents' own memories. With `general`, include those that belong to no project."""
        for memory, project in native_memories(self._connected, self.report.skipped, general=general):
            if memory.agent not in self._agents:
                continue
            self.report.counts["memories"] += 1
            statement = Statement(memory.type, memory.text)
            self._queue.add(captured_draft(statement, Origin(memory.agent, project), verbatim=False))
        self._queue.flush()

    def read_conversations(self, progress: Callable[[str], None]) -> None:
        """Propose from each new or changed conversation. If the judge fails, what it found before is still kept."""
        conversations = self._conversations_to_read()
        try:
            for number, conversation in enumerate(conversations, 1):
                self._read_conversation(conversation, f"conversation {number:,} of {len(conversations):,}", progress)
        except FedmemError as error:
            self.report.errors.append(str(error))
        self._queue.flush()

    def _conversations_to_read(self) -> list[Conversation]:
        """Return the conversations that have changed since the last harvest and are not in use, oldest first."""
        conversations = []
        for conversation in self._connected.conversations(self.report.skipped, self._agents):
            transcript = conversation.transcript
            if not privacy.may_suggest_from(transcript.agent, transcript.session, scripted=False):
                self.report.counts["scripted"] += 1
            elif self._transcript_key(conversation) in self._record:
                self.report.counts["unchanged"] += 1
            elif abs(time.time() - transcript.written) < QUIET_SECONDS:
                self.report.counts["waiting"] += 1
            else:
                conversations.append(conversation)
        return sorted(conversations, key=lambda conversation: conversation.transcript.written)

    def _read_conversation(self, conversation: Conversation, label: str, progress: Callable[[str], None]) -> None:
        counts = self.report.counts
        skipped = self.report.skipped
        unreadable_before = skipped["unreadable"]
        messages = self._connected.messages(conversation, skipped)
        for batch in _batches(turns(messages)):
            progress(f"Reading {label}; {counts['turns']:,} turns so far")
            counts["turns"] += len(batch)
            if self._command_judge:
                self._judge_by_command(self._command_judge, conversation, batch)
            else:
                self._judge_by_cues(conversation, batch)

        # A transcript that could not be read stays out of the record, so that the next harvest tries it again.
        if skipped["unreadable"] == unreadable_before:
            counts["read"] += 1
            self._queue.mark_read(conversation.project, [self._transcript_key(conversation)])

    def _judge_by_cues(self, conversation: Conversation, batch: list[Turn]) -> None:
        for turn in batch:
            for draft in self._drafts_from_cues(conversation, turn):
                self._queue.add(draft)

    def _judge_by_command(self, judge: CommandJudge, conversation: Conversation, batch: list[Turn]) -> None:
        new_turns = self._turns_to_judge(conversation, batch)
        if not new_turns:
            return
        answers, invalid_count = judge(new_turns)
        self.report.counts["invalid"] += invalid_count
        for answer in answers:
            self._queue.add(_draft_from_turn(answer, conversation, new_turns[-1], verbatim=False))
        self._queue.mark_read(conversation.project, [_turn_key(conversation, turn) for turn in batch])
        self._queue.flush()  # The answers may have cost money, so they are saved at once.

    def _turns_to_judge(self, conversation: Conversation, batch: list[Turn]) -> list[Turn]:
        """Leave out the turns that were judged or captured before, which the judge would repeat in other words."""
        drafts_by_turn = {}
        all_drafts = []
        for turn in batch:
            if turn not in drafts_by_turn and _turn_key(conversation, turn) not in self._record:
                drafts_by_turn[turn] = self._drafts_from_cues(conversation, turn)
                all_drafts += drafts_by_turn[turn]
        known_texts = self._queue.already_proposed(all_drafts)

        new_turns = []
        for turn, drafts in drafts_by_turn.items():
            if not any(draft.text in known_texts for draft in drafts):
                new_turns.append(turn)
        return new_turns

    def _drafts_from_cues(self, conversation: Conversation, turn: Turn) -> list[Draft]:
        statements = find_statements(turn.person, self._settings)
        return [_draft_from_turn(statement, conversation, turn, verbatim=True) for statement in statements]

    def _transcript_key(self, conversation: Conversation) -> RecordKey:
        """The key includes how the transcript was judged, so that new cues are tried on old conversations."""
        transcript = conversation.transcript
        return "transcript", transcript.key, transcript.version, conversation.project, self._judged_by


class _DraftQueue:
    """Collects drafts by project and proposes them together. Nothing enters the record until they are proposed."""

    def __init__(self, vault: Vault, record: HarvestRecord, report: HarvestReport) -> None:
        self._vault = vault
        self._record = record
        self._report = report
        self._drafts_by_project: dict[str | None, dict[RecordKey, Draft]] = {}
        self._read_by_project: dict[str | None, list[RecordKey]] = {}

    def add(self, draft: Draft) -> None:
        """Queue a draft, unless it is a repeat or is unsafe to store."""
        key = _draft_key(draft)
        queued = self._drafts_by_project.setdefault(draft.project, {})
        if key in queued or key in self._record:
            self._report.counts["repeated"] += 1
        elif can_propose(draft):
            queued[key] = draft
        else:
            self._report.counts["unsafe"] += 1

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
    return "suggestion", draft.project, draft.text


def _turn_key(conversation: Conversation, turn: Turn) -> RecordKey:
    return "turn", conversation.project, turn.person, turn.agent


def _draft_from_turn(statement: Statement, conversation: Conversation, turn: Turn, *, verbatim: bool) -> Draft:
    transcript = conversation.transcript
    origin = Origin(transcript.agent, conversation.project, transcript.session, turn.model)
    draft = captured_draft(statement, origin, verbatim=verbatim)
    # The date lets a reviewer tell an old decision, which may have been reversed since, from a new one.
    day = date_or_none(turn.date)
    if day and day < date.today():
        return draft._replace(said=day.isoformat())
    return draft


def _batches(all_turns: Iterable[Turn]) -> Iterator[list[Turn]]:
    """Group consecutive turns into batches of at most MAX_BATCH_CHARACTERS. A turn is never split."""
    batch: list[Turn] = []
    batch_size = 0
    for turn in all_turns:
        turn_size = len(turn.person) + len(turn.agent)
        if batch and batch_size + turn_size > MAX_BATCH_CHARACTERS:
            yield batch
            batch = []
            batch_size = 0
        batch.append(turn)
        batch_size += turn_size
    if batch:
        yield batch
