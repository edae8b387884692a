"""Finding a repository's folders of decision records."""

import pytest

from fedmem.connect.record_folders import find_record_folders
from tests.support import Folder

LOG4BRAINS = "project:\n  adrFolder: ./design/log\n  packages:\n    - name: pay\n      adrFolder: ./pay/why\n"


def committed(root, files):
    repository = Folder(root)
    for path, text in files.items():
        repository.write(path, text)
    repository.git("init", "-q")
    repository.commit()
    return repository


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"doc/adr/0001-a.md": "", "docs/Decisions/db/adr/a.md": "", "docs/a.md": ""}, ["doc/adr", "docs/Decisions"]),
        ({".adr-dir": "./why/\r\n", "why/0001-a.md": ""}, ["why"]),
        ({".log4brains.yml": LOG4BRAINS, "design/log/a.md": "", "pay/why/a.md": ""}, ["design/log", "pay/why"]),
        ({".adr-dir": "../elsewhere", ".log4brains.yml": "project: [", "src/decisions/rules.py": ""}, []),
        ({"vendor/lib/docs/adr/0001-a.md": "", "tests/adr/0001-a.md": ""}, []),
    ],
)
def test_the_usual_and_the_configured_folders_are_found(tmp_path, files, expected):
    assert find_record_folders(committed(tmp_path, files).root) == expected


def test_a_folder_of_a_monorepo_has_only_its_own_records(tmp_path):
    repository = committed(tmp_path, {"pay/adr/0001-a.md": "", "shop/adr/0001-a.md": ""})
    assert find_record_folders(repository.root / "pay") == ["pay/adr"]


def test_a_folder_that_is_no_repository_has_none(tmp_path):
    Folder(tmp_path).write("adr/0001-a.md", "")
    assert find_record_folders(tmp_path) == []
