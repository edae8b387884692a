"""The drop box on any file system, in any mix of encodings, and with entries in the wrong place."""

import errno
import itertools
import os
import shutil
import tempfile
import threading
import time
from pathlib import Path

import pytest

from fedmem.inbox import drop_box
from fedmem.markdown.text import as_utf8
from tests.inbox.support import BOX, block, fake_token

MARKER = "<!-- Entries go below this line -->\n"


def texts(inbox):
    return sorted(row["text"] for row in inbox.listed())


@pytest.fixture(params=["links", "no links", "another device"])
def anywhere(request, inbox, monkeypatch):
    if request.param == "no links":

        def refuse(*_):
            raise OSError(errno.EPERM, "Operation not permitted")

        monkeypatch.setattr(os, "link", refuse)
    if request.param != "another device":
        yield inbox
        return
    shared_memory = Path("/dev/shm")
    if not shared_memory.is_dir() or shared_memory.stat().st_dev == inbox.root.stat().st_dev:
        pytest.skip("needs a second device")
    with tempfile.TemporaryDirectory(dir=shared_memory) as folder:
        shutil.move(inbox.root / ".git", f"{folder}/git")
        inbox.write(".git", f"gitdir: {folder}/git\n")
        yield inbox


@pytest.mark.skipif(os.name != "nt", reason="only Windows refuses to replace an open file")
def test_a_box_that_stays_open_on_windows_is_named_and_loses_nothing(anywhere):
    with (anywhere.root / BOX).open("a") as stream:
        stream.write(block("Early."))
        stream.flush()
        with pytest.raises(PermissionError, match=r"open in another program.*suggested-memory\.md"):
            drop_box.empty(anywhere.vault)
        stream.write(block("Late."))
    anywhere.ok("promote")
    assert texts(anywhere) == ["Early.", "Late."]


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot replace a file that is open")
@pytest.mark.parametrize("command", ["promote", "sync"])
def test_a_writer_that_has_it_open_loses_nothing_even_after_a_secret(anywhere, command):
    empty = anywhere.read(BOX)
    with (anywhere.root / BOX).open("a") as stream:
        stream.write(block("Early.") + block(f"Use {fake_token()}"))
        stream.flush()
        anywhere.ok(command)
        stream.write(block("Late."))
    anywhere.ok("sync")
    assert texts(anywhere)[:2] == ["Early.", "Late."]
    assert (anywhere.read(BOX), anywhere.git("status", "--porcelain")) == (empty, "")
    files = [*anywhere.root.rglob("*"), *anywhere.vault.state_dir.rglob("*")]
    assert [file for file in files if file.is_file() and fake_token().encode() in file.read_bytes()] == []


def test_appends_during_many_emptyings_each_arrive_once(anywhere):
    def append():
        for number in range(150):
            with (anywhere.root / BOX).open("a") as stream:
                stream.write(block(f"Entry {number}."))
            time.sleep(0.003)

    writer = threading.Thread(target=append)
    writer.start()
    while writer.is_alive():
        drop_box.empty(anywhere.vault)
    drop_box.empty(anywhere.vault)
    assert texts(anywhere) == sorted(f"Entry {number}." for number in range(150))
    assert anywhere.read(BOX).count(MARKER) == 1


@pytest.mark.parametrize("wide", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_any_mix_of_encodings_is_read_as_it_was_written(wide, newline):
    lines = ["Plain words here.", "Odd words here.", "ação é boa", "上一个上海の上に", "Привет, мир", "---\n\nok 🙂"]
    for first, second, third in itertools.permutations(lines, 3):
        parts = [f"# Box\n{first}\n", f"{second}\n", f"\n{third}\n"]
        parts = [part.replace("\n", newline) for part in parts]
        expected = "".join(parts).encode()
        wide_first = f"\ufeff{parts[0]}".encode(wide) + parts[1].encode()
        assert as_utf8(wide_first + parts[2].encode()) == expected
        assert as_utf8(wide_first + parts[2].encode(wide)) == expected
        assert as_utf8(f"\ufeff{''.join(parts)}".encode(wide)) == expected
    for ending in ("No line end", "No line end."):
        assert as_utf8("\ufeffBox\n".encode(wide) + ending.encode()) == f"Box\n{ending}".encode()


@pytest.mark.parametrize(
    "encodings",
    [("utf-16", "utf-8", "utf-16-le"), ("utf-8", "utf-16-le", "utf-8"), ("utf-8-sig", "utf-16", "utf-16")],
)
def test_entries_in_another_encoding_are_committed_as_they_were_written(inbox, encodings):
    parts = [inbox.read(BOX) + block("Ação one."), block("Second, 上海."), block("Third.")]
    inbox.write(BOX, b"".join(map(str.encode, parts, encodings)))
    inbox.ok("sync")
    assert texts(inbox) == ["Ação one.", "Second, 上海.", "Third."]
    assert [row["faults"] for row in inbox.listed()] == [[], [], []]
    assert inbox.git("status", "--porcelain") == ""


@pytest.mark.parametrize("entry", [block("Misplaced."), "Misplaced.\n"])
@pytest.mark.parametrize("before", [MARKER, "# Suggested memory\n"])
def test_an_entry_above_the_marker_is_taken_like_any_other(inbox, entry, before):
    empty = inbox.read(BOX)
    inbox.write(BOX, empty.replace(before, entry + before) + block("In place."))
    assert texts(inbox) == ["In place.", "Misplaced."]
    assert (("inbox/malformed", BOX) in inbox.problems()) == (entry == "Misplaced.\n")
    inbox.ok("sync")
    assert (texts(inbox), inbox.read(BOX)) == (["In place.", "Misplaced."], empty)


def test_another_drop_box_keeps_its_own_explanation_and_samples(inbox):
    top = f"---\ntype: inbox\n---\n# Box\n\nWrite this:\n\n```\n{block('Sample.')}```\n<!--\n{block('Too.')}-->\n"
    inbox.write(BOX, top + block("Misplaced.") + MARKER)
    inbox.ok("promote")
    assert (texts(inbox), inbox.read(BOX)) == (["Misplaced."], top + MARKER)
