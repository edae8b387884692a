"""Planning the steps of `fedmem connect`, and taking them in order.

Each step looks at what exists and adds what is missing, so a run that was cut off is finished by the next.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fedmem.access import Access
from fedmem.capture.harvest_report import HarvestReport
from fedmem.capture.instruction_files import instruction_files
from fedmem.connect.connection import Change, plan_connect, require_outside_vault
from fedmem.errors import FedmemError
from fedmem.onboarding.first_suggestions import suggest_what_is_known
from fedmem.onboarding.projects import AskClient, ProjectChooser, ProjectFiles
from fedmem.paths import Checkout, is_within, real_path, state_file, state_folder
from fedmem.vault import places
from fedmem.vault.known_vaults import default_vault
from fedmem.vault.vault import NoVault, Vault, find_vault

# This file is in the user's state while the default vault is being made.
_UNFINISHED = "making-vault"


class Request(NamedTuple):
    """What the person asked for. The fields are named like the options of `fedmem connect`."""

    agents: Sequence[str] = ()
    project: str | None = None
    client: str | None = None  # "" says that the work is no client's.
    here: bool = False
    mcp: bool | None = None


class Outcome(NamedTuple):
    vault: Vault
    change: Change
    suggestions: HarvestReport
    notices: list[str]


class Setup:
    """The plan for connecting a folder. Nothing is written until `apply`."""

    def __init__(self, folder: Path, named_vault: str | os.PathLike[str] | None, request: Request, ask: AskClient):
        self._request = request
        self.folder = real_path(str(folder))
        self.place = _place_to_connect(self.folder, request)
        vault = _existing_vault(named_vault)
        self.makes_vault = vault is None
        self.root = vault.root if vault else default_vault()
        require_outside_vault(self.place, self.root)

        self.project = ProjectChooser(vault, self.place).choose(request.project, request.client, ask)
        self.files = ProjectFiles(self.root, vault, self.project, self.place)
        self.change = self._plan_connection(vault or Vault(self.root), with_copies=not self.files.to_commit)
        self.instruction_files = [path for _, path in instruction_files(self._agents)]

    @property
    def changes_anything(self) -> bool:
        return bool(self.files.to_commit or self.change.settings.edits or self.change.copies.plan.edits)

    @property
    def _agents(self) -> list[str]:
        return list(self._request.agents) or self.change.agent_names

    def apply(self, access: Access) -> Outcome:
        notices = _make_vault(self.root, access) if self.makes_vault else []
        vault = Vault(self.root)
        change = self.change
        if self.files.to_commit:
            ProjectFiles(self.root, vault, self.project, self.place).commit(vault, access.actor)
            change = self._plan_connection(vault, with_copies=True)
        change.apply()
        suggestions = suggest_what_is_known(vault, change.connection.project, self._agents)
        return Outcome(vault, change, suggestions, notices)

    def _plan_connection(self, vault: Vault, *, with_copies: bool) -> Change:
        request = self._request
        return plan_connect(
            self.place, vault, self.project.name, request.agents, mcp=request.mcp, with_copies=with_copies
        )


def _place_to_connect(folder: str, request: Request) -> Checkout:
    """Return the repository or connected folder around `folder`, or else that folder by itself."""
    home = real_path(str(Path.home()))
    place = places.place_around(folder)
    # A home folder that is a repository of dotfiles does not make everything in it one project.
    if place is None or request.here or (place.top == home and folder != home):
        place = places.place_at(folder)
    elif places.is_submodule(place.common) and not request.project and not places.is_marked(place.common):
        return _place_to_connect(os.path.dirname(place.top), request)

    if places.is_plain(place.common) and is_within(home, place.top):
        remedy = "Run it in the repository or folder where your agents work."
        raise FedmemError(f"{place.top} holds your whole home folder, so it cannot be one project", remedy)
    return place


def _existing_vault(named: str | os.PathLike[str] | None) -> Vault | None:
    """Return the vault to connect to, or None if the default one must be made, or finished."""
    root = default_vault()
    is_unfinished = Path(state_folder(), _UNFINISHED).exists()
    try:
        vault = find_vault(named, anywhere=True)
    except NoVault:
        is_taken = root.is_file() or (root.is_dir() and any(root.iterdir()))
        if is_taken and not is_unfinished:
            raise FedmemError(
                f"there is no vault yet, and {root} already holds something else",
                f"Run `fedmem init DIR` to make a vault elsewhere, or `fedmem init {root}` to adopt the notes there.",
            ) from None
        return None
    if is_unfinished and vault.root == root:
        return None
    if vault.git.resolve("HEAD") is None:
        remedy = f"Run `fedmem init {vault.root}`. Agents see only what is committed."
        raise FedmemError(f"the vault at {vault.root} is not committed yet", remedy)
    return vault


def _make_vault(root: Path, access: Access) -> list[str]:
    """Make the default vault, and return what the person should be told about it."""
    from fedmem.scaffold.init import initialize  # It loads Copier, which is slow to import.

    unfinished = Path(state_file(_UNFINISHED))
    unfinished.touch()
    result = initialize(root, access, {}, ask=False, subfolder=False)
    unfinished.unlink()
    return [*result.notices, *filter(None, [result.hook_failure])]
