"""`fedmem review` and `fedmem promote`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

from fedmem.api import Memory
from fedmem.cli.options import format_option, open_memory, vault_option
from fedmem.errors import FedmemError
from fedmem.output import echo, echo_json, echo_notice
from fedmem.vault.suggestions import choices

if TYPE_CHECKING:
    from fedmem.review.batch import Outcome
    from fedmem.review.promotion import PromotionResult
    from fedmem.review.session import ReviewSession

_FILTERS = ("type", "confidence", "risk", "domain", "project", "client", "source")


class _ManyValues(click.Command):
    """`--approve a b` means `--approve a --approve b`, for each option whose metavar ends in dots."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        many = {each.opts[0] for each in self.params if (each.metavar or "").endswith("...")}
        spelt: list[str] = []
        for word in args:
            repeats = len(spelt) > 1 and spelt[-2] in many and not word.startswith("-")
            spelt += [spelt[-2], word] if repeats else [word]
        return super().parse_args(ctx, spelt)


@click.command(cls=_ManyValues)
@click.option("--list", "listing", is_flag=True, help="Show what waits, and change nothing.")
@click.option("--approve", metavar="ID...", multiple=True, help="Write these suggestions as memory.")
@click.option("--approve-lazy", is_flag=True, help="Approve all that are verified and of medium risk.")
@click.option("--reject", metavar="ID...", multiple=True, help="Archive these, and skip them if they come again.")
@click.option("--defer", metavar="ID...", multiple=True, help="Leave these waiting, never to promote themselves.")
@click.option("--to", metavar="PATH", help="With --approve: the folder or note to write to.")
@click.option("--text", metavar="TEXT", help="With --approve: the text to write instead.")
@click.option("--set", "settings", metavar="FIELD=VALUE", multiple=True, help="With --approve: change a field first.")
@click.option("--reason", metavar="TEXT", help="Why, for the log.")
@click.option("--confirm", metavar="NOTE...", multiple=True, help="Vouch for these unverified notes.")
@click.option("--wrong", metavar="NOTE...", multiple=True, help="Mark these notes wrong: they are no longer served.")
@click.option("--publish", metavar="SKILL...", multiple=True, help="Publish these proposed skills.")
@click.option("--deprecate", metavar="SKILL...", multiple=True, help="Retire these published skills.")
@click.option("--resolve", metavar="TOOL", help="Close a tool pattern whose cause is gone.")
@click.option("--symptom", metavar="WORDS", help="With --resolve: which of the tool's symptoms.")
@click.option("--cause", metavar="TEXT", help="With --resolve: the root cause.")
@click.option("--type", type=click.Choice(choices("type")), help="Only suggestions of this type.")
@click.option("--confidence", type=click.Choice(choices("confidence")), help="Only those of this confidence.")
@click.option("--risk", type=click.Choice(choices("risk")), help="Only those of this risk.")
@click.option("--domain", metavar="NAME", help="Only those for this domain.")
@click.option("--project", metavar="NAME", help="Only those for or from this project.")
@click.option("--client", metavar="NAME", help="Only those of this client or its projects.")
@click.option("--source", metavar="NAME", help="Only those from this agent.")
@format_option
@vault_option
def review(listing: bool, output_format: str, vault_path: str | None, **options: Any) -> int:
    """Decide what becomes memory.

    With no verdict among the options, it promotes what is due and then shows one screen for each suggestion.
    It ends in one commit of only its own files.
    """
    memory = open_memory(vault_path)
    memory.access.require_person("review suggestions")
    from fedmem.review.batch import Batch, apply_batch

    filters = {name: options.pop(name) for name in _FILTERS}
    orders = Batch(**options)
    orders.require_consistent()
    if listing and orders.are_given:
        raise FedmemError("--list changes nothing, so it cannot be combined with a verdict")
    if listing:
        return _list(memory, filters, output_format)
    if not (orders.are_given or (sys.stdin.isatty() and sys.stdout.isatty())):
        raise FedmemError("the review screen needs a terminal", "Use --list, then --approve, --reject or --defer.")

    with memory.review(echo_notice) as desk:
        if orders.are_given:
            outcomes = apply_batch(desk, orders, filters)
        else:
            from fedmem.cli.review_screen import Screen

            outcomes = Screen(desk, filters).run()
    _report(desk, outcomes, output_format)
    return max((each.error.exit_code for each in outcomes if each.error), default=0)


@click.command()
@click.option("--dry-run", is_flag=True, help="Say what would be promoted and why the rest waits; change nothing.")
@format_option
@vault_option
def promote(dry_run: bool, output_format: str, vault_path: str | None) -> None:
    """Take in the verified, low-risk suggestions that have waited long enough.

    They become new notes with `status: unverified`. It is safe to run on a schedule.
    """
    results, session = open_memory(vault_path).promote(dry_run=dry_run, notify=echo_notice)
    _report_promotion(results, session is None, output_format)
    if session and session.commit:
        echo_notice(_committed(session))


def _list(memory: Memory, filters: dict[str, str | None], output_format: str) -> int:
    from fedmem.cli.review_pages import list_row

    found, recalled = memory.pending(**filters), memory.notes_to_confirm()
    if output_format == "json":
        echo_json({"suggestions": [each.data() for each in found], "to_confirm": [each._asdict() for each in recalled]})
        return 0
    echo("\n".join(map(list_row, found)) or "No suggestion is waiting.")
    if recalled:
        echo("\nUnverified, and often recalled (--confirm or --wrong):")
        echo("\n".join(f"{each.recalls:6}  {each.path}" for each in recalled))
    return 0


def _report(desk: ReviewSession, outcomes: list[Outcome], output_format: str) -> None:
    from fedmem.scan.sanitize import sanitize

    for each in outcomes:
        if each.error:
            echo_notice(sanitize(f"fedmem: {each.name} was not {each.action}: {each.error}"))
        elif output_format == "text":
            place = f" -> {each.path}" if each.path not in ("", each.name) else ""
            echo(f"{each.action} {each.name}{place}  {each.remark}".rstrip())
    if output_format == "json":
        rows = [{**each._asdict(), "error": each.error and sanitize(each.error.message)} for each in outcomes]
        echo_json({"results": rows, "commit": desk.commit})
    elif desk.commit or not outcomes:
        echo(_committed(desk) if desk.commit else "Nothing was changed.")


def _report_promotion(prospects: list[PromotionResult], dry_run: bool, output_format: str) -> None:
    from fedmem.scan.sanitize import sanitize

    due = [{"id": each.waiting.suggestion.id, "path": each.path} for each in prospects if each.path]
    rest = [{"id": each.waiting.suggestion.id, "reason": sanitize(each.reason)} for each in prospects if not each.path]
    if output_format == "json":
        echo_json({"dry_run": dry_run, "promoted": due, "waiting": rest})
        return
    for row in due:
        echo(f"{'would promote' if dry_run else 'promoted'} {row['id']} -> {row['path']}")
    for reason in rest if dry_run else ():
        echo(f"{reason['id']} waits: {reason['reason']}")
    echo(f"{len(due)} {'due' if dry_run else 'promoted'}, {len(rest)} waiting.")


def _committed(desk: ReviewSession) -> str:
    return f"Committed {(desk.commit or '')[:12]}: {desk.summary or 'tidied the inbox'}."
