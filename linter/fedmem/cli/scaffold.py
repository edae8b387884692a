"""`fedmem init`, `new` and `update`."""

import shlex
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from fedmem.api.vaults import add_to_vault, init_vault, update_vault
from fedmem.cli.options import dry_run_option, open_memory, vault_option
from fedmem.errors import Refusal
from fedmem.output import echo, echo_notice

if TYPE_CHECKING:
    from fedmem.lint.model import Finding
    from fedmem.scaffold.init import InitResult

_MAX_LISTED = 15
_OPTIONS_BY_KIND = {
    "domain": (),
    "project": ("client", "domain"),
    "client": (),
    "decision": ("client", "project", "domain", "supersedes", "overrides", "pending", "shared"),
    "pack": ("client", "project", "domain", "shared"),
    "skill": ("client", "project", "domain", "shared"),
}

data_option = click.option(
    "--data",
    "-d",
    multiple=True,
    metavar="NAME=VALUE",
    help="An answer: owner, domains, projects, clients, adapters, ci or linter_repo. Lists take commas.",
)


@click.command()
@click.argument("folder", metavar="[DIR]", required=False)
@click.option("--defaults", is_flag=True, help="Ask nothing: take the default for each answer that --data leaves out.")
@data_option
@click.option("--subfolder", is_flag=True, help="Keep a new vault in the repository around DIR, not in one of its own.")
@vault_option
def init(folder: str | None, defaults: bool, data: tuple[str, ...], subfolder: bool, vault_path: str | None) -> None:
    """Make a vault, adopt a folder of notes, or install the hooks in a clone.

    Adopting changes no existing file, except to add lines to .gitignore. In a vault from an earlier release, it also
    corrects the lines that fedmem wrote. It is safe to run again.
    """
    outcome = init_vault(open_memory(folder or vault_path), data, ask=not defaults, subfolder=subfolder)
    _show_outcome(outcome)
    if outcome.hook_failure:
        raise Refusal(outcome.hook_failure)
    echo("The git hooks are installed.")
    if outcome.commit:
        echo(
            f"\nNext, in {outcome.vault.root}:\n"
            "  fill in 00-global/USER.md and RULES.md, and commit\n"
            "  start an agent there; or, in a code repository, run `fedmem connect`\n"
            "  add a private remote; on a second machine, clone it and run `fedmem init .`"
        )


def _show_outcome(outcome: "InitResult") -> None:
    if outcome.files.added:
        echo(f"Wrote {len(outcome.files.added)} files in {outcome.vault.root}.")
    _show_list("Kept these files of yours in place of the template's:", outcome.files.kept)
    if outcome.commit:
        echo(f"Committed {len(outcome.commit.paths)} files.")
        title = "Not committed, as they hold a secret or hidden text, or cannot be scanned:"
        _show_list(title, outcome.commit.withheld)
    _show_findings(outcome.findings)
    if outcome.notices:
        echo("\n", "\n\n".join(outcome.notices), "\n")


def _show_findings(findings: Sequence["Finding"]) -> None:
    errors = []
    warnings = Counter[str]()
    for finding in findings:
        if finding.severity == "error":
            errors.append(f"{finding.path}:{finding.line}: {finding.rule}: {finding.message}")
        else:
            warnings[finding.rule] += 1
    _show_list("Errors in the existing notes, which the CI gate will report until they are fixed:", errors)
    _show_list("Warnings:", [f"{count} {rule}" for rule, count in warnings.most_common()])
    if findings:
        echo("`fedmem lint` shows each with its remedy, and `fedmem lint --write-baseline` accepts them for now.")


def _show_list(title: str, rows: Sequence[str]) -> None:
    if not rows:
        return
    echo(title)
    for row in rows[:_MAX_LISTED]:
        echo(f"  {row}")
    if len(rows) > _MAX_LISTED:
        echo(f"  and {len(rows) - _MAX_LISTED} more")


@click.command()
@click.argument("kind", metavar="KIND", type=click.Choice(list(_OPTIONS_BY_KIND), case_sensitive=False))
@click.argument("name")
@click.option("--client", metavar="NAME", help="The client that it belongs to.")
@click.option("--project", metavar="NAME", help="The project that it belongs to. Default: the connected one.")
@click.option("--shared", is_flag=True, help="Give it to no project or client, even in a connected repository.")
@click.option("--domain", metavar="NAME", multiple=True, help="A domain that it belongs to, or that a project sees.")
@click.option("--supersedes", metavar="ID", multiple=True, help="A decision that this one replaces. Both are updated.")
@click.option("--overrides", metavar="RULE", help="Make the decision a project's override of a rule: company/stack.")
@click.option("--pending", is_flag=True, help="Record the decision as not yet approved.")
@vault_option
def new(kind: str, name: str, vault_path: str | None, **options: Any) -> None:
    """Add a domain, project, client, decision, pack or skill.

    It prints the files that it wrote, for you to fill in and commit.
    """
    for option, value in options.items():
        if value and option not in _OPTIONS_BY_KIND[kind]:
            raise click.UsageError(f"--{option} does not apply to a {kind}")
    echo("\n".join(add_to_vault(open_memory(vault_path), kind, name, **options)))


@click.command()
@click.option("--from", "source", metavar="URL", help="fedmem's repository, or a clone of it. It is remembered.")
@click.option("--to", "revision", metavar="REV", help="The commit or tag to update to. Default: the newest commit.")
@data_option
@dry_run_option
@vault_option
def update(
    source: str | None, revision: str | None, data: tuple[str, ...], dry_run: bool, vault_path: str | None
) -> int:
    """Update the template's files: the contract, the adapters, the hooks and the CI gate.

    Your notes are not touched, and your edits to the template's files are merged. Exits 1 if they conflict.
    """
    result = update_vault(open_memory(vault_path), data, source=source, revision=revision, dry_run=dry_run)
    if dry_run:
        echo(result.plan.diff(), newline=False)
    else:
        for edit in result.plan.edits:
            echo(f"{_describe_edit(edit.before, edit.after):9}{edit.path}")
    for path in result.kept:
        echo(f"kept     {path} (yours, which the template would have replaced or removed)")
    for path in result.conflicts:
        echo(f"CONFLICT {path}")
    if result.warning:
        echo_notice(result.warning)
    if not result.plan.paths:
        echo(f"The vault is up to date, at {result.commit[:12]}.")
    elif not dry_run:
        first_step = "Resolve the lines between <<<<<<< and >>>>>>>" if result.conflicts else "Look over `git diff`"
        paths = shlex.join([*result.plan.paths, *result.outside])
        echo_notice(f'{first_step}, then, in the vault:\n  git add -f {paths}\n  git commit -m "Update the template"')
    return 1 if result.conflicts else 0


def _describe_edit(before: bytes | None, after: bytes | None) -> str:
    if before is None:
        return "added"
    return "removed" if after is None else "updated"
