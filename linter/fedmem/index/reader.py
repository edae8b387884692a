"""The one place that applies Trust and Scope. All recall reads the vault through a Reader.

A Reader is the vault at one moment, and is quick to make: a long-lived process makes one for each request.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from datetime import date
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from fedmem.access import Access, ScopeRequest
from fedmem.errors import FedmemError, Refusal
from fedmem.git.history import commit_on
from fedmem.index.link_redactor import LinkRedactor
from fedmem.index.store import UNDER, Store, View, marks, transaction, under
from fedmem.index.update import Progress, Target, refresh
from fedmem.index.usage import count_recalls
from fedmem.index.visibility import State, Visibility
from fedmem.markdown.text import fold
from fedmem.vault import layout
from fedmem.vault.config import Config
from fedmem.vault.note import Header, Note
from fedmem.vault.trust import SERVED, Trust

if TYPE_CHECKING:
    import sqlite3

    from fedmem.vault.vault import Vault

if TYPE_CHECKING:
    from fedmem.vault.vault import Vault

# They tell how to use the vault, and hold no memory.
FOLDER_PAGES = frozenset(f"{folder}/README.md" for folder in (*layout.FOLDERS, layout.TOOL_PATTERNS))
_MANUAL = (
    *sorted(FOLDER_PAGES),
    *(layout.CONTRACT, layout.SKILL_INDEX, "README.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"),
    *(f"{layout.PACKS}/{name}.md" for name in ("architecture-review", "code-work", "writing-style")),
)
IS_MANUAL = f"(path IN {_MANUAL} OR path GLOB '{layout.ADAPTERS}/*/README.md')"


class Document(NamedTuple):
    """A note that the reader may have. Its texts hold no secret, control character or name of a withheld note."""

    path: str
    kind: str
    status: Trust
    labels: tuple[str, ...]  # what to tell whoever is given it: "unverified", "uncommitted", "inbox" …
    fields: dict[str, Any]  # for fedmem's own use, not screened
    assets: list[str]  # the targets of its links to files that are not notes, as written
    title: str
    names: str  # all that it goes by: title, file name, id, aliases and tags
    abstract: str
    outline: str
    text: str  # without the frontmatter

    @property
    def header(self) -> Header:
        return Header(self.path, self.fields, {}, True)

    @property
    def note(self) -> Note:
        note = Note(self.path, "")
        note.fields, note.text, note.body = self.fields, self.text, self.text
        return note

    @property
    def untitled(self) -> str:
        """Its text, less a title on the first line."""
        return (self.text.partition("\n")[2] if self.text.startswith("# ") else self.text).strip()

    @property
    def source(self) -> str:
        """Its path, with its labels."""
        return f"{self.path} [{', '.join(self.labels)}]" if self.labels else self.path


class Reader:
    """Make one with `reader_for`."""

    def __init__(
        self, target: Target, access: Access, request: ScopeRequest, as_of: date | None, progress: Progress | None
    ) -> None:
        self.vault, self.agent, self.as_of = target.vault, access.is_agent, as_of
        self.access = access
        self.commit = _commit_on(target, as_of) if as_of else target.commit
        update = partial(refresh, target=target, work=not (self.agent or as_of), progress=progress)
        self.store = Store(self.vault.state_dir, update, self._add_past if as_of else None)
        self._present: View = "work" if target.dirty else "head"
        self._view: View = "past" if as_of else self._present
        state = State(*self.store.rows("SELECT state FROM views WHERE name = ?", (self._present,))[0][0])
        self.config = Config(state.config)  # for an agent, as committed
        self.owners = state.owners()
        self.scope = access.scope(request, self.owners)

    @property
    def today(self) -> date:
        return self.as_of or date.today()

    @property
    def wider(self) -> str:
        """For a person who named no scope and found nothing, how to look further."""
        is_narrow = not (self.agent or self.scope.everything or self.scope.project or self.scope.client)
        owned = self.owners.names["project"] or self.owners.names["client"]
        return "Only shared notes were read: add --project NAME, --client NAME or --all." if is_narrow and owned else ""

    @property
    def project_folder(self) -> str | None:
        return f"{layout.PROJECTS}/{self.owners.names['project'][self.scope.project]}" if self.scope.project else None

    def admits(self, trusts: Collection[Trust] = SERVED) -> str:
        """The SQL condition on `files` that every query must have."""
        self.access.require_trusts(trusts)
        return self._condition(trusts)

    def read(self, path: str) -> Document:
        """Raises one and the same Refusal for a note that is missing, withheld or out of scope."""
        if found := self.find(path):
            count_recalls(self, [found.path])
            return found
        raise Refusal("there is no such note in this scope", "Give a path as `search` or `context` shows it.")

    def find(self, path: str) -> Document | None:
        from fedmem.vault.links import link_name

        path = path.encode(errors="replace").decode().replace("\\", "/").removeprefix("./").lstrip("/")
        alike = self.documents("name = ? AND kind != 'file'", (link_name(path),), screened=False)
        spellings = (fold(path), fold(path) + ".md")
        found = [each for each in alike if fold(each.path) in spellings]
        return self.screened([min(found, key=lambda each: each.path != path)])[0] if found else None

    def paths(
        self, folders: Collection[str] | None = None, *, trusts: Collection[Trust] = SERVED, most: int = -1
    ) -> list[str]:
        """Every file served, notes and assets; with `folders`, those under them, and at `most` so many of each."""
        query = f"SELECT path FROM files WHERE {self.admits(trusts)}"
        if folders is None:
            return [path for (path,) in self.store.rows(query)]
        return [
            path
            for name in folders
            for (path,) in self.store.rows(f"{query} AND {UNDER} LIMIT ?", (*under(name), most))
        ]

    def select(self, columns: str, paths: Sequence[str], condition: str) -> list[Any]:
        """Columns of `files`, for those of the paths that are served."""
        query = f"SELECT {columns} FROM files WHERE {self.admits()} AND {condition} AND path IN"
        return self.store.rows_among(query, paths)

    def assets_of(self, documents: Sequence[Document]) -> dict[str, list[str]]:
        """For each note, the served files that it embeds or links to, other than notes."""
        from fedmem.vault.links import Resolver, link_name

        names = {link_name(target) for document in documents for target in document.assets}
        rows = self.store.rows_among(
            f"SELECT path FROM files WHERE {self.admits()} AND kind = 'file' AND name IN", names
        )
        resolve = Resolver(path for (path,) in rows).resolve
        return {
            each.path: sorted({path for target in each.assets if (path := resolve(target, each.path))})
            for each in documents
        }

    def documents(
        self,
        condition: str,
        arguments: Sequence[object] = (),
        *,
        trusts: Collection[Trust] = SERVED,
        screened: bool = True,
    ) -> list[Document]:
        """The notes that also meet an SQL condition on `files` and `notes`, by path."""
        found = self._documents(f"{self.admits(trusts)} AND ({condition})", arguments)
        return self.screened(found) if screened else found

    def documents_at(self, paths: Sequence[str], **options: Any) -> list[Document]:
        """Those of the paths that may be had, in the order given."""
        found = {each.path: each for each in self.documents(f"path IN ({marks(paths)})", paths, **options)}
        return [found[path] for path in paths if path in found]

    def headers(self, condition: str, arguments: Sequence[object] = ()) -> dict[str, Header]:
        """Like `documents`, without reading any text."""
        return {header.path: header for header, _ in self._headers(f"{self.admits()} AND ({condition})", arguments)}

    def decisions(self) -> list[tuple[Header, Trust]]:
        """The decisions that a chain may show: for an agent the current and the superseded, for a person all."""
        trusts = [trust for trust in self._trusts if self.access.sees_in_history(trust)]
        return self._headers(f"{self._condition(trusts)} AND kind = 'decision'", ())

    def record(self, path: str) -> str:
        """The text of one of the archive's own files, to look something up in and never to serve."""
        rows = self.store.rows(f"SELECT body FROM files JOIN notes USING (id) WHERE path = ? AND {self._view}", (path,))
        return rows[0][0] if rows else ""

    def screened(self, documents: Sequence[Document]) -> list[Document]:
        texts = iter(self.screen([text for document in documents for text in document[-5:]]))
        return [Document._make((*document[:-5], *(next(texts) for _ in range(5)))) for document in documents]

    def screen(self, texts: Sequence[str]) -> list[str]:
        """The texts, less their links and paths to what is withheld."""
        return list(texts) if self.scope.everything else LinkRedactor(self.owners, self.scope, self._withheld)(texts)

    @cached_property
    def _standings(self) -> dict[int, Visibility]:
        return {
            number: Visibility.unpacked(row) for number, row in self.store.rows("SELECT id, standing FROM standings")
        }

    @cached_property
    def _in_scope(self) -> dict[int, Trust]:
        return {number: each.trust for number, each in self._standings.items() if self.scope.sees(each.place)}

    @property
    def _trusts(self) -> set[Trust]:
        return set(self._in_scope.values()) - {"unreadable"}

    def _condition(self, trusts: Collection[Trust]) -> str:
        admitted = _listed(number for number, trust in self._in_scope.items() if trust in trusts)
        condition = f"files.{self._view} IN ({admitted})"
        if self.as_of is None:
            return condition
        today = "SELECT 1 FROM files AS today WHERE today.path = files.path AND today.head"
        if self.agent:  # the past may not bring back what was since withdrawn, confined, moved or deleted
            return f"{condition} AND EXISTS ({today} IN ({admitted}))"
        return f"{condition} AND NOT EXISTS ({today} IN ({_listed(self._standings.keys() - self._in_scope.keys())}))"

    def _headers(self, condition: str, arguments: Sequence[object]) -> list[tuple[Header, Trust]]:
        query = f"SELECT path, fields, {self._view} FROM files JOIN notes USING (id) WHERE {condition} ORDER BY path"
        rows = self.store.rows(query, arguments)
        return [(Header(path, fields, {}, True), self._in_scope[standing]) for path, fields, standing in rows]

    def _documents(self, condition: str, arguments: Sequence[object]) -> list[Document]:
        today = "(SELECT max(head) FROM files AS today WHERE today.path = files.path)" if self.as_of else "head"
        columns = f"path, kind, {self._view}, {today}, fields, assets, title, names, abstract, outline, body"
        rows = self.store.rows(f"SELECT {columns} FROM files JOIN notes USING (id) WHERE {condition}", arguments)
        return [
            Document(path, kind, self._in_scope[standing], self._labels(path, standing, head), *rest)
            for path, kind, standing, head, *rest in sorted(rows, key=lambda row: row[0])
        ]

    def _labels(self, path: str, standing: int, head: int | None) -> tuple[str, ...]:
        trust = self._in_scope[standing]
        labels = ["inbox"] if layout.in_inbox(path) else []
        labels += [trust] if trust != "approved" else []
        if head is None:
            labels.append("since removed" if self.as_of else "uncommitted")
        elif self.as_of and self._in_scope[head] != trust:
            labels.append(f"now {self._in_scope[head]}")
        return tuple(labels)

    def _withheld(self, names: Collection[str]) -> Iterable[tuple[str, bool]]:
        """Each file with one of these link names, and whether even its name is kept from this reader."""
        query = f"SELECT path, {self._view}, {self._present} FROM files WHERE name IN"
        for path, *numbers in self.store.rows_among(query, names):
            if standings := [self._standings.get(number) for number in numbers if number is not None]:
                yield (
                    path,
                    any(
                        each is None or not self.access.sees_name(self.scope, path, each.place, each.trust)
                        for each in standings
                    ),
                )

    def _add_past(self, database: sqlite3.Connection) -> None:
        from fedmem.index.update import Update

        assert self.commit
        with transaction(database):
            Update(database, self.vault).past(self.commit)


