"""Running the rules on a whole snapshot, or on what is about to be committed.

The rules are imported only when they must run, which they need not in a vault that has not changed.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING

from fedmem.git import trees
from fedmem.lint.model import Finding, in_order, names_rule
from fedmem.vault.cache import digest
from fedmem.vault.snapshot import Snapshot, Stored
from fedmem.vault.vault import Vault

if TYPE_CHECKING:
    from fedmem.lint.view import View


def view_of(vault: Vault, snapshot: Snapshot, focus: Collection[str] | None = None) -> View:
    from fedmem.lint.inspection import inspect
    from fedmem.lint.view import View

    return View(vault, snapshot, inspect, focus)


def lint_tree(
    vault: Vault, snapshot: Snapshot | None = None, paths: Sequence[str] = (), *, baseline: bool = True
) -> list[Finding]:
    """The findings in the working tree, or in another snapshot. `paths` narrows them to some files and folders."""
    tree = snapshot or vault.working_tree()
    if paths:
        folders = tuple(f"{path}/" for path in paths)
        focus = {path for path in tree if path.startswith(folders)}.union(paths)
        return [each for each in _run(view_of(vault, tree, focus), baseline) if each.path in focus]

    # Findings are a function of the files, their history and the day.
    head = vault.repository and vault.repository.resolve("HEAD")
    key = {"": digest("\0".join([*tree, repr((tree.modes, head, date.today(), baseline))]))}
    ids = " ".join(tree.ids.values())
    findings = None
    if last := vault.cache.known("findings", key).get(""):
        findings = list(map(Finding.unpacked, last[1]))
        if last[0] == ids:
            return findings
        edited = {
            path: old for (path, new), old in zip(tree.ids.items(), last[0].split(" "), strict=True) if old != new
        }
        findings = _after_edits(view_of(vault, tree, edited), edited, findings, baseline)
    if findings is None:
        findings = _run(view_of(vault, tree), baseline)
        vault.cache.keep_only("facts", tree)
    vault.cache.keep("findings", key, {"": (ids, [finding.packed() for finding in findings])})
    return findings


def lint_staged(vault: Vault, env: Mapping[str, str] | None = None) -> list[Finding]:
    """The findings in the staged files, and those that the change causes elsewhere. `env` may name another index."""
    from fedmem.lint import reach
    from fedmem.lint.rules import policy

    base = policy.staged_base(vault)
    changes = trees.staged_changes(vault.git, base, vault.prefix, env)
    refused = list(policy.check_staged(vault, base, changes))
    if not changes:
        return refused
    changed = {change.path for change in changes}
    edited = {each.path: each.old_id for each in changes if each.old_mode == each.new_mode == trees.PLAIN}
    view = view_of(vault, vault.index(env=env), changed)
    before = view.with_snapshot(Stored(vault.git, trees.Listing(edited, {}))).facts_of(edited)
    view.facts_of(changed)
    view.focus = changed | reach.reached(view, changes, before)
    contained = view.focus == changed and all(reach.is_contained(view, each, before.get(each.path)) for each in changes)
    found = _run(view, structure=not contained)
    if elsewhere := {finding.path for finding in found} - changed:
        old: Counter[object] = Counter(finding[:6] for finding in _run(view_of(vault, vault.commit(base), elsewhere)))
        found = [finding for finding in found if finding.path in changed or _is_new(finding, old)]
    return in_order(refused + found)


def selected(findings: list[Finding], select: Collection[str], ignore: Collection[str]) -> list[Finding]:
    """The findings that `--select` and `--ignore` leave. The write policy's always stay."""
    rules = {finding.rule for finding in findings}
    chosen = {rule for rule in rules if (not select or names_rule(select, rule)) and not names_rule(ignore, rule)}
    return [finding for finding in findings if finding.rule in chosen or finding.rule.startswith("policy/")]


def _run(view: View, baseline: bool = True, *, structure: bool = True) -> list[Finding]:
    from fedmem.lint.catalog import NOTE_CHECKS, STRUCTURE_CHECKS
    from fedmem.lint.verdict import decide

    observed = [Finding.unpacked(row) for facts in view.focused.values() for row in facts.findings]
    for check in NOTE_CHECKS + STRUCTURE_CHECKS if structure else NOTE_CHECKS:
        observed += check(view)
    return decide(view, observed, baseline=baseline)


def _after_edits(view: View, old_ids: Mapping[str, str], old: list[Finding], baseline: bool) -> list[Finding] | None:
    """The last run's findings brought up to date, if no edit since can have changed another file's."""
    from fedmem.lint.reach import is_prose_edit
    from fedmem.lint.view import Facts

    before = {path: Facts(*row) for path, row in view.vault.cache.known("facts", old_ids).items()}
    after = view.focused
    if not before.keys() == after.keys() == old_ids.keys():
        return None
    if not all(
        is_prose_edit(path, before[path], now) and before[path].anchors == now.anchors for path, now in after.items()
    ):
        return None
    kept = [each for each in old if each.path not in after]
    return in_order(kept + [each for each in _run(view, baseline, structure=False) if each.path in after])


def _is_new(finding: Finding, old: Counter[object]) -> bool:
    """Findings are told apart by rule, severity, place and message."""
    old[finding[:6]] -= 1
    return old[finding[:6]] < 0
