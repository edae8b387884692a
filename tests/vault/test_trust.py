"""A note's trust level, and when it is stale."""

from datetime import date

import pytest

from fedmem.vault.decisions import Decisions
from fedmem.vault.note import Note
from fedmem.vault.trust import can_age, stale_since
from tests.support import decision

NOTE = "20-domains/engineering/caching.md"
CHANGED = date(2030, 1, 1)
TODAY = date(2030, 6, 1)


@pytest.mark.parametrize(
    ("successor_status", "expected"), [("approved", "superseded"), ("pending", "approved"), ("rejected", "approved")]
)
def test_a_decision_is_superseded_only_by_one_that_took_effect(successor_status, expected):
    old = Note("70-decisions/old.md", decision("old"))
    new = Note("70-decisions/new.md", decision("new", successor_status, supersedes="old"))
    assert Decisions([old, new]).trust_of(old) == expected


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (NOTE, "# Caching\n", "approved"),
        (NOTE, "---\nstatus: Superseded by ADR-7\n---\n", "superseded"),
        (NOTE, "---\nstatus: [approved, wrong]\n---\n", "wrong"),
        (NOTE, "---\nstatus: [approved\n---\n", "unreadable"),
        ("90-inbox/idea.md", "---\nstatus: approved\n---\n", "pending"),
        ("99-archive/caching.md", "# Caching\n", "archived"),
    ],
)
def test_any_other_note_goes_by_its_own_status_and_folder(path, text, expected):
    assert Decisions([]).trust_of(Note(path, text)) == expected


@pytest.mark.parametrize(
    "path",
    [
        "70-decisions/use-postgres.md",
        "10-projects/site/decisions/use-postgres.md",
        "50-skills/tool-patterns/git.md",
        "20-domains/engineering/README.md",
        "20-domains/engineering/INDEX.md",
        "00-global/RULES.md",
        "20-domains/engineering/diagram.png",
    ],
)
def test_some_files_never_go_stale(path):
    assert not can_age(path)
    assert stale_since(Note(path, ""), CHANGED, TODAY, max_age_days=90) is None


def test_a_note_is_stale_from_the_day_after_the_limit():
    note = Note(NOTE, "# Caching\n")
    assert stale_since(note, CHANGED, date(2030, 1, 31), max_age_days=30) is None
    assert stale_since(note, CHANGED, date(2030, 2, 1), max_age_days=30) == CHANGED


@pytest.mark.parametrize(
    ("review_date", "expected"),
    [("2030-05-01", None), ("2030-02-01", date(2030, 2, 1)), ("2029-01-01", CHANGED), ("soon", CHANGED)],
)
def test_age_counts_from_the_later_of_the_last_change_and_the_last_review(review_date, expected):
    note = Note(NOTE, f"---\nreview_date: {review_date}\n---\n")
    assert stale_since(note, CHANGED, TODAY, max_age_days=90) == expected
