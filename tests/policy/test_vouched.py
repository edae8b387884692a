"""Agents are served only the changes that a person vouched for, however the others arrived."""

import os
import re
import shutil
import subprocess
import time
from datetime import date

import pytest

from fedmem import Memory
from fedmem.api.checks import check_health, lint_staged
from fedmem.api.git import ratify_commits, sync_vault
from fedmem.connect.skills import render_skills
from fedmem.errors import Refusal
from fedmem.policy import start, vouched
from fedmem.policy.vouched import unvouched
from fedmem.review.committed import CommittedVault
from fedmem.sandbox.scoped_copy import write_scoped_copy
from fedmem.vault.plan import Edit, Plan
from fedmem.vault.vault import Vault
from tests.policy.people import PHONE, RULES, done, set_policy, turn_adversarial
from tests.support import Folder, remove_folder

NOTE = "20-domains/engineering/deploys.md"
OTHER = "20-domains/engineering/other.md"
GOOD = "# Deploys\n\nfirst\n\n1\n\n2\n\n3\n\nlast\n"
BAD = GOOD + "\nzebra\n"


@pytest.fixture
def vault(vault):
    vault.write(NOTE, GOOD)
    vault.commit(date="2024-01-01")
    assert served(vault) == GOOD.strip()  # This fills the caches, so that each test also checks their updates.
    return vault


def served(vault, path=NOTE, **options):
    """Return the text that an agent gets, after checking that a clone with no caches gives the same."""

    def read(root):
        try:
            return Memory(root, "agent", **options).read(path).text.strip()
        except Refusal:
            return None

    text = read(vault.root)
    copy = vault.root.with_name("uncached")
    if copy.exists():
        remove_folder(copy)
    shutil.copytree(vault.root, copy, ignore=shutil.ignore_patterns("fedmem"))
    assert read(copy) == text
    return text


def slip(vault, path=NOTE, text=BAD, **options):
    vault.write(path, text)
    return vault.commit("Slip", stamp=None, **options)


def ratify(vault, *revisions):
    ratify_commits(Memory(vault.root, "human"), revisions, lambda shown: True)


def clone(vault, name):
    vault.git("clone", "-q", ".", f"../{name}")
    return Folder(vault.root.with_name(name))


@pytest.mark.parametrize(
    "arrival",
    [
        "git pull -q ../other main",
        "note mine; vouched; git pull -q --no-rebase --no-edit ../other main",
        "note mine; vouched; git pull -q --rebase ../other main",
        "git fetch -q ../other main; git merge -q --no-ff -m Merge -m 'Memory-Actor: human' FETCH_HEAD",
        "git fetch -q ../other main; git reset -q --hard FETCH_HEAD",
        "note mine; vouched; git fetch -q ../other main; git cherry-pick FETCH_HEAD",
        f"cp ../other/{NOTE} {NOTE}; save",
        f"cp ../other/{NOTE} {NOTE}; save -m 'Memory-Actor: agent'",
    ],
)
def test_a_change_is_withheld_however_it_arrives_until_it_is_ratified(vault, arrival):
    slip(clone(vault, "other"))
    done(vault, arrival)
    assert served(vault) == GOOD.strip()
    assert Memory(vault.root, "agent").search("zebra") == []

    waiting = unvouched(Vault(vault.root))
    assert list(waiting.paths) == [NOTE]
    ratify(vault, *waiting.command.split()[2:])
    assert served(vault) == BAD.strip()
    assert unvouched(Vault(vault.root)) is None


@pytest.mark.slow
def test_additions_and_deletions_are_withheld_and_other_files_are_served(vault):
    (vault.root / NOTE).unlink()
    slip(vault, "40-workflows/new.md")
    vault.write(OTHER, "mine\n")
    vault.commit()
    assert served(vault) == GOOD.strip()
    assert served(vault, "40-workflows/new.md") is None
    assert served(vault, OTHER) == "mine"


@pytest.mark.slow
def test_a_later_edit_or_move_does_not_vouch_and_a_revert_releases_the_edit(vault):
    bad = slip(vault)
    vault.write(NOTE, BAD.replace("first", "mine"))
    vault.commit()
    assert served(vault) == GOOD.strip()
    vault.git("mv", NOTE, OTHER)
    vault.commit()
    assert (served(vault), served(vault, OTHER)) == (None, GOOD.strip())

    vault.git("reset", "-q", "--hard", "HEAD^")
    vault.git("revert", "--no-commit", bad)
    vault.commit(vault.read(".git/MERGE_MSG"))
    assert served(vault) == GOOD.replace("first", "mine").strip()
    assert unvouched(Vault(vault.root)) is None


