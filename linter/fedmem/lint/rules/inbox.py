"""The `inbox` rules, about suggestions and their review.

All of them are warnings, because an agent's mistake must never block a person's commit.
"""

from collections.abc import Iterator

from fedmem.lint.facts import File
from fedmem.lint.model import TOP, Finding, Location, Position, Rule, code_list
from fedmem.lint.view import View
from fedmem.markdown.text import line_at
from fedmem.vault import layout
from fedmem.vault.disputes import disputes
from fedmem.vault.schemas import schema
from fedmem.vault.suggestion_parser import parse_entries, parse_file, split_drop_box, with_implied_problems
from fedmem.vault.suggestions import Suggestion, arrival_times, days_since, is_suggestion_file

_FIX_OR_REVIEW = "Fix it, or approve or reject it with `fedmem review`."

_SUGGESTION_PATH = "90-inbox/3f9c1a2b4c5d.md"
_SUGGESTION = (
    "---\nid: 3f9c1a2b4c5d\ndate: 2026-03-15\nsource: codex\ntype: fact\nconfidence: {}\nrisk: low\n---\n"
    "Deploys take ten minutes.\n"
)
_NOTE = "20-domains/engineering/deploys.md"
_APPROVED = f"- 2026-03-16T09:00:00Z approved id=3f9c1a2b4c5d to={_NOTE}\n"
_REJECTED = "- 2026-03-16T10:00:00Z rejected id=3f9c1a2b4c5d\n"

MALFORMED = Rule(
    "inbox/malformed",
    "warning",
    "A suggestion, or an entry in the drop box, has a missing or invalid field.",
    "`fedmem review` still shows it, but it is never promoted automatically.",
    bad={_SUGGESTION_PATH: _SUGGESTION.format("certain")},
    good={_SUGGESTION_PATH: _SUGGESTION.format("verified")},
)
STALE = Rule(
    "inbox/stale",
    "warning",
    "Suggestions have waited longer than `inbox.stale_days`.",
    "Agents cannot use a suggestion until it is accepted. The wait is counted from when its text reached the vault, "
    "not from its `date` field.",
)
OPPOSITE_VERDICTS = Rule(
    "inbox/opposite-verdicts",
    "warning",
    "One suggestion was both accepted and rejected, or became two notes.",
    "It was reviewed in two clones, and git merged both results without a conflict. The accepted note is being served "
    "to agents.",
    bad={layout.REVIEW_LOG: _APPROVED + _REJECTED, _NOTE: "Deploys take ten minutes.\n"},
    good={layout.REVIEW_LOG: _APPROVED, _NOTE: "Deploys take ten minutes.\n"},
)
RULES = [MALFORMED, STALE, OPPOSITE_VERDICTS]


def check_file(file: File) -> Iterator[Finding]:
    if file.path == layout.DROP_BOX:
        yield from _check_drop_box(file)
    elif is_suggestion_file(file.path):
        yield from _check_suggestion(file)


def check_vault(view: View) -> Iterator[Finding]:
    if view.focus is None:  # No change to a file makes a suggestion older.
        yield from _check_waiting_times(view)
    if view.in_focus(layout.REVIEW_LOG) and layout.REVIEW_LOG in view.snapshot:
        yield from _check_review_log(view)


def _check_drop_box(file: File) -> Iterator[Finding]:
    entries = []
    for section in split_drop_box(file.text.encode()).sections:
        entries += parse_entries(section.data.decode(), section.line)
    for entry in entries:
        suggestion = with_implied_problems(Suggestion("", file.path, entry.fields, entry.text, entry.problems))
        for problem in suggestion.problems:
            message = f"in this entry, {problem}"
            yield MALFORMED.at(file.path, (entry.line, 1), message, _FIX_OR_REVIEW, subject=_field_in(problem))


def _check_suggestion(file: File) -> Iterator[Finding]:
    for suggestion in parse_file(file.path, file.text):
        for problem in suggestion.problems:
            field = _field_in(problem)
            position: Position = file.note.position(field) if file.note and field else TOP
            yield MALFORMED.at(file.path, position, f"in this suggestion, {problem}", _FIX_OR_REVIEW, subject=field)

        # A free-form note may leave fields out. A file that states its own id is expected to have them all.
        states_own_id = suggestion.fields.get("id") == suggestion.id
        missing = [name for name in schema("suggestion")["required"] if name not in suggestion.fields]
        if missing and states_own_id and not suggestion.problems:
            message = f"this suggestion is missing {code_list(missing)}"
            yield MALFORMED.at(file.path, TOP, message, _FIX_OR_REVIEW, subject=" ".join(missing))


def _field_in(problem: str) -> str:
    """Return the field whose name, in backticks, starts the description of a problem. It may have none."""
    if not problem.startswith("`"):
        return ""
    return problem.removeprefix("`").partition("`")[0]


def _check_waiting_times(view: View) -> Iterator[Finding]:
    """Report only the oldest stale suggestion, so that a neglected inbox does not bury the rest of the report."""
    ids = {path: view.snapshot.ids[path] for path in view.snapshot.under(layout.INBOX) if is_suggestion_file(path)}
    if not ids:
        return
    max_days = view.config.inbox.stale_days
    stale = [(time, path) for path, time in arrival_times(view.vault, ids).items() if days_since(time) > max_days]
    if not stale:
        return
    oldest_time, oldest_path = min(stale)
    message = f"this suggestion has waited {days_since(oldest_time)} days"
    if len(stale) > 1:
        message += f", and {len(stale) - 1} more have waited over {max_days} days"
    yield STALE.at(oldest_path, TOP, message, "Run `fedmem review`.")


def _check_review_log(view: View) -> Iterator[Finding]:
    text = view.text(layout.REVIEW_LOG)
    for dispute in disputes(view.snapshot):
        last_mention = max(text.rfind(f" id={dispute.id}"), 0)
        position = (line_at(text, last_mention), 1)
        message = f"suggestion {dispute.id} {dispute.problem}"
        remedy = f"Run `fedmem review --confirm {dispute.name}` to keep it, or use `--wrong` instead to withdraw it."
        related = Location(dispute.path, 1)
        yield OPPOSITE_VERDICTS.at(layout.REVIEW_LOG, position, message, remedy, related=related, subject=dispute.path)
