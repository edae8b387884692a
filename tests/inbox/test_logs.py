"""Logs are split before they can stop a review, and an edit outlives any refusal."""

import pytest

from fedmem.errors import Refusal
from fedmem.vault import layout, logs
from fedmem.vault.pack_usage import flagged_packs
from tests.inbox.support import LOG, Inbox

PACK = "60-context-packs/mine.md"


def filler(megabytes, action="session"):
    return "".join(
        f"- 2026-01-01T00:00:00Z {action} n={number} x={'word.' * 190}\n" for number in range(int(megabytes * 1075))
    )


def lines_of(inbox, log):
    return [line for path in logs.files_on_disk(inbox.root, log) for line in inbox.read(path).splitlines()]


@pytest.mark.slow
@pytest.mark.parametrize("log, megabytes", [(layout.SESSION_LOG, 4.2), (layout.SESSION_LOG, 11), (LOG, 4.2)])
def test_a_log_that_is_already_too_large_is_split_and_loses_no_line(inbox, log, megabytes):
    old = filler(megabytes)
    inbox.write(log, f"# Log\n\n{old}")
    inbox.commit()
    logs.report(inbox.root, "session", logs.Event(logs.now(), "session", {}))
    assert "Reworded." in inbox.read(inbox.remember("Original.", "--text", "Reworded."))
    assert lines_of(inbox, log).count("# Log") == 1
    assert [line for line in lines_of(inbox, log) if " n=" in line] == old.splitlines()
    assert inbox.git("log", "-1", "--format=%s") == "Review the inbox: 1 approved"
    assert (inbox.git("status", "--porcelain"), inbox.problems()) == ("", [])


@pytest.mark.slow
def test_readers_see_what_was_moved_to_a_part(inbox):
    rejected, deferred = inbox.propose("No."), inbox.propose("Later.")
    inbox.ok("review", "--reject", rejected, "--defer", deferred)
    inbox.append(LOG, filler(1.2))
    inbox.write(PACK, "# Mine\n")
    marks = "".join(f"- 2025-01-0{day}T00:00:00Z bad pack={PACK}\n" for day in "123")
    inbox.write(layout.PACK_USAGE_LOG, marks + filler(1.2, "used"))
    inbox.commit()
    inbox.ok("promote")
    assert rejected not in inbox.read(LOG) and PACK not in inbox.read(layout.PACK_USAGE_LOG)
    inbox.ok("propose", "No.")
    assert [(row["id"], row["deferred"]) for row in inbox.listed()] == [(deferred, True)]
    assert "already rejected" in inbox.ok("review", "--reject", rejected)
    assert flagged_packs(inbox.vault.working_tree()) == {PACK: 3} and PACK in inbox.read(layout.PACK_STATUS)


@pytest.mark.slow
@pytest.mark.parametrize("how", ["sync", "pull"])
@pytest.mark.parametrize("both", [True, False])
def test_two_clones_merge_cleanly_whether_one_or_both_split_a_log(inbox, tmp_path, how, both):
    inbox.write(layout.SESSION_LOG, filler(1.2))
    inbox.commit()
    inbox.git("clone", "-q", "--bare", ".", tmp_path / "remote")
    clones = [Inbox(tmp_path / name) for name in ("one", "other")]
    for clone in clones:
        inbox.git("clone", "-q", tmp_path / "remote", clone.root)
        clone.append(layout.SESSION_LOG, f"- 2026-02-01T00:00:00Z session by={clone.root.name}\n")
        clone.commit()
    one, other = clones
    one.ok("promote")
    if both:
        other.ok("promote")
    one.ok("sync")
    if how == "sync":
        other.ok("sync")
    else:
        other.git("pull", "-q", "--no-rebase", "--no-edit")
    lines = lines_of(other, layout.SESSION_LOG)
    assert lines[:-2] == filler(1.2).splitlines()
    assert sorted(line.split()[-1] for line in lines[-2:]) == ["by=one", "by=other"]


@pytest.mark.parametrize("refused", [("--to", "00-global/RULES.md"), ("--set", "risk=enormous")])
def test_an_edit_outlives_a_refused_approval(inbox, refused):
    name = inbox.propose("Original.")
    assert f"fedmem review --approve {name}" in inbox.refused("--approve", name, "--text", "Reworded.", *refused)
    note = inbox.note(inbox.approve(name, "--set", "title=Mine"))
    assert (note.body, note.get("title")) == ("Reworded.\n", "Mine")
    assert list((inbox.vault.state_dir / "drafts").iterdir()) == []


@pytest.mark.slow
def test_an_edit_outlives_a_refused_commit(inbox, monkeypatch):
    def refuse(*_):
        raise Refusal("not today")

    name = inbox.propose("Original.")
    with monkeypatch.context() as patch:
        patch.setattr("fedmem.review.transaction.commit_paths", refuse)
        assert "your edit" in inbox.refused("--approve", name, "--text", "Reworded.", "--set", "domain=writing")
    path = inbox.approve(name)
    assert path.startswith("20-domains/writing/") and inbox.note(path).body == "Reworded.\n"


def test_repeated_events_are_those_that_a_full_parse_groups_together():
    rows = [("a1", ""), ("b2", "not id=a1"), ("c 3", ""), ("c 4", 'see id="'), ("a1", ""), ("c 3", ""), ("", "id=b2")]
    events = [logs.Event(logs.now(), "deferred", {"id": name, "reason": reason}) for name, reason in rows]
    groups = logs.repeated_events("\n".join(event.line for event in events), "id")
    assert {name: len(group) for name, group in groups.items()} == {"a1": 2, "c 3": 2}
