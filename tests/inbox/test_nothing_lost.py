"""No suggestion is lost or doubled by concurrent writers, a killed review, or a merge of two clones."""

import itertools
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter

import pytest

from fedmem import Memory
from fedmem.api.review import open_review
from fedmem.inbox.pending import pending_suggestions
from fedmem.vault import logs
from fedmem.vault.tool_patterns import symptoms
from tests.inbox.support import BOX, DUE, LOG, Inbox, block
from tests.support import decision

pytestmark = pytest.mark.slow

PROPOSER = """
import sys, pathlib
from fedmem.inbox.propose import Draft, propose_many
from fedmem.vault.vault import Vault
for number in range(50):
    assert propose_many(Vault(pathlib.Path()), [Draft(f"mark-{sys.argv[1]}-{number}", "crowd")])[0].is_new
"""
APPENDER = """
import sys, time
for number in range(50):
    with open(sys.argv[2], "a") as stream:
        time.sleep(0.1)  # so that the drop box is often taken while it is open
        stream.write(sys.argv[3].replace("TEXT", f"mark-{sys.argv[1]}-{number}"))
    time.sleep(0.2)
"""
WRITES = ("os.rename", "os.remove", "os.link")
GIT_WRITES = ("update-index", "commit-tree", "update-ref")


def marks(text):
    return re.findall(r"mark-\w+-\d+", text)


def test_a_crowd_proposing_and_appending_during_reviews_loses_merges_and_doubles_nothing(inbox):
    commands = [[PROPOSER, f"p{number}"] for number in range(16)]
    commands += [[APPENDER, f"a{number}", BOX, block("TEXT")] for number in range(4)]
    crowd = [subprocess.Popen([sys.executable, "-c", *command], cwd=inbox.root) for command in commands]
    reviews = 0
    while any(process.poll() is None for process in crowd):
        ids = [pending.suggestion.id for pending in pending_suggestions(inbox.vault)][:30]
        if len(ids) > 3:
            inbox.ok("review", "--approve", *ids[:3], "--reject", *ids[3:])
            reviews += 1
    assert [process.returncode for process in crowd] == [0] * 20 and reviews > 0
    inbox.ok("promote")
    files = [file for folder in ("90-inbox", "99-archive/inbox") for file in (inbox.root / folder).glob("*.md")]
    found = [marks(file.read_text()) for file in files]
    assert max(map(len, found)) == 1
    assert Counter(itertools.chain(*found)) == {f"mark-{command[1]}-{n}": 1 for command in commands for n in range(50)}
    assert len(inbox.events()) == len(list((inbox.root / "99-archive/inbox").glob("*.md")))


def killed_at(step, inbox, arguments):
    """Run a command in a child that is killed just before its `step`th write. False if it has fewer."""
    if child := os.fork():
        return os.WIFSIGNALED(os.waitpid(child, 0)[1])
    writes = itertools.count()

    def watch(event, details):
        is_write = event in WRITES or (event == "subprocess.Popen" and set(details[1]) & set(GIT_WRITES))
        if is_write and next(writes) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    try:
        sys.addaudithook(watch)
        inbox.call(*arguments)
    finally:
        os._exit(0)


def result_of(inbox):
    files = {name: re.sub(rb"\d\d:\d\d:\d\dZ", b"", data) for name, data in inbox.files().items()}
    return files, inbox.git("status", "--porcelain"), inbox.git("log", "--format=%s")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("command", ["review", "promote"])
