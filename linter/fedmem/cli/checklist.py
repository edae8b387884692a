"""`fedmem checklist`."""

import click

from fedmem.cli.common import echo_json, format_option, open_vault, vault_option
from fedmem.terminal import echo_styled

_COLOURS = {"pass": "green", "fail": "red"}


@click.command()
@format_option
@vault_option
def checklist(output_format: str, vault_path: str | None) -> int:
    """Show the guide's eleven conformance items. Exits 1 if one fails."""
    from fedmem.guards.display import clean
    from fedmem.lint.engine import view_of
    from fedmem.lint.rules.checklist import results

    vault = open_vault(vault_path)
    items = results(view_of(vault, vault.working_tree()))
    if output_format == "json":
        echo_json(items=[item._asdict() for item in items])
    else:
        for item in items:
            state = click.style(item.status.replace("-", " ").ljust(13), fg=_COLOURS.get(item.status))
            detail = f": {item.detail}" * bool(item.detail) + f"\n{' ' * 18}{item.remedy}" * bool(item.remedy)
            echo_styled(f"{item.number:2}. {state} {item.title}{clean(detail)}")
    return int(any(item.status == "fail" for item in items))
