"""What a review has changed and not yet committed. Each step is noted before it is made, so any can be finished."""

import base64
import json

from fedmem.errors import FedmemError
from fedmem.vault.plan import Edit, Plan, write_atomically
from fedmem.vault.vault import Vault


class Journal:
    def __init__(self, vault: Vault) -> None:
        self._root = vault.root
        self.file = vault.state_dir / "review.journal"
        self.made = Plan(vault.root)  # from how the review found the files to how they are now

    def resume(self) -> None:
        """Finish the last step of a review that was cut off, and take over all its changes."""
        try:
            made, step = ([Edit(path, *map(_unpacked, sides)) for path, *sides in rows] for rows in self._read())
        except (ValueError, TypeError):
            remedy = f"Delete {self.file}, and check `git status` for what the last review left."
            raise FedmemError("the record of an unfinished review is damaged", remedy) from None
        disk = Plan(self._root)
        Plan(self._root, [edit for edit in step if disk.read(edit.path) == edit.before]).apply()
        self.made = Plan(self._root, made)

    def move_to(self, plan: Plan) -> None:
        """Bring the files to where `plan` would leave them, forwards or back."""
        now = {edit.path: edit for edit in self.made.edits}
        wanted = {edit.path: edit for edit in plan.edits}
        edits = [Edit(path, edit.after, edit.before) for path, edit in now.items() if path not in wanted]
        edits += [edit._replace(before=now[path].after) if path in now else edit for path, edit in wanted.items()]
        # Deletions go last, so that at every moment a suggestion is in the inbox, the archive or both.
        step = Plan(self._root, sorted(edits, key=lambda edit: edit.after is None))
        if not step.edits:
            return
        disk = Plan(self._root)
        if all(disk.read(edit.path) in edit[1:] for edit in step.edits):  # otherwise `apply` refuses it
            rows = [[(edit.path, *map(_packed, edit[1:])) for edit in each.edits] for each in (plan, step)]
            write_atomically(self.file, json.dumps(rows).encode())
        step.apply()
        self.made = plan

    def close(self) -> None:
        self.file.unlink(missing_ok=True)
        self.made = Plan(self._root)

    def _read(self) -> list[list[list[str]]]:
        rows: list[list[list[str]]] = json.loads(self.file.read_bytes()) if self.file.exists() else [[], []]
        return rows


def _packed(data: bytes | None) -> str | None:
    return None if data is None else base64.b64encode(data).decode()


def _unpacked(text: str | None) -> bytes | None:
    return None if text is None else base64.b64decode(text)