def reader_for(
    vault: Vault,
    access: Access,
    *,
    project: str | None = None,
    client: str | None = None,
    domains: Iterable[str] = (),
    everything: bool = False,
    as_of: date | None = None,
    progress: Progress | None = None,
) -> Reader:
    """Open the vault for one actor, in the scope that `access` gives them."""
    request = access.narrow(ScopeRequest(project, client, tuple(domains), everything), vault.root)
    target = Target.on_disk(vault) if access.sees_uncommitted and not as_of else Target.committed(vault)
    return Reader(target, access, request, as_of, progress)


def _commit_on(target: Target, day: date) -> str:
    commit = commit_on(target.vault.git, target.commit, day) if target.commit else None
    if commit is None:
        raise FedmemError(f"the vault has no commit on or before {day}", "Name a later day.")
    return commit


def _listed(numbers: Iterable[int]) -> str:
    return ",".join(map(str, numbers))


def last_changed_dates(reader: Reader, paths: Sequence[str]) -> dict[str, date]:
    """A note that is not committed is left out."""
    committed = "past" if reader.as_of else "head"
    rows = reader.select("path, id, changed", paths, f"{committed} IS NOT NULL")
    days = {path: date.fromisoformat(day) for path, _, day in rows if day and not reader.as_of}
    unknown = {path: number for path, number, _ in rows if path not in days}
    if unknown and reader.commit:
        from fedmem.git import history

        found = history.last_changed(reader.vault.git, reader.commit, reader.vault.prefix, unknown)
        updates = [(day.isoformat(), unknown[path]) for path, day in found.items()]
        reader.store.remember("UPDATE files SET changed = ? WHERE id = ?", updates)
        days |= found
    return days
