"""`fedmem erase`, and the steps that it prints to purge git's history."""

import json
import os
import re
import shutil

import pytest

from fedmem import Memory
from fedmem.api.review import list_pending, open_review
from fedmem.capture import closing_messages
from fedmem.capture.folder_history import FolderHistory
from fedmem.index.conversations import ConversationRow, MessageRow, with_index
from fedmem.session.state import SessionState
from fedmem.vault.connections import connections
from tests.support import AGENT, Folder, remove_folder

pytestmark = pytest.mark.slow
posix = pytest.mark.skipif(os.name != "posix", reason="the steps are for a POSIX shell")

TRACE = re.compile(rb"(?i)zorvex|quillon|blimptech|marmalade|apexia")
LESSONS = "20-domains/engineering/lessons.md"


def traces(*roots):
    """Return each file or folder that has the client in its name or content, git's compressed objects aside."""
    found = []
    for root in roots:
        for file in root.rglob("*"):
            path = file.relative_to(root).as_posix()
            data = file.read_bytes() if file.is_file() and ".git/objects/" not in path else b""
            if TRACE.search(path.encode() + data):
                found.append(path)
    return sorted(found)


def traces_in_objects(clone):
    objects = clone.run("git", "cat-file", "--batch-all-objects", "--batch").stdout
    assert "teapot" in objects
    return TRACE.findall(objects.encode())


def erase(vault, name="zorvex"):
    done = vault.fedmem("erase", "--client", name, "--yes")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def steps_in(output, title):
    return re.search(rf"{title}.*:\n((?:  .*\n)+)", output)[1]


def run_steps(clone, output, title):
    steps = steps_in(output, title)
    done = clone.run("sh", "-c", steps)
    assert done.returncode == 0, steps + done.stdout + done.stderr
    return done.stdout


def served(vault):
    return sorted(note.path for note in Memory(vault.root, "agent", project="app").list())


def test_the_client_is_left_only_where_erase_says(vault, code, home, files_in):
    assert "marmalade" in code.read(".claude/skills/deploy/SKILL.md")
    event = {"hook_event_name": "SessionStart", "session_id": "one", "cwd": str(code.root), "source": "startup"}
    assert "quillon" in code.fedmem("hook", "claude", stdin=json.dumps(event)).stdout
    closing_messages.save(connections()[0], closing_messages.ClosingMessage(4e9, "claude", "one", "", "marmalade"))
    SessionState("claude", "one").put("prompt", "marmalade")
    row = ConversationRow("key", "1", "quillon", "claude", "one", "file")
    with_index(Memory(vault.root).vault, lambda index: index.store(row, [MessageRow("user", "", "marmalade")]))
    vault.write(".trash/gone.md", "---\nclient: zorvex\n---\nmarmalade\n")
    vault.fedmem("review", "--list")
    vault.append("90-inbox/suggested-memory.md", "\n## 2026-05-03 — engineering\nSuggestion: Zorvex likes marmalade.\n")
    before = files_in(vault.root)
    before_served = served(vault)

    assert "30-clients/zorvex/logo.png" in vault.fedmem("erase", "--client", "zorvex", "--dry-run").stdout
    assert vault.fedmem("erase", "--client", "zorvex").returncode == 1  # No answer means no.
    assert files_in(vault.root) == before
    assert len(connections()) == 1

    done = vault.fedmem("erase", "--client", "Zorvex", stdin="y\n")
    assert done.returncode == 0, done.stderr
    assert f"still name the client:\n  {LESSONS} (line 6)\n\n" in done.stdout
    assert [path for path in traces(vault.root, home, code.root) if not path.startswith(".git/logs/")] == [LESSONS]
    assert connections() == []
    assert served(vault) == before_served
    assert [each for each in vault.findings() if each["severity"] == "error"] == []
    assert vault.git("status", "--porcelain") == ""
    assert "teapot queue" in vault.read("90-inbox/suggested-memory.md")
    assert "project=app" in vault.read("99-archive/session-log.md")
    assert "Tests run with pytest." in vault.read("00-global/MEMORY.md")
    assert "id=" not in vault.read("99-archive/review-log.md")


def test_an_emptied_drop_box_loses_only_the_clients_entries(vault):
    with open_review(Memory(vault.root)):
        pass
    erase(vault)
    assert [path for path in traces(vault.root) if not path.startswith(".git/logs/")] == [LESSONS]
    assert [each.suggestion.project for each in list_pending(Memory(vault.root))] == ["app"]


