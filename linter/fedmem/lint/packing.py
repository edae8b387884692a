"""Converting findings and facts to and from plain tuples, since the cache cannot store named ones."""

from collections.abc import Iterable
from typing import Any

from fedmem.lint.facts import Allow, Facts
from fedmem.lint.model import Finding, Fix, Location
from fedmem.markdown.links import Link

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
    allows = [tuple(allow) for allow in facts.allows]
    return (findings, facts.fields, facts.positions, facts.parsed_ok, links, facts.anchors, allows)


def unpack_facts(row: Packed) -> Facts:
    findings, fields, positions, parsed_ok, links, anchors, allows = row
    return Facts(
        findings=unpack_findings(findings),
        fields=fields,
        positions=positions,
        parsed_ok=parsed_ok,
        links=list(map(Link._make, links)),
        anchors=anchors,
        allows=list(map(Allow._make, allows)),
    )
