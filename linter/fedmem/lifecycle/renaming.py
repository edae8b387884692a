"""One change of name: the paths that it moves, and the commit message that records it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from fedmem.git.history import Commit
from fedmem.vault import layout
from fedmem.vault.layout import MEMBER_FOLDERS, name_key

_SUBJECT = re.compile(r"Rename (\d\d-\w+)/([^/\n]+) to \1/([^/\n]+)\n")


class Renaming(NamedTuple):
    """A change of name. `kind` is "project", "client" or "domain"."""

    kind: str
    old: str
    new: str

    @property
    def folder(self) -> str:
        return MEMBER_FOLDERS[self.kind]

    @property
    def message(self) -> str:
        return f"Rename {self.folder}/{self.old} to {self.folder}/{self.new}"

    @property
    def parents(self) -> list[str]:
        """The folders in which a folder or a file may bear the name. The main one is last."""
        parents = [f"{layout.ARCHIVE}/{self.folder}", self.folder]
        if self.kind == "project":
            parents.insert(0, layout.LOCKS)
        return parents

    def is_old(self, name: str) -> bool:
        return name_key(name) == name_key(self.old)

    def moved(self, path: str, *, is_folder: bool = False) -> str:
        """Return where a file or folder will be. A file such as `30-clients/acme.md` moves with the folder."""
        for parent in self.parents:
            if not path.startswith(f"{parent}/"):
                continue
            name, slash, rest = path.removeprefix(f"{parent}/").partition("/")
            if slash or is_folder:
                if self.is_old(name):
                    return f"{parent}/{self.new}{slash}{rest}"
            else:
                stem, dot, extension = name.rpartition(".")
                if self.is_old(stem) and name.lower() not in layout.GUIDE_FILES:
                    return f"{parent}/{self.new}{dot}{extension}"
        return path


def past_renamings(commits: Iterable[Commit]) -> list[Renaming]:
    """Return the renamings that these commits made, in their order."""
    kinds = {folder: kind for kind, folder in MEMBER_FOLDERS.items()}
    found = []
    for commit in commits:
        match = _SUBJECT.match(commit.message)
        if match and match[1] in kinds:
            found.append(Renaming(kinds[match[1]], old=match[2], new=match[3]))
    return found
