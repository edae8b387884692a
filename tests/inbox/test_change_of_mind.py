"""Replacing what a suggestion reverses, and keeping batches away from close neighbours."""

import re

import pytest

from tests.inbox.support import DUE
from tests.support import AGENT, decision

USER = "00-global/USER.md"
OLD, NEW = "Store the audit events in SQLite.", "Store the audit events in JSONL."


def assert_only_the_new_one_is_served(inbox):
    found = inbox.ok("search", "audit events", env=AGENT)
    assert "JSONL" in found and "SQLite" not in found
    assert inbox.problems() == [] and inbox.listed() == []


@pytest.mark.parametrize(
    ("path", "content", "kind"),
    [
        ("70-decisions/db.md", decision("db", body=OLD), "decision"),
        ("70-decisions/db.md", decision("db", body=OLD), "fact"),
        ("20-domains/engineering/db.md", f"{OLD}\n", "fact"),
        ("20-domains/engineering/db.md", f"{OLD}\n", "decision"),
        (USER, f"- Drinks tea.\n- {OLD}\n", "fact"),
        ("00-global/MEMORY.md", f"Drinks tea.\n§\n{OLD}\n", "decision"),
    ],
)
def test_any_type_of_suggestion_replaces_any_kind_of_memory(inbox, path, content, kind):
    inbox.write(path, content)
    inbox.commit()
    inbox.approve(inbox.propose(NEW, type=kind), "--supersedes", path)
    assert_only_the_new_one_is_served(inbox)
    assert ("Drinks tea." in inbox.read(path)) == ("Drinks tea." in content)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"\ufeff- {OLD}\r\n- Last.\r\n", "\ufeff- Last.\r\n"),
        ("- First.\n- Store the audit\n  events in SQLite.\n\n  It is simple.\n- Last.", "- First.\n- Last."),
        (f"---\ntags: [a]\n---\nFirst.\n\n{OLD}\n\nLast.\n", "---\ntags: [a]\n---\nFirst.\n\nLast.\n"),
    ],
)
def test_one_entry_of_a_longer_note_is_taken_out(inbox, before, after):
    path = "20-domains/engineering/storage.md"
    inbox.write(path, before)
    inbox.commit()
    inbox.approve(inbox.propose(NEW), "--supersedes", f"{path}#sqlite")
    assert (inbox.root / path).read_bytes() == after.encode()


def test_an_entry_is_never_guessed(inbox):
    inbox.append(USER, "- Drinks green tea.\n- Drinks no coffee.\n")
    inbox.commit()
    name = inbox.propose(NEW)
    assert "no entry of" in inbox.refused("--approve", name, "--supersedes", USER)
    assert "2 entries" in inbox.refused("--approve", name, "--supersedes", f"{USER}#drinks")
    assert "goes with --approve" in inbox.refused("--reject", name, "--supersedes", USER)
    assert "itself" in inbox.refused("--approve", name, "--supersedes", name)


@pytest.mark.parametrize("kind", ["decision", "fact", "preference"])
@pytest.mark.parametrize("old_is_approved", [False, True])
def test_the_older_one_may_be_a_suggestion_in_the_same_review(inbox, kind, old_is_approved):
    old = inbox.propose(OLD, type=kind)
    new = inbox.propose(NEW, type=kind, supersedes=[old])
    inbox.ok("review", "--approve", *([old, new] if old_is_approved else [new]))
    assert_only_the_new_one_is_served(inbox)


def test_a_suggestion_does_not_replace_another_clients(inbox):
    theirs = inbox.propose(OLD, project="app")
    ours = inbox.propose(NEW, project="site")
    assert "different project" in inbox.refused("--approve", ours, "--supersedes", theirs[:6])


@pytest.mark.parametrize("old_is_memory", [False, True])
def test_no_batch_takes_a_suggestion_with_a_close_neighbour(inbox, old_is_memory):
    old = inbox.propose(OLD, project="site", confidence="verified")
    old_path = inbox.approve(old) if old_is_memory else f"90-inbox/{old}.md"
    lazy = inbox.propose(NEW, project="site", confidence="verified")
    due = inbox.propose("Store the audit events in Postgres.", project="site", **DUE)
    plain = inbox.propose("Lunch is at noon.", project="site", confidence="verified")
    inbox.age(8)

    actions = {row["name"]: row["action"] for row in inbox.data("review", "--approve-lazy")["results"]}
    assert actions.pop(plain) == "approved" and lazy in actions and set(actions.values()) == {"held"}
    promotion = inbox.data("promote")
    reasons = {row["id"]: row["reason"] for row in promotion["waiting"]}
    assert promotion["promoted"] == [] and "may repeat or reverse" in reasons[due]
    similar = {row["id"]: row["similar"] for row in inbox.listed()}
    assert {"path": old_path, "text": OLD} in similar[lazy]


def test_a_note_has_a_short_name_and_few_fields(inbox):
    path = inbox.remember("The staging database is reset on the first Monday of each month.", model="big")
    assert re.fullmatch(r"00-global/notes/staging-database-is-reset-[0-9a-f]{4}\.md", path)
    assert list(inbox.note(path).fields) == ["title", "status", "type", "date", "source", "suggestion", "approved_by"]
