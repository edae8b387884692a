"""Every use case of fedmem. The command line, the hooks and the MCP server all call this module.

docs/python.md lists the methods that are public. Each use case imports what it needs when it is called, so that
`import fedmem` costs nothing and a hook with nothing to do starts quickly.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from fedmem.errors import FedmemError

if TYPE_CHECKING:
    from datetime import date
    from pathlib import Path

    from fedmem.agents.model import Answer, Event
    from fedmem.agents.records import Message
    from fedmem.capture.harvest_report import HarvestReport
    from fedmem.capture.session_search import SessionHit
    from fedmem.connect.connection import Change
    from fedmem.graph.store import GraphHit
    from fedmem.inbox.neighbours import Neighbour
    from fedmem.inbox.pending import PendingSuggestion
    from fedmem.inbox.propose import Proposed
    from fedmem.index.reader import Document, Reader
    from fedmem.lifecycle.erase import Erasure
    from fedmem.lifecycle.export import Export
    from fedmem.lifecycle.purge import Filter
    from fedmem.lifecycle.rename import Rename
    from fedmem.lint.model import Finding, Rule
    from fedmem.lint.rules.checklist import Result
    from fedmem.onboarding.projects import AskClient
    from fedmem.onboarding.setup import Outcome, Setup
    from fedmem.policy.save import Saved
    from fedmem.recall.brief import Brief
    from fedmem.recall.budget import Tier
    from fedmem.recall.context import Context
    from fedmem.recall.history import ChainStep
    from fedmem.recall.listing import ListedNote
    from fedmem.recall.pack_resolver import ListedPack
    from fedmem.recall.rules import EffectiveRule
    from fedmem.recall.search import Hit
    from fedmem.recall.show import ShownNote
    from fedmem.review.direct import Remembered
    from fedmem.review.forgetting import Forgotten
    from fedmem.review.notes import Recalled
    from fedmem.review.promotion import PromotionResult
    from fedmem.review.session import ReviewSession
    from fedmem.sandbox.inbox import Delivery
    from fedmem.scaffold.init import InitResult
    from fedmem.scaffold.update import Update
    from fedmem.session.context import SessionContext
    from fedmem.status.model import HealthCheck
    from fedmem.vault.connections import Connection
    from fedmem.vault.plan import Plan
    from fedmem.vault.snapshot import Snapshot
    from fedmem.vault.suggestions import Suggestion
    from fedmem.vault.vault import Vault

Notify = Callable[[str], None]


def _ignore(message: str) -> None:
    """Drop a progress message."""


class Memory:
    """A vault, as one actor may use it.

    `vault` is its folder, and is found as the command line finds it if it is left out. `actor` is "human" or "agent",
    and by default is read from the environment. `connection` holds an agent to one project, and by default is that of
    the current folder. The other arguments choose the scope that is read, like the options of the same names.
    """

    def __init__(
        self,
        vault: str | os.PathLike[str] | None = None,
        actor: Literal["human", "agent"] | None = None,
        connection: Connection | None = None,
        *,
        project: str | None = None,
        client: str | None = None,
        domains: Iterable[str] = (),
        everything: bool = False,
        as_of: date | None = None,
        cached: bool = True,
        anywhere: bool = False,
        on_indexing: Callable[[int, int], None] | None = None,
    ) -> None:
        from fedmem.access import Access, ScopeRequest
        from fedmem.actor import PERSON, current_actor

        self._named_vault = vault
        self._request = ScopeRequest(project, client, _as_tuple(domains), everything)
        if actor not in (None, "human", "agent"):
            raise FedmemError(f"`{actor}` is not an actor", 'Use "human" or "agent".')
        self.access = Access(PERSON if actor == "human" else current_actor(), os.getcwd(), connection)
        if actor == "agent":  # a person's program may choose its agent's project, but an agent's program may not
            self.access = self.access.delegate(self._request)
        self._as_of = as_of
        self._cached = cached
        self._anywhere = anywhere or not self.access.is_agent
        self._on_indexing = on_indexing

    @cached_property
    def vault(self) -> Vault:
        from fedmem.vault.vault import find_vault

        return find_vault(self._named_vault, cached=self._cached, anywhere=self._anywhere)

    def _reader(self) -> Reader:
        """Each call reads the vault as it is now, so that a long-lived process sees every new commit."""
        from fedmem.index.reader import reader_for
        from fedmem.vault.config import ConfigError

        scope = self._request._asdict()
        with self._screened_errors(ConfigError):
            return reader_for(self.vault, self.access, as_of=self._as_of, progress=self._on_indexing, **scope)

    def _screen(self, text: str) -> str:
        return self.access.screen_report(self.vault.root, text)

    @contextmanager
    def _screened_errors(self, kind: type[FedmemError] = FedmemError) -> Iterator[None]:
        """Keep other clients' names and files out of the errors that a connected agent is shown."""
        try:
            yield
        except kind as error:
            error.message = self._screen(error.message)
            error.remedy = self._screen(error.remedy)
            raise

    # Recall

    def brief(self, agent: str | None = None) -> Brief:
        """Return what an agent that starts in this scope is given, within the limit of the one that is named."""
        from fedmem.agents.model import AGENT_NAMES, MAX_CONTEXT_SIZE, load_agent
        from fedmem.index.reader import reader_for
        from fedmem.recall.brief import brief

        if agent and agent not in AGENT_NAMES:
            raise FedmemError(f"`{agent}` is not an agent that fedmem knows", f"Use one of {', '.join(AGENT_NAMES)}.")
        access = self.access
        request = access.narrow(self._request, self.vault.root)
        if not access.is_agent:
            access = access.preview()
        reader = reader_for(self.vault, access, as_of=self._as_of, progress=self._on_indexing, **request._asdict())
        if not agent:
            return brief(reader, MAX_CONTEXT_SIZE)
        profile = load_agent(agent).PROFILE
        return brief(reader, profile.max_context_size, profile.measure)

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        types: Sequence[str] = (),
        tags: Sequence[str] = (),
        statuses: Sequence[str] = (),
        inbox: bool = False,
        history: bool = False,
    ) -> list[Hit]:
        """Return the notes that match a question, a "quoted phrase" or an identifier, best first."""
        from fedmem.recall.search import search

        return search(
            self._reader(),
            query,
            limit=limit,
            types=_as_tuple(types),
            tags=_as_tuple(tags),
            statuses=_as_tuple(statuses),
            inbox=inbox,
            history=history,
        )

    def search_sessions(self, query: str, *, limit: int = 10, notify: Notify = _ignore) -> list[SessionHit]:
        """Return the messages in agents' past conversations that match."""
        from fedmem.capture.session_search import search_sessions

        return search_sessions(self._reader(), query, limit, notify)

    def scope_hint(self) -> str:
        """Return advice on looking further, for a person who named no scope and found nothing."""
        return self._reader().scope_hint

    def unplaced_hint(self, query: str, types: Sequence[str] = (), tags: Sequence[str] = ()) -> str:
        """Return why a person's search left out notes that match, if they are outside the numbered folders."""
        from fedmem.index.filters import Filter
        from fedmem.index.query import parse

        if self.access.is_agent:
            return ""
        paths = self._reader().unplaced_paths(parse(query), Filter(types=types, tags=tags))
        if not paths:
            return ""
        return (
            f"Notes outside the numbered folders were left out, and {paths[0]} matches. Add --all to search them. "
            "Agents are served them only once you move them in, or list them under [scope.places] in .fedmem.toml."
        )

    def meaning_hint(self) -> str:
        """Return advice on search by meaning, for someone whose search by words found nothing."""
        from fedmem.index.embedding_model import INSTALL_COMMAND, usable_model

        if usable_model():
            return ""
        who = "the vault's owner can run" if self.access.is_agent else "run"
        return f"Only words were compared. To search by meaning too, {who} `{INSTALL_COMMAND}`."

    def read(self, path: str) -> Document:
        """Return one note, by its path in the vault."""
        return self._reader().read(path)

    def show(self, note: str, *, history: bool = False) -> ShownNote:
        """Return one note, by its path, name, id or `[[link]]`, with its date and backlinks."""
        from fedmem.recall.show import show

        return show(self._reader(), note, history=history)

    def rules(self) -> list[EffectiveRule]:
        """Return the rules in force, with the project's approved overrides applied."""
        from fedmem.recall.rules import effective_rules

        return effective_rules(self._reader())

    def history(self, decision: str) -> list[ChainStep]:
        """Return what a decision replaced and what replaced it, oldest first."""
        from fedmem.recall.history import chain

        return chain(self._reader(), decision)

    def packs(self) -> list[ListedPack]:
        """Return the context packs in scope."""
        from fedmem.recall.pack_resolver import list_packs

        return list_packs(self._reader())

    def context(self, pack: str, *, budget: int | None = None, tier: Tier | None = None) -> Context:
        """Load a context pack within a budget of tokens."""
        from fedmem.recall.budget import DEFAULT_BUDGET
        from fedmem.recall.context import assemble

        return assemble(self._reader(), pack, budget=DEFAULT_BUDGET if budget is None else budget, tier=tier)

    def mark_pack(self, pack: str, mark: str) -> tuple[str, bool]:
        """Record how useful a pack was. Return its path, and whether it is now flagged for review."""
        from fedmem.recall.feedback import mark_pack
        from fedmem.recall.pack_resolver import find_pack

        reader = self._reader()
        path = find_pack(reader, pack).path
        return path, mark_pack(reader, path, mark)

    def mcp_tools(self) -> list[str]:
        """Return the MCP tools that the committed settings offer in this scope."""
        from fedmem.access import mcp_tools

        reader = self._reader()
        return mcp_tools(reader.config.mcp, reader.scope)

    # Search by meaning

    def install_embeddings(self, model: str | None, progress: Callable[[int, int], None]) -> str:
        """Install an embedding model, make this vault's missing vectors, and return the model's name.

        With no `model`, a working one is kept, and otherwise the default is downloaded.
        """
        from fedmem.index.embedding_model import load_model, usable_model
        from fedmem.index.model_install import DEFAULT_MODEL, install_model
        from fedmem.index.reader import reader_for

        self.access.require_person("install an embedding model")
        reader = reader_for(self.vault, self.access, everything=True)
        if model or not usable_model():
            install_model(model or DEFAULT_MODEL)
        from fedmem.recall.meaning import Vectors

        installed = load_model()
        Vectors(reader, installed).build(progress)
        for project in reader.scope_index.projects_with_sources():  # Only its own reader has a project's sources.
            Vectors(reader_for(self.vault, self.access, project=project), installed).build(progress)
        return installed.manifest.name

    def has_embeddings(self) -> bool:
        """Return whether a working embedding model is installed."""
        from fedmem.index.embedding_model import usable_model

        return bool(usable_model())

    def remove_embeddings(self) -> None:
        """Delete the embedding model, and the vault's vectors if there is a vault."""
        from fedmem.index.model_install import remove_model
        from fedmem.index.vector_store import delete_vectors

        self.access.require_person("remove the embedding model")
        remove_model()
        with suppress(FedmemError):
            delete_vectors(self.vault.state_dir)

    # The graph

    def export_graph(self, destination: str) -> int:
        """Write this scope's notes to a Graphiti store, in place of an earlier export. Return how many there are."""
        from fedmem.graph.facts import STATES, facts_in_scope
        from fedmem.index.reader import reader_for
        from fedmem.paths import is_within

        self.access.require_person("export a graph")
        if self._request.everything:
            raise FedmemError("a graph holds one scope, so that clients stay apart", "Give --project or --client.")
        from fedmem.graph.store import is_url, write_facts

        if not is_url(destination) and is_within(os.path.realpath(destination), str(self.vault.root.resolve())):
            raise FedmemError("a graph inside the vault would be committed with it", "Give a folder outside the vault.")
        reader = reader_for(self.vault, self.access.for_export(), as_of=self._as_of, **self._request._asdict())
        facts = facts_in_scope(reader)
        write_facts(destination, facts)
        return sum(1 for fact in facts if fact.kind == STATES)

    def search_graph(self, destination: str, query: str, *, on: date | None = None, limit: int = 10) -> list[GraphHit]:
        """Return the notes in a Graphiti store that match a query, and held today or `on` another day."""
        from datetime import date

        self.access.require_person("search a graph, which may hold another scope and replaced decisions")
        from fedmem.graph.store import search_facts

        return search_facts(destination, query, on or date.today(), limit)

    # A person's own changes

    def remember(self, text: str, *, shared: bool = False, to: str | None = None, **fields: Any) -> Remembered:
        """Add one memory and commit it. `fields` are named like the options of `fedmem remember`."""
        from fedmem.inbox.propose import Draft
        from fedmem.review.direct import remember

        self.access.require_person("add a memory without review")
        draft = Draft(text, "human", confidence="verified")._replace(**fields)
        draft = draft._replace(supersedes=_as_tuple(draft.supersedes), tags=_as_tuple(draft.tags))
        if shared and (draft.project or draft.client):
            raise FedmemError("--shared cannot be combined with --project or --client")
        if not (shared or to or draft.project or draft.client or draft.domain):
            request = self.access.narrow(self._request, self.vault.root)
            draft = draft._replace(project=request.project, client=request.client)
        return remember(self.vault, self.access.actor, draft, to)

    def forget(self, note: str, confirm: Notify = _ignore) -> Forgotten:
        """Withdraw the one memory that a name or some words match. `confirm` is shown it, and raises to cancel."""
        from fedmem.index.reader import reader_for
        from fedmem.review.forgetting import forget

        self.access.require_person("withdraw a memory")
        request = self.access.narrow(self._request, self.vault.root)
        if not (request.project or request.client or request.domains):
            request = request._replace(everything=True)
        return forget(reader_for(self.vault, self.access, **request._asdict()), self.access.actor, note, confirm)

    def has_unsaved(self) -> bool:
        """Return whether an edit or a commit waits for `save`. Edits of personal files do not count."""
        from fedmem.policy.save import find_unsaved

        self.access.require_person("save edits")
        return any(find_unsaved(self.vault, personal=False))

    def save(self, confirm: Notify) -> Saved:
        """Vouch for the uncommitted edits and unvouched commits. `confirm` is shown them, and raises to cancel."""
        from fedmem.policy.save import save

        self.access.require_person("save edits")
        return save(self.vault, self.access.actor, confirm)

    # Suggestions

    def propose(self, text: str, *, source: str | None = None, **fields: Any) -> Proposed:
        """Add a suggestion to the inbox. `fields` are named like the options of `fedmem propose`."""
        from fedmem.inbox.propose import Draft, propose_with_neighbours
        from fedmem.vault.config import ConfigError

        actor = self.access.actor
        draft = Draft(text, source or actor.name, **fields)
        origin = self.access.suggestion_origin(self.vault.root, draft.project, draft.client) or self._request.project
        draft = draft._replace(
            origin_project=origin, supersedes=_as_tuple(draft.supersedes), tags=_as_tuple(draft.tags)
        )
        if not origin and not draft.client:
            draft = draft._replace(client=self._request.client)
        if actor.is_agent and not draft.runtime:
            draft = draft._replace(runtime=actor.name, session=actor.session)
        with self._screened_errors(ConfigError):
            return propose_with_neighbours(self.vault, self.access, draft)

    def capture_turn(
        self, prompt: str, *, source: str, project: str, session: str | None = None, model: str | None = None
    ) -> list[Proposed]:
        """Propose what a person's prompt says in so many words should last. Most prompts hold nothing."""
        from fedmem.capture.cues import find_statements
        from fedmem.policy.config_in_force import config_in_force

        statements = find_statements(prompt, config_in_force(self.vault).capture)
        if not statements:
            return []
        from fedmem.capture.turn import Origin, propose_statements

        return propose_statements(self.vault, statements, Origin(source, project, session, model))

    def harvest(
        self,
        agents: Sequence[str],
        *,
        judge: str | None,
        native: bool,
        dry_run: bool,
        notify: Notify = _ignore,
        confirm: Notify | None = None,
    ) -> HarvestReport:
        """Propose what is worth keeping in these agents' past conversations.

        The judge "self" needs `confirm`, which is told how much would be sent, and raises to cancel.
        """
        from fedmem.capture.harvest import Options, harvest

        with self._screened_errors():
            return harvest(self.vault, self.access, Options(agents, judge, native, dry_run), notify, confirm)

    def has_unread_conversations(self) -> bool:
        """Return whether a harvest with a judge would find a conversation to read."""
        from fedmem.capture.harvest import has_unread_conversations

        self.access.require_person("review suggestions")
        return has_unread_conversations(self.vault)

    def words_around(self, suggestion: Suggestion) -> list[Message]:
        """Return what was said around a suggestion, if its conversation is on this machine."""
        from fedmem.capture.surroundings import words_around

        self.access.require_person("review suggestions")
        return words_around(self.vault, suggestion)

    # Review

    def pending(self, **filters: str | None) -> list[PendingSuggestion]:
        """Return the suggestions that wait for review. `filters` are named like the options of `fedmem review`."""
        from fedmem.inbox.pending import matching, pending_suggestions
        from fedmem.review.committed import CommittedVault

        self.access.require_person("review suggestions")
        return matching(pending_suggestions(self.vault), filters, CommittedVault(self.vault).scope_index)

    def neighbours_of(self, suggestions: Iterable[PendingSuggestion]) -> list[list[Neighbour]]:
        """Return for each suggestion the nearest memories and other waiting suggestions, up to three."""
        from fedmem.inbox.neighbours import Neighbours
        from fedmem.inbox.pending import pending_suggestions

        self.access.require_person("review suggestions")
        neighbours = Neighbours(self.vault, self.access)
        waiting = [pending.suggestion for pending in pending_suggestions(self.vault)]
        return [neighbours.of(pending.suggestion, waiting) for pending in suggestions]

    def notes_to_confirm(self) -> list[Recalled]:
        """Return the unverified notes that were recalled most."""
        from fedmem.review.committed import CommittedVault
        from fedmem.review.notes import most_recalled

        self.access.require_person("review suggestions")
        return most_recalled(CommittedVault(self.vault))

    @contextmanager
    def review(self, notify: Notify = _ignore) -> Iterator[ReviewSession]:
        """Open a review. What is decided in the block is committed when the block ends."""
        from fedmem.review.session import open_review

        self.access.require_person("review suggestions")
        with open_review(self.vault, self.access.actor, notify) as session:
            yield session

    def promote(
        self, *, dry_run: bool = False, notify: Notify = _ignore
    ) -> tuple[list[PromotionResult], ReviewSession | None]:
        """Promote the suggestions that are due. Return each one's result, and the review if one was opened."""
        from fedmem.review import promotion
        from fedmem.review.committed import CommittedVault

        self.access.require_person("promote suggestions")
        committed = CommittedVault(self.vault)
        if dry_run or promotion.disabled_reason(committed):
            return promotion.preview_promotions(committed), None
        with self.review(notify) as session:
            results = session.promote_due()
        return results, session

    # Checks

    def find_vault_to_lint(self, paths: Sequence[str], *, staged: bool) -> None:
        """Unless a vault was named, prefer the one that holds `paths`, or the one in this repository.

        A git hook judges the repository that runs it, so with `staged` FEDMEM_VAULT cannot point it elsewhere.
        """
        from fedmem.paths import vault_around
        from fedmem.vault.vault import repository_vault

        if staged:
            self._anywhere = False
        if paths and not self._named_vault:
            self._named_vault = vault_around(os.path.abspath(paths[0]))
        if self._named_vault or (os.environ.get("FEDMEM_VAULT") and not staged):
            return
        if found := repository_vault(cached=self._cached):
            self.vault = found

    def lint(
        self, paths: Sequence[str] = (), *, select: Collection[str] = (), ignore: Collection[str] = ()
    ) -> list[Finding]:
        """Return the findings in the working tree, or in some of its files and folders."""
        from fedmem.policy.audit import withheld_findings

        findings = self._linter(paths, select, ignore)(None)
        return withheld_findings(self.vault, [self.vault.relative_path(path) for path in _as_tuple(paths)]) + findings

    def lint_staged(self, *, select: Collection[str] = (), ignore: Collection[str] = ()) -> list[Finding]:
        """Return the findings in what is about to be committed."""
        from fedmem.lint.engine import selected
        from fedmem.policy.staged import lint_staged

        findings = lint_staged(self.vault, self.access)
        if "GIT_INDEX_FILE" in os.environ:  # git sets it for its hooks
            with suppress(OSError):
                self.vault.hook_marker.touch()
        return selected(findings, select, ignore)

    def lint_since(
        self, revision: str, default_branch: str | None, *, select: Collection[str] = (), ignore: Collection[str] = ()
    ) -> list[Finding]:
        """Return the findings in the commits after `revision`, and then those in the working tree."""
        from fedmem.lint.engine import selected
        from fedmem.policy.history import check_range

        self.access.require_findings(self.vault.root)
        in_history = selected(check_range(self.vault, revision, default_branch), select, ignore)
        return in_history + self._linter((), select, ignore)(None)

    def fix(
        self, paths: Sequence[str], *, select: Collection[str], ignore: Collection[str], dry_run: bool
    ) -> tuple[Plan, int]:
        """Apply the safe fixes. Return the edits, and how many findings they fix."""
        from fedmem.lint.engine import plan_fixes

        plan, count = plan_fixes(self.vault, self._linter(paths, select, ignore))
        if count and not dry_run:
            self._apply(plan, "change notes with --fix")
        return plan, count

    def write_baseline(self) -> int:
        """Accept today's findings, and return how many there are."""
        from fedmem.lint.engine import write_baseline

        self.access.require_person("write the baseline")
        return write_baseline(self.vault)

    def checklist(self) -> list[Result]:
        """Return the result of each item on the guide's checklist."""
        from fedmem.lint.engine import view_of
        from fedmem.lint.rules.checklist import results

        with self._screened_errors():
            items = results(view_of(self.vault, self.vault.working_tree()))
        return [item._replace(detail=self._screen(item.detail), remedy=self._screen(item.remedy)) for item in items]

    def status(self, page: Path | None = None) -> list[HealthCheck]:
        """Return the vault's health checks. With `page`, also write them there as HTML."""
        from fedmem.lint.engine import lint_tree, view_of
        from fedmem.status.checks import run_checks
        from fedmem.vault.plan import write_atomically

        view = view_of(self.vault, self.vault.working_tree())
        with self._screened_errors():
            checks = run_checks(view, lint_tree(self.vault, view.snapshot))
        if page:
            from fedmem.status.page import render_page

            self.access.require_person("write the health page, which shows every client")
            write_atomically(page, render_page(view, checks).encode())
        if self.access.sees_status_details:
            return checks
        shown = []
        for check in checks:
            figures = {name: value for name, value in check.figures.items() if self._screen(name) == name}
            shown.append(check._replace(summary=self._screen(check.summary), details=[], figures=figures))
        return shown

    def _linter(
        self, paths: Sequence[str], select: Collection[str], ignore: Collection[str]
    ) -> Callable[[Snapshot | None], list[Finding]]:
        from fedmem.lint.engine import lint_tree, selected

        self.access.require_findings(self.vault.root)
        within = [self.vault.relative_path(path) for path in _as_tuple(paths)]
        within = [path for path in within if path]  # the vault's own folder narrows nothing
        return lambda snapshot: selected(lint_tree(self.vault, snapshot, within), select, ignore)

    def _apply(self, plan: Plan, action: str) -> None:
        self.access.require_person(action)
        with self.vault.lock():
            plan.apply()

    # Git

    def sync(self, notify: Notify = _ignore) -> None:
        """Commit the inbox, merge what passes the write policy, and push."""
        from fedmem.sync import sync

        with self._screened_errors():
            sync(self.vault, lambda message: notify(self._screen(message)))

    def ratify(self, revisions: Sequence[str], confirm: Notify, *, rotated: bool = False) -> str:
        """Approve existing commits, and return the commit that records it.

        `confirm` is given the commits as text, and raises to cancel.
        """
        from fedmem.git.history import show
        from fedmem.policy.ratify import commits_named, ratify

        self.access.require_person("ratify a commit")
        commits = commits_named(self.vault, revisions, rotated=rotated)
        confirm("\n\n".join(show(self.vault.git, commit, patch=not rotated) for commit in commits))
        return ratify(self.vault, self.access.actor, commits, rotated=rotated)

    def check_commit_message(self, files: Sequence[str]) -> None:
        """Refuse an agent's protected change, and then stamp the commit message in each file with the actor."""
        from fedmem.policy.commit_message import is_amending, stamp_message
        from fedmem.vault.vault import repository_vault

        def is_from_listed_device(revision: str) -> bool:
            from fedmem.policy import staged

            vault = repository_vault()
            return vault is not None and staged.is_from_listed_device(vault, revision)

        actor = self.access.actor
        if actor.is_agent and (vault := repository_vault()):
            from fedmem.policy.staged import require_allowed

            require_allowed(vault, actor, amending=is_amending())
        for file in files:
            stamp_message(file, actor, is_from_listed_device)

    def run_pre_commit_hook(self, lint: Callable[[Memory], int]) -> int:
        """Run the user's own pre-commit hooks, and `lint` if this branch has a vault. Return the exit status."""
        from fedmem.policy.user_hooks import LINT_HOOK, UserHooks, is_skipped
        from fedmem.vault.vault import repository_vault

        vault = repository_vault()
        user_hooks = UserHooks(vault)
        status = 0
        if vault and not is_skipped(LINT_HOOK) and not user_hooks.has(LINT_HOOK):
            self.vault = vault
            status = lint(self)
        return user_hooks.run("pre-commit", []) or status

    def run_message_hook(self, stage: str, file: str, origin: Sequence[str]) -> int:
        """Run the user's own hooks for a message stage, then the write policy. Return the exit status."""
        from fedmem.policy.commit_message import set_origin
        from fedmem.policy.user_hooks import POLICY_HOOK, UserHooks, is_skipped
        from fedmem.vault.vault import repository_vault

        status = UserHooks(repository_vault()).run(stage, [file, *origin])
        if status == 0 and not is_skipped(POLICY_HOOK):
            set_origin(origin)
            self.check_commit_message([file])
        return status

    # Making and changing a vault

    def init(self, data: Sequence[str] = (), *, ask: bool = False, subfolder: bool = False) -> InitResult:
        """Make a vault in the named folder, adopt the notes there, or install the hooks in a clone."""
        from pathlib import Path

        from fedmem.scaffold.answers import parse_data
        from fedmem.scaffold.init import initialize
        from fedmem.vault.known_vaults import remember_vault

        result = initialize(Path(self._named_vault or "."), self.access, parse_data(data), ask=ask, subfolder=subfolder)
        if not self.access.is_agent:
            remember_vault(result.vault.root)
        return result

    def new(self, kind: str, name: str, **options: Any) -> list[str]:
        """Add a domain, project, client, decision, pack or skill, and return the paths that were written."""
        from fedmem.access import ScopeRequest
        from fedmem.scaffold.new import add

        self.access.require_person(f"add a {kind}")
        connected_project = self.access.narrow(ScopeRequest(), self.vault.root).project
        return add(self.vault, kind, name, connected_project=connected_project, **options)

    def rename(self, kind: str, old: str, new: str, *, dry_run: bool) -> Rename:
        """Give a project, client or domain a new name, and commit that."""
        from fedmem.lifecycle.rename import rename

        self.access.require_person(f"rename a {kind}")
        return rename(self.vault, self.access.actor, kind, old, new, dry_run=dry_run)

    def export_client(self, name: str, folder: Path, *, dry_run: bool) -> Export:
        """Write one client's memory as a vault of its own."""
        from fedmem.lifecycle.export import export

        self.access.require_person("export a client")
        return export(self.vault, self.access, name, folder, dry_run=dry_run)

    def erase_client(self, name: str, confirm: Callable[[Erasure], bool]) -> Erasure:
        """Take a client out of the vault and this machine's state, if `confirm` returns True for the plan."""
        from fedmem.lifecycle.erase import erase

        self.access.require_person("erase a client")
        return erase(self.vault, self.access.actor, name, confirm)

    def write_history_filter(self, client: str, *, dry_run: bool) -> Filter:
        """Write the filter with which git-filter-repo takes an erased client out of the history."""
        from fedmem.lifecycle.purge import write_filter

        self.access.require_person("erase a client")
        return write_filter(self.vault, client, dry_run=dry_run)

    def update(self, data: Sequence[str], *, source: str | None, revision: str | None, dry_run: bool) -> Update:
        """Bring the vault's template files up to date."""
        from fedmem.policy.start import plan_start_file
        from fedmem.scaffold.answers import parse_data
        from fedmem.scaffold.update import apply_update, plan_update

        if not dry_run:
            self.access.require_person("update the vault")
        update = plan_update(self.vault, parse_data(data), source, revision)
        plan_start_file(update.plan, self.vault)
        return update if dry_run else apply_update(self.vault, update)

    # Agents

    def plan_connect(self, ask_client: AskClient, **options: Any) -> Setup:
        """Return the plan for connecting the current folder. `options` are named like those of `fedmem connect`."""
        from pathlib import Path

        from fedmem.onboarding.setup import Request, Setup

        self.access.require_person("connect a repository")
        return Setup(Path.cwd(), self._named_vault, Request(**options), ask_client)

    def connect(self, setup: Setup) -> Outcome:
        """Carry out a plan from `plan_connect`."""
        self.access.require_person("connect a repository")
        return setup.apply(self.access)

    def plan_disconnect(self, repository: Path | None) -> Change | None:
        """Return the changes that would disconnect a repository, or all with None. Return None if there are none."""
        from fedmem.connect.connection import plan_disconnect, plan_disconnect_all

        self.access.require_person("disconnect a repository")
        return plan_disconnect(repository.resolve()) if repository else plan_disconnect_all()

    def sandbox(
        self,
        command: Sequence[str],
        report: Callable[[Delivery], None],
        *,
        read: Sequence[Path],
        write: Sequence[Path],
        hide: Sequence[Path],
    ) -> int:
        """Run a command with the vault read-only but for new suggestions, and return its exit status."""
        from fedmem.sandbox.plan_mounts import SharedPaths
        from fedmem.sandbox.run import run_confined

        return run_confined(
            self.vault, self.access, command, self._request.project, SharedPaths(read, write, hide), report
        )

    # This method is last, because below it `list` in an annotation would mean the method.

    def list(self, *, types: Sequence[str] = (), on: date | None = None) -> Sequence[ListedNote]:
        """Return the memory in scope, newest first. With `on`, return what held on that day."""
        from fedmem.recall.listing import list_notes

        return list_notes(self._reader(), types=_as_tuple(types), on=on)


