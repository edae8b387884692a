"""Reading the index on behalf of one actor. All recall goes through a Reader, whose View applies trust and scope.

A Reader is the vault at one moment, and is quick to make, so a long-lived process makes one for each request.
"""

from collections.abc import Collection, Iterable, Sequence
from datetime import date

from fedmem.access import Access, ScopeRequest
from fedmem.errors import Refusal
from fedmem.index.commit_days import commit_days
from fedmem.index.documents import Document, Title
from fedmem.index.filters import IS_IN_INBOX, Condition, Filter, typed_path
from fedmem.index.in_place import SourceState
from fedmem.index.store import in_chunks
from fedmem.index.target import Target, find_target
from fedmem.index.update import Progress
from fedmem.index.usage import add_recalls
from fedmem.index.vector_store import NoteText
from fedmem.index.view import View
from fedmem.index.word_search import WordSearch
from fedmem.markdown.text import fold
from fedmem.vault import layout
from fedmem.vault.links import Resolver, link_name
from fedmem.vault.note import Header, Note
from fedmem.vault.record_paths import is_record_template
from fedmem.vault.snapshot import Snapshot
from fedmem.vault.trust import SERVED, Trust, has_unclear_status, stated_date
from fedmem.vault.vault import Vault

_EVERY_SERVED_FILE = Filter()


