"""A vault on this machine: where it is, and the ways to look at it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fedmem.errors import FedmemError, Refusal
from fedmem.git import trees
from fedmem.git.repository import GitError, Repository
from fedmem.paths import vault_around
from fedmem.vault import layout
from fedmem.vault.cache import Cache, digest
from fedmem.vault.snapshot import Snapshot, Stored, WorkingTree, walk

if TYPE_CHECKING:
    from fedmem.vault.config import Config

_LOCK_SECONDS = 60


class Vault:
    """`within` narrows a snapshot to some files and folders, which is much quicker in a large vault."""

    def __init__(self, root: Path, *, cached: bool = True) -> None:
        self.root = root.resolve()
        self.repository = Repository.around(self.root)
        inside = self.root.relative_to(self.repository.top).parts if self.repository else ()
        self.prefix = "".join(part + "/" for part in inside)  # the vault's place in its repository
        self._cached = cached

    @property
    def git(self) -> Repository:
        if self.repository is None:
            raise FedmemError(f"{self.root} is not in a git repository", "Run `fedmem init` there.")
        return self.repository

    @cached_property
    def state_dir(self) -> Path:
        """For this clone's caches and indexes: inside git's own folder, where nothing can be committed."""
        if self.repository:
            return self.repository.git_dir / (f"fedmem-{digest(self.prefix)[:8]}" if self.prefix else "fedmem")
        from platformdirs import user_cache_path

        return user_cache_path("fedmem") / digest(str(self.root))[:16]

    @property
    def hook_marker(self) -> Path:
        """Touched whenever the git hook runs, so that `fedmem status` can say when it last did."""
        return self.state_dir / "hook-fired"

    @cached_property
    def cache(self) -> Cache:
        return Cache(self.state_dir if self._cached else None)

    @cached_property
    def config(self) -> Config:
        """The settings in the working tree."""
        from fedmem.vault.config import load_config

        file = self.root / layout.CONFIG
        return load_config(file.read_bytes() if file.is_file() else None, self.cache)

    def config_in(self, snapshot: Snapshot) -> Config:
        from fedmem.vault.config import load_config

        return load_config(snapshot.read(layout.CONFIG) if snapshot.is_file(layout.CONFIG) else None, self.cache)

    def working_tree(self, within: Sequence[str] = ()) -> Snapshot:
        """The files on disk that git does not ignore."""
        if self.repository is None:
            return WorkingTree(self.root, walk(self.root, within))
        known, unsure = trees.list_work_tree(self.repository, self.prefix, within)
        return WorkingTree(self.root, unsure, known)

    def index(self, within: Sequence[str] = (), env: Mapping[str, str] | None = None) -> Snapshot:
        return Stored(self.git, trees.list_index(self.git, self.prefix, within, env))

    def commit(self, revision: str = "HEAD", within: Sequence[str] = ()) -> Snapshot:
        """The vault in a commit or tree. Before the first commit, HEAD is empty."""
        try:
            return Stored(self.git, trees.list_tree(self.git, revision, self.prefix, within))
        except GitError:
            if revision != "HEAD" or self.git.resolve("HEAD"):
                raise
            return Stored(self.git, trees.Listing({}, {}))

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keeps other fedmem processes from changing this clone. It may be nested."""
        from filelock import Timeout

        try:
            held = self._lock.acquire()
        except Timeout:
            raise Refusal("another fedmem command is changing the vault", "Try again when it ends.") from None
        with held:
            yield

    @cached_property
    def _lock(self) -> Any:
        from filelock import FileLock

        self.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        return FileLock(self.state_dir / "lock", timeout=_LOCK_SECONDS)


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
