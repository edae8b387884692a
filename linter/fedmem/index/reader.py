"""Reading the index on behalf of one actor. All recall goes through a Reader, which applies trust and scope.

A Reader is the vault at one moment, and is quick to make, so a long-lived process makes one for each request.
"""

import os
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date
from functools import cache, cached_property, partial
from typing import Any, Literal, NamedTuple

from fedmem.access import Access, ScopeRequest
from fedmem.db import placeholders, transaction
from fedmem.errors import FedmemError, Refusal
from fedmem.git import history, trees
from fedmem.index.filters import IS_IN_INBOX, Condition, Filter
from fedmem.index.in_place import SourceState, refresh_in_place
from fedmem.index.link_redactor import LinkRedactor, NamedFile
from fedmem.index.query import Term, expression, quoted
from fedmem.index.store import Store, TreeName, id_list, in_chunks
from fedmem.index.summaries import abstract as abstract_of
from fedmem.index.summaries import outline as outline_of
from fedmem.index.update import Progress, Target, Update, refresh
from fedmem.index.usage import add_recalls
from fedmem.index.visibility import TreeState, Visibility
from fedmem.markdown.text import fold
from fedmem.policy.vouched import Vouched, vouched_in_past
from fedmem.vault import layout
from fedmem.vault.config import Config
from fedmem.vault.links import Resolver, link_name
from fedmem.vault.note import Header, Note
from fedmem.vault.record_paths import is_record_template
from fedmem.vault.scope import ScopeIndex
from fedmem.vault.snapshot import Snapshot
from fedmem.vault.trust import SERVED, Trust, has_unclear_status, stated_date
from fedmem.vault.vault import Vault

NAME_WEIGHT = 2  # A word in a note's title or other names counts as this many in its text.
UNSAVED = "unsaved edits"  # The label of a note that an agent is served as committed, though it differs on disk.

_EVERY_SERVED_FILE = Filter()
_FILES_BY_WORDS = "words CROSS JOIN files ON files.id = words.rowid"  # CROSS makes SQLite start from the words.

# These fields of a Document are shown to the reader, so links to withheld notes are taken out of them.
_SCREENED_FIELDS = ("title", "names", "abstract", "outline", "text")


class Document(NamedTuple):
    """A note that the reader may have. Its texts hold no secret, control character or name of a withheld note."""

    path: str
    kind: str
    status: Trust
    labels: tuple[str, ...]  # What to tell whoever is given it, such as "unverified", "uncommitted" or "inbox".
    fields: dict[str, Any]  # These are for fedmem's own use, and are not screened.
    assets: list[str]  # The targets of its links to files that are not notes, as written and not screened.
    title: str
    names: str  # Its title, file name, id, aliases and tags, one to a line.
    abstract: str
    outline: str
    text: str  # The frontmatter is left out.

    @property
    def header(self) -> Header:
        return Header(self.path, self.fields, {}, True)

    @property
    def note(self) -> Note:
        return Note.from_parts(self.path, self.fields, self.text)

    @property
    def body(self) -> str:
        """Its text, without the paragraph of served fields that may open it."""
        first_paragraph, _, rest = self.text.partition("\n\n")
        if all(line.partition(": ")[0] in self.fields for line in first_paragraph.split("\n")):
            return rest
        return self.text

    @property
    def untitled(self) -> str:
        """Its text, without a title on the first line."""
        first_line, _, rest = self.text.partition("\n")
        if first_line.startswith("# "):
            return rest.strip()
        return self.text.strip()

    @property
    def source(self) -> str:
        """Its path, followed by its labels."""
        if not self.labels:
            return self.path
        return f"{self.path} [{', '.join(self.labels)}]"


class Title(NamedTuple):
    """What a list shows of a note."""

    path: str
    text: str
    status: Trust
    labels: tuple[str, ...]
    has_text: bool


class CorpusSize(NamedTuple):
    notes: int
    mean_length: float  # This is counted in characters.


