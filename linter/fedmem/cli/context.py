"""`fedmem context`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from fedmem.cli.common import echo_json, format_option
from fedmem.cli.scope import with_reader
from fedmem.recall.budget import DEFAULT_BUDGET, TIERS, Tier
from fedmem.vault.pack_usage import MARKS

if TYPE_CHECKING:
    from fedmem.recall.reader import Reader


@click.command()
@click.argument("pack", required=False)
@click.option(
    "--budget",
    type=int,
    default=DEFAULT_BUDGET,
    metavar="TOKENS",
    help=f"The most to print. A token is taken as 4 ASCII characters, or 1 of any other. Default: {DEFAULT_BUDGET}.",
)
@click.option("--tier", type=click.Choice(TIERS), help="Give every note in this form, or leave it out.")
@click.option("--mark", type=click.Choice(MARKS), help="Say how the pack served, instead of loading it.")
@format_option
@with_reader
def context(
    reader: Reader, pack: str | None, budget: int, tier: Tier | None, mark: str | None, output_format: str
) -> None:
    """Load a context pack within a budget, or list the packs in scope."""
    from fedmem.recall.context import assemble
    from fedmem.recall.feedback import mark_use
    from fedmem.recall.pack_list import find_pack, list_packs, render_packs

    data: dict[str, object]
    if pack is None:
        if mark:
            raise click.UsageError("--mark needs the name of a pack.")
        packs = list_packs(reader)
        data, text = {"packs": [each._asdict() for each in packs]}, render_packs(packs)
    elif mark:
        path = find_pack(reader, pack).path
        flagged = mark_use(reader, path, mark)
        data = {"pack": path, "mark": mark, "flagged": flagged}
        text = f"Marked {path} as {mark}." + " It is flagged for review." * flagged
    else:
        assembled = assemble(reader, pack, budget=budget, tier=tier)
        data, text = assembled.data(), assembled.text.removesuffix("\n")
    if output_format == "json":
        echo_json(**data)
    else:
        click.echo(text)
