"""The wording that the write policy's checks share."""

from collections.abc import Sequence
from itertools import groupby

from fedmem.errors import Refusal
from fedmem.git import trees
from fedmem.lint.model import Finding

_MAX_FINDINGS_SHOWN = 10


def refusal(headline: str, findings: Sequence[Finding]) -> Refusal:
    """Return an error that lists the first findings, for a command that prints no lint report."""
    lines = []
    # Consecutive findings with the same remedy are followed by that remedy once.
    for remedy, group in groupby(findings[:_MAX_FINDINGS_SHOWN], key=lambda finding: finding.remedy):
        for finding in group:
            # A finding about a whole file is at line 1, which is not worth showing.
            location = f"{finding.path}:{finding.line}" if finding.line > 1 else finding.path
            lines.append(f"  {location}: {finding.rule}: {finding.message}")
        lines.append(remedy)
    if len(findings) > _MAX_FINDINGS_SHOWN:
        lines.append(f"There are {len(findings) - _MAX_FINDINGS_SHOWN:,} more.")
    return Refusal(f"{headline}:", "\n".join(lines))


def describe_change(change: trees.Change) -> str:
    """Return the verb for a change: "adds", "deletes" or "changes"."""
    if change.old_mode == trees.ABSENT:
        return "adds"
    if change.new_mode == trees.ABSENT:
        return "deletes"
    return "changes"
