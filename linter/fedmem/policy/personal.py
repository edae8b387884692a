"""Telling which files are a person's own: no agent reads or writes them, so a commit there needs no stamp.

The `policy.personal` setting names them. No glob can make a file personal if agents could be served it, or if an agent
or a tool would load it as instructions, settings or code.
"""

import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from fedmem.access import write_deny_reason
from fedmem.git import trees
from fedmem.vault import layout

if TYPE_CHECKING:
    from fedmem.vault.config import Config

_OBSIDIAN = ".obsidian"
_OBSIDIAN_FOLDERS = (_OBSIDIAN, ".trash")
_HARMLESS_DOTFILES = (".ds_store", ".gitkeep")
# Tools read their settings from the vault's root, so only documents can be personal there.
_DOCUMENT_ENDINGS = (".md", ".canvas", ".base", ".pdf", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".m4a", ".webm")


class PersonalFiles(NamedTuple):
    """The personal files under some settings. By default there are none."""

    globs: frozenset[str] = frozenset()
    placed: frozenset[str] = frozenset()  # The globs of what is served or checked against. They win over `globs`.

    @classmethod
    def from_config(cls, config: "Config") -> Self:
        return cls(frozenset(config.policy.personal), frozenset([*config.scope.places, *config.lint.schemas.values()]))

    def has(self, path: str) -> bool:
        """Return whether the file at this path of the vault is personal."""
        if not can_be_personal(path):  # This comes first because it is quick, and loading the glob library is not.
            return False
        if not layout.glob_matcher(*sorted(self.globs))(path):
            return False
        return not any(layout.glob_matcher(pattern)(path) for pattern in self.placed)

    def on_disk(self, root: Path, folder: str = "") -> list[Path]:
        """Return the personal files under a vault's root. A folder that holds nothing else stands for its files."""
        found = []
        for entry in sorted((root / folder).iterdir()):
            path = entry.relative_to(root).as_posix()
            if entry.is_symlink():
                continue
            if entry.is_dir() and can_be_personal(f"{path}/note.md"):
                inside = self.on_disk(root, path)
                found += [entry] if inside and inside == sorted(entry.iterdir()) else inside
            elif entry.is_file() and self.has(path):
                found.append(entry)
        return found

    def covers(self, change: trees.Change) -> bool:
        """Return whether a change is to a personal file. A link, a repository or a program is never personal."""
        if change.new_mode in (trees.SYMLINK, trees.NESTED_REPOSITORY):
            return False
        # Some file systems mark every file as executable.
        if change.new_mode == trees.EXECUTABLE and not change.path.lower().endswith((*_DOCUMENT_ENDINGS, ".json")):
            return False
        return self.has(change.path)


def can_be_personal(path: str) -> bool:
    """Return whether any setting could make this path personal."""
    names = [_plain(name) for name in path.replace("\\", "/").split("/")]
    top = names[0]
    if top in layout.FOLDERS:
        return False
    if len(names) == 1 and (top == "readme.md" or not top.endswith(_DOCUMENT_ENDINGS)):
        return False
    if names[:2] == [_OBSIDIAN, "plugins"]:
        return False
    if top in _OBSIDIAN_FOLDERS:
        names = names[1:]
    if names and names[-1] in _HARMLESS_DOTFILES:
        names = names[:-1]
    # The names that are too powerful for the inbox are too powerful to change without a stamp.
    return write_deny_reason("/".join([layout.INBOX, "folder", *names])) is None


def _plain(name: str) -> str:
    """Return the name that the most forgiving file system would take this one for."""
    visible = "".join(filter(str.isprintable, unicodedata.normalize("NFKC", name)))
    return visible.casefold().partition(":")[0].rstrip(". ")
