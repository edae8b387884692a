"""The linter's entry points: check a snapshot or a staged change, plan fixes, and write the baseline."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import date

from fedmem.git import trees
from fedmem.lint import incremental
from fedmem.lint.baseline import render_baseline
from fedmem.lint.catalog import NOTE_CHECKS, VAULT_CHECKS
from fedmem.lint.facts import pack_findings, unpack_findings
from fedmem.lint.inspection import inspect
from fedmem.lint.model import Finding, Fix, in_order, names_rule
from fedmem.lint.suppress import apply_suppressions, is_mandatory
from fedmem.lint.view import FACTS_CACHE, MENTIONS_CACHE, View
from fedmem.markdown.edits import replace_spans
from fedmem.vault import layout
from fedmem.vault.cache import digest
from fedmem.vault.plan import Edit, Plan
from fedmem.vault.snapshot import Overlay, Snapshot, Stored
from fedmem.vault.vault import Vault

_FINDINGS_CACHE = "findings"  # the name that the last run's findings are cached under
_MAX_FIX_PASSES = 20  # One fix can uncover another, since YAML reports its syntax errors one at a time.


def view_of(vault: Vault, snapshot: Snapshot, focus: Collection[str] | None = None) -> View:
    """Return a view of a snapshot. `focus` is the set of files whose findings are wanted, or None for all."""
    return View(vault, snapshot, inspect, focus)


def _run_checks(view: View, *, baseline: bool = True, vault_checks: bool = True) -> list[Finding]:
    view.load(view.focus or ())
    findings: list[Finding] = []
    if vault_checks:  # These come first, since they seldom have to wait for the ordinary notes to be inspected.
        for check in VAULT_CHECKS:
            findings += check(view)
    for check in NOTE_CHECKS:
        findings += check(view)
    for facts in view.focused.values():  # The file checks run when a file's facts are computed.
        findings += facts.findings
    return apply_suppressions(view, findings, baseline=baseline)


def selected(findings: list[Finding], select: Collection[str], ignore: Collection[str]) -> list[Finding]:
    """Filter findings by `--select` and `--ignore`. The write policy's findings are always kept."""
    kept_rules = set()
    for rule in {finding.rule for finding in findings}:
        is_selected = not select or names_rule(select, rule)
        if rule.startswith("policy/") or (is_selected and not names_rule(ignore, rule)):
            kept_rules.add(rule)
    return [finding for finding in findings if finding.rule in kept_rules]


# Checking a snapshot


def lint_tree(
    vault: Vault,
    snapshot: Snapshot | None = None,
    paths: Sequence[str] = (),
    *,
    baseline: bool = True,
    meanwhile: Callable[[], object] | None = None,
) -> list[Finding]:
    """Return the findings in a snapshot, by default the working tree. `paths` limits them to some files and folders.

    If every note has to be checked, `meanwhile` is called while other processes parse them.
    """
    tree = snapshot or vault.working_tree()
    if not paths:
        return _lint_everything(vault, tree, baseline, meanwhile)
    folders = tuple(f"{path}/" for path in paths)
    focus = {path for path in tree if path.startswith(folders)}
    focus.update(paths)
    findings = _run_checks(view_of(vault, tree, focus), baseline=baseline)
    return [finding for finding in findings if finding.path in focus]


def _lint_everything(
    vault: Vault, tree: Snapshot, baseline: bool, meanwhile: Callable[[], object] | None
) -> list[Finding]:
    """Return all findings, reusing the last run's if nothing has changed or only prose was edited.

    Both shortcuts must agree with a full run. They are kept because, at 10,000 notes, that takes several times as long.
    """
    # Findings depend on the files' names, modes and contents, on their history, and on the day.
    # All but the contents go into the key, so a cached entry lists the same files in the same order.
    head = vault.repository.resolve("HEAD") if vault.repository else None
    circumstances = repr((tree.modes, head, date.today(), baseline))
    key = {"": digest("\0".join([*tree, circumstances]))}
    content_ids = " ".join(tree.ids.values())

    findings = None
    last_run = vault.cache.lookup(_FINDINGS_CACHE, key).get("")
    if last_run:
        old_content_ids, rows = last_run
        old_findings = unpack_findings(rows)
        if old_content_ids == content_ids:
            return old_findings
        old_ids = dict(zip(tree.ids, old_content_ids.split(" "), strict=True))
        findings = _update_after_prose_edits(vault, tree, old_ids, old_findings, baseline)

    if findings is None:
        view = view_of(vault, tree)
        with view.inspecting_everything():
            if meanwhile:
                meanwhile()
            vault.cache.keep_only(FACTS_CACHE, tree.ids)
            vault.cache.keep_only(MENTIONS_CACHE, tree.ids)
            findings = _run_checks(view, baseline=baseline)
        _free_later(view.all_facts, view.links)
    vault.cache.store(_FINDINGS_CACHE, key, {"": (content_ids, pack_findings(findings))})
    return findings


