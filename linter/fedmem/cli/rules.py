"""`fedmem rules`."""

import click

from fedmem.cli.common import echo_json, format_option
from fedmem.cli.scope import with_reader
from fedmem.recall.reader import Reader
from fedmem.recall.rules import effective_rules, render


@click.command()
@format_option
@with_reader
def rules(reader: Reader, output_format: str) -> None:
    """Show the rules in force for a project, with its approved overrides in place."""
    effective = effective_rules(reader)
    if output_format == "json":
        echo_json(rules=[rule.data() for rule in effective])
    else:
        click.echo(render(effective))
