"""`fedmem explain`."""

import click

from fedmem.cli.lint import complete_rule, rule_names


@click.command()
@click.argument("names", metavar="[RULE]...", nargs=-1, callback=rule_names, shell_complete=complete_rule)
@click.option("--all", "everything", is_flag=True, help="Print the whole rule reference, as Markdown.")
def explain(names: frozenset[str], everything: bool) -> None:
    """Show what a rule or family reports and why, or list the rules."""
    from fedmem.lint import pages
    from fedmem.lint.catalog import RULES
    from fedmem.lint.model import names_rule

    rules = [RULES[name] for name in sorted(RULES)]
    if everything:
        click.echo(pages.reference(), nl=False)
    elif names:
        click.echo("\n".join(pages.page(rule) for rule in rules if names_rule(names, rule.id)), nl=False)
    else:
        click.echo("\n".join(f"{rule.id:28} {rule.severity:8} {rule.summary}" for rule in rules))
