"""`Memory`, the public Python API. docs/python.md describes it."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any, Literal

from fedmem.errors import FedmemError, Refusal

if TYPE_CHECKING:
    from datetime import date

    from fedmem.access import Access, ScopeRequest
    from fedmem.inbox.propose import Proposed
    from fedmem.index.documents import Document
    from fedmem.index.reader import Reader
    from fedmem.lint.model import Finding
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
    from fedmem.vault.connections import Connection
    from fedmem.vault.snapshot import Snapshot
    from fedmem.vault.vault import Vault

Notify = Callable[[str], None]
Confirm = Callable[[str], bool]  # It is shown a change, which is made only if it returns True.


def ignore_message(message: str) -> None:
    """Drop a progress message."""


def as_tuple(values: Iterable[str]) -> tuple[str, ...]:
    """Return the values as a tuple. A single string is one value, and not a sequence of characters."""
    return (values,) if isinstance(values, str) else tuple(values)


def _as_day(day: date | None) -> date | None:
    """A `datetime` passes for a date, but cannot be compared with one."""
    if day is None:
        return None
    from datetime import datetime

    return day.date() if isinstance(day, datetime) else day


def raising_on_no(confirm: Confirm) -> Notify:
    """Return a function that shows a change to `confirm`, and raises Refusal unless it agrees."""

    def ask(shown: str) -> None:
        if not confirm(shown):
            raise Refusal("nothing was changed, because it was not confirmed")

    return ask


def _require_known_fields(fields: Iterable[str]) -> None:
    from fedmem.inbox.propose import Draft
    from fedmem.vault.schemas import did_you_mean

    for name in fields:
        if name not in Draft._fields:
            raise FedmemError(f"there is no field `{name}`", did_you_mean(name, Draft._fields).strip())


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

        self.named_vault = vault
        self.request = ScopeRequest(project, client, as_tuple(domains), everything)
        if actor not in (None, "human", "agent"):
            raise FedmemError(f"`{actor}` is not an actor", 'Use "human" or "agent".')
        self.access = Access(PERSON if actor == "human" else current_actor(), os.getcwd(), connection)
        if actor == "agent":  # a person's program may choose its agent's project, but an agent's program may not
            self.access = self.access.delegate(self.request)
        self.as_of = _as_day(as_of)
        self._cached = cached
        self._anywhere = anywhere or not self.access.is_agent
        self._on_indexing = on_indexing
        self._shared_reader: Reader | None = None

    # Reading

    def brief(self, agent: str | None = None) -> Brief:
        """Return what an agent that starts in this scope is given, within the limit of the one that is named."""
        from fedmem.agents.model import AGENT_NAMES, MAX_CONTEXT_SIZE, load_agent
        from fedmem.recall.brief import brief

        if agent and agent not in AGENT_NAMES:
            raise FedmemError(f"`{agent}` is not an agent that fedmem knows", f"Use one of {', '.join(AGENT_NAMES)}.")
        access = self.access if self.access.is_agent else self.access.preview()
        reader = self.open_reader(access, self.access.narrow(self.request, self.vault.root))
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
        reader = self.reader()  # It comes before the import, so that git starts sooner.
        from fedmem.recall.search import search

        return search(
            reader,
            query,
            limit=limit,
            types=as_tuple(types),
            tags=as_tuple(tags),
            statuses=as_tuple(statuses),
            inbox=inbox,
            history=history,
        )

    def read(self, path: str) -> Document:
        """Return one note, by its path in the vault."""
        return self.reader().read(path)

    def show(self, note: str, *, history: bool = False) -> ShownNote:
        """Return one note, by its path, name, id or `[[link]]`, with its date and backlinks."""
        from fedmem.recall.show import show

        return show(self.reader(), note, history=history)

    def rules(self) -> list[EffectiveRule]:
        """Return the rules in force, with the project's approved overrides applied."""
        from fedmem.recall.rules import effective_rules

        return effective_rules(self.reader())

    def history(self, decision: str) -> list[ChainStep]:
        """Return what a decision replaced and what replaced it, oldest first."""
        from fedmem.recall.history import chain

        return chain(self.reader(), decision)

    def packs(self) -> list[ListedPack]:
        """Return the context packs in scope."""
        from fedmem.recall.pack_resolver import list_packs

        return list_packs(self.reader())

    def context(self, pack: str, *, budget: int | None = None, tier: Tier | None = None) -> Context:
        """Load a context pack within a budget of tokens."""
        reader = self.reader()  # It comes before the imports, so that git starts sooner.
        from fedmem.recall.budget import DEFAULT_BUDGET
        from fedmem.recall.context import assemble

        return assemble(reader, pack, budget=DEFAULT_BUDGET if budget is None else budget, tier=tier)

    def lint(
        self, paths: Sequence[str] = (), *, select: Collection[str] = (), ignore: Collection[str] = ()
    ) -> list[Finding]:
        """Return the findings in the working tree, or in some of its files and folders."""
        from fedmem.background import Background

        tree = Background(self.vault.working_tree)  # Git lists the files while the linter is loaded.

        @cache
        def withheld() -> list[Finding]:
            from fedmem.policy.audit import withheld_findings
            from fedmem.policy.vouched import unvouched

            within = [self.vault.relative_path(path) for path in as_tuple(paths)]
            return withheld_findings(unvouched(self.vault), within)

        lint = self.linter(paths, as_tuple(select), as_tuple(ignore), meanwhile=withheld)
        _ = self.vault.cache  # Every run needs this, and finding its version takes a few milliseconds.
        if tree.is_running:
            from fedmem.lint.inspection import load_parsers

            load_parsers()
        findings = lint(tree.result())
        return withheld() + findings

    # Writing

    def propose(self, text: str, *, source: str | None = None, **fields: Any) -> Proposed:
        """Add a suggestion to the inbox. `fields` are named like the options of `fedmem propose`."""
        from fedmem.inbox.propose import Draft, propose_with_neighbours
        from fedmem.vault.config import ConfigError

        _require_known_fields(fields)
        actor = self.access.actor
        draft = Draft(text, source or actor.name, **fields)
        origin = self.access.suggestion_origin(self.vault.root, draft.project, draft.client) or self.request.project
        draft = draft._replace(origin_project=origin, supersedes=as_tuple(draft.supersedes), tags=as_tuple(draft.tags))
        if not origin and not draft.client:
            draft = draft._replace(client=self.request.client)
        if actor.is_agent and not draft.runtime:
            draft = draft._replace(runtime=actor.name, session=actor.session)
        with self.screened_errors(ConfigError):
            return propose_with_neighbours(self.vault, self.access, draft)

    def remember(self, text: str, *, shared: bool = False, to: str | None = None, **fields: Any) -> Remembered:
        """Add one memory and commit it. `fields` are named like the options of `fedmem remember`."""
        from fedmem.inbox.propose import Draft
        from fedmem.review.direct import remember

        self.access.require_person("add a memory without review")
        _require_known_fields(fields)
        draft = Draft(text, "human", confidence="verified")._replace(**fields)
        draft = draft._replace(supersedes=as_tuple(draft.supersedes), tags=as_tuple(draft.tags))
        if shared and (draft.project or draft.client):
            raise FedmemError("--shared cannot be combined with --project or --client")
        is_scope_named = bool(shared or to or draft.project or draft.client or draft.domain)
        if not is_scope_named:
            request = self.access.narrow(self.request, self.vault.root)
            draft = draft._replace(project=request.project, client=request.client)
        return remember(self.vault, self.access.actor, draft, to, is_scope_named=is_scope_named)

    def forget(self, note: str, confirm: Confirm | None = None) -> Forgotten:
        """Withdraw the one memory that a name or some words match. `confirm` is shown it first."""
        from fedmem.review.forgetting import forget

        self.access.require_person("withdraw a memory")
        request = self.access.narrow(self.request, self.vault.root)
        if not (request.project or request.client or request.domains):
            request = request._replace(everything=True)
        if self.as_of:
            raise FedmemError("the past cannot be changed", "Leave out `as_of` to forget a memory.")
        ask = raising_on_no(confirm) if confirm else ignore_message
        return forget(self.open_reader(self.access, request), self.access.actor, note, ask)

    def save(self, confirm: Confirm) -> Saved:
        """Vouch for the uncommitted edits and unvouched commits. `confirm` is shown them first."""
        from fedmem.policy.save import save

        self.access.require_person("save edits")
        return save(self.vault, self.access.actor, raising_on_no(confirm))

    # For the other modules of this package

    @cached_property
    def vault(self) -> Vault:
        from fedmem.vault.vault import find_vault

        return find_vault(self.named_vault, cached=self._cached, anywhere=self._anywhere)

    def find_vault_to_lint(self, paths: Sequence[str], *, staged: bool) -> None:
        """Unless a vault was named, prefer the one that holds `paths`, or the one in this repository.

        A git hook judges the repository that runs it, so with `staged` FEDMEM_VAULT cannot point it elsewhere.
        """
        from fedmem.paths import vault_around
        from fedmem.vault.vault import repository_vault

        if staged:
            self._anywhere = False
        if paths and not self.named_vault:
            self.named_vault = vault_around(os.path.abspath(paths[0]))
        if self.named_vault or (os.environ.get("FEDMEM_VAULT") and not staged):
            return
        if found := repository_vault(cached=self._cached):
            self.vault = found

    def reader(self) -> Reader:
        """Return a reader of the vault as it is now, so that a long-lived process sees every new commit."""
        return self._shared_reader or self.open_reader(self.access, self.request)

    def open_reader(self, access: Access, request: ScopeRequest) -> Reader:
        """Return a new reader with some access and scope. Every reader of this package is made here."""
        from fedmem.background import Background
        from fedmem.index.target import find_target, is_slow_to_find
        from fedmem.vault.cache import code_version
        from fedmem.vault.config import ConfigError

        vault = self.vault
        scope = access.narrow(request, vault.root)._asdict()
        # Git runs in a thread while the index's code is loaded, and the parsers too if there is time to spare.
        asking_git = Background(partial(find_target, vault, access, self.as_of))
        code_version()  # The thread needs this next, and would have to wait for its turn at each file.
        from fedmem.index.extract import load_parsers
        from fedmem.index.reader import reader_for

        if is_slow_to_find(vault, access, self.as_of):
            load_parsers()
        with self.screened_errors(ConfigError):
            target = asking_git.result()
            return reader_for(vault, access, as_of=self.as_of, progress=self._on_indexing, target=target, **scope)

    @contextmanager
    def reading_once(self) -> Iterator[None]:
        """Let the calls in a block share one reader, so that the vault is checked for changes only once."""
        self._shared_reader = self.reader()
        try:
            yield
        finally:
            self._shared_reader = None

    def screen(self, text: str) -> str:
        """Return the text without the names and files of clients that the actor may not see."""
        return self.access.screen_report(self.vault.root, text)

    @contextmanager
    def screened_errors(self, kind: type[FedmemError] = FedmemError) -> Iterator[None]:
        """Keep other clients' names and files out of the errors that a connected agent is shown."""
        try:
            yield
        except kind as error:
            error.message = self.screen(error.message)
            error.remedy = self.screen(error.remedy)
            raise

    def linter(
        self,
        paths: Sequence[str],
        select: Collection[str],
        ignore: Collection[str],
        meanwhile: Callable[[], object] | None = None,
    ) -> Callable[[Snapshot | None], list[Finding]]:
        """Return a function that lints these paths in a snapshot, or in the working tree if it is given None."""
        from fedmem.lint.engine import lint_tree, selected

        self.access.require_findings(self.vault.root)
        within = [self.vault.relative_path(path) for path in as_tuple(paths)]
        within = [path for path in within if path]  # the vault's own folder narrows nothing
        return lambda snapshot: selected(lint_tree(self.vault, snapshot, within, meanwhile=meanwhile), select, ignore)

    # This method is last, because below it `list` in an annotation would mean the method.

    def list(self, *, types: Sequence[str] = (), on: date | None = None) -> Sequence[ListedNote]:
        """Return the memory in scope, newest first. With `on`, return what held on that day."""
        from fedmem.recall.listing import list_notes

        return list_notes(self.reader(), types=as_tuple(types), on=_as_day(on))
