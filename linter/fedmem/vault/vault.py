"""A vault on this machine: where it is, and the ways to look at it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from fedmem.errors import FedmemError, Refusal
from fedmem.git import trees
from fedmem.git.repository import GitError, Repository
from fedmem.paths import real_path, vault_among, vault_around
from fedmem.vault import layout
from fedmem.vault.cache import Cache, digest
from fedmem.vault.config import Config, load_config
from fedmem.vault.connections import connection_for
from fedmem.vault.known_vaults import known_vaults
from fedmem.vault.snapshot import Snapshot, Stored, WorkingTree, walk

_LOCK_SECONDS = 60


class NoVault(FedmemError):
    """No vault was named, and none was found."""


class Vault:
    """A vault's folder, with its repository, settings and cache.

    In the methods that return a snapshot, `within` narrows it to some files and folders, which is much quicker.
    """

    def __init__(self, root: str | Path, *, cached: bool = True) -> None:
        self.root = Path(real_path(root))
        self.repository = Repository.around(self.root)
        inside = self.root.relative_to(self.repository.top).parts if self.repository else ()
        self.prefix = "".join(part + "/" for part in inside)  # the vault's place in its repository
        self._cached = cached
        self._configs: dict[bytes | None, Config] = {}

    @property
    def git(self) -> Repository:
        if self.repository is None:
            raise FedmemError(f"{self.root} is not in a git repository", "Run `fedmem init` there.")
        return self.repository

    @cached_property
    def state_dir(self) -> Path:
        """The folder of this clone's caches and indexes. It is inside git's folder, so it cannot be committed."""
        if self.repository:
            return self.repository.git_dir / (f"fedmem-{digest(self.prefix)[:8]}" if self.prefix else "fedmem")
        from platformdirs import user_cache_path

        return user_cache_path("fedmem") / digest(str(self.root))[:16]

    @property
    def review_journal(self) -> Path:
        """The file that exists while a review has changes that it has not committed."""
        return self.state_dir / "review.journal"

    @property
    def hook_marker(self) -> Path:
        """The file that the git hook touches, so that `fedmem status` can say when it last ran."""
        return self.state_dir / "hook-fired"

    @cached_property
    def cache(self) -> Cache:
        return Cache(self.state_dir if self._cached else None)

    @property
    def config(self) -> Config:
        """The settings in the working tree, as they are now: an MCP server outlives changes to them."""
        file = self.root / layout.CONFIG
        data = file.read_bytes() if file.is_file() else None
        if data not in self._configs:
            self._configs[data] = load_config(data, self.cache)
        return self._configs[data]

    def config_in(self, snapshot: Snapshot) -> Config:
        return load_config(snapshot.read(layout.CONFIG) if snapshot.is_file(layout.CONFIG) else None, self.cache)

    def relative_path(self, path: str) -> str:
        """Return a path from the current folder, or else from the vault's root, as the vault names it."""
        for candidate in (Path(path).absolute(), self.root / path):
            file = candidate.resolve() if candidate.is_dir() else candidate.parent.resolve() / candidate.name
            if os.path.lexists(file) and file.is_relative_to(self.root):
                return "/".join(file.relative_to(self.root).parts)
        raise FedmemError(f"{path} is not in the vault at {self.root}")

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


def find_vault(named: str | os.PathLike[str] | None = None, *, cached: bool = True, anywhere: bool = False) -> Vault:
    """Open the vault that is named, or else FEDMEM_VAULT, the vault around this folder, or the connected one.

    With `anywhere`, the last resort is this user's only vault on this machine.
    """
    named = named or os.environ.get("FEDMEM_VAULT")
    if named:
        root = Path(os.path.expanduser(named))  # Unlike pathlib's, this leaves an unknown user's `~name` as it is.
        if not ((root / layout.CONFIG).is_file() or (root / layout.GLOBAL).is_dir()):
            raise FedmemError(f"{root} is not a vault", f"Make or adopt one with `fedmem init {named}`.")
        return Vault(root, cached=cached)
    if around := vault_around(os.getcwd()):
        return Vault(Path(around), cached=cached)
    if connection := connection_for(os.getcwd()):
        return Vault(Path(connection.vault), cached=cached)
    # A vault that has no settings file yet must be adopted or named, and is never mistaken for another.
    roots = known_vaults() if anywhere and not os.path.isdir(layout.GLOBAL) else []
    if len(roots) == 1:
        return find_vault(roots[0], cached=cached)
    if roots:
        remedy = f"Pass --vault with one of them: {', '.join(roots)}."
        raise FedmemError("no vault was found around this folder, and this machine has several", remedy)
    remedy = "Run it inside one, pass --vault DIR, or make one with `fedmem connect` or `fedmem init DIR`."
    raise NoVault("no vault was found", remedy)


def repository_vault(*, cached: bool = True) -> Vault | None:
    """Open the vault in the repository around this folder, even if its settings file is being deleted.

    Git hooks and CI run at the repository's root, and the vault may be in one of its folders.
    """
    if around := vault_around(os.getcwd()):
        return Vault(Path(around), cached=cached)
    repository = Repository.around(Path.cwd())
    if repository is None:
        return None
    # --with-tree also lists what HEAD has and the index no longer does.
    options = ["--with-tree=HEAD"] if repository.resolve("HEAD") else []
    prefix = vault_among(repository.records("ls-files", "-z", *options))
    if prefix is None:
        return None
    return Vault(repository.top / prefix, cached=cached)
