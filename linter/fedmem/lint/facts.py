"""What the linter knows about one file: all of it while the file is inspected, and a summary afterwards."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from fedmem.lint.model import Finding, Fix, Location, Position
from fedmem.markdown.links import LinkRow
from fedmem.markdown.text import Lines
from fedmem.scan.scanner import Span
from fedmem.scan.secrets import Secret
from fedmem.vault.mentions import Mention, Name
from fedmem.vault.note import Note


class File(NamedTuple):
    """A text file, as a file check sees it. Its secrets are already masked, so no rule can quote or cache one."""

    path: str
    text: str
    secrets: list[Secret]
    hidden: list[Span]  # hidden text and planted instructions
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

    fields: dict[str, Any]  # from the frontmatter
    positions: dict[str, Position]  # of each field's value
    parsed_ok: bool
    links: Sequence[LinkRow]
    anchors: list[str]  # the headings and block ids that a link can point to
    names_id: str = ""  # the id of the `Names` that `mentions` were found with, or empty if none were looked for
    findings: Sequence[Finding] = ()  # from the file checks
    commented_links: Sequence[LinkRow] = ()  # An agent that opens the file reads these too, so their scope is checked.
    allows: Sequence[Allow] = ()
    mentions: Sequence[Mention] = ()  # where it names a client's work


NO_FACTS = Facts(fields={}, positions={}, parsed_ok=True, links=[], anchors=[])

Packed = tuple[Any, ...]


def pack_findings(findings: Iterable[Finding]) -> list[Packed]:
    rows = []
    for finding in findings:
        row: Packed = tuple(finding)
        if finding.related or finding.fix:
            row = tuple(tuple(value) if isinstance(value, tuple) else value for value in row)
        rows.append(row)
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


def pack_mentions(mentions: Iterable[Mention]) -> list[Packed]:
    return [(tuple(mention.name), mention.line, mention.column) for mention in mentions]


def unpack_mentions(rows: Iterable[Packed]) -> list[Mention]:
    return [Mention(Name(*name), line, column, is_certain=True) for name, line, column in rows]


def pack_facts(facts: Facts) -> Packed:
    """Return facts as plain tuples. Most files have no finding, commented link, allow comment or mention."""
    rare = None
    if facts.findings or facts.commented_links or facts.allows or facts.mentions:
        rare = (
            pack_findings(facts.findings),
            facts.commented_links,
            list(map(tuple, facts.allows)),
            pack_mentions(facts.mentions),
        )
    return (facts.fields, facts.positions, facts.parsed_ok, facts.links, facts.anchors, facts.names_id, rare)


def unpack_facts(row: Packed) -> Facts:
    fields, positions, parsed_ok, links, anchors, names_id, rare = row
    facts = Facts(fields, positions, parsed_ok, links, anchors, names_id)
    if rare is None:
        return facts
    findings, commented_links, allows, mentions = rare
    return facts._replace(
        findings=unpack_findings(findings),
        commented_links=commented_links,
        allows=list(map(Allow._make, allows)),
        mentions=unpack_mentions(mentions),
    )
