"""`fedmem sync`, `ratify` and `git-hook`."""

import click

from fedmem.cli.options import open_vault, require_consent, vault_option, yes_option


@click.command()
@click.option("--quiet", "-q", is_flag=True, help="Print only failures, as suits a schedule.")
@vault_option
def sync(quiet: bool, vault_path: str | None) -> None:
    """Commit the inbox, pull what passes the write policy, and push.

    It never commits a protected change, forces a push or leaves a merge half done, so it is safe to schedule.
    Exits 1 if something needs a person, and 2 if the remote cannot be reached.
    """
    from fedmem.scan.sanitize import sanitize
    from fedmem.sync import sync as run

    run(open_vault(vault_path), lambda step: None if quiet else click.echo(sanitize(step)))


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
    from fedmem.access import require_person
    from fedmem.git.history import show
    from fedmem.policy import ratify as ratification
    from fedmem.scan.sanitize import sanitize

    require_person("ratify a commit")
    vault = open_vault(vault_path)
    ids = ratification.commits_named(vault, commits)
    for commit in ids:
        click.echo(sanitize(show(vault.git, commit, patch=not rotated)) + "\n")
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