# Use cases that do not start from a vault


def lint_rules(names: Iterable[str] = ()) -> list[Rule]:
    """Return the linter's rules with these ids or in these families, or all of them. An unknown name is an error."""
    from fedmem.lint.catalog import RULES
    from fedmem.lint.model import names_rule
    from fedmem.lint.rules.settings import unknown_rule

    names = list(names)
    for name in names:
        if remedy := unknown_rule(name, RULES):
            raise FedmemError(f"there is no rule `{name}`", remedy)
    return [RULES[rule] for rule in sorted(RULES) if not names or names_rule(names, rule)]


def check_push(updates: Iterable[bytes]) -> None:
    """Refuse a push to a vault's server if it breaks the write policy."""
    from fedmem.policy.server import check_push

    check_push(updates)


def install_server_hook(folder: str) -> Path:
    """Make a bare repository check each push, and return the hook's file."""
    from pathlib import Path

    from fedmem.policy.server import install

    return install(Path(folder))


def answer_agent(agent: str, event: Event) -> Answer:
    """Return the answer to one event of an agent's session."""
    from fedmem.agents.model import Answer
    from fedmem.session.context import SessionContext

    context = SessionContext(agent, event)
    if event.kind == "tool":
        from fedmem.guard.tool_call import deny_reason

        reason = deny_reason(context, event)
        if not reason and context.vault:
            _note_if_proposal(context, event)
        return Answer(denial=f"fedmem: {reason}" if reason else "")

    from fedmem.capture.privacy import mark_session

    mark_session(agent, event.session, scripted=event.scripted and context.vault is not None)
    if (event.kind == "start" or event.starts_session) and (problem := context.connection_problem()):
        from fedmem.session.reminders import about_broken_connection

        return about_broken_connection(agent, event, problem)
    if context.vault is None:
        return Answer()

    from fedmem.session.events import Session

    session = Session(context, event)
    if session.should_check_own_memory:
        from fedmem.session.own_memory import suggest_own_memory

        with session.logging_errors():
            suggest_own_memory(session)
    if event.kind in ("start", "subagent", "prompt", "failure"):
        from fedmem.session.injection import inject

        return inject(session)
    if event.kind == "reply":
        from fedmem.session.last_work import record_turn

        with session.logging_errors():
            record_turn(session)
        if prompt := session.end_turn():
            memory = Memory(context.vault, "agent", context.connection)
            results = memory.capture_turn(
                prompt, source=agent, project=session.project, session=event.session, model=event.model
            )
            session.record_suggestions(result.id for result in results if result.is_new)
    else:
        session.close()
    return Answer()


def record_hook_run(agent: str) -> None:
    """Record that an agent's hook ran, for `fedmem status`."""
    from fedmem.session.activity import record_firing

    record_firing(agent)


def record_hook_error(agent: str, event: str, error: BaseException) -> str:
    """Record an error in an agent's hook, for `fedmem status`, and return its description."""
    from fedmem.session import activity

    activity.record_error(agent, event, error)
    return activity.describe(error)


def _note_if_proposal(context: SessionContext, event: Event) -> None:
    from fedmem.agents.proposals import is_proposal

    if is_proposal(event.tool, event.arguments):
        from fedmem.session.events import Session

        Session(context, event).note_proposal()


def _as_tuple(values: Iterable[str]) -> tuple[str, ...]:
    """A single string is one value, and not a sequence of characters."""
    return (values,) if isinstance(values, str) else tuple(values)
