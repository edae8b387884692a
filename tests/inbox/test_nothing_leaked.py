"""No secret or prompt reaches git's objects or fedmem's state, even for a moment."""

import base64
import json

import pytest

from fedmem.git import commits
from fedmem.inbox.pending import pending_suggestions
from fedmem.vault import layout
from tests.inbox.support import BOX, Inbox, block, fake_token
from tests.support import remove_folder

REPORT = f"{layout.REPORTS}/session-0123456789ab.log"


def stored(inbox):
    """Every object, reachable or not, and every other file in git's folder."""
    objects = inbox.run("git", "cat-file", "--batch-all-objects", "--batch").stdout
    files = [file.read_bytes().decode(errors="replace") for file in (inbox.root / ".git").rglob("*") if file.is_file()]
    return "".join([objects, *files]).replace("\0", "")


@pytest.mark.parametrize(
    "path, encoding",
    [("loose.md", "utf-8"), ("loose.md", "utf-16"), ("deep/data.json", "utf-8"), ("reports/pack-1.log", "utf-8")],
)
def test_sync_writes_no_object_for_a_file_with_a_secret(inbox, path, encoding):
    inbox.write(f"90-inbox/{path}", f"Use {fake_token()}\n".encode(encoding))
    name = inbox.propose("Harmless.")
    code, _, err = inbox.call("sync")
    assert code == 1 and f"90-inbox/{path}: secret/token" in err
    assert inbox.git("ls-files", f"90-inbox/{name}.md")
    assert fake_token() not in stored(inbox)


def test_a_secret_that_is_appended_after_the_scan_is_not_stored(inbox, monkeypatch):
    stage = commits.stage

    def append_then_stage(*arguments, **options):
        inbox.append(BOX, block(f"Use {fake_token()}"))
        stage(*arguments, **options)

    inbox.append(BOX, block("Committed."))
    inbox.commit()
    monkeypatch.setattr(commits, "stage", append_then_stage)
    inbox.ok("sync")
    assert fake_token() in inbox.read(BOX) and fake_token() not in stored(inbox)


def test_the_journal_of_an_interrupted_review_has_no_secret_and_is_finished(inbox):
    inbox.write("90-inbox/loose.md", f"Use {fake_token()}\n")
    [pending] = pending_suggestions(inbox.vault)
    lock = inbox.write(".git/index.lock", "")
    assert inbox.call("review", "--reject", pending.suggestion.id)[0] == 2
    rows = [row for part in json.loads(inbox.read(".git/fedmem/review.journal")) for row in part]
    recorded = b"".join(base64.b64decode(data or "") for row in rows for data in row[1:])
    assert b"Use " in recorded and fake_token().encode() not in recorded
    lock.unlink()
    inbox.write("90-inbox/loose.md", f"Use {fake_token()}\n")  # as if it was cut off before this file was removed
    inbox.ok("promote")
    assert (inbox.listed(), inbox.git("status", "--porcelain")) == ([], "")
    assert fake_token() not in stored(inbox)


def test_an_edit_that_blocks_a_merge_is_not_stored(inbox, tmp_path):
    inbox.git("clone", "-q", ".", tmp_path / "other")
    other = Inbox(tmp_path / "other")
    inbox.append(layout.USER, "- Likes tea.\n")
    inbox.commit()
    other.append(layout.USER, f"- Use {fake_token()}\n")
    assert "would overwrite" in other.call("sync")[2]
    assert fake_token() not in stored(other)


@pytest.mark.slow
def test_the_first_commit_stores_no_secret(inbox):
    remove_folder(inbox.root / ".git")
    inbox.write("40-workflows/deploy.md", f"Use {fake_token()}\n")
    inbox.fedmem("init", ".")
    assert inbox.git("ls-files", layout.RULES) and fake_token() not in stored(inbox)


@pytest.mark.parametrize("command", ["sync", "promote"])
@pytest.mark.parametrize("task", ['"log in as \\"admin\\" task=zebra"', "zebra"])
def test_the_prompt_in_an_old_session_report_is_never_committed(inbox, command, task):
    inbox.write(REPORT, f"- 2026-03-01T00:00:00Z session agent=codex task={task} report=0123456789ab\n")
    inbox.ok(command)
    kept = inbox.git("show", f"HEAD:{REPORT if command == 'sync' else layout.SESSION_LOG}")
    assert kept.endswith("session agent=codex report=0123456789ab") and "zebra" not in stored(inbox)
