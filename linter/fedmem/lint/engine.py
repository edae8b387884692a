"""Running the rules on a whole snapshot, or on what is about to be committed.

The rules are imported only when they must run, which they need not in a vault that has not changed.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING

from fedmem.git import trees
from fedmem.lint import suppress
from fedmem.lint.model import Finding, Fix, in_order, names_rule
from fedmem.lint.suppress import is_binding
from fedmem.markdown.edits import replace_spans
from fedmem.vault import layout
from fedmem.vault.cache import digest
from fedmem.vault.plan import Edit, Plan
from fedmem.vault.snapshot import Overlay, Snapshot, Stored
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


def lint_changes(
    vault: Vault, base: str, changes: Sequence[trees.Change], env: Mapping[str, str] | None = None
) -> list[Finding]:
    """Return the findings in the staged files, and the new findings that the changes cause in other files.

    `changes` is what the index changes from the commit or tree `base`. `env` may name another index.
    """
    from fedmem.lint import incremental

    if not changes:
        return []
    changed = {change.path for change in changes}
    edited = {change.path: change.old_id for change in changes if change.old_mode == change.new_mode == trees.PLAIN}
    view = view_of(vault, vault.index(env=env), changed)
    before = view.with_snapshot(Stored(vault.git, trees.Listing(edited, {}))).facts_of(edited)
    view.facts_of(changed)
    view.focus = changed | incremental.reached(view, list(changes), before)
    contained = view.focus == changed and all(
        incremental.is_contained(view, change, before.get(change.path)) for change in changes
    )
    found = _run(view, structure=not contained)
    if elsewhere := {finding.path for finding in found} - changed:
        old: Counter[object] = Counter(finding[:6] for finding in _run(view_of(vault, vault.commit(base), elsewhere)))
        found = [finding for finding in found if finding.path in changed or _is_new(finding, old)]
    return found


def selected(findings: list[Finding], select: Collection[str], ignore: Collection[str]) -> list[Finding]:
    """The findings that `--select` and `--ignore` leave. The write policy's always stay."""
    rules = {finding.rule for finding in findings}
    chosen = {rule for rule in rules if (not select or names_rule(select, rule)) and not names_rule(ignore, rule)}
    return [finding for finding in findings if finding.rule in chosen or finding.rule.startswith("policy/")]


def _run(view: View, baseline: bool = True, *, structure: bool = True) -> list[Finding]:
    from fedmem.lint.catalog import NOTE_CHECKS, STRUCTURE_CHECKS
    from fedmem.lint.suppress import decide

    observed = [Finding.unpacked(row) for facts in view.focused.values() for row in facts.findings]
    for check in NOTE_CHECKS + STRUCTURE_CHECKS if structure else NOTE_CHECKS:
        observed += check(view)
    return decide(view, observed, baseline=baseline)


def _after_edits(view: View, old_ids: Mapping[str, str], old: list[Finding], baseline: bool) -> list[Finding] | None:
    """The last run's findings brought up to date, if no edit since can have changed another file's."""
    from fedmem.lint.incremental import is_prose_edit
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


_MAX_PASSES = 20  # one fix can uncover another: YAML shows its syntax errors one at a time


def plan_fixes(vault: Vault, lint: Callable[[Snapshot], list[Finding]]) -> tuple[Plan, int]:
    """The edits after which `lint` offers no more fixes, and how many findings they mend."""
    tree = vault.working_tree()
    original: dict[str, bytes] = {}
    fixed: dict[str, bytes] = {}
    count = 0
    for _ in range(_MAX_PASSES):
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


def write_baseline(vault: Vault) -> int:
    """Accept the working tree's findings, and return how many. Binding ones are never accepted."""
    tree = vault.working_tree()
    findings = [finding for finding in lint_tree(vault, tree, baseline=False) if not is_binding(finding)]
    plan = Plan(vault.root)
    plan.write(layout.BASELINE, suppress.render_baseline(tree, findings))
    plan.apply()
    return len(findings)
