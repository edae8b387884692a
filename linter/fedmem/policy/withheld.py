"""Following unvouched changes through later commits, to find the last version of each file that people vouched for."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from fedmem.access import write_deny_reason
from fedmem.git import trees
from fedmem.git.history import Commit
from fedmem.git.trees import Change
from fedmem.policy.judge import Violation
from fedmem.vault.vault import Vault

_REVERTS = r"This reverts commit ([0-9a-f]{40,64})"  # `git revert` writes this.


class Version(NamedTuple):
    """One version of a file."""

    mode: str
    id: str


NO_FILE = Version(trees.ABSENT, "")


class WithheldFile(NamedTuple):
    """A file whose content rests on commits that no person vouched for."""

    served: Version  # what agents get in its place
    commits: tuple[str, ...]


Withheld = dict[str, WithheldFile]  # by path


def follow(
    vault: Vault, commits: Sequence[Commit], violations: Mapping[str, Violation], known: Mapping[str, Withheld]
) -> Withheld:
    """Return what is withheld at the last of `commits`, which list parents first.

    `known` has what is withheld at earlier commits. Nothing is withheld at any that it leaves out.
    """
    by_commit = dict(known)
    withheld: Withheld = {}
    for commit in commits:
        inherited = [by_commit.get(parent, {}) for parent in commit.parents]
        violation = violations.get(commit.id)
        if len(inherited) > 1:
            withheld = _after_merge(vault, commit, inherited)
        else:
            withheld = inherited[0] if inherited else {}
            if withheld and violation is None:
                withheld = _after_vouched_commit(withheld, commit, commit.within(vault.prefix))
        if violation:
            withheld = _after_violation(vault, withheld, violation)
        by_commit[commit.id] = withheld
    return withheld


def _after_violation(vault: Vault, before: Withheld, violation: Violation) -> Withheld:
    commit = violation.commit
    # A conflict's old side holds git's conflict markers, so the first parent's version is served in its place.
    ours = _versions(vault, commit.parents[0], violation.conflicts) if violation.conflicts else {}
    after = dict(before)
    for change in violation.changes:
        if write_deny_reason(change.path) is None:
            continue  # It is a suggestion, which is never served.
        last_vouched = ours.get(change.path, _version(change.old_mode, change.old_id))
        file = after.pop(change.path, WithheldFile(last_vouched, ()))
        if file.served != _version(change.new_mode, change.new_id):
            after[change.path] = file._replace(commits=(*file.commits, commit.id))
    return after


def _after_vouched_commit(before: Withheld, commit: Commit, changes: Sequence[Change]) -> Withheld:
    """A person who edits or moves a file may not have seen the unvouched lines in it, so it stays withheld.

    It is served again once they delete it, restore it, or revert each unvouched commit.
    """
    reverted = re.findall(_REVERTS, commit.message)
    after = dict(before)
    deleted = {}  # the withheld files that may have been moved, by the id of their content
    for change in changes:
        file = after.pop(change.path, None)
        if file is None:
            continue
        remaining = tuple(commit_id for commit_id in file.commits if commit_id not in reverted)
        if not remaining:
            continue
        if change.new_mode == trees.ABSENT:
            deleted[change.old_id] = file._replace(commits=remaining)
        elif file.served != Version(change.new_mode, change.new_id):
            after[change.path] = file._replace(commits=remaining)

    for change in changes:
        if change.old_mode == trees.ABSENT and change.new_id in deleted:
            after[change.path] = deleted[change.new_id]
    return after


def _after_merge(vault: Vault, commit: Commit, inherited: Sequence[Withheld]) -> Withheld:
    if all(withheld == inherited[0] for withheld in inherited):
        return inherited[0]
    paths = set[str]().union(*inherited)
    merged = _versions(vault, commit.id, paths)
    in_parents = [_versions(vault, parent, paths) for parent in commit.parents]

    after = {}
    for path in sorted(paths):
        vouched_sides = []
        withheld_sides = {}  # by the version that the parent has
        commits: list[str] = []
        for withheld, versions in zip(inherited, in_parents, strict=True):
            if path in withheld:
                withheld_sides[versions[path]] = withheld[path].served
                commits += withheld[path].commits
            else:
                vouched_sides.append(versions[path])
        if merged[path] in vouched_sides and merged[path] != NO_FILE:
            continue
        if merged[path] in withheld_sides:
            served = withheld_sides[merged[path]]  # Only that side changed the file.
        elif merged[path] == NO_FILE:
            continue
        else:
            served = [*vouched_sides, *withheld_sides.values()][0]
        after[path] = WithheldFile(served, tuple(dict.fromkeys(commits)))
    return after


def _versions(vault: Vault, commit: str, paths: Collection[str]) -> dict[str, Version]:
    listing = trees.list_tree(vault.git, commit, vault.prefix)
    versions = dict.fromkeys(paths, NO_FILE)
    for path in listing.ids.keys() & paths:
        versions[path] = Version(listing.modes.get(path, trees.PLAIN), listing.ids[path])
    return versions


def _version(mode: str, content_id: str) -> Version:
    return NO_FILE if mode == trees.ABSENT else Version(mode, content_id)
