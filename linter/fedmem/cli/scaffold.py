"""`fedmem init`, `new` and `update`."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fedmem.access import require_person
from fedmem.cli.options import echo_progress, named_vault, open_vault, vault_option
from fedmem.errors import Refusal

if TYPE_CHECKING:
    from fedmem.lint.model import Finding
    from fedmem.scaffold.init import Outcome

_LISTED = 15
_OPTIONS_OF = {
    "domain": (),
    "project": ("client", "domain"),
    "client": (),
    "decision": ("client", "project", "domain", "supersedes", "overrides", "pending"),
    "pack": ("client", "project", "domain"),
    "skill": ("client", "project", "domain"),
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
def init(folder: str | None, defaults: bool, data: tuple[str, ...], subfolder: bool, vault_path: str | None) -> int:
    """Make a vault, adopt a folder of notes, or install the hooks in a clone.

    It changes no file that is there, but for adding lines to .gitignore, and it is safe to run again.
    """
    from fedmem.scaffold.answers import parse_data
    from fedmem.scaffold.init import initialize

    root = Path(folder or named_vault(vault_path) or ".")
    outcome = initialize(root, parse_data(data), ask=not defaults, subfolder=subfolder)
    _show_outcome(outcome)
    if outcome.hook_failure:
        raise Refusal(outcome.hook_failure)
    _say("The git hooks are installed.")
    if outcome.commit:
        _say(
            f"\nNext, in {outcome.vault.root}:\n"
            "  fill in 00-global/USER.md and RULES.md, and commit (the first commit takes a minute to set up)\n"
            "  start an agent there; or, in a code repository, run `fedmem connect --vault PATH --project NAME`\n"
            "  add a private remote; on a second machine, clone it and run `fedmem init .`"
        )
    return 0


@click.command()
@click.argument("kind", metavar="KIND", type=click.Choice(list(_OPTIONS_OF), case_sensitive=False))
@click.argument("name")
@click.option("--client", metavar="NAME", help="The client that it belongs to.")
@click.option("--project", metavar="NAME", help="The project that it belongs to.")
@click.option("--domain", metavar="NAME", multiple=True, help="A domain that it belongs to, or that a project sees.")
@click.option("--supersedes", metavar="ID", multiple=True, help="A decision that this one replaces. Both are updated.")
@click.option("--overrides", metavar="RULE", help="Make the decision a project's override of a rule: company/stack.")
@click.option("--pending", is_flag=True, help="Record the decision as not yet approved.")
@vault_option
def new(
    kind: str,
    name: str,
    client: str | None,
    project: str | None,
    domain: tuple[str, ...],
    supersedes: tuple[str, ...],
    overrides: str | None,
    pending: bool,
    vault_path: str | None,
) -> None:
    """Add a domain, project, client, decision, pack or skill.

    It prints the files that it wrote, for you to fill in and commit.
    """
    from fedmem.scaffold.new import Scaffolder, add_decision, add_member, add_pack, add_skill
    from fedmem.scan.sanitize import require_safe

    require_person(f"add a {kind}")
    given = click.get_current_context().params
    if unused := [option for option in _OPTIONS_OF["decision"] if given[option] and option not in _OPTIONS_OF[kind]]:
        raise click.UsageError(f"--{unused[0]} does not apply to a {kind}")
    require_safe(name)
    vault = open_vault(vault_path)
    with vault.lock():
        shop = Scaffolder(vault)
        belongs = shop.belonging(client, project, domain)
        if kind == "decision":
            add_decision(shop, name, belongs, supersedes, overrides, "pending" if pending else "approved")
        elif kind == "pack":
            add_pack(shop, name, belongs)
        elif kind == "skill":
            add_skill(shop, name, belongs)
        else:
            add_member(shop, kind, name, belongs)
        shop.plan.apply()
    _say("\n".join(path for path in shop.plan.paths if not path.endswith(".gitkeep")))


@click.command()
@click.option("--from", "source", metavar="URL", help="fedmem's repository, or a clone of it. It is remembered.")
@click.option("--to", "revision", metavar="REV", help="The commit or tag to update to. Default: the newest commit.")
@data_option
@click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")
@vault_option
def update(
    source: str | None, revision: str | None, data: tuple[str, ...], dry_run: bool, vault_path: str | None
) -> int:
    """Take the template's upgrades: the contract, the adapters, the hooks and the CI gate.

    Your own files are not touched, and your edits to those are merged. It exits 1 if they conflict.
    """
    from fedmem.scaffold.answers import parse_data
    from fedmem.scaffold.update import plan_update
    from fedmem.scan.sanitize import sanitize

    if not dry_run:
        require_person("update the vault")
    vault = open_vault(vault_path)
    result = plan_update(vault, parse_data(data), source, revision)
    if dry_run:
        click.echo(sanitize(result.plan.diff()), nl=False)
    else:
        with vault.lock():
            result.plan.apply()
        for edit in result.plan.edits:
            action = "added" if edit.before is None else "removed" if edit.after is None else "updated"
            _say(f"{action:9}{edit.path}")
    for path in result.kept:
        _say(f"kept     {path} (yours, which the template would have replaced or removed)")
    for path in result.conflicts:
        _say(f"CONFLICT {path}")
    if result.warning:
        echo_progress(sanitize(result.warning))
    if not result.plan.paths:
        _say(f"The vault is up to date, at {result.commit[:12]}.")
    elif not dry_run:
        first = "Resolve the lines between <<<<<<< and >>>>>>>" if result.conflicts else "Look over `git diff`"
        paths = shlex.join(result.plan.paths)
        echo_progress(
            sanitize(f'{first}, then, in the vault:\n  git add {paths}\n  git commit -m "Update the template"')
        )
    return 1 if result.conflicts else 0


def _show_outcome(outcome: Outcome) -> None:
    if outcome.files.added:
        _say(f"Wrote {len(outcome.files.added)} files in {outcome.vault.root}.")
    _list("Kept these of yours in place of the template's:", outcome.files.kept)
    if outcome.commit:
        _say(f"Committed {len(outcome.commit.paths)} files.")
        _list("Not committed, as they hold a secret or hidden text, or cannot be scanned:", outcome.commit.withheld)
    _show_findings(outcome.findings)
    if outcome.notices:
        _say("\n" + "\n\n".join(outcome.notices) + "\n")


def _show_findings(findings: Sequence[Finding]) -> None:
    errors = [f"{each.path}:{each.line}: {each.rule}: {each.message}" for each in findings if each.severity == "error"]
    warnings = Counter(each.rule for each in findings if each.severity == "warning")
    _list("Errors in what was there, which the CI gate will report until they are mended:", errors)
    _list("Warnings:", [f"{count} {rule}" for rule, count in warnings.most_common()])
    if findings:
        _say("`fedmem lint` shows each with its remedy, and `fedmem lint --write-baseline` accepts them for now.")


def _list(title: str, rows: Sequence[str]) -> None:
    if rows:
        more = [f"and {len(rows) - _LISTED} more"] if len(rows) > _LISTED else []
        _say("\n  ".join([title, *rows[:_LISTED], *more]))


def _say(text: str) -> None:
    from fedmem.scan.sanitize import sanitize

    click.echo(sanitize(text))
