"""`fedmem lint`."""

import os
from collections.abc import Sequence
from pathlib import Path

import click

from fedmem.access import require_person
from fedmem.actor import current_actor
from fedmem.cli.options import echo_json, echo_progress, format_option, named_vault, open_vault, vault_option
from fedmem.errors import FedmemError
from fedmem.lint import engine
from fedmem.lint.model import Finding
from fedmem.lint.reports import FORMATS, show
from fedmem.output import echo_styled
from fedmem.policy.staged import lint_staged
from fedmem.vault import layout
from fedmem.vault.snapshot import Snapshot
from fedmem.vault.vault import Vault, find_vault, root_around


def rule_names(ctx: click.Context, parameter: click.Parameter, values: Sequence[str]) -> frozenset[str]:
    names = frozenset(name.lower() for value in values for name in value.replace(",", " ").split())
    for name in names:
        from fedmem.lint.catalog import RULES
        from fedmem.lint.rules.settings import unknown_rule

        if remedy := unknown_rule(name, RULES):
            raise FedmemError(f"there is no rule `{name}`", remedy)
    return names


def complete_rule(ctx: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    from fedmem.lint.catalog import RULES

    return [rule for rule in sorted(RULES) if rule.startswith(start)]


@click.command()
@click.argument("paths", nargs=-1, type=click.Path())
@click.option("--staged", is_flag=True, help="Judge what is about to be committed, and what it breaks elsewhere.")
@click.option("--since", metavar="REV", help="Also judge each commit after REV against the write policy.")
@click.option("--default-branch", metavar="REF", help="With --since: where a new branch starts, such as origin/main.")
@click.option("--format", "output_format", type=click.Choice(FORMATS), default="text", help="How to print findings.")
@click.option(
    "--select",
    multiple=True,
    callback=rule_names,
    shell_complete=complete_rule,
    metavar="RULES",
    help="Only these rules or families.",
)
@click.option(
    "--ignore",
    multiple=True,
    callback=rule_names,
    shell_complete=complete_rule,
    metavar="RULES",
    help="Not these rules or families.",
)
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--fix", is_flag=True, help="Apply the safe fixes.")
@click.option("--diff", is_flag=True, help="Show what --fix would change, and change nothing.")
@click.option("--write-baseline", is_flag=True, help=f"Accept today's findings, in {layout.BASELINE}.")
@click.option("--no-cache", is_flag=True, help="Neither read nor write the cache.")
@vault_option
def lint(
    paths: tuple[str, ...],
    staged: bool,
    since: str | None,
    default_branch: str | None,
    output_format: str,
    select: frozenset[str],
    ignore: frozenset[str],
    strict: bool,
    fix: bool,
    diff: bool,
    write_baseline: bool,
    no_cache: bool,
    vault_path: str | None,
) -> int:
    """Check the vault, or only PATHS in it.

    Exits 1 if there is an error, and 0 if there are only warnings.
    """
    modes = {"--staged": staged, "--since": since is not None, "--fix": fix or diff, "--write-baseline": write_baseline}
    if len(chosen := [name for name, on in modes.items() if on]) > 1 or (paths and chosen and not modes["--fix"]):
        raise click.UsageError(f"{chosen[0]} does not go with {chosen[1] if chosen[1:] else 'PATHS'}.")
    around_paths = root_around(Path(paths[0]).absolute()) if paths else None
    named = named_vault(vault_path) or (str(around_paths) if around_paths else None)
    vault = find_vault(named, cached=not no_cache, below=True, at_hand_first=staged)
    _require_whole_view(vault)
    within = [part for path in paths if (part := _in_vault(vault, path))]

    def check(snapshot: Snapshot | None = None) -> list[Finding]:
        return engine.selected(engine.lint_tree(vault, snapshot, within), select, ignore)

    if write_baseline:
        from fedmem.lint.engine import write_baseline as write

        echo_progress(f"Accepted {write(vault):,} findings in {layout.BASELINE}. Commit that file.")
        return 0
    if fix or diff:
        from fedmem.lint.engine import plan_fixes
        from fedmem.scan.sanitize import sanitize

        plan, count = plan_fixes(vault, check)
        if diff:
            click.echo(sanitize(plan.diff()), nl=False)
            return int(count > 0)
        if count:
            require_person("change notes with --fix")
            with vault.lock():
                plan.apply()
            echo_progress(
                f"Mended {count:,} in {sanitize(', '.join(plan.paths[:5]))}{', ...' * (len(plan.paths) > 5)}."
            )
    if staged:
        findings = engine.selected(lint_staged(vault), select, ignore)
    elif since is not None:
        from fedmem.policy.history import check_range

        findings = engine.selected(check_range(vault, since, default_branch), select, ignore) + check()
    else:
        findings = check()
    return show(findings, output_format, vault.prefix, vault.index if staged else vault.working_tree, strict)


def _require_whole_view(vault: Vault) -> None:
    """Findings quote any client's notes, which an agent at work in a connected repository must not see."""
    if current_actor().is_agent and root_around(Path.cwd()) != vault.root:
        from fedmem.vault.connections import connection_for

        if connection_for(os.getcwd()):
            require_person("lint the vault from a connected repository")


def _in_vault(vault: Vault, path: str) -> str:
    """A path from the current folder, or else from the vault's root, as the vault names it."""
    for file in (Path(path).absolute(), vault.root / path):
        file = file.resolve() if file.is_dir() else file.parent.resolve() / file.name
        if os.path.lexists(file) and file.is_relative_to(vault.root):
            return "/".join(file.relative_to(vault.root).parts)
    raise FedmemError(f"{path} is not in the vault at {vault.root}")


@click.command()
@click.argument("names", metavar="[RULE]...", nargs=-1, callback=rule_names, shell_complete=complete_rule)
@click.option("--all", "everything", is_flag=True, help="Print the whole rule reference, as Markdown.")
def explain(names: frozenset[str], everything: bool) -> None:
    """Show what a rule or family reports and why, or list the rules."""
    from fedmem.lint import rule_pages
    from fedmem.lint.catalog import RULES
    from fedmem.lint.model import names_rule

    rules = [RULES[name] for name in sorted(RULES)]
    if everything:
        click.echo(rule_pages.reference(), nl=False)
    elif names:
        click.echo("\n".join(rule_pages.page(rule) for rule in rules if names_rule(names, rule.id)), nl=False)
    else:
        click.echo("\n".join(f"{rule.id:28} {rule.severity:8} {rule.summary}" for rule in rules))


_COLOURS = {"pass": "green", "fail": "red"}


@click.command()
@format_option
@vault_option
def checklist(output_format: str, vault_path: str | None) -> int:
    """Show the guide's eleven conformance items. Exits 1 if one fails."""
    from fedmem.lint.engine import view_of
    from fedmem.lint.rules.checklist import results
    from fedmem.scan.sanitize import sanitize

    vault = open_vault(vault_path)
    items = results(view_of(vault, vault.working_tree()))
    if output_format == "json":
        echo_json(items=[item._asdict() for item in items])
    else:
        for item in items:
            state = click.style(item.status.replace("-", " ").ljust(13), fg=_COLOURS.get(item.status))
            detail = f": {item.detail}" * bool(item.detail) + f"\n{' ' * 18}{item.remedy}" * bool(item.remedy)
            echo_styled(f"{item.number:2}. {state} {item.title}{sanitize(detail)}")
    return int(any(item.status == "fail" for item in items))
