"""Options and output that the commands share."""

import sys

import click

from fedmem.errors import Refusal
from fedmem.vault.vault import Vault, find_vault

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


yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask.")


def require_consent(question: str, *, unattended: bool) -> None:
    """The answer may be piped. With no terminal and no answer, `unattended` says whether to go ahead."""
    click.echo(f"{question} [y/N] ", nl=False, err=True)
    answer = sys.stdin.readline()
    if not sys.stdin.isatty():
        click.echo(err=True)
        if not answer and unattended:
            return
    if answer.strip().lower() not in ("y", "yes"):
        raise Refusal("nothing was changed", "To go ahead, answer y, or run it with --yes.")
