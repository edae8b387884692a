"""Finding the notes, decisions and skills that a suggestion supersedes, and retiring them."""

from fedmem.errors import FedmemError, Refusal
from fedmem.lint.view import View
from fedmem.markdown.links import link_target
from fedmem.review.committed import CommittedVault, is_memory
from fedmem.vault import layout, skills, tool_patterns
from fedmem.vault.decision_records import has_same_readers
from fedmem.vault.decisions import plan_supersede
from fedmem.vault.links import link_name
from fedmem.vault.note import Header, set_field
from fedmem.vault.plan import Plan
from fedmem.vault.scope import Ownership
from fedmem.vault.snapshot import Snapshot
from fedmem.vault.suggestions import Suggestion
from fedmem.vault.trust import SERVED

_REMEDY = "Edit its `supersedes` (--set supersedes=...), or reject it."


def predecessors(committed: CommittedVault, plan: Plan, suggestion: Suggestion) -> list[Header]:
    """Return what a suggestion's `supersedes` names, each once. Raises Refusal if any cannot be superseded."""
    references = suggestion.items("supersedes")
    if not references:
        return []
    view = committed.after(plan)
    headers = {}
    for reference in references:
        path = _resolve(view, reference, prefer_skill=suggestion.type == "skill")
        if not can_be_retired(path):
            raise Refusal(f"{path} cannot be superseded by a suggestion", _REMEDY)
        headers[path] = view.header(path)
        if view.decisions.trust_of(headers[path]) not in (*SERVED, "pending"):
            raise Refusal(f"{path} is no longer current, so it cannot be superseded", _REMEDY)
    return list(headers.values())


def _resolve(view: View, reference: str, *, prefer_skill: bool) -> str:
    """Return the path of the decision, skill or note that a reference names."""
    skill = find_skill(view.snapshot, reference, "published")
    if skill and prefer_skill:
        return skill
    return view.decisions.find(reference) or skill or find_note(view, reference)


def find_note(view: View, reference: str) -> str:
    """Return the one note that a path, file name or link names. Raises Refusal if there is none, or several."""
    name = link_target(reference).replace("\\", "/").strip("/").removeprefix("./")
    candidates = [path for path in (name, f"{name}.md") if path in view.snapshot]
    if not candidates and "/" not in name:
        candidates = view.resolver.by_name.get(link_name(name), [])
    found = [path for path in candidates if is_memory(path)]
    if len(found) != 1:
        message = f"`{reference[:200]}` names {len(found) or 'no'} committed notes"
        raise Refusal(message, "Give one note's path, as `fedmem search` shows it.")
    return found[0]


def can_be_retired(path: str) -> bool:
    """Return whether a file can be retired whole. The contract, core memory, packs, projects and ledgers cannot."""
    folder = path.rpartition("/")[0]
    if folder in ("", layout.GLOBAL) or path.startswith((layout.ADAPTERS, layout.SKILL_INDEX)):
        return False
    return layout.kind_of(path) in ("note", "decision", "skill") and not tool_patterns.is_ledger(path)


def plan_retirement(plan: Plan, view: View, old: str, new: str, new_ownership: Ownership) -> None:
    """Plan to retire `old` in favour of a successor. `new` is the successor's path, or another path in its folder."""
    if not has_same_readers(view.scope_index.ownership_of(view.header(old)), new_ownership):
        raise Refusal(f"it cannot supersede {old}, which belongs to a different project or client", _REMEDY)
    kind = layout.kind_of(old)
    if new == old and kind != "skill":
        raise Refusal(f"it cannot be added to {old} and supersede it too", _REMEDY)
    if kind != "note" and kind != layout.kind_of(new):
        raise Refusal(f"only a {kind} can supersede the {kind} {old}", _REMEDY)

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
