"""Turning findings' safe fixes into a Plan."""

from collections.abc import Callable

from fedmem.lint.model import Finding, Fix
from fedmem.vault.edits import replace_spans
from fedmem.vault.plan import Edit, Plan
from fedmem.vault.snapshot import Overlay, Snapshot
from fedmem.vault.vault import Vault

_MOST_PASSES = 20  # one fix can uncover another: YAML shows its syntax errors one at a time


def plan_fixes(vault: Vault, lint: Callable[[Snapshot], list[Finding]]) -> tuple[Plan, int]:
    """The edits after which `lint` offers no more fixes, and how many findings they mend."""
    tree = vault.working_tree()
    original: dict[str, bytes] = {}
    fixed: dict[str, bytes] = {}
    count = 0
    for _ in range(_MOST_PASSES):
        offered: dict[str, set[Fix]] = {}
        for finding in lint(Overlay(tree, fixed)):
            if finding.fix:
                offered.setdefault(finding.path, set()).add(finding.fix)
        if not offered:
            break
        for path, fixes in offered.items():
            data = fixed.get(path) or original.setdefault(path, tree.read(path))
            apart: list[Fix] = []
            for fix in sorted(fixes):
                if not apart or apart[-1].end < fix.start:
                    apart.append(fix)
            fixed[path], count = replace_spans(data, apart), count + len(apart)
    return Plan(vault.root, [Edit(path, original[path], data) for path, data in sorted(fixed.items())]), count
