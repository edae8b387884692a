"""`fedmem harvest`: reading past conversations and agents' own memory files, and proposing what they hold."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from typing import NamedTuple

from fedmem.access import Access
from fedmem.agents.model import load_agent
from fedmem.agents.records import Skipped
from fedmem.agents.transcripts import AGENTS_WITH_TRANSCRIPTS, Turn, reader, turns
from fedmem.capture import unread
from fedmem.capture.conversations import ConnectedRepositories, Conversation, throttled_progress
from fedmem.capture.cues import Statement, find_statements
from fedmem.capture.draft_queue import DraftQueue
from fedmem.capture.harvest_report import HarvestReport
from fedmem.capture.judge import SELF, Judge, build_request, parse_command
from fedmem.capture.native_memory import native_memories
from fedmem.capture.surroundings import closest_turn
from fedmem.capture.turn import Origin, captured_draft
from fedmem.errors import FedmemError, Refusal
from fedmem.inbox.propose import Draft
from fedmem.index.harvest_record import HarvestRecord, RecordKey
from fedmem.markdown.dates import date_or_none
from fedmem.output import plural
from fedmem.policy.config_in_force import config_in_force
from fedmem.recall.budget import tokens
from fedmem.vault.vault import Vault

QUIET_SECONDS = 300  # A transcript that was written more recently may still be in use, so it is left for later.
MAX_BATCH_CHARACTERS = 24_000  # The most text that a judge is given at once, unless a single turn is longer.

_BY_A_JUDGE = "command"  # How the record says that a judge, and not the cues, read a transcript.
_UNREAD_SEARCH_SECONDS = 0.02


class Options(NamedTuple):
    """What to harvest, and how."""

    agents: Sequence[str] = AGENTS_WITH_TRANSCRIPTS
    judge: str | None = None  # SELF, or a command that picks out what to keep. Without one, the cue phrases do.
    native: bool = False  # Whether to read the agents' own memory files too.
    dry_run: bool = False


def harvest(
    vault: Vault,
    access: Access,
    options: Options,
    notify: Callable[[str], None],
    confirm: Callable[[str], None] | None = None,
) -> HarvestReport:
    """Propose what earlier harvests have not. `notify` is given a line of progress now and then.

    Before agents are sent their conversations, `confirm` is told how much that is, and raises to cancel.
    """
    if options.judge == SELF:
        access.require_person("have agents read their past conversations")
    only_project = access.only_project(vault.root, "harvest")
    connected = ConnectedRepositories(vault, only_project)
    if not connected.projects and not options.native:
        remedy = "Run `fedmem connect --project NAME` in each repository whose conversations you want."
        raise FedmemError("no repository is connected to this vault", remedy)

    harvester = _Harvester(vault, connected, options)
    report = harvester.report
    conversations = harvester.conversations_to_read()
    if options.judge == SELF:
        conversations = harvester.find_own_judges(conversations)
        notice = harvester.estimate(conversations)
        if options.dry_run:
            conversations = []
        elif notice and confirm:
            confirm(notice)
        elif notice:
            raise Refusal("nothing was sent, because nobody agreed to it", "Run `fedmem harvest --judge self`.")

    if options.native:
        harvester.read_native_memories(general=only_project is None)
    harvester.read_conversations(conversations, throttled_progress(notify))
    read_everything = not (only_project or report.errors or report.counts["waiting"])
    if options.judge and read_everything and not options.dry_run:
        unread.clear(vault.root, options.agents)
    return report


def has_unread_conversations(vault: Vault) -> bool:
    """Return whether a conversation is known to wait for a judge.

    Hooks leave a mark. Conversations from before they were set up are looked for, but only for a moment.
    """
    if unread.is_marked(vault.root):
        return True
    connected = ConnectedRepositories(vault)
    if not connected.projects:
        return False
    record = HarvestRecord(vault, dry_run=True)
    for agent in AGENTS_WITH_TRANSCRIPTS:
        deadline = time.process_time() + _UNREAD_SEARCH_SECONDS / len(AGENTS_WITH_TRANSCRIPTS)
        for transcript in reader(agent).transcripts(Skipped()):
            conversation = connected.conversation(transcript)
            if conversation and conversation.may_suggest_from and _read_key(conversation, _BY_A_JUDGE) not in record:
                return True
            if time.process_time() > deadline:
                break
    return False


class _Harvester:
    """Reads the sources of one harvest, and queues a draft for each thing worth keeping."""

    def __init__(self, vault: Vault, connected: ConnectedRepositories, options: Options) -> None:
        self.report = HarvestReport.empty(dry_run=options.dry_run)
        self._connected = connected
        self._agents = options.agents
        self._record = HarvestRecord(vault, dry_run=options.dry_run)
        self._queue = DraftQueue(vault, self._record, self.report)
        self._settings = config_in_force(vault).capture
        self._judges: dict[str, Judge] = {}  # by the agent whose conversations each one reads
        if options.judge and options.judge != SELF:
            self._judges = dict.fromkeys(options.agents, Judge(parse_command(options.judge)))
        self._judged_by = _BY_A_JUDGE if options.judge else self._settings

    def read_native_memories(self, *, general: bool) -> None:
        """Propose the agents' own memories. With `general`, include those that belong to no project."""
        for memory, project in native_memories(self._connected, self.report.skipped, general=general):
            if memory.agent not in self._agents:
                continue
            self.report.counts["memories"] += 1
            self._queue.add_memory(memory, project)
        self._queue.flush()

    def find_own_judges(self, conversations: list[Conversation]) -> list[Conversation]:
        """Make each agent the judge of its own conversations, and return those whose agent is installed."""
        for agent in dict.fromkeys(conversation.transcript.agent for conversation in conversations):
            try:
                self._judges[agent] = Judge(reader(agent).judge_command())
            except FedmemError as error:
                self.report.errors.append(str(error))
        return [conversation for conversation in conversations if conversation.transcript.agent in self._judges]

    def estimate(self, conversations: list[Conversation]) -> str:
        """Count the tokens that the judges would be sent. Return that as a notice, which is empty if there are none."""
        tokens_by_agent: Counter[str] = Counter()
        requests = 0
        for conversation in conversations:
            for batch in _batches(turns(self._connected.messages(conversation, Skipped()))):
                new_turns = self._turns_to_judge(conversation, batch)
                if new_turns:
                    tokens_by_agent[conversation.transcript.agent] += tokens(build_request(new_turns))
                    requests += 1
        if not requests:
            return ""
        self.report.counts["tokens"] = tokens_by_agent.total()
        shares = [f"{count:,} to {load_agent(agent).PROFILE.title}" for agent, count in tokens_by_agent.items()]
        return (
            f"This sends about {tokens_by_agent.total():,} tokens in {plural(requests, 'request')}, each to the agent "
            f"that held the conversation: {', '.join(shares)}. Each agent adds its own instructions to every request."
        )

    def read_conversations(self, conversations: list[Conversation], progress: Callable[[str], None]) -> None:
        """Propose from each conversation. A judge that fails is not asked again, and what it found before is kept."""
        failed: set[Judge | None] = set()
        for number, conversation in enumerate(conversations, 1):
            judge = self._judges.get(conversation.transcript.agent)
            if judge in failed:
                continue
            try:
                self._read_conversation(conversation, f"conversation {number:,} of {len(conversations):,}", progress)
            except FedmemError as error:
                self.report.errors.append(str(error))
                failed.add(judge)
        self._queue.flush()

    def conversations_to_read(self) -> list[Conversation]:
        """Return the conversations that have changed since the last harvest and are not in use, oldest first."""
        conversations = []
        for conversation in self._connected.conversations(self.report.skipped, self._agents):
            transcript = conversation.transcript
            if not conversation.may_suggest_from:
                self.report.counts["scripted"] += 1
            elif _read_key(conversation, self._judged_by) in self._record:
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
        judge = self._judges.get(conversation.transcript.agent)
        messages = self._connected.messages(conversation, skipped)
        for batch in _batches(turns(messages)):
            progress(f"Reading {label}; {counts['turns']:,} turns so far")
            counts["turns"] += len(batch)
            if judge:
                self._ask_judge(judge, conversation, batch)
            else:
                self._apply_cues(conversation, batch)

        # A transcript that could not be read stays out of the record, so that the next harvest tries it again.
        if skipped["unreadable"] == unreadable_before:
            counts["read"] += 1
            self._queue.mark_read(conversation.project, [_read_key(conversation, self._judged_by)])

    def _apply_cues(self, conversation: Conversation, batch: list[Turn]) -> None:
        for turn in batch:
            for draft in self._drafts_from_cues(conversation, turn):
                self._queue.add(draft, conversation.transcript.path)

    def _ask_judge(self, judge: Judge, conversation: Conversation, batch: list[Turn]) -> None:
        new_turns = self._turns_to_judge(conversation, batch)
        if not new_turns:
            return
        answers, invalid_count = judge(new_turns)
        self.report.counts["invalid"] += invalid_count
        for answer in answers:
            turn = closest_turn(answer.text, new_turns)
            draft = _draft_from_turn(answer, conversation, turn, verbatim=False)
            self._queue.add(draft, conversation.transcript.path)
        self._queue.mark_read(conversation.project, [_turn_key(conversation, turn) for turn in batch])
        self._queue.flush()  # The answers may have cost money, so they are saved at once.

    def _turns_to_judge(self, conversation: Conversation, batch: list[Turn]) -> list[Turn]:
        """Leave out the turns that were judged, captured or proposed from, which the judge would only reword."""
        drafts_by_turn = {}
        all_drafts = []
        for turn in batch:
            if not turn.proposed and turn not in drafts_by_turn and _turn_key(conversation, turn) not in self._record:
                drafts_by_turn[turn] = self._drafts_from_cues(conversation, turn)
                all_drafts += drafts_by_turn[turn]
        known_texts = self._queue.already_proposed(all_drafts)

        new_turns = []
        for turn, drafts in drafts_by_turn.items():
            if not any(draft.text in known_texts for draft in drafts):
                new_turns.append(turn)
        return new_turns

    def _drafts_from_cues(self, conversation: Conversation, turn: Turn) -> list[Draft]:
        if turn.proposed:
            return []
        statements = find_statements(turn.person, self._settings)
        return [_draft_from_turn(statement, conversation, turn, verbatim=True) for statement in statements]


def _read_key(conversation: Conversation, judged_by: object) -> RecordKey:
    """Return the key that marks a transcript as read. It includes the cues, so that new ones are tried on it."""
    transcript = conversation.transcript
    return "transcript", transcript.key, transcript.version, conversation.project, judged_by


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
