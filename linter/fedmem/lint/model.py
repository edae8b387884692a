"""Rules, and the findings and fixes that they produce."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]
Position = tuple[int, int]  # a line and a column, both counted from 1

TOP: Position = (1, 1)  # the position of a finding about a whole file


class Location(NamedTuple):
    path: str
    line: int


class Fix(NamedTuple):
    """A safe fix, which replaces a span of the finding's file with `text`."""

    start: Position
    end: Position
    text: str


class Finding(NamedTuple):
    """One problem at one position in a file."""

    rule: str
    severity: Severity
    path: str
    line: int
    column: int
    message: str  # what is wrong, with a lower-case start and no full stop
    remedy: str  # what to do about it, in full sentences
    length: int = 0  # how many characters are underlined, or 0 if that is not known
    related: Location | None = None  # a second line to look at
    fix: Fix | None = None
    commit: str | None = None  # the commit that it was found in, if it comes from the history
    # The name or value that it is about, if the underlined text does not show that. It is never printed.
    # The baseline uses it to tell findings on one line apart without depending on their wording.
    subject: str = ""

    @property
    def commit_remark(self) -> str:
        """The words to add if it was found in an earlier commit, with a space before them."""
        return f" (commit {self.commit[:10]})" if self.commit else ""

    def source_line(self, read_lines: Callable[[str], Sequence[str]]) -> str:
        """Return the line that it points at, or an empty string if it is about a whole file or an earlier commit."""
        is_about_whole_file = (self.line, self.column) == TOP and not self.length
        if is_about_whole_file or self.commit:
            return ""
        lines = read_lines(self.path)
        return lines[self.line - 1] if self.line <= len(lines) else ""


class Rule(NamedTuple):
    """A rule's declaration, which `fedmem explain`, docs/rules.md, SARIF reports and the tests all read.

    `bad` and `good` are example files, which the tests write into a new vault. A value of None deletes the file.
    `bad` must give a finding of this rule, and `good` no finding at all. A rule that files alone cannot show, such
    as one about commits, leaves both empty.
    """

    id: str  # FAMILY/NAME
    severity: Severity
    summary: str
    why: str
    bad: Mapping[str, str | None] = {}
    good: Mapping[str, str | None] = {}
    fixable: bool = False

    def at(
        self,
        path: str,
        position: Position,
        message: str,
        remedy: str,
        *,
        length: int = 0,
        related: Location | None = None,
        fix: Fix | None = None,
        commit: str | None = None,
        subject: str = "",
        severity: Severity | None = None,
    ) -> Finding:
        """Return a finding of this rule. `severity` overrides the rule's default."""
        line, column = position
        return Finding(
            rule=self.id,
            severity=severity or self.severity,
            path=path,
            line=line,
            column=column,
            message=message,
            remedy=remedy,
            length=length,
            related=related,
            fix=fix,
            commit=commit,
            subject=subject,
        )


def family_of(rule_id: str) -> str:
    """Return the part of a rule's id before the slash."""
    return rule_id.partition("/")[0]


def names_rule(names: Iterable[str], rule_id: str) -> bool:
    """Return whether `names` includes a rule's id or its family."""
    return not {rule_id, family_of(rule_id)}.isdisjoint(names)


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Sort findings by file, position and rule."""
    return sorted(findings, key=attrgetter("path", "line", "column", "rule"))


def code_list(names: Iterable[str]) -> str:
    """Join names for a message, each in backticks."""
    return ", ".join(f"`{name}`" for name in names)
