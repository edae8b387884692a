"""`fedmem init`: creating a vault, adopting a folder of notes, or bringing a clone up to date."""

import json
import os
import shlex
from collections.abc import Iterable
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
from fedmem.policy import user_hooks
from fedmem.policy.commit import commit_paths
from fedmem.policy.start import plan_start_file
from fedmem.scaffold import answers, git_hooks
from fedmem.scaffold.apply_template import CI_FILES, AppliedTemplate, add_template, restore_required
from fedmem.scaffold.ci_copies import copy_ci_files
from fedmem.scaffold.repairs import plan_repairs
from fedmem.vault import layout
from fedmem.vault.vault import Vault

# A commit cannot be taken back, so a file with one of these errors is left out of the first one.
# It holds a secret or hidden text, or could not be scanned for them.
_UNSAFE_RULES = ("secret/", "hidden/", "size/file", "layout/unreadable")
# A clone is not a vault without these, so they are committed even if the user's git ignores all dotfiles.
_ESSENTIAL_FILES = (layout.CONFIG, user_hooks.CONFIG, answers.RECORD, *CI_FILES)

_NO_IDENTITY_NOTICE = """\
git does not know who you are, so fedmem's name was used in place of yours. Before you commit, run:
  git config --global user.name "Your Name"
  git config --global user.email you@example.org"""


class FirstCommit(NamedTuple):
    paths: list[str]
    withheld: list[str]  # The files that were left out as unsafe.


class InitResult(NamedTuple):
    """What `fedmem init` did."""

    vault: Vault
    files: AppliedTemplate
    commit: FirstCommit | None  # None if the vault was committed already.
    findings: list[Finding]
    notices: list[str]
    hook_failure: str | None  # Why the git hooks could not be installed.


def initialize(folder: Path, access: Access, data: answers.Answers, *, ask: bool, subfolder: bool) -> InitResult:
    """Give a folder whichever it lacks of the template's files, a repository, a first commit and the git hooks."""
    root = Path(os.path.expanduser(folder)).resolve()
    _require_usable_folder(root)
    repository = _repository_to_join(root, subfolder=subfolder)

    if repository and (root / answers.UNFINISHED).exists():
        setup.remove_stale_locks(repository)
    files = _complete_files(root, access, data, ask=ask)
    notices = list(files.notices)

    if repository is None:
        outer = Repository.around(root)
        if outer:
            notices.append(f"The vault has a repository of its own, inside {outer.top}. Have that one ignore it.")
        setup.create(root)

    vault = Vault(root)
    commit = None
    findings = []
    if layout.CONFIG not in vault.commit(within=[layout.CONFIG]):
        findings = lint_tree(vault)
        copies = copy_ci_files(vault, [])
        commit = _make_first_commit(vault, access.actor, [*files.added, *copies.paths], files.kept, findings)
        notices += copies.notices
        notices += _first_commit_notices(vault)
    else:
        notices += _repair(vault, access)
    (root / answers.UNFINISHED).unlink(missing_ok=True)

    hook_failure = None
    try:
        git_hooks.install_hooks(vault)
    except Refusal as refusal:
        hook_failure = str(refusal)
    return InitResult(
        vault=vault, files=files, commit=commit, findings=findings, notices=notices, hook_failure=hook_failure
    )


def _require_usable_folder(root: Path) -> None:
    if root.exists() and not root.is_dir():
        raise FedmemError(f"{root} is a file", "Name a folder, or one that does not exist yet.")
    if Path.home().resolve().is_relative_to(root):
        raise FedmemError(f"a vault at {root} would contain your whole home folder", "Name a folder, such as ~/memory.")
    outer_vault = vault_around(str(root))
    if outer_vault and Path(outer_vault) != root:
        raise FedmemError(f"{root} is inside the vault {outer_vault}", "Name that vault, or a folder outside it.")


def _repository_to_join(root: Path, *, subfolder: bool) -> Repository | None:
    """Return the existing repository that the vault belongs in, or None if it needs one of its own.

    Private notes must not end up in the history of a repository only because it happens to contain their folder.
    """
    repository = Repository.around(root)
    if repository is None:
        if subfolder:
            raise FedmemError(f"--subfolder was given, but there is no repository around {root}")
        return None
    if repository.top != root and not subfolder and not setup.tracks(repository, root):
        return None
    _require_checked_out(repository)
    if commits.knows_user(repository):
        commits.require_ready(repository)
    return repository