def _free_later(*values: object) -> None:
    """Leave values to the garbage collector, by putting them in a cycle. A command ends before it frees them."""
    cycle = list(values)
    cycle.append(cycle)


def _update_after_prose_edits(
    vault: Vault, tree: Snapshot, old_ids: Mapping[str, str], old_findings: list[Finding], baseline: bool
) -> list[Finding] | None:
    """Check only the edited files again. Return None if an edit may have changed another file's findings."""
    edited = {path: old_ids[path] for path, new_id in tree.ids.items() if new_id != old_ids[path]}
    view = view_of(vault, tree, edited)
    if not incremental.edits_affect_no_other_file(view, edited):
        return None
    findings = [finding for finding in old_findings if finding.path not in edited]
    for finding in _run_checks(view, baseline=baseline, vault_checks=False):
        if finding.path in edited:
            findings.append(finding)
    return in_order(findings)


# Checking a staged change


def lint_changes(
    vault: Vault, base: str, changes: Sequence[trees.Change], env: Mapping[str, str] | None = None
) -> list[Finding]:
    """Return the findings in the staged files, and the new findings that the changes cause in other files.

    `changes` is how the index differs from the commit or tree `base`. `env` may name another index.
    """
    if not changes:
        return []
    changed = {change.path for change in changes}
    old_ids = {change.path: change.old_id for change in changes if change.old_mode == change.new_mode == trees.PLAIN}
    old_versions = Stored(vault.git, trees.Listing(old_ids, {}))
    old_facts = view_of(vault, old_versions).facts_of(old_ids)

    view = view_of(vault, vault.index(env=env), changed)
    view.load(changed)
    view.focus = changed | incremental.affected_files(view, changes, old_facts)

    # Most commits need no vault checks. Skipping them saves a delay that a person would feel at every commit.
    is_contained = view.focus == changed and all(
        incremental.is_contained(view, change, old_facts.get(change.path)) for change in changes
    )
    findings = _run_checks(view, vault_checks=not is_contained)

    other_files = {finding.path for finding in findings} - changed
    if not other_files:
        return findings
    old_findings = _run_checks(view_of(vault, vault.commit(base), other_files))
    return _without(findings, [finding for finding in old_findings if finding.path in other_files])


def _without(findings: list[Finding], old_findings: list[Finding]) -> list[Finding]:
    """Remove one finding for each old one with the same rule, severity, position and message."""

    def identity(finding: Finding) -> tuple[object, ...]:
        return (finding.rule, finding.severity, finding.path, finding.line, finding.column, finding.message)

    unmatched = Counter(map(identity, old_findings))
    new_findings = []
    for finding in findings:
        if unmatched[identity(finding)] > 0:
            unmatched[identity(finding)] -= 1
        else:
            new_findings.append(finding)
    return new_findings


# `--fix` and `--write-baseline`


def plan_fixes(vault: Vault, lint: Callable[[Snapshot], list[Finding]]) -> tuple[Plan, int]:
    """Apply fixes in memory until `lint` offers no more. Return the edits, and the number of fixes in them."""
    tree = vault.working_tree()
    original: dict[str, bytes] = {}
    fixed: dict[str, bytes] = {}
    count = 0
    for _ in range(_MAX_FIX_PASSES):
        fixes_by_path: dict[str, set[Fix]] = {}
        for finding in lint(Overlay(tree, fixed)):
            if finding.fix:
                fixes_by_path.setdefault(finding.path, set()).add(finding.fix)
        if not fixes_by_path:
            break
        for path, offered in fixes_by_path.items():
            if path not in original:
                original[path] = tree.read(path)
            fixes = _non_overlapping(offered)
            fixed[path] = replace_spans(fixed.get(path, original[path]), fixes)
            count += len(fixes)
    edits = [Edit(path, original[path], fixed[path]) for path in sorted(fixed)]
    return Plan(vault.root, edits), count


def _non_overlapping(fixes: Iterable[Fix]) -> list[Fix]:
    """Return the fixes in order, less any that touches the one before it. The next pass offers that one again."""
    kept: list[Fix] = []
    for fix in sorted(fixes):
        if not kept or kept[-1].end < fix.start:
            kept.append(fix)
    return kept


def write_baseline(vault: Vault) -> int:
    """Accept the working tree's findings, except for the mandatory ones. Return how many were accepted."""
    tree = vault.working_tree()
    findings = [finding for finding in lint_tree(vault, tree, baseline=False) if not is_mandatory(finding)]
    plan = Plan(vault.root)
    plan.write(layout.BASELINE, render_baseline(tree, findings))
    plan.apply()
    return len(findings)
