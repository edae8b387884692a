"""`fedmem lint` and `explain`."""

from collections.abc import Sequence

import click

from fedmem.api.checks import accept_findings, fix_findings, lint_rules, lint_since, lint_staged
from fedmem.cli.options import open_memory, vault_option
from fedmem.lint import reports, rule_pages
from fedmem.output import Safe, echo, echo_notice, plural

_FIXED_FILES_SHOWN = 5


def _parse_rule_names(ctx: click.Context, parameter: click.Parameter, values: Sequence[str]) -> frozenset[str]:
    names = frozenset(" ".join(values).replace(",", " ").lower().split())
    if names:
        lint_rules(names)  # it refuses a name that is not known
    return names


def _complete_rule(ctx: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    return [rule.id for rule in lint_rules() if rule.id.startswith(start)]


@click.command()
@click.argument("paths", nargs=-1, type=click.Path())
@click.option("--staged", is_flag=True, help="Check what is about to be committed, and what it breaks elsewhere.")
@click.option("--since", metavar="REV", help="Also check each commit after REV against the write policy.")
@click.option("--default-branch", metavar="REF", help="With --since: where a new branch starts, such as origin/main.")
@click.option(
    "--format", "output_format", type=click.Choice(reports.FORMATS), default="text", help="How to print findings."
)
@click.option(
    "--select",
    multiple=True,
    callback=_parse_rule_names,
    shell_complete=_complete_rule,
    metavar="RULES",
    help="Report only these rules or families.",
)
@click.option(
    "--ignore",
    multiple=True,
    callback=_parse_rule_names,
    shell_complete=_complete_rule,
    metavar="RULES",
    help="Do not report these rules or families.",
)
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--fix", is_flag=True, help="Apply the safe fixes.")
@click.option("--diff", is_flag=True, help="Show what --fix would change, and change nothing.")
@click.option("--write-baseline", is_flag=True, help="Accept today's findings, in .fedmem-baseline.")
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
    _require_one_mode([name for name, is_given in modes.items() if is_given], paths)
    memory = open_memory(vault_path, cached=not no_cache)
    memory.find_vault_to_lint(paths, staged=staged)

    if write_baseline:
        echo_notice(f"Accepted {plural(accept_findings(memory), 'finding')} in .fedmem-baseline. Commit that file.")
        return 0
    if fix or diff:
        plan, count = fix_findings(memory, paths, select=select, ignore=ignore, dry_run=diff)
        if diff:
            echo(plan.diff(), newline=False)
            return 1 if count else 0
        if count:
            _report_fixes(count, plan.paths)

    if staged:
        findings = lint_staged(memory, select=select, ignore=ignore)
    elif since is not None:
        findings = lint_since(memory, since, default_branch, select=select, ignore=ignore)
    else:
        findings = memory.lint(paths, select=select, ignore=ignore)
    vault = memory.vault
    return reports.show(findings, output_format, vault.prefix, vault.index if staged else vault.working_tree, strict)


def _require_one_mode(modes: Sequence[str], paths: Sequence[str]) -> None:
    if len(modes) > 1:
        raise click.UsageError(f"{modes[0]} cannot be combined with {modes[1]}.")
    if paths and modes and modes[0] != "--fix":
        raise click.UsageError(f"{modes[0]} cannot be combined with PATHS.")


def _report_fixes(count: int, paths: Sequence[str]) -> None:
    names = ", ".join(paths[:_FIXED_FILES_SHOWN])
    if len(paths) > _FIXED_FILES_SHOWN:
        names += ", ..."
    echo_notice(f"Fixed {plural(count, 'finding')} in {names}.")


@click.command()
@click.argument("names", metavar="[RULE]...", nargs=-1, callback=_parse_rule_names, shell_complete=_complete_rule)
@click.option("--all", "everything", is_flag=True, help="Print the whole rule reference, as Markdown.")
def explain(names: frozenset[str], everything: bool) -> None:
    """Show what a rule or family reports and why, or list the rules."""
    if everything:
        text = rule_pages.reference(lint_rules())
    elif names:
        text = "\n".join(rule_pages.page(rule) for rule in lint_rules(names))
    else:
        text = "".join(f"{rule.id:28} {rule.severity:8} {rule.summary}\n" for rule in lint_rules())
    echo(Safe(text), newline=False)  # the examples of secrets are made up, and must not be redacted
