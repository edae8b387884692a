"""Reading the files of a working tree."""

import random

import pytest

from fedmem.errors import TooLarge
from fedmem.vault.snapshot import WorkingTree


@pytest.mark.parametrize("size", [0, 1, 32_767, 32_768, 32_769, 200_000])
def test_a_file_is_read_whole_up_to_the_limit_and_refused_past_it(tmp_path, size):
    data = random.Random(size).randbytes(size)
    (tmp_path / "note.md").write_bytes(data)
    tree = WorkingTree(tmp_path, ["note.md"])

    assert tree.read("note.md") == tree.read("note.md", limit=size) == data
    with pytest.raises(TooLarge) as refusal:
        tree.read("note.md", limit=size - 1)
    assert refusal.value.size == size
