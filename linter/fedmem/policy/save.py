"""`fedmem save`: show a person their uncommitted edits and unvouched commits, and vouch for exactly those."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from fedmem import limits
from fedmem.actor import Actor
from fedmem.errors import Refusal, TooLarge
from fedmem.git import commits, history, remotes, trees
from fedmem.git.trees import Change
from fedmem.output import plural
from fedmem.policy.audit import audit
from fedmem.policy.commit import FileErrors, commit_paths, require_no_errors
from fedmem.policy.messages import describe_change
from fedmem.policy.ratify import ratify, undo_unless_signed
from fedmem.policy.staged import Staged
from fedmem.policy.unsaved import unsaved_paths, without_personal
from fedmem.policy.vouched import unvouched
from fedmem.vault import layout
from fedmem.vault.plan import Edit, Plan
from fedmem.vault.scope import is_client_file
from fedmem.vault.snapshot import Snapshot, WorkingTree
from fedmem.vault.vault import Vault

_MODE_REMARKS = {trees.EXECUTABLE: " (an executable)", trees.SYMLINK: " (a link)"}


class Unsaved(NamedTuple):
    """What waits for a person to vouch for it."""

    changes: list[Change]  # how the files on disk differ from HEAD
    commits: list[str]  # parents first


class Saved(NamedTuple):
    """What was vouched for. The field names are the keys in the JSON output."""

    paths: list[str]
    ratified: list[str]
    commit: str | None  # the last commit that was made, or None if nothing waited

    @property
    def summary(self) -> str:
        """A phrase that says what was done. It is empty if nothing was."""
        done = []
        if self.paths:
            done.append(f"saved {plural(len(self.paths), 'edit')}")
        if self.ratified:
            done.append(f"vouched for {plural(len(self.ratified), 'commit')}")
        return " and ".join(done)


def find_unsaved(vault: Vault, *, personal: bool = True) -> Unsaved:
    """Return what waits. Without `personal`, the edits of personal files are left out."""
    head = vault.git.resolve("HEAD")
    if head is None:
        raise Refusal("the vault has no commit yet", "Run `fedmem init .` in it.")
    paths = unsaved_paths(vault)
    if not personal:
        paths = without_personal(vault, paths)
    return Unsaved(_changes(vault, head, paths), _commits_to_ratify(vault, head))


def _changes(vault: Vault, head: str, paths: Sequence[str]) -> list[Change]:
    """Return what committing these paths would change. No content is stored, since none has been scanned."""
    if not paths:
        return []
    with commits.temporary_index(vault.git, head) as env:
        commits.stage(vault.git, [vault.prefix + path for path in _deletions_first(vault, paths)], env, store=False)
        return trees.staged_changes(vault.git, head, vault.prefix, env)


def _deletions_first(vault: Vault, paths: Sequence[str]) -> list[str]:
    """Git cannot add a file while its index has a folder of that name, nor the other way round."""
    return sorted(paths, key=lambda path: os.path.isfile(vault.root / path) or os.path.islink(vault.root / path))


def _commits_to_ratify(vault: Vault, head: str) -> list[str]:
    """Return the commits that are withheld from agents, and those that stop a sync as of the last fetch."""
    withheld = unvouched(vault)
    waiting = list(withheld.commits) if withheld else []
    upstream = remotes.current_upstream(vault.git)
    theirs = vault.git.resolve(upstream.tracking_ref) if upstream else None
    bases = history.merge_bases(vault.git, head, theirs) if theirs and theirs != head else []
    if bases:
        exchanged = history.read_commits(vault.git, f"{head}..{theirs}")
        exchanged += history.read_commits(vault.git, f"{theirs}..{head}")
        result = audit(vault.git, vault.prefix, vault.cache, bases[0], exchanged)
        waiting += [finding.commit for finding in result.findings if finding.commit]
    return list(dict.fromkeys(waiting))


def _describe(vault: Vault, unsaved: Unsaved) -> str:
    """Return each commit and each edit in full, and then a list of the edited files."""
    parts = [history.show(vault.git, commit, patch=True) for commit in unsaved.commits]
    before = vault.commit()
    after = WorkingTree(vault.root, [change.path for change in unsaved.changes])
    lines = []
    for change in unsaved.changes:
        line = f"  {describe_change(change)} {change.path}"
        if change.new_mode != change.old_mode:
            line += _MODE_REMARKS.get(change.new_mode, "")
        diff = _diff(vault, change.path, before, after)
        if diff is None:
            line += " (not shown, since it is not text or is too large)"
        else:
            parts.append(diff.rstrip("\n"))
        lines.append(line)
    if lines:
        parts.append("\n".join(["Not committed yet:", *lines]))
    return "\n\n".join(part for part in parts if part)


def _diff(vault: Vault, path: str, before: Snapshot, after: Snapshot) -> str | None:
    """Return a file's changes, or None if they cannot be shown. A NUL byte does not hide those of a note."""
    try:
        old = before.read(path) if path in before else None
        new = after.read(path) if path in after else None
    except TooLarge:
        return None
    for data in (old or b"", new or b""):
        if not layout.is_note(path) and (b"\0" in data or len(data) > limits.MAX_NOTE_BYTES):
            return None
    return Plan(vault.root, [Edit(path, old, new)]).diff()


