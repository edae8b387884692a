"""`fedmem review` and `fedmem promote`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

from fedmem.access import require_person
from fedmem.cli.options import echo_json, echo_progress, format_option, open_vault, vault_option
from fedmem.errors import FedmemError
from fedmem.vault.suggestions import choices

if TYPE_CHECKING:
    from fedmem.review.batch import Outcome
    from fedmem.review.promotion import PromotionResult
    from fedmem.review.session import ReviewSession
    from fedmem.vault.vault import Vault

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
    require_person("review suggestions")
    from fedmem.review.batch import Batch, apply_batch

    vault, filters = open_vault(vault_path), {name: options.pop(name) for name in _FILTERS}
    orders = Batch(**options)
    orders.require_consistent()
    if listing and orders.are_given:
        raise FedmemError("--list changes nothing, so it cannot be combined with a verdict")
    if listing:
        return _list(vault, filters, output_format)
    if not (orders.are_given or (sys.stdin.isatty() and sys.stdout.isatty())):
        raise FedmemError("the review screen needs a terminal", "Use --list, then --approve, --reject or --defer.")
    from fedmem.review.session import open_review

    with open_review(vault, "review suggestions") as desk:
        _chores(desk)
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
    require_person("promote suggestions")
    from fedmem.inbox.pending import pending_suggestions
    from fedmem.review import promotion
    from fedmem.review.committed import CommittedVault
    from fedmem.review.session import open_review

    vault = open_vault(vault_path)
    if dry_run or promotion.switched_off(CommittedVault(vault)):
        _report_promotion(
            promotion.preview_promotions(CommittedVault(vault), pending_suggestions(vault)), True, output_format
        )
        return
    with open_review(vault, "promote suggestions") as desk:
        _chores(desk)
        prospects = promotion.promote_due(desk, pending_suggestions(vault))
    _report_promotion(prospects, False, output_format)
    if desk.commit:
        echo_progress(_committed(desk))


def _chores(desk: ReviewSession) -> None:
    from fedmem.review.housekeeping import run_housekeeping
    from fedmem.scan.sanitize import sanitize

    for reason in run_housekeeping(desk):
        echo_progress(sanitize(f"fedmem: {reason}"))


def _list(vault: Vault, filters: dict[str, str | None], output_format: str) -> int:
    from fedmem.cli.review_pages import list_row
    from fedmem.inbox.pending import matching, pending_suggestions
    from fedmem.review.committed import CommittedVault
    from fedmem.review.notes import most_recalled

    memory = CommittedVault(vault)
    found, recalled = matching(pending_suggestions(vault), filters, memory.owners), most_recalled(memory)
    if output_format == "json":
        echo_json(suggestions=[each.data() for each in found], to_confirm=[each._asdict() for each in recalled])
        return 0
    _say("\n".join(map(list_row, found)) or "No suggestion is waiting.")
    if recalled:
        _say("\nUnverified, and often recalled (--confirm or --wrong):")
        _say("\n".join(f"{each.recalls:6}  {each.path}" for each in recalled))
    return 0


def _report(desk: ReviewSession, outcomes: list[Outcome], output_format: str) -> None:
    from fedmem.scan.sanitize import sanitize

    for each in outcomes:
        if each.error:
            echo_progress(sanitize(f"fedmem: {each.name} was not {each.action}: {each.error}"))
        elif output_format == "text":
            place = f" -> {each.path}" if each.path not in ("", each.name) else ""
            _say(f"{each.action} {each.name}{place}  {each.remark}".rstrip())
    if output_format == "json":
        rows = [{**each._asdict(), "error": each.error and sanitize(each.error.message)} for each in outcomes]
        echo_json(results=rows, commit=desk.commit)
    elif desk.commit or not outcomes:
        _say(_committed(desk) if desk.commit else "Nothing was changed.")


def _report_promotion(prospects: list[PromotionResult], dry_run: bool, output_format: str) -> None:
    from fedmem.scan.sanitize import sanitize

    due = [{"id": each.waiting.suggestion.id, "path": each.path} for each in prospects if each.path]
    rest = [{"id": each.waiting.suggestion.id, "reason": sanitize(each.reason)} for each in prospects if not each.path]
    if output_format == "json":
        echo_json(dry_run=dry_run, promoted=due, waiting=rest)
        return
    for row in due:
        _say(f"{'would promote' if dry_run else 'promoted'} {row['id']} -> {row['path']}")
    for reason in rest if dry_run else ():
        _say(f"{reason['id']} waits: {reason['reason']}")
    _say(f"{len(due)} {'due' if dry_run else 'promoted'}, {len(rest)} waiting.")


def _committed(desk: ReviewSession) -> str:
    return f"Committed {(desk.commit or '')[:12]}: {desk.summary or 'tidied the inbox'}."


def _say(text: str) -> None:
    from fedmem.scan.sanitize import sanitize

    click.echo(sanitize(text))