@pytest.mark.parametrize(
    ("function", "count"), [("os.fsync", 3), ("shutil.rmtree", 2), ("fedmem.git.commits.move_head", 1)]
)
def test_it_can_be_run_again_after_a_kill(vault, tmp_path, killed_at, files_in, function, count):
    whole = Folder(shutil.copytree(vault.root, tmp_path / "whole"))
    erase(whole)
    killed_at(vault, function, count, "erase", "--client", "zorvex", "--yes")
    erase(vault)
    assert files_in(vault.root) == files_in(whole.root)
    assert vault.git("rev-parse", "HEAD^{tree}") == whole.git("rev-parse", "HEAD^{tree}")
    assert [path for path in traces(vault.root) if not path.startswith(".git/logs/")] == [LESSONS]


@posix
def test_the_printed_steps_purge_history_and_a_second_clone_follows(vault, tmp_path):
    vault.write("20-domains/engineering/early.md", "# Early\n\nA marmalade note that is filed later.\n")
    vault.write("20-domains/engineering/zorvex-retro.md", "# Retro\n\nIt went well.\n")
    vault.commit()
    vault.git("mv", "20-domains/engineering/early.md", "30-clients/zorvex/early.md")
    vault.commit()
    vault.write("20-domains/engineering/phone.md", "# Phone\n\nWritten without the hooks.\n")
    assert vault.fedmem("ratify", vault.commit(stamp=None), "--yes").returncode == 0
    assert vault.fedmem("rename", "client", "zorvex", "apexia").returncode == 0

    Folder(tmp_path).git("init", "-q", "--bare", "remote.git")
    vault.git("remote", "add", "origin", tmp_path / "remote.git")
    vault.git("push", "-qu", "origin", "main")
    Folder(tmp_path).git("clone", "-q", "remote.git", "laptop")
    laptop = Folder(tmp_path / "laptop")
    for clone, project in ((laptop, "quillon"), (vault, "app")):
        clone.append("99-archive/session-log.md", f"- 2026-06-01T10:00:00Z session project={project}\n")
        clone.commit()
        assert clone.fedmem("sync").returncode == 0
    before = served(vault)
    assert "20-domains/engineering/phone.md" in before

    assert "still in the vault" in vault.fedmem("erase", "--client", "apexia", "--history").stderr
    output = erase(vault, "apexia")
    vault.append("README.md", "Unsaved.\n")
    assert "would lose" in vault.fedmem("erase", "--client", "apexia", "--history").stderr
    vault.commit()
    assert vault.fedmem("sync").returncode == 0
    run_steps(vault, output, "In this clone")
    followed = run_steps(laptop, output, "Then in every other clone")
    assert "already been purged" in followed
    assert "filter-repo" not in followed and "push --force" not in followed
    remote = Folder(tmp_path / "remote.git")
    remote.git("gc", "-q", "--prune=now")

    assert traces_in_objects(remote) == []
    for clone in (vault, laptop):
        assert traces_in_objects(clone) == []
        assert traces(clone.root) == []
        assert [each for each in clone.findings("--since", "0") if each["severity"] == "error"] == []
        assert served(clone) == before
    laptop.write("20-domains/engineering/later.md", "# Later\n\nLife goes on.\n")
    laptop.commit()
    assert [clone.fedmem("sync").returncode for clone in (laptop, vault)] == [0, 0]
    assert "later.md" in vault.fedmem("search", "life goes on", "--project", "app", env=AGENT).stdout


@posix
def test_each_clone_is_given_only_the_steps_that_apply_to_it(vault, tmp_path, code):
    Folder(tmp_path).git("init", "-q", "--bare", "remote.git")
    vault.git("remote", "add", "origin", tmp_path / "remote.git")
    assert vault.fedmem("sync").returncode == 0
    Folder(tmp_path).git("clone", "-q", "remote.git", "laptop")
    laptop = Folder(tmp_path / "laptop")
    erase(vault)
    assert [clone.fedmem("sync").returncode for clone in (vault, laptop)] == [0, 0]

    said = erase(laptop)
    assert "erased in another clone" in said and "filter-repo" not in said
    assert "filter-repo" in laptop.fedmem("erase", "--client", "zorvex", "--history", "--dry-run").stdout
    output = vault.fedmem("erase", "--client", "zorvex", "--dry-run").stdout
    assert "already erased" in output
    run_steps(vault, output, "In this clone")

    # Pasted into a code repository by mistake, the steps must not reset it.
    Folder(tmp_path).git("clone", "-q", "code", "work")
    work = Folder(tmp_path / "work")
    work.write("more.py", "")
    unpushed = work.commit()
    pasted = work.run("sh", "-c", steps_in(output, "Then in every other"), env={"FEDMEM_VAULT": str(laptop.root)})
    assert "is not a vault" in pasted.stderr
    assert work.git("rev-parse", "HEAD") == unpushed

    assert "rewritten" in laptop.fedmem("sync").stderr
    run_steps(laptop, erase(laptop), "Unless they are running")
    assert traces_in_objects(laptop) == []


