"""`fedmem ratify` and `fedmem git-hook`."""

import click

from fedmem.cli.common import open_vault, vault_option
from fedmem.cli.consent import require_consent, yes_option


@click.command()
@click.argument("commits", metavar="COMMIT...", nargs=-1, required=True)
@click.option("--rotated", is_flag=True, help="Say instead that the secrets which COMMIT added no longer work.")
@yes_option
@vault_option
def ratify(commits: tuple[str, ...], rotated: bool, yes: bool, vault_path: str | None) -> None:
    """Vouch for a commit that was made without the hooks.

    Shows what it changed, asks, and adds an empty commit that names it. No history is rewritten. With no terminal
    and no answer on standard input, it goes ahead.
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
        question = "Has every secret that this added been replaced at its source?" if rotated else "Vouch for this?"
        require_consent(question, unattended=True)
    made = ratification.ratify(vault, ids, rotated=rotated)
    click.echo(f"Recorded in {made[:10]}. Push it, or run `fedmem sync`.")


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
