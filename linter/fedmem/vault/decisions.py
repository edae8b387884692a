"""Decisions and overrides, and how they supersede one another."""

import posixpath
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
from fedmem.vault.record_paths import IN_PLACE, is_in_place
from fedmem.vault.trust import SERVED, Trust, relations, trust

_MARKDOWN_LINK = re.compile(r"\[[^\[\]]*\]\([^)]+\)")
# A record's number, in a reference, an id or a file name. A date such as 2026-03-15 is none.
_NUMBER = r"(?P<series>(?:adr-(?=[a-z]))?[a-z]*)[-_ #]*(?!\d{4}-\d\d-\d\d)(?P<number>\d{1,5})(?:$|[-_ :]|\.(?!\d))"
_USUAL_SERIES = ("adr", "madr", "decision", "record")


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


def replaced_names(header: Header) -> list[str]:
    """Return the file names, as links give them, of the notes that a note says that it replaces in whole or part."""
    references = [reference for field, reference in relations(header) if field in ("supersedes", "amends")]
    return [layout.stem(reference_key(reference)) for reference in references]


def _number(name: str) -> tuple[str, int] | None:
    """Return the series and number that open a name. `ADR-007`, `0007-x` and `7` all give the same."""
    match = re.match(_NUMBER, fold(name))
    if match is None:
        return None
    series = "" if match["series"] in _USUAL_SERIES else match["series"]
    return series, int(match["number"])


def log_of(path: str) -> str:
    """Return a record's decision log, within which numbers and ids are unique: its project, client or repository."""
    if is_in_place(path):
        return IN_PLACE
    for folder in (layout.PROJECTS, layout.CLIENTS):
        if member := layout.member_of(path, folder):
            return f"{folder}/{member}"
    return ""


def plan_supersede(plan: Plan, path: str) -> None:
    """Plan to mark a decision or note as superseded, changing nothing else in it."""
    data = plan.read(path)
    if data is None:
        raise FedmemError(f"{path} does not exist, so it cannot be superseded")
    plan.write(path, set_field(path, data, "status", "superseded"))


class Decisions:
    """All of a vault's decisions, and the graph of what replaces what. Each is known by its path.

    Ordinary notes may be given too. They are found only by file name, and only from their own project or client.
    """

    def __init__(self, headers: Iterable[Header]) -> None:
        self.headers: dict[str, Header] = {}
        self.by_id: dict[str, list[str]] = {}
        self._by_file_name: dict[str, list[str]] = {}
        for header in sorted(headers, key=lambda header: header.path):
            self.headers[header.path] = header
        self._notes = {path for path in self.headers if layout.kind_of(path) != "decision"}
        for path, header in self.headers.items():
            if path not in self._notes:
                self.by_id.setdefault(fold(decision_id(header)), []).append(path)
            self._by_file_name.setdefault(fold(layout.stem(path)), []).append(path)

    def trust_of(self, header: Header) -> Trust:
        """Return the trust level of any note: the graph's answer if it is in the graph, and otherwise its own."""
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
        """Return the decision that a reference in the note `near` names, by its path, id, file name or number."""
        key = reference_key(reference)
        named = self.by_id.get(key, []) + self._by_file_name.get(layout.stem(key), [])
        named = [path for path in named if self._may_name(near, path)]
        numbered = [] if "://" in key else self._numbered(layout.stem(key), near)
        if not named and len(numbered) != 1:
            return None

        folder = posixpath.dirname(near)
        whole_paths = (key.lstrip("/"), posixpath.normpath(posixpath.join(fold(folder), key)))

        def distance(path: str) -> tuple[bool, ...]:
            """Prefer the file at the path that is written, then the same owner's, and then the same folder's."""
            is_whole_path = "/" in key and (fold(path) in whole_paths or fold(path)[:-3] in whole_paths)
            return not is_whole_path, log_of(path) != log_of(near), posixpath.dirname(path) != folder

        if near:
            return min(named + numbered[:1], key=distance)
        return min(named or numbered, key=distance)

    def _may_name(self, near: str, path: str) -> bool:
        if near in self._notes or path in self._notes:
            return log_of(near) == log_of(path)
        # Every client may have an ADR-001, so that name never means another's.
        if near and re.fullmatch(r"(?i)[a-z]*[-_ ]?\d+", decision_id(self.headers[path])):
            return log_of(path) in (log_of(near), "")
        return True

    def _numbered(self, name: str, near: str) -> list[str]:
        """Return the decisions with a name's number: those in the folder of `near`, or else those in its log."""
        number = _number(name)
        paths = self._by_number.get(number, []) if number else []
        if not near:
            return paths
        in_log = [path for path in paths if path != near and log_of(path) == log_of(near)]
        return [path for path in in_log if posixpath.dirname(path) == posixpath.dirname(near)] or in_log

    @cached_property
    def _by_number(self) -> dict[tuple[str, int], list[str]]:
        paths: dict[tuple[str, int], list[str]] = {}
        for path, header in self.headers.items():
            number = _number(decision_id(header)) or _number(layout.stem(path))
            if number and path not in self._notes:
                paths.setdefault(number, []).append(path)
        return paths

    def named_in(self, path: str, field: str) -> list[str]:
        """Return the decisions that this one itself names as a relation of one kind, such as "supersedes"."""
        return self._named[path].get(field, [])

    @cached_property
    def _named(self) -> dict[str, dict[str, list[str]]]:
        named: dict[str, dict[str, list[str]]] = {}
        for path, header in self.headers.items():
            named[path] = {}
            for field, reference in relations(header):
                other = self.find(reference, near=path)
                if other and other not in named[path].setdefault(field, []):
                    named[path][field].append(other)
        return named

    def _newer_by_older(self, field_of_newer: str, field_of_older: str) -> dict[str, list[str]]:
        """Map each decision to the newer ones that it is related to, whichever of the two says so."""
        newer: dict[str, dict[str, None]] = {}
        for path in self.headers:
            for old in self.named_in(path, field_of_newer):
                newer.setdefault(old, {})[path] = None
            for new in self.named_in(path, field_of_older):
                newer.setdefault(path, {})[new] = None
        return {old: list(paths) for old, paths in newer.items()}

    @cached_property
    def successors(self) -> dict[str, list[str]]:
        """A map from a decision to those that replace all of it. If it says that only a part went, that counts."""
        successors = {}
        for old, paths in self._newer_by_older("supersedes", "superseded_by").items():
            in_part = set(self.named_in(old, "amended_by")) - set(self.named_in(old, "superseded_by"))
            if whole := [new for new in paths if new not in in_part]:
                successors[old] = whole
        return successors

    def predecessors(self, path: str) -> list[str]:
        """Return the decisions that this one replaces, each once."""
        return self._predecessors.get(path, [])

    @cached_property
    def _predecessors(self) -> dict[str, list[str]]:
        predecessors: dict[str, list[str]] = {}
        for old, paths in self.successors.items():
            for new in paths:
                predecessors.setdefault(new, []).append(old)
        return predecessors

    def amended_by(self, path: str) -> list[str]:
        """Return the decisions in force that replace a part of this one."""
        return [new for new in self._amendments.get(path, ()) if new != path and self.trust(new) in SERVED]

    @cached_property
    def _amendments(self) -> dict[str, list[str]]:
        return self._newer_by_older("amends", "amended_by")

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
