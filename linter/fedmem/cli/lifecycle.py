"""`fedmem rename`, `export` and `erase`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fedmem.api.vaults import erase_client, export_client, rename_in_vault, write_history_filter
from fedmem.cli.options import dry_run_option, open_memory, require_consent, vault_option, yes_option
from fedmem.output import echo, plural

if TYPE_CHECKING:
    from fedmem.lifecycle.erase import Erasure
    from fedmem.lifecycle.purge import Filter, Steps

client_option = click.option("--client", metavar="NAME", required=True, help="The client.")


@click.command()
@click.argument("kind", metavar="KIND", type=click.Choice(["project", "client", "domain"], case_sensitive=False))
@click.argument("old")
@click.argument("new")
@dry_run_option
@vault_option
def rename(kind: str, old: str, new: str, dry_run: bool, vault_path: str | None) -> None:
    """Rename a project, client or domain, with its links, packs, fields and connections.

    It makes one commit. On another machine, run it again after `fedmem sync`, so that its connections follow.
    """
    result = rename_in_vault(open_memory(vault_path), kind, old, new, dry_run=dry_run)
    for source, target in result.moves.items():
        echo(f"move     {source} to {target}")
    for folder in result.repositories:
        echo(f"connect  {folder} to {result.renaming.new}")
    if dry_run:
        echo(result.edits.diff(), newline=False)
        return
    for path in result.edits.paths:
        echo(f"edit     {result.renaming.moved(path)}")
    echo(f"The {kind} {result.renaming.old} is now {result.renaming.new}.")


@click.command()
@client_option
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@dry_run_option
@vault_option
def export(client: str, folder: Path, dry_run: bool, vault_path: str | None) -> None:
    """Write one client's memory as a vault of its own, with no other client's text and no history."""
    result = export_client(open_memory(vault_path), client, folder, dry_run=dry_run)
    _show_list("The files of the client and its projects:", result.own)
    _show_list("The shared files that its projects are served:", result.shared)
    _show_list("Without the passages that name another client:", result.shortened)
    _show_list("Left out, as they name another client, hold a secret or cannot be read:", result.left_out)
    findings = [f"{each.path}:{each.line}: {each.rule}: {each.message}" for each in result.findings]
    _show_list("The linter reports these in the new vault:", findings)
    if not dry_run:
        echo(f"Wrote the vault at {result.folder}. Look it over before you hand it on.")


@click.command()
@client_option
@click.option("--history", is_flag=True, help="After erasing, write the filter that purges git's history.")
@yes_option
@dry_run_option
@vault_option
def erase(client: str, history: bool, yes: bool, dry_run: bool, vault_path: str | None) -> None:
    """Take a client and its projects out of the vault, and out of this machine's state.

    It shows what it will remove, asks, and makes one commit. Then it prints the steps that purge git's history.
    """
    memory = open_memory(vault_path)
    if history:
        result = write_history_filter(memory, client, dry_run=dry_run)
        _show_filter(result)
        if dry_run:
            _show_steps(result.steps)
        return

    def confirm(erasure: "Erasure") -> bool:
        _show_erasure(erasure)
        if not dry_run and not yes:
            require_consent(f"Erase the client {erasure.client.name}?")
        return not dry_run

    erasure = erase_client(memory, client, confirm)
    if not dry_run:
        echo(f"Erased the client {erasure.client.name}. Your agents' own transcripts and your code are not touched.")
    if not dry_run or erasure.is_gone_from_vault:
        _show_steps(erasure.steps)


def _show_erasure(erasure: "Erasure") -> None:
    if erasure.is_gone_from_vault:
        echo(f"The client {erasure.client.name} is already erased from the vault's files.")
    _show_list("Delete these files:", erasure.deletions)
    if erasure.edits.edits:
        echo("Make these edits. A shared note that names the client becomes pending, so that no other is served it.")
        echo(erasure.edits.diff())
    _show_list("Disconnect these repositories:", [each.folder for each in erasure.traces.connections])
    _show_list("Delete these copies in them:", erasure.traces.copies)
    _show_list("Delete this state, of which the indexes are built again:", map(str, erasure.traces.state))
    title = "These stay, and still name the client:"
    if erasure.steps.stage == "purged":
        title = "These still name the client. The steps below replace each committed one with the remote's version:"
    _show_list(title, [*erasure.still_naming, *erasure.traces.left])


def _show_steps(steps: "Steps") -> None:
    if steps.stage == "purge_elsewhere":
        echo("\nGit's history still holds the client. It was erased in another clone, so purge the history there.")
        echo("To do it here instead, run this command with --history --dry-run, which prints the steps.")
        return
    if steps.stage == "purged":
        echo("\nThe remote's history has already been purged. These steps follow it, and discard unpushed commits.")
        _show_commands("Unless they are running already, run them here:", steps.here)
        return
    echo("\nGit's history still holds the client. The steps below rewrite it, and cannot be undone.")
    echo("They also put `erased` in place of the name in the notes that still have it. They need git-filter-repo.")
    if steps.other_clones:
        echo("First run `fedmem sync` in every other clone, and last in this one.")
    _show_commands("\nIn this clone:", steps.here)
    if steps.other_clones:
        _show_commands("\nThen in every other clone, in the vault's folder, before it syncs again:", steps.other_clones)
        echo("\nThe remote keeps the old objects until it collects its garbage. Ask its host to do that.")


def _show_commands(title: str, commands: list[str]) -> None:
    echo(f"{title}\n  " + " &&\n  ".join(commands))


def _show_filter(result: "Filter") -> None:
    echo(f"The filter changes {plural(result.versions, 'file version')} and {plural(result.messages, 'message')}.")
    _show_list("These will still have the client's name, or a word that is spelt like it:", result.left)


def _show_list(title: str, rows: Iterable[str]) -> None:
    lines = [f"  {row}\n" for row in rows]
    if lines:
        echo(f"{title}\n{''.join(lines)}")
