"""`fedmem history`."""

import click

from fedmem.cli.common import echo_json
from fedmem.cli.scope import with_reader
from fedmem.recall.history import chain, mermaid, render
from fedmem.recall.reader import Reader


@click.command()
@click.argument("decision", metavar="ID")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "mermaid", "json"]),
    default="text",
    help="How to print the chain.",
)
@with_reader
def history(reader: Reader, decision: str, output_format: str) -> None:
    """Show what a decision replaced and what replaced it, with who and when."""
    steps = chain(reader, decision)
    if output_format == "json":
        echo_json(chain=[step._asdict() for step in steps])
    else:
        click.echo(mermaid(steps) if output_format == "mermaid" else render(steps))
