"""How far a change reaches: which files must be judged again, and by which checks."""

from collections.abc import Mapping
from pathlib import PurePosixPath

from fedmem.git import trees
from fedmem.lint.view import Facts, View
from fedmem.vault import layout
from fedmem.vault.links import link_name
from fedmem.vault.trust import SERVED, trust


def is_prose_edit(path: str, before: Facts, after: Facts) -> bool:
    """Whether an edit of a file changes nothing that the checks of the vault's structure read."""
    same = (before.fields, before.parsed_ok) == (after.fields, after.parsed_ok)
    return same and layout.is_ordinary(path) and not (before.allows or after.allows)


def is_contained(view: View, change: trees.Change, before: Facts | None) -> bool:
    """Whether only the checks of single notes need to run. Most changes edit prose, or add a note or a suggestion."""
    path, after = change.path, view.facts(change.path)
    if before is not None:
        return is_prose_edit(path, before, after)
    if (change.old_mode, change.new_mode) != (trees.ABSENT, trees.PLAIN) or after.allows:
        return False
    if layout.in_inbox(path):
        return True
    return layout.is_ordinary(path) and trust(view.header(path)) in SERVED and not view.place(path).clients


def reached(view: View, changes: list[trees.Change], before: Mapping[str, Facts]) -> set[str]:
    """The untouched files that a change may give a new finding: in the main, those that link to a changed one."""
    if _changes_everything(view, changes):
        return set(view.snapshot)
    names = {link_name(change.path) for change in changes if _affects_links(view, change, before.get(change.path))}
    removed = [change.path for change in changes if change.new_mode == trees.ABSENT]
    folders = {str(folder) for path in removed for folder in PurePosixPath(path).parents[:-1]}
    names.update(link_name(folder) for folder in folders if not view.snapshot.under(folder))
    projects = set(view.of_kind("project") if any(path.startswith(layout.PACKS) for path in removed) else ())
    if not names:
        return projects
    everything = view.facts_of(view.snapshot)
    targets = {link[0] for facts in everything.values() for link in facts.links}
    targets = {target for target in targets if link_name(target.rstrip("/")) in names}
    return projects | {path for path, facts in everything.items() for link in facts.links if link[0] in targets}


def _changes_everything(view: View, changes: list[trees.Change]) -> bool:
    """Settings, schemas, a project's client and the set of domains, projects and clients bear on every note."""
    everywhere = {layout.CONFIG, layout.BASELINE, ".obsidian/templates.json", *view.config.lint.schemas.values()}
    homes = set()
    for change in changes:
        if change.path in everywhere or layout.kind_of(change.path) == "project":
            return True
        parts = change.path.split("/")
        if len(parts) > 2 and parts[0] in (layout.PROJECTS, layout.DOMAINS, layout.CLIENTS):
            homes.add("/".join(parts[:2]))
    added = {change.path for change in changes if change.old_mode == trees.ABSENT}
    return any(added.issuperset(view.snapshot.under(home)) for home in homes)  # it is new, or it is gone


def _affects_links(view: View, change: trees.Change, before: Facts | None) -> bool:
    path, after = change.path, view.facts(change.path)
    namesakes = [other for other in view.resolver.by_name.get(link_name(path), ()) if other != path]
    if path.startswith((f"{layout.INBOX}/", f"{layout.ARCHIVED_INBOX}/")):  # memory does not link to suggestions
        return any(not other.startswith((layout.INBOX, layout.ARCHIVE)) for other in namesakes)
    if change.old_mode == trees.ABSENT:
        # A new file takes links from another of its name, or gives a dangling link a client's note to point at.
        return bool(namesakes or view.place(path).clients)
    if before is None or change.new_mode == trees.ABSENT:
        return True
    return (before.fields, before.parsed_ok) != (after.fields, after.parsed_ok) or not {*before.anchors} <= {
        *after.anchors
    }
