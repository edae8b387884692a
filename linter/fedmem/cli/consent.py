"""Asking the person before a change."""

import sys

import click

from fedmem.errors import Refusal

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
