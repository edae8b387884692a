"""The commit that brings a vault under the write policy."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from fedmem.git import commits, setup
from fedmem.guards import stamps
from fedmem.guards.actor import current_actor
from fedmem.lint.model import Finding
from fedmem.scaffold import answers, git_hooks
from fedmem.vault import layout
from fedmem.vault.vault import Vault

# History cannot be taken back, so these stay out of it: what holds a secret or hidden text, and what was not scanned.
_UNSAFE = ("secret/", "hidden/", "size/file", "layout/unreadable")
GATES = (".github/workflows/fedmem.yml", ".gitlab-ci.yml")
# Without these a clone is no vault, so they go in even if the user ignores all dotfiles.
_ESSENTIAL = (layout.CONFIG, git_hooks.CONFIG, answers.RECORD, *GATES)


class FirstCommit(NamedTuple):
    paths: list[str]
    withheld: list[str]


def make_first_commit(vault: Vault, findings: Iterable[Finding], only: Collection[str] | None) -> FirstCommit:
    """Commit the new files, or those of them in `only`. Other errors in them were there before, and do not stop it."""
    repository = vault.git
    parent = repository.resolve("HEAD")
    paths = set(setup.uncommitted_files(repository, parent, vault.prefix))
    if only is not None:
        paths = paths.intersection(only) | ({".gitignore"} & set(only))
    committed = vault.commit(within=_ESSENTIAL)
    paths.update(path for path in _ESSENTIAL if (vault.root / path).is_file() and path not in committed)
    unsafe = {each.path for each in findings if each.severity == "error" and each.rule.startswith(_UNSAFE)}
    names = [vault.prefix + path for path in sorted(paths - unsafe)]
    message = stamps.stamped("Create the vault", stamps.AGENT if current_actor().is_agent else stamps.HUMAN)
    with vault.lock(), setup.some_identity(repository), commits.side_index(repository, parent, names) as env:
        commits.stage(repository, names)
        commits.commit_index(repository, env, parent, message)
    return FirstCommit(sorted(paths - unsafe), sorted(paths & unsafe))
