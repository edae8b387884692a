"""`fedmem sync`, `ratify` and `git-hook`."""

import click

from fedmem.api.git import ratify_commits, sync_vault
from fedmem.api.review import dispute_notice
from fedmem.cli.everyday import offer_to_save
from fedmem.cli.options import open_memory, show_and_ask, vault_option, yes_option
from fedmem.errors import Refusal
from fedmem.hooks import git
from fedmem.output import echo


@click.command()
@click.option("--quiet", "-q", is_flag=True, help="Print only failures, as suits a scheduled run.")
@vault_option
def sync(quiet: bool, vault_path: str | None) -> None:
    """Commit the inbox, pull what passes the write policy, and push.

    It never commits a protected change, forces a push or leaves a merge half done, so it is safe to schedule.
    At a terminal it offers `fedmem save` for your edits and for commits that nobody vouched for.
    Exits 1 if something needs a person, and 2 if the remote cannot be reached.
    """
    memory = open_memory(vault_path)
    if quiet:
        sync_vault(memory)
        return
    was_declined = offer_to_save(memory) is False
    try:
        sync_vault(memory, echo)
    except Refusal:
        # The fetch may have brought commits that nobody vouched for.
        if was_declined or not offer_to_save(memory):
            raise
        sync_vault(memory, echo)
    if notice := dispute_notice(memory):
        echo(notice)


@click.command()
@click.argument("commits", metavar="COMMIT...", nargs=-1, required=True)
@click.option("--rotated", is_flag=True, help="Record instead that the secrets which COMMIT added no longer work.")
@yes_option
@vault_option
def ratify(commits: tuple[str, ...], rotated: bool, yes: bool, vault_path: str | None) -> None:
    """Approve a commit that was made without the hooks, or each such commit in a range A..B.

    It shows what the commit changed, asks, and adds an empty commit that names it. No history is rewritten.
    """
    question = "Has every secret that this added been replaced at its source?" if rotated else "Vouch for this?"
    commit = ratify_commits(open_memory(vault_path), commits, show_and_ask(question, yes=yes), rotated=rotated)
    echo(f"Recorded in {commit[:10]}. Push it, or run `fedmem sync`.")


@click.command("git-hook")
@click.argument("arguments", metavar="JOB [ARGUMENT]", nargs=-1, required=True)
def git_hook(arguments: tuple[str, ...]) -> int:
    """Run the write policy from a git hook, or install it on a server.

    \b
    STAGE ARGS     what the scripts of `fedmem init` run: fedmem's checks, and your own pre-commit hooks
    message FILE   at both message stages: refuse an agent's protected change, and stamp the commit
    pre-receive    on a server: refuse a push that breaks the policy or rewinds the default branch
    install DIR    put the pre-receive hook in the bare repository DIR
    """
    return git.main(list(arguments))
