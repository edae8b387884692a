"""What the linter knows about one file: all of it while the file is inspected, and a summary afterwards."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from fedmem.lint.model import Finding, Fix, Location, Position
from fedmem.markdown.links import Link
from fedmem.markdown.text import Lines
from fedmem.scan.secrets import Secret
from fedmem.vault.note import Note


class File(NamedTuple):
    """A text file, as a file check sees it. Its secrets are already masked, so no rule can quote or cache one."""

    path: str
    text: str
    secrets: list[Secret]
    lines: Lines
    note: Note | None  # None if the file is not a note, or is too large or not UTF-8


class Allow(NamedTuple):
    """An inline `fedmem: allow RULE -- reason` comment."""

    rules: tuple[str, ...]  # ids or families
    has_reason: bool
    line: int
    column: int
    first_line: int  # the lines whose findings it silences
    last_line: int
    in_code: bool  # A comment in code may be an example, so it is never reported as unused.


class Facts(NamedTuple):
    """The summary of a file that is cached between runs. It is all that most checks know of the file."""

    findings: list[Finding]  # from the file checks
    fields: dict[str, Any]  # from the frontmatter
    positions: dict[str, Position]  # of each field's value
    parsed_ok: bool
    links: list[Link]
    commented_links: list[Link]  # An agent that opens the file reads these too, so they are checked for scope.
    anchors: list[str]  # the headings and block ids that a link can point to
    allows: list[Allow]


NO_FACTS = Facts(
    findings=[], fields={}, positions={}, parsed_ok=True, links=[], commented_links=[], anchors=[], allows=[]
)

Packed = tuple[Any, ...]


def pack_findings(findings: Iterable[Finding]) -> list[Packed]:
    rows = []
    for finding in findings:
        fields = finding._asdict()
        if finding.related:
            fields["related"] = tuple(finding.related)
        if finding.fix:
            fields["fix"] = tuple(finding.fix)
        rows.append(tuple(fields.values()))
    return rows


def unpack_findings(rows: Iterable[Packed]) -> list[Finding]:
    findings = []
    for row in rows:
        finding = Finding._make(row)
        if finding.related:
            finding = finding._replace(related=Location._make(finding.related))
        if finding.fix:
            finding = finding._replace(fix=Fix._make(finding.fix))
        findings.append(finding)
    return findings


def pack_facts(facts: Facts) -> Packed:
    findings = pack_findings(facts.findings)
    links = [tuple(link) for link in facts.links]
    commented_links = [tuple(link) for link in facts.commented_links]
    allows = [tuple(allow) for allow in facts.allows]
    return (findings, facts.fields, facts.positions, facts.parsed_ok, links, commented_links, facts.anchors, allows)


def unpack_facts(row: Packed) -> Facts:
    findings, fields, positions, parsed_ok, links, commented_links, anchors, allows = row
    return Facts(
        findings=unpack_findings(findings),
        fields=fields,
        positions=positions,
        parsed_ok=parsed_ok,
        links=list(map(Link._make, links)),
        commented_links=list(map(Link._make, commented_links)),
        anchors=anchors,
        allows=list(map(Allow._make, allows)),
    )
