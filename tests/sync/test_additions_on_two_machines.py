"""Two machines add to one note, or edit it, and then sync."""

import pytest

from fedmem.policy.joins import Versions
from fedmem.policy.note_merge import merge_entries
from fedmem.vault import layout
from tests.policy.people import judged
from tests.sync.machines import sync_all
from tests.sync.test_reviews_on_two_clones import share

RULES = "# Rules\n\n## Company Rules\n\n- stack: Postgres.\n\n## Dev Rules\n\n- commits: Short.\n- Be kind.\n"
LONG_RULE = "- Before a release:\n  one,\n  two,\n  three,\n  four.\n"
PROJECT = "10-projects/site/PROJECT.md"


def edit_on_both(laptop, desktop, path, ours, theirs):
    """Commit `theirs` on the laptop and push it, and commit `ours` on the desktop."""
    for machine, text in ((laptop, theirs), (desktop, ours)):
        machine.write(path, text)
        machine.commit()
    laptop.sync()


@pytest.mark.parametrize("path", [layout.RULES, PROJECT, "30-clients/acme/RULES.md", "40-workflows/deploy.md"])
def test_both_additions_are_kept_and_the_merge_passes_the_gate(laptop, desktop, path):
    base = "# Notes\n\n## Project Rules\n"
    share(path, base, laptop, desktop)
    start = laptop.head
    edit_on_both(laptop, desktop, path, f"{base}\n- tests: Use zebra.\n", f"{base}\n- review: Use quince.\n")
    sync_all(desktop, laptop)
    assert laptop.read(path) == f"{base}\n- tests: Use zebra.\n- review: Use quince.\n"
    assert judged(laptop, start) == []
    assert "Use zebra" in laptop.call("search", "quince", "--project", "site")


def test_two_additions_in_the_middle_of_a_list_are_kept(laptop, desktop):
    base = "# Me\n\n- A.\n\n## Tools\n\n- B.\n"
    share(layout.USER, base, laptop, desktop)
    start = laptop.head
    edit_on_both(laptop, desktop, layout.USER, base.replace("A.", "A.\n- Tea."), base.replace("A.", "A.\n- Cake."))
    sync_all(desktop, laptop)
    assert laptop.read(layout.USER) == base.replace("A.", "A.\n- Tea.\n- Cake.")
    assert judged(laptop, start) == []


def test_a_file_of_rules_that_both_machines_made_has_the_rules_of_both(laptop, desktop):
    path = "10-projects/site/RULES.md"
    start = laptop.head
    edit_on_both(laptop, desktop, path, "# Rules\n\n- Use zebra.\n", "# Rules\n\n- Use quince.\n")
    sync_all(desktop, laptop)
    assert laptop.read(path) == "# Rules\n\n- Use zebra.\n- Use quince.\n"
    assert judged(laptop, start) == []


@pytest.mark.parametrize(
    ("attributes", "ours", "theirs"),
    [
        ("", RULES.replace("kind", "brief"), RULES.replace("kind", "frank")),
        ("* merge=union\n", RULES.replace("kind", "brief"), RULES.replace("kind", "frank")),
        ("* merge=union\n", RULES.replace("kind", "brief"), RULES.replace("- Be kind.\n", "")),
        ("", RULES + "- tests: Use pytest.\n", RULES + "- **Tests:** Use unittest.\n"),
        ("", RULES + "- tests: Use pytest.\n", RULES.replace("- commits", "- tests: Use unittest.\n- commits")),
    ],
)
def test_two_versions_of_one_rule_stop_the_sync(laptop, desktop, attributes, ours, theirs):
    laptop.write(".gitattributes", attributes)
    share(layout.RULES, RULES, laptop, desktop)
    edit_on_both(laptop, desktop, layout.RULES, ours, theirs)
    assert layout.RULES in desktop.sync(expect=1)
    assert desktop.read(layout.RULES) == ours


def test_edits_of_one_rule_that_git_would_merge_wait_for_a_persons_merge(laptop, desktop):
    share(layout.RULES, LONG_RULE, laptop, desktop)
    start = laptop.head
    edit_on_both(laptop, desktop, layout.RULES, LONG_RULE.replace("one", "1"), LONG_RULE.replace("four", "4"))
    assert "git merge --no-commit origin/main" in desktop.sync(expect=1)
    desktop.git("merge", "--no-commit", "origin/main")
    desktop.commit()
    sync_all(desktop, laptop)
    assert judged(laptop, start) == []


def test_two_different_notes_of_one_name_stop_the_sync(laptop, desktop):
    edit_on_both(laptop, desktop, "40-workflows/plan.md", "# Plan\n\n- Zebra.\n", "# Plan\n\n- Quince.\n")
    assert "40-workflows/plan.md" in desktop.sync(expect=1)


