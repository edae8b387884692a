"""The vault's last commit as people vouched for it, which review builds on.

What is only on disk, or only in an unvouched commit, may be an agent's, so it is never used.
"""

import os
from functools import cached_property
from pathlib import Path

from fedmem import limits
from fedmem.access import Access
from fedmem.actor import PERSON
from fedmem.errors import Refusal
from fedmem.git import trees
from fedmem.inbox.neighbours import Neighbours
from fedmem.lint.engine import lint_tree, view_of
from fedmem.lint.view import View
from fedmem.markdown.text import fold, lenient_text
from fedmem.paths import real_path
from fedmem.policy.vouched import unvouched, vouched
from fedmem.review.reviewer import reviewer_name
from fedmem.vault import layout
from fedmem.vault.links import links_in
from fedmem.vault.note import Note
from fedmem.vault.plan import Edit, Plan
from fedmem.vault.scope import ScopeIndex, is_client_file
from fedmem.vault.snapshot import Overlay, Snapshot, Stored
from fedmem.vault.vault import Vault

_NOT_MEMORY = (f"{layout.INBOX}/", f"{layout.ARCHIVE}/")


class _CachedFiles(Stored):
    """Files that are read from git only once. Linting each approval of a batch reads the same few again."""

    @cached_property
    def _contents(self) -> dict[tuple[str, int], bytes]:
        return {}

    def read(self, path: str, limit: int = limits.MAX_FILE_BYTES) -> bytes:
        if (path, limit) not in self._contents:
            self._contents[path, limit] = super().read(path, limit)
        return self._contents[path, limit]


class CommittedVault:
    """The files and settings of the last commit, with the checks that an edit to them must pass."""

    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self._vouched = vouched(vault, vault.git.resolve("HEAD"))
        self.head = self._vouched.snapshot(vault)
        self.config = vault.config_in(self.head)
        self._known_unmodified: set[tuple[str, bytes | None]] = set()  # Paths, each with the content that it had.

    @cached_property
    def scope_index(self) -> ScopeIndex:
        view = view_of(self.vault, self._small_snapshot)  # It has each PROJECT.md already parsed in the cache.
        return ScopeIndex.from_snapshot(self._small_snapshot, self.config, view.header)

    @cached_property
    def person(self) -> str:
        """The name under which verdicts are recorded."""
        return reviewer_name(self.vault, self.config.owner)

    @cached_property
    def neighbours(self) -> Neighbours:
        """The neighbour finder. The API lets only a person get this far."""
        return Neighbours(self.vault, Access(PERSON))

    def after(self, plan: Plan) -> View:
        """Return the memory as `plan` would leave it."""
        return view_of(self.vault, _overlay(self.head, plan.edits))

    def require_no_errors(self, plan: Plan, edits: list[Edit]) -> None:
        """Refuse if these edits, which are part of `plan`, would give the memory a lint error."""
        edits = [edit for edit in edits if is_memory(edit.path)]
        if not edits:
            return
        if all(self._is_self_contained(edit) for edit in edits):
            snapshot = _overlay(self._small_snapshot, edits)
        else:
            snapshot = _overlay(self.head, plan.edits)
        for finding in lint_tree(self.vault, snapshot, [edit.path for edit in edits]):
            if finding.severity == "error":
                raise Refusal(f"{finding.path} would have an error: {finding.message} ({finding.rule})", finding.remedy)

    def require_unmodified(self, edits: list[Edit]) -> None:
        """Refuse to edit a file outside the inbox that has an uncommitted or unvouched change."""
        for edit in edits:
            if edit.path in self._vouched.withheld and (waiting := unvouched(self.vault)):
                raise Refusal(f"{edit.path} has a committed change that no person vouched for", waiting.remedy)
        to_check = [edit for edit in edits if self._may_be_modified(edit)]
        if not to_check:
            return
        on_disk = self.vault.working_tree([edit.path for edit in to_check]).ids
        for edit in to_check:
            if edit.path not in self.head or self.head.ids[edit.path] != on_disk.get(edit.path):
                raise Refusal(
                    f"{edit.path} has uncommitted changes, which a review would commit as yours",
                    "Look at them with `git diff HEAD`, then commit or discard them.",
                )
            self._known_unmodified.add((edit.path, edit.before))

    def _may_be_modified(self, edit: Edit) -> bool:
        is_new = edit.before is None and edit.path not in self.head
        if is_new or layout.in_inbox(edit.path):
            return False
        return (edit.path, edit.before) not in self._known_unmodified

    def _is_self_contained(self, edit: Edit) -> bool:
        """Return whether an edit leaves a file that can be linted without the rest of the vault."""
        if edit.after is None:
            return False
        if edit.before is None and fold(edit.path) in self._folded_paths:
            return False
        if edit.before is not None and layout.kind_of(edit.path) != "note":
            return False
        note = Note(edit.path, lenient_text(edit.after))
        return not links_in(note) and not note.items("supersedes")

    @cached_property
    def _folded_paths(self) -> set[str]:
        return {fold(path) for path in self.head}

    @cached_property
    def _small_snapshot(self) -> Snapshot:
        """The settings, each PROJECT.md and CONTEXT.md, and one file of each folder.

        The review screen lints before it draws each page, and linting against a whole large vault makes a person wait.
        """
        one_per_folder = {}
        project_files = []
        for path in self.head.ids:
            if is_memory(path):
                one_per_folder[path.rpartition("/")[0]] = path
            if layout.is_project_file(path) or is_client_file(path):
                project_files.append(path)
        settings = [layout.CONFIG, layout.BASELINE, *self.config.lint.schemas.values()]
        paths = [*one_per_folder.values(), *project_files, *settings]
        content_ids = {path: self.head.ids[path] for path in paths if self.head.is_file(path)}
        return _CachedFiles(self.vault.git, trees.Listing(content_ids, {}))


def is_memory(path: str) -> bool:
    """Return whether a path is outside the inbox and the archive."""
    return not path.startswith(_NOT_MEMORY)


def from_vault_root(vault: Vault, written: str) -> str:
    """Return an absolute path into the vault as the vault names it. Any other text is returned as it is."""
    if not os.path.isabs(written) or "\0" in written:
        return written
    path = Path(real_path(written))
    if not path.is_relative_to(vault.root):
        return written
    return path.relative_to(vault.root).as_posix()


def _overlay(base: Snapshot, edits: list[Edit]) -> Snapshot:
    return Overlay(base, {edit.path: edit.after for edit in edits if is_memory(edit.path)})
