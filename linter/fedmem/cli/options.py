"""The options and questions that several commands share."""

import codecs
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click

from fedmem.api.memory import Memory
from fedmem.errors import Refusal
from fedmem.output import echo

vault_option = click.option(
    "--vault",
    "vault_path",
    metavar="DIR",
    help="The vault. Default: FEDMEM_VAULT, else the one around this folder, else the connected or only one.",
)
format_option = click.option(
    "--format", "output_format", type=click.Choice(["text", "json"]), default="text", help="How to print the result."
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")


class Declined(Refusal):
    """A question was not answered with yes."""


def named_vault(vault_path: str | None) -> str | None:
    """Return the value of `--vault`, which may come before or after the command's name."""
    before_command: str | None = click.get_current_context().find_root().params.get("vault")
    return vault_path or before_command


def open_memory(vault_path: str | None, **options: Any) -> Memory:
    return Memory(named_vault(vault_path), **options)


def read_piped_text(max_characters: int) -> str:
    """Return the text on standard input. One that is past the limit may be cut short, but is still past it."""
    data = sys.stdin.buffer.read(4 * max_characters + 8)  # A character takes up to four bytes.
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # Windows PowerShell writes files so.
        with suppress(UnicodeDecodeError):
            return data.decode("utf-16")
    return data.decode(errors="surrogateescape")


def ask(question: str) -> str | None:
    """Ask a question, and return the answer, which may be piped. Return None if the input has ended."""
    echo(f"{question} ", err=True, newline=False)
    answer = sys.stdin.readline()
    if not answer or not sys.stdin.isatty():
        echo(err=True)
    return answer.strip() if answer else None


def is_yes(answer: str | None) -> bool:
    return (answer or "").lower() in ("y", "yes")


def require_consent(question: str) -> None:
    """Ask a question, and refuse unless the answer is yes. No answer means no."""
    require_yes(ask(f"{question} [y/N]"))


def show_and_ask(question: str, *, yes: bool, output_format: str = "text") -> Callable[[str], bool]:
    """Return a `confirm` function, which prints what it is given and then asks, unless --yes was given."""

    def confirm(shown: str) -> bool:
        echo(shown, "\n", err=output_format == "json")
        if not yes:
            require_consent(question)  # It raises on a no.
        return True

    return confirm


def is_at_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def require_yes(answer: str | None) -> None:
    if not is_yes(answer):
        raise Declined("nothing was changed", "To go ahead, answer y, or run it with --yes.")
