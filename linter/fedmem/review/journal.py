"""The record of what a review has written and not yet committed.

Each step is recorded before it is made, so that the next review can finish one that was interrupted. The file holds
two JSON lists of `[path, before, after]`, with contents in base64: all of the review's edits, and those of that step.
A secret in an inbox file is recorded in its redacted form, so a review that is cut off cannot put that secret back.
"""

import base64
import json
from functools import lru_cache
from typing import Any

from fedmem.errors import FedmemError, Refusal
from fedmem.git.commits import require_ready
from fedmem.inbox.files import without_secrets
from fedmem.vault import layout
from fedmem.vault.plan import Edit, Plan, write_atomically
from fedmem.vault.vault import Vault


class Journal:
    def __init__(self, vault: Vault) -> None:
        self._root = vault.root
        self.file = vault.review_journal
        self.written = Plan(vault.root)  # The edits from how the review found the files to how they are now.

    def resume(self) -> None:
        """Finish the last step of an interrupted review, if there is one, and take over all its changes."""
        if not self.file.exists():
            return
        try:
            all_rows, step_rows = json.loads(self.file.read_bytes())
            all_edits = _from_rows(all_rows)
            step = _from_rows(step_rows)
        except (ValueError, TypeError):
            remedy = f"Delete {self.file}, and check `git status` for what the last review left."
            raise FedmemError("the record of an unfinished review is damaged", remedy) from None
        disk = Plan(self._root)
        remaining = []
        for edit in step:
            current = disk.read(edit.path)
            if edit.before in (current, _as_recorded(edit.path, current)):
                remaining.append(edit._replace(before=current))
        Plan(self._root, remaining).apply()
        self.written = Plan(self._root, all_edits)

    def paths(self) -> set[str]:
        """Return the files that an unfinished review has changed. There are none if its record cannot be read."""
        try:
            all_rows, _ = json.loads(self.file.read_bytes())
            return {edit.path for edit in _from_rows(all_rows)}
        except (OSError, ValueError, TypeError):
            return set()

    def move_to(self, plan: Plan) -> None:
        """Bring the files to where `plan` would leave them, whether that adds changes or undoes them."""
        step = self._step_to(plan)
        if not step.edits:
            return
        disk = Plan(self._root)
        can_apply = all(disk.read(edit.path) in (edit.before, edit.after) for edit in step.edits)
        if can_apply:  # Otherwise `apply` refuses the step, so it must not be recorded.
            record = [_to_rows(plan.edits), _to_rows(step.edits)]
            write_atomically(self.file, json.dumps(record).encode())
        step.apply()
        self.written = plan

    def close(self) -> None:
        """Delete the record, once its changes are committed or undone."""
        self.file.unlink(missing_ok=True)
        self.written = Plan(self._root)

    def _step_to(self, plan: Plan) -> Plan:
        written = {edit.path: edit for edit in self.written.edits}
        wanted = {edit.path: edit for edit in plan.edits}
        edits = []
        for path, edit in written.items():
            if path not in wanted:
                edits.append(Edit(path, before=edit.after, after=edit.before))
        for path, edit in wanted.items():
            current = written[path].after if path in written else edit.before
            edits.append(Edit(path, before=current, after=edit.after))
        # Deletions go last, so that at every moment a suggestion is in the inbox, the archive or both.
        edits.sort(key=lambda edit: edit.after is None)
        return Plan(self._root, edits)


def require_idle(vault: Vault) -> None:
    """Raise Refusal while a merge, a rebase or a review is unfinished."""
    require_ready(vault.git)
    if vault.review_journal.exists():
        raise Refusal("a review of the inbox is unfinished", "Run `fedmem review` to finish it, then run this again.")


def _as_recorded(path: str, data: bytes | None) -> bytes | None:
    """Only the inbox can hold what was never scanned. A review changes no other file unless it is committed."""
    if data is None or not layout.in_inbox(path):
        return data
    return _scanned(data)


@lru_cache(maxsize=4096)
def _scanned(data: bytes) -> bytes:
    """Every step records all of the review's edits again, and each need be scanned only once."""
    return without_secrets(data)


def _to_rows(edits: list[Edit]) -> list[list[str | None]]:
    rows = []
    for edit in edits:
        before = _as_recorded(edit.path, edit.before)
        after = _as_recorded(edit.path, edit.after)
        rows.append([edit.path, _to_base64(before), _to_base64(after)])
    return rows


def _from_rows(rows: Any) -> list[Edit]:
    return [Edit(path, before=_from_base64(before), after=_from_base64(after)) for path, before, after in rows]


def _to_base64(data: bytes | None) -> str | None:
    return None if data is None else base64.b64encode(data).decode()


def _from_base64(text: str | None) -> bytes | None:
    return None if text is None else base64.b64decode(text)
