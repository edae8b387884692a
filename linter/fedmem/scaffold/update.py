"""`fedmem update`: merging a newer version of the template into a vault.

Copier works on a scratch copy of the template's files, and the result comes back as a Plan. Uncommitted notes
therefore do not block an update, and Copier cannot touch a file that git does not know about.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fedmem.errors import FedmemError, Refusal
from fedmem.git import setup
from fedmem.git.origin import head_of
from fedmem.git.repository import GitError
from fedmem.markdown.line_ends import restore_bom_and_crlf, strip_bom_and_crlf
from fedmem.scaffold import answers, git_hooks, template
from fedmem.scaffold.apply_template import is_taken
from fedmem.scaffold.ci_copies import copy_ci_files
from fedmem.scaffold.repairs import plan_repairs
from fedmem.scaffold.template import Files
from fedmem.vault.plan import Plan
from fedmem.vault.vault import Vault

_CONFLICT_MARKER = b"<<<<<<< before updating"
_NAME_THE_SOURCE = "Name fedmem's repository with `fedmem update --from URL`, or give the path of a clone."


class Update(NamedTuple):
    """A planned update. Nothing is written until the plan is applied."""

    plan: Plan
    commit: str  # The template's commit after the update.
    conflicts: list[str]
    kept: list[str]  # The user's files that the template would have replaced or removed.
    warning: str
    outside: Sequence[str] = ()  # The files outside the vault that followed it, once the plan is applied.


class _Merge(NamedTuple):
    """The template's files at each stage of Copier's merge."""

    original: Files  # As the old version of the template renders them.
    users: Files  # As they are in the vault, for those that can be merged.
    before: Files  # Copier's input: the user's versions laid over the originals.
    after: Files  # Copier's output.


def plan_update(vault: Vault, data: answers.Answers, source: str | None, revision: str | None) -> Update:
    """Plan an update with changed answers in `data`. The default is the newest commit of the recorded source."""
    record = answers.read_record(vault.root)
    if record is None:
        remedy = f"Restore {answers.RECORD} from git; or, for a vault built by hand, run `fedmem init`."
        raise FedmemError("the vault has no record of the template that made it", remedy)

    url = _git_url(source or record.get("_src_path"))
    if not url:
        raise FedmemError("the vault does not record where its template is", _NAME_THE_SOURCE)
    # Naming a commit, even the newest, keeps a checkout's uncommitted changes out of the vault.
    newest_commit = _newest_commit(url)
    target = revision or newest_commit

    # The hooks follow the template to a new source, unless the user chose another repository for them.
    if source and record.get("linter_repo") in ("", _git_url(record.get("_src_path"))):
        data = {"linter_repo": url, **data}
    old_answers = {**record, "_src_path": template.copier_source(url)}
    if not record.get("_commit"):
        # With no commit to start from, only the pin and the answers can change.
        # An empty `template_commit` renders the starting point without a pin, as the vault has it.
        old_answers["_commit"] = target
        old_answers["template_commit"] = ""

    plan = Plan(vault.root)
    with template.scratch_folder() as scratch:
        original = _render_old_version(scratch, old_answers, url)
        users = _copy_users_versions(scratch, original, vault.root, plan)
        (scratch / answers.RECORD).write_bytes(answers.render_record(old_answers))
        before = template.read_files(scratch)
        after = _update_scratch_copy(scratch, data, target)
    return _plan_merge(plan, vault.root, _Merge(original=original, users=users, before=before, after=after))


def apply_update(vault: Vault, update: Update) -> Update:
    """Write an update, and bring this clone's git hooks and its copy of the CI file along."""
    with vault.lock():
        update.plan.apply()
        copies = copy_ci_files(vault, update.plan.edits)
    notices = [update.warning, *copies.notices]
    if vault.repository:
        try:
            git_hooks.install_hooks(vault)
        except Refusal as refusal:
            notices.append(str(refusal))
    return update._replace(warning="\n".join(filter(None, notices)), outside=copies.paths)


