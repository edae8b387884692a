"""The packs that keep being marked bad, and the list of them in pack-status.md."""

import re

from fedmem.markdown.edits import append_text
from fedmem.vault import layout
from fedmem.vault.logs import reported_events
from fedmem.vault.plan import Plan
from fedmem.vault.snapshot import Snapshot

USED = "used"
MARKS = ("useful", "partial", "bad")
BAD_IN_A_ROW = 3

_FLAG_PREFIX = "- flagged: "
_NEW_STATUS_FILE = b"# Pack status\n"


def flagged_packs(snapshot: Snapshot) -> dict[str, int]:
    """Return the path of each pack whose last marks are all bad, with their number. Unmarked uses are ignored."""
    bad_runs: dict[str, int] = {}
    for event in reported_events(snapshot, "pack"):
        pack = event.fields.get("pack", "")
        if event.action == "bad":
            bad_runs[pack] = bad_runs.get(pack, 0) + 1
        elif event.action in MARKS:
            bad_runs[pack] = 0

    flagged = {}
    for pack, count in sorted(bad_runs.items()):
        if count >= BAD_IN_A_ROW and pack in snapshot and layout.kind_of(pack) == "pack":
            flagged[pack] = count
    return flagged


def listed_packs(status: str) -> list[str]:
    """Return the packs that the text of pack-status.md flags."""
    return re.findall(f"^{_FLAG_PREFIX}(.*?)\r?$", status, re.MULTILINE)


def plan_pack_status(plan: Plan, snapshot: Snapshot) -> None:
    """Add and remove `- flagged:` lines to match the reports. Whatever else the file holds stays."""
    flagged = flagged_packs(snapshot)
    before = plan.read(layout.PACK_STATUS)
    if before is None and not flagged:
        return

    kept_lines = []
    already_listed = set()
    for line in (before or _NEW_STATUS_FILE).splitlines(keepends=True):
        packs = listed_packs(line.decode(errors="replace"))
        if all(pack in flagged for pack in packs):
            kept_lines.append(line)
            already_listed.update(packs)

    data = b"".join(kept_lines)
    for pack in flagged:
        if pack not in already_listed:
            data = append_text(data, _FLAG_PREFIX + pack)
    plan.write(layout.PACK_STATUS, data)
