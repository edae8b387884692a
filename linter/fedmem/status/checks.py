"""The health checks of `fedmem status`. Each reports on one subject, and names the command that fixes a problem."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from fedmem.access import Access
from fedmem.actor import AGENT
from fedmem.agents.model import MAX_CONTEXT_SIZE, load_agent
from fedmem.errors import FedmemError
from fedmem.inbox import stats
from fedmem.inbox.pending import pending_suggestions
from fedmem.index.reader import Reader, reader_for
from fedmem.lint.model import Finding
from fedmem.lint.rules.inbox import OPPOSITE_VERDICTS
from fedmem.lint.view import View
from fedmem.markdown.dates import date_or_none
from fedmem.output import plural
from fedmem.policy.unsaved import unsaved_paths, without_personal
from fedmem.policy.vouched import unvouched
from fedmem.recall.brief import Measure, cut_from_brief, cut_warning
from fedmem.review.journal import Journal
from fedmem.session import log
from fedmem.status.machine import check_machine
from fedmem.status.model import HealthCheck, describe_age, number_or_none
from fedmem.status.unserved import unreadable_notes
from fedmem.vault import core_memory, disputes, layout
from fedmem.vault.connections import connections
from fedmem.vault.trust import SERVED, trust
from fedmem.vault.vault import Vault

# A source of suggestions needs attention if too few of them are approved, once enough have been reviewed.
_MIN_APPROVED_SHARE = 0.5
_MIN_REVIEWED = 10

_NEXT_REVIEW_CACHE = "has next_review"


def run_checks(view: View, findings: Sequence[Finding]) -> list[HealthCheck]:
    """Run every check. `findings` is the result of linting the same view. The texts are not yet sanitised."""
    vault = view.vault
    checks = [
        _check_inbox(vault),
        *_check_unfinished_review(vault),
        _check_uncommitted(vault),
        *_check_unvouched(vault),
        *_check_verdicts(findings),
        _check_lint([finding for finding in findings if finding.rule != OPPOSITE_VERDICTS.id]),
        *_check_unreadable(vault),
        _check_packs(findings),
        _check_review_dates(view),
        _check_core_memory(view),
        *([_check_brief(vault)] if vault.repository else []),
        _check_tool_patterns(vault),
        _check_approval_rates(vault),
        _check_locks(view),
        *check_machine(vault),
    ]
    return [_tidy(check) for check in checks]


def _tidy(check: HealthCheck) -> HealthCheck:
    """Put each text on one line, and drop the command of a check that is ok."""
    return check._replace(
        summary=" ".join(check.summary.split()),
        command="" if check.ok else check.command,
        details=[" ".join(detail.split()) for detail in check.details],
    )


def _check_inbox(vault: Vault) -> HealthCheck:
    pending = pending_suggestions(vault)
    oldest_days = max((suggestion.days for suggestion in pending), default=0)
    deferred = sum(1 for suggestion in pending if suggestion.deferred)
    quarantined = sum(1 for suggestion in pending if suggestion.quarantine)

    parts = [f"{len(pending):,} waiting"]
    if oldest_days:
        parts.append(f"the oldest for {plural(oldest_days, 'day')}")
    else:
        parts.append("all for less than a day")
    if deferred:
        parts.append(f"{deferred} deferred")
    if quarantined:
        parts.append(f"{quarantined} quarantined")
    return HealthCheck(
        name="inbox",
        ok=not pending,
        summary=", ".join(parts) if pending else "empty",
        command="fedmem review",
        figures={"waiting": len(pending), "oldest_days": oldest_days, "deferred": deferred, "quarantined": quarantined},
    )


def _check_unfinished_review(vault: Vault) -> list[HealthCheck]:
    """Return a failed check if a review has written verdicts and not committed them, and otherwise none."""
    if not vault.review_journal.exists():
        return []
    summary = "a review is still open or was interrupted; agents are not served its verdicts yet"
    return [HealthCheck(name="unfinished", ok=False, summary=summary, command="fedmem review")]


def _check_verdicts(findings: Sequence[Finding]) -> list[HealthCheck]:
    """Return a failed check if two clones gave one suggestion different verdicts, and otherwise none."""
    details = [finding.message for finding in findings if finding.rule == OPPOSITE_VERDICTS.id]
    if not details:
        return []
    check = HealthCheck(
        name="verdicts",
        ok=False,
        summary=disputes.summary(len(details)),
        command="fedmem review",
        details=details,
        figures={"disputed": len(details)},
    )
    return [check]


def _check_uncommitted(vault: Vault) -> HealthCheck:
    if vault.repository is None:
        return HealthCheck(
            name="uncommitted", ok=False, summary="the vault is not in a git repository", command="fedmem init ."
        )
    of_review = Journal(vault).paths()
    protected = [path for path in without_personal(vault, unsaved_paths(vault)) if path not in of_review]
    summary = "no changes outside the inbox"
    if protected:
        summary = f"{plural(len(protected), 'file')} outside the inbox; agents see only what is committed"
    return HealthCheck(
        name="uncommitted",
        ok=not protected,
        summary=summary,
        command="fedmem save",
        details=protected,
        figures={"files": len(protected)},
    )


def _check_unvouched(vault: Vault) -> list[HealthCheck]:
    """Return a failed check if agents are not served all of HEAD, and otherwise none."""
    waiting = unvouched(vault)
    if waiting is None:
        return []
    check = HealthCheck(
        name="unvouched",
        ok=False,
        summary=waiting.summary,
        command=waiting.command,
        details=list(waiting.paths),
        figures={"commits": len(waiting.commits), "files": len(waiting.paths)},
    )
    return [check]


def _check_lint(findings: Sequence[Finding]) -> HealthCheck:
    errors = sum(1 for finding in findings if finding.severity == "error")
    warnings = len(findings) - errors
    summary = "no findings"
    if findings:
        summary = f"{plural(errors, 'error')}, {plural(warnings, 'warning')}"
    # A link to a note that is not written yet can wait.
    only_links = all(finding.rule.startswith("link/") for finding in findings)
    return HealthCheck(
        name="lint",
        ok=only_links and not errors,
        summary=summary,
        command="fedmem lint",
        figures={"errors": errors, "warnings": warnings},
    )


def _check_unreadable(vault: Vault) -> list[HealthCheck]:
    """Return a failed check if anything is withheld because it cannot be read, and otherwise none."""
    lines = unreadable_notes(vault)
    if not lines:
        return []
    check = HealthCheck(
        name="unreadable",
        ok=False,
        summary=f"{len(lines):,} withheld from agents, because fedmem cannot read them",
        command="correct each one, and commit it",
        details=lines,
        figures={"withheld": len(lines)},
    )
    return [check]


def _check_packs(findings: Sequence[Finding]) -> HealthCheck:
    stale = sorted({finding.path for finding in findings if finding.rule == "pack/stale-source"})
    flagged = sorted({finding.path for finding in findings if finding.rule == "pack/flagged"})
    details = [f"{path} (flagged)" for path in flagged]
    details += [f"{path} (stale)" for path in stale]
    summary = "none stale or flagged"
    if details:
        summary = f"{len(stale)} stale, {len(flagged)} flagged as bad"
    return HealthCheck(
        name="packs",
        ok=not details,
        summary=summary,
        command="fedmem lint --select pack",
        details=details,
        figures={"stale": len(stale), "flagged": len(flagged)},
    )


def _check_review_dates(view: View) -> HealthCheck:
    overdue = []
    for path, day in _review_dates(view).items():
        if day and day < view.today:
            overdue.append((day, path))
    return HealthCheck(
        name="reviews",
        ok=not overdue,
        summary=f"{number_or_none(len(overdue))} due",
        command="read each note, and update its next_review",
        details=[f"{path} (since {day})" for day, path in sorted(overdue)],
        figures={"due": len(overdue)},
    )


def _review_dates(view: View) -> dict[str, date | None]:
    """Return the `next_review` of each pack, and of each note that agents are served, by path."""
    dates = {}
    for path in view.facts_of(_with_next_review(view)):
        header = view.header(path)
        if trust(header) in SERVED:
            dates[path] = date_or_none(header.get("next_review"))
    for pack in view.packs:
        dates[pack.path] = pack.next_review
    return dates


def _with_next_review(view: View) -> list[str]:
    """Return the files that have a `next_review`. The answers are cached, since loading every file's facts is slow."""
    cache = view.vault.cache
    ids = view.snapshot.ids
    has_field = cache.lookup(_NEXT_REVIEW_CACHE, ids)
    new_facts = view.facts_of([path for path in ids if path not in has_field])
    new_answers = {path: "next_review" in facts.fields for path, facts in new_facts.items()}
    if new_answers:
        cache.store(_NEXT_REVIEW_CACHE, ids, new_answers)
    return [path for path, answer in (has_field | new_answers).items() if answer]


