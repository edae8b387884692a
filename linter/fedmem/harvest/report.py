"""What a harvest did, as data and as text."""

from collections import Counter
from typing import NamedTuple

from fedmem.clients.transcripts.model import Skipped
from fedmem.guards.display import clean
from fedmem.inbox.propose import Draft, Proposed

_COUNTS = {
    "read": "Conversations read",
    "turns": "Turns in them",
    "unchanged": "Conversations unchanged since the last harvest",
    "waiting": "Conversations that wait, written in the last five minutes",
    "memories": "Entries of agents' own memory",
    "repeated": "Left out as proposed before",
    "unsafe": "Left out for a secret, hidden text or length",
    "invalid": "Answers of the judge that were not valid",
    "cut_off": "Records skipped as cut off",
    "unknown": "Records skipped as unknown",
    "too_large": "Records skipped as too large",
    "unreadable": "Files that could not be read",
}
_SHOWN_CHARACTERS = 160


class Report(NamedTuple):
    dry_run: bool
    added: list[tuple[Draft, Proposed]]
    counts: Counter[str]
    skipped: Skipped
    faults: list[str]

    @property
    def figures(self) -> dict[str, int]:
        found = dict((*self.counts.items(), *self.skipped.items()))
        return {name: found.get(name, 0) for name in _COUNTS}

    def data(self) -> dict[str, object]:
        fields = ("type", "confidence", "risk", "project", "source", "said")
        suggestions = [
            {name: None if self.dry_run else getattr(result, name) for name in ("id", "path")}
            | {name: getattr(draft, name) for name in fields}
            | {"text": clean(draft.text), "quarantined": result.outcome == "quarantined"}
            for draft, result in self.added
        ]
        return {"dry_run": self.dry_run, "suggestions": suggestions, "counts": self.figures}

    def text(self) -> str:
        rows = [_row(draft, result) for draft, result in self.added]
        rows += [""] if rows else []
        rows += [f"{_COUNTS[name]}: {count:,}" for name, count in self.figures.items() if count or name == "read"]
        if not self.added:
            return "\n".join([*rows, "Nothing new to propose."])
        count = f"{len(self.added):,} suggestion{'s' if len(self.added) > 1 else ''}"
        last = (
            f"Would propose {count}; nothing was written."
            if self.dry_run
            else f"Proposed {count}. Next: `fedmem review`."
        )
        return "\n".join([*rows, last])


def _row(draft: Draft, result: Proposed) -> str:
    text = " ".join(clean(draft.text).split())
    shown = text if len(text) <= _SHOWN_CHARACTERS else text[: _SHOWN_CHARACTERS - 1] + "…"
    held = ", quarantined" if result.outcome == "quarantined" else ""
    return f"{draft.type} ({clean(draft.project or 'no project')}, {draft.source}{held}): {shown}"