def _require_checked_out(repository: Repository) -> None:
    """Refuse a clone that is empty because the remote's HEAD names a missing branch.

    A new vault there would start a second history beside the remote's.
    """
    if repository.resolve("HEAD"):
        return
    branches = setup.remote_branches(repository)
    if not branches:
        return
    first_branch, *other_branches = branches
    remedy = f"Run `git switch {shlex.quote(first_branch)}` there, then `fedmem init` again."
    if other_branches:
        remedy += f" The remote also has: {', '.join(other_branches)}."
    raise FedmemError(f"{repository.top} is a clone with no branch checked out", remedy)


def _complete_files(root: Path, access: Access, data: answers.Answers, *, ask: bool) -> AppliedTemplate:
    """Write the template's files, finish writing them after an interruption, or restore those that a vault needs."""
    change_answers = "Change its answers with `fedmem update --data NAME=VALUE`."
    unfinished = answers.read_record(root, answers.UNFINISHED)
    if unfinished:
        files = add_template(root, answers.given_in(unfinished), ask=False)
        if not answers.agree(data, unfinished):
            files.notices.append(f"The vault has the answers of an earlier run, which was cut off. {change_answers}")
        return files
    if not _has_template(root):
        return add_template(root, data, ask=ask)
    if not answers.agree(data, answers.read_record(root) or {}):
        raise FedmemError(f"{root} is already a vault", change_answers)
    return restore_required(root, access)


def _repair(vault: Vault, access: Access) -> list[str]:
    """Bring the files of an existing vault up to date with this release, and return what the user should be told."""
    if access.is_agent:
        return []
    with vault.lock():
        plan = plan_repairs(vault.root)
        plan_start_file(plan, vault)
        plan.apply()
        notices = copy_ci_files(vault, []).notices
    if plan.paths:
        notices.append(
            "Some files were brought up to date. Look over `git diff`, then, in the vault:\n"
            f'  git add -f {shlex.join(plan.paths)}\n  git commit -m "Upgrade the vault"'
        )
    return notices


def _has_template(root: Path) -> bool:
    """Return whether the template was applied to a folder already, or it was set up by hand to the same effect."""
    if answers.read_record(root):
        return True
    return (root / layout.CONFIG).is_file() and (root / user_hooks.CONFIG).is_file()


def _make_first_commit(
    vault: Vault, actor: Actor, added: list[str], kept: list[str], findings: Iterable[Finding]
) -> FirstCommit:
    """Commit the vault's files, except unsafe ones. Other errors were in the notes before, and do not stop it."""
    unsafe = set()
    for finding in findings:
        if finding.severity == "error" and finding.rule.startswith(_UNSAFE_RULES):
            unsafe.add(finding.path)
    candidates = _first_commit_candidates(vault, added, kept)
    paths = sorted(candidates - unsafe)
    with setup.some_identity(vault.git):
        commit_paths(vault, actor, paths, "Create the vault", check=None, allow_empty=True)
    return FirstCommit(paths=paths, withheld=sorted(candidates & unsafe))


def _first_commit_candidates(vault: Vault, added: list[str], kept: list[str]) -> set[str]:
    head = vault.git.resolve("HEAD")
    paths = set(setup.uncommitted_files(vault.git, head, vault.prefix))
    if head and added:
        # In a repository with a history, the user's other uncommitted work is theirs to commit.
        paths &= set(kept)
    paths.update(added)  # The vault's own files are tracked, whatever the user's git ignores.

    committed = vault.commit(within=_ESSENTIAL_FILES)
    for path in _ESSENTIAL_FILES:
        if (vault.root / path).is_file() and path not in committed:
            paths.add(path)
    return paths


def _first_commit_notices(vault: Vault) -> list[str]:
    notices = []
    if not commits.knows_user(vault.git):
        notices.append(_NO_IDENTITY_NOTICE)

    folders = _nonstandard_note_folders(vault)
    if folders:
        # fedmem cannot know whose notes these are, so nothing that can be pasted from here shares them.
        example = json.dumps(f"{folders[0]}/**", ensure_ascii=False)
        notices.append(
            "Agents are not shown notes outside the numbered folders. "
            "Move them in, or say in .fedmem.toml whose each folder is:\n"
            f'  [scope.places]\n  {example} = "client:NAME"\n'
            "A folder can also go to `project:NAME`. Mark it `shared` only if every client may read all of it."
        )
    return notices


def _nonstandard_note_folders(vault: Vault) -> list[str]:
    """Return the folders outside the vault's layout that hold committed notes, the deepest first."""
    folders = set()
    for path in vault.commit():
        top_folder = path.partition("/")[0]
        if "/" in path and layout.is_note(path) and not path.startswith(".") and top_folder not in layout.FOLDERS:
            folders.add(path.rpartition("/")[0])
    return sorted(folders, key=lambda folder: (-folder.count("/"), folder))