def _check_core_memory(view: View) -> HealthCheck:
    shares = {}
    for path, limit in core_memory.LIMITS.items():
        shares[layout.stem(path)] = core_memory.size(view.text(path)) / limit
    return HealthCheck(
        name="core memory",
        ok=max(shares.values()) < core_memory.WARN_SHARE,
        summary=", ".join(f"{name}.md {share:.0%} full" for name, share in shares.items()),
        command="fedmem lint --select size",
        figures={name.lower(): round(share, 3) for name, share in shares.items()},
    )


def _check_brief(vault: Vault) -> HealthCheck:
    shared = reader_for(vault, Access(AGENT))
    details = []
    for project in shared.scope_index.folder_names("project"):
        try:
            reader = reader_for(vault, Access(AGENT), project=project)
        except FedmemError:  # The linter reports a project that cannot be read.
            continue
        if warning := _brief_warning(reader):
            details.append(f"{project}: {warning}")
    if not details and (warning := _brief_warning(shared)):
        details.append(warning)
    summary = "every rule and preference fits"
    if details:
        summary = f"rules or preferences are cut from {plural(len(details), 'brief')}"
    return HealthCheck(
        name="brief",
        ok=not details,
        summary=summary,
        command="fedmem brief --project NAME, then shorten or merge them",
        details=details,
        figures={"cut": len(details)},
    )


