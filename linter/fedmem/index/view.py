"""The index as one actor may see it. This is the one place that applies trust and scope.

Every query of `reader.py` and `word_search.py` starts from `View.condition`, and every text that is shown goes through
`View.screen`.
"""

import sqlite3
from collections.abc import Collection, Iterator, Sequence
from datetime import date
from functools import cached_property, partial
from typing import Any

from fedmem.access import Access, ScopeRequest
from fedmem.db import placeholders, transaction
from fedmem.errors import FedmemError
from fedmem.git import history
from fedmem.index import summaries
from fedmem.index.documents import UNSAVED, Document, Title, starts_with_title
from fedmem.index.filters import IS_IN_INBOX, Condition, Filter
from fedmem.index.in_place import refresh_in_place
from fedmem.index.link_redactor import LinkRedactor, NamedFile
from fedmem.index.store import Store, TreeName, id_list, in_chunks
from fedmem.index.target import Target
from fedmem.index.unsaved_edits import UnsavedEdits
from fedmem.index.update import Progress, Update, refresh
from fedmem.index.visibility import TreeState, Visibility
from fedmem.policy.vouched import Vouched, vouched_in_past
from fedmem.vault import layout
from fedmem.vault.config import Config
from fedmem.vault.note import Header, Note
from fedmem.vault.scope import ScopeIndex
from fedmem.vault.trust import Trust
from fedmem.vault.vault import Vault

# These fields of a Document are shown to the reader, so links to withheld notes are taken out of them.
_SCREENED_FIELDS = ("title", "names", "abstract", "outline", "text")


