"""The repository and commit of fedmem that a new vault's CI and pre-commit config are pinned to."""

import json
from importlib.metadata import distribution
from typing import NamedTuple

from fedmem.git.origin import is_local, offers, origin_of, without_credentials
from fedmem.resources import data_root


class Pin(NamedTuple):
    source: str  # A URL or a path. It is empty if no repository that has the commit can be reached.
    commit: str
    dirty: bool  # Whether this build had uncommitted changes.


def find_pin() -> Pin:
    """Return this build's commit and a repository that has it. A remote is preferred, since CI must reach it too."""
    origin = origin_of(data_root())
    sources = list(origin.sources)
    installed_from = _installed_from(origin.commit)
    if installed_from:
        sources.insert(0, installed_from)

    for source in sorted(sources, key=is_local):
        if offers(source, origin.commit):
            return Pin(source, origin.commit, origin.dirty)
    return Pin("", origin.commit, origin.dirty)


def _installed_from(commit: str) -> str | None:
    """Return the URL that this commit was installed from (PEP 610). The build saw only a temporary clone of it."""
    record = json.loads(distribution("fedmem").read_text("direct_url.json") or "{}")
    if record.get("vcs_info", {}).get("commit_id") != commit:
        return None
    return without_credentials(record["url"])
