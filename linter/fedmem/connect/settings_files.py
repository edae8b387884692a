"""Bringing the user's settings files to what the connections need, with a ledger of what was added to each."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from fedmem.agents.model import load_agent
from fedmem.agents.setup import Addition
from fedmem.connect.additions import Receipt, is_made, make, remove_outdated, syntax_of, undo
from fedmem.connect.commands import has_generated_command, runs_fedmem
from fedmem.errors import FedmemError
from fedmem.markdown.line_ends import restore_bom_and_crlf, strip_bom_and_crlf
from fedmem.vault.cache import digest
from fedmem.vault.connections import registry_folder
from fedmem.vault.plan import Plan, write_atomically

MAX_SETTINGS_BYTES = 32 * 1024 * 1024


class LedgerEntry(NamedTuple):
    """What fedmem did to one file. added-settings.json stores the fields in this order."""

    receipts: list[Receipt]
    created: bool  # whether fedmem created the file
    folders: list[str]  # the folders that were created for it, deepest first


class Leftovers(NamedTuple):
    """What remains of the files that fedmem no longer adds anything to."""

    folders: list[str]  # fedmem created these, and removes them if they end up empty
    files: list[str]  # these still call fedmem, through an entry that the user changed or that was there before


def settings_folder(agent: str) -> Path:
    """Return the folder with the user's settings for an agent."""
    return Path(load_agent(agent).PROFILE.home.path())


def ledger_file() -> str:
    return os.path.join(registry_folder(), "added-settings.json")


def plan_settings(plan: Plan, wanted: Sequence[Addition], other_files: Iterable[str] = ()) -> Leftovers:
    """Plan the edits that leave exactly the wanted additions in the settings files and in the ledger.

    `other_files` are searched for leftovers too, although the ledger does not list them.
    """
    old_ledger = _read_ledger(plan)

    additions_by_file: dict[str, list[Addition]] = {}
    for addition in wanted:
        comparable = addition._replace(keys=list(addition.keys))  # keys that are read from the ledger are lists
        additions_by_file.setdefault(addition.file, []).append(comparable)
    for file in old_ledger:
        additions_by_file.setdefault(file, [])

    new_ledger = {}
    for file, additions in additions_by_file.items():
        entry = _plan_file(plan, file, old_ledger.get(file), additions)
        if entry.receipts:
            new_ledger[file] = entry
    if new_ledger:
        plan.write(ledger_file(), json.dumps(new_ledger).encode() + b"\n")
    else:
        plan.write(ledger_file(), None)

    folders = []
    for file, entry in old_ledger.items():
        if file not in new_ledger:
            folders += entry.folders
    return Leftovers(folders, stray_files(plan, [*old_ledger, *other_files], wanted))


def stray_files(plan: Plan, files: Iterable[str], wanted: Sequence[Addition]) -> list[str]:
    """Return those of the files that run fedmem once the plan is applied, although nothing is wanted in them."""
    needed = {addition.file for addition in wanted}
    found = []
    for file in dict.fromkeys(files):
        with suppress(OSError):  # A file that cannot be read does not keep anything else connected.
            if file in needed or not os.path.isfile(file) or os.path.getsize(file) > MAX_SETTINGS_BYTES:
                continue
            if runs_fedmem(plan.read(file) or b""):
                found.append(file)
    return found


def _plan_file(plan: Plan, file: str, entry: LedgerEntry | None, additions: list[Addition]) -> LedgerEntry:
    """Plan one file, and return its new entry in the ledger."""
    if os.path.isfile(file) and os.path.getsize(file) > MAX_SETTINGS_BYTES:
        raise FedmemError(f"{file} is past the limit of {MAX_SETTINGS_BYTES:,} bytes, so nothing was changed")
    if entry is None:
        entry = LedgerEntry(receipts=[], created=plan.read(file) is None, folders=_missing_folders(file))

    first_addition = additions[0] if additions else entry.receipts[0].addition
    try:
        if first_addition.keys and entry.receipts and not entry.receipts[0].addition.keys:
            # An earlier release wrote this file whole.
            _plan_whole_file(plan, file, entry, [])
            entry = entry._replace(receipts=[])
        if first_addition.keys:
            receipts = _plan_edits(plan, file, entry, additions)
        else:
            receipts = _plan_whole_file(plan, file, entry, additions)
    except (ValueError, RecursionError) as error:
        cause = "it is not UTF-8" if isinstance(error, UnicodeError) else str(error)
        remedy = "Nothing was changed. Fix the file, and run the command again."
        raise FedmemError(f"cannot edit {file}: {cause}", remedy) from None
    return entry._replace(receipts=receipts)


