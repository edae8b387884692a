"""Emptying the drop box, suggested-memory.md, into one file for each entry.

Agents append to the drop box at any time and hold no lock, so it is never rewritten in place. It gets a hard link in
this clone's state folder, and a new file takes its place. A writer that had it open goes on writing to that old box,
which is read again at each review for a day. An old box's name ends in the number of bytes that were already read.

Where no such link can be made, as on exFAT or with `.git` on another device, the box is renamed into a folder of the
inbox that git ignores. That leaves a moment with no drop box, which is why the link is tried first.
"""

import json
import os
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fedmem import limits
from fedmem.errors import TooLarge
from fedmem.git.trees import blob_id
from fedmem.inbox.files import REDACTED, decode, is_archived, without_secrets
from fedmem.vault import layout
from fedmem.vault.plan import Plan, move_over, write_atomically
from fedmem.vault.suggestion_parser import Entry, parse_entries, split_drop_box, with_implied_problems
from fedmem.vault.suggestions import (
    DAY,
    UNCLASSIFIED,
    Fields,
    Suggestion,
    changed_on_disk,
    held_since,
    path_for,
    render,
    short_hash,
)
from fedmem.vault.vault import Vault

_OLD_BOXES_FOLDER = "drop-box"
_RENAMED_BOXES_FOLDER = f"{layout.LOCKS}/.drop-box"
_PREAMBLE_FILE = "preamble"  # It exists only while a renamed box has no successor yet.
_ARRIVALS_FILE = "arrivals.json"
_DEFAULT_PREAMBLE = b"<!-- Entries go below this line -->\n"


class _Unread(NamedTuple):
    """The part of an old box that has not been turned into files, and the size of the whole box."""

    sections: list[bytes]
    box_size: int


def peek(vault: Vault) -> list[Suggestion]:
    """Return the entries that have no file yet, with the ids that they will get. Nothing is written."""
    parts = [_read_old_box(old_box).sections for old_box in old_boxes(vault)]
    parts.append(_sections(_read_box(vault)))

    by_id = {}
    for sections in parts:
        for entry in _parse(vault, sections):
            by_id[entry.id] = entry
    if _is_too_large(vault):
        problem = f"it was not read: the drop box is past the limit of {limits.MAX_NOTE_BYTES:,} bytes"
        by_id["drop-box"] = Suggestion(id="drop-box", path=layout.DROP_BOX, fields={}, text="", problems=(problem,))
    return [entry for entry in by_id.values() if not (vault.root / path_for(entry.id)).exists()]


def empty(vault: Vault) -> list[str]:
    """Give each entry a file of its own, and return their paths. If this is interrupted, it can be run again."""
    paths = []
    with vault.lock():
        _restore_preamble(vault)
        _replace_box(vault)
        for old_box in old_boxes(vault):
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
    sections = _committed_entries(vault)
    if not sections:
        return []
    paths = [path_for(entry.id) for entry in _parse(vault, sections)]
    return [layout.DROP_BOX, *paths]


def entry_arrivals(vault: Vault, entries: list[Suggestion]) -> dict[str, float]:
    """Map each entry's id to a time by which the drop box certainly had it.

    That is when this clone got the committed box if the entry is in it, and otherwise the time of the last change.
    """
    last_change = changed_on_disk(vault, layout.DROP_BOX)
    for old_box in old_boxes(vault):
        if _read_old_box(old_box).sections:
            with suppress(FileNotFoundError):
                last_change = max(last_change, old_box.stat().st_ctime)
    times = {entry.id: last_change for entry in entries}
    if not entries or not vault.repository:
        return times

    committed = _parse(vault, _committed_entries(vault))
    if committed:
        head = vault.commit("HEAD", [layout.DROP_BOX])
        commit_time = held_since(vault, head.ids)[layout.DROP_BOX]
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
    if not _sections(data):
        return
    _save_arrivals(vault)

    box = vault.root / layout.DROP_BOX
    folder = vault.state_dir / _OLD_BOXES_FOLDER
    folder.mkdir(exist_ok=True)
    new_box = folder / "fresh"
    write_atomically(new_box, _preamble(data))
    new_box.chmod(box.stat().st_mode)

    is_linked = any(box.samefile(old_box) for old_box in old_boxes(vault))  # An interrupted run may have done it.
    name = f"{time.time_ns()}.0"
    try:
        if not is_linked:
            os.link(box, folder / name)
    except (OSError, NotImplementedError):
        new_box.replace(folder / _PREAMBLE_FILE)
        _rename_box(vault, name)
        _restore_preamble(vault)
    else:
        move_over(new_box, box, shown=box)