class View:
    """An open index that is up to date, with one actor's scope."""

    def __init__(
        self, target: Target, access: Access, request: ScopeRequest, as_of: date | None, progress: Progress | None
    ) -> None:
        self.vault = vault = target.vault
        self.access = access
        self.as_of = as_of

        self.vouched = target.head
        add_past = None
        if as_of:
            self.vouched = _vouched_on(target, as_of)
            add_past = partial(_add_past, vault=vault, past=self.vouched)
        self._unsaved = None if access.sees_uncommitted else UnsavedEdits(vault)
        update = partial(refresh, target=target, progress=progress)
        self.store = Store(vault.state_dir, update, add_past)
        self._present_tree: TreeName = "work" if target.uncommitted else "head"
        self.tree: TreeName = "past" if as_of else self._present_tree

        [(stored,)] = self.store.rows("SELECT state FROM trees WHERE name = ?", (self._present_tree,))
        state = TreeState(**stored)
        self.config = Config(state.config)  # For an agent, these are the committed settings.
        self.scope_index = ScopeIndex.from_dict(state.scope_index)
        self.scope = access.scope(request, self.scope_index)
        if as_of is None:
            own = access.connection if self.scope.project else None
            self.store.also_refresh(partial(refresh_in_place, vault=vault, project=self.scope.project, own=own))

    # Applying trust and scope

    @cached_property
    def visibilities(self) -> dict[int, Visibility]:
        rows = self.store.rows("SELECT id, visibility FROM visibilities")
        return {visibility_id: Visibility.from_dict(stored) for visibility_id, stored in rows}

    @cached_property
    def trust_in_scope(self) -> dict[int, Trust]:
        """The trust of each visibility that is in scope, by its id."""
        trusts = {}
        for visibility_id, visibility in self.visibilities.items():
            if self.scope.sees(visibility.ownership) and visibility.project in ("", self.scope.project):
                trusts[visibility_id] = visibility.trust
        return trusts

    def condition(self, wanted: Filter) -> Condition:
        """Return the condition for the files that are wanted, in scope, and trusted enough for the actor."""
        self.access.require_trusts(wanted.all_trusts)
        condition = Condition(self.in_scope_sql(wanted.all_trusts))
        if wanted.inbox_trusts:
            condition.add(f"({IS_IN_INBOX} OR {self.in_scope_sql(wanted.trusts)})")
        condition.add_filter(wanted)
        return condition

    def in_scope_sql(self, trusts: Collection[Trust]) -> str:
        admitted = id_list([visibility_id for visibility_id, trust in self.trust_in_scope.items() if trust in trusts])
        sql = f"files.{self.tree} IN ({admitted})"
        if self.as_of is None:
            return sql
        same_path_today = "SELECT 1 FROM files AS today WHERE today.path = files.path"
        if self.access.is_agent:
            # The past must not bring back a note that has since been withdrawn, confined, moved or deleted.
            return f"{sql} AND EXISTS ({same_path_today} AND today.head IN ({admitted}))"
        out_of_scope = id_list(self.visibilities.keys() - self.trust_in_scope.keys())
        return f"{sql} AND NOT EXISTS ({same_path_today} AND today.head IN ({out_of_scope}))"

    # Loading rows

    def file_rows(self, query: str, arguments: Sequence[object], limit: int | None = None) -> list[Any]:
        """Run a query whose first column is a path, and leave out the files that were deleted on disk.

        Deleting a note withdraws it at once. It stays in the index until that is committed, and may still supersede.
        """
        rows = self._first_rows(query, arguments, limit)
        deleted = self._unsaved.deleted([row[0] for row in rows]) if self._unsaved else ()
        if not deleted:
            return rows
        if limit is not None:
            rows = self._first_rows(query, arguments, limit + len(deleted))
        return [row for row in rows if row[0] not in deleted][:limit]

    def _first_rows(self, query: str, arguments: Sequence[object], limit: int | None) -> list[Any]:
        if limit is not None:
            query += f" LIMIT {limit:d}"
        return self.store.rows(query, arguments)

    def rows_of_own_files(self, query: str, arguments: Sequence[str]) -> list[Any]:
        """Run a query that ends in a condition, leaving out other projects' repositories, which may use any path."""
        return self.store.rows(f"{query} AND project IN ('', ?)", [*arguments, self.scope.project or ""])

    def headers(self, condition: Condition) -> list[tuple[Header, Trust]]:
        """Return the header and trust of each note that meets a condition, in order of path."""
        query = f"""
            SELECT path, fields, {self.tree}
            FROM files JOIN notes USING (id) WHERE {condition.sql} ORDER BY path
        """
        headers = []
        for path, fields, visibility_id in self.file_rows(query, condition.arguments):
            headers.append((Header(path, fields, {}, True), self.trust_in_scope[visibility_id]))
        return headers

    def titles(self, condition: Condition, limit: int | None) -> list[Title]:
        """Return the screened titles of the notes that meet a condition and have any text."""
        query = f"""
            SELECT path, content_id, {self.tree}, {self._id_in_head}, title, abstract
            FROM files JOIN notes USING (id) WHERE {condition.sql} AND names != ''
            ORDER BY json_extract(fields, '$.date') DESC, path
        """
        rows = self.file_rows(query, condition.arguments, limit)
        labels = self._labels(rows)
        titles = []
        for path, _, visibility_id, _, title, abstract in rows:
            is_shortened_text = title.endswith("…") and starts_with_title(abstract, title)
            text = abstract if is_shortened_text else title
            trust = self.trust_in_scope[visibility_id]
            titles.append(Title(path, text, trust, labels[path], has_text=bool(abstract)))
        texts = self.screen([title.text for title in titles])
        return [title._replace(text=text) for title, text in zip(titles, texts, strict=True)]

    def documents(self, condition: Condition) -> list[Document]:
        """Return the notes that meet a condition, in order of path. They are not yet screened."""
        query = f"""
            SELECT path, content_id, {self.tree}, {self._id_in_head},
                kind, fields, assets, title, names, abstract, outline, body
            FROM files JOIN notes USING (id) WHERE {condition.sql}
        """
        rows = self.file_rows(query, condition.arguments)
        labels = self._labels(rows)
        documents = []
        for path, _, visibility_id, _, kind, fields, assets, title, names, abstract, outline, body in rows:
            trust = self.trust_in_scope[visibility_id]
            document = Document(path, kind, trust, labels[path], fields, assets, title, names, abstract, outline, body)
            if not self.scope.owns_every_line(self.visibilities[visibility_id].ownership):
                document = self._without_withheld_entries(document)
            documents.append(document)
        return sorted(documents, key=lambda document: document.path)

    def _without_withheld_entries(self, document: Document) -> Document:
        """Take the entries that name another client out of a note, and out of all that was made from its text."""
        keep = partial(self.scope_index.owner_names.without_entries, own_client=self.scope.client)
        note = Note.from_parts(document.path, {}, keep(document.text))
        return document._replace(
            title=keep(document.title) or layout.stem(document.path),
            names="\n".join(filter(keep, document.names.split("\n"))),
            abstract=summaries.abstract(note),
            outline=summaries.outline(note),
            text=note.body,
        )

    # Labels

    @property
    def _id_in_head(self) -> str:
        """The SQL for a file's visibility in the last commit."""
        return "(SELECT max(head) FROM files AS today WHERE today.path = files.path)" if self.as_of else "head"

    def _labels(self, rows: Sequence[Any]) -> dict[str, tuple[str, ...]]:
        """Return the labels of some files by path. Each row starts with the four columns that are named below."""
        edited: Collection[str] = ()
        if self._unsaved and not self.as_of:
            edited = self._unsaved.edited({path: content_id for path, content_id, *_ in rows})
        labels_by_path = {}
        for path, _content_id, visibility_id, id_in_head, *_ in rows:
            labels = self._labels_of(path, visibility_id, id_in_head)
            if path in edited:
                labels.append(UNSAVED)
            labels_by_path[path] = tuple(labels)
        return labels_by_path

    def _labels_of(self, path: str, visibility_id: int, id_in_head: int | None) -> list[str]:
        trust = self.trust_in_scope[visibility_id]
        labels = []
        if layout.in_inbox(path):
            labels.append("inbox")
        if trust != "approved":
            labels.append(trust)
        labels += [f"partly replaced by {newer}" for newer in self.visibilities[visibility_id].amended_by]
        if id_in_head is None and not self.as_of and path in self.vouched.withheld:
            labels.append("unvouched")
        elif id_in_head is None:
            labels.append("since removed" if self.as_of else "uncommitted")
        elif self.as_of and self.trust_in_scope[id_in_head] != trust:
            labels.append(f"now {self.trust_in_scope[id_in_head]}")
        return labels

    # Screening text for the names of withheld notes

    def screen(self, texts: Sequence[str]) -> list[str]:
        """Return the texts without their links and paths to withheld files."""
        if self.scope.everything:
            return list(texts)
        return LinkRedactor(self.scope_index, self.scope, self._files_named).redact(texts)

    def screen_documents(self, documents: Sequence[Document]) -> list[Document]:
        texts = []
        for document in documents:
            texts += [getattr(document, field) for field in _SCREENED_FIELDS]
        screened_texts = iter(self.screen(texts))  # One call looks up all of their links together.
        screened = []
        for document in documents:
            replacements: dict[str, Any] = {field: next(screened_texts) for field in _SCREENED_FIELDS}
            screened.append(document._replace(**replacements))
        return screened

    def _files_named(self, names: Collection[str]) -> Iterator[NamedFile]:
        """Yield each file with one of these link names, in scope or not, in the tree that is read or in today's."""
        for chunk in in_chunks(names):
            query = f"SELECT path, {self.tree}, {self._present_tree} FROM files WHERE name IN ({placeholders(chunk)})"
            for path, id_when_read, id_today in self.rows_of_own_files(query, chunk):
                visibility_ids = {id_when_read, id_today} - {None}
                if visibility_ids:
                    sees_name = all(self._sees_name(path, visibility_id) for visibility_id in visibility_ids)
                    yield NamedFile(path, withheld=not sees_name)

    def _sees_name(self, path: str, visibility_id: int) -> bool:
        visibility = self.visibilities.get(visibility_id)
        if visibility is None:  # Another process has added it since this reader was opened.
            return False
        return self.access.sees_name(self.scope, path, visibility.ownership, visibility.trust)


def _vouched_on(target: Target, day: date) -> Vouched:
    head = target.head.commit
    commit = history.commit_on(target.vault.git, head, day) if head else None
    if head is None or commit is None:
        raise FedmemError(f"the vault has no commit on or before {day}", "Name a later day.")
    return vouched_in_past(target.vault, head, commit)


def _add_past(database: sqlite3.Connection, vault: Vault, past: Vouched) -> None:
    with transaction(database):
        Update(database, vault).set_past(past)
