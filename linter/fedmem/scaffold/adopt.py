"""Adding the template's files to a folder, around whatever is already there."""

import os
from pathlib import Path
from typing import NamedTuple

from fedmem.errors import FedmemError
from fedmem.scaffold import answers
from fedmem.scaffold.template import Files
from fedmem.vault import layout
from fedmem.vault.edits import append_text
from fedmem.vault.plan import Plan

IGNORE = ".gitignore"


class Adoption(NamedTuple):
    plan: Plan
    kept: list[str]  # the template has a file of this name too


def plan_adoption(root: Path, files: Files) -> Adoption:
    plan = Plan(root)
    kept = [path for path, content in files.items() if path != IGNORE and is_taken(root, path, content)]
    _plan_ignore(plan, root, files[IGNORE])
    files = {**files, answers.RECORD: answers.with_own_files(files[answers.RECORD], kept)}
    # The files that mark a finished vault go last, so that a run that was cut off is taken up again.
    for path in sorted(
        files.keys() - {IGNORE, *kept}, key=lambda path: (path == layout.CONFIG, path == answers.RECORD)
    ):
        plan.write(path, files[path])
    return Adoption(plan, sorted(kept))


def is_taken(root: Path, path: str, content: bytes) -> bool:
    """Whether something else is at `path` or in the way of it, as a system that ignores letter case would see it."""
    place = root
    for name in path.split("/"):
        if not place.is_dir():
            return place != root
        twins = [each for each in os.listdir(place) if layout.fold(each) == layout.fold(name)]
        if not twins:
            return False
        place /= name
        if name not in twins or place.is_symlink():
            return True
    return not place.is_file() or place.read_bytes() != content


def missing_lines(existing: bytes, wanted: bytes) -> list[str]:
    """The rules of a .gitignore or .gitattributes that another lacks."""
    present = {line.strip() for line in existing.decode("utf-8-sig", errors="replace").splitlines()}
    return [line for line in wanted.decode().splitlines() if line and line[0] != "#" and line not in present]


def _plan_ignore(plan: Plan, root: Path, wanted: bytes) -> None:
    if (root / IGNORE).is_symlink() or b"\0" in (existing := plan.read(IGNORE) or b""):
        raise FedmemError(
            f"git cannot read {IGNORE}, which is a link or is saved as UTF-16, so it would commit private files",
            "Make it a plain UTF-8 file, then run this again.",
        )
    if not existing:
        plan.write(IGNORE, wanted)
    elif lines := missing_lines(existing, wanted):
        plan.write(IGNORE, append_text(existing, "\n# fedmem\n" + "\n".join(lines)))
