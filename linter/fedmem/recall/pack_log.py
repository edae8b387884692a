"""Logging each use of a pack. The reports wait in the inbox until a review moves them into the archive."""

from contextlib import suppress
from datetime import UTC, datetime

from fedmem.errors import Refusal
from fedmem.index.reader import Reader
from fedmem.vault import layout, logs
from fedmem.vault.pack_usage import USED, listed_packs

_TIME_FORMAT = "%Y-%m-%dT%H:%M:%S.%fZ"  # Marks that are made within one second must keep their order.


def log_use(reader: Reader, pack: str) -> None:
    """Report that a pack was loaded, if the vault can be written. Looking at the past is not a use."""
    if reader.as_of is None:
        with suppress(OSError, Refusal):
            write_report(reader, USED, pack)


def write_report(reader: Reader, action: str, pack: str) -> None:
    """Write a report to the inbox. It names no project or task, because every agent can read the inbox."""
    time = datetime.now(UTC).strftime(_TIME_FORMAT)
    event = logs.Event(time, action, {"pack": pack, "by": reader.access.actor.name})
    logs.report(reader.vault.root, "pack", event)


def is_flagged(reader: Reader, pack: str) -> bool:
    """Return whether pack-status.md lists a pack as flagged."""
    return pack in listed_packs(reader.unserved_text(layout.PACK_STATUS))
