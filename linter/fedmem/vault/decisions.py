"""Decisions and overrides, and how they supersede one another."""

import re
from collections.abc import Iterable
from functools import cached_property

from fedmem.errors import FedmemError
from fedmem.markdown import text
from fedmem.vault import layout
from fedmem.vault.note import Header
from fedmem.vault.plan import Plan
from fedmem.vault.trust import Trust, trust

_MARKDOWN_LINK = re.compile(r"\[[^\]]*\]\(<?([^)>]+)>?\)")


def decision_id(header: Header) -> str:
    """A plain-label decision has no `id`, and goes by its file's name."""
    return header.get("id") or layout.stem(header.path)


def is_override(header: Header) -> bool:
    return "rule_override" in header.fields


def reference_key(reference: str) -> str:
    """An id, a wikilink, a Markdown link or a path, in the form that ids and file names are compared in."""
    if link := _MARKDOWN_LINK.search(reference):
        reference = link[1].replace("%20", " ")
    return text.fold(reference.strip("[]` ").partition("|")[0].partition("#")[0].strip())


def plan_supersede(plan: Plan, path: str) -> None:
    """Mark a decision or note as superseded, changing nothing else in it."""
    from fedmem.vault.note import set_field

    data = plan.read(path)
    if data is None:
        raise FedmemError(f"{path} does not exist, so it cannot be superseded")
    plan.write(path, set_field(path, data, "status", "superseded"))


class Decisions:
    """All of a vault's decisions, by path."""

    def __init__(self, headers: Iterable[Header]) -> None:
        self.headers = {header.path: header for header in sorted(headers, key=lambda header: header.path)}
        self.by_id: dict[str, list[str]] = {}
        self._by_name: dict[str, list[str]] = {}
        for path, header in self.headers.items():
            self.by_id.setdefault(text.fold(decision_id(header)), []).append(path)
            self._by_name.setdefault(text.fold(layout.stem(path)), []).append(path)

    def find(self, reference: str, near: str = "") -> str | None:
        """The path that a reference means. Of several, the one in the folder of `near`."""
        key = reference_key(reference)
        found = self.by_id.get(key) or self._by_name.get(layout.stem(key), [])
        folder = near.rpartition("/")[0]
        return next((path for path in found if path.rpartition("/")[0] == folder), found[0] if found else None)

    def predecessors(self, path: str) -> list[str]:
        references = self.headers[path].items("supersedes")
        return list(dict.fromkeys(found for reference in references if (found := self.find(reference, path))))

    @cached_property
    def successors(self) -> dict[str, list[str]]:
        """For each decision that some other names in `supersedes`, those others."""
        found: dict[str, list[str]] = {}
        for path, header in self.headers.items():
            for old in self.predecessors(path) if "supersedes" in header.fields else ():
                found.setdefault(old, []).append(path)
        return found

    def took_effect(self, path: str) -> bool:
        """A pending or rejected decision retires nothing."""
        return trust(self.headers[path]) in ("approved", "superseded", "archived")

    def retired_by(self, path: str) -> list[str]:
        return [new for new in self.successors.get(path, ()) if new != path and self.took_effect(new)]

    def chain(self, start: str) -> list[str]:
        """The decisions joined to one by `supersedes`: by date, but never before what they supersede."""
        found, ahead = {start}, [start]
        while ahead:
            path = ahead.pop()
            new = {*self.predecessors(path), *self.successors.get(path, ())} - found
            found |= new
            ahead += new
        # Taking them by date, each comes after whatever it supersedes. In a cycle, dates decide.
        placed: dict[str, None] = {}
        ahead, entered = sorted(found, key=lambda path: (self.day(path), path), reverse=True), set()
        while ahead:
            if (path := ahead[-1]) in entered:
                placed[ahead.pop()] = None
            else:
                entered.add(path)
                ahead += sorted(
                    {*self.predecessors(path)} - entered, key=lambda old: (self.day(old), old), reverse=True
                )
        return list(placed)

    def day(self, path: str) -> str:
        """A decision's date as YYYY-MM-DD; empty if it has none."""
        from fedmem.markdown.dates import date_or_none

        return str(date_or_none(self.headers[path].get("date")) or "")

    def trust(self, path: str) -> Trust:
        """Like `status.trust`, but also superseded when only the successor says so."""
        own = trust(self.headers[path])
        return "superseded" if own in ("approved", "unverified") and self.retired_by(path) else own
