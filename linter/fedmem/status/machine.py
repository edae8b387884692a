"""The health checks of this machine: its model, its remote, its git hooks and its agents."""

from fedmem.access import Access
from fedmem.actor import PERSON
from fedmem.connect.connection import setup_problems
from fedmem.errors import FedmemError
from fedmem.index import embedding_model
from fedmem.index.reader import reader_for
from fedmem.output import plural
from fedmem.scaffold.git_hooks import hook_state
from fedmem.scaffold.repairs import plan_repairs
from fedmem.session.activity import Activity, agent_activity, recent_errors
from fedmem.status.model import HealthCheck, describe_last_run, describe_time
from fedmem.vault.connections import located_connections
from fedmem.vault.sync_state import sync_state
from fedmem.vault.vault import Vault

_MAX_NOTES_WITHOUT_VECTORS = 50  # The next search catches up on this many by itself.
_CONNECT_COMMAND = "fedmem connect --project NAME, in a code repository"
_HOOK_PROBLEMS = {
    "missing": "not installed, so agents are not served what you commit",
    "stashing": "installed by pre-commit or prek, whose stash can undo what is written during a commit",
    "broken": "broken, since the fedmem that installed them was moved or removed",
}


def check_machine(vault: Vault) -> list[HealthCheck]:
    return [
        *_check_embeddings(vault),
        _check_sync(vault),
        _check_git_hooks(vault),
        *_check_upgrade(vault),
        *_check_agents(),
    ]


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
        summary += f"; last sync {describe_time(state.last_sync.timestamp())}: {state.outcome}"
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
        summary=_HOOK_PROBLEMS.get(state) or f"installed, {describe_last_run(last_run)}",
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
    summary += f", {describe_last_run(agent.last_fired)}"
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