def _brief_warning(reader: Reader) -> str:
    """Return what is cut within the usual limit, or within that of an agent that is connected to the project."""
    limits: dict[tuple[int, Measure], None] = {(MAX_CONTEXT_SIZE, len): None}
    with suppress(FedmemError):  # `_check_agents` reports a damaged list.
        for connection in connections():
            if layout.name_key(connection.project) == reader.scope.project:
                for name, _ in connection.agents:
                    profile = load_agent(name).PROFILE
                    limits[profile.max_context_size, profile.measure] = None
    cuts = [cut_from_brief(reader, size, measure) for size, measure in limits]
    return cut_warning(max(cuts, key=lambda cut: sum(cut.values())))


def _check_tool_patterns(vault: Vault) -> HealthCheck:
    patterns = stats.needing_root_cause(vault)
    return HealthCheck(
        name="tool patterns",
        ok=not patterns,
        summary=f"{number_or_none(len(patterns))} in need of a root cause",
        command="fedmem review --resolve TOOL --cause TEXT",
        details=[f"{pattern.tool}: {pattern.symptom}" for pattern in patterns],
        figures={"need_root_cause": len(patterns)},
    )


def _check_approval_rates(vault: Vault) -> HealthCheck:
    ok = True
    parts = []
    rates = {}
    for rate in stats.rates_by_source(stats.verdicts(vault)):
        if rate.approved_share is None:
            continue
        reviewed = rate.approved + rate.rejected
        if reviewed >= _MIN_REVIEWED and rate.approved_share < _MIN_APPROVED_SHARE:
            ok = False
        parts.append(f"{rate.source} {rate.approved_share:.0%} of {reviewed}")
        rates[rate.source] = rate._asdict()
    return HealthCheck(
        name="approved",
        ok=ok,
        summary=", ".join(parts) or "nothing reviewed yet",
        command=f"narrow the cues under [capture] in {layout.CONFIG}",
        figures=rates,
    )


def _check_locks(view: View) -> HealthCheck:
    details = []
    for project in view.snapshot.members(layout.PROJECTS):
        lock = log.holder(view.vault.root, project)
        if lock:
            details.append(f"{project}: {lock.agent} on {lock.machine}, {describe_age(lock.age)}")
    return HealthCheck(
        name="locks",
        ok=True,
        summary=f"{number_or_none(len(details))} held",
        details=details,
        figures={"held": len(details)},
    )
