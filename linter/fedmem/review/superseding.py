"""Finding the notes, decisions, skills and single entries that a suggestion supersedes, and retiring them.

A reference is an id, a name, a link or a path. `PATH#WORDS` names the one entry of a file that has those words.
"""

import re
from contextlib import suppress
from typing import NamedTuple

from fedmem.errors import FedmemError, NeedsChange, Refusal
from fedmem.lint.view import View
from fedmem.markdown.links import link_target
from fedmem.review import entries
from fedmem.review.committed import CommittedVault, from_vault_root, is_memory
from fedmem.vault import core_memory, layout, skills, tool_patterns
from fedmem.vault.decision_records import has_same_readers
from fedmem.vault.decisions import Decisions, plan_supersede
from fedmem.vault.links import has_short_name, link_name
from fedmem.vault.note import Header, Note, set_field
from fedmem.vault.plan import Plan
from fedmem.vault.scope import Ownership, is_client_file
from fedmem.vault.snapshot import Snapshot
from fedmem.vault.suggestions import Suggestion
from fedmem.vault.trust import SERVED, trust

_CHANGE_WHAT_IT_REPLACES = "Name something else for it to replace, or nothing."


class Predecessor(NamedTuple):
    header: Header
    entry: str = ""  # The text of the one entry that is replaced. It is empty if the whole file is.

    @property
    def description(self) -> str:
        return f"“{self.entry}” in {self.header.path}" if self.entry else self.header.path

    @property
    def place(self) -> str | None:
        """Where a successor belongs. A shared skill's folder is only its stage, so it has no such place."""
        path = self.header.path
        if path in core_memory.LIMITS:
            return path
        return None if path.startswith(layout.SKILLS) else path.rpartition("/")[0]


class OtherReaders(NeedsChange):
    """A successor would not be served to the same agents as what it replaces. It would be if it went to `place`."""

    def __init__(self, old: Predecessor) -> None:
        message = f"it cannot supersede {old.header.path}, which belongs to a different project or client"
        if old.place:
            super().__init__("destination", message, f"To replace that one, choose the destination {old.place}.")
        else:
            super().__init__("supersedes", message, _CHANGE_WHAT_IT_REPLACES)
        self.place = old.place


def entry_reference(path: str, text: str) -> str:
    """Return the reference to a text in a file."""
    return f"{path}#{first_paragraph(text)}"


def first_paragraph(text: str) -> str:
    return re.split(r"\n\s*\n", text.strip())[0]


def predecessors(
    committed: CommittedVault, plan: Plan, suggestion: Suggestion, claimed: list[str], chosen: list[str]
) -> list[Predecessor]:
    """Return what a suggestion supersedes, each once. Raises Refusal if any cannot be superseded.

    `claimed` are its own references, and `chosen` are a person's. Once a person has chosen, a stale claim is ignored.
    """
    if not claimed and not chosen:
        return []
    view = committed.after(plan)
    found = [_predecessor(committed, view, suggestion, reference) for reference in chosen]
    chosen_paths = {old.header.path for old in found}
    for reference in claimed:
        if not chosen:
            found.append(_predecessor(committed, view, suggestion, reference))
            continue
        with suppress(Refusal):
            old = _predecessor(committed, view, suggestion, reference)
            if old.header.path not in chosen_paths:
                found.append(old)
    return list({(old.header.path, old.entry): old for old in found}.values())


def _predecessor(committed: CommittedVault, view: View, suggestion: Suggestion, reference: str) -> Predecessor:
    name, words = reference, ""
    if match := re.fullmatch(r"(?is)([^\[#]+\.md)#(.*)", reference):
        name, words = match[1], match[2].strip()
    name = from_vault_root(view.vault, name)
    path = name if name in view.snapshot and is_memory(name) else ""
    path = path or _resolve(view, name, prefer_skill=suggestion.type == "skill")
    if not words and _holds_only_entries(path):
        words = _nearest_entry(committed, view.note(path), suggestion)
    return memory_at(view, path, words)


def memory_at(view: View, path: str, words: str) -> Predecessor:
    """Return the entry of a file that has these words, or the whole file. Raises Refusal if it cannot be retired."""
    if path not in view.snapshot:
        raise Refusal(f"{path} is not a file of this vault", "Change it where it is kept.")
    if not can_be_retired(path) and not _holds_only_entries(path):
        raise NeedsChange("supersedes", f"{path} cannot be superseded by a suggestion", _CHANGE_WHAT_IT_REPLACES)
    header = view.header(path)
    is_decision = layout.kind_of(path) == "decision"
    level = view.decisions.trust_of(header) if is_decision else trust(header)
    if level not in (*SERVED, "pending"):
        raise _no_longer_current(view, path)
    note = view.note(path)
    if not words or is_retired_whole(note):
        return Predecessor(header)
    return Predecessor(header, entries.find_entry(note, words).text)


def _no_longer_current(view: View, path: str) -> Refusal:
    """Return the refusal to supersede a retired memory. It names the one that is now in force in its place."""
    memories = [*view.of_kind("decision"), *view.of_kind("note")]
    graph = Decisions(view.header(memory) for memory in {path, *filter(is_memory, memories)})
    in_force = [other for other in graph.chain(path) if graph.trust(other) in SERVED]
    message = f"{path} is no longer current, so it cannot be superseded"
    if not in_force:
        return Refusal(message, "Leave it out of `supersedes`, or name a memory that `fedmem search` shows.")
    return Refusal(message, f"It was replaced by {in_force[-1]}. Name that one in `supersedes` instead.")


def is_retired_whole(note: Note) -> bool:
    """Return whether replacing what one entry of a note says retires the whole note."""
    if _holds_only_entries(note.path):
        return False
    return layout.kind_of(note.path) != "note" or entries.says_one_thing(note)


