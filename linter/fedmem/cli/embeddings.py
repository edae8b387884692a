"""`fedmem embeddings`, which turns search by meaning on and off."""

import click

from fedmem.api.embeddings import install_embeddings, remove_embeddings
from fedmem.cli.options import open_memory, vault_option
from fedmem.output import echo, progress_line


@click.group()
def embeddings() -> None:
    """Turn search by meaning on or off."""


@embeddings.command()
@click.argument("model", required=False)
@vault_option
def install(model: str | None, vault_path: str | None) -> None:
    """Download an embedding model, and make the vectors of the vault's notes.

    MODEL is a name on the Hugging Face hub, or a folder. The default takes 23 MB. If this is stopped, run it again to
    go on from where it was.
    """
    name = install_embeddings(open_memory(vault_path), model, progress_line("Embedding", "notes"))
    echo(f"Search now also compares meanings, with the model {name}.")


@embeddings.command()
@vault_option
def remove(vault_path: str | None) -> None:
    """Delete the model and the vectors, and search by words alone."""
    remove_embeddings(open_memory(vault_path))
    echo("Search now compares words alone.")
