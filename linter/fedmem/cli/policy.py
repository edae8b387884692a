"""`fedmem ratify` and `fedmem git-hook`."""

import sys

import click

from fedmem.cli.common import open_vault, vault_option
from fedmem.errors import Refusal


@click.command()
@click.argument("commits", metavar="COMMIT...", nargs=-1, required=True)
@click.option("--rotated", is_flag=True, help="Say instead that the secrets which COMMIT added no longer work.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@vault_option
def ratify(commits: tuple[str, ...], rotated: bool, yes: bool, vault_path: str | None) -> int:
    """Vouch for a commit that was made without the hooks.

    Shows what it changed, asks, and adds an empty commit that names it. No history is rewritten.
    """
    from fedmem.git.ranges import show
    from fedmem.guards.actor import require_person
    from fedmem.guards.display import clean
    from fedmem.lint import ratify as ratification

    require_person("ratify a commit")
    vault = open_vault(vault_path)
    ids = ratification.commits_named(vault, commits)
    for commit in ids:
        click.echo(clean(show(vault.git, commit, patch=not rotated)) + "\n")
    if not yes:
        if not sys.stdin.isatty():
            raise Refusal("nothing was recorded, since there is no terminal to ask at", "Run it again with --yes.")
        question = "Has every secret that this added been replaced at its source?" if rotated else "Vouch for this?"
        if not click.confirm(question, err=True):
            return 1
    made = ratification.ratify(vault, ids, rotated=rotated)
    click.echo(f"Recorded in {made[:10]}. Push it, or run `fedmem sync`.")
    return 0


@click.command("git-hook")
@click.argument("arguments", metavar="JOB [ARGUMENT]", nargs=-1, required=True)
def git_hook(arguments: tuple[str, ...]) -> int:
    """Run the write policy from a git hook, or install it on a server.

    \b
    message FILE   at both message stages: refuse an agent's protected change, and stamp the commit
    pre-receive    on a server: refuse a push that breaks the policy or rewinds the default branch
    install DIR    put the pre-receive hook in the bare repository DIR
    """
    from fedmem.hooks import git

    return git.main(list(arguments))
