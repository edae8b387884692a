"""Writing a file that another program holds open, which Windows forbids."""

import os
import threading

import pytest

from fedmem.vault.plan import write_atomically

pytestmark = pytest.mark.skipif(os.name != "nt", reason="only Windows refuses to replace an open file")


def test_a_file_that_is_open_for_a_moment_is_written(tmp_path):
    file = tmp_path / "a.md"
    threading.Timer(0.3, file.open("wb").close).start()
    write_atomically(file, b"new")
    assert file.read_bytes() == b"new"


def test_a_file_that_stays_open_is_named_and_kept(tmp_path):
    file = tmp_path / "a.md"
    file.write_bytes(b"old")
    with file.open("rb"), pytest.raises(OSError, match=r"open in another program.*a\.md"):
        write_atomically(file, b"new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]