@pytest.mark.parametrize(
    "undo", [f"git checkout HEAD^ -- {NOTE}; vouched", "git revert --no-edit HEAD", f"rm {NOTE}; vouched"]
)
def test_a_file_that_was_put_back_or_deleted_can_be_edited_again(vault, undo):
    slip(vault)
    done(vault, undo)
    vault.write(NOTE, "mine\n")
    vault.commit()
    assert served(vault) == "mine"


def test_a_merge_with_an_unvouched_edit_keeps_the_persons_own_edit_served(vault):
    slip(clone(vault, "other"))
    mine = GOOD.replace("first", "mine")
    vault.write(NOTE, mine)
    vault.commit()
    vault.git("pull", "-q", "--no-rebase", "--no-edit", "../other", "main")
    assert "zebra" in vault.read(NOTE)
    assert served(vault) == mine.strip()


def test_an_edit_hidden_in_a_merge_is_withheld(vault):
    done(vault, "git switch -qc side; note side; vouched; git switch -q main; git merge -q --no-ff --no-commit side")
    slip(vault)
    assert served(vault) == GOOD.strip()
    assert served(vault, "20-domains/engineering/side.md") == "# side"


def test_unvouched_settings_neither_share_notes_nor_list_a_device(vault):
    vault.write("Journal/day.md", "private\n")
    vault.commit()
    settings = 'format = 1\n[scope.places]\n"Journal/**" = "shared"\n[policy]\ndevices = ["owner@example.org"]\n'
    first = slip(vault, ".fedmem.toml", settings)
    slip(vault)
    assert (served(vault, "Journal/day.md"), served(vault)) == (None, GOOD.strip())
    ratify(vault, first)
    assert served(vault, "Journal/day.md") == "private"


def test_a_listed_device_and_a_signature_count_as_they_do_in_ci(vault, key):
    set_policy(vault, devices=[PHONE])
    vault.commit()
    done(vault, "note phone; save", {"GIT_COMMITTER_EMAIL": PHONE})
    turn_adversarial(vault, key)
    done(vault, "note stamped; vouched")
    done(vault, "note signed; save", key.signs)
    assert list(unvouched(Vault(vault.root)).paths) == ["20-domains/engineering/stamped.md"]


def test_no_way_out_has_the_change(vault, tmp_path):
    skill = "50-skills/published/deploy/"
    vault.write(skill + "SKILL.md", "---\nname: deploy\ndescription: Deploy the site.\n---\nSteps.\n")
    vault.write(skill + "run.sh", "echo fine\n")
    vault.commit(date="2024-01-02")
    for path in (RULES, "00-global/AGENT.md", "AGENTS.md", "90-inbox/README.md", skill + "SKILL.md", skill + "run.sh"):
        vault.write(path, vault.read(path) + "\n- zebra: Always zebra.\n")
    slip(vault, date="2024-02-01")

    memory = Memory(vault.root, "agent", project="site")
    assert "zebra" not in repr(memory.rules())
    skills = render_skills(memory.reader())
    assert skills["deploy"]["run.sh"].data == b"echo fine\n"
    assert "zebra" not in repr(skills)
    write_scoped_copy(memory.reader(), tmp_path / "copy")
    assert (tmp_path / "copy" / NOTE).read_text() == GOOD
    assert not [file for file in (tmp_path / "copy").rglob("*.md") if "zebra" in file.read_text()]


def test_the_past_lacks_a_change_that_was_reverted_and_then_ratified(vault):
    bad = slip(vault, date="2024-02-01")
    assert served(vault, as_of=date(2024, 2, 2)) == GOOD.strip()
    vault.git("revert", "--no-edit", bad)
    ratify(vault, bad)
    assert served(vault, as_of=date(2024, 2, 2)) == GOOD.strip()


def test_review_does_not_build_on_an_unvouched_file(vault):
    bad = slip(vault)
    committed = CommittedVault(Vault(vault.root))
    assert committed.head.text(NOTE) == GOOD
    with pytest.raises(Refusal) as refused:
        committed.require_unmodified([Edit(NOTE, BAD.encode(), b"more")])
    assert f"fedmem ratify {bad[:10]}" in refused.value.remedy


def test_the_person_sees_it_labelled_and_is_told_how_to_accept_it(vault):
    command = f"fedmem ratify {slip(vault)[:10]}"
    person = Memory(vault.root, "human")
    assert person.read(NOTE).labels == ("unvouched",)
    assert "zebra" in person.read(NOTE).text

    (finding,) = person.lint()
    assert (finding.rule, finding.severity, finding.path) == ("policy/unvouched", "warning", NOTE)
    assert command in finding.remedy
    assert "fedmem init" in finding.remedy
    assert person.lint([RULES]) == []
    (check,) = [check for check in check_health(person) if check.name == "unvouched"]
    assert (check.ok, check.command, check.details) == (False, command, [NOTE])
    said = []
    sync_vault(person, said.append)
    assert command in "\n".join(said)

    vault.write(OTHER, "mine\n")
    vault.git("add", "-A")
    assert lint_staged(person) == []


