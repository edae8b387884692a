"""A plain `git pull` does not bring back a preference that another clone took out."""

import pytest

from fedmem import Memory
from fedmem.scaffold.repairs import plan_repairs
from fedmem.vault import layout
from tests.sync.test_reviews_on_two_clones import approve


@pytest.mark.parametrize(
    ("edited", "strategy", "is_from_first_release"),
    [("- A.\n", "--no-rebase", False), ("- A.\n- Coffee.\n", "--rebase", False), ("- A.\n", "--no-rebase", True)],
)
def test_git_stops_and_the_old_line_is_not_served_again(laptop, desktop, edited, strategy, is_from_first_release):
    if is_from_first_release:
        laptop.append(".gitattributes", f"/{layout.USER} merge=union\n")
        plan_repairs(laptop.root).apply()
    laptop.write(layout.USER, "- A.\n- Likes tea.\n")
    laptop.commit()
    laptop.git("push", "-q")
    desktop.git("pull", "-q")
    laptop.write(layout.USER, edited)
    laptop.commit()
    laptop.git("push", "-q")
    approve(desktop, "Short answers.", "--type", "preference")

    result = desktop.run("git", "pull", strategy, "--no-edit")

    assert result.returncode == 1
    assert desktop.git("diff", "--name-only", "--diff-filter=U") == layout.USER
    desktop.git("rebase" if strategy == "--rebase" else "merge", "--abort")
    desktop.sync()
    assert Memory(desktop.root, "agent").read(layout.USER).text.strip() == f"{edited}- Short answers."
