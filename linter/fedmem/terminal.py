"""Colour on the terminal."""

import os

import click


def echo_styled(text: str) -> None:
    """Print text with `click.style`s, which show on a terminal or with FORCE_COLOR, and never with NO_COLOR."""
    forced = True if os.environ.get("FORCE_COLOR") else None
    click.echo(text, color=False if os.environ.get("NO_COLOR") else forced)
