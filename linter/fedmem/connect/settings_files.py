"""Bringing the user's settings files to what the connections need, with a ledger of what was added to each."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fedmem.agents.model import load_agent
from fedmem.agents.setup import Addition
from fedmem.connect.additions import Receipt, is_made, make, syntax_of, undo
from fedmem.errors import FedmemError
from fedmem.vault.connections import registry_folder
from fedmem.vault.plan import Plan

FILE_BYTES = 32 * 1024 * 1024

_BOM = "\ufeff"


class Entry(NamedTuple):
    """What fedmem did to one file."""

    receipts: list[Receipt]
    created: bool
    folders: list[str]  # those made for it, the deepest first


class Leftovers(NamedTuple):
    folders: list[str]  # made by fedmem, to be removed if they end up empty
    files: list[str]  # that will still call fedmem, since the user changed what it added


def home(agent: str) -> Path:
    """Return the folder with the user's settings for an agent."""
    return Path(load_agent(agent).PROFILE.home.path())


def ledger_file() -> str:
    return os.path.join(registry_folder(), "added-settings.json")


def plan_settings(plan: Plan, wanted: Sequence[Addition]) -> Leftovers:
    """Plan the files and the ledger."""
    old, new = _read_ledger(plan), {}
    for file in dict.fromkeys([*(addition.file for addition in wanted), *old]):
        if os.path.isfile(file) and os.path.getsize(file) > FILE_BYTES:
            raise FedmemError(f"{file} is past the limit of {FILE_BYTES:,} bytes, so nothing was changed")
        additions = [each._replace(keys=list(each.keys)) for each in wanted if each.file == file]
        entry = old.get(file) or Entry([], plan.read(file) is None, _missing_folders(file))
        whole = not (additions or [receipt.addition for receipt in entry.receipts])[0].keys
        try:
            receipts = (_plan_whole if whole else _plan_edits)(plan, file, entry, additions)
        except (ValueError, RecursionError) as error:
            cause = "it is not UTF-8" if isinstance(error, UnicodeError) else error
            remedy = "Nothing was changed. Mend the file, and run the command again."
            raise FedmemError(f"cannot edit {file}: {cause}", remedy) from None
        if receipts:
            new[file] = entry._replace(receipts=receipts)
    plan.write(ledger_file(), json.dumps(new).encode() + b"\n" if new else None)
    released = [file for file in old if file not in new]
    calling = [file for file in released if re.search(rb"-m\W+fedmem\W+(hook|mcp)", plan.read(file) or b"")]
    return Leftovers([folder for file in released for folder in old[file].folders], calling)


def _plan_edits(plan: Plan, file: str, entry: Entry, additions: list[Addition]) -> list[Receipt]:
    data, blank = plan.read(file), syntax_of(file).BLANK
    saved = blank if data is None else data.decode()
    crlf = saved.count("\r\n") == saved.count("\n") > 0
    text = (saved.replace("\r\n", "\n") if crlf else saved).removeprefix(_BOM)
    if all(receipt.addition in additions for receipt in entry.receipts):
        receipts = list(entry.receipts)
    else:  # later additions may stand inside an earlier one, so all are undone, the last first
        receipts = []
        for receipt in reversed(entry.receipts):
            # A file that the user has since put to use still needs its format's version.
            if not (entry.created and receipt.addition.is_header and len(syntax_of(file).load(text) or ()) > 1):
                text = undo(text, receipt)
    for addition in additions:
        if not is_made(text, addition):
            text, receipt = make(text, addition)
            receipts.append(receipt)
    if text == blank and (entry.created or data is None):
        plan.write(file, None)
    else:
        plan.write(file, (_BOM * saved.startswith(_BOM) + (text.replace("\n", "\r\n") if crlf else text)).encode())
    return receipts


def _plan_whole(plan: Plan, file: str, entry: Entry, additions: list[Addition]) -> list[Receipt]:
    """A file of fedmem's own. Once the user has changed it, it is theirs."""
    ours = [each.value.encode() for each in (*additions, *(receipt.addition for receipt in entry.receipts))]
    if plan.read(file) in (None, *ours):
        plan.write(file, ours[0] if additions else None)
        return [Receipt(addition, 0, 0, "", "") for addition in additions]
    if additions and not entry.receipts:
        raise ValueError("fedmem needs this name for a file of its own; move yours aside")
    return entry.receipts if additions else []


def _missing_folders(file: str) -> list[str]:
    folder = os.path.dirname(file)
    return [] if os.path.lexists(folder) else [folder, *_missing_folders(folder)]


def _read_ledger(plan: Plan) -> dict[str, Entry]:
    try:
        return {
            file: Entry([Receipt(Addition(*addition), *rest) for addition, *rest in receipts], created, folders)
            for file, (receipts, created, folders) in json.loads(plan.read(ledger_file()) or b"{}").items()
        }
    except (ValueError, TypeError, AttributeError):
        remedy = "Delete it, and take fedmem's entries out of your agents' settings by hand."
        raise FedmemError(f"{ledger_file()} is damaged", remedy) from None
