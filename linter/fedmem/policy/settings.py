"""The [policy] settings, which say whose commits count as a person's, as they are in a given commit."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from fedmem import limits
from fedmem.errors import FedmemError
from fedmem.git import history, trees
from fedmem.git.repository import Repository
from fedmem.git.trees import Blobs
from fedmem.policy.personal import PersonalFiles
from fedmem.vault import layout
from fedmem.vault.cache import Cache
from fedmem.vault.config import Config, is_signer, load_config


class Policy(NamedTuple):
    """What shows that a person made a commit."""

    adversarial: bool = False  # If true, only a signature counts. Otherwise a stamp or a listed device does.
    devices: frozenset[str] = frozenset()  # committers' email addresses, in lower case
    signers: frozenset[str] = frozenset()  # lines of an allowed-signers file
    personal: PersonalFiles = PersonalFiles()  # A commit to these needs no person behind it.
    # This is False while the settings are missing or broken. The other fields then hold the last valid settings,
    # and a person may only fix the settings or ratify commits.
    is_valid: bool = True

    @classmethod
    def from_config(cls, config: Config) -> "Policy":
        """Return the policy in a vault's settings. Adversarial mode is valid only with a well-formed signer."""
        adversarial = config.policy.mode == "adversarial"
        devices = frozenset(address.strip().lower() for address in config.policy.devices) - {""}
        signers = frozenset(line.strip() for line in config.policy.signers)
        has_signer = any(is_signer(line) for line in signers)
        return cls(
            adversarial, devices, signers, PersonalFiles.from_config(config), is_valid=has_signer or not adversarial
        )

    def pack(self) -> tuple[Any, ...]:
        """Return the policy as plain values, for a cache."""
        return self.adversarial, self.devices, self.signers, tuple(self.personal), self.is_valid

    @classmethod
    def unpack(cls, packed: tuple[Any, ...]) -> "Policy":
        adversarial, devices, signers, personal, is_valid = packed
        return cls(adversarial, devices, signers, PersonalFiles(*personal), is_valid)

    def lists_device(self, committer: str) -> bool:
        """Return whether this email address belongs to a listed device."""
        return committer.lower() in self.devices

    def amended(self, before: Sequence["Policy"], after: "Policy") -> "Policy":
        """Return this policy with the edits of one commit, given the policies in its parents and in itself.

        Only the differences are applied, so that the commit does not also approve what an earlier one slipped in.
        """
        if not after.is_valid:
            return self._replace(is_valid=False)
        if not before or not all(policy.is_valid for policy in before):
            return after

        mode_changed = all(policy.adversarial != after.adversarial for policy in before)
        return Policy(
            adversarial=after.adversarial if mode_changed else self.adversarial,
            devices=_apply_edits(self.devices, [policy.devices for policy in before], after.devices),
            signers=_apply_edits(self.signers, [policy.signers for policy in before], after.signers),
            personal=PersonalFiles(
                _apply_edits(self.personal.globs, [policy.personal.globs for policy in before], after.personal.globs),
                _apply_edits(
                    self.personal.placed, [policy.personal.placed for policy in before], after.personal.placed
                ),
            ),
        )


_INVALID = Policy(is_valid=False)


class PolicyReader:
    """Reads the policy from a vault's commits."""

    def __init__(self, repository: Repository, prefix: str, cache: Cache) -> None:
        self._repository = repository
        self._path = prefix + layout.CONFIG
        self._cache = cache
        self._blobs = Blobs(repository)

    def in_force(self, commit: str) -> Policy | None:
        """Return the policy for the commits after `commit`, or None if no folder has ever had a settings file."""
        current = self.written_in(commit)
        if current is not None and current.is_valid:
            return current

        versions = history.versions_named(self._repository, commit, layout.CONFIG)
        if not versions:
            return None
        # Fall back on the last valid settings. Another folder's count only if this folder never had any.
        versions_here = [version for version in versions if version.path == self._path]
        for version in versions_here or versions:
            policy = self.read(version.new_id)
            if policy.is_valid:
                return policy._replace(is_valid=False)
        return _INVALID

    def written_in(self, commit: str) -> Policy | None:
        """Return the policy in this commit's settings file, or None if it has no such file."""
        listing = trees.list_tree(self._repository, commit, "", [self._path])
        if self._path not in listing.ids:
            return None
        return self.read(listing.ids[self._path])

    def read(self, blob_id: str) -> Policy:
        """Return the policy in one version of the settings file. It is invalid if the file cannot be read."""
        try:
            data = self._blobs.read(blob_id, limits.MAX_NOTE_BYTES)
            return Policy.from_config(load_config(data, self._cache))
        except FedmemError:
            return _INVALID


def _apply_edits(current: frozenset[str], before: Sequence[frozenset[str]], after: frozenset[str]) -> frozenset[str]:
    """Return `current` with the additions and removals that turn the sets in `before` into `after`."""
    old = frozenset[str]().union(*before)
    removed = old - after
    added = after - old
    return (current - removed) | added
