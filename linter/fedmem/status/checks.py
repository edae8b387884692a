"""The health checks of `fedmem status`. Each reports on one subject, and names the command that fixes a problem."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from fedmem.access import Access
from fedmem.actor import AGENT, PERSON
from fedmem.agents.model import MAX_CONTEXT_SIZE, load_agent
from fedmem.connect.connection import setup_problems
from fedmem.errors import FedmemError
from fedmem.inbox import stats
from fedmem.inbox.pending import pending_suggestions
from fedmem.index import embedding_model
from fedmem.index.reader import Reader, reader_for
from fedmem.lint.model import Finding
from fedmem.lint.view import View
from fedmem.markdown.dates import date_or_none
from fedmem.output import plural
from fedmem.policy.unsaved import unsaved_paths, without_personal
from fedmem.policy.vouched import unvouched
from fedmem.recall.brief import Measure, cut_from_brief, cut_warning
from fedmem.scaffold.git_hooks import hook_state
from fedmem.scaffold.repairs import plan_repairs
from fedmem.session import log
from fedmem.session.activity import Activity, agent_activity, recent_errors
from fedmem.status.unserved import unreadable_notes
from fedmem.sync import sync_state
from fedmem.vault import core_memory, layout
from fedmem.vault.connections import connections, located_connections
from fedmem.vault.trust import SERVED, trust
from fedmem.vault.vault import Vault

# A source of suggestions needs attention if too few of them are approved, once enough have been reviewed.
_MIN_APPROVED_SHARE = 0.5
_MIN_REVIEWED = 10

_MAX_NOTES_WITHOUT_VECTORS = 50  # The next search catches up on this many by itself.

_CONNECT_COMMAND = "fedmem connect --project NAME, in a code repository"
_HOOK_PROBLEMS = {
    "missing": "not installed, so agents are not served what you commit",
    "stashing": "installed by pre-commit or prek, whose stash can undo what is written during a commit",
    "broken": "broken, since the fedmem that installed them was moved or removed",
}
_SECONDS_BY_UNIT = {"day": 86400, "hour": 3600, "minute": 60}


class HealthCheck(NamedTuple):
    """The result of one check. The field names are the keys in the JSON output."""

    name: str
    ok: bool
    summary: str  # It names no note, project or client, so an agent may see it.
    command: str = ""  # What to run or do if the check is not ok.
    details: Sequence[str] = ()
    figures: Mapping[str, object] = {}


def run_checks(view: View, findings: Sequence[Finding]) -> list[HealthCheck]:
    """Run every check. `findings` is the result of linting the same view. The texts are not yet sanitised."""
    vault = view.vault
    checks = [
        _check_inbox(vault),
        _check_uncommitted(vault),
        *_check_unvouched(vault),
        _check_lint(findings),
        *_check_unreadable(vault),
        _check_packs(findings),
        _check_review_dates(view),
        _check_core_memory(view),
        _check_brief(vault),
        _check_tool_patterns(vault),
        _check_approval_rates(vault),
        _check_locks(view),
        *_check_embeddings(vault),
        _check_sync(vault),
        _check_git_hooks(vault),
        *_check_upgrade(vault),
        *_check_agents(),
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


def _check_uncommitted(vault: Vault) -> HealthCheck:
    if vault.repository is None:
        return HealthCheck(
            name="uncommitted", ok=False, summary="the vault is not in a git repository", command="fedmem init ."
        )
    protected = without_personal(vault, unsaved_paths(vault))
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
        summary=f"{_number_or_none(len(overdue))} due",
        command="read each note, and update its next_review",
        details=[f"{path} (since {day})" for day, path in sorted(overdue)],
        figures={"due": len(overdue)},
    )


def _review_dates(view: View) -> dict[str, date | None]:
    """Return the `next_review` of each pack, and of each note that agents are served, by path."""
    dates = {}
    for path, facts in view.focused.items():
        if "next_review" not in facts.fields:
            continue
        header = view.header(path)
        if trust(header) in SERVED:
            dates[path] = date_or_none(header.get("next_review"))
    for pack in view.packs:
        dates[pack.path] = pack.next_review
    return dates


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
        summary=f"{_number_or_none(len(patterns))} in need of a root cause",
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
            details.append(f"{project}: {lock.agent} on {lock.machine}, {_describe_age(lock.age)}")
    return HealthCheck(
        name="locks",
        ok=True,
        summary=f"{_number_or_none(len(details))} held",
        details=details,
        figures={"held": len(details)},
    )


def _check_embeddings(vault: Vault) -> list[HealthCheck]:
    """Return nothing unless a person has turned search by meaning on."""
    if not embedding_model.is_installed():
        return []
    command = embedding_model.INSTALL_COMMAND
    try:
        model = embedding_model.load_model()
    except FedmemError as error:
        summary = "the embedding model cannot be used, so search compares words alone"
        return [HealthCheck("embeddings", False, summary, command, [error.message, error.remedy])]
    from fedmem.recall.meaning import Vectors

    missing = len(Vectors(reader_for(vault, Access(PERSON), everything=True), model).missing())
    summary = "search also compares meanings"
    if missing:
        summary += f", except for {plural(missing, 'new note')}"
    return [HealthCheck("embeddings", missing <= _MAX_NOTES_WITHOUT_VECTORS, summary, command)]


def _check_sync(vault: Vault) -> HealthCheck:
    state = sync_state(vault)
    values = {"remote": state.remote, "ahead": state.ahead, "behind": state.behind, "outcome": state.outcome}
    if state.remote is None:
        return HealthCheck(
            name="sync",
            ok=False,
            summary="no remote, so this is the only copy",
            command="git remote add origin URL (a private one), then fedmem sync",
            figures=values,
        )
    summary = f"{state.remote}: {state.ahead} ahead, {state.behind} behind"
    if state.last_sync:
        summary += f"; last sync {_describe_time(state.last_sync.timestamp())}: {state.outcome}"
    up_to_date = not state.ahead and not state.behind
    return HealthCheck(
        name="sync",
        ok=up_to_date and state.outcome in (None, "synced"),
        summary=summary,
        command="fedmem sync",
        details=state.detail.splitlines()[:1],
        figures=values,
    )


def _check_git_hooks(vault: Vault) -> HealthCheck:
    state = hook_state(vault)
    last_run = None
    if vault.hook_marker.exists():
        last_run = vault.hook_marker.stat().st_mtime
    return HealthCheck(
        name="git hooks",
        ok=state == "installed",
        summary=_HOOK_PROBLEMS.get(state) or f"installed, {_describe_last_run(last_run)}",
        command="fedmem init .",
        figures={"installed": state != "missing", "fired": last_run is not None},
    )


def _check_upgrade(vault: Vault) -> list[HealthCheck]:
    """Return a failed check if files that an earlier release wrote need correcting, and otherwise none."""
    paths = plan_repairs(vault.root).paths
    if not paths:
        return []
    summary = f"due for {plural(len(paths), 'file')} of the vault's own"
    return [HealthCheck(name="upgrade", ok=False, summary=summary, command="fedmem init .", details=paths)]


def _check_agents() -> list[HealthCheck]:
    """Return a check of each agent's hooks, or one failed check if there are no agents to report on."""
    try:
        agents = agent_activity()
    except FedmemError as error:
        summary = "the list of connections is damaged"
        return [HealthCheck(name="agents", ok=False, summary=summary, command=error.remedy, details=[error.message])]
    if not agents:
        return [HealthCheck(name="agents", ok=False, summary="none is connected", command=_CONNECT_COMMAND)]

    messages_by_agent: dict[str, list[str]] = {}
    for logged in reversed(recent_errors()):
        messages_by_agent.setdefault(logged.agent, []).append(f"{logged.event}: {logged.message}")
    checks = [_check_agent(agent, messages_by_agent.get(agent.name, [])) for agent in agents]
    return [*checks, *_check_connections()]


