"""Finding the notes, decisions and skills that a suggestion supersedes, and retiring them."""

from fedmem.errors import Refusal
from fedmem.lint.view import View
from fedmem.markdown.links import link_target
from fedmem.review.committed import CommittedVault, is_memory
from fedmem.review.skill_stages import find_skill, plan_move
from fedmem.vault import layout, skills, tool_patterns
from fedmem.vault.decision_records import has_same_readers
from fedmem.vault.decisions import plan_supersede
from fedmem.vault.links import link_name
from fedmem.vault.note import Header
from fedmem.vault.plan import Plan
from fedmem.vault.scope import Ownership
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