def _plan_edits(plan: Plan, file: str, entry: LedgerEntry, additions: list[Addition]) -> list[Receipt]:
    """Plan the additions to a file that the user also edits, keeping its line endings and byte order mark."""
    blank = syntax_of(file).BLANK
    data = plan.read(file)
    original = blank.encode() if data is None else data
    text = strip_bom_and_crlf(original).decode()

    receipts = list(entry.receipts)
    if any(receipt.addition not in additions for receipt in receipts):
        # A later addition may sit inside an earlier one, so all are undone and the wanted ones are made again.
        text = _undo_all(text, file, entry)
        receipts = []
    for addition in additions:
        text, removals = remove_outdated(text, addition)
        receipts += removals
        if not is_made(text, addition):
            text, receipt = make(text, addition)
            receipts.append(receipt)

    if text == blank and (entry.created or data is None):
        plan.write(file, None)
    else:
        plan.write(file, restore_bom_and_crlf(text.encode(), like=original))
    return receipts


def _undo_all(text: str, file: str, entry: LedgerEntry) -> str:
    for receipt in reversed(entry.receipts):
        if entry.created and receipt.addition.is_header:
            settings = syntax_of(file).load(text) or {}
            if len(settings) > 1:
                continue  # the user has since added settings of their own, which need the format's version
        text = undo(text, receipt)
    return text


def _plan_whole_file(plan: Plan, file: str, entry: LedgerEntry, additions: list[Addition]) -> list[Receipt]:
    """Plan a file that belongs to fedmem. Once the user has changed it, it is theirs and is left alone."""
    own_versions = [addition.value.encode() for addition in additions]
    own_versions += [receipt.addition.value.encode() for receipt in entry.receipts]
    current = plan.read(file)
    is_own = current is None or current in own_versions

    earlier = entry.receipts[0].replaced if entry.receipts else ""  # what the file held before it was first planned
    if current is not None and not entry.receipts:
        if not has_generated_command(current):
            raise ValueError("fedmem needs this name for a file of its own; rename or move yours")
        earlier = current.decode()  # fedmem wrote it on another machine, which shares the folder
    elif not is_own:
        return entry.receipts if additions else []

    if not additions:
        plan.write(file, earlier.encode() or None)
        return []
    plan.write(file, additions[0].value.encode())
    return [Receipt(addition, depth=0, replaced=earlier) for addition in additions]


def _missing_folders(file: str) -> list[str]:
    """Return the folders above a file that do not exist yet, deepest first."""
    return [str(folder) for folder in Path(file).parents if not os.path.lexists(folder)]


@contextmanager
def recording(plan: Plan) -> Iterator[None]:
    """Keep both versions of the ledger while a plan is applied in the block.

    The settings and the ledger cannot be written at one moment. If the process is killed in between, the next one
    still knows which entries are fedmem's. Only a digest of each settings file is kept.
    """
    was_cut_off = _pending_file().exists()
    pending = {
        "old": _stored_ledger(Plan(None)),
        "new": json.loads(plan.read(ledger_file()) or b"{}"),
        "before": {edit.path: digest(edit.before) for edit in plan.edits},
    }
    write_atomically(_pending_file(), json.dumps(pending).encode())
    try:
        yield
    except BaseException:
        if not was_cut_off and all(Plan(None).read(edit.path) == edit.before for edit in plan.edits):
            _pending_file().unlink()
        raise
    _pending_file().unlink(missing_ok=True)


def _pending_file() -> Path:
    return Path(registry_folder(), "added-settings.pending.json")


def _stored_ledger(plan: Plan) -> Any:
    """Return the ledger as JSON. After a run that was cut off, each file that it wrote has its new entry."""
    if not _pending_file().exists():
        return json.loads(plan.read(ledger_file()) or b"{}")
    pending = json.loads(_pending_file().read_bytes())
    stored = pending["old"]
    for file, before in pending["before"].items():
        if digest(plan.read(file)) != before:
            stored.pop(file, None)
            if file in pending["new"]:
                stored[file] = pending["new"][file]
    return stored


def _read_ledger(plan: Plan) -> dict[str, LedgerEntry]:
    ledger = {}
    try:
        for file, (stored_receipts, created, folders) in _stored_ledger(plan).items():
            receipts = [_parse_receipt(receipt) for receipt in stored_receipts]
            ledger[file] = LedgerEntry(receipts=receipts, created=created, folders=folders)
    except (ValueError, TypeError, AttributeError, KeyError):
        remedy = "Delete it, and remove fedmem's entries from your agents' settings by hand."
        raise FedmemError(f"{ledger_file()} is damaged", remedy) from None
    return ledger


def _parse_receipt(stored: Any) -> Receipt:
    """Rebuild a receipt from JSON, in which each record is a list of its fields."""
    addition, *other_fields = stored
    return Receipt(Addition._make(addition), *other_fields)
