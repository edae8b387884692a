"""`fedmem status` and `checklist`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fedmem.api.checks import check_health, run_checklist
from fedmem.cli.options import format_option, open_memory, vault_option
from fedmem.output import echo, echo_json, echo_notice, styled

if TYPE_CHECKING:
    from fedmem.status.model import HealthCheck

_DETAILS_SHOWN = 2
_STATUS_INDENT = " " * 21
_CHECKLIST_INDENT = " " * 18
_CHECKLIST_COLOURS = {"pass": "green", "fail": "red"}


@click.command()
@click.option("--all", "everything", is_flag=True, help="Also show the checks that are ok. JSON always has them.")
@format_option
@click.option(
    "--html",
    "page",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write an HTML page with charts.",
)
@vault_option
def status(everything: bool, output_format: str, page: Path | None, vault_path: str | None) -> None:
    """Show what needs attention, with the command that fixes it."""
    if page and page.suffix.lower() == ".md":
        raise click.BadParameter("it would write over a note. Give a name such as status.html.", param_hint="--html")
    checks = check_health(open_memory(vault_path), page)
    if page:
        echo_notice(f"Wrote {page}.")
    if output_format == "json":
        echo_json({"signs": [check._asdict() for check in checks]})
        return
    shown = [check for check in checks if everything or not check.ok]
    for check in shown:
        _show_check(check)
    if not shown:
        echo(f"Nothing needs attention. `fedmem status --all` shows the {len(checks)} checks.")
    elif not everything:
        echo(f"\nThe rest is ok. `fedmem status --all` shows all {len(checks)} checks.")


def _show_check(check: "HealthCheck") -> None:
    mark = styled("ok  ", fg="green") if check.ok else styled("look", fg="yellow", bold=True)
    echo(mark, f"  {check.name:14} {check.summary}")
    for detail in _first_details(check.details):
        echo(_STATUS_INDENT, styled(detail, dim=True))
    if check.command:
        echo(_STATUS_INDENT, styled(f"-> {check.command}", fg="cyan"))


def _first_details(details: Sequence[str]) -> list[str]:
    shown = list(details[:_DETAILS_SHOWN])
    if len(details) > len(shown):
        shown[-1] += f" and {len(details) - len(shown):,} more"
    return shown


@click.command()
@format_option
@vault_option
def checklist(output_format: str, vault_path: str | None) -> int:
    """Show the guide's eleven conformance items. Exits 1 if one fails."""
    items = run_checklist(open_memory(vault_path))
    if output_format == "json":
        echo_json({"items": [item._asdict() for item in items]})
    else:
        for item in items:
            state = styled(item.status.replace("-", " ").ljust(13), fg=_CHECKLIST_COLOURS.get(item.status))
            detail = f": {item.detail}" if item.detail else ""
            echo(f"{item.number:2}. ", state, f" {item.title}{detail}")
            if item.remedy:
                echo(_CHECKLIST_INDENT, item.remedy)
    return 1 if any(item.status == "fail" for item in items) else 0
