"""Replacing what a suggestion reverses, and keeping batches away from close neighbours."""

import re

import pytest

from fedmem import Memory
from fedmem.errors import Refusal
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
    assert list(inbox.note(path).fields) == ["status", "type", "date", "source", "suggestion", "approved_by"]


# Rewording a note


@pytest.mark.parametrize("kind", ["fact", "decision", "preference"])
@pytest.mark.parametrize("tail", ["", " It has done so ever since the old hosting was shut down, for several reasons."])
def test_a_reworded_note_is_served_only_in_its_new_words(inbox, kind, tail):
    path = inbox.data("remember", OLD + tail, "--type", kind, "--project", "site")["path"]
    inbox.write(path, inbox.read(path).replace(f"\n{OLD}", f"\n{NEW}"))
    inbox.ok("save", "--yes")
    for command in ("brief", "list"):
        served = inbox.ok(command, "--project", "site")
        assert served.count(NEW) == 1 and "SQLite" not in served


def test_a_title_that_says_something_else_is_kept(inbox):
    assert inbox.note(inbox.remember(OLD, title="Audit log")).title == "Audit log"
    assert inbox.note(inbox.remember("Run the linter.", type="skill")).get("title") == "Run the linter."


# Naming the old memory


def test_an_entry_is_named_by_words_in_any_order(inbox):
    inbox.append(USER, "- Write commit messages in the imperative.\n- Sign each commit.\n")
    inbox.commit()
    inbox.ok("remember", "Use gitmoji.", "--type", "preference", "--supersedes", f"{USER}#Imperative commit")
    assert "imperative" not in inbox.read(USER) and "- Sign each commit.\n- Use gitmoji.\n" in inbox.read(USER)


@pytest.mark.parametrize("kind", ["fact", "decision", "preference"])
@pytest.mark.parametrize(
    "scope", [{"shared": True}, {"client": "acme"}, {"domain": "engineering"}, {"project": "site"}]
)
def test_a_successor_goes_where_its_predecessor_is(inbox, kind, scope):
    in_project = Memory(inbox.root, "human", project="site")
    old = in_project.remember(OLD, type=kind, **scope).path
    with pytest.raises(Refusal, match=r"different project or client|work for others"):
        in_project.remember(NEW, type=kind, supersedes=[old], project="app")
    new = in_project.remember(NEW, type=kind, supersedes=[old]).path
    assert new.rpartition("/")[0] == old.rpartition("/")[0]
    served = inbox.ok("search", "audit events", "--project", "site")
    assert "JSONL" in served and "SQLite" not in served


@pytest.mark.parametrize("kind", ["fact", "decision"])
def test_replacing_what_was_already_replaced_names_the_one_in_force(inbox, kind):
    first = inbox.data("remember", OLD, "--type", kind)["path"]
    second = inbox.data("remember", NEW, "--supersedes", first)["path"]
    third = inbox.data("remember", "Store the audit events in S3.", "--supersedes", second)["path"]
    code, _, err = inbox.call("remember", "Store them on tape.", "--supersedes", first)
    assert code == 1 and third in err and "--type" not in err

    inbox.ok("forget", third, "--yes")
    code, _, err = inbox.call("remember", "Store them on tape.", "--supersedes", first)
    assert code == 1 and third not in err and "no longer current" in err


# History and undo


def test_history_tells_a_withdrawn_decision_from_a_superseded_one(inbox):
    old = inbox.data("remember", OLD, "--type", "decision")["path"]
    new = inbox.data("remember", NEW, "--supersedes", old)["path"]
    inbox.ok("forget", new, "--yes")
    assert re.findall(r"\[(.*)\]", inbox.ok("history", old)) == ["superseded", "withdrawn"]
    assert "withdrawn" in inbox.ok("history", old, "--format", "mermaid")


def test_history_of_a_plain_note_says_that_it_lists_decisions(inbox):
    assert "lists only decisions" in inbox.call("history", inbox.remember(OLD))[2]


@pytest.mark.parametrize("was_committed", [False, True])
def test_reverting_a_review_brings_back_only_suggestions_that_were_committed(inbox, was_committed):
    name = inbox.propose(OLD)
    if was_committed:
        inbox.ok("sync")
    inbox.approve(name)
    inbox.git("revert", "--no-edit", "HEAD")
    assert len(inbox.listed()) == was_committed
    if not was_committed:
        inbox.write(f"90-inbox/{name}.md", inbox.git("show", f"HEAD~:99-archive/inbox/{name}.md"))
        assert [row["id"] for row in inbox.listed()] == [name]
