"""Emptying the drop box, suggested-memory.md, into one file for each entry.

Agents append to the drop box at any time and hold no lock, so it is never rewritten in place. It gets a hard link in
this clone's state folder, and a new file takes its place. A writer that had it open goes on writing to that old box,
which is read again at each review for a day. An old box's name ends in the number of bytes that were already read.
"""

import json
import os
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from fedmem import limits
from fedmem.errors import TooLarge
from fedmem.git.trees import blob_id
from fedmem.inbox.files import REDACTED, decode, is_archived
from fedmem.markdown.text import as_utf8
from fedmem.vault import layout
from fedmem.vault.plan import Plan, write_atomically
from fedmem.vault.suggestion_parser import Entry, parse_entries, preamble_length, with_implied_problems
from fedmem.vault.suggestions import (
    DAY,
    UNCLASSIFIED,
    Fields,
    Suggestion,
    arrival_times,
    changed_on_disk,
    path_for,
    render,
    short_hash,
)
from fedmem.vault.vault import Vault

_OLD_BOXES_FOLDER = "drop-box"
_ARRIVALS_FILE = "arrivals.json"
_DEFAULT_PREAMBLE = b"<!-- Entries go below this line -->\n"


class _Unread(NamedTuple):
    """The part of an old box that has not been turned into files, and the size of the whole box."""

    data: bytes
    box_size: int


def peek(vault: Vault) -> list[Suggestion]:
    """Return the entries that have no file yet, with the ids that they will get. Nothing is written."""
    parts = [_read_old_box(old_box).data for old_box in _old_boxes(vault)]
    parts.append(_without_preamble(_read_box(vault)))

    by_id = {}
    for data in parts:
        for entry in _parse(vault, data):
            by_id[entry.id] = entry
    if _is_too_large(vault):
        problem = f"it was not read: the drop box is past the limit of {limits.MAX_NOTE_BYTES:,} bytes"
        by_id["drop-box"] = Suggestion(id="drop-box", path=layout.DROP_BOX, fields={}, text="", problems=(problem,))
    return [entry for entry in by_id.values() if not (vault.root / path_for(entry.id)).exists()]


def empty(vault: Vault) -> list[str]:
    """Give each entry a file of its own, and return their paths. If this is interrupted, it can be run again."""
    paths = []
    with vault.lock():
        _replace_box(vault)
        for old_box in _old_boxes(vault):
            paths += _write_files(vault, old_box)
    return paths


def file_for(entry: Suggestion) -> bytes:
    """Return the content of an entry's own file, with its problems. It is the same on any clone and any day."""
    fields: Fields = {"id": entry.id, "source": "unknown", **UNCLASSIFIED, **entry.fields}
    fields["id"] = entry.id  # The entry may have stated another.
    fields["fault"] = "; ".join(entry.problems) or None
    fields["digest"] = entry.key
    return render(fields, entry.text)


def paths_to_commit(vault: Vault) -> list[str]:
    """If the committed drop box has entries, return its path and those of the files that the entries became."""
    data = _committed_entries(vault)
    if not data.strip():
        return []
    paths = [path_for(entry.id) for entry in _parse(vault, data)]
    return [layout.DROP_BOX, *paths]


def entry_arrivals(vault: Vault, entries: list[Suggestion]) -> dict[str, float]:
    """Map each entry's id to a time by which the drop box certainly had it.

    That is the time of the box's commit if the entry is committed, and otherwise that of the box's last change.
    """
    last_change = changed_on_disk(vault, layout.DROP_BOX)
    times = {entry.id: last_change for entry in entries}
    if not entries or not vault.repository:
        return times

    committed = _parse(vault, _committed_entries(vault))
    if committed:
        head = vault.commit("HEAD", [layout.DROP_BOX])
        commit_time = arrival_times(vault, head.ids)[layout.DROP_BOX]
        for entry in committed:
            times[entry.id] = commit_time
    return times


