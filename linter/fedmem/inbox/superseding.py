"""What a suggestion replaces."""

from fedmem.errors import Refusal
from fedmem.inbox.memory import Memory, is_memory
from fedmem.inbox.skill_stages import find_skill, plan_move
from fedmem.lint.view import View
from fedmem.vault import layout, skills, tool_patterns
from fedmem.vault.decisions import plan_supersede
from fedmem.vault.links import link_name
from fedmem.vault.note import Header
from fedmem.vault.plan import Plan
from fedmem.vault.scope import Place
from fedmem.vault.status import SERVED, trust
from fedmem.vault.suggestions import Suggestion

_EDIT = "Edit its `supersedes` (--set supersedes=...), or reject it."


def replaced(memory: Memory, plan: Plan, suggestion: Suggestion) -> list[Header]:
    if not (references := suggestion.items("supersedes")):
        return []
    view = memory.after(plan)
    return list(map(view.header, dict.fromkeys(_meant(view, each, suggestion.type) for each in references)))


def _meant(view: View, reference: str, type: str) -> str:
    """The path of the decision, skill or note that a reference means."""
    skill = find_skill(view.snapshot, reference, "published")
    path = (skill if type == "skill" else None) or view.decisions.find(reference) or skill
    path = path or note_named(view, reference)
    kind = layout.kind_of(path)
    if not is_replaceable(path):
        raise Refusal(f"{path} cannot be superseded by a suggestion", _EDIT)
    if (view.decisions.trust(path) if kind == "decision" else trust(view.header(path))) not in (*SERVED, "pending"):
        raise Refusal(f"{path} is no longer current, so it cannot be superseded", _EDIT)
    return path


def plan_retirement(plan: Plan, view: View, old: str, new: str, place: Place) -> None:
    """`new` is a path like the successor's. It must be for the same readers, or some would be left with neither."""
    theirs = view.owners.place(view.header(old))
    if (theirs.clients, theirs.projects) != (place.clients, place.projects):
        raise Refusal(f"it cannot supersede {old}, which has other readers than it would have", _EDIT)
    kind = layout.kind_of(old)
    if new == old and kind != "skill":
        raise Refusal(f"it cannot be added to {old} and supersede it too", _EDIT)
    if kind != "note" and kind != layout.kind_of(new):
        raise Refusal(f"only a {kind} can supersede the {kind} {old}", _EDIT)
    if kind == "skill" and skills.stage_of(new) != "published":
        return  # it is retired when its successor is published
    if kind == "skill":
        plan_move(plan, view.snapshot, old, "deprecated")
    else:
        plan_supersede(plan, old)


def note_named(view: View, reference: str) -> str:
    """The one note with this path, or with this file name."""
    name = reference.strip("[]` /").partition("|")[0].replace("\\", "/").removeprefix("./")
    exact = [path for path in (name, f"{name}.md") if path in view.snapshot]
    alike = exact or ([] if "/" in name else view.resolver.by_name.get(link_name(name), []))
    found = [path for path in alike if is_memory(path)]
    if len(found) != 1:
        message = f"`{reference[:200]}` names {len(found) or 'no'} committed notes"
        raise Refusal(message, "Give one note's path, as `fedmem search` shows it.")
    return found[0]


def is_replaceable(path: str) -> bool:
    """The contract, core memory, packs, projects and ledgers are edited, and never retired whole."""
    fixture = path.rpartition("/")[0] in ("", layout.GLOBAL) or path.startswith((layout.ADAPTERS, layout.SKILL_INDEX))
    return layout.kind_of(path) in ("note", "decision", "skill") and not (fixture or tool_patterns.is_ledger(path))
