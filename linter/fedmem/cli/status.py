"""`fedmem status`."""

from pathlib import Path

import click

from fedmem.cli.options import echo_json, echo_progress, format_option, open_vault, vault_option
from fedmem.output import echo_styled

_DETAILS_SHOWN = 2


@click.command()
@format_option
@click.option(
    "--html",
    "page",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write a page with pictures.",
)
@vault_option
def status(output_format: str, page: Path | None, vault_path: str | None) -> None:
    """Show the vault's health on one screen, with the command that mends each thing."""
    from fedmem.access import require_person
    from fedmem.actor import current_actor
    from fedmem.lint.engine import lint_tree, view_of
    from fedmem.status.checks import run_checks

    vault = open_vault(vault_path)
    view = view_of(vault, vault.working_tree())
    signs = run_checks(view, lint_tree(vault, view.snapshot))
    if page:
        from fedmem.status.page import render_page
        from fedmem.vault.plan import write_atomically

        require_person("write the health page, which shows every client")
        write_atomically(page, render_page(view, signs).encode())
        echo_progress(f"Wrote {page}.")
    if current_actor().is_agent:
        signs = [sign._replace(details=[]) for sign in signs]
    if output_format == "json":
        echo_json(signs=[sign._asdict() for sign in signs])
        return
    for sign in signs:
        mark = click.style("ok  ", fg="green") if sign.ok else click.style("look", fg="yellow", bold=True)
        more = len(sign.details) - _DETAILS_SHOWN
        notes = [click.style(text, dim=True) for text in sign.details[:_DETAILS_SHOWN]]
        if more > 0:
            notes[-1] += click.style(f" and {more:,} more", dim=True)
        notes += [click.style(f"-> {sign.command}", fg="cyan")] if sign.command else []
        echo_styled(f"\n{' ' * 21}".join([f"{mark}  {sign.name:14} {sign.summary}", *notes]))
