import os
import shutil

import pytest

from fedmem.policy.history import check_range
from tests.inbox.support import BOX, DUE, Inbox, block, days_ago


def reasons(inbox):
    result = inbox.data("promote", "--dry-run")
    return {row["id"]: row.get("reason") or row["path"] for row in result["waiting"] + result["promoted"]}


def test_it_promotes_after_seven_days_as_unverified_and_passes_the_policy(inbox):
    start = inbox.git("rev-parse", "HEAD")
    due = inbox.propose("Old enough.", origin_project="site", domain="engineering", **DUE)
    inbox.age(8)
    early = inbox.propose("Too young.", project="site", **DUE)
    inbox.age(5)
    before = inbox.files()
    foreseen = reasons(inbox)
    assert "due in" in foreseen[early] and inbox.files() == before
    (promoted,) = inbox.data("promote")["promoted"]
    assert promoted == {"id": due, "path": foreseen[due]} and foreseen[due].startswith("10-projects/site/notes/")
    note = inbox.note(promoted["path"])
    assert (note.get("status"), note.get("approved_by")) == ("unverified", "auto-promoted")
    assert (check_range(inbox.vault, start), inbox.problems()) == ([], [])
    head = inbox.git("rev-parse", "HEAD")
    inbox.ok("promote")
    assert inbox.git("rev-parse", "HEAD") == head


def test_a_suggestion_cannot_shorten_its_own_wait(inbox):
    inbox.write("90-inbox/edited.md", block("Harmless.", id="edited", project="site", **DUE))
    inbox.write("90-inbox/patient.md", block("Patient.", id="patient", project="site", ttl_days=60, **DUE))
    inbox.age(30)
    inbox.append("90-inbox/edited.md", "And something new.\n")
    inbox.write("90-inbox/dated.md", block("Dated.", project="site", date="2001-01-01", ttl_days=0, **DUE))
    inbox.git("add", "90-inbox/dated.md")
    inbox.git("commit", "-qm", "Suggest", "--date", f"{days_ago(30)}T12:00:00Z")
    touched = inbox.write("90-inbox/touched.md", block("Touched.", project="site", **DUE))
    os.utime(touched, (0, 0))
    if touched.stat().st_ctime == 0:
        pytest.skip("this system keeps no time of a file but that of its last change")
    assert [reason[:12] for reason in reasons(inbox).values()] == ["it is due in"] * 4


def test_a_short_ttl_in_a_suggestion_does_not_shorten_the_vaults_wait(inbox):
    name = inbox.propose("Impatient.", project="site", ttl_days=1, **DUE)
    inbox.age(4)
    [waiting] = inbox.listed()
    assert waiting["age_days"] > 1
    assert reasons(inbox) == {name: f"it is due in {7 - waiting['age_days']} days"}
    assert inbox.data("promote")["promoted"] == []


def test_an_emptied_drop_box_keeps_its_ages(inbox):
    inbox.propose("A file.", project="site", **DUE)
    inbox.append(BOX, block("An entry.", project="site", **DUE))
    inbox.age(10)
    inbox.append(BOX, block("A newcomer.", project="site", **DUE))
    assert len(inbox.data("promote")["promoted"]) == 2
    assert [row["text"] for row in inbox.listed()] == ["A newcomer."]


@pytest.mark.slow
def test_a_vault_in_a_subfolder_with_converted_line_ends(inbox, tmp_path):
    name = inbox.propose("Short answers.", type="preference")
    outer = Inbox(tmp_path / "outer")
    shutil.copytree(inbox.root, outer.root / "memory", ignore=shutil.ignore_patterns(".git"))
    outer.git("init", "-q")
    outer.age(10)
    outer.git("clone", "-q", "-c", "core.autocrlf=true", ".", str(tmp_path / "clone"))
    clone = Inbox(tmp_path / "clone" / "memory")
    clone.propose("Due.", project="site", **DUE)
    clone.age(10)
    assert len(clone.data("promote")["promoted"]) == 1
    assert clone.read(clone.approve(name)).endswith("\r\n- Short answers.\r\n")
    assert (clone.git("status", "--porcelain"), clone.listed()) == ("", [])


