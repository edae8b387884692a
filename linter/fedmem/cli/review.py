"""`fedmem review` and `fedmem promote`."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from fedmem.api.capture import has_unread_conversations, words_around
from fedmem.api.memory import Memory
from fedmem.api.review import (
    dispute_notice,
    finish_interrupted_review,
    list_pending,
    neighbours_of,
    notes_to_confirm,
    open_review,
    promote_due,
)
from fedmem.cli.everyday import offer_to_save
from fedmem.cli.options import format_option, is_at_terminal, open_memory, vault_option
from fedmem.cli.remedies import REVIEW_FLAGS, with_hint
from fedmem.errors import FedmemError
from fedmem.output import echo, echo_json, echo_notice
from fedmem.vault.suggestions import choices

if TYPE_CHECKING:
    from fedmem.inbox.pending import PendingSuggestion
    from fedmem.review.batch import Outcome
    from fedmem.review.promotion import PromotionResult
    from fedmem.review.session import ReviewSession

_FILTERS = ("type", "confidence", "risk", "domain", "project", "client", "source")
# With any of these options, the review runs without the screen.
_ACTIONS = ("approve", "approve_lazy", "reject", "defer", "confirm", "wrong", "publish", "deprecate", "resolve")
_LIST_HEADINGS = ("ID", "AGE", "TYPE", "CONFIDENCE", "RISK", "SUGGESTION")


class _MultiValueCommand(click.Command):
    """Reads `--approve a b` as `--approve a --approve b`, for each option whose metavar ends in dots."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        multi_value = {param.opts[0] for param in self.params if (param.metavar or "").endswith("...")}
        expanded: list[str] = []
        for argument in args:
            follows_a_value = len(expanded) > 1 and expanded[-2] in multi_value
            if follows_a_value and not argument.startswith("-"):
                expanded.append(expanded[-2])
            expanded.append(argument)
        return super().parse_args(ctx, expanded)


