"""Options and output that the commands share."""

import click

from fedmem.vault.locate import find_vault
from fedmem.vault.vault import Vault

vault_option = click.option(
    "--vault",
    "vault_path",
    metavar="DIR",
    help="The vault. Default: FEDMEM_VAULT, else the one around this folder, else the connected one.",
)
format_option = click.option(
    "--format", "output_format", type=click.Choice(["text", "json"]), default="text", help="How to print the result."
)


def named_vault(vault_path: str | None) -> str | None:
    """The value of `--vault`, given after the command's name or before it."""
    before: str | None = click.get_current_context().find_root().params.get("vault")
    return vault_path or before


def open_vault(vault_path: str | None) -> Vault:
    return find_vault(named_vault(vault_path))


def echo_json(**payload: object) -> None:
    import json

    text = json.dumps({"version": 1, **payload}, ensure_ascii=False, indent=2)
    # JSON lets the C1 controls stand unescaped, and a terminal acts on them.
    click.echo(text if text.isascii() else text.translate({code: f"\\u{code:04x}" for code in range(0x80, 0xA0)}))


def echo_progress(message: str) -> None:
    click.echo(message, err=True)
