"""Asking git which files another program's command would list, without running that command."""

import os
from collections.abc import Sequence
from typing import Literal

from fedmem.git.repository import Repository

Listing = Literal["log", "show", "diff", "ls-files"]

_TIMEOUT_SECONDS = 3
# Only names are printed, each from the repository's root, and no program that git's settings name is run on a file.
_NAMES_ONLY = ("--name-only", "--no-relative", "--no-renames", "--no-ext-diff", "--no-textconv")
_OPTIONS: dict[Listing, tuple[str, ...]] = {
    "log": (*_NAMES_ONLY, "--format=", "--no-show-signature"),
    "show": (*_NAMES_ONLY, "--format=", "--no-show-signature"),
    "diff": _NAMES_ONLY,
    "ls-files": ("--full-name", "--others", "--exclude-standard"),  # These are the untracked files.
}


def listed_files(
    repository: Repository, folder: str, listing: Listing, options: Sequence[str], operands: Sequence[str]
) -> list[str]:
    """Return the files that a command would list if it ran in `folder`, or none if git would reject it.

    The caller must have checked `options`. The `operands` are revisions and paths, and may be anybody's text.
    Raises GitTimeout if the history is too long to list.
    """
    # The operands mean what they would to the agent's own git, such as `:!memory` for "all but this folder".
    command = ["--no-literal-pathspecs", "-C", folder, listing, "-z", *_OPTIONS[listing], *options]
    separator = "--" if listing == "ls-files" else "--end-of-options"
    result = repository.capture(*command, separator, *operands, timeout=_TIMEOUT_SECONDS)
    names = os.fsdecode(result.stdout).split("\0") if result.status == 0 else []
    return sorted(filter(None, set(names)))
