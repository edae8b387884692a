"""The commit that brings a vault under the write policy."""

import json
import shlex
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from fedmem.access import Access
from fedmem.actor import Actor
from fedmem.errors import FedmemError, Refusal
from fedmem.git import commits, setup
from fedmem.git.repository import Repository
from fedmem.lint.engine import lint_tree
from fedmem.lint.model import Finding
from fedmem.paths import vault_around
from fedmem.policy import stamps
from fedmem.scaffold import answers, git_hooks
from fedmem.scaffold.apply_template import AppliedTemplate, add_template, restore_required
from fedmem.scaffold.git_hooks import GATES
from fedmem.vault import layout
from fedmem.vault.vault import Vault

# History cannot be taken back, so these stay out of it: what holds a secret or hidden text, and what was not scanned.
_UNSAFE = ("secret/", "hidden/", "size/file", "layout/unreadable")
# Without these a clone is no vault, so they go in even if the user ignores all dotfiles.
_ESSENTIAL = (layout.CONFIG, git_hooks.CONFIG, answers.RECORD, *GATES)


class FirstCommit(NamedTuple):
    paths: list[str]
    withheld: list[str]


def make_first_commit(
    vault: Vault, actor: Actor, findings: Iterable[Finding], only: Collection[str] | None
) -> FirstCommit:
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
    message = stamps.stamped("Create the vault", stamps.stamp_for(actor))
    with vault.lock(), setup.some_identity(repository), commits.side_index(repository, parent, names) as env:
        commits.stage(repository, names)
        commits.commit_index(repository, env, parent, message)
    return FirstCommit(sorted(paths - unsafe), sorted(paths & unsafe))


_NO_IDENTITY = """\
git does not know who you are, so fedmem's name stands in for yours. Before you commit, run:
  git config --global user.name "Your Name"
  git config --global user.email you@example.org"""


class Outcome(NamedTuple):
    vault: Vault
    files: AppliedTemplate
    commit: FirstCommit | None
    findings: list[Finding]
    notices: list[str]
    hook_failure: str | None


def initialize(folder: Path, access: Access, data: answers.Answers, *, ask: bool, subfolder: bool) -> Outcome:
    root = folder.expanduser().resolve()
    _require_usable(root)
    outer = _repository_to_join(root, subfolder=subfolder)
    if not _is_made(root):
        files = add_template(root, data, ask=ask)
    elif data:
        raise FedmemError(f"{root} is already a vault", "Change its answers with `fedmem update --data NAME=VALUE`.")
    else:
        files = restore_required(root, access)
    notices = [*files.notices]
    if outer is None:
        if around := Repository.around(root):
            notices.append(f"The vault has a repository of its own, apart from {around.top}. Have that one ignore it.")
        setup.create(root)

    vault = Vault(root)
    commit, findings = None, []
    if layout.CONFIG not in vault.commit(within=[layout.CONFIG]):
        findings = lint_tree(vault)
        # In a repository with a history, the user's other uncommitted work is theirs to commit.
        only = {*files.added, *files.kept} if files.added and vault.git.resolve("HEAD") else None
        commit = make_first_commit(vault, access.actor, findings, only)
        notices += _first_notices(vault)
    try:
        git_hooks.install_hooks(vault)
    except Refusal as refusal:
        return Outcome(vault, files, commit, findings, notices, str(refusal))
    return Outcome(vault, files, commit, findings, notices, None)


def _require_usable(root: Path) -> None:
    if root.exists() and not root.is_dir():
        raise FedmemError(f"{root} is a file", "Name a folder, or one that does not exist yet.")
    if Path.home().resolve().is_relative_to(root):
        raise FedmemError(f"a vault at {root} would take in your whole home folder", "Name a folder, such as ~/memory.")
    if (around := vault_around(str(root))) and Path(around) != root:
        raise FedmemError(f"{root} is inside the vault {around}", "Name that vault, or a folder outside it.")


def _repository_to_join(root: Path, *, subfolder: bool) -> Repository | None:
    """A memory must not land in the history of whatever repository happens to lie around it."""
    outer = Repository.around(root)
    if outer is None and subfolder:
        raise FedmemError(f"--subfolder was given, but there is no repository around {root}")
    if outer is None or not (outer.top == root or subfolder or setup.tracks(outer, root)):
        return None
    _require_checked_out(outer)
    if setup.knows_user(outer):
        commits.require_ready(outer)
    return outer


def _require_checked_out(repository: Repository) -> None:
    """A clone is left empty when the remote's HEAD names a branch that it lacks. A new vault there would fork."""
    if not repository.resolve("HEAD") and (branches := setup.remote_branches(repository)):
        others = f" The remote also has: {', '.join(branches[1:])}." if branches[1:] else ""
        remedy = f"Run `git switch {shlex.quote(branches[0])}` there, then `fedmem init` again.{others}"
        raise FedmemError(f"{repository.top} is a clone with no branch checked out", remedy)


def _is_made(root: Path) -> bool:
    return bool(answers.read_record(root)) or all((root / name).is_file() for name in (layout.CONFIG, git_hooks.CONFIG))


def _first_notices(vault: Vault) -> list[str]:
    notices = [] if setup.knows_user(vault.git) else [_NO_IDENTITY]
    for gate in GATES if vault.prefix else ():
        if (vault.root / gate).is_file():
            notices.append(f"CI reads {gate} only at the repository's root. Copy it there, and after each update.")
    outside = {path.partition("/")[0] for path in vault.commit() if "/" in path and layout.is_note(path)}
    if folders := sorted(name for name in outside - set(layout.FOLDERS) if not name.startswith(".")):
        example = json.dumps(f"{folders[0]}/**", ensure_ascii=False)
        notices.append(
            "Agents are not shown notes outside the numbered folders. Move them in, or place them in .fedmem.toml:\n"
            f'  [scope.places]\n  {example} = "shared"'
        )
    return notices
