"""Listing the folders that were in a vault before fedmem as personal, so that nothing about them has to change."""

import os
import re
from pathlib import Path

import tomlkit

from fedmem.agents.model import all_profiles
from fedmem.policy.personal import can_be_personal
from fedmem.vault.cache import Cache
from fedmem.vault.config import load_config

_EXPLANATION = "# Your own files. No agent reads or writes them, and a commit there needs no stamp."


def with_personal_folders(root: Path, settings: bytes) -> bytes:
    """Return a new vault's settings, with each folder that is already at `root` added to `policy.personal`."""
    folders = _own_folders(root)
    if not folders:
        return settings
    globs = tomlkit.array()
    globs.extend(load_config(None, Cache(None)).policy.personal)
    for folder in folders:
        literal = re.sub(r"[*?\[]", r"[\g<0>]", folder)  # In brackets, these stand for themselves.
        globs.append(f"{literal}/**")
    return settings + f"\n[policy]\n{_EXPLANATION}\npersonal = {globs.multiline(True).as_string()}\n".encode()


def _own_folders(root: Path) -> list[str]:
    if not root.is_dir():
        return []
    loaded = _loaded_by_agents(root)
    folders = []
    for folder in sorted(root.iterdir()):
        name = folder.name
        is_utf8 = name == name.encode(errors="replace").decode()
        is_imported = f"@{name}/" in loaded or f"@./{name}/" in loaded
        if not folder.is_dir() or name.startswith(".") or not is_utf8 or is_imported:
            continue
        if can_be_personal(f"{name}/note.md"):
            folders.append(name)
    return folders


def _loaded_by_agents(root: Path) -> str:
    """Return the text of the files that agents start from. One that is a link is given as the import `@TARGET`."""
    texts = []
    for profile in all_profiles().values():
        file = root / profile.entry_point
        if file.is_symlink():
            texts.append("@" + Path(os.path.relpath(file.resolve(), root)).as_posix())
        if file.is_file():
            texts.append(file.read_bytes().decode(errors="replace"))
    return "\n".join(texts)
