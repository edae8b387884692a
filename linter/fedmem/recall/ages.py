"""When notes last changed. Asking git walks its history, so the index keeps the answers."""

from collections.abc import Sequence
from datetime import date

from fedmem.recall.reader import Reader


def last_changed(reader: Reader, paths: Sequence[str]) -> dict[str, date]:
    """A note that is not committed is left out."""
    committed = "past" if reader.as_of else "head"
    rows = reader.select("path, id, changed", paths, f"{committed} IS NOT NULL")
    days = {path: date.fromisoformat(day) for path, _, day in rows if day and not reader.as_of}
    unknown = {path: number for path, number, _ in rows if path not in days}
    if unknown and reader.commit:
        from fedmem.git import ages

        found = ages.last_changed(reader.vault.git, reader.commit, reader.vault.prefix, unknown)
        updates = [(day.isoformat(), unknown[path]) for path, day in found.items()]
        reader.store.remember("UPDATE files SET changed = ? WHERE id = ?", updates)
        days |= found
    return days
