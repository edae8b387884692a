"""`fedmem update`. Copier works on a scratch copy of the template's files, and the result comes back as a Plan.

So uncommitted notes do not block it, and it cannot touch a file that git does not know about.
"""

import codecs
from pathlib import Path
from typing import NamedTuple

from fedmem.errors import FedmemError, Refusal
from fedmem.git import setup
from fedmem.git.origin import head_of
from fedmem.git.repository import GitError
from fedmem.scaffold import answers, template
from fedmem.scaffold.apply_template import is_taken
from fedmem.scaffold.template import Files, for_copier
from fedmem.vault.plan import Plan
from fedmem.vault.vault import Vault

_CONFLICT = b"<<<<<<< before updating"
_NAME_SOURCE = "Name fedmem's repository with `fedmem update --from URL`, or give the path of a clone."


class Update(NamedTuple):
    plan: Plan
    commit: str
    conflicts: list[str]
    kept: list[str]  # the template would have replaced or removed these
    warning: str


def plan_update(vault: Vault, data: answers.Answers, source: str | None, revision: str | None) -> Update:
    import copier

    record = answers.read_record(vault.root)
    if record is None:
        remedy = f"Restore {answers.RECORD} from git; or, for a vault built by hand, run `fedmem init`."
        raise FedmemError("the vault has no record of the template that made it", remedy)
    url, head = _reach(source or record.get("_src_path"))
    if source and record.get("linter_repo") in ("", _git_url(record.get("_src_path", ""))):
        data = {"linter_repo": url, **data}
    base = {**record, "_src_path": for_copier(url)}
    if not record.get("_commit"):
        # With no commit to start from, only the pin and the answers can change. `template_commit` keeps the old form.
        base |= {"_commit": revision or head, "template_commit": ""}

    with template.scratch_folder() as scratch:
        try:
            with template.copier_failures():
                copier.run_copy(base["_src_path"], scratch, base, vcs_ref=base["_commit"], defaults=True, quiet=True)
        except FedmemError as error:
            message = f"the vault's commit {base['_commit'][:12]} cannot be had from {url}: {error.message}"
            raise FedmemError(message, f"Fetch its whole history there. Or: {_NAME_SOURCE}") from None
        original = template.files_in(scratch)
        plan = Plan(vault.root)
        mine = _overlay(scratch, original, vault.root, plan)
        (scratch / answers.RECORD).write_bytes(answers.dump(base))
        before = template.files_in(scratch)
        setup.commit_as_is(scratch)
        with template.copier_failures():
            copier.run_update(scratch, data, vcs_ref=revision or head, defaults=True, overwrite=True, quiet=True)
        after = template.files_in(scratch)

    kept, own = [], []
    for path in sorted({*before, *after} - {answers.RECORD}):
        old, new = before.get(path), after.get(path)
        if old == new:
            continue
        if old is None and new is not None and is_taken(vault.root, path, new):
            own.append(path)
        elif old is not None and (path not in mine or (new is None and old != original[path])):
            kept.append(path)
        else:
            plan.write(path, new and _styled_like(mine.get(path, b""), new))
    recorded = answers.with_own_files(after[answers.RECORD], own)
    plan.write(answers.RECORD, _styled_like(mine.get(answers.RECORD, b""), recorded))
    now = answers.parse_record(recorded)
    conflicts = [path for path in plan.paths if _CONFLICT in after.get(path, b"")]
    warning = template.call("source", "pin_warning", now["linter_repo"], now["_commit"], False)
    return Update(plan, now["_commit"], conflicts, sorted(kept + own), warning)


def _git_url(source: str) -> str:
    return source and template.call("source", "git_url", template.call("source", "lasting", source))


def _reach(source: str | None) -> tuple[str, str]:
    """The source's URL and its newest commit. Naming that keeps a checkout's uncommitted changes out of the vault."""
    if not source:
        raise FedmemError("the vault does not know where its template is", _NAME_SOURCE)
    url = _git_url(source)
    try:
        return url, head_of(url)
    except GitError as error:
        raise FedmemError(error.message, _NAME_SOURCE) from None


def _overlay(scratch: Path, original: Files, root: Path, plan: Plan) -> Files:
    """Lay the user's versions over the template's. Returns those that could be merged: plain files in UTF-8."""
    mine = {}
    for path in original:
        file = root / path
        if file.resolve() != file or file.is_dir():
            continue
        if (content := plan.read(path)) is None:
            (scratch / path).unlink()
        elif _CONFLICT in content:
            raise Refusal(f"{path} still has conflict markers from the last update", "Resolve them first.")
        elif content.decode(errors="ignore").encode() == content and b"\0" not in content:
            mine[path] = content
            plain = content.removeprefix(codecs.BOM_UTF8)
            (scratch / path).write_bytes(plain.replace(b"\r\n", b"\n") if _is_crlf(plain) else plain)
    return mine


def _is_crlf(content: bytes) -> bool:
    return 0 < content.count(b"\r\n") == content.count(b"\n")


def _styled_like(model: bytes, content: bytes) -> bytes:
    """Give back the byte order mark and the line ends that the merge did without."""
    mark = codecs.BOM_UTF8 if model.startswith(codecs.BOM_UTF8) else b""
    return mark + (content.replace(b"\n", b"\r\n") if _is_crlf(model) else content)
