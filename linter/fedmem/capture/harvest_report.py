"""What a harvest did, as text and as JSON."""

from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fedmem.agents.records import Skipped
from fedmem.inbox.propose import Draft, Proposed
from fedmem.markdown.text import lenient_text, line_at
from fedmem.output import plural
from fedmem.scan.hidden import find_hidden
from fedmem.scan.sanitize import one_line
from fedmem.scan.secrets import find_secrets, redact
from fedmem.vault.suggestions import MAX_CHARACTERS

_MAX_SHOWN_CHARACTERS = 160
_MAX_QUOTED_CHARACTERS = 80
# The keys are those of `counts` in the JSON output.
_COUNT_LABELS = {
    "read": "Conversations read",
    "turns": "Turns in them",
    "unchanged": "Conversations unchanged since the last harvest",
    "waiting": "Conversations left for later, as they changed in the last five minutes",
    "scripted": "Conversations left out, as a script ran them",
    "tokens": "Tokens to send to the agents, about",
    "memories": "Entries of agents' own memory",
    "repeated": "Left out as proposed before",
    "unsafe": "Left out for a secret, hidden text or length",
    "invalid": "Invalid answers from the judge",
    "cut_off": "Records skipped as cut off",
    "unknown": "Records skipped as unknown",
    "too_large": "Records skipped as too large",
    "unreadable": "Files that could not be read",
}


class HarvestReport(NamedTuple):
    """What one harvest did. The lists and counters are filled in as it runs."""

    dry_run: bool
    added: list[tuple[Draft, Proposed]]
    counts: Counter[str]
    skipped: Skipped
    errors: list[str]  # The messages of the errors that stopped part of the harvest.
    left_out: list[str]  # For each passage that cannot be proposed: its file, how it starts, and the reason.

    @classmethod
    def empty(cls, *, dry_run: bool) -> "HarvestReport":
        return cls(dry_run=dry_run, added=[], counts=Counter(), skipped=Skipped(), errors=[], left_out=[])

    @property
    def stats(self) -> dict[str, int]:
        """Every count by its name, including those that are zero."""
        totals = dict.fromkeys(_COUNT_LABELS, 0)
        totals.update(self.counts.items())
        totals.update(self.skipped.items())
        return totals

    def add_left_out(self, text: str, path: str) -> None:
        """Record a passage that is too long, or holds a secret or hidden text. Neither of those is quoted."""
        place = one_line(_place_of_problem(text, path))
        reason = "it holds a secret"
        if len(text) > MAX_CHARACTERS:
            reason = f"it is longer than {MAX_CHARACTERS:,} characters"
        text = redact(text)  # This comes first, because half of a secret would not be recognised.
        if hidden := find_hidden(text):
            reason = f"it holds {hidden[0].kind}"
            text = f"{text[: hidden[0].start]}…"
        self.counts["unsafe"] += 1
        self.left_out.append(f'{place}: "{_shortened(text, _MAX_QUOTED_CHARACTERS)}" ({reason})')

    def left_out_lines(self) -> list[str]:
        """Return the passages that were left out as a list with a heading, or no lines if there are none."""
        if not self.left_out:
            return []
        heading = f"Left out {plural(len(self.left_out), 'passage')}. To keep one, reword it and run `fedmem remember`."
        return [heading, *(f"  {passage}" for passage in self.left_out)]

    def data(self) -> dict[str, object]:
        """Return the report for `--format json`."""
        suggestions = []
        for draft, result in self.added:
            suggestion = {
                "id": None if self.dry_run else result.id,
                "path": None if self.dry_run else result.path,
                "type": draft.type,
                "confidence": draft.confidence,
                "risk": draft.risk,
                "project": draft.origin_project,
                "source": draft.source,
                "session": draft.session,
                "said": draft.said,
                "text": draft.text,
                "quarantined": result.outcome == "quarantined",
            }
            suggestions.append(suggestion)
        return {"dry_run": self.dry_run, "suggestions": suggestions, "counts": self.stats}

    def text(self) -> str:
        """Return the report for a person to read."""
        lines = [_describe_suggestion(draft, result) for draft, result in self.added]
        lines += self.left_out_lines()
        if lines:
            lines.append("")
        for name, count in self.stats.items():
            if count or name == "read":
                lines.append(f"{_COUNT_LABELS[name]}: {count:,}")

        suggestions = plural(len(self.added), "suggestion")
        if self.dry_run and self.counts["tokens"]:
            lines.append("Nothing was sent or written.")
        elif not self.added:
            lines.append("Nothing new to propose.")
        elif self.dry_run:
            lines.append(f"Would propose {suggestions}; nothing was written.")
        else:
            lines.append(f"Proposed {suggestions}. Next: `fedmem review`.")
        return "\n".join(lines)


def _describe_suggestion(draft: Draft, result: Proposed) -> str:
    labels = [draft.origin_project or "no project", draft.source]
    if result.outcome == "quarantined":
        labels.append("quarantined")
    return f"{draft.type} ({', '.join(labels)}): {_shortened(draft.text, _MAX_SHOWN_CHARACTERS)}"


def _place_of_problem(text: str, path: str) -> str:
    """Return a Markdown file's path with the line of a passage's first secret or hidden text, or else only the path."""
    spans = sorted([*find_secrets(text), *find_hidden(text)])
    if not spans or not path.endswith(".md"):
        return path
    problem = text[spans[0].start : spans[0].end].partition("\n")[0]
    with suppress(OSError, ValueError):  # The file has changed since it was read.
        whole = lenient_text(Path(path).read_bytes())
        return f"{path}:{line_at(whole, whole.index(problem))}"
    return path


def _shortened(text: str, length: int) -> str:
    text = one_line(text)
    if len(text) > length:
        return text[: length - 1] + "…"
    return text
