"""The places that can be connected: a repository, one folder of a repository, or a folder that is in none.

Each place is known by its key, which is the folder that holds its mark and its list of copied files:

- for a repository, git's common folder;
- for one folder of a repository, a folder inside that one, so that every worktree shares it and git never lists it;
- for any other folder, a hidden folder in it.

A place is given as a Checkout whose `top` is its folder and whose `common` is its key.
The idle agent hook loads this module, so it must not import pathlib, subprocess, hashlib or sqlite3.
"""

import os

from fedmem.paths import Checkout, checkout_around, is_within, real_path, self_and_parents

MARK_FILE = "fedmem-connected"
_PLAIN_KEY = ".fedmem-connection"
_PARTS = f"{os.sep}fedmem-folders{os.sep}"
_PART_KEY = f"{os.sep}.git-folder"  # It ends a part's key, so that one part's key is never inside another's.
_SUBMODULES = f"{os.sep}.git{os.sep}modules{os.sep}"


def place_around(path: str) -> Checkout | None:
    """Return the innermost marked place that holds `path`, or else its repository. Links must be resolved."""
    checkout = checkout_around(path)
    if checkout is None:
        return _plain_place_around(path, top=None)
    if part := _part_around(path, checkout):
        return part
    if is_marked(checkout.common):
        return checkout
    if is_submodule(checkout.common):
        outer = place_around(os.path.dirname(checkout.top))
        return outer if outer and is_part(outer.common) else checkout
    return _plain_place_around(path, checkout.top) or checkout  # It may have been connected before `git init`.


def place_at(folder: str) -> Checkout:
    """Return the place that is exactly this folder, whether or not it is marked."""
    checkout = checkout_around(folder)
    plain = _plain_place(folder)
    if checkout is None or is_marked(plain.common):
        return plain
    return checkout if checkout.top == folder else _part(checkout, folder)


def _part_around(path: str, checkout: Checkout) -> Checkout | None:
    if not os.path.isdir(checkout.common + _PARTS):
        return None
    for folder in self_and_parents(path):
        if folder == checkout.top:
            break
        part = _part(checkout, folder)
        if is_marked(part.common):
            return part
    return None


def _part(checkout: Checkout, folder: str) -> Checkout:
    key = checkout.common + _PARTS + os.path.relpath(folder, checkout.top) + _PART_KEY
    return checkout._replace(top=folder, common=key)


def _plain_place_around(path: str, top: str | None) -> Checkout | None:
    for folder in self_and_parents(path):
        place = _plain_place(folder)
        if is_marked(place.common):
            return place
        if folder == top:
            break
    return None


def _plain_place(folder: str) -> Checkout:
    key = os.path.join(folder, _PLAIN_KEY)
    return Checkout(top=folder, common=key, git_dir=key)


def possible_keys(path: str) -> list[str]:
    """Return the key that each folder from `path` outwards would have as a place, as far as its repository's root."""
    checkout = checkout_around(path)
    keys = []
    for folder in self_and_parents(path):
        keys.append(_plain_place(folder).common)
        if checkout and folder == checkout.top:
            return [*keys, checkout.common]
        if checkout:
            keys.append(_part(checkout, folder).common)
    return keys


def marked_at(key: str) -> float:
    """Return when a place was connected, in seconds since the epoch."""
    try:
        return os.path.getmtime(os.path.join(key, MARK_FILE))
    except OSError:
        return float("inf")


def is_marked(key: str) -> bool:
    return os.path.exists(os.path.join(key, MARK_FILE))


def is_plain(key: str) -> bool:
    """Return whether a key is that of a folder which was in no repository when it was connected."""
    return os.path.basename(key) == _PLAIN_KEY


def is_part(key: str) -> bool:
    """Return whether a key is that of one folder of a repository."""
    return key.endswith(_PART_KEY) and _PARTS in key


def is_submodule(key: str) -> bool:
    return _SUBMODULES in key


def outermost_repository(key: str) -> str:
    """Return the key of the repository that holds a submodule."""
    return os.path.join(key.partition(_SUBMODULES)[0], ".git")


def git_folder_of(key: str) -> str:
    """Return where git's common folder is for a place. A plain folder has none there, until `git init` makes it."""
    if is_plain(key):
        return os.path.join(folder_of(key), ".git")
    return key.partition(_PARTS)[0] if is_part(key) else key


def part_path(key: str) -> str:
    """Return the path of a part from its repository's root, with `/`. It is empty for any other place."""
    if not is_part(key):
        return ""
    return key.partition(_PARTS)[2].removesuffix(_PART_KEY).replace(os.sep, "/")


def folder_of(key: str) -> str:
    """Return a place's folder, as a person would name it."""
    if is_plain(key):
        return os.path.dirname(key)
    top = git_folder_of(key).removesuffix(f"{os.sep}.git")
    return os.path.normpath(os.path.join(top, part_path(key)))


def key_beside(key: str, name: str) -> str:
    """Return the key that a place would have if its repository, or its plain folder, were renamed to `name`."""
    top = folder_of(git_folder_of(key))
    renamed = real_path(os.path.join(os.path.dirname(top), name))
    return renamed + key.removeprefix(top)


def is_inside(key: str, outer: str) -> bool:
    """Return whether a place is a folder within another place."""
    is_folder = is_plain(key) or (is_part(key) and git_folder_of(key) == git_folder_of(outer))
    return is_folder and key != outer and is_within(folder_of(key), folder_of(outer))


def own_folders(key: str) -> list[str]:
    """Return the folders that exist only to hold a place's key, innermost first."""
    if is_plain(key):
        return [key]
    git_folder = git_folder_of(key)
    return [folder for folder in self_and_parents(key) if folder != git_folder and is_within(folder, git_folder)]