class Reader:
    """The notes that one actor may have, in one scope. Make one with `reader_for`."""

    def __init__(self, view: View) -> None:
        self._view = view
        self.vault = view.vault
        self.access = view.access
        self.as_of = view.as_of
        self.commit = view.vouched.commit
        self.config = view.config
        self.scope_index = view.scope_index
        self.scope = view.scope
        self.words = WordSearch(view)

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

    @property
    def project_folder(self) -> str | None:
        if not self.scope.project:
            return None
        return f"{layout.PROJECTS}/{self.scope_index.folder_name('project', self.scope.project)}"

    # Notes and files

    def snapshot(self, within: Sequence[str] = ()) -> Snapshot:
        """Return the committed files as people vouched for them. No scope is applied, so read only served paths."""
        return self._view.vouched.snapshot(self.vault, within)

    def read(self, path: str) -> Document:
        """Return the note at a path, in any letter case. A missing note and a withheld one raise the same Refusal."""
        path = typed_path(path)
        same_name = self.documents(Filter(names=[link_name(path)], exclude_kinds=["file"]), screened=False)
        spellings = (fold(path), fold(path) + ".md")
        found = [document for document in same_name if fold(document.path) in spellings]
        if not found:
            raise Refusal("there is no such note in this scope", "Give a path as `search` or `context` shows it.")
        closest = min(found, key=lambda document: document.path != path)
        self.count_recalls([closest.path])
        return self._view.screen_documents([closest])[0]

    def documents(self, wanted: Filter, *, screened: bool = True) -> list[Document]:
        """Return the wanted notes in order of path. Without `screened`, pass any text that is shown to `screen`."""
        documents = self._view.documents(self._view.condition(wanted))
        return self._view.screen_documents(documents) if screened else documents

    def documents_at(
        self, paths: Sequence[str], *, trusts: frozenset[Trust] = SERVED, screened: bool = True
    ) -> list[Document]:
        """Return the notes at these paths in the order given, skipping those that the reader may not have."""
        documents = self.documents(Filter(trusts=trusts, paths=paths), screened=screened)
        by_path = {document.path: document for document in documents}
        return [by_path[path] for path in paths if path in by_path]

    def headers(self, wanted: Filter) -> dict[str, Header]:
        """Return the header of each wanted note by its path, without reading any text."""
        return {header.path: header for header, _ in self._view.headers(self._view.condition(wanted))}

    def paths(self, wanted: Filter = _EVERY_SERVED_FILE, *, limit: int | None = None) -> list[str]:
        """Return the paths of the wanted notes and other files, in no particular order."""
        condition = self._view.condition(wanted)
        query = f"SELECT path FROM files WHERE {condition.sql}"
        return [path for (path,) in self._view.file_rows(query, condition.arguments, limit)]

    def titles(self, wanted: Filter, limit: int | None = None) -> list[Title]:
        """Return the titles of the wanted notes that have any text, roughly newest first by their `date` fields."""
        return self._view.titles(self._view.condition(wanted), limit)

    def decisions(self) -> list[tuple[Header, Trust]]:
        """Return the decisions that a chain may list, each with its trust. They include superseded ones."""
        trusts = set(self._view.trust_in_scope.values()) - {"unreadable"}
        condition = Condition(self._view.in_scope_sql(set(filter(self.access.sees_in_history, trusts))))
        condition.add_filter(Filter(kinds=["decision"]))
        return self._view.headers(condition)

    def unreadable(self) -> dict[str, str]:
        """Return why each note in scope that cannot be understood is withheld, by its path. This is for a person."""
        self.access.require_person("list the notes that cannot be read")
        reasons = {}
        for visibility_id, trust in self._view.trust_in_scope.items():
            ownership = self._view.visibilities[visibility_id].ownership
            condition = Condition(f"{self._view.tree} = {visibility_id} AND NOT {IS_IN_INBOX}")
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
            for header, _ in self._view.headers(condition):
                if (trust != "pending" or has_unclear_status(header)) and not header.path.startswith(layout.ARCHIVE):
                    reasons[header.path] = reason
        return {path: reasons[path] for path in sorted(reasons) if not is_record_template(path)}

    def paths_in_place(self) -> list[str]:
        """Return the paths of all the files that the project's sources hold, whether or not they are served."""
        return [path for (path,) in self._view.rows_of_own_files("SELECT path FROM files WHERE project != ''", [])]

    def source_state(self) -> SourceState | None:
        """Return the repository and commit that the project's sources were read from."""
        rows = self._view.store.rows("SELECT state FROM sources WHERE project = ?", [self.scope.project])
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

    def unserved_text(self, path: str) -> str:
        """Return the text of one of the archive's logs, whatever the scope. Look things up in it, but never show it."""
        query = f"SELECT body FROM files JOIN notes USING (id) WHERE path = ? AND {self._view.tree}"
        return "".join(body for (body,) in self._view.store.rows(query, (path,)))

    def count_recalls(self, paths: Collection[str]) -> None:
        """Record that these notes were served. Looking at the past is not a use of today's note."""
        if self.as_of is None:
            add_recalls(self.vault, paths)

    # Dates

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
        return commit_days(self._view, paths)

    def _day_on_disk(self, path: str) -> date:
        try:
            return date.fromtimestamp((self.vault.root / path).stat().st_mtime)
        except OSError:
            return self.today

    # Searching by meaning

    def text_keys(self, wanted: Filter) -> dict[str, int]:
        """Return, by the path of each wanted note, the key that its vectors are stored under."""
        condition = self._view.condition(wanted)
        query = f"SELECT path, text_key FROM files WHERE text_key IS NOT NULL AND {condition.sql}"
        return dict(self._view.file_rows(query, condition.arguments))

    def texts_to_embed(self, wanted: Filter) -> dict[str, NoteText]:
        """Return, by path, the whole texts that the wanted notes' vectors are made from. Never show them."""
        condition = self._view.condition(wanted)
        query = f"SELECT path, title, body FROM files JOIN notes USING (id) WHERE {condition.sql} ORDER BY path"
        return {path: NoteText(title, body) for path, title, body in self._view.file_rows(query, condition.arguments)}

    # Screening text for the names of withheld notes

    def screen(self, texts: Sequence[str]) -> list[str]:
        """Return the texts without their links and paths to withheld files."""
        return self._view.screen(texts)

    def without_withheld_entries(self, path: str, text: str) -> str:
        """Return the text of a file that was read in some other way, less the entries that name another client."""
        if not self.scope_index.owner_names.client_mentions("", text):  # This saves parsing most notes.
            return text
        if self.scope.owns_every_line(self.scope_index.ownership_of(Note(path, text), text)):
            return text
        return self.scope_index.owner_names.without_entries(text, self.scope.client)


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
    target: Target | None = None,
) -> Reader:
    """Open the vault for one actor, in the scope that `access` gives them.

    `target` is the result of `find_target` for the same vault, access and day, if the caller already has it.
    """
    request = access.narrow(ScopeRequest(project, client, tuple(domains), everything), vault.root)
    target = target or find_target(vault, access, as_of)
    return Reader(View(target, access, request, as_of, progress))