def merged(base, ours, theirs):
    result = merge_entries(Versions(base.encode(), ours.encode(), theirs.encode()))
    return result if result is None else result.decode()


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ("- A\n", "- A\n- B\n  more\n", "- A\n- C\n  more\n", "- A\n- B\n  more\n- C\n  more\n"),
        ("- A", "- A\n- B", "- A\n- C", "- A\n- B\n- C\n"),
        ("- A\n", "- A\n- B\n- C\n", "- A\n- D\n- B\n", "- A\n- B\n- C\n- D\n"),
        ("- A\n", "- B\n- A\n", "- C\n- A\n", "- B\n- C\n- A\n"),
        ("- A\n- B\n", "- A\n- B2\n", "- A\n- B\n- C\n", "- A\n- B2\n- C\n"),
        ("- A\n- B\n", "- A\n", "- A\n- B\n- C\n", "- A\n- C\n"),
        ("- A\n- B\n", "- A2\n- B\n", "- A\n- B2\n", "- A2\n- B2\n"),
        ("- A\n- B\n- C\n", "- A2\n- B\n- C\n- D\n", "- A2\n- B\n- C\n- E\n", "- A2\n- B\n- C\n- D\n- E\n"),
        ("# X\n- A\n\n# Y\n", "# X\n- A\n- B\n\n# Y\n", "# X\n- A\n- C\n\n# Y\n", "# X\n- A\n- B\n- C\n\n# Y\n"),
        ("- A\n", "- A\n\n## X\n- B\n", "- A\n- C\n", "- A\n- C\n\n## X\n- B\n"),
        ("- A\n", "- A2\n\n## X\n- B\n", "- A\n- C\n", "- A2\n- C\n\n## X\n- B\n"),
        ("- A\n", "- A\n\n## X\n- B\n", "- A\n\n## X\n- C\n", "- A\n\n## X\n- B\n- C\n"),
        ("- A\n", "- A\n\n## X\n- B\n", "- A\n\n### Y\n- C\n", "- A\n\n### Y\n- C\n\n## X\n- B\n"),
        ("- A\n", "- A\n\nNever:\n- B\n", "- A\n- C\n", "- A\n- C\n\nNever:\n- B\n"),
        ("A\n", "A\n\nB\n\nWait.\n", "A\n\nC\n\nWait.\n", "A\n\nB\n\nWait.\n\nC\n\nWait.\n"),
        ("# X\n", "# X\nB\n", "# X\nC\n", "# X\nB\n\nC\n"),
        ("|a|\n|-|\n", "|a|\n|-|\n|b|\n", "|a|\n|-|\n|c|\n", "|a|\n|-|\n|b|\n|c|\n"),
        ("A\n", "A\n\n```\nb\n```\n", "A\n\n```\nc\n```\n", "A\n\n```\nb\n```\n\n```\nc\n```\n"),
        ("---\na: 1\n---\n", "---\na: 2\n---\n- B\n", "---\na: 1\n---\n- C\n", "---\na: 2\n---\n- B\n- C\n"),
        ("- A\n", "\ufeff- A\r\n- B\r\n", "- A\n- C\n", "\ufeff- A\r\n- B\r\n- C\r\n"),
        ("- A\r\n", "- A\r\n- B\n", "- A\r\n- C\r\n", "- A\r\n- B\n- C\n"),
        ("- A\n", "Intro\n\n- A\n- B\n", "- A\n- C\n", "Intro\n\n- A\n- B\n- C\n"),
    ],
)
def test_changes_to_different_entries_are_all_kept(base, ours, theirs, expected):
    assert merged(base, ours, theirs) == expected
    assert sorted(merged(base, theirs, ours).lstrip("\ufeff").split()) == sorted(expected.lstrip("\ufeff").split())


@pytest.mark.parametrize(
    ("base", "one", "other"),
    [
        ("- A\n", "- B\n", "- C\n"),
        ("- A\n- B\n", "- A\n", "- A\n- B2\n"),
        ("- A\n", "- A\n  but B\n", "- A\n  but C\n"),
        ("- A\n", "- New\n- A1\n", "- New\n- A2\n"),
        ("---\na: 1\n---\n", "---\na: 1\nstatus: wrong\n---\n", "---\na: 1\nstatus: pending\n---\n"),
        ("```\n- a\n```\n", "```\n- a\n- b\n```\n", "```\n- a\n- c\n```\n"),
        ("<!--\n- a\n\n-->\n", "<!--\n- a\n- b\n\n-->\n", "<!--\n- a\n- c\n\n-->\n"),
        ("## X\n- A\n## Y\n- B\n", "## X\n- A\n", "## X\n- A\n## Y\n- B\n- C\n"),
        ("- A\n\nNever:\n- B\n", "- A\n", "- A\n\nNever:\n- B\n- C\n"),
        ("A\n", "A\n\n```\nb\n", "A\n\n## C\n"),
    ],
)
def test_changes_that_could_alter_each_others_meaning_conflict(base, one, other):
    assert merged(base, one, other) is None
    assert merged(base, other, one) is None