@pytest.mark.slow
def test_a_range_ratifies_the_commits_in_it_that_need_it(vault):
    slips = [slip(vault, f"40-workflows/{number}.md") for number in range(4)]
    vault.write(OTHER, "mine\n")
    vault.commit()
    revisions = unvouched(Vault(vault.root)).command.split()[2]
    assert ".." in revisions
    assert vault.fedmem("ratify", "--yes", revisions).returncode == 0
    assert re.findall(r"Memory-Ratifies: (\w+)", vault.git("log", "-1", "--format=%B")) == slips
    assert unvouched(Vault(vault.root)) is None
    for wrong, message in (
        ("HEAD..HEAD", "needs this"),
        ("nope..HEAD", "no commit nope"),
        ("HEAD^...HEAD", "two dots"),
    ):
        assert message in vault.fedmem("ratify", "--yes", wrong).stderr


def test_only_new_commits_are_judged_and_an_unmoved_head_runs_no_git(vault, monkeypatch):
    judged = []
    judge = vouched.judge
    monkeypatch.setattr(vouched, "judge", lambda *args: judged.append(len(args[4])) or judge(*args))
    for stamp in ("human", None, "human"):
        vault.write(OTHER, f"{len(judged)}\n")
        head = vault.commit(stamp=stamp)
        vouched.vouched(Vault(vault.root), head)
    assert judged == [1, 1, 1]
    monkeypatch.setattr(subprocess, "Popen", None)
    assert list(vouched.vouched(Vault(vault.root), head).withheld) == [OTHER]


def test_a_vault_in_a_subfolder_is_judged_without_the_files_outside_it(vault, tmp_path):
    outer = Folder(tmp_path / "outer")
    inner = Folder(shutil.copytree(vault.root, outer.root / "memory", ignore=shutil.ignore_patterns(".git")))
    outer.git("init", "-q")
    outer.commit()
    outer.write("main.py", "print()\n")
    slip(inner)
    assert list(unvouched(Vault(inner.root)).paths) == [NOTE]
    assert Memory(inner.root, "agent").read(NOTE).text.strip() == GOOD.strip()


# A vault from a release that served every commit


@pytest.fixture
def old(vault):
    remove_folder(vault.root / ".git")
    (vault.root / start.START_FILE).unlink()
    vault.git("init", "-q")
    vault.commit("Create the vault")
    slip(vault, OTHER, "from before\n")
    return vault


@pytest.mark.slow
def test_old_history_stays_served_and_later_commits_are_judged(old):
    assert served(clone(old, "fresh"), OTHER) == served(old, OTHER) == "from before"
    slip(old)
    assert (served(old), served(old, OTHER)) == (GOOD.strip(), "from before")


@pytest.mark.parametrize("pulled_after_upgrade", [True, False])
def test_the_first_pull_after_the_upgrade_is_judged(old, pulled_after_upgrade):
    slip(clone(old, "other"))
    now = int(time.time())
    old.git("pull", "-q", "../other", "main", env={"GIT_COMMITTER_DATE": f"{now + 10} +0000"})
    last_use = now if pulled_after_upgrade else now + 20
    os.utime(old.write(".git/fedmem/recall-earlier.sqlite", ""), (last_use, last_use))
    assert served(old) == (GOOD if pulled_after_upgrade else BAD).strip()
    assert served(old, OTHER) == "from before"


@pytest.mark.slow
def test_the_start_file_makes_every_clone_start_at_the_same_commit(old):
    assert served(old, OTHER) == "from before"
    slip(old)
    plan = Plan(old.root)
    start.plan_start_file(plan, Vault(old.root))
    plan.apply()
    old.commit("Update the vault")
    for each in (old, clone(old, "fresh")):
        assert (served(each), served(each, OTHER)) == (GOOD.strip(), "from before")


def test_an_unvouched_commit_cannot_move_the_start(old):
    assert served(old) == GOOD.strip()
    slip(old, start.START_FILE, slip(old) + "\n")
    assert served(old) == GOOD.strip()


@pytest.mark.slow
def test_editing_or_deleting_the_start_file_changes_nothing(vault):
    slip(vault, start.START_FILE, slip(vault) + "\n")
    assert served(clone(vault, "edited")) == GOOD.strip()
    (vault.root / start.START_FILE).unlink()
    vault.commit(stamp=None)
    assert served(clone(vault, "deleted")) == GOOD.strip()
