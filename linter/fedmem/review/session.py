"""One sitting of review: changes that can be tried, made and undone, and that end in one commit."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, NamedTuple, TypeVar

from fedmem.actor import Actor
from fedmem.errors import Refusal
from fedmem.git.commits import require_ready
from fedmem.inbox import drop_box
from fedmem.inbox.files import readable
from fedmem.policy.commit import commit_paths
from fedmem.review.committed import CommittedVault, is_memory
from fedmem.review.editing import forget_drafts
from fedmem.review.journal import Journal
from fedmem.scan.hidden import find_hidden
from fedmem.vault import layout
from fedmem.vault.logs import parse_events
from fedmem.vault.plan import Edit, Plan
from fedmem.vault.vault import Vault

Result = TypeVar("Result")


class Preview(NamedTuple, Generic[Result]):
    """A change that was planned and checked, and not yet made."""

    plan: Plan  # all of the sitting's changes, with this one
    edits: list[Edit]  # this one's
    result: Result

    def diff(self) -> str:
        """What it does to the memory."""
        return Plan(self.plan.root, [edit for edit in self.edits if is_memory(edit.path)]).diff()


class ReviewSession:
    """Make one with `sitting`."""

    def __init__(self, vault: Vault, actor: Actor) -> None:
        self._actor = actor
        self.vault, self.memory, self._journal = vault, CommittedVault(vault), Journal(vault)
        self._journal.resume()
        self.plan = self._without_committed(self._journal.made)
        self._journal.made = self.plan
        self.commit: str | None = None
        self.summary = ""

    def attempt(self, change: Callable[[Plan], Result]) -> Preview[Result]:
        """Plan a change on top of those kept so far. Raises Refusal if the result would not be sound."""
        plan = Plan(self.vault.root, self.plan.edits)
        result = change(plan)
        so_far = {edit.path: edit.after for edit in self.plan.edits}
        edits = [edit._replace(before=so_far.get(edit.path, edit.before)) for edit in plan.edits]
        edits = [edit for edit in edits if edit.before != edit.after]
        self.memory.require_committed([edit for edit in edits if edit.path not in so_far])
        self.memory.require_sound(plan, edits)
        return Preview(plan, edits, result)

    def keep(self, trial: Preview[Result]) -> Result:
        self.plan = trial.plan
        return trial.result

    def do(self, change: Callable[[Plan], Result]) -> Result:
        return self.keep(self.attempt(change))

    def save(self) -> None:
        """Write what was kept. To undo, set `plan` to an earlier one first."""
        try:
            self._journal.move_to(self.plan)
        except Refusal:
            self.plan = self._journal.made
            raise

    def finish(self) -> None:
        """Commit the sitting's own files. If the commit is refused, every suggestion goes back to waiting."""
        self.save()
        disk = Plan(self.vault.root)
        if changed := [each.path for each in self.plan.edits if _is_overwritten(each, disk)]:
            remedy = "Check it, commit the review's files yourself, and run `fedmem review` again."
            raise Refusal(f"{changed[0]} was changed by something else, so the review was not committed", remedy)
        paths = [*self.plan.paths, *drop_box.paths_to_commit(self.vault)]
        paths = [path for path in dict.fromkeys(paths) if not layout.in_inbox(path) or _is_safe(disk.read(path))]
        self.summary = _summary(self.plan)
        try:
            message = f"Review the inbox: {self.summary}" if self.summary else "Tidy the inbox"
            self.commit = commit_paths(self.vault, self._actor, paths, message) if paths else None
        except Refusal:
            require_ready(self.vault.git)  # a merge that began meanwhile is no reason to undo anything
            self._journal.move_to(Plan(self.vault.root))
            self._journal.close()
            raise
        self._journal.close()

    def _without_committed(self, plan: Plan) -> Plan:
        """A review may have been cut off after its commit, or a person may have made that by hand."""
        if not plan.edits:
            return plan
        on_disk, head = self.vault.working_tree().ids, self.memory.head.ids
        return Plan(plan.root, [edit for edit in plan.edits if on_disk.get(edit.path) != head.get(edit.path)])


@contextmanager
def open_review(vault: Vault, actor: Actor) -> Iterator[ReviewSession]:
    """A desk for a person, with the drop box emptied. What was kept is committed when the block ends normally."""
    with vault.lock():
        require_ready(vault.git)
        desk = ReviewSession(vault, actor)
        drop_box.empty(vault)
        yield desk
        desk.finish()
        forget_drafts(vault)


def _is_overwritten(edit: Edit, disk: Plan) -> bool:
    return not layout.in_inbox(edit.path) and disk.read(edit.path) != edit.after


def _is_safe(data: bytes | None) -> bool:
    """What an agent left in the inbox must not be able to block the commit."""
    text, defused = readable(data or b"")
    return not (defused or find_hidden(text))


def _summary(plan: Plan) -> str:
    added = [(each.after or b"")[len(each.before or b"") :] for each in plan.edits if each.path == layout.REVIEW_LOG]
    counts = Counter(event.action for data in added for event in parse_events(readable(data)[0]))
    return ", ".join(f"{count} {action}" for action, count in counts.items())
