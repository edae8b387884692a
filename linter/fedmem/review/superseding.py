"""Moving a skill between proposed/, published/ and deprecated/."""

from itertools import count

from fedmem.errors import FedmemError, Refusal
from fedmem.lint.view import View
from fedmem.review.committed import CommittedVault, is_memory
from fedmem.vault import layout, skills, tool_patterns
from fedmem.vault.decisions import plan_supersede
from fedmem.vault.links import link_name
from fedmem.vault.note import Header, set_field
from fedmem.vault.plan import Plan
from fedmem.vault.scope import Ownership
from fedmem.vault.snapshot import Snapshot
from fedmem.vault.suggestions import Suggestion
from fedmem.vault.trust import SERVED, trust


def find_skill(snapshot: Snapshot, name: str, stage: str) -> str | None:
    """The skill of this name or path in one stage."""
    folder = f"{layout.SKILLS}/{stage}"
    candidates = (path for path in snapshot.under(folder) if layout.kind_of(path) == "skill")
    wanted = layout.slug(layout.stem(name))
    return next((path for path in candidates if name == path or wanted == layout.slug(skills.skill_name(path))), None)


def plan_move(plan: Plan, snapshot: Snapshot, path: str, stage: str) -> str:
    """Move a skill, with its folder if it has one, and set its status. Returns its new path."""
    old = skills.skill_name(path)
    version = layout.slug(snapshot.note(path).get("version") or "1")
    names = (old if number == 0 else f"{old}-v{version}" + f"-{number}" * (number > 1) for number in count())
    name = next(each for each in names if not find_skill(snapshot, each, stage))
    if name != old and stage == "published":
        raise FedmemError(f"a skill called `{old}` is already published", "Name it in `supersedes`, or rename this.")
    is_folder = layout.stem(path) != old
    source = path.rpartition("/")[0] if is_folder else path
    target = f"{layout.SKILLS}/{stage}/{name}" + ("" if is_folder else ".md")
    for file in snapshot.under(source) if is_folder else [path]:
        if file in snapshot.modes:
            raise FedmemError(f"{file} is not a plain file, so the skill was not moved", "Move it with `git mv`.")
        data = plan.read(file) or b""
        plan.write(file, None)
        restate = file == path and (not is_folder or snapshot.note(path).get("status"))
        plan.create(target + file.removeprefix(source), set_field(file, data, "status", stage) if restate else data)
    return target + path.removeprefix(source)


_EDIT = "Edit its `supersedes` (--set supersedes=...), or reject it."


def replaced(memory: CommittedVault, plan: Plan, suggestion: Suggestion) -> list[Header]:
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


def plan_retirement(plan: Plan, view: View, old: str, new: str, place: Ownership) -> None:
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