def _check_connections() -> list[HealthCheck]:
    """Return a check that every connected repository is still there, and that agents' hooks can start fedmem."""
    known = located_connections()
    if not known:
        return []
    broken = [problem for connection in known if (problem := connection.problem())]
    outdated = setup_problems()
    summary = f"{len(known)} connected"
    if broken:
        summary += f", {len(broken)} broken"
    if outdated:
        summary += "; agents' hooks need setting up again"
    check = HealthCheck(
        name="connections",
        ok=not broken and not outdated,
        summary=summary,
        command=_CONNECT_COMMAND,
        details=broken + outdated,
        figures={"connected": len(known), "broken": len(broken), "hooks_current": not outdated},
    )
    return [check]


def _check_agent(agent: Activity, errors: list[str]) -> HealthCheck:
    has_run = bool(agent.last_fired)
    summary = "set up" if agent.set_up else "runs only in the vault"
    summary += f", {_describe_last_run(agent.last_fired)}"
    if errors:
        summary += f", {plural(len(errors), 'error')} this week"
    command = _CONNECT_COMMAND
    if not has_run:
        command = f"start {agent.title} in a connected repository, and approve its hooks"
    return HealthCheck(
        name=agent.name,
        ok=has_run and not errors,
        summary=summary,
        command=command,
        details=errors,
        figures={"installed": agent.set_up, "fired": has_run, "faults": len(errors)},
    )


def _number_or_none(count: int) -> str:
    return str(count) if count else "none"


def _describe_last_run(timestamp: float | None) -> str:
    if not timestamp:
        return "not run yet"
    return f"last ran {_describe_time(timestamp)}"


def _describe_time(timestamp: float) -> str:
    return _describe_age(timedelta(seconds=time.time() - timestamp))


def _describe_age(age: timedelta) -> str:
    for unit, seconds in _SECONDS_BY_UNIT.items():
        count = int(age.total_seconds() // seconds)
        if count >= 1:
            return f"{plural(count, unit)} ago"
    return "just now"
