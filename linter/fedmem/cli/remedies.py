"""Which flag or key makes the change that a refusal asks for, in each command that writes memory."""

from collections.abc import Mapping

from fedmem.errors import ChangeKind, FedmemError, NeedsChange

Hints = Mapping[ChangeKind, str]

REVIEW_FLAGS: Hints = {
    "destination": "Use --to PATH.",
    "owner": "Use --to PATH, or --set project=NAME --set origin_project=NAME.",
    "size": "For a destination, use --to PATH.",
    "supersedes": "Use --supersedes NOTE, or --set supersedes=NOTE.",
    "text": "Use --text TEXT, or --reject it.",
    "tool": "Use --set tool=NAME.",
}
REVIEW_KEYS: Hints = {
    "destination": "Press m.",
    "owner": "Press m, or press e and delete its `project` and `origin_project` lines.",
    "size": "Press c to shorten it, or m for a destination.",
    "supersedes": "Press e to edit its `supersedes`, or r to reject it.",
    "text": "Press e to edit it, or r to reject it.",
    "tool": "Press e, and add a `tool` line.",
}
REMEMBER_FLAGS: Hints = {
    "destination": "Use --to PATH.",
    "owner": "Use --to PATH, --project NAME or --client NAME.",
    "size": "For a destination, use --to PATH.",
    "supersedes": "Use --supersedes NOTE.",
}


def with_hint(error: FedmemError, hints: Hints) -> FedmemError:
    """Return an error whose remedy ends in the hint for its kind. An error that has no hint is returned as it is."""
    if isinstance(error, NeedsChange) and error.kind in hints:
        return NeedsChange(error.kind, error.message, f"{error.remedy} {hints[error.kind]}")
    return error