class Reader:
    """The notes that one actor may have, in one scope. Make one with `reader_for`."""

    def __init__(
        self, vault: Vault, access: Access, request: ScopeRequest, as_of: date | None, progress: Progress | None
    ) -> None:
        self.vault = vault
        self.access = access
        self.as_of = as_of

        from_disk = access.sees_uncommitted and as_of is None
        target = Target.on_disk(vault) if from_disk else Target.committed(vault)
        self._vouched = target.head
        add_past = None
        if as_of:
            self._vouched = _vouched_on(target, as_of)
            add_past = partial(_add_past, vault=vault, past=self._vouched)
        self.commit = self._vouched.commit
        update = partial(refresh, target=target, from_disk=from_disk, progress=progress)
        self._store = Store(vault.state_dir, update, add_past)
        self._remembered_rows = cache(self._store.rows)  # A review asks for the same counts many times.
        self._present_tree: TreeName = "work" if target.uncommitted else "head"
        self._tree: TreeName = "past" if as_of else self._present_tree

        [(stored,)] = self._store.rows("SELECT state FROM trees WHERE name = ?", (self._present_tree,))
        state = TreeState(**stored)
        self.config = Config(state.config)  # For an agent, these are the committed settings.
        self.scope_index = ScopeIndex.from_dict(state.scope_index)
        self.scope = access.scope(request, self.scope_index)
        if as_of is None:
            own = access.connection if self.scope.project else None
            self._store.also_refresh(partial(refresh_in_place, vault=vault, project=self.scope.project, own=own))

    @property
    def today(self) -> date:
        return self.as_of or date.today()

    @property
    def scope_hint(self) -> str:
        """Advice on looking further, for a person who named no scope and found nothing. It is empty otherwise."""
        if self.access.is_agent or self.scope.everything or self.scope.project or self.scope.client:
            return ""
        if not self.scope_index.names["project"] and not self.scope_index.names["client"]:
            return ""
        return "Only shared notes were read: add --project NAME, --client NAME or --all."

    def unplaced_paths(self, terms: Sequence[Term], wanted: Filter) -> list[str]:
        """Return, for a person, the notes with any of these terms that no scope includes, since they have no place."""
        unplaced = [key for key, value in self._visibilities.items() if not value.ownership.is_known]
        if self.access.is_agent or self.scope.everything or not terms:
            return []
        condition = Condition(f"files.{self._tree} IN ({id_list(unplaced)})")
        condition.add_filter(wanted._replace(manual=False))
        query = f"SELECT path FROM {_FILES_BY_WORDS} WHERE words MATCH ? AND {condition.sql} ORDER BY rank"
        return [path for (path,) in self._store.rows(query, (expression(terms), *condition.arguments))]

    @property
    def project_folder(self) -> str | None:
        if not self.scope.project:
            return None
        return f"{layout.PROJECTS}/{self.scope_index.folder_name('project', self.scope.project)}"

    # Notes and files

    def snapshot(self, within: Sequence[str] = ()) -> Snapshot:
        """Return the committed files as people vouched for them. No scope is applied, so read only served paths."""
        return self._vouched.snapshot(self.vault, within)

    def read(self, path: str) -> Document:
        """Return the note at a path, in any letter case. A missing note and a withheld one raise the same Refusal."""
        path = path.encode(errors="replace").decode()
        path = path.replace("\\", "/").removeprefix("./").lstrip("/")
        same_name = self.documents(Filter(names=[link_name(path)], exclude_kinds=["file"]), screened=False)
        spellings = (fold(path), fold(path) + ".md")
        found = [document for document in same_name if fold(document.path) in spellings]
        if not found:
            raise Refusal("there is no such note in this scope", "Give a path as `search` or `context` shows it.")
        closest = min(found, key=lambda document: document.path != path)
        self.count_recalls([closest.path])
        return self._screen_documents([closest])[0]

    def documents(self, wanted: Filter, *, screened: bool = True) -> list[Document]:
        """Return the wanted notes in order of path. Without `screened`, pass any text that is shown to `screen`."""
        documents = self._load_documents(self._condition(wanted))
        return self._screen_documents(documents) if screened else documents

    def documents_at(
        self, paths: Sequence[str], *, trusts: frozenset[Trust] = SERVED, screened: bool = True
    ) -> list[Document]:
        """Return the notes at these paths in the order given, skipping those that the reader may not have."""
        documents = self.documents(Filter(trusts=trusts, paths=paths), screened=screened)
        by_path = {document.path: document for document in documents}
        return [by_path[path] for path in paths if path in by_path]

    def headers(self, wanted: Filter) -> dict[str, Header]:
        """Return the header of each wanted note by its path, without reading any text."""
        return {header.path: header for header, _ in self._load_headers(self._condition(wanted))}

    def paths(self, wanted: Filter = _EVERY_SERVED_FILE, *, limit: int | None = None) -> list[str]:
        """Return the paths of the wanted notes and other files, in no particular order."""
        condition = self._condition(wanted)
        query = f"SELECT path FROM files WHERE {condition.sql}"
        if limit is not None:
            query += f" LIMIT {limit:d}"
        return [path for (path,) in self._store.rows(query, condition.arguments)]

    def titles(self, wanted: Filter, limit: int = -1) -> list[Title]:
        """Return the titles of the wanted notes that have any text, roughly newest first by their `date` fields."""
        condition = self._condition(wanted)
        query = f"""
            SELECT path, {self._tree}, {self._id_in_head}, title, abstract
            FROM files JOIN notes USING (id) WHERE {condition.sql} AND names != ''
            ORDER BY json_extract(fields, '$.date') DESC, path LIMIT ?
        """
        rows = self._store.rows(query, (*condition.arguments, limit))
        texts = []
        for _, _, _, title, abstract in rows:
            is_shortened_text = title.endswith("…") and abstract.startswith(title.rstrip(" …"))
            texts.append(abstract if is_shortened_text else title)
        titles = []
        for (path, visibility_id, id_in_head, _, abstract), text in zip(rows, self.screen(texts), strict=True):
            trust = self._trust_in_scope[visibility_id]
            titles.append(
                Title(path, text, trust, self._labels(path, visibility_id, id_in_head), has_text=bool(abstract))
            )
        return titles

    def decisions(self) -> list[tuple[Header, Trust]]:
        """Return the decisions that a chain may list, each with its trust. They include superseded ones."""
        trusts = set(self._trust_in_scope.values()) - {"unreadable"}
        condition = Condition(self._in_scope_sql(set(filter(self.access.sees_in_history, trusts))))
        condition.add_filter(Filter(kinds=["decision"]))
        return self._load_headers(condition)

    def unreadable(self) -> dict[str, str]:
        """Return why each note in scope that cannot be understood is withheld, by its path. This is for a person."""
        self.access.require_person("list the notes that cannot be read")
        reasons = {}
        for visibility_id, trust in self._trust_in_scope.items():
            ownership = self._visibilities[visibility_id].ownership
            condition = Condition(f"{self._tree} = {visibility_id} AND NOT {IS_IN_INBOX}")
            if trust == "unreadable":
                reason = "it is not UTF-8 Markdown with valid frontmatter, or is too large"
            elif trust == "pending":
                reason = "its status is missing, or is not a word that fedmem knows"
                condition.add("kind = 'decision'")
            elif trust in SERVED and not ownership.is_known:
                reason = "its scope names no domain, project or client"
                condition.add(f"kind = 'decision' AND path GLOB '{layout.DECISIONS}/*'")
            elif trust in SERVED and self.scope_index.is_unreachable(ownership):
                reason = "it names a project or client that does not exist"
            else:
                continue
            for header, _ in self._load_headers(condition):
                if (trust != "pending" or has_unclear_status(header)) and not header.path.startswith(layout.ARCHIVE):
                    reasons[header.path] = reason
        return {path: reasons[path] for path in sorted(reasons) if not is_record_template(path)}

    def paths_in_place(self) -> list[str]:
        """Return the paths of all the files that the project's sources hold, whether or not they are served."""
        return [path for (path,) in self._rows_of_own_files("SELECT path FROM files WHERE project != ''", [])]

    def source_state(self) -> SourceState | None:
        """Return the repository and commit that the project's sources were read from."""
        rows = self._store.rows("SELECT state FROM sources WHERE project = ?", [self.scope.project])
        return SourceState(**rows[0][0]) if rows else None

    def assets_of(self, documents: Sequence[Document]) -> dict[str, list[str]]:
        """Return, by each note's path, the served files other than notes that it embeds or links to."""
        names: set[str] = set()
        for document in documents:
            names.update(map(link_name, document.assets))
        files = []
        for chunk in in_chunks(names):
            files += self.paths(Filter(names=chunk, kinds=["file"]))

        resolver = Resolver(files)
        assets = {}
        for document in documents:
            resolved = {resolver.resolve(target, document.path) for target in document.assets}
            assets[document.path] = sorted(filter(None, resolved))
        return assets

    def dates(self, headers: Iterable[Header]) -> dict[str, str]:
        """Return each note's date as YYYY-MM-DD: its own, or else that of its last commit, or else its file's."""
        days = {header.path: stated_date(header) for header in headers}
        days.update(self.commit_days([path for path, day in days.items() if day is None]))
        return {path: (day or self._day_on_disk(path)).isoformat() for path, day in days.items()}

    def last_changed(self, paths: Collection[str]) -> dict[str, date]:
        """Return the day on which each served note was last committed. An uncommitted version is left out."""
        served = []
        for chunk in in_chunks(paths):
            served += self.paths(Filter(paths=chunk))
        return self.commit_days(served)

    def commit_days(self, paths: Collection[str]) -> dict[str, date]:
        """Do what `last_changed` does, for paths of any trust that this reader has already returned."""
        is_committed = "past IS NOT NULL" if self.as_of else f"head IS NOT NULL AND {self._tree} IS NOT NULL"
        days = {}
        undated = []
        for chunk in in_chunks(paths):
            query = f"SELECT path, changed FROM files WHERE path IN ({placeholders(chunk)}) AND {is_committed}"
            for path, changed in self._rows_of_own_files(query, chunk):
                if changed and not self.as_of:  # The stored day is that of the `head` tree.
                    days[path] = date.fromisoformat(changed)
                else:
                    undated.append(path)
        if undated:
            from_git = self._ask_git_for_days(undated)
            days.update({path: from_git[path] for path in undated if path in from_git})
        return days

    def _ask_git_for_days(self, paths: Collection[str]) -> dict[str, date]:
        """One walk through the history dates every file that has no day yet, so that later searches need none."""
        if self.commit is None:
            return {}
        if self.as_of:
            return history.last_changed(self.vault.git, self.commit, self.vault.prefix, paths)
        ids = dict(self._store.rows("SELECT path, id FROM files WHERE head IS NOT NULL AND changed IS NULL"))
        days = history.last_changed(self.vault.git, self.commit, self.vault.prefix, {*ids, *paths})
        updates = [(day.isoformat(), ids[path]) for path, day in days.items() if path in ids]
        self._store.try_to_write("UPDATE files SET changed = ? WHERE id = ?", updates)
        return days

    def _day_on_disk(self, path: str) -> date:
        try:
            return date.fromtimestamp((self.vault.root / path).stat().st_mtime)
        except OSError:
            return self.today

    def unserved_text(self, path: str) -> str:
        """Return the text of one of the archive's logs, whatever the scope. Look things up in it, but never show it."""
        query = f"SELECT body FROM files JOIN notes USING (id) WHERE path = ? AND {self._tree}"
        return "".join(body for (body,) in self._store.rows(query, (path,)))

    def count_recalls(self, paths: Collection[str]) -> None:
        """Record that these notes were served. Looking at the past is not a use of today's note."""
        if self.as_of is None:
            add_recalls(self.vault, paths)

    # Searching by words

    def candidates(self, terms: Sequence[Term], wanted: Filter, limit: int) -> list[Document]:
        """Return, in order of path, the wanted notes that FTS5 finds best for these terms."""
        condition = self._condition(wanted)
        query = f"""
            SELECT files.id FROM {_FILES_BY_WORDS} WHERE words MATCH ? AND {condition.sql}
            ORDER BY bm25(words, {NAME_WEIGHT}), path LIMIT ?
        """
        ids = [file_id for (file_id,) in self._store.rows(query, (expression(terms), *condition.arguments, limit))]
        if not ids:
            return []
        condition.add(f"files.id IN ({id_list(ids)})")
        return self._screen_documents(self._load_documents(condition))

    def documents_with(
        self, terms: Sequence[Term], wanted: Filter, *, column: Literal["names", "body"]
    ) -> list[Document]:
        """Return, in order of path, every wanted note that has any of the terms in its names, or in its text."""
        condition = self._condition(wanted)
        any_term = " OR ".join(term.phrase for term in terms)
        condition.add("files.id IN (SELECT rowid FROM words WHERE words MATCH ?)", [f"{column} : ({any_term})"])
        return self._screen_documents(self._load_documents(condition))

    def paths_titled(self, opening: str, wanted: Filter, limit: int) -> list[str]:
        """Return the paths of wanted notes whose titles start with these words, the shortest titles first."""
        condition = self._condition(wanted)
        query = f"""
            SELECT path FROM {_FILES_BY_WORDS} JOIN notes USING (id) WHERE words MATCH ? AND {condition.sql}
            ORDER BY length(title), path LIMIT ?
        """
        arguments = (f"names: ^{quoted(opening)}", *condition.arguments, limit)
        return [path for (path,) in self._store.rows(query, arguments)]

    def term_counts(self, terms: Sequence[Term], trusts: frozenset[Trust]) -> dict[Term, int]:
        """Return how many notes in scope hold each term, in the order of the terms."""
        condition = self._condition(Filter(trusts=trusts))
        query = f"SELECT count(*) FROM {_FILES_BY_WORDS} WHERE words MATCH ? AND {condition.sql}"
        counts = {}
        for term in terms:
            [(count,)] = self._remembered_rows(query, (term.phrase, *condition.arguments))
            counts[term] = count
        return counts

    def corpus_size(self, trusts: frozenset[Trust]) -> CorpusSize:
        """Return how many notes are in scope, and how long they are."""
        condition = self._condition(Filter(trusts=trusts, exclude_kinds=["file"]))
        query = f"SELECT count(*), avg(length) FROM files WHERE {condition.sql}"
        [(notes, mean_length)] = self._remembered_rows(query, tuple(condition.arguments))
        return CorpusSize(notes, mean_length or 0)

    # Searching by meaning

    def text_keys(self, wanted: Filter) -> dict[str, int]:
        """Return, by the path of each wanted note, the key that its vectors are stored under."""
        condition = self._condition(wanted)
        query = f"SELECT path, text_key FROM files WHERE text_key IS NOT NULL AND {condition.sql}"
        return dict(self._store.rows(query, condition.arguments))

    # Screening text for the names of withheld notes

    def screen(self, texts: Sequence[str]) -> list[str]:
        """Return the texts without their links and paths to withheld files."""
        if self.scope.everything:
            return list(texts)
        return LinkRedactor(self.scope_index, self.scope, self._files_named).redact(texts)

    def without_withheld_entries(self, path: str, text: str) -> str:
        """Return the text of a file that was read in some other way, less the entries that name another client."""
        if self.scope.owns_every_line(self.scope_index.ownership_of(Note(path, text), text)):
            return text
        return self.scope_index.owner_names.without_entries(text, self.scope.client)

    def _screen_documents(self, documents: Sequence[Document]) -> list[Document]:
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
            query = f"SELECT path, {self._tree}, {self._present_tree} FROM files WHERE name IN ({placeholders(chunk)})"
            for path, id_when_read, id_today in self._rows_of_own_files(query, chunk):
                visibility_ids = {id_when_read, id_today} - {None}
                if visibility_ids:
                    sees_name = all(self._sees_name(path, visibility_id) for visibility_id in visibility_ids)
                    yield NamedFile(path, withheld=not sees_name)

    def _sees_name(self, path: str, visibility_id: int) -> bool:
        visibility = self._visibilities.get(visibility_id)
        if visibility is None:  # Another process has added it since this reader was opened.
            return False
        return self.access.sees_name(self.scope, path, visibility.ownership, visibility.trust)

    # Applying trust and scope

    @cached_property
    def _visibilities(self) -> dict[int, Visibility]:
        rows = self._store.rows("SELECT id, visibility FROM visibilities")
        return {visibility_id: Visibility.from_dict(stored) for visibility_id, stored in rows}

    @cached_property
    def _trust_in_scope(self) -> dict[int, Trust]:
        """The trust of each visibility that is in scope, by its id."""
        trusts = {}
        for visibility_id, visibility in self._visibilities.items():
            if self.scope.sees(visibility.ownership) and visibility.project in ("", self.scope.project):
                trusts[visibility_id] = visibility.trust
        return trusts

    def _condition(self, wanted: Filter) -> Condition:
        """Return the condition for the files that are wanted, in scope, and trusted enough for the actor."""
        self.access.require_trusts(wanted.all_trusts)
        condition = Condition(self._in_scope_sql(wanted.all_trusts))
        if wanted.inbox_trusts:
            condition.add(f"({IS_IN_INBOX} OR {self._in_scope_sql(wanted.trusts)})")
        condition.add_filter(wanted)
        return condition

    def _in_scope_sql(self, trusts: Collection[Trust]) -> str:
        admitted = id_list([visibility_id for visibility_id, trust in self._trust_in_scope.items() if trust in trusts])
        sql = f"files.{self._tree} IN ({admitted})"
        if self._deleted_ids:
            sql += f" AND files.id NOT IN ({id_list(self._deleted_ids)})"
        if self.as_of is None:
            return sql
        same_path_today = "SELECT 1 FROM files AS today WHERE today.path = files.path"
        if self.access.is_agent:
            # The past must not bring back a note that has since been withdrawn, confined, moved or deleted.
            return f"{sql} AND EXISTS ({same_path_today} AND today.head IN ({admitted}))"
        out_of_scope = id_list(self._visibilities.keys() - self._trust_in_scope.keys())
        return f"{sql} AND NOT EXISTS ({same_path_today} AND today.head IN ({out_of_scope}))"

    @cached_property
    def _unsaved_paths(self) -> frozenset[str]:
        """The committed files that differ on disk, for a reader who is not served the disk."""
        if self.access.sees_uncommitted:
            return frozenset()
        return frozenset(trees.status(self.vault.git, self.vault.prefix, untracked=False).paths)

    @cached_property
    def _deleted_ids(self) -> list[int]:
        """A note that was deleted on disk is withdrawn at once. It stays in the index, where it may still supersede."""
        deleted = [path for path in self._unsaved_paths if not os.path.isfile(self.vault.root / path)]
        ids = []
        for chunk in in_chunks(deleted):
            query = f"SELECT id FROM files WHERE path IN ({placeholders(chunk)})"
            ids += [file_id for (file_id,) in self._store.rows(query, chunk)]
        return ids

    # Loading rows

    @property
    def _id_in_head(self) -> str:
        """The SQL for a file's visibility in the last commit."""
        return "(SELECT max(head) FROM files AS today WHERE today.path = files.path)" if self.as_of else "head"

    def _rows_of_own_files(self, query: str, arguments: Sequence[str]) -> list[Any]:
        """Run a query that ends in a condition, leaving out other projects' repositories, which may use any path."""
        return self._store.rows(f"{query} AND project IN ('', ?)", [*arguments, self.scope.project or ""])

    def _load_headers(self, condition: Condition) -> list[tuple[Header, Trust]]:
        query = f"""
            SELECT path, fields, {self._tree}
            FROM files JOIN notes USING (id) WHERE {condition.sql} ORDER BY path
        """
        headers = []
        for path, fields, visibility_id in self._store.rows(query, condition.arguments):
            headers.append((Header(path, fields, {}, True), self._trust_in_scope[visibility_id]))
        return headers

    def _load_documents(self, condition: Condition) -> list[Document]:
        query = f"""
            SELECT path, kind, {self._tree}, {self._id_in_head}, fields, assets, title, names, abstract, outline, body
            FROM files JOIN notes USING (id) WHERE {condition.sql}
        """
        documents = []
        for row in self._store.rows(query, condition.arguments):
            path, kind, visibility_id, id_in_head, fields, assets, title, names, abstract, outline, body = row
            trust = self._trust_in_scope[visibility_id]
            labels = self._labels(path, visibility_id, id_in_head)
            document = Document(path, kind, trust, labels, fields, assets, title, names, abstract, outline, body)
            if not self.scope.owns_every_line(self._visibilities[visibility_id].ownership):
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
            abstract=abstract_of(note),
            outline=outline_of(note),
            text=note.body,
        )

    def _labels(self, path: str, visibility_id: int, id_in_head: int | None) -> tuple[str, ...]:
        trust = self._trust_in_scope[visibility_id]
        labels = []
        if layout.in_inbox(path):
            labels.append("inbox")
        if trust != "approved":
            labels.append(trust)
        labels += [f"partly replaced by {newer}" for newer in self._visibilities[visibility_id].amended_by]
        if id_in_head is None and not self.as_of and path in self._vouched.withheld:
            labels.append("unvouched")
        elif id_in_head is None:
            labels.append("since removed" if self.as_of else "uncommitted")
        elif self.as_of and self._trust_in_scope[id_in_head] != trust:
            labels.append(f"now {self._trust_in_scope[id_in_head]}")
        if path in self._unsaved_paths and not self.as_of:
            labels.append(UNSAVED)
        return tuple(labels)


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
    return Reader(vault, access, request, as_of, progress)


def _vouched_on(target: Target, day: date) -> Vouched:
    head = target.head.commit
    commit = history.commit_on(target.vault.git, head, day) if head else None
    if head is None or commit is None:
        raise FedmemError(f"the vault has no commit on or before {day}", "Name a later day.")
    return vouched_in_past(target.vault, head, commit)


def _add_past(database: sqlite3.Connection, vault: Vault, past: Vouched) -> None:
    with transaction(database):
        Update(database, vault).set_past(past)
