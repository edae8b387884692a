"""Adding the template's files to a folder, around whatever is already there."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fedmem.access import Access
from fedmem.errors import FedmemError
from fedmem.git import setup
from fedmem.git.origin import offers
from fedmem.lint.engine import view_of
from fedmem.lint.rules.settings import missing_parts
from fedmem.markdown import text
from fedmem.markdown.edits import append_text
from fedmem.scaffold import answers, git_hooks, template
from fedmem.scaffold.git_hooks import GATES
from fedmem.scaffold.template import Files, Pin, find_pin, for_copier
from fedmem.vault import layout
from fedmem.vault.plan import Plan
from fedmem.vault.vault import Vault

IGNORE = ".gitignore"


class Adoption(NamedTuple):
    plan: Plan
    kept: list[str]  # the template has a file of this name too


def plan_adoption(root: Path, files: Files) -> Adoption:
    plan = Plan(root)
    kept = [path for path, content in files.items() if path != IGNORE and is_taken(root, path, content)]
    _plan_ignore(plan, root, files[IGNORE])
    files = {**files, answers.RECORD: answers.with_own_files(files[answers.RECORD], kept)}
    # The files that mark a finished vault go last, so that a run that was cut off is taken up again.
    for path in sorted(
        files.keys() - {IGNORE, *kept}, key=lambda path: (path == layout.CONFIG, path == answers.RECORD)
    ):
        plan.write(path, files[path])
    return Adoption(plan, sorted(kept))


def is_taken(root: Path, path: str, content: bytes) -> bool:
    """Whether something else is at `path` or in the way of it, as a system that ignores letter case would see it."""
    place = root
    for name in path.split("/"):
        if not place.is_dir():
            return place != root
        twins = [each for each in os.listdir(place) if text.fold(each) == text.fold(name)]
        if not twins:
            return False
        place /= name
        if name not in twins or place.is_symlink():
            return True
    return not place.is_file() or place.read_bytes() != content


def missing_lines(existing: bytes, wanted: bytes) -> list[str]:
    """The rules of a .gitignore or .gitattributes that another lacks."""
    present = {line.strip() for line in existing.decode("utf-8-sig", errors="replace").splitlines()}
    return [line for line in wanted.decode().splitlines() if line and line[0] != "#" and line not in present]


def _plan_ignore(plan: Plan, root: Path, wanted: bytes) -> None:
    if (root / IGNORE).is_symlink() or b"\0" in (existing := plan.read(IGNORE) or b""):
        raise FedmemError(
            f"git cannot read {IGNORE}, which is a link or is saved as UTF-16, so it would commit private files",
            "Make it a plain UTF-8 file, then run this again.",
        )
    if not existing:
        plan.write(IGNORE, wanted)
    elif lines := missing_lines(existing, wanted):
        plan.write(IGNORE, append_text(existing, "\n# fedmem\n" + "\n".join(lines)))


_ENTRY_POINTS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")


class AppliedTemplate(NamedTuple):
    added: list[str]
    kept: list[str]  # the user's files, where the template has one of the same name
    notices: list[str]


def add_template(root: Path, data: answers.Answers, *, ask: bool) -> AppliedTemplate:
    pin = find_pin()
    source = {"template_source": pin.source and for_copier(pin.source), "template_commit": pin.commit}
    files = template.render_bundled({**data, **source}, _suggested(root), ask=ask)
    plan, kept = plan_adoption(root, files)
    _apply_or_undo(plan, root)
    notices = [_advice(root, path, files[path]) for path in kept]
    if any(edit.path == IGNORE and edit.before for edit in plan.edits):
        notices.append(f"Lines were added to your {IGNORE}, for .env files and this machine's own state.")
    notices += _pin_notices(pin, answers.parse_record(files[answers.RECORD])["linter_repo"])
    return AppliedTemplate(plan.paths, kept, list(filter(None, notices)))


def restore_required(root: Path, access: Access) -> AppliedTemplate:
    """Bring back what the linter reports as missing. Any other file that the user deleted stays deleted."""
    vault = Vault(root)
    missing = missing_parts(view_of(vault, vault.working_tree()))
    if not missing:
        return AppliedTemplate([], [], [])
    access.require_person(f"restore {missing[0]}")
    record = answers.read_record(root) or {}
    given = {name: record[name] for name in answers.questions() if name in record}
    plan = Plan(root)
    for path, content in template.render_bundled(given, _suggested(root), ask=False).items():
        if (path in missing or path.partition("/")[0] in missing) and not is_taken(root, path, content):
            plan.write(path, content)
    plan.apply()
    return AppliedTemplate(plan.paths, [], [f"Restored, for you to commit: {', '.join(missing)}"] if plan.paths else [])


def _apply_or_undo(plan: Plan, root: Path) -> None:
    """The next run would take half a vault for the user's own, and leave out the domains that it lacks."""
    folders = {folder for path in plan.paths for folder in (root / path).parents if not folder.exists()}
    try:
        plan.apply()
    except (OSError, KeyboardInterrupt):
        plan.inverse().apply()
        for folder in sorted(folders, reverse=True):
            with suppress(OSError):
                folder.rmdir()
        raise


def _suggested(root: Path) -> answers.Answers:
    """Better defaults than the template's: the user's name, and the domains that a hand-built vault already has."""
    folders = sorted(each.name for each in (root / layout.DOMAINS).glob("*") if each.is_dir())
    domains = {layout.name_key(name): name for name in folders if not template.call("checks", "name_fault", name)}
    suggested = {"owner": setup.user_name(), "domains": ", ".join(domains.values())}
    return {name: value for name, value in suggested.items() if value}


def _pin_notices(pin: Pin, repo: str) -> list[str]:
    notices = [template.call("source", "pin_warning", repo, pin.commit, pin.dirty)]
    if repo and pin.commit and repo != pin.source and not offers(repo, pin.commit):
        notices.append(
            f"{repo} does not offer commit {pin.commit[:12]}, and the hooks cannot run until it does.\n"
            "Push the commit there, or name another repository with `fedmem update --data linter_repo=URL`."
        )
    return notices


def _advice(root: Path, path: str, wanted: bytes) -> str | None:
    """What a kept file lacks that the vault needs."""
    existing = (root / path).read_bytes() if (root / path).is_file() else b""
    if path in _ENTRY_POINTS and b"AGENT.md" not in existing and b"AGENTS.md" not in existing:
        return f"Your {path} does not lead to the contract. Add to it: Read and follow {layout.CONTRACT}."
    if path == ".gitattributes" and (lines := missing_lines(existing, wanted)):
        return "So that the logs merge cleanly, add to your .gitattributes:\n  " + "\n  ".join(lines)
    if path in (git_hooks.CONFIG, *GATES) and b"fedmem" not in existing:
        return f"Your {path} does not run fedmem. Add this to it:\n\n" + wanted.decode().partition("\n")[2]
    if path == answers.RECORD:
        return f"`fedmem update` will not work, since another template keeps its answers in {path}."
    return None
