"""`fedmem rename`: giving a project, client or domain a new name, in one commit.

The files are edited where they are, then the folders move, then the commit is made, and last the connections follow.
"""

import os
from collections import Counter
from typing import NamedTuple

from fedmem.actor import Actor
from fedmem.errors import FedmemError, Refusal
from fedmem.git import history
from fedmem.lifecycle import machine
from fedmem.lifecycle.files import content
from fedmem.lifecycle.readiness import require_only_own_changes
from fedmem.lifecycle.renamed_files import renamed_files
from fedmem.lifecycle.renaming import Renaming, past_renamings
from fedmem.lint.baseline import render_baseline, without_baselined
from fedmem.lint.engine import lint_tree
from fedmem.policy.commit import commit_paths
from fedmem.policy.messages import refusal
from fedmem.review.journal import require_idle
from fedmem.scaffold import template
from fedmem.scan.sanitize import require_safe
from fedmem.vault import layout
from fedmem.vault.layout import name_key
from fedmem.vault.plan import Plan
from fedmem.vault.scope import ScopeIndex
from fedmem.vault.snapshot import Overlay, Snapshot
from fedmem.vault.vault import Vault


class Rename(NamedTuple):
    """All that a renaming still has to do."""

    renaming: Renaming
    edits: Plan  # It is applied before the moves.
    moves: dict[str, str]  # the new path of each folder or file
    to_commit: list[str]
    repositories: list[str]  # the folders of the connections that follow


def rename(vault: Vault, actor: Actor, kind: str, old: str, new: str, *, dry_run: bool) -> Rename:
    """Rename a project, client or domain, and return what that took."""
    with vault.lock():
        require_idle(vault)
        planned = _plan(vault, _checked_renaming(vault, kind, old, new))
        if dry_run:
            return planned
        planned.edits.apply()
        for source, target in planned.moves.items():
            os.rename(vault.root / source, vault.root / target)
        if planned.to_commit:
            # `_plan` has linted the result. An error that the vault already had must not strand it half renamed.
            commit_paths(vault, actor, planned.to_commit, planned.renaming.message, check=None)
        if kind == "project":
            machine.follow_project(vault, planned.renaming.old, planned.renaming.new)
    return planned


def _checked_renaming(vault: Vault, kind: str, old: str, new: str) -> Renaming:
    if kind not in layout.MEMBER_FOLDERS:
        raise FedmemError(f"a {kind} cannot be renamed", "Name a project, a client or a domain.")
    require_safe(new)
    new = template.folder_name(new)

    on_disk = ScopeIndex.from_disk(vault.root, vault.config)
    committed = ScopeIndex.from_snapshot(vault.commit(), vault.config)
    for scope_index in (on_disk, committed):
        if name_key(old) != name_key(new) and scope_index.has(kind, old) and scope_index.has(kind, new):
            raise Refusal(f"the {kind} `{scope_index.folder_name(kind, new)}` already exists", "Choose another name.")
    if committed.has(kind, old):
        return Renaming(kind, committed.folder_name(kind, old), new)
    if not on_disk.has(kind, old) and committed.has(kind, new):
        for past in past_renamings(history.read_commits(vault.git, "HEAD")):
            if past.kind == kind and past.is_old(old) and name_key(past.new) == name_key(new):
                return past  # It is committed, and only this machine's connections may be left.
    return Renaming(kind, on_disk.folder_name(kind, old), new)


def _plan(vault: Vault, renaming: Renaming) -> Rename:
    head = vault.commit()
    tree = vault.working_tree()
    committed = renamed_files(head, vault.config_in(head), renaming)
    moving = [path for path in head if renaming.moved(path) != path]
    _keep_lint_clean(vault, head, renaming, committed, moving)

    edits = Plan(vault.root)
    to_commit = []
    modified = []
    for path in dict.fromkeys([*committed, *moving]):
        place = path if path in tree else renaming.moved(path)  # An earlier run may have moved it.
        is_done = path in committed and content(tree, place) == committed[path]
        if is_done or tree.ids.get(place) == head.ids.get(path):
            to_commit += [path, renaming.moved(path)]
            if path in committed:
                edits.write(place if place in tree else path, committed[path])
        elif not layout.in_inbox(path):
            modified.append(path)
    require_only_own_changes(vault, to_commit, modified)

    # What is not committed, such as a waiting suggestion, follows too, and stays uncommitted.
    settled = set(to_commit)
    for path, data in renamed_files(tree, vault.config, renaming).items():
        if path not in settled:
            edits.write(path, data)

    repositories = []
    if renaming.kind == "project":
        repositories = [each.folder for each in machine.connections_of(vault, {name_key(renaming.old)})]
    return Rename(renaming, edits, _moves(vault, renaming), sorted(settled), repositories)


def _moves(vault: Vault, renaming: Renaming) -> dict[str, str]:
    """Return the new path of each folder or file. Folders move whole, with their ignored files and symlinks."""
    moves: dict[str, str] = {}
    for parent in renaming.parents:
        entries = sorted((vault.root / parent).glob("*"), key=os.path.isdir)
        taken = {f"{parent}/{entry.name}" for entry in entries}
        for entry in entries:
            source = f"{parent}/{entry.name}"
            target = renaming.moved(source, is_folder=entry.is_dir())
            if target == source:
                continue
            if target in taken:
                raise Refusal(f"{target} already exists", "Move it away, or choose another name.")
            taken.add(target)
            moves[source] = target
    return moves


def _keep_lint_clean(
    vault: Vault, head: Snapshot, renaming: Renaming, changed: dict[str, bytes], moving: list[str]
) -> None:
    """Add the baseline to `changed` if its rows must follow their files. Refuse if the commit would add an error."""
    if not changed and not moving:
        return
    files: dict[str, bytes | None] = dict.fromkeys(moving)
    for path in {*moving, *changed}:
        files[renaming.moved(path)] = changed.get(path) or content(head, path)
    after = Overlay(head, files)
    found_before = lint_tree(vault, head, baseline=False)
    found_after = lint_tree(vault, after, baseline=False)

    reported = without_baselined(head, found_before)
    known = Counter((renaming.moved(finding.path), finding.rule) for finding in reported)
    accepted = [finding for finding in found_before if finding not in reported]
    accepted_rules = Counter((renaming.moved(finding.path), finding.rule) for finding in accepted)
    still_accepted = []
    errors = []
    for finding in found_after:
        key = (finding.path, finding.rule)
        blocks_commit = finding.rule.startswith("secret/") and finding.path in files
        if accepted_rules[key]:
            accepted_rules[key] -= 1
            still_accepted.append(finding)
        elif known[key] and not blocks_commit:
            known[key] -= 1
        elif finding.severity == "error":
            errors.append(finding)
    if errors:
        raise refusal("nothing was renamed, since the vault would have errors", errors)

    if without_baselined(after, still_accepted):
        changed[layout.BASELINE] = render_baseline(after, still_accepted)