def _git_url(source: str | None) -> str:
    """Return a source in the form that git accepts, or an empty string if there is none."""
    if not source:
        return ""
    lasting_source = template.call_macro("source", "lasting", source)
    return template.call_macro("source", "git_url", lasting_source)


def _newest_commit(url: str) -> str:
    try:
        return head_of(url)
    except GitError as error:
        raise FedmemError(error.message, _NAME_THE_SOURCE) from None


def _render_old_version(scratch: Path, old_answers: answers.Answers, url: str) -> Files:
    """Render, in the scratch folder, the version of the template that the vault now has."""
    import copier

    commit = old_answers["_commit"]
    try:
        with template.copier_errors():
            copier.run_copy(old_answers["_src_path"], scratch, old_answers, vcs_ref=commit, defaults=True, quiet=True)
    except FedmemError as error:
        message = f"the vault's commit {commit[:12]} could not be fetched from {url}: {error.message}"
        raise FedmemError(message, f"Fetch its whole history there. Or: {_NAME_THE_SOURCE}") from None
    return template.read_files(scratch)


def _copy_users_versions(scratch: Path, original: Files, root: Path, plan: Plan) -> Files:
    """Repeat the user's edits and deletions in the scratch folder, and return the files that were copied.

    Only regular UTF-8 files can be merged. The vault is read through the plan, so that a later change is noticed.
    """
    copied = {}
    for path in original:
        file = root / path
        is_behind_link = file.resolve() != file
        if is_behind_link or file.is_dir():
            continue
        content = plan.read(path)
        if content is None:
            (scratch / path).unlink()
        elif _CONFLICT_MARKER in content:
            raise Refusal(f"{path} still has conflict markers from the last update", "Resolve them first.")
        elif _is_utf8_text(content):
            copied[path] = content
            (scratch / path).write_bytes(strip_bom_and_crlf(content))
    return copied


def _update_scratch_copy(scratch: Path, data: answers.Answers, revision: str) -> Files:
    import copier

    setup.commit_as_is(scratch)  # Copier updates only a clean git repository.
    with template.copier_errors():
        copier.run_update(scratch, data, vcs_ref=revision, defaults=True, overwrite=True, quiet=True)
    return template.read_files(scratch)


def _plan_merge(plan: Plan, root: Path, merge: _Merge) -> Update:
    """Add Copier's changes to the plan, except those that would destroy something of the user's."""
    kept = []
    name_clashes = []  # The template has gained these files, but the user already has files of the same names.
    for path in sorted({*merge.before, *merge.after} - {answers.RECORD}):
        old = merge.before.get(path)
        new = merge.after.get(path)
        if old == new:
            continue
        if old is None and new is not None and is_taken(root, path, new):
            name_clashes.append(path)
        elif old is not None and path not in merge.users:
            kept.append(path)  # The user's version could not be merged.
        elif new is None and old != merge.original[path]:
            kept.append(path)  # The template has dropped a file that the user edited.
        elif new:
            plan.write(path, restore_bom_and_crlf(new, like=merge.users.get(path, b"")))
        else:
            plan.write(path, new)  # The file is deleted or emptied.

    record = answers.with_own_files(merge.after[answers.RECORD], name_clashes)
    plan.write(answers.RECORD, restore_bom_and_crlf(record, like=merge.users.get(answers.RECORD, b"")))
    plan_repairs(root, plan)
    new_answers = answers.parse_record(record)
    warnings = [template.pin_warning(new_answers["linter_repo"], new_answers["_commit"], dirty=False)]
    token_notice = template.token_notice(new_answers)
    if token_notice != template.token_notice(answers.parse_record(merge.before[answers.RECORD])):
        warnings.append(token_notice)
    return Update(
        plan=plan,
        commit=new_answers["_commit"],
        conflicts=[path for path in plan.paths if _CONFLICT_MARKER in merge.after.get(path, b"")],
        kept=sorted(kept + name_clashes),
        warning="\n".join(filter(None, warnings)),
    )


def _is_utf8_text(content: bytes) -> bool:
    try:
        return "\0" not in content.decode()
    except UnicodeDecodeError:
        return False