def _holds_only_entries(path: str) -> bool:
    """Return whether a file always stays, although its entries can be replaced."""
    return path in core_memory.LIMITS or layout.is_project_file(path) or is_client_file(path)


def _nearest_entry(committed: CommittedVault, note: Note, suggestion: Suggestion) -> str:
    """Return the entry of a file that `propose` and `review --list` show as similar to a suggestion."""
    for neighbour in committed.neighbours.of(suggestion):
        if neighbour.path == note.path:
            return neighbour.text
    remedy = f"Name the entry by some of its words, as in '{note.path}#WORDS'."
    message = f"no entry of {note.path} is like it, and the whole file cannot be superseded"
    raise NeedsChange("supersedes", message, remedy)


def _resolve(view: View, reference: str, *, prefer_skill: bool) -> str:
    """Return the path of the decision, skill or note that a reference names."""
    skill = find_skill(view.snapshot, reference, "published")
    if skill and prefer_skill:
        return skill
    return view.decisions.find(reference) or skill or find_note(view, reference)


def find_note(view: View, reference: str) -> str:
    """Return the one note that a path, file name or link names. Raises Refusal if there is none, or several."""
    name = from_vault_root(view.vault, link_target(reference)).replace("\\", "/").strip("/").removeprefix("./")
    candidates = [path for path in (name, f"{name}.md") if path in view.snapshot]
    if not candidates and "/" not in name:
        candidates = view.resolver.by_name.get(link_name(name), []) or _with_short_name(view, name)
    found = [path for path in candidates if is_memory(path)]
    if len(found) != 1:
        message = f"`{reference[:200]}` names {len(found) or 'no'} committed notes"
        raise Refusal(message, "Give one note's path, as `fedmem search` shows it.")
    return found[0]


def _with_short_name(view: View, name: str) -> list[str]:
    start = f"{link_name(name)}-"
    paths = [path for path in view.snapshot if layout.is_note(path) and link_name(path).startswith(start)]
    return [path for path in paths if has_short_name(view.note(path), name)]


def can_be_retired(path: str) -> bool:
    """Return whether a file can be retired whole. The contract, core memory, packs, projects and ledgers cannot."""
    folder = path.rpartition("/")[0]
    if folder in ("", layout.GLOBAL) or path.startswith((layout.ADAPTERS, layout.SKILL_INDEX)):
        return False
    return layout.kind_of(path) in ("note", "decision", "skill") and not tool_patterns.is_ledger(path)


def plan_retirement(plan: Plan, view: View, predecessor: Predecessor, new: str, new_ownership: Ownership) -> None:
    """Plan to retire a memory in favour of a successor. `new` is the successor's path, or another in its folder."""
    old = predecessor.header.path
    if not has_same_readers(view.scope_index.ownership_of(predecessor.header), new_ownership):
        raise OtherReaders(predecessor)
    if predecessor.entry:
        entries.plan_removal(plan, old, predecessor.entry)
        return
    kind = layout.kind_of(old)
    if new == old and kind != "skill":
        raise NeedsChange("supersedes", f"it cannot be added to {old} and supersede it too", _CHANGE_WHAT_IT_REPLACES)
    if kind != "note" and kind != layout.kind_of(new):
        raise NeedsChange("supersedes", f"only a {kind} can supersede the {kind} {old}", _CHANGE_WHAT_IT_REPLACES)

    if kind != "skill":
        plan_supersede(plan, old)
    elif skills.stage_of(new) == "published":  # A skill stays until its successor is published.
        plan_move(plan, view.snapshot, old, "deprecated")


def find_skill(snapshot: Snapshot, name: str, stage: str) -> str | None:
    """Return the path of the skill in one stage that has this name or path."""
    wanted = layout.slug(layout.stem(name))
    for path in snapshot.under(f"{layout.SKILLS}/{stage}"):
        if layout.kind_of(path) != "skill":
            continue
        if path == name or layout.slug(skills.skill_name(path)) == wanted:
            return path
    return None


def plan_move(plan: Plan, snapshot: Snapshot, path: str, stage: str) -> str:
    """Move a skill to another stage, with its folder if it has one, and set its status. Return its new path."""
    target = f"{layout.SKILLS}/{stage}/{_free_name(snapshot, path, stage)}"
    has_folder = layout.stem(path) != skills.skill_name(path)
    if has_folder:
        folder = path.rpartition("/")[0]
        moves = {file: target + file.removeprefix(folder) for file in snapshot.under(folder)}
    else:
        moves = {path: f"{target}.md"}

    # A SKILL.md that states no status takes it from the stage that it is in.
    needs_status = not has_folder or bool(snapshot.note(path).get("status"))
    for old_path, new_path in moves.items():
        if old_path in snapshot.modes:
            raise FedmemError(f"{old_path} is not a plain file, so the skill was not moved", "Move it with `git mv`.")
        data = plan.read(old_path) or b""
        if old_path == path and needs_status:
            data = set_field(path, data, "status", stage)
        plan.write(old_path, None)
        plan.create(new_path, data)
    return moves[path]


def _free_name(snapshot: Snapshot, path: str, stage: str) -> str:
    """Return the skill's name, with its version added if the stage already has a skill of that name."""
    name = skills.skill_name(path)
    if not find_skill(snapshot, name, stage):
        return name
    if stage == "published":
        raise FedmemError(f"a skill called `{name}` is already published", "Name it in `supersedes`, or rename this.")

    version = layout.slug(snapshot.note(path).get("version") or "1")
    candidate = f"{name}-v{version}"
    number = 1
    while find_skill(snapshot, candidate, stage):
        number += 1
        candidate = f"{name}-v{version}-{number}"
    return candidate
