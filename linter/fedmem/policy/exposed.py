"""Finding the unstamped changes to personal files that have stopped being personal, by being placed or moved.

Such a change needed no stamp when it was made. A person must vouch for it before agents are served it.
"""

from collections.abc import Mapping, Sequence

from fedmem.git import trees
from fedmem.git.history import Commit
from fedmem.policy.judge import Judgement, Violation
from fedmem.policy.personal import PersonalFiles


def with_exposed(
    judgement: Judgement, commits: Sequence[Commit], prefix: str, personal: PersonalFiles
) -> Mapping[str, Violation]:
    """Return the violations among `commits`, and the excused changes to files that `personal` no longer covers."""
    if not judgement.excused:
        return judgement.violations
    moves = moved_out(commits, prefix, personal)
    moved_ids = {move.old_id for move in moves}  # These also find a file that was renamed before it left.
    exposed_paths = {move.path for move in moves}
    for excused in judgement.excused.values():
        for change in excused.changes:
            if change.new_id in moved_ids or not personal.has(change.path):
                exposed_paths.add(change.path)

    violations = {}
    for commit in commits:
        violation = judgement.violations.get(commit.id)
        if commit.id in judgement.excused:
            excused = judgement.excused[commit.id]
            changes = [change for change in excused.changes if change.path in exposed_paths]
            if changes:
                violation = excused._replace(changes=changes + (violation.changes if violation else []))
        if violation:
            violations[commit.id] = violation
    return violations


def moved_out(commits: Sequence[Commit], prefix: str, personal: PersonalFiles) -> list[trees.Change]:
    """Return the deletion of each personal file whose content the same commit put in a file that is not personal."""
    moved = []
    for commit in commits:
        changes = commit.within(prefix)
        deleted = {change.old_id: change for change in changes if change.new_mode == trees.ABSENT}
        for change in changes:
            source = deleted.get(change.new_id)
            if source and personal.has(source.path) and not personal.has(change.path):
                moved.append(source)
    return moved