@posix
@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="it needs ssh-keygen")
def test_a_signed_history_is_served_after_the_purge(vault, home):
    assert vault.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / "key").returncode == 0
    for name, value in (("gpg.format", "ssh"), ("commit.gpgsign", "true"), ("user.signingkey", home / "key")):
        vault.git("config", name, value)
    signer = "owner@example.org " + " ".join((home / "key.pub").read_text().split()[:2])
    vault.append(".fedmem.toml", f'\n[policy]\nmode = "adversarial"\nsigners = ["{signer}"]\n')
    vault.commit()
    vault.write("20-domains/engineering/signed.md", "# Signed\n\nIt has a signature.\n")
    vault.commit()
    before = served(vault)
    assert "20-domains/engineering/signed.md" in before

    run_steps(vault, erase(vault), "In this clone")
    assert traces_in_objects(vault) == []
    assert served(vault) == before
    assert [each for each in vault.findings("--since", "0") if each["severity"] == "error"] == []


@posix
def test_a_project_named_by_an_ordinary_word_takes_no_other_text_with_it(vault):
    text = "# Hosting\n\nA static site is cheap, and each site has a teapot.\n"
    vault.write("20-domains/engineering/hosting.md", text)
    vault.append("00-global/MEMORY.md", "- Keep the site map current.\n")
    vault.commit()
    output = erase(vault, "acme")
    assert "hosting.md" not in output
    run_steps(vault, output, "In this clone")

    assert vault.read("20-domains/engineering/hosting.md") == text
    assert "site map" in vault.read("00-global/MEMORY.md")
    assert "acme" not in vault.run("git", "cat-file", "--batch-all-objects", "--batch").stdout.lower()
    assert vault.git("log", "--all", "--", "10-projects/site") == ""
    assert "marmalade" in vault.fedmem("search", "marmalade", "--project", "quillon", env=AGENT).stdout


def test_the_record_of_answers_keeps_its_line_ends(vault):
    vault.write(".copier-answers.yml", vault.read(".copier-answers.yml").replace("\n", "\r\n").encode())
    vault.commit()
    erase(vault)
    record = (vault.root / ".copier-answers.yml").read_bytes()
    assert record.startswith(b"# Copier") and b"zorvex" not in record
    assert record.count(b"\n") == record.count(b"\r\n")


def test_a_deleted_repository_is_disconnected_and_forgotten(vault, code, home):
    FolderHistory(connections()).save()
    assert vault.fedmem("rename", "project", "quillon", "apexia").returncode == 0
    assert FolderHistory(connections()).taken_over == []  # Its past conversations are still its own.
    vectors = vault.write(".git/fedmem/vectors-1.sqlite", b"\0")
    remove_folder(code.root)

    erase(vault)
    assert connections() == []
    assert traces(home) == []
    assert not vectors.exists()


def test_a_note_that_another_machine_added_meanwhile_goes_with_its_project(vault, tmp_path):
    Folder(tmp_path).git("init", "-q", "--bare", "remote.git")
    vault.git("remote", "add", "origin", tmp_path / "remote.git")
    vault.git("push", "-qu", "origin", "main")
    Folder(tmp_path).git("clone", "-q", "remote.git", "laptop")
    laptop = Folder(tmp_path / "laptop")
    laptop.write("10-projects/quillon/notes/late.md", "The marmalade handover is on Monday.\n")
    laptop.commit()
    erase(vault)
    assert [clone.fedmem("sync").returncode for clone in (vault, laptop)] == [0, 0]

    erase(laptop)
    assert not (laptop.root / "10-projects/quillon").exists()
