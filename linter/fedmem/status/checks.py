"""The vital signs: each says how one thing stands, and which command mends it."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from fedmem.errors import FedmemError
from fedmem.git.trees import StatusQuery
from fedmem.inbox import stats
from fedmem.inbox.pending import pending_suggestions
from fedmem.lint.model import Finding
from fedmem.lint.view import View
from fedmem.markdown.dates import date_or_none
from fedmem.scaffold.git_hooks import hooks_installed
from fedmem.scan.sanitize import sanitize
from fedmem.session import log
from fedmem.session.activity import agent_activity, recent_errors
from fedmem.sync import sync_state
from fedmem.vault import core_memory, layout
from fedmem.vault.trust import SERVED, trust

_POOR_SHARE, _ENOUGH_VERDICTS = 0.5, 10


class HealthCheck(NamedTuple):
    name: str
    ok: bool
    summary: str  # names no note, project or client, so an agent may see it
    command: str = ""  # what mends it
    details: Sequence[str] = ()
    figures: Mapping[str, object] = {}


def run_checks(view: View, findings: Sequence[Finding]) -> list[HealthCheck]:
    checks: tuple[Callable[[View], Iterator[HealthCheck]], ...] = (
        _inbox,
        _uncommitted,
        lambda _: _linted(findings),
        _reviews,
        _core_memory,
        _tool_patterns,
        _approvals,
        _locks,
        _sync,
        _git_hooks,
        _agent_hooks,
    )
    signs = [sign for check in checks for sign in check(view)]
    return [
        sign._replace(
            summary=_line(sign.summary), command="" if sign.ok else sign.command, details=list(map(_line, sign.details))
        )
        for sign in signs
    ]


def _inbox(view: View) -> Iterator[HealthCheck]:
    found = pending_suggestions(view.vault)
    oldest = max((each.days for each in found), default=0)
    counts = {
        "deferred": sum(each.deferred for each in found),
        "quarantined": sum(bool(each.quarantine) for each in found),
    }
    parts = [f"{len(found):,} waiting", f"the oldest for {_count(oldest, 'day')}" if oldest else "none for a day yet"]
    summary = ", ".join(parts + [f"{count} {name}" for name, count in counts.items() if count]) if found else "empty"
    numbers = {"waiting": len(found), "oldest_days": oldest, **counts}
    yield HealthCheck("inbox", not found, summary, "fedmem review", (), numbers)


def _uncommitted(view: View) -> Iterator[HealthCheck]:
    if view.vault.repository is None:
        yield HealthCheck("uncommitted", False, "the vault is not in a git repository", "fedmem init .")
        return
    paths = [path for path in StatusQuery(view.vault.git, view.vault.prefix).result()[1] if not layout.in_inbox(path)]
    summary = f"{_count(len(paths), 'protected file')}, which agents are not served" if paths else "no protected file"
    yield HealthCheck(
        "uncommitted", not paths, summary, "git diff HEAD, then git commit or git restore", paths, {"files": len(paths)}
    )


def _linted(findings: Sequence[Finding]) -> Iterator[HealthCheck]:
    errors = sum(each.severity == "error" for each in findings)
    summary = f"{_count(errors, 'error')}, {_count(len(findings) - errors, 'warning')}" if findings else "no findings"
    ok = not errors and all(each.rule.startswith("link/") for each in findings)  # a note not yet written can wait
    yield HealthCheck("lint", ok, summary, "fedmem lint", (), {"errors": errors, "warnings": len(findings) - errors})
    stale, flagged = (
        sorted({each.path for each in findings if each.rule == rule}) for rule in ("pack/stale-source", "pack/flagged")
    )
    summary = f"{len(stale)} stale, {len(flagged)} flagged as bad" if stale or flagged else "none stale or flagged"
    details = [f"{path} (flagged)" for path in flagged] + [f"{path} (stale)" for path in stale]
    yield HealthCheck(
        "packs",
        not details,
        summary,
        "fedmem lint --select pack",
        details,
        {"stale": len(stale), "flagged": len(flagged)},
    )


def _reviews(view: View) -> Iterator[HealthCheck]:
    dated = [view.header(path) for path, facts in view.focused.items() if "next_review" in facts.fields]
    days: dict[str, date | None] = {
        each.path: date_or_none(each.get("next_review")) for each in dated if trust(each) in SERVED
    }
    days |= {pack.path: pack.next_review for pack in view.packs}
    due = sorted((day, path) for path, day in days.items() if day and day < view.today)
    details = [f"{path} (since {day})" for day, path in due]
    yield HealthCheck(
        "reviews",
        not due,
        f"{len(due) or 'none'} due",
        "read each, and set its next_review",
        details,
        {"due": len(due)},
    )


def _core_memory(view: View) -> Iterator[HealthCheck]:
    shares = {
        layout.stem(path): core_memory.size(view.text(path)) / limit for path, limit in core_memory.LIMITS.items()
    }
    summary = ", ".join(f"{name}.md {share:.0%} full" for name, share in shares.items())
    numbers = {name.lower(): round(share, 3) for name, share in shares.items()}
    yield HealthCheck(
        "core memory", max(shares.values()) < core_memory.WARN_SHARE, summary, "fedmem lint --select size", (), numbers
    )


def _tool_patterns(view: View) -> Iterator[HealthCheck]:
    found = stats.needing_root_cause(view.vault)
    details = [f"{each.tool}: {each.symptom}" for each in found]
    summary = f"{len(found) or 'none'} in need of a root cause"
    command = "fedmem review --resolve TOOL --cause TEXT"
    yield HealthCheck("tool patterns", not found, summary, command, details, {"need_root_cause": len(found)})


def _approvals(view: View) -> Iterator[HealthCheck]:
    rates = [rate for rate in stats.rates_by_source(stats.verdicts(view.vault)) if rate.share is not None]
    summary = ", ".join(f"{rate.source} {rate.share:.0%} of {rate.approved + rate.rejected}" for rate in rates)
    poor = [
        rate for rate in rates if rate.approved + rate.rejected >= _ENOUGH_VERDICTS and (rate.share or 0) < _POOR_SHARE
    ]
    command = f"narrow the cues under [capture] in {layout.CONFIG}"
    numbers = {_line(rate.source): rate._asdict() | {"source": _line(rate.source)} for rate in rates}
    yield HealthCheck("approved", not poor, summary or "nothing reviewed yet", command, (), numbers)


def _locks(view: View) -> Iterator[HealthCheck]:
    held = {name: log.holder(view.vault.root, name) for name in view.snapshot.members(layout.PROJECTS)}
    details = [f"{name}: {lock.agent} on {lock.machine}, {_ago(lock.age)}" for name, lock in held.items() if lock]
    yield HealthCheck("locks", True, f"{len(details) or 'none'} held", "", details, {"held": len(details)})


def _sync(view: View) -> Iterator[HealthCheck]:
    state = sync_state(view.vault)
    numbers = {
        "remote": state.remote,
        "ahead": state.ahead,
        "behind": state.behind,
        "outcome": state.outcome,
    }
    if state.remote is None:
        command = "git remote add origin URL (a private one), then fedmem sync"
        yield HealthCheck("sync", False, "no remote, so this is the only copy", command, (), numbers)
        return
    summary = f"{state.remote}: {state.ahead} ahead, {state.behind} behind"
    if state.last_sync:
        summary += f"; last sync {_ago(_since(state.last_sync.timestamp()))}: {state.outcome}"
    ok = not (state.ahead or state.behind) and state.outcome in (None, "synced")
    yield HealthCheck("sync", ok, summary, "fedmem sync", state.detail.splitlines()[:1], numbers)


def _git_hooks(view: View) -> Iterator[HealthCheck]:
    installed = view.vault.repository is not None and hooks_installed(view.vault)
    marker = view.vault.hook_marker
    fired = marker.stat().st_mtime if marker.exists() else None
    summary = f"installed, {_last_run(fired)}" if installed else "not installed, so commits go unchecked"
    yield HealthCheck(
        "git hooks", installed, summary, "fedmem init .", (), {"installed": installed, "fired": fired is not None}
    )


def _agent_hooks(view: View) -> Iterator[HealthCheck]:
    connect = "fedmem connect --project NAME, in a code repository"
    try:
        activity = agent_activity()
    except FedmemError as error:
        yield HealthCheck("agents", False, "the list of connections is damaged", error.remedy, [error.message])
        return
    if not activity:
        yield HealthCheck("agents", False, "none is connected", connect)
    faults = recent_errors()
    for each in activity:
        own = [f"{fault.event}: {fault.message}" for fault in reversed(faults) if fault.client == each.name]
        summary = f"{'set up' if each.set_up else 'runs only in the vault'}, {_last_run(each.last_fired)}"
        summary += f", {_count(len(own), 'fault')} this week" if own else ""
        command = connect if each.last_fired else f"start {each.title} in a connected repository, and approve its hooks"
        numbers = {"installed": each.set_up, "fired": bool(each.last_fired), "faults": len(own)}
        yield HealthCheck(each.name, bool(each.last_fired) and not own, summary, command, own, numbers)


def _last_run(moment: float | None) -> str:
    return f"last ran {_ago(_since(moment))}" if moment else "not run yet"


def _since(moment: float) -> timedelta:
    return timedelta(seconds=time.time() - moment)


def _ago(age: timedelta) -> str:
    for unit, seconds in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if age.total_seconds() >= seconds:
            return f"{_count(int(age.total_seconds() // seconds), unit)} ago"
    return "just now"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _line(text: str) -> str:
    return " ".join(sanitize(text).split())
