"""Moving a skill between proposed/, published/ and deprecated/."""

from itertools import count

from fedmem.errors import FedmemError
from fedmem.vault import layout, skills
from fedmem.vault.edits import set_field
from fedmem.vault.plan import Plan
from fedmem.vault.snapshot import Snapshot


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