def test_what_needs_a_person_waits_and_says_why(inbox):
    inbox.write("10-projects/site/notes/old.md", "Old.\n")
    inbox.commit()
    cases = {
        "lazy approval": {"risk": "medium"},
        "risk is high": {"risk": "high"},
        "confidence is hypothesis": {"confidence": "hypothesis"},
        "captured": {"captured": True},
        "a decision": {"type": "decision"},
        "tool's fix": {"type": "tool_pattern", "tool": "npm"},
        "supersedes": {"supersedes": ["old"]},
        "private": {"type": "skill", "sensitivity": "private"},
        "client's own folder": {"project": None, "client": "acme"},
        "origin is unknown": {"project": None, "domain": "writing"},
        "another project": {"origin_project": "app"},
        "mentions a client": {"title": "Globex"},
        "outside its own project": {"destination": "00-global/MEMORY.md"},
        "only a person adds": {"destination": "10-projects/site/70-decisions"},
        "asks for the file": {"destination": "10-projects/site/notes/old.md"},
        "deferred": {},
    }
    ids = {
        why: inbox.propose(f"Point {number}.", **{"project": "site", **DUE, **fields})
        for number, (why, fields) in enumerate(cases.items())
    }
    inbox.age(30)
    inbox.ok("review", "--defer", ids["deferred"])
    found = reasons(inbox)
    assert [why for why in cases if why not in found[ids[why]]] == []
    assert inbox.data("promote")["promoted"] == []


def test_one_that_asks_for_a_new_file_is_promoted_beside_it_under_a_name_that_it_did_not_choose(inbox):
    inbox.propose("Carts hold 50 items.", project="site", destination="10-projects/site/notes/shop/index.md", **DUE)
    inbox.age(8)
    [promoted] = inbox.data("promote")["promoted"]
    assert promoted["path"].startswith("10-projects/site/notes/shop/carts-hold-50-items-")


def test_without_clients_it_promotes_into_domains_and_skills_but_not_out_of_a_project(clientless):
    expected = {
        clientless.propose("One.", domain="writing", **DUE): "20-domains/writing/",
        clientless.propose("Two.", type="skill", domain="writing", **DUE): "50-skills/published/",
        clientless.propose("Three.", origin_project="site", domain="writing", **DUE): "10-projects/site/",
        clientless.propose("Four.", origin_project="site", type="skill", **DUE): "10-projects/site/",
    }
    clientless.propose("Five.", type="preference", **DUE)
    clientless.write("90-inbox/a.md", block("Six.", domain="writting", **DUE))
    clientless.age(8)
    promoted = clientless.data("promote")["promoted"]
    assert {row["id"]: row["path"][: len(expected[row["id"]])] for row in promoted} == expected
    assert "two-" in clientless.read("50-skills/INDEX.md") and clientless.problems() == []


def test_a_copy_of_what_was_rejected_deferred_or_promoted_is_not_promoted(inbox):
    rejected, deferred = (inbox.propose(text, project="site", **DUE) for text in ("No.", "Later."))
    inbox.ok("review", "--reject", rejected, "--defer", deferred)
    for number, text in enumerate(("No.", "Later.", "Yes.", "Yes.")):
        inbox.write(f"90-inbox/{number}.md", block(text, project="site", **DUE))
    inbox.age(30)
    assert [inbox.note(row["path"]).body for row in inbox.data("promote")["promoted"]] == ["Yes.\n"]
    assert inbox.data("promote")["promoted"] == []


@pytest.mark.parametrize("setting", ['[policy]\nmode = "adversarial"', "[inbox]\nauto_promote = false"])
def test_it_can_be_off_and_an_uncommitted_setting_does_not_turn_it_on(inbox, setting):
    inbox.write(".fedmem.toml", f"format = 1\n{setting}\n")
    inbox.commit()
    inbox.propose("Due.", project="site", **DUE)
    inbox.age(30)
    inbox.write(".fedmem.toml", "format = 1\n")
    assert "promotion is off" in inbox.ok("promote")
    assert len(inbox.listed()) == 1
