"""The committed vault as review sees it. What is only on disk may be an agent's, and is never built upon."""

from functools import cached_property

from fedmem.errors import Refusal
from fedmem.git import trees
from fedmem.lint.engine import lint_tree, view_of
from fedmem.lint.view import View
from fedmem.markdown import text
from fedmem.markdown.text import lenient_text
from fedmem.vault import layout
from fedmem.vault.links import links_in
from fedmem.vault.note import Note
from fedmem.vault.plan import Edit, Plan
from fedmem.vault.scope import ScopeIndex
from fedmem.vault.snapshot import Overlay, Snapshot, Stored
from fedmem.vault.vault import Vault

_NOT_MEMORY = (f"{layout.INBOX}/", f"{layout.ARCHIVE}/")


class CommittedVault:
    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self.head = vault.commit()
        self.config = vault.config_in(self.head)
        self._unchanged: set[tuple[str, bytes | None]] = set()

    @cached_property
    def owners(self) -> ScopeIndex:
        return view_of(self.vault, self._frame).owners

    @cached_property
    def person(self) -> str:
        return self.config.owner or self.vault.git.setting("user.name") or "owner"

    def after(self, plan: Plan) -> View:
        """The memory as `plan` would leave it."""
        return view_of(self.vault, _overlay(self.head, plan))

    def require_sound(self, plan: Plan, edits: list[Edit]) -> None:
        """Refuse if these edits of `plan` would give the memory an error."""
        edits = [edit for edit in edits if is_memory(edit.path)]
        if not edits:
            return
        base = self._frame if all(map(self._stands_alone, edits)) else self.head
        findings = lint_tree(self.vault, _overlay(base, plan), [edit.path for edit in edits])
        if error := next((each for each in findings if each.severity == "error"), None):
            raise Refusal(f"{error.path} would have an error: {error.message} ({error.rule})", error.remedy)

    def require_committed(self, edits: list[Edit]) -> None:
        """Refuse to edit a protected file that someone has changed since the last commit."""
        old = [each for each in edits if each.before is not None or each.path in self.head]
        unknown = [each for each in old if not layout.in_inbox(each.path) and each[:2] not in self._unchanged]
        on_disk = self.vault.working_tree([each.path for each in unknown]).ids if unknown else {}
        for path, data, _ in unknown:
            if path not in self.head or self.head.ids[path] != on_disk.get(path):
                remedy = "Look at them with `git diff HEAD`, then commit or discard them."
                raise Refusal(f"{path} has uncommitted changes, which a review would commit as yours", remedy)
            self._unchanged.add((path, data))

    def _stands_alone(self, edit: Edit) -> bool:
        """Whether a file is new, and can be judged without the rest of the vault."""
        if edit.before is not None or edit.after is None or text.fold(edit.path) in self._folded_paths:
            return False
        note = Note(edit.path, lenient_text(edit.after))
        return not (links_in(note) or note.items("supersedes"))

    @cached_property
    def _folded_paths(self) -> set[str]:
        return set(map(text.fold, self.head))

    @cached_property
    def _frame(self) -> Snapshot:
        """The settings, the projects' files, and one file of each folder: quick to lint in a large vault."""
        ids = self.head.ids
        samples = {path.rpartition("/")[0]: path for path in ids if not path.startswith(_NOT_MEMORY)}
        homes = [path for path in ids if path.startswith(layout.PROJECTS) and layout.kind_of(path) == "project"]
        settings = (layout.CONFIG, layout.BASELINE, *self.config.lint.schemas.values())
        kept = {path: ids[path] for path in (*samples.values(), *homes, *settings) if self.head.is_file(path)}
        return Stored(self.vault.git, trees.Listing(kept, {}))


def is_memory(path: str) -> bool:
    return not path.startswith(_NOT_MEMORY)


def _overlay(base: Snapshot, plan: Plan) -> Snapshot:
    return Overlay(base, {edit.path: edit.after for edit in plan.edits if is_memory(edit.path)})
