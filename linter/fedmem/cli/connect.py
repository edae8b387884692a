"""`fedmem connect` and `disconnect`."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fedmem.agents.model import AGENT_NAMES, load_agent
from fedmem.agents.transcripts import AGENTS_WITH_TRANSCRIPTS
from fedmem.api.capture import harvest_conversations, has_unread_conversations
from fedmem.api.connect import apply_connect, left_by_disconnect, plan_connect, plan_disconnect
from fedmem.api.embeddings import has_embeddings, install_embeddings
from fedmem.api.memory import Memory
from fedmem.cli.agents import require_mcp_package
from fedmem.cli.options import Declined, ask, dry_run_option, is_yes, open_memory, require_yes, vault_option, yes_option
from fedmem.errors import FedmemError, Refusal
from fedmem.output import echo, echo_notice, plural, progress_line

if TYPE_CHECKING:
    from fedmem.capture.harvest_report import HarvestReport
    from fedmem.connect.connection import Change, LeftAlone
    from fedmem.onboarding.setup import Outcome, Setup

_diff_option = click.option("--diff", is_flag=True, help="Also show each change as a diff. --dry-run does too.")
_MODEL_HINT = "To search by meaning as well as by words, run `fedmem embeddings install`."
_CONVERSATIONS_HINT = "To have your agents read their past conversations, run `fedmem harvest --judge self`."


@click.command(epilog=f"AGENT is one of {', '.join(AGENT_NAMES)}.")
@click.argument("agents", nargs=-1, type=click.Choice(AGENT_NAMES), metavar="[AGENT]...")
@click.option("--project", metavar="NAME", help="The project. Default: the remote's, else one named for the folder.")
@click.option("--client", metavar="NAME", help="The client that a new project is for. Default: it asks.")
@click.option("--no-client", is_flag=True, help="Say that a new project is your own.")
@click.option("--here", is_flag=True, help="Connect only this folder of the repository, as a project of its own.")
@click.option("--mcp/--no-mcp", default=None, help="Also give the agents fedmem's MCP server.")
@yes_option
@_diff_option
@dry_run_option
@vault_option
def connect(no_client: bool, yes: bool, diff: bool, dry_run: bool, vault_path: str | None, **options: Any) -> None:
    """Give the agents in this repository or folder a memory.

    It makes a vault and a project if they are missing, sets up your agents, and takes in what is already known. The
    repository's `git status` stays clean. If no agent is named, every installed one is set up. --yes never agrees to
    a download, or to sending conversations.
    """
    if no_client and options["client"]:
        raise click.UsageError("--client and --no-client cannot be combined.")
    if no_client:
        options["client"] = ""
    if options["mcp"]:
        require_mcp_package()

    memory = open_memory(vault_path)
    setup = plan_connect(memory, _ask_nobody if yes or dry_run else _ask_client, **options)
    full_diff = "\n".join(filter(None, [setup.files.plan.diff(), _diff_of(setup.change)]))
    if (diff or dry_run) and full_diff:
        echo(full_diff)
    _show_setup(setup)
    if dry_run:
        return
    if not yes and setup.changes_anything:
        moves_repository = setup.change.move and setup.change.connection.is_whole_repository
        _confirm("Move the whole repository?" if moves_repository else "Make these changes?", full_diff)

    outcome = apply_connect(memory, setup)
    _show_outcome(outcome)
    connected = Memory(outcome.vault.root, project=outcome.change.connection.project)
    _offer_model(connected, may_ask=not yes)
    _offer_conversations(connected, may_ask=not yes)
    echo("\nAn agent that starts here is now told this. `fedmem brief` shows it again.\n")
    echo(connected.brief().text)


def _ask_nobody(clients: list[str]) -> None:
    """Leave the question of the client unanswered."""


def _ask_client(clients: list[str]) -> str | None:
    if clients:
        echo_notice(f"Your clients so far: {', '.join(clients)}.")
        echo_notice("If the vault already has this project, press Ctrl-C and pass --project NAME.")
    answer = ask("Whose work is this? Type the client's name, or press Enter if it is your own:")
    if is_yes(answer):
        raise Refusal("nothing was changed, since a client's name was expected", "Pass --client NAME or --no-client.")
    if answer and answer.lower() in ("n", "no", "none", "me", "mine"):
        return ""
    return answer


def _confirm(question: str, diff: str) -> None:
    while True:
        answer = ask(f"{question} [y/N, or d for the diff]")
        if (answer or "").lower() not in ("d", "diff"):
            break
        echo(diff or "No file of yours changes.")
    require_yes(answer)


def _show_setup(setup: "Setup") -> None:
    project = setup.project
    owner = f"for the client {project.client}" if project.client else "with no client"
    steps = []
    if setup.makes_vault:
        steps.append(f"Make a vault in {setup.root}.")
    if project.is_new:
        steps.append(f"Add the project {project.name}, {owner}, and commit it.")
    else:
        found_by = f" It was found by {project.found_by}." if project.found_by else ""
        steps.append(f"Use the project {project.name}, {owner}.{found_by}")
        if setup.files.to_commit:
            steps.append("Commit its PROJECT.md.")
    for remote in setup.files.added.get("remotes", []):
        steps.append(f"Record the remote {remote}, by which other clones find the project.")
    if folders := setup.files.added.get("sources"):
        steps.append(f"Serve the decision records in {', '.join(folders)}, where they are.")
    steps += _change_steps(setup.change)
    known = ", ".join(["your agents' own memory", *map(str, setup.instruction_files)])
    steps.append(f"Suggest for your review what is new in: {known}.")

    echo(f"To connect {setup.place.top}, fedmem will:")
    for step in steps:
        echo(f"  {step}")
    if setup.place.top != setup.folder and project.is_new:
        echo(f"That is more than this folder. To connect only {setup.folder}, pass --here.")
    if setup.files.is_being_edited:
        echo_notice(
            "PROJECT.md has uncommitted changes. Commit them and run this again, to add its remote and records."
        )
    _show_left_alone(setup.change.left_alone)
    if setup.change.move:
        echo(setup.change.move)


def _change_steps(change: "Change") -> list[str]:
    steps = []
    for edit in change.user_edits.edits:
        if edit.after is None:
            steps.append(f"Remove {edit.path}.")
        elif change.is_removal:
            steps.append(f"Take its entries out of {edit.path}.")
        else:
            steps.append(f"Write its entries in {edit.path}.")
    copies = [edit for edit in change.copies.plan.edits if os.path.basename(edit.path) != ".gitignore"]
    removed = [edit for edit in copies if edit.after is None]
    if removed:
        steps.append(f"Remove {plural(len(removed), 'file')} that it had copied from the vault.")
    if len(copies) > len(removed):
        steps.append(f"Copy {plural(len(copies) - len(removed), 'file')} from the vault, hidden from git.")
    return steps


def _diff_of(change: "Change") -> str:
    lines = [change.user_edits.diff()]
    for edit in change.copies.plan.edits:
        if os.path.basename(edit.path) != ".gitignore":
            lines.append(f"remove {edit.path}" if edit.after is None else f"copy {edit.path}")
    return "\n".join(filter(None, lines))


def _show_left_alone(left: "LeftAlone") -> None:
    for folder in left.copies:
        echo_notice(f"Left as it is, since it is yours or other repositories share it: {folder}")
    for file in left.settings_files:
        echo_notice(f"An entry for fedmem was edited, or was there before, so this file still calls it: {file}")
    if left.settings_files:
        echo_notice("Delete such an entry yourself if you no longer want it.")


def _show_outcome(outcome: "Outcome") -> None:
    connection = outcome.change.connection
    echo(f"\nConnected to project {connection.project} of {connection.vault}.")
    for name in outcome.change.agent_names:
        profile = load_agent(name).PROFILE
        echo(f"  {profile.title}: {' '.join(profile.notes)}")
    if not connection.agents:
        echo("No agent was found on this machine. Install one and run this again, or name it.")
    if shutil.which("fedmem") is None:
        echo("Put `fedmem` on PATH: the hooks run without it, but agents call it by name to search and propose.")
    for notice in outcome.notices:
        echo_notice(notice)
    _show_suggestions(outcome.suggestions)


def _show_suggestions(report: "HarvestReport") -> None:
    if report.added:
        echo(f"Added {plural(len(report.added), 'suggestion')}. None is served until you run `fedmem review`.")
    for line in report.left_out_lines():
        echo(line)
    for path in report.skipped.unreadable_files:
        echo_notice(f"Could not read {path}, so nothing in it was suggested.")
    for error in dict.fromkeys(report.errors):
        echo_notice(error)


def _offer_model(memory: Memory, *, may_ask: bool) -> None:
    if has_embeddings():
        return
    with _optional_step(_MODEL_HINT):
        _require_opt_in("Download a 23 MB model, so that search also compares meanings?", may_ask=may_ask)
        name = install_embeddings(memory, None, progress_line("Embedding", "notes"))
        echo(f"Search now also compares meanings, with the model {name}.")


def _offer_conversations(memory: Memory, *, may_ask: bool) -> None:
    def confirm(notice: str) -> None:
        echo_notice(f"Your agents can read their past conversations for what is worth keeping. {notice}")
        _require_opt_in("Send them?", may_ask=True)

    with _optional_step(_CONVERSATIONS_HINT):
        if may_ask:
            agents = AGENTS_WITH_TRANSCRIPTS
            report = harvest_conversations(
                memory, agents, judge="self", native=False, dry_run=False, notify=echo_notice, confirm=confirm
            )
            _show_suggestions(report)
        elif has_unread_conversations(memory):
            echo(_CONVERSATIONS_HINT)


def _require_opt_in(question: str, *, may_ask: bool) -> None:
    if not may_ask or not is_yes(ask(f"{question} [y/N]")):
        raise Declined("the step was not taken")


@contextmanager
def _optional_step(hint: str) -> Iterator[None]:
    """The connection is made, so a step that is declined or fails only says how to take it later."""
    try:
        yield
    except Declined:
        echo(hint)
    except FedmemError as error:
        echo_notice(str(error))
        echo(hint)


@click.command()
@click.argument("repository", type=click.Path(path_type=Path), required=False)
@click.option("--all", "everything", is_flag=True, help="Disconnect every repository, and restore every agent.")
@yes_option
@_diff_option
@dry_run_option
@vault_option
def disconnect(
    repository: Path | None, everything: bool, yes: bool, diff: bool, dry_run: bool, vault_path: str | None
) -> None:
    """Undo `connect` for this repository, for the one that is named, or for all.

    It removes from your agents' settings whatever no other connected repository needs. Your own changes stay, and so
    does the vault.
    """
    if everything and repository:
        raise click.UsageError("--all cannot be combined with a repository.")
    memory = Memory()
    folder = None if everything else repository or Path()
    change = plan_disconnect(memory, folder)
    if change is None:
        echo("Nothing is connected." if everything else "This repository is not connected.")
        _show_left_alone(left_by_disconnect(memory, folder))
        return
    full_diff = _diff_of(change)
    if (diff or dry_run) and full_diff:
        echo(full_diff)
    echo("fedmem will:")
    for step in [*(f"Disconnect {each.folder}." for each in change.connections), *_change_steps(change)]:
        echo(f"  {step}")
    _show_left_alone(change.left_alone)
    if dry_run:
        return
    if not yes:
        _confirm("Make these changes?", full_diff)
    change.apply()
    if everything:
        echo("Disconnected everything. Your notes are still in the vault.")
    elif change.connection.project:
        echo(f"Disconnected from project {change.connection.project}.")
    else:
        echo("Disconnected.")
