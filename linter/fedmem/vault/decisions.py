"""Decisions and overrides, and how they supersede one another."""

import re
from collections.abc import Iterable
from functools import cached_property

from fedmem.errors import FedmemError
from fedmem.markdown.dates import date_or_none
from fedmem.markdown.links import link_target
from fedmem.markdown.text import fold
from fedmem.vault import layout
from fedmem.vault.note import Header, set_field
from fedmem.vault.plan import Plan
from fedmem.vault.trust import SERVED, Trust, trust

_MARKDOWN_LINK = re.compile(r"\[[^\[\]]*\]\([^)]+\)")


def decision_id(header: Header) -> str:
    """Return a decision's `id`, or its file name if it has none, as is usual without frontmatter."""
    return header.get("id") or layout.stem(header.path)


def is_override(header: Header) -> bool:
    return "rule_override" in header.fields


def reference_key(reference: str) -> str:
    """Reduce an id, a wikilink, a Markdown link or a path to the form in which ids and file names are compared."""
    link = _MARKDOWN_LINK.search(reference)  # It may have words around it, as in "see [ADR 7](adr-7.md)".
    target = link_target(link[0] if link else reference)
    without_heading = target.partition("#")[0]
    return fold(without_heading.strip())


def plan_supersede(plan: Plan, path: str) -> None:
    """Plan to mark a decision or note as superseded, changing nothing else in it."""
    data = plan.read(path)
    if data is None:
        raise FedmemError(f"{path} does not exist, so it cannot be superseded")
    plan.write(path, set_field(path, data, "status", "superseded"))


class Decisions:
    """All of a vault's decisions, and the graph that their `supersedes` fields form. Each is known by its path."""

    def __init__(self, headers: Iterable[Header]) -> None:
        self.headers: dict[str, Header] = {}
        self.by_id: dict[str, list[str]] = {}
        self._by_file_name: dict[str, list[str]] = {}
        for header in sorted(headers, key=lambda header: header.path):
            self.headers[header.path] = header
        for path, header in self.headers.items():
            self.by_id.setdefault(fold(decision_id(header)), []).append(path)
            self._by_file_name.setdefault(fold(layout.stem(path)), []).append(path)

    def trust_of(self, header: Header) -> Trust:
        """Return the trust level of any note: the graph's answer for a decision, and otherwise its own status."""
        if header.path in self.headers:
            return self.trust(header.path)
        return trust(header)

    def trust(self, path: str) -> Trust:
        """Return a decision's trust level. It is superseded even if only its successor says so."""
        level = trust(self.headers[path])
        if level in SERVED and self.retired_by(path):
            return "superseded"
        return level

    def find(self, reference: str, near: str = "") -> str | None:
        """Return the decision that a reference names. If several match, prefer the one in the same folder as `near`."""
        key = reference_key(reference)
        matches = self.by_id.get(key) or self._by_file_name.get(layout.stem(key))
        if not matches:
            return None
        folder = near.rpartition("/")[0]
        for path in matches:
            if path.rpartition("/")[0] == folder:
                return path
        return matches[0]

    def predecessors(self, path: str) -> list[str]:
        """Return the decisions that this one names in `supersedes`, each once."""
        found = [self.find(reference, near=path) for reference in self.headers[path].items("supersedes")]
        return [old for old in dict.fromkeys(found) if old]

    @cached_property
    def successors(self) -> dict[str, list[str]]:
        """A map from a decision to the decisions that name it in `supersedes`."""
        successors: dict[str, list[str]] = {}
        for path in self.headers:
            for old in self.predecessors(path):
                successors.setdefault(old, []).append(path)
        return successors

    def took_effect(self, path: str) -> bool:
        """Return whether a decision was ever in force. A pending or rejected one supersedes nothing."""
        return trust(self.headers[path]) in ("approved", "superseded", "archived")

    def retired_by(self, path: str) -> list[str]:
        """Return the other decisions that took effect and supersede this one."""
        return [new for new in self.successors.get(path, ()) if new != path and self.took_effect(new)]

    def day(self, path: str) -> str:
        """Return a decision's date as YYYY-MM-DD, or an empty string if it has none."""
        day = date_or_none(self.headers[path].get("date"))
        return day.isoformat() if day else ""

    def chain(self, start: str) -> list[str]:
        """Return all decisions that `supersedes` connects to this one.

        They are in order of date, except that each comes after those it supersedes. In a cycle, the dates decide.
        """
        ordered: dict[str, None] = {}
        visited: set[str] = set()
        stack = self._newest_first(self._connected(start))
        while stack:
            path = stack[-1]
            if path in visited:
                ordered[stack.pop()] = None
            else:
                visited.add(path)
                stack += self._newest_first(set(self.predecessors(path)) - visited)
        return list(ordered)

    def _connected(self, start: str) -> set[str]:
        found = {start}
        stack = [start]
        while stack:
            path = stack.pop()
            neighbours = {*self.predecessors(path), *self.successors.get(path, ())}
            stack += neighbours - found
            found |= neighbours
        return found

    def _newest_first(self, paths: Iterable[str]) -> list[str]:
        return sorted(paths, key=lambda path: (self.day(path), path), reverse=True)
