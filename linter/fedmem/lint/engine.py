"""Running the rules on a whole snapshot, or on what is about to be committed."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date

from fedmem.git import trees
from fedmem.lint.model import Finding, names_rule
from fedmem.lint.view import View
from fedmem.vault import layout
from fedmem.vault.cache import digest
from fedmem.vault.links import link_name
from fedmem.vault.snapshot import Snapshot
from fedmem.vault.vault import Vault


def view_of(vault: Vault, snapshot: Snapshot, focus: Collection[str] | None = None) -> View:
    from fedmem.lint.inspection import inspect

    return View(vault, snapshot, inspect, focus)


def lint_tree(
    vault: Vault, snapshot: Snapshot | None = None, paths: Sequence[str] = (), *, baseline: bool = True
) -> list[Finding]:
    """The findings in the working tree, or in another snapshot. `paths` narrows them to some files and folders."""
    tree = snapshot or vault.working_tree()
    if paths:
        folders = tuple(f"{path}/" for path in paths)
        focus = {path for path in tree if path.startswith(folders)}.union(paths)
        return [each for each in _run(view_of(vault, tree, focus), baseline=baseline) if each.path in focus]

    def whole() -> list[object]:
        packed: list[object] = [finding.packed() for finding in _run(view_of(vault, tree), baseline=baseline)]
        vault.cache.keep_only("facts", tree)
        return packed

    # Rules are functions of the files, their history and the day.
    head = vault.repository and vault.repository.resolve("HEAD")
    key = digest(("\0".join(tree.ids), "".join(tree.ids.values()), tree.modes, head, date.today(), baseline))
    return list(map(Finding.unpacked, vault.cache.memo("findings", key, whole)))


def lint_staged(vault: Vault, env: Mapping[str, str] | None = None) -> list[Finding]:
    """The findings in the staged files, and those that the change causes elsewhere. `env` may name another index."""
    from fedmem.lint.rules import policy
    from fedmem.lint.verdict import in_order

    base = policy.staged_base(vault)
    changes = trees.staged_changes(vault.git, base, vault.prefix, env)
    refused = list(policy.check_staged(vault, base, changes))
    if not changes:
        return refused
    changed = {change.path for change in changes}
    view = view_of(vault, vault.index(env=env), changed)
    view.focus = changed | _reached(view, changes)
    found = _run(view)
    if elsewhere := {finding.path for finding in found} - changed:
        old = Counter(map(_identity, _run(view_of(vault, vault.commit(base), elsewhere))))
        found = [finding for finding in found if finding.path in changed or _is_new(finding, old)]
    return in_order(refused + found)


def selected(findings: list[Finding], select: Collection[str], ignore: Collection[str]) -> list[Finding]:
    """The findings that `--select` and `--ignore` leave. The write policy's always stay."""
    rules = {finding.rule for finding in findings}
    chosen = {rule for rule in rules if (not select or names_rule(select, rule)) and not names_rule(ignore, rule)}
    return [finding for finding in findings if finding.rule in chosen or finding.rule.startswith("policy/")]


def _run(view: View, *, baseline: bool = True) -> list[Finding]:
    from fedmem.lint.catalog import VAULT_CHECKS
    from fedmem.lint.verdict import decide

    observed = [Finding.unpacked(row) for facts in view.focused.values() for row in facts.findings]
    for check in VAULT_CHECKS:
        observed += check(view)
    return decide(view, observed, baseline=baseline)


def _identity(finding: Finding) -> tuple[object, ...]:
    return finding.rule, finding.severity, finding.path, finding.line, finding.column, finding.message


def _is_new(finding: Finding, old: Counter[tuple[object, ...]]) -> bool:
    old[_identity(finding)] -= 1
    return old[_identity(finding)] < 0


def _reached(view: View, changes: list[trees.Change]) -> set[str]:
    """The untouched files whose findings the change may alter: in the main, those that link to a changed one."""
    if _changes_everything(view, changes):
        return set(view.snapshot)
    edited = [change.path for change in changes if trees.ABSENT not in (change.old_mode, change.new_mode)]
    before = view_of(view.vault, _old_versions(view, changes)).facts_of(edited) if edited else {}
    view.facts_of(change.path for change in changes)
    names = {
        link_name(change.path)
        for change in changes
        if (
            _may_capture_links(view, change.path)
            if change.old_mode == trees.ABSENT
            else change.path not in before
            or not {*before[change.path].anchors} <= {*view.facts(change.path).anchors}
            or before[change.path].fields != view.facts(change.path).fields
        )
    }
    if not names:
        return set()
    everything = view.facts_of(view.snapshot).items()
    return {path for path, facts in everything if any(link_name(link[0]) in names for link in facts.links)}


def _changes_everything(view: View, changes: Iterable[trees.Change]) -> bool:
    """Settings, schemas, a project's client and the set of domains, projects and clients bear on every note."""
    everywhere = {layout.CONFIG, layout.BASELINE, ".obsidian/templates.json", *view.config["lint"]["schemas"].values()}
    for change in changes:
        if change.path in everywhere or layout.kind_of(change.path) == "project":
            return True
        member = "/".join(change.path.split("/")[:2])
        gone = change.new_mode == trees.ABSENT and member not in view.snapshot.folders
        if gone and member.startswith((layout.PROJECTS, layout.DOMAINS, layout.CLIENTS)):
            return True
    return False


def _old_versions(view: View, changes: list[trees.Change]) -> Snapshot:
    from fedmem.vault.snapshot import Stored

    plain = (trees.PLAIN, trees.EXECUTABLE)
    ids = {change.path: change.old_id for change in changes if change.old_mode in plain}
    return Stored(view.vault.git, trees.Listing(ids, {}))


def _may_capture_links(view: View, path: str) -> bool:
    """A new file takes links from another of its name, or gives a dangling link a client's note to point at."""
    if layout.in_inbox(path) and len(view.resolver.by_name[link_name(path)]) == 1:
        return False
    return len(view.resolver.by_name[link_name(path)]) > 1 or bool(view.owners.place(view.header(path)).clients)
