"""Emptying suggested-memory.md into a file for each entry, while agents that hold no lock append to it.

The file is never rewritten in place. It gets a second name in this clone's state folder, and a new file takes its
place. A writer that had it open goes on writing to the old one, which is read again at each review for a day.
"""

import json
import os
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from fedmem import limits
from fedmem.errors import TooLarge
from fedmem.git.trees import blob_id
from fedmem.inbox.files import DEFUSED, is_archived, readable
from fedmem.markdown.text import as_utf8
from fedmem.vault import layout, suggestions
from fedmem.vault.plan import Plan, write_atomically
from fedmem.vault.suggestion_parser import preamble_length
from fedmem.vault.suggestions import UNCLASSIFIED, Suggestion, arrival_times, changed_on_disk
from fedmem.vault.vault import Vault

_KEPT_SECONDS = 24 * 60 * 60
_NEW_PREAMBLE = b"<!-- Entries go below this line -->\n"


def peek(vault: Vault) -> list[Suggestion]:
    """The entries that have no file yet, with the ids that they will get. Nothing is written."""
    parts = [*(_unread(held)[0] for held in _held(vault)), _entries_part(_read_box(vault))]
    found = {each.id: each for data in parts for each in _suggestions(vault, data)}
    if _is_too_large(vault):
        fault = f"it was not read: the drop box is past the limit of {limits.NOTE_BYTES:,} bytes"
        found["drop-box"] = Suggestion("drop-box", layout.DROP_BOX, {}, "", (fault,))
    return [each for each in found.values() if not (vault.root / suggestions.path_for(each.id)).exists()]


def empty(vault: Vault) -> list[str]:
    """Give each entry a file of its own. Returns their paths. It can be cut off anywhere, and run again."""
    with vault.lock():
        _set_aside(vault)
        return [path for held in _held(vault) for path in _drain(vault, held)]


def file_for(suggestion: Suggestion) -> bytes:
    """An entry as a file of its own, the same on any clone and any day. Its faults go with it."""
    fields = {"id": suggestion.id, "source": "unknown", **UNCLASSIFIED, **suggestion.fields}
    fields |= {"id": suggestion.id, "fault": "; ".join(suggestion.faults) or None, "digest": suggestion.key}
    return suggestions.render(fields, suggestion.text)


def entry_arrivals(vault: Vault, entries: list[Suggestion]) -> dict[str, float]:
    """By id, since when the drop box has surely had each entry: its last change, or its commit if that has it."""
    since = dict.fromkeys((each.id for each in entries), changed_on_disk(vault, layout.DROP_BOX))
    if committed := _committed(vault) if entries and vault.repository else []:
        when = arrival_times(vault, vault.commit("HEAD", [layout.DROP_BOX]).ids)[layout.DROP_BOX]
        since |= dict.fromkeys((each.id for each in committed), when)
    return since


def paths_to_commit(vault: Vault) -> list[str]:
    """If the last commit has entries in the drop box: the drop box, and the files that those became."""
    paths = [suggestions.path_for(each.id) for each in _committed(vault)]
    return [layout.DROP_BOX, *paths] if _entries_part(_committed_box(vault)).strip() else []


def arrivals(vault: Vault) -> dict[str, float]:
    """For the content of each file made from an entry, when the drop box had that entry."""
    try:
        known = json.loads((vault.state_dir / "arrivals.json").read_bytes())
        return {content: float(when) for content, when in known.items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def _set_aside(vault: Vault) -> None:
    box, data = vault.root / layout.DROP_BOX, _read_box(vault)
    if not _entries_part(data).strip():
        return
    _note_arrivals(vault)
    narrow = as_utf8(data)
    preamble = narrow[: preamble_length(narrow)] or _NEW_PREAMBLE
    folder = vault.state_dir / "drop-box"
    folder.mkdir(exist_ok=True)
    fresh = folder / "fresh"
    write_atomically(fresh, preamble if preamble.endswith((b"\n", b"\r")) else preamble + b"\n")
    fresh.chmod(box.stat().st_mode)
    if not any(box.samefile(held) for held in _held(vault)):
        os.link(box, folder / f"{time.time_ns()}.0")
    fresh.replace(box)


def _note_arrivals(vault: Vault) -> None:
    entries = peek(vault)
    since = entry_arrivals(vault, entries)
    waiting = set(vault.working_tree([layout.INBOX]).ids.values())
    known = {content: when for content, when in arrivals(vault).items() if content in waiting}
    fresh = {blob_id(file_for(each)): since[each.id] for each in entries}
    write_atomically(vault.state_dir / "arrivals.json", json.dumps(fresh | known).encode())


def _drain(vault: Vault, held: Path) -> list[str]:
    data, end = _unread(held)
    entries, plan = list(_suggestions(vault, data)), Plan(vault.root)
    for each in entries:
        if plan.read(path := suggestions.path_for(each.id)) is None:
            plan.write(path, file_for(each))
    plan.apply()
    if data and not any(DEFUSED in each.faults for each in entries):
        held.rename(held.with_suffix(f".{end}"))
    elif _unread(held)[1] == end and (data or time.time() - held.stat().st_ctime > _KEPT_SECONDS):
        held.unlink()  # at once, if it holds a secret
    return plan.paths


def _suggestions(vault: Vault, data: bytes) -> Iterator[Suggestion]:
    """An id comes from the entry's text, so an editor that saves old entries back doubles none."""
    if not data.strip():
        return
    from fedmem.vault.suggestion_parser import completed, parse_entries

    text, defused = readable(data)
    seen = Counter[str]()
    for entry in parse_entries(text):
        marked = defused and ("(redacted)" in entry.written or "<U+" in entry.written)
        suggestion = completed(Suggestion("", layout.DROP_BOX, *entry[2:4], entry.faults + (DEFUSED,) * marked))
        is_report = suggestion.type == "tool_pattern"  # the same words again are a second report
        while True:
            name = suggestions.short_hash(entry.written, str(seen[entry.written]))
            seen[entry.written] += is_report
            if not (archived := is_archived(vault, name)) or not is_report:
                break
        if not archived:
            yield suggestion._replace(id=name)


def _committed(vault: Vault) -> list[Suggestion]:
    return list(_suggestions(vault, _entries_part(_committed_box(vault))))


def _committed_box(vault: Vault) -> bytes:
    head = vault.commit("HEAD", [layout.DROP_BOX])
    try:
        return head.read(layout.DROP_BOX, limits.NOTE_BYTES) if head.is_file(layout.DROP_BOX) else b""
    except TooLarge:
        return b""


def _read_box(vault: Vault) -> bytes:
    box = vault.root / layout.DROP_BOX
    return box.read_bytes() if box.is_file() and not (box.is_symlink() or _is_too_large(vault)) else b""


def _is_too_large(vault: Vault) -> bool:
    box = vault.root / layout.DROP_BOX
    return box.is_file() and box.stat().st_size > limits.NOTE_BYTES


def _entries_part(data: bytes) -> bytes:
    narrow = as_utf8(data)
    return narrow[preamble_length(narrow) :]


def _held(vault: Vault) -> list[Path]:
    """The old drop boxes. A name ends in the number of bytes that were already read."""
    return sorted(file for file in (vault.state_dir / "drop-box").glob("[0-9]*") if file.suffix[1:].isdecimal())


def _unread(held: Path) -> tuple[bytes, int]:
    try:
        data = held.read_bytes()
    except FileNotFoundError:  # a review has just read it
        return b"", 0
    start = int(held.suffix[1:])
    return data[start:] if start else _entries_part(data), len(data)
