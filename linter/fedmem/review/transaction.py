"""The changes of one review. They can be previewed, kept, written and undone, and they end in one commit."""

from collections import Counter
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from fedmem.actor import Actor
from fedmem.errors import Refusal
from fedmem.git.commits import require_ready
from fedmem.inbox import drop_box
from fedmem.inbox.files import decode
from fedmem.policy.commit import commit_paths
from fedmem.review.committed import CommittedVault, is_memory
from fedmem.review.journal import Journal
from fedmem.scan.hidden import find_hidden
from fedmem.vault import layout, logs
from fedmem.vault.plan import Edit, Plan
from fedmem.vault.vault import Vault

Result = TypeVar("Result")


class Preview(NamedTuple, Generic[Result]):
    """A change that was planned and checked, but not yet kept."""

    plan: Plan  # All of the review's changes, including this one.
    edits: list[Edit]  # Only this one's edits.
    result: Result

    def diff(self) -> str:
        """Return what the change does to the memory, leaving out the inbox and the archive."""
        edits = [edit for edit in self.edits if is_memory(edit.path)]
        return Plan(self.plan.root, edits).diff()


class _Branch(Plan):
    """A copy of a plan that knows what was changed since. A step then costs the same however many came before it."""

    def __init__(self, base: Plan) -> None:
        super().__init__(base.root)
        self._edits = base._edits.copy()
        self._first_reads: dict[str, bytes | None] = {}

    def read(self, path: str) -> bytes | None:
        data = super().read(path)
        self._first_reads.setdefault(path, data)
        return data

    def finish(self) -> list[Edit]:
        """Return the edits since the copy, and forget the files that were only read, which may change on disk."""
        edits = []
        for path, before in self._first_reads.items():
            edit = self._edits[path]
            if edit.after != before:
                edits.append(edit._replace(before=before))
            if edit.after == edit.before:
                del self._edits[path]
        return edits

    def is_first_edit(self, edit: Edit) -> bool:
        """Return whether one of this step's edits starts from the file as the review found it."""
        return edit.path in self._edits and self._edits[edit.path].before == edit.before


class Transaction:
    """The changes kept so far, in `plan`, on top of the committed vault.

    A change is a function that adds edits to a `Plan`. A new transaction takes over those of an interrupted review.
    """

    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self.committed = CommittedVault(vault)
        self.commit_id: str | None = None
        self._journal = Journal(vault)
        self._journal.resume()
        self.plan = self._uncommitted_part(self._journal.written)
        self._journal.written = self.plan

    def preview(self, change: Callable[[Plan], Result]) -> Preview[Result]:
        """Plan a change on top of those kept so far. Raises Refusal if it would give the memory an error."""
        plan = _Branch(self.plan)
        result = change(plan)
        edits = plan.finish()
        self.committed.require_unmodified([edit for edit in edits if plan.is_first_edit(edit)])
        self.committed.require_no_errors(plan, edits)
        return Preview(plan=plan, edits=edits, result=result)

    def keep(self, preview: Preview[Result]) -> Result:
        """Keep the change that was last previewed. It reaches the disk at the next `save` or at the commit."""
        self.plan = preview.plan
        return preview.result

    def add(self, change: Callable[[Plan], Result]) -> Result:
        """Check a change and keep it."""
        return self.keep(self.preview(change))

    def save(self) -> None:
        """Bring the files on disk in line with `plan`. To undo changes, set `plan` to an earlier one first."""
        try:
            self._journal.move_to(self.plan)
        except Refusal:
            self.plan = self._journal.written
            raise

    def commit(self, actor: Actor) -> None:
        """Commit the review's own files. If the commit is refused, every suggestion goes back to waiting."""
        self.save()
        disk = Plan(self.vault.root)
        self._require_not_overwritten(disk)
        paths = self._paths_to_commit(disk)
        summary = self.summary()
        message = f"Review the inbox: {summary}" if summary else "Tidy the inbox"
        try:
            if paths:
                self.commit_id = commit_paths(self.vault, actor, paths, message)
        except Refusal:
            require_ready(self.vault.git)  # A merge that began meanwhile is no reason to undo anything.
            self._journal.move_to(Plan(self.vault.root))
            self._journal.close()
            raise
        self._journal.close()

    def summary(self) -> str:
        """Count the verdicts that were added to the review log, as in "2 approved, 1 rejected"."""
        counts = Counter(event.action for event in self.events() if event.action != logs.COMPARED)
        return ", ".join(f"{count} {action}" for action, count in counts.items())

    def events(self) -> list[logs.Event]:
        """Return what was added to the review log, including by an interrupted review that this one took over."""
        added = Counter[bytes]()  # A line that only moved to a numbered part cancels out.
        for edit in self.plan.edits:
            if logs.files_of(layout.REVIEW_LOG, [edit.path]):
                added.update((edit.after or b"").splitlines())
                added.subtract((edit.before or b"").splitlines())
        text = decode(b"\n".join(added.elements())).text
        return logs.parse_events(text)

    def _uncommitted_part(self, plan: Plan) -> Plan:
        """A review may have been interrupted after its commit, or a person may have made that commit by hand."""
        if not plan.edits:
            return plan
        on_disk = self.vault.working_tree().ids
        in_head = self.committed.head.ids
        edits = [edit for edit in plan.edits if on_disk.get(edit.path) != in_head.get(edit.path)]
        return Plan(plan.root, edits)

    def _require_not_overwritten(self, disk: Plan) -> None:
        for edit in self.plan.edits:
            if not layout.in_inbox(edit.path) and disk.read(edit.path) != edit.after:
                raise Refusal(
                    f"{edit.path} was changed by something else, so the review was not committed",
                    "Check and commit the files with `fedmem save`, and run `fedmem review` again.",
                )

    def _paths_to_commit(self, disk: Plan) -> list[str]:
        """Unsafe files in the inbox are left out, so that what an agent left there cannot block the commit."""
        paths = dict.fromkeys(self.plan.paths + drop_box.paths_to_commit(self.vault))
        return [path for path in paths if not layout.in_inbox(path) or _is_safe(disk.read(path))]


def _is_safe(data: bytes | None) -> bool:
    decoded = decode(data or b"")
    return not decoded.was_redacted and not find_hidden(decoded.text)
