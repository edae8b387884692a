"""The write policy for existing commits: report those that change protected files without a person's approval."""

from collections.abc import Sequence
from typing import NamedTuple

from fedmem.access import change_deny_reason
from fedmem.git.history import Commit
from fedmem.git.repository import Repository
from fedmem.lint.model import TOP, Finding
from fedmem.lint.rules.policy import UNVOUCHED
from fedmem.policy import stamps
from fedmem.policy.judge import Violation, judge
from fedmem.policy.messages import describe_change
from fedmem.policy.settings import PolicyReader
from fedmem.policy.vouched import Unvouched
from fedmem.vault import layout
from fedmem.vault.cache import Cache

_MAX_FINDINGS_PER_COMMIT = 20


class AuditResult(NamedTuple):
    """What an audit found."""

    findings: list[Finding]
    rotated: set[str]  # the commits whose secrets a person has marked as rotated


def audit(
    repository: Repository, prefix: str, cache: Cache, base: str | None, commits: Sequence[Commit]
) -> AuditResult:
    """Check `commits`, which list parents first, against the policy of `base`."""
    reader = PolicyReader(repository, prefix, cache)
    judgement = judge(repository, prefix, reader, reader.in_force(base) if base else None, commits)
    findings = []
    for violation in judgement.violations.values():
        findings += _findings(violation)
    return AuditResult(findings, judgement.rotated)


def withheld_findings(waiting: Unvouched | None, within: Sequence[str] = ()) -> list[Finding]:
    """Return a warning for each file that agents are not served as HEAD has it. `within` may name files and folders."""
    if waiting is None:
        return []
    message = "agents are not served the changes to this file, since no person vouched for a commit that changed it"
    remedy = f"{waiting.remedy} If they are yours, `fedmem init .` installs the git hooks that mark your commits."
    folders = tuple(f"{path}/" for path in within if path)
    findings = []
    for path, commits in waiting.paths.items():
        if not folders or f"{path}/".startswith(folders):
            findings.append(UNVOUCHED.at(path, TOP, message, remedy, commit=commits[0], severity="warning"))
    return findings


def _findings(violation: Violation) -> list[Finding]:
    """Return a finding for each protected file that the commit changes. The last one counts any left out."""
    left_out = len(violation.changes) - _MAX_FINDINGS_PER_COMMIT
    findings = []
    for number, change in enumerate(violation.changes[:_MAX_FINDINGS_PER_COMMIT], start=1):
        message = f"a commit {_why_unapproved(violation)} {describe_change(change)} this protected file"
        if number == _MAX_FINDINGS_PER_COMMIT and left_out > 0:
            message += f" and {left_out:,} more"
        if layout.in_inbox(change.path):
            # Most of the inbox is not protected, so say why this file is.
            message += f" ({change_deny_reason(change)})"
        findings.append(UNVOUCHED.at(change.path, TOP, message, _remedy(violation), commit=violation.commit.id))
    return findings


def _why_unapproved(violation: Violation) -> str:
    if not violation.policy.is_valid:
        return f"made while {layout.CONFIG} was missing or broken"
    if stamps.values(violation.commit.message, stamps.ACTOR) == {stamps.AGENT}:
        return "by an agent"
    if violation.policy.adversarial:
        return "with no signature from a listed signer"
    return "made without the git hooks"


def _remedy(violation: Violation) -> str:
    commit = violation.commit
    short_id = commit.id[:10]
    revert = f"git revert -m 1 {short_id}" if len(commit.parents) > 1 else f"git revert {short_id}"
    steps = f"If the change is wanted, run `fedmem ratify {short_id}` and push; if not, run `{revert}` before that."
    if not violation.policy.is_valid:
        return f"Fix {layout.CONFIG} and commit it. {steps}"
    if violation.policy.adversarial:
        return f"{steps} Sign your commits with a key that `signers` in {layout.CONFIG} lists."
    return (
        f"{steps} `fedmem init .` installs the hooks in a clone. For a device that cannot run hooks, add its own "
        f"committer address to `devices` under [policy] in {layout.CONFIG}."
    )
