"""Which packs their users keep finding bad, and the list of them in pack-status.md."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from fedmem.vault import layout

if TYPE_CHECKING:
    from fedmem.vault.plan import Plan
    from fedmem.vault.snapshot import Snapshot

USED = "used"
MARKS = ("useful", "partial", "bad")
BAD_IN_A_ROW = 3

_FLAG = "- flagged: "
_NEW_FILE = b"# Pack status\n"


def flagged_packs(snapshot: Snapshot) -> dict[str, int]:
    """The path of each pack whose last marks are all bad, with how many they are. A use without a mark ends no run."""
    from fedmem.vault.logs import reported_events

    runs: dict[str, int] = {}
    for event in reported_events(snapshot, "pack"):
        if event.action in MARKS:
            pack = event.fields.get("pack", "")
            runs[pack] = runs.get(pack, 0) + 1 if event.action == "bad" else 0
    return {
        pack: run
        for pack, run in sorted(runs.items())
        if run >= BAD_IN_A_ROW and pack in snapshot and layout.kind_of(pack) == "pack"
    }


def listed_packs(status: str) -> list[str]:
    """The packs that the text of pack-status.md flags."""
    return re.findall(f"^{_FLAG}(.*?)\r?$", status, re.MULTILINE)


def plan_pack_status(plan: Plan, snapshot: Snapshot) -> None:
    """Add and remove `- flagged:` lines to match the reports. Whatever else the file holds stays."""
    from fedmem.markdown.edits import append_text

    flagged = flagged_packs(snapshot)
    before = plan.read(layout.PACK_STATUS)
    if before is None and not flagged:
        return
    rows = (before or _NEW_FILE).splitlines(keepends=True)
    data = b"".join(row for row in rows if flagged.keys() >= set(listed_packs(row.decode(errors="replace"))))
    listed = listed_packs(data.decode(errors="replace"))
    for pack in flagged:
        if pack not in listed:
            data = append_text(data, _FLAG + pack)
    plan.write(layout.PACK_STATUS, data)
