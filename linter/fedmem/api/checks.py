"""Checking a vault: the linter, the checklist and the health checks."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from fedmem.api.memory import Memory
from fedmem.errors import FedmemError

if TYPE_CHECKING:
    from pathlib import Path

    from fedmem.lint.model import Finding, Rule
    from fedmem.lint.rules.checklist import Result
    from fedmem.status.model import HealthCheck
    from fedmem.vault.plan import Plan


def lint_staged(memory: Memory, *, select: Collection[str] = (), ignore: Collection[str] = ()) -> list[Finding]:
    """Return the findings in what is about to be committed."""
    from fedmem.lint.engine import selected
    from fedmem.policy.staged import lint_staged

    findings = lint_staged(memory.vault, memory.access)
    if "GIT_INDEX_FILE" in os.environ:  # git sets it for its hooks
        with suppress(OSError):
            memory.vault.hook_marker.touch()
    return selected(findings, select, ignore)


def lint_since(
    memory: Memory,
    revision: str,
    default_branch: str | None,
    *,
    select: Collection[str] = (),
    ignore: Collection[str] = (),
) -> list[Finding]:
    """Return the findings in the commits after `revision`, and then those in the working tree."""
    from fedmem.lint.engine import selected
    from fedmem.policy.history import check_range

    memory.access.require_findings(memory.vault.root)
    in_history = selected(check_range(memory.vault, revision, default_branch), select, ignore)
    return in_history + memory.linter((), select, ignore)(None)


def fix_findings(
    memory: Memory, paths: Sequence[str], *, select: Collection[str], ignore: Collection[str], dry_run: bool
) -> tuple[Plan, int]:
    """Apply the safe fixes. Return the edits, and how many findings they fix."""
    from fedmem.lint.engine import plan_fixes

    plan, count = plan_fixes(memory.vault, memory.linter(paths, select, ignore))
    if count and not dry_run:
        memory.access.require_person("change notes with --fix")
        with memory.vault.lock():
            plan.apply()
    return plan, count


def accept_findings(memory: Memory) -> int:
    """Accept today's findings, and return how many there are."""
    from fedmem.lint.engine import write_baseline

    memory.access.require_person("write the baseline")
    return write_baseline(memory.vault)


def lint_rules(names: Iterable[str] = ()) -> list[Rule]:
    """Return the linter's rules with these ids or in these families, or all of them. An unknown name is an error."""
    from fedmem.lint.catalog import RULES
    from fedmem.lint.model import names_rule
    from fedmem.lint.rules.settings import unknown_rule

    names = list(names)
    for name in names:
        if remedy := unknown_rule(name, RULES):
            raise FedmemError(f"there is no rule `{name}`", remedy)
    return [RULES[rule] for rule in sorted(RULES) if not names or names_rule(names, rule)]


def run_checklist(memory: Memory) -> list[Result]:
    """Return the result of each item on the guide's checklist."""
    from fedmem.lint.engine import view_of
    from fedmem.lint.rules.checklist import results

    with memory.screened_errors():
        items = results(view_of(memory.vault, memory.vault.working_tree()))
    return [item._replace(detail=memory.screen(item.detail), remedy=memory.screen(item.remedy)) for item in items]


def check_health(memory: Memory, page: Path | None = None) -> list[HealthCheck]:
    """Return the vault's health checks. With `page`, also write them there as HTML."""
    from fedmem.lint.engine import lint_tree, view_of
    from fedmem.status.checks import run_checks
    from fedmem.vault.plan import write_atomically

    view = view_of(memory.vault, memory.vault.working_tree())
    with memory.screened_errors():
        checks = run_checks(view, lint_tree(memory.vault, view.snapshot))
    if page:
        from fedmem.status.page import render_page

        memory.access.require_person("write the health page, which shows every client")
        write_atomically(page, render_page(view, checks).encode())
    if memory.access.sees_status_details:
        return checks
    shown = []
    for check in checks:
        figures = {name: value for name, value in check.figures.items() if memory.screen(name) == name}
        shown.append(check._replace(summary=memory.screen(check.summary), details=[], figures=figures))
    return shown
