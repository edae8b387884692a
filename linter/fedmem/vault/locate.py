"""Which vault a command means."""

import os
from pathlib import Path

from fedmem.errors import FedmemError
from fedmem.git.repository import Repository
from fedmem.vault import layout
from fedmem.vault.folders import vault_around
from fedmem.vault.vault import Vault


def root_around(folder: Path) -> Path | None:
    found = vault_around(str(folder))
    return Path(found) if found else None


def find_vault(
    named: str | None = None, *, cached: bool = True, below: bool = False, at_hand_first: bool = False
) -> Vault:
    """`named`, else FEDMEM_VAULT, else the vault around this folder, else the connected one.

    Git hooks and CI run at the repository's root; `below` finds a vault in one of its folders. A hook judges
    the repository that runs it, so with `at_hand_first` FEDMEM_VAULT cannot point it elsewhere.
    """
    here = Path.cwd()
    if at_hand_first and not named and (root := root_around(here) or root_in_repository(here)):
        return Vault(root, cached=cached)
    if named := named or os.environ.get("FEDMEM_VAULT"):
        root = Path(named).expanduser()
        if not ((root / layout.CONFIG).is_file() or (root / layout.GLOBAL).is_dir()):
            raise FedmemError(f"{root} is not a vault", f"Make or adopt one with `fedmem init {named}`.")
        return Vault(root, cached=cached)
    found = root_around(here) or (root_in_repository(here) if below else None) or _connected(here)
    if found is None:
        remedy = "Run it inside one, pass --vault DIR, or make or adopt one with `fedmem init DIR`."
        raise FedmemError("no vault was found", remedy)
    return Vault(found, cached=cached)


def root_in_repository(folder: Path) -> Path | None:
    """The vault that the repository around `folder` holds, even if its `.fedmem.toml` is being deleted."""
    repository = Repository.around(folder)
    if repository is None:
        return None
    # --with-tree also lists what HEAD has and the index no longer does.
    options = ["--with-tree=HEAD"] if repository.resolve("HEAD") else []
    paths = [
        path for path in repository.records("ls-files", "-z", *options) if f"/{path}".endswith(f"/{layout.CONFIG}")
    ]
    return (repository.top / min(paths, key=len)).parent if paths else None


def _connected(folder: Path) -> Path | None:
    from fedmem.vault.connections import connection_for

    connection = connection_for(str(folder))
    return Path(connection.vault) if connection else None
