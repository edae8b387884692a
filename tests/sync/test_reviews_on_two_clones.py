"""What two people's reviews come to once their clones have synced."""

import json
import time

import pytest

from fedmem.git.repository import GitError, Repository
from fedmem.vault import layout
from fedmem.vault.logs import parse_events
from fedmem.vault.note import Note
from tests.inbox.support import DUE, block, days_ago
from tests.policy.people import judged
from tests.sync.machines import entry, sync_all

NOTE = "40-workflows/deploy.md"


def approve(machine, text, *options, to=()):
    name = machine.propose(text, *options)
    output = machine.call("review", "--approve", name, *to, "--format", "json")
    return json.loads(output)["results"][0]["path"]


def share(path, text, laptop, desktop):
    laptop.write(path, text)
    laptop.commit()
    sync_all(laptop, desktop)


@pytest.mark.slow
@pytest.mark.parametrize("attributes", ["", "* merge=union\n"])
@pytest.mark.parametrize(
    "base, edited, also",
    [
        ("- A.\n- B.\n- C.\n- Tea.\n", "- A.\n- B.\n- C.\n", "- A."),
        ("- A.\n- B.\n- C.\n- Tea.\n", "- A.\n- B.\n- C.\n- Coffee.\n", "- A, changed."),
        ("- A.\n- B.\n- C.\n- Tea", "- A.\n- B.\n- C.\n- Tea no more.", "- A."),
    ],
)
def test_a_removed_line_stays_removed_beside_an_approval(laptop, desktop, attributes, base, edited, also):
    laptop.write(".gitattributes", attributes)
    share(layout.USER, base, laptop, desktop)
    start = laptop.head
    laptop.write(layout.USER, edited)
    laptop.commit()
    desktop.write(layout.USER, base.replace("- A.", also))
    desktop.commit()
    approve(desktop, "Short answers.", "--type", "preference")
    sync_all(laptop, desktop)
    assert laptop.read(layout.USER).splitlines() == [*edited.replace("- A.", also).splitlines(), "- Short answers."]
    assert judged(laptop, start) == []


def test_two_corrections_of_one_line_stop_the_sync_even_with_union(laptop, desktop):
    laptop.write(".gitattributes", "* merge=union\n")
    share(layout.USER, "- Tea.\n", laptop, desktop)
    for machine, drink in ((laptop, "Coffee"), (desktop, "Water")):
        machine.write(layout.USER, f"- {drink}.\n")
        machine.commit()
    laptop.sync()
    assert layout.USER in desktop.sync(expect=1)


@pytest.mark.slow
def test_preferences_additions_to_a_note_and_namesake_skills_all_merge(laptop, desktop):
    laptop.write(".gitattributes", "")
    share(NOTE, "# Deploy\n", laptop, desktop)
    start, user = laptop.head, laptop.read(layout.USER)
    for machine, word in ((laptop, "zebra"), (desktop, "quince")):
        approve(machine, f"Likes {word}.", "--type", "preference")
        approve(machine, f"Step {word}.\n\nThen wait.", to=("--to", NOTE))
        approve(machine, f"Release with {word}.", "--type", "skill", "--title", "Release", "--domain", "writing")
    sync_all(laptop, desktop)
    assert laptop.read(layout.USER) == f"{user}\n- Likes quince.\n- Likes zebra.\n"
    assert all(f"Step {word}.\n\nThen wait.\n" in laptop.read(NOTE) for word in ("zebra", "quince"))
    skills = laptop.holding("Release with", "50-skills")
    assert len(skills) == 2 and all(layout.stem(path) + ".md" in laptop.read(layout.SKILL_INDEX) for path in skills)
    assert (judged(laptop, start), laptop.findings()) == ([], [])


def test_drop_boxes_that_were_both_emptied_leave_only_their_entries(laptop, desktop):
    empty = laptop.read(layout.DROP_BOX)
    laptop.append(layout.DROP_BOX, entry("Old."))
    laptop.commit()
    laptop.git("push", "-q")
    desktop.git("pull", "-q")
    laptop.call("promote")
    laptop.write(layout.DROP_BOX, empty + entry("New."))
    laptop.commit()
    laptop.git("push", "-q")
    desktop.sync()
    assert sorted(item["text"] for item in desktop.waiting()) == ["New.", "Old."]


@pytest.mark.parametrize("path", ["90-inbox/a.md", layout.DROP_BOX])
@pytest.mark.parametrize("how", ["sync", "pull", "clone"])
def test_a_slow_clock_does_not_shorten_the_wait_elsewhere(laptop, desktop, clone, monkeypatch, path, how):
    laptop.write(path, block("Early.", project="site", **DUE))
    laptop.commit(stamp="agent", date=days_ago(13))
    laptop.git("push", "-q")
    if how == "sync":
        desktop.sync()
    elif how == "pull":
        desktop.git("pull", "-q")
    else:
        desktop = clone("third")
    assert "due in 7 days" in desktop.call("promote", "--dry-run")
    assert "0 promoted" in desktop.call("promote")
    later = time.time() + 7.1 * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert "1 promoted" in desktop.call("promote")


@pytest.mark.parametrize(
    "name, email, recorded",
    [
        ("Bea Costa", "bea@example.org", "Bea Costa"),
        ("Bea Costa", "owner@example.org", "Bea Costa"),
        ("Vault Owner", "work@example.org", "Val"),
        ("Vault", "owner@example.org", "Val"),
        ("val", "val@example.org", "Val"),
    ],
)
def test_a_verdict_names_who_gave_it(laptop, name, email, recorded):
    laptop.write(layout.CONFIG, 'format = 1\nowner = "Val"\n')
    laptop.commit()
    laptop.git("config", "user.name", name)
    laptop.git("config", "user.email", email)
    path = approve(laptop, "Use MySQL.", "--type", "decision")
    note = Note(path, laptop.read(path))
    [event] = parse_events(laptop.read(layout.REVIEW_LOG))
    assert [note.get("approved_by"), note.get("owner"), event.fields["by"]] == [recorded] * 3


@pytest.mark.parametrize("committed", [True, False])
def test_setting_personas_quarantines_only_what_comes_later(laptop, committed):
    laptop.propose("Proposed before.")
    laptop.append(layout.DROP_BOX, entry("Appended before."))
    time.sleep(0.02)
    laptop.append(layout.CONFIG, '\n[personas.studio]\nallowed = ["dev"]\n')
    if committed:
        laptop.commit()
    laptop.sync()
    laptop.append(layout.DROP_BOX, entry("Appended later."))
    assert [item["text"] for item in laptop.waiting() if item["quarantined"]] == ["Appended later."]


def test_a_git_error_names_the_command_and_not_an_option(laptop):
    with pytest.raises(GitError, match=r"^git cat-file failed"):
        Repository.around(laptop.root).run("-c", "a.b=c", "cat-file", "-p", "nothing")