def _rename_box(vault: Vault, name: str) -> None:
    plan = Plan(vault.root)
    plan.write(f"{_RENAMED_BOXES_FOLDER}/.gitignore", b"*\n")
    plan.apply()
    box = vault.root / layout.DROP_BOX
    move_over(box, vault.root / _RENAMED_BOXES_FOLDER / name, shown=box)


def _restore_preamble(vault: Vault) -> None:
    """Start a new drop box after a rename. One that an agent has started meanwhile is renamed too, never replaced."""
    saved = vault.state_dir / _OLD_BOXES_FOLDER / _PREAMBLE_FILE
    if not saved.is_file():
        return
    box = vault.root / layout.DROP_BOX
    preamble = saved.read_bytes()
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    while True:
        try:
            with open(os.open(box, flags, saved.stat().st_mode & 0o777), "ab") as stream:
                stream.write(preamble)
            break
        except FileExistsError:
            if _read_box(vault).startswith(preamble):  # An interrupted run got this far.
                break
            _rename_box(vault, f"{time.time_ns()}.0")
    saved.unlink()


def _write_files(vault: Vault, old_box: Path) -> list[str]:
    """Write a file for each unread entry of an old box, and return their paths."""
    unread = _read_old_box(old_box)
    entries = _parse(vault, unread.sections)
    plan = Plan(vault.root)
    for entry in entries:
        path = path_for(entry.id)
        if plan.read(path) is None:
            plan.write(path, file_for(entry))
    plan.apply()

    read_box = old_box.with_suffix(f".{unread.box_size}")
    if read_box != old_box:
        old_box.rename(read_box)
    _erase_secrets(vault, read_box, unread.box_size)
    status = read_box.stat()
    if status.st_size == unread.box_size and time.time() - status.st_ctime > DAY:
        read_box.unlink()
    return plan.paths


def _erase_secrets(vault: Vault, old_box: Path, size: int) -> None:
    """Blank out what was read of an old box if it holds a secret. The file stays, since a writer may have it open."""
    data = old_box.read_bytes()[:size]
    box = vault.root / layout.DROP_BOX
    if without_secrets(data) == data or (box.exists() and box.samefile(old_box)):
        return
    with old_box.open("r+b") as stream:
        stream.write(b"\n" * len(data))


def _parse(vault: Vault, sections: list[bytes]) -> list[Suggestion]:
    """Return the entries in some sections of a drop box, leaving out those that are already in the archive."""
    report_counts = Counter[str]()
    suggestions = []
    for decoded in map(decode, sections):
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
    try:
        return box.read_bytes()
    except FileNotFoundError:  # A review has just renamed it.
        return b""


def _is_too_large(vault: Vault) -> bool:
    box = vault.root / layout.DROP_BOX
    return box.is_file() and box.stat().st_size > limits.MAX_NOTE_BYTES


def _committed_entries(vault: Vault) -> list[bytes]:
    head = vault.commit("HEAD", [layout.DROP_BOX])
    if not head.is_file(layout.DROP_BOX):
        return []
    try:
        return _sections(head.read(layout.DROP_BOX, limits.MAX_NOTE_BYTES))
    except TooLarge:
        return []


def _preamble(data: bytes) -> bytes:
    """Return the text that explains a drop box, ending in a line break."""
    preamble = without_secrets(split_drop_box(data).preamble) or _DEFAULT_PREAMBLE
    if not preamble.endswith((b"\n", b"\r")):
        preamble += b"\n"
    return preamble


def _sections(data: bytes) -> list[bytes]:
    return [section.data for section in split_drop_box(data).sections]


def old_boxes(vault: Vault) -> list[Path]:
    """Return the boxes that were replaced. They are kept because an agent may still have one open."""
    files = list((vault.state_dir / _OLD_BOXES_FOLDER).glob("[0-9]*"))
    # Agents can write in the inbox, so a link there is not followed.
    files += [file for file in (vault.root / _RENAMED_BOXES_FOLDER).glob("[0-9]*") if file.resolve() == file]
    return sorted(file for file in files if file.suffix.removeprefix(".").isdecimal() and file.is_file())


def _read_old_box(old_box: Path) -> _Unread:
    try:
        data = old_box.read_bytes()
    except FileNotFoundError:  # A review has just read it.
        return _Unread([], box_size=0)
    already_read = int(old_box.suffix.removeprefix("."))
    if not already_read:
        return _Unread(_sections(data), box_size=len(data))
    unread = data[already_read:]
    return _Unread([unread] if unread.strip() else [], box_size=len(data))