@click.command(cls=_MultiValueCommand)
@click.option("--list", "listing", is_flag=True, help="List the waiting suggestions, and change nothing.")
@click.option("--approve", metavar="ID...", multiple=True, help="Write these suggestions as memory.")
@click.option("--approve-lazy", is_flag=True, help="Approve the verified, medium-risk ones with no close neighbour.")
@click.option("--reject", metavar="ID...", multiple=True, help="Archive these, and skip them if they come again.")
@click.option("--defer", metavar="ID...", multiple=True, help="Keep these waiting until you decide, with no promotion.")
@click.option("--to", metavar="PATH", help="With --approve: the folder or note to write to.")
@click.option("--supersedes", metavar="NOTE", multiple=True, help="With --approve: the note or suggestion it replaces.")
@click.option("--text", metavar="TEXT", help="With --approve: the text to write instead.")
@click.option("--set", "settings", metavar="FIELD=VALUE", multiple=True, help="With --approve: change a field first.")
@click.option("--reason", metavar="TEXT", help="The reason to record in the review log.")
@click.option("--confirm", metavar="NOTE...", multiple=True, help="Mark these unverified notes as correct.")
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

    With no action among the options, it promotes what is due and then shows the rest beside their neighbours.
    It ends with one commit, which has only the files that it changed.
    """
    memory = open_memory(vault_path)
    memory.access.require_person("review suggestions")
    filters = {name: options.pop(name) for name in _FILTERS}
    _check_combination(options)
    has_action = any(options[name] for name in _ACTIONS)

    if listing:
        if has_action:
            raise FedmemError("--list changes nothing, so it cannot be combined with a verdict")
        _print_list(memory, filters, output_format)
        _mention_harvest(memory, output_format)
        return 0
    if not has_action and not is_at_terminal():
        raise FedmemError("the review screen needs a terminal", "Use --list, then --approve, --reject or --defer.")

    finished = None
    if not has_action:
        if finished := finish_interrupted_review(memory):
            echo_notice(f"Finished the review that was interrupted: {finished}.")
        offer_to_save(memory)
    with open_review(memory, echo_notice) as session:
        if has_action:
            outcomes = session.apply_batch(filters, **options)
        else:
            from fedmem.cli.review_screen import Screen  # prompt_toolkit is slow to import.

            screen = Screen(session.queue(filters), partial(words_around, memory))
            outcomes = screen.run()
    _print_outcomes(session, outcomes, output_format)
    if output_format == "text" and not (outcomes or session.commit or finished):
        echo("Nothing was changed.")
    if not has_action:
        _mention_harvest(memory, output_format)
    return max((outcome.error.exit_code for outcome in outcomes if outcome.error), default=0)


def _check_combination(options: dict[str, Any]) -> None:
    """Raise FedmemError for an option that was given without the action that it belongs to."""
    if (options["to"] or options["settings"]) and not options["approve"]:
        raise FedmemError("--to and --set go with --approve ID")
    approves_one = len(options["approve"]) == 1 and not options["approve_lazy"]
    if options["text"] is not None and not approves_one:
        raise FedmemError("--text goes with --approve and one ID")
    if options["supersedes"] and not approves_one:
        raise FedmemError("--supersedes goes with --approve and one ID")
    uses_resolve = options["resolve"] or options["cause"] or options["symptom"]
    if uses_resolve and not (options["resolve"] and options["cause"]):
        raise FedmemError("--resolve TOOL and --cause TEXT go together")


def _print_list(memory: Memory, filters: dict[str, str | None], output_format: str) -> None:
    waiting = list_pending(memory, **filters)
    notes = notes_to_confirm(memory)
    if output_format == "json":
        suggestions = []
        for pending, neighbours in zip(waiting, neighbours_of(memory, waiting), strict=True):
            similar = [neighbour.data() for neighbour in neighbours]
            suggestions.append({**pending.data(), "similar": similar})
        to_confirm = [{"path": note.path, "recalls": note.recalls} for note in notes]
        echo_json({"suggestions": suggestions, "to_confirm": to_confirm})
        return

    if waiting:
        echo("\n".join(_list_lines(waiting)))
    elif any(filters.values()):
        echo("No waiting suggestion matches these filters.")
    else:
        echo("No suggestion is waiting.")
    if notice := dispute_notice(memory):
        echo(f"\n{notice}")
    if notes:
        echo("\nUnverified, and often recalled (--confirm or --wrong):\nRECALLS  NOTE")
    for note in notes:
        echo(f"{note.recalls:7}  {note.path}")


def _list_lines(waiting: list[PendingSuggestion]) -> list[str]:
    """Return the table that `fedmem review --list` prints, starting with its headings."""
    rows = [_LIST_HEADINGS, *map(_list_row, waiting)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        lines.append("  ".join(cells).rstrip())
    return lines


def _list_row(pending: PendingSuggestion) -> tuple[str, ...]:
    suggestion = pending.suggestion
    labels = ""
    if pending.quarantine:
        labels += "[quarantined] "
    if pending.deferred:
        labels += "[deferred] "
    if suggestion.problems:
        labels += "[malformed] "
    if suggestion.owner:
        labels += f"({suggestion.owner}) "
    text = labels + (suggestion.title or suggestion.path)
    return suggestion.id, f"{pending.days}d", suggestion.type, suggestion.confidence, suggestion.risk, text


def _mention_harvest(memory: Memory, output_format: str) -> None:
    if output_format == "text" and has_unread_conversations(memory):
        echo("Some conversations are unread. `fedmem harvest --judge self` has each agent suggest from its own.")


def _print_outcomes(session: ReviewSession, outcomes: list[Outcome], output_format: str) -> None:
    for outcome in outcomes:
        if outcome.error:
            echo_notice(f"fedmem: {outcome.name} was not {outcome.action}: {with_hint(outcome.error, REVIEW_FLAGS)}")
        elif output_format == "text":
            echo(_outcome_line(outcome))

    if output_format == "json":
        echo_json({"results": [_outcome_data(outcome) for outcome in outcomes], "commit": session.commit})
    elif session.commit:
        echo(_commit_line(session.commit, session.summary))


def _outcome_line(outcome: Outcome) -> str:
    line = f"{outcome.action} {outcome.name}"
    if outcome.path and outcome.path != outcome.name:
        line += f" -> {outcome.path}"
    if outcome.remark:
        line += f"  {outcome.remark}"
    return line


def _outcome_data(outcome: Outcome) -> dict[str, str | None]:
    return {
        "name": outcome.name,
        "action": outcome.action,
        "path": outcome.path,
        "remark": outcome.remark,
        "error": outcome.error.message if outcome.error else None,
    }


def _commit_line(commit: str, summary: str) -> str:
    return f"Committed {commit[:12]}: {summary or 'tidied the inbox'}."


@click.command()
@click.option("--dry-run", is_flag=True, help="Say what would be promoted and why the rest waits; change nothing.")
@format_option
@vault_option
def promote(dry_run: bool, output_format: str, vault_path: str | None) -> None:
    """Accept the verified, low-risk suggestions that have waited long enough.

    They become new notes with `status: unverified`. It is safe to run on a schedule.
    """
    results, session = promote_due(open_memory(vault_path), dry_run=dry_run, notify=echo_notice)
    # When promotion is switched off, no review is opened and the result is that of a dry run.
    _print_promotions(results, output_format, dry_run=session is None)
    if session and session.commit:
        echo_notice(_commit_line(session.commit, session.summary))


def _print_promotions(results: list[PromotionResult], output_format: str, *, dry_run: bool) -> None:
    promoted = []
    waiting = []
    for result in results:
        if result.path:
            promoted.append({"id": result.pending.suggestion.id, "path": result.path})
        else:
            waiting.append({"id": result.pending.suggestion.id, "reason": result.reason})

    if output_format == "json":
        echo_json({"dry_run": dry_run, "promoted": promoted, "waiting": waiting})
    elif dry_run:
        for row in promoted:
            echo(f"would promote {row['id']} -> {row['path']}")
        for row in waiting:
            echo(f"{row['id']} waits: {row['reason']}")
        echo(f"{len(promoted)} due, {len(waiting)} waiting.")
    else:
        for row in promoted:
            echo(f"promoted {row['id']} -> {row['path']}")
        echo(f"{len(promoted)} promoted, {len(waiting)} waiting.")