def test_a_run_killed_at_any_write_and_rerun_ends_as_an_unbroken_one(inbox, tmp_path, command):
    inbox.write("70-decisions/db.md", decision("db"))
    inbox.commit()
    approved = [
        inbox.propose("Use MySQL.", type="decision", supersedes=["db"]),
        inbox.propose("It hangs", type="tool_pattern", tool="npm"),
        inbox.propose("Short answers.", type="preference"),
    ]
    rejected = inbox.propose("Due.", project="site", **DUE)
    inbox.append(BOX, block("Ripe as well.", project="site", **DUE) + block("Too early."))
    logs.report(inbox.root, "session", logs.Event(logs.now(), "worked", {}))
    inbox.age(10)
    inbox.ok("lint")  # every copy starts with its caches filled
    verdicts = ["--approve", *approved, "--reject", rejected] if command == "review" else []

    def copy(name):
        return Inbox(shutil.copytree(inbox.root, tmp_path / str(name)))

    unbroken = copy("unbroken")
    unbroken.ok(command, *verdicts)
    expected = result_of(unbroken)
    assert len(unbroken.events()) == (4 if verdicts else 2)
    for step in itertools.count():
        broken = copy(step)
        if not killed_at(step, broken, [command, *verdicts]):
            break
        broken.ok(command, *verdicts)
        assert result_of(broken) == expected, f"killed at write {step}"
    print(f"{command}: killed at each of {step} writes")
    assert step > 15


@pytest.fixture
def clones(inbox, tmp_path):
    inbox.git("clone", "-q", ".", str(tmp_path / "other"))
    return inbox, Inbox(tmp_path / "other")


def exchange(one, other):
    """Each commits, and both end at the merge. A conflict fails the test."""
    one.commit()
    other.commit()
    one.git("pull", "-q", "--no-rebase", "--no-edit", str(other.root), "main")
    other.git("pull", "-q", "--ff-only", str(one.root), "main")


