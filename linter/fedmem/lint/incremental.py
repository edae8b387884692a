"""Deciding which files must be checked again after a change, and whether the vault checks must run."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from fedmem.git import trees
from fedmem.lint.facts import Facts, unpack_facts
from fedmem.lint.suppress import OBSIDIAN_TEMPLATE_SETTINGS
from fedmem.lint.view import FACTS_CACHE, View
from fedmem.vault import layout
from fedmem.vault.links import link_name
from fedmem.vault.scope import is_client_file
from fedmem.vault.trust import SERVED, trust


def edits_affect_no_other_file(view: View, old_ids: Mapping[str, str]) -> bool:
    """Return whether some edits are certain to leave the findings of all other files as they were.

    `old_ids` maps each edited file to its earlier content id. If that version is no longer cached, the answer is no.
    """
    old_rows = view.vault.cache.lookup(FACTS_CACHE, old_ids)  # Computing the new facts overwrites these.
    new_facts = view.facts_of(old_ids)
    for path in old_ids:
        if path not in old_rows or path not in new_facts:
            return False
        before = unpack_facts(old_rows[path])
        after = new_facts[path]
        if not _is_prose_edit(path, before, after):
            return False
        if before.anchors != after.anchors:  # Another note may link to one of its headings.
            return False
    return True


def is_contained(view: View, change: trees.Change, before: Facts | None) -> bool:
    """Return whether the vault checks can be skipped for a change.

    They can if it edits prose, adds a suggestion, or adds an ordinary note that is served and belongs to no client.
    `before` is the facts of the file's earlier version, if the change is an edit.
    """
    path = change.path
    after = view.facts(path)
    if before is not None:
        return _is_prose_edit(path, before, after)
    is_new_file = change.old_mode == trees.ABSENT and change.new_mode == trees.PLAIN
    if not is_new_file or after.allows:
        return False
    if layout.in_inbox(path):
        return True
    return layout.is_ordinary(path) and trust(view.header(path)) in SERVED and not view.ownership(path).clients


def _is_prose_edit(path: str, before: Facts, after: Facts) -> bool:
    """Return whether an edit changes nothing that a vault check reads."""
    if before.allows or after.allows:
        return False
    return layout.is_ordinary(path) and _has_same_header(before, after)


def _has_same_header(before: Facts, after: Facts) -> bool:
    return before.fields == after.fields and before.parsed_ok == after.parsed_ok


def affected_files(view: View, changes: Sequence[trees.Change], old_facts: Mapping[str, Facts]) -> set[str]:
    """Return the files in which the changes may cause a new finding. Most are notes that link to a changed file."""
    if _affects_every_file(view, changes):
        return set(view.snapshot)

    affected: set[str] = set()
    names = set()  # the names, as `link_name` gives them, whose links must be checked again
    for change in changes:
        if _affects_links(view, change, old_facts.get(change.path)):
            names.add(link_name(change.path))

    removed = [change.path for change in changes if change.new_mode == trees.ABSENT]
    for folder in _parent_folders(removed):
        if not view.snapshot.under(folder):  # The folder went with its last file.
            names.add(link_name(folder))
    if any(path.startswith(layout.PACKS) for path in removed):
        affected.update(view.of_kind("project"))  # A PROJECT.md may name the pack.

    if names:
        affected.update(_files_linking_to(view, names))
    return affected


def _parent_folders(paths: Sequence[str]) -> set[str]:
    folders: set[str] = set()
    for path in paths:
        folders.update(map(str, PurePosixPath(path).parents))
    return folders - {"."}


def _files_linking_to(view: View, names: set[str]) -> set[str]:
    sources_by_target: dict[str, list[str]] = {}
    for path, facts in view.all_facts.items():
        for target, _, _, _, _ in (*facts.links, *facts.commented_links):
            sources_by_target.setdefault(target, []).append(path)

    found = set()
    for target, sources in sources_by_target.items():
        if link_name(target.rstrip("/")) in names:
            found.update(sources)
    return found


def _affects_every_file(view: View, changes: Sequence[trees.Change]) -> bool:
    """Return whether changes touch settings, schemas, a PROJECT.md or a CONTEXT.md, or add or remove a member folder.

    A member folder is the folder of one project, client or domain.
    """
    settings_files = {layout.CONFIG, layout.BASELINE, OBSIDIAN_TEMPLATE_SETTINGS, *view.config.lint.schemas.values()}
    member_folders = set()
    for change in changes:
        if change.path in settings_files or layout.is_project_file(change.path) or is_client_file(change.path):
            return True
        for parent in layout.MEMBER_FOLDERS.values():
            member = layout.member_of(change.path, parent)
            if member:
                member_folders.add(f"{parent}/{member}")

    # A folder that holds nothing but added files is new. One that holds nothing at all is gone.
    added = {change.path for change in changes if change.old_mode == trees.ABSENT}
    return any(added.issuperset(view.snapshot.under(folder)) for folder in member_folders)


def _affects_links(view: View, change: trees.Change, before: Facts | None) -> bool:
    """Return whether a change can cause a finding at a link that uses the changed file's name."""
    path = change.path
    same_name = [other for other in view.resolver.by_name.get(link_name(path), ()) if other != path]
    if path.startswith((f"{layout.INBOX}/", f"{layout.ARCHIVED_INBOX}/")):
        # Notes do not link to suggestions, but a suggestion may have the same name as a note.
        return any(not other.startswith((layout.INBOX, layout.ARCHIVE)) for other in same_name)
    if change.old_mode == trees.ABSENT:
        # A new file may take over the links to another of its name, or make a broken link lead to a client's note.
        return bool(same_name or view.ownership(path).clients)
    if before is None or change.new_mode == trees.ABSENT:
        return True
    after = view.facts(path)
    lost_anchors = set(before.anchors) - set(after.anchors)
    return bool(lost_anchors) or not _has_same_header(before, after)
