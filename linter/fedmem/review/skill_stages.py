"""Finding a skill in proposed/, published/ or deprecated/, and moving it between them."""

from fedmem.errors import FedmemError
from fedmem.vault import layout, skills
from fedmem.vault.note import set_field
from fedmem.vault.plan import Plan
from fedmem.vault.snapshot import Snapshot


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
