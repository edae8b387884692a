"""Which repository and commit a new vault's hooks and CI gate install fedmem from."""

import json
from importlib.metadata import distribution
from typing import NamedTuple

from fedmem.git.origin import is_local, offers, origin_of, without_credentials
from fedmem.resources import data_root


class Pin(NamedTuple):
    source: str  # empty if no repository with the commit can be reached
    commit: str
    dirty: bool


def find_pin() -> Pin:
    """This build's commit, at a remote if one answers, since CI and other machines need it too."""
    origin = origin_of(data_root())
    candidates = sorted([*_installed_from(origin.commit), *origin.sources], key=is_local)
    source = next((each for each in candidates if offers(each, origin.commit)), "")
    return Pin(source, origin.commit, origin.dirty)


def for_copier(source: str) -> str:
    """Without `git+`, Copier takes most URLs for the names of folders."""
    return f"git+{source}" if source.startswith("file:") or not is_local(source) else source


def _installed_from(commit: str) -> list[str]:
    """The URL given to the installer (PEP 610). The build itself saw only a temporary clone of it."""
    record = json.loads(distribution("fedmem").read_text("direct_url.json") or "{}")
    return [without_credentials(record["url"])] if record.get("vcs_info", {}).get("commit_id") == commit else []
