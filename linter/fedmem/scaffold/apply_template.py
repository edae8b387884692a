"""Adding the template's files to a folder without overwriting anything that is already there."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

from fedmem.access import Access
from fedmem.agents.model import all_profiles
from fedmem.errors import FedmemError
from fedmem.git import setup
from fedmem.git.origin import offers
from fedmem.lint.engine import view_of
from fedmem.lint.rules.settings import missing_parts
from fedmem.markdown.text import fold
from fedmem.policy import user_hooks
from fedmem.scaffold import answers, template
from fedmem.scaffold.adoption import with_personal_folders
from fedmem.scaffold.pin import Pin, find_pin
from fedmem.scaffold.repairs import GITATTRIBUTES, GITIGNORE, missing_lines, with_lines
from fedmem.scaffold.template import Files
from fedmem.vault import layout
from fedmem.vault.plan import Plan, write_atomically
from fedmem.vault.vault import Vault

CI_FILES = (".github/workflows/fedmem.yml", ".github/workflows/fedmem-ratify.yml", ".gitlab-ci.yml")

# These mark a folder as a finished vault. They are written last, so that no command opens half of one.
_WRITTEN_LAST = (answers.RECORD, layout.CONFIG)


class AppliedTemplate(NamedTuple):
    added: list[str]
    kept: list[str]  # The user's files that have the same name as one of the template's.
    notices: list[str]


def add_template(root: Path, data: answers.Answers, *, ask: bool) -> AppliedTemplate:
    """Write the template's files into a folder, which may already hold notes. Only .gitignore is ever edited.

    The answers are saved first, in `answers.UNFINISHED`. The caller removes that file once the vault is committed.
    """
    pin = find_pin()
    source = template.copier_source(pin.source) if pin.source else ""
    data = {**data, "template_source": source, "template_commit": pin.commit}
    files = template.render_bundled(data, _suggested_answers(root), ask=ask)
    files[layout.CONFIG] = with_personal_folders(root, files[layout.CONFIG])

    kept = []
    for path, content in files.items():
        if path != GITIGNORE and is_taken(root, path, content):
            kept.append(path)
    plan = _plan_files(root, files, kept)
    is_new_folder = not root.exists()
    try:
        write_atomically(root / answers.UNFINISHED, files[answers.RECORD])
        plan.apply()
    except OSError:
        if is_new_folder:  # On a full disk, half a vault would only take up room.
            shutil.rmtree(root, ignore_errors=True)
        raise

    notices = []
    for path in kept:
        advice = _advice_for_kept_file(root, path, files[path])
        if advice:
            notices.append(advice)
    if any(edit.path == GITIGNORE and edit.before for edit in plan.edits):
        notices.append(f"Lines were added to your {GITIGNORE}, for .env files and this machine's own state.")
    recorded = answers.parse_record(files[answers.RECORD])
    notices += _pin_notices(pin, recorded["linter_repo"])
    token_notice = template.token_notice(recorded)
    if token_notice:
        notices.append(token_notice)
    return AppliedTemplate(added=[path for path in files if path not in kept], kept=kept, notices=notices)


def restore_required(root: Path, access: Access) -> AppliedTemplate:
    """Restore the files and folders that the linter reports as missing. Any other deleted file stays deleted."""
    vault = Vault(root)
    missing = missing_parts(view_of(vault, vault.working_tree()))
    if not missing:
        return AppliedTemplate(added=[], kept=[], notices=[])
    access.require_person(f"restore {missing[0]}")

    record = answers.read_record(root) or {}
    files = template.render_bundled(answers.given_in(record), _suggested_answers(root), ask=False)
    plan = Plan(root)
    for path, content in files.items():
        top_folder = path.partition("/")[0]
        is_missing = path in missing or top_folder in missing
        if is_missing and not is_taken(root, path, content):
            plan.write(path, content)
    plan.apply()

    notices = []
    if plan.paths:
        notices.append(f"Restored, for you to commit: {', '.join(missing)}")
    return AppliedTemplate(added=plan.paths, kept=[], notices=notices)


def is_taken(root: Path, path: str, content: bytes) -> bool:
    """Return whether something other than `content` is at `path`, or is in the way of it.

    A name that differs only in letter case counts, because macOS and Windows treat it as the same name.
    """
    current = root
    for name in path.split("/"):
        if not current.is_dir():
            return current != root  # Either a file is where a folder is needed, or the root does not exist yet.
        same_names = [entry for entry in os.listdir(current) if fold(entry) == fold(name)]
        if not same_names:
            return False
        current /= name
        if name not in same_names or current.is_symlink():
            return True
    return not current.is_file() or current.read_bytes() != content


def _suggested_answers(root: Path) -> answers.Answers:
    """Return better defaults than the template's: the user's name, and the domains that the folder already has."""
    suggested = {}
    user_name = setup.user_name()
    if user_name:
        suggested["owner"] = user_name

    folder_names = sorted(child.name for child in (root / layout.DOMAINS).glob("*") if child.is_dir())
    domains_by_key = {}
    for name in folder_names:
        if not template.name_problem(name):
            domains_by_key[layout.name_key(name)] = name
    if domains_by_key:
        suggested["domains"] = ", ".join(domains_by_key.values())
    return suggested


def _plan_files(root: Path, files: Files, kept: list[str]) -> Plan:
    """Plan to write every file except the kept ones, which are listed in the record of answers instead."""
    plan = Plan(root)
    _plan_gitignore(plan, root, files[GITIGNORE])
    files = {**files, answers.RECORD: answers.with_own_files(files[answers.RECORD], kept)}
    written_first = [path for path in files if path not in _WRITTEN_LAST]
    for path in [*written_first, *_WRITTEN_LAST]:
        if path != GITIGNORE and path not in kept:
            plan.write(path, files[path])
    return plan


def _plan_gitignore(plan: Plan, root: Path, wanted: bytes) -> None:
    is_link = (root / GITIGNORE).is_symlink()
    existing = None if is_link else plan.read(GITIGNORE)
    if is_link or (existing and b"\0" in existing):
        raise FedmemError(
            f"git cannot read {GITIGNORE}, which is a link or is saved as UTF-16, so it would commit private files",
            "Make it a plain UTF-8 file, then run this again.",
        )
    if not existing:
        plan.write(GITIGNORE, wanted)
        return
    plan.write(GITIGNORE, with_lines(existing, missing_lines(existing, wanted)))


def _advice_for_kept_file(root: Path, path: str, wanted: bytes) -> str | None:
    """Return what the user should add to a file that was kept in place of the template's, if anything."""
    file = root / path
    existing = file.read_bytes() if file.is_file() else b""
    entry_points = {profile.entry_point for profile in all_profiles().values()}
    if path in entry_points and b"AGENT.md" not in existing and b"AGENTS.md" not in existing:
        return f"Your {path} does not lead to the contract. Add to it: Read and follow {layout.CONTRACT}."
    if path == GITATTRIBUTES:
        lines = missing_lines(existing, wanted)
        if lines:
            return "So that the logs merge cleanly, add to your .gitattributes:\n  " + "\n  ".join(lines)
    if path in (user_hooks.CONFIG, *CI_FILES) and b"fedmem" not in existing:
        without_header_comment = wanted.decode().partition("\n")[2]
        return f"Your {path} does not run fedmem. Add this to it:\n\n{without_header_comment}"
    if path == answers.RECORD:
        return f"`fedmem update` will not work, since another template keeps its answers in {path}."
    return None


def _pin_notices(pin: Pin, repository: str) -> list[str]:
    """Return warnings about installing fedmem from `repository`, which is where the vault's CI will look."""
    notices = []
    warning = template.pin_warning(repository, pin.commit, dirty=pin.dirty)
    if warning:
        notices.append(warning)
    # `find_pin` has already asked its own source for the commit.
    if repository and pin.commit and repository != pin.source and not offers(repository, pin.commit):
        notices.append(
            f"{repository} does not offer commit {pin.commit[:12]}, and the CI gate cannot run until it does.\n"
            "Push the commit there, or name another repository with `fedmem update --data linter_repo=URL`."
        )
    return notices