def saved_arrivals(vault: Vault) -> dict[str, float]:
    """Map the content id of each file that was made from an entry to the time when the drop box had that entry."""
    try:
        saved = json.loads((vault.state_dir / _ARRIVALS_FILE).read_bytes())
        return {content_id: float(arrival) for content_id, arrival in saved.items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def _save_arrivals(vault: Vault) -> None:
    """Record when each entry arrived, so that moving it to a new file does not restart its wait."""
    entries = peek(vault)
    times = entry_arrivals(vault, entries)
    arrivals = {blob_id(file_for(entry)): times[entry.id] for entry in entries}

    still_waiting = set(vault.working_tree([layout.INBOX]).ids.values())
    for content_id, arrival in saved_arrivals(vault).items():
        if content_id in still_waiting:
            arrivals[content_id] = arrival
    write_atomically(vault.state_dir / _ARRIVALS_FILE, json.dumps(arrivals).encode())


def _replace_box(vault: Vault) -> None:
    """Keep the drop box as an old box, and put a file that has only its preamble in its place."""
    data = _read_box(vault)
    if not _without_preamble(data).strip():
        return
    _save_arrivals(vault)

    box = vault.root / layout.DROP_BOX
    folder = vault.state_dir / _OLD_BOXES_FOLDER
    folder.mkdir(exist_ok=True)
    new_box = folder / "fresh"
    write_atomically(new_box, _preamble(data))
    new_box.chmod(box.stat().st_mode)

    is_linked = any(box.samefile(old_box) for old_box in _old_boxes(vault))  # An interrupted run may have done it.
    if not is_linked:
        os.link(box, folder / f"{time.time_ns()}.0")
    new_box.replace(box)


def _write_files(vault: Vault, old_box: Path) -> list[str]:
    """Write a file for each unread entry of an old box, and return their paths."""
    unread = _read_old_box(old_box)
    entries = _parse(vault, unread.data)
    plan = Plan(vault.root)
    for entry in entries:
        path = path_for(entry.id)
        if plan.read(path) is None:
            plan.write(path, file_for(entry))
    plan.apply()

    may_hold_secret = any(REDACTED in entry.problems for entry in entries)
    if unread.data and not may_hold_secret:
        old_box.rename(old_box.with_suffix(f".{unread.box_size}"))
        return plan.paths

    has_grown = _read_old_box(old_box).box_size != unread.box_size
    if not has_grown and (may_hold_secret or time.time() - old_box.stat().st_ctime > DAY):
        old_box.unlink()
    return plan.paths


def _parse(vault: Vault, data: bytes) -> list[Suggestion]:
    """Return the entries in a part of a drop box, leaving out those that are already in the archive."""
    if not data.strip():
        return []
    decoded = decode(data)
    report_counts = Counter[str]()
    suggestions = []
    for entry in parse_entries(decoded.text):
        suggestion = _as_suggestion(entry, decoded.was_redacted)
        if suggestion.type == "tool_pattern":
            suggestion_id = _next_report_id(vault, entry, report_counts)
        else:
            suggestion_id = _entry_id(entry, 0)
        if not is_archived(vault, suggestion_id):
            suggestions.append(suggestion._replace(id=suggestion_id))
    return suggestions


def _as_suggestion(entry: Entry, box_was_redacted: bool) -> Suggestion:
    problems = entry.problems
    if box_was_redacted and ("(redacted)" in entry.written or "<U+" in entry.written):
        problems += (REDACTED,)
    return with_implied_problems(
        Suggestion(id="", path=layout.DROP_BOX, fields=entry.fields, text=entry.text, problems=problems)
    )


def _entry_id(entry: Entry, occurrence: int) -> str:
    """The id comes from the entry's text, so an editor that saves old entries back creates no duplicates."""
    return short_hash(entry.written, str(occurrence))


def _next_report_id(vault: Vault, entry: Entry, counts: Counter[str]) -> str:
    """Return an unused id for a report about a tool. The same words again count as a second report."""
    while True:
        report_id = _entry_id(entry, counts[entry.written])
        counts[entry.written] += 1
        if not is_archived(vault, report_id):
            return report_id


def _read_box(vault: Vault) -> bytes:
    box = vault.root / layout.DROP_BOX
    if not box.is_file() or box.is_symlink() or _is_too_large(vault):
        return b""
    return box.read_bytes()


def _is_too_large(vault: Vault) -> bool:
    box = vault.root / layout.DROP_BOX
    return box.is_file() and box.stat().st_size > limits.MAX_NOTE_BYTES


def _committed_entries(vault: Vault) -> bytes:
    head = vault.commit("HEAD", [layout.DROP_BOX])
    if not head.is_file(layout.DROP_BOX):
        return b""
    try:
        return _without_preamble(head.read(layout.DROP_BOX, limits.MAX_NOTE_BYTES))
    except TooLarge:
        return b""


def _preamble(data: bytes) -> bytes:
    """Return the text above a drop box's entries, ending in a line break."""
    data = as_utf8(data)
    preamble = data[: preamble_length(data)] or _DEFAULT_PREAMBLE
    if not preamble.endswith((b"\n", b"\r")):
        preamble += b"\n"
    return preamble


def _without_preamble(data: bytes) -> bytes:
    data = as_utf8(data)
    return data[preamble_length(data) :]


def _old_boxes(vault: Vault) -> list[Path]:
    files = (vault.state_dir / _OLD_BOXES_FOLDER).glob("[0-9]*")
    return sorted(file for file in files if file.suffix.removeprefix(".").isdecimal())


def _read_old_box(old_box: Path) -> _Unread:
    try:
        data = old_box.read_bytes()
    except FileNotFoundError:  # A review has just read it.
        return _Unread(b"", box_size=0)
    already_read = int(old_box.suffix.removeprefix("."))
    unread = data[already_read:] if already_read else _without_preamble(data)
    return _Unread(unread, box_size=len(data))
