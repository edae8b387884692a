"""The one way out for findings: what they quote is cleaned here, before any format sees it."""

from collections.abc import Callable, Sequence
from functools import cache

from fedmem.lint.model import Finding
from fedmem.vault.snapshot import Snapshot

FORMATS = ("text", "concise", "json", "sarif", "github", "gitlab")


def show(
    findings: Sequence[Finding], output_format: str, prefix: str, snapshot: Callable[[], Snapshot], strict: bool = False
) -> int:
    """Print the report, and return the exit code."""
    if output_format in ("text", "concise") and not findings:
        print("No findings.")
    elif report := _render(_cleaned(findings), output_format, prefix, snapshot):
        from fedmem.terminal import echo_styled

        echo_styled(report)
    return int(any(strict or finding.severity == "error" for finding in findings))


def _render(findings: Sequence[Finding], output_format: str, prefix: str, snapshot: Callable[[], Snapshot]) -> str:
    """`snapshot` is asked for only if excerpts are shown."""
    if output_format in ("text", "concise"):
        from fedmem.lint.reports import text

        rows = text.full(findings, cache(snapshot)) if output_format == "text" else text.concise(findings)
        return "\n".join([*rows, text.summary(findings)])

    import json

    from fedmem.lint.reports import machine

    if output_format == "github":
        return "\n".join(machine.as_github(findings, prefix))
    if output_format == "json":
        return json.dumps(machine.as_json(findings), ensure_ascii=False)
    report = machine.as_sarif if output_format == "sarif" else machine.as_gitlab
    return json.dumps(report(findings, prefix), ensure_ascii=False)


def _cleaned(findings: Sequence[Finding]) -> list[Finding]:
    from fedmem.guards.display import clean

    @cache
    def line(text: str) -> str:
        return clean(text).replace("\n", "\\n")

    def cleaned(each: Finding) -> Finding:
        related = each.related and (line(each.related[0]), each.related[1])
        return each._replace(
            path=line(each.path), message=line(each.message), remedy=line(each.remedy), related=related
        )

    # Nearly always there is nothing to clean, which one pass over everything shows much sooner than one for each.
    texts = {text for each in findings for text in (each.path, each.message, each.remedy, *(each.related or ())[:1])}
    joined = "\n".join(texts)
    return list(findings if joined.count("\n") < len(texts) and clean(joined) == joined else map(cleaned, findings))
