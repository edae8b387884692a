"""Rules and findings, as immutable data."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

Severity = Literal["error", "warning"]


class Fix(NamedTuple):
    """A safe fix: `text` in place of a span of the finding's file. Places are (line, column), from 1."""

    start: tuple[int, int]
    end: tuple[int, int]
    text: str


class Finding(NamedTuple):
    rule: str
    severity: Severity
    path: str
    line: int
    column: int
    message: str
    remedy: str
    length: int = 0  # of the cause, in characters, if known
    related: tuple[str, int] | None = None  # a second path and line
    fix: Fix | None = None
    commit: str | None = None  # where it was found, if not in the files at hand

    def packed(self) -> tuple[Any, ...]:
        """As plain tuples, for the cache."""
        return (*self[:-2], self.fix and tuple(self.fix), self.commit)

    @classmethod
    def unpacked(cls, row: tuple[Any, ...]) -> "Finding":
        finding = cls._make(row)
        return finding._replace(fix=Fix(*finding.fix)) if finding.fix else finding


class Rule(NamedTuple):
    """One declaration feeds `fedmem explain`, the rule reference, SARIF and the tests.

    `bad` and `good` are files laid over a new vault (None deletes one): the first must give this rule's finding,
    the second no finding at all. A rule about commits, which files cannot show, leaves them empty.
    """

    id: str
    severity: Severity
    summary: str
    why: str
    bad: Mapping[str, str | None] = {}
    good: Mapping[str, str | None] = {}
    fixable: bool = False

    def at(
        self,
        path: str,
        place: tuple[int, int],
        message: str,
        remedy: str,
        *,
        length: int = 0,
        related: tuple[str, int] | None = None,
        fix: Fix | None = None,
        commit: str | None = None,
        severity: Severity | None = None,
    ) -> Finding:
        return Finding(self.id, severity or self.severity, path, *place, message, remedy, length, related, fix, commit)


def names_rule(names: Iterable[str], rule: str) -> bool:
    """Whether a rule's id or its family is among `names`."""
    return not {rule, rule.partition("/")[0]}.isdisjoint(names)


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (finding.path, finding.line, finding.column, finding.rule))


TOP = (1, 1)  # the place of a finding about a whole file