def test_two_clones_that_both_propose_and_review_sync_cleanly_in_40_rounds(clones, tmp_path):
    one, other = clones
    one.write(".gitattributes", "")  # sync needs no help from it
    one.commit()
    one.git("clone", "-q", "--bare", ".", tmp_path / "remote.git")
    one.git("remote", "add", "origin", tmp_path / "remote.git")
    other.git("remote", "set-url", "origin", tmp_path / "remote.git")
    other.ok("sync")
    kinds = [{}, {"project": "site"}, {"type": "decision"}, {"type": "skill"}, {"type": "preference"}]
    kinds.append({"type": "tool_pattern", "tool": "npm", "symptom": "It hangs"})
    proposed, decided, opposed, reports = set(), set(), set(), set()
    for seed in range(40):
        dice, verdicts = random.Random(seed), {}
        for clone in clones:
            for _ in range(dice.randint(1, 2)):
                text = f"mark-t-{len(proposed)}"
                proposed.add(text)
                clone.propose(text, **dice.choice(kinds))
            found = [pending.suggestion for pending in pending_suggestions(clone.vault)]
            found.sort(key=lambda suggestion: suggestion.text)
            options = []
            for suggestion in dice.sample(found, len(found) * 2 // 3 or 1):
                verdict = dice.choice(["approve", "approve", "reject", "defer"])
                options += [f"--{verdict}", suggestion.id]
                verdicts.setdefault(suggestion.id, set()).add(verdict)
                if verdict != "defer":
                    decided.add(suggestion.text)
                if verdict == "approve" and suggestion.type == "tool_pattern":
                    reports.add(suggestion.id)
            clone.ok("review", *options)
        for clone in (one, other, one):
            clone.ok("sync")
        opposed |= {name for name, given in verdicts.items() if {"approve", "reject"} <= given}
        archived = [mark for file in (one.root / "99-archive/inbox").glob("*.md") for mark in marks(file.read_text())]
        assert sorted(archived) == sorted(decided), seed
        waiting = [pending.suggestion.text for pending in pending_suggestions(one.vault)]
        assert sorted(waiting) == sorted(proposed - decided), seed
    one.ok("promote")
    findings = one.data("lint")["findings"]
    assert {
        finding["message"].split()[1] for finding in findings if finding["rule"] == "inbox/opposite-verdicts"
    } == opposed
    assert {finding["rule"] for finding in findings} <= {
        "inbox/opposite-verdicts",
        "skill/root-cause",
        "size/duplicate-entry",
    }
    (symptom,) = symptoms(one.note("50-skills/tool-patterns/npm.md")).values()
    print(f"{len(proposed)} proposed, {len(decided)} decided, {len(opposed)} opposed")
    assert symptom.seen == len(reports) and opposed


def test_a_person_settles_opposite_verdicts(clones):
    one, other = clones
    name = one.propose("Contested.")
    exchange(one, other)
    path = one.approve(name)
    other.ok("review", "--reject", name)
    exchange(one, other)
    assert one.problems() == [("inbox/opposite-verdicts", LOG)]
    one.ok("review", "--confirm", path)
    assert one.problems() == []


def test_two_clones_promote_to_one_note_and_an_approval_beside_it_is_a_finding(clones, monkeypatch):
    one, other = clones
    _, approved = (one.propose(text, project="site", **DUE) for text in ("Same.", "Differs."))
    one.age(10)
    exchange(one, other)
    later = time.time() + 10 * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    one.approve(approved)
    one.ok("promote")
    other.ok("promote")
    exchange(one, other)
    assert len(list((one.root / "10-projects/site/notes").glob("same-*.md"))) == 1
    assert [finding["message"].split()[1:3] for finding in one.data("lint")["findings"]] == [[approved, "became"]]


def test_an_entry_that_two_clones_took_from_the_drop_box_does_not_come_back(clones):
    one, other = clones
    one.append(BOX, block("Once.") + block("Twice."))
    exchange(one, other)
    one.ok("review", "--reject", next(row["id"] for row in one.listed() if row["text"] == "Once."))
    other.ok("promote")
    exchange(one, other)
    assert [row["text"] for row in one.listed()] == ["Twice."]


def test_a_commit_that_fails_is_made_by_the_next_run_but_not_over_anothers_edit(inbox):
    name = inbox.propose("Short answers.", type="preference")
    lock = inbox.write(".git/index.lock", "")
    assert inbox.call("review", "--approve", name)[0] == 2
    lock.unlink()
    approved = inbox.read("00-global/USER.md")
    inbox.append("00-global/USER.md", "- planted\n")
    assert "changed by something else" in inbox.call("promote")[2]
    inbox.write("00-global/USER.md", approved)
    inbox.ok("promote")
    assert (inbox.git("status", "--porcelain"), inbox.git("log", "-1", "--format=%s")) == (
        "",
        "Review the inbox: 1 approved",
    )


def contest(clones, *options, **fields):
    """Approve a suggestion in one clone and reject it in the other. Return its id."""
    one, other = clones
    name = one.propose("Contested.", **fields)
    exchange(one, other)
    one.approve(name, *options)
    other.ok("review", "--reject", name)
    exchange(one, other)
    return name


@pytest.mark.parametrize("kind", ["fact", "decision", "preference"])
@pytest.mark.parametrize("is_kept", [False, True])
def test_opposite_verdicts_are_reported_until_review_settles_them(clones, kind, is_kept):
    one, _ = clones
    contest(clones, type=kind)
    for command in (["sync"], ["status"], ["review", "--list"]):
        assert "different verdicts" in one.ok(*command)
    with open_review(Memory(one.root, "human")) as session:
        queue = session.queue({})
        item = queue.current()
        assert item.text == "Contested."
        (queue.confirm if is_kept else queue.mark_wrong)(item)
        assert queue.current() is None
    assert ("Contested." in one.ok("brief")) == is_kept
    assert "different verdicts" not in one.ok("sync") + one.ok("status") and one.problems() == []


@pytest.mark.parametrize("flag", ["--confirm", "--wrong"])
def test_opposite_verdicts_on_a_part_of_a_note_are_settled_by_its_id(clones, flag):
    one, _ = clones
    path = "20-domains/engineering/log.md"
    one.write(path, "Earlier.\n")
    name = contest(clones, "--to", path)
    assert f"--confirm {name}" in one.data("lint")["findings"][0]["remedy"]
    one.ok("review", flag, name)
    assert one.problems() == [] and one.read(path).startswith("Earlier.\n")
    assert ("Contested." in one.read(path)) == (flag == "--confirm")


@pytest.mark.parametrize("kind", ["fact", "preference"])
def test_opposite_verdicts_no_longer_matter_once_the_memory_is_replaced(clones, kind):
    one, _ = clones
    contest(clones, type=kind)
    path = next(event.fields["to"] for event in one.events() if event.action == "approved")
    one.ok("remember", "Settled.", "--supersedes", f"{path}#contested")
    assert one.problems() == []