def save(vault: Vault, actor: Actor, confirm: Callable[[str], None]) -> Saved:
    """Show what waits to `confirm`, which raises to cancel, and then vouch for it."""
    commits.require_ready(vault.git)
    unsaved = find_unsaved(vault)
    if not any(unsaved):
        return Saved([], [], None)
    confirm(_describe(vault, unsaved))
    saved = _vouch_for(vault, actor, unsaved)

    # Placing or moving a personal file brings up the commits to it that needed no stamp at the time.
    withheld = unvouched(vault)
    if withheld is None:
        return saved
    exposed = Unsaved([], withheld.commits)
    confirm(f"Those edits are saved. These earlier commits now need your approval too.\n\n{_describe(vault, exposed)}")
    return Saved(saved.paths, saved.ratified + exposed.commits, _vouch_for(vault, actor, exposed).commit)


def _vouch_for(vault: Vault, actor: Actor, unsaved: Unsaved) -> Saved:
    """Commit the edits and ratify the commits. If some edits have errors, save the others and then raise Refusal."""
    with vault.lock():
        commit, held = _commit_edits(vault, actor, unsaved.changes)
        ratified = unsaved.commits
        # An edit that was held back may be the one that corrects an unvouched commit.
        withheld = unvouched(vault) if held else None
        if withheld and not withheld.paths.keys().isdisjoint(held):
            ratified = []
        if ratified:
            commit = ratify(vault, actor, ratified)

    saved = Saved([change.path for change in unsaved.changes if change.path not in held], ratified, commit)
    if held:
        raise _held_back(saved, held)
    return saved


def _commit_edits(vault: Vault, actor: Actor, changes: list[Change]) -> tuple[str | None, dict[str, str]]:
    """Return the commit that was made, if any, and the files that were held back, each with the reason."""
    held: dict[str, str] = {}
    while changes:
        paths = _deletions_first(vault, [change.path for change in changes])
        message = f"Save {plural(len(paths), 'edit')}"
        try:
            commit = commit_paths(vault, actor, paths, message, check=partial(_check, changes), allow_empty=True)
        except FileErrors as error:
            held.update(_edits_to_hold(changes, error))
            if any(_decides_scope(path) for path in held):
                raise
            changes = [change for change in changes if change.path not in held]
        else:
            assert commit is not None
            undo_unless_signed(vault, commit)
            return commit, held
    return None, held


def _check(shown: list[Change], vault: Vault, actor: Actor, staged: Staged) -> None:
    if staged.changes != shown:
        raise Refusal("nothing was saved, since a file changed after it was shown", "Run `fedmem save` again.")
    require_no_errors(vault, actor, staged)


def _edits_to_hold(changes: list[Change], error: FileErrors) -> dict[str, str]:
    """Return which edits to leave out of the next attempt, each with the reason."""
    paths = {change.path for change in changes}
    added = {change.path for change in changes if change.old_mode == trees.ABSENT}
    deleted = {change.path for change in changes if change.new_mode == trees.ABSENT}

    held = error.by_file(paths)
    if not held:
        # The errors are in files that were not edited. The usual cause is a link to a file that was deleted.
        return error.blame(deleted or paths)
    if not added.isdisjoint(held):
        saved_ids = {change.new_id for change in changes if change.path in added and change.path not in held}
        for change in changes:
            if change.path in deleted and change.old_id not in saved_ids:
                held.setdefault(change.path, "it may have been moved to a new file that was not saved")
    return held


def _decides_scope(path: str) -> bool:
    """Return whether this file says who may see other notes. Saving those without it could serve them too widely."""
    return path == layout.CONFIG or layout.is_project_file(path) or is_client_file(path)


def _held_back(saved: Saved, held: dict[str, str]) -> Refusal:
    lines = [f"  {path}: {reason}" for path, reason in sorted(held.items())]
    lines.append("Fix them, and run `fedmem save` again. `fedmem lint` shows each error with its remedy.")
    if saved.summary:
        return Refusal(f"{saved.summary}, but these files were not saved:", "\n".join(lines))
    return Refusal("these files were not saved:", "\n".join(lines))
