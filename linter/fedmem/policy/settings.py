"""Who counts as a person, as the settings in a commit have it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from fedmem import limits
from fedmem.errors import FedmemError
from fedmem.git import trees
from fedmem.git.history import versions_named
from fedmem.git.repository import Repository
from fedmem.git.trees import Blobs
from fedmem.vault import layout
from fedmem.vault.cache import Cache
from fedmem.vault.config import Config, is_signer, load_config


class Policy(NamedTuple):
    adversarial: bool = False
    devices: frozenset[str] = frozenset()
    signers: frozenset[str] = frozenset()
    # False while the settings cannot be read. The other fields are then the last that could be, and they admit only
    # a mend of the settings and a ratification.
    parsed_ok: bool = True

    @classmethod
    def of(cls, config: Config) -> Policy:
        section = config.policy
        adversarial = section.mode == "adversarial"
        signers = frozenset(line.strip() for line in section.signers)
        devices = frozenset(address.strip().lower() for address in section.devices) - {""}
        return cls(adversarial, devices, signers, parsed_ok=not adversarial or any(map(is_signer, signers)))

    def amended(self, before: Sequence[Policy], after: Policy) -> Policy:
        """With only what a commit changed, so that it does not also approve what an earlier one slipped in."""
        if not after.parsed_ok:
            return self._replace(parsed_ok=False)
        if not (before and all(each.parsed_ok for each in before)):
            return after
        devices = frozenset[str]().union(*(each.devices for each in before))
        signers = frozenset[str]().union(*(each.signers for each in before))
        kept = any(each.adversarial == after.adversarial for each in before)
        return Policy(
            self.adversarial if kept else after.adversarial,
            self.devices - (devices - after.devices) | (after.devices - devices),
            self.signers - (signers - after.signers) | (after.signers - signers),
        )


UNREADABLE = Policy(parsed_ok=False)


class Policies:
    """Reads the policy of a vault's commits."""

    def __init__(self, repository: Repository, prefix: str, cache: Cache) -> None:
        self._repository, self._path, self._cache = repository, prefix + layout.CONFIG, cache
        self._blobs = Blobs(repository)

    def in_force(self, commit: str) -> Policy | None:
        """The policy for what follows `commit`. None if no settings were ever committed, here or in another folder."""
        current = self.written_in(commit)
        if current and current.parsed_ok:
            return current
        versions = versions_named(self._repository, commit, layout.CONFIG)
        if not versions:
            return None
        own = [version for version in versions if version.path == self._path]
        readable = (policy for version in own or versions if (policy := self.read(version.new_id)).parsed_ok)
        return next(readable, UNREADABLE)._replace(parsed_ok=False)

    def written_in(self, commit: str) -> Policy | None:
        blob = trees.list_tree(self._repository, commit, "", [self._path]).ids.get(self._path)
        return self.read(blob) if blob else None

    def read(self, blob: str) -> Policy:
        try:
            return Policy.of(load_config(self._blobs.read(blob, limits.NOTE_BYTES), self._cache))
        except FedmemError:
            return UNREADABLE
