"""How far a note can be trusted: what its `status` means, and when it has gone stale."""

from datetime import date
from typing import Literal

from fedmem.markdown.dates import date_or_none
from fedmem.markdown.text import fold
from fedmem.vault import layout
from fedmem.vault.note import Header

Trust = Literal["approved", "unverified", "pending", "superseded", "wrong", "quarantined", "archived", "unreadable"]

# Only notes with one of these levels are given to agents.
SERVED: frozenset[Trust] = frozenset({"approved", "unverified"})

# The words, in English and Portuguese, that a `status` field may use for each level.
_STATUS_WORDS: dict[Trust, str] = {
    "approved": "approved curated active accepted published aprovado aprovada aceito aceita ativo ativa publicado",
    "unverified": "unverified",
    "pending": "pending proposed pendente proposto proposta",
    "superseded": "superseded superceded deprecated substituído substituída substituido substituida obsoleto obsoleta",
    "wrong": "wrong rejected errado rejeitado rejeitada",
    "quarantined": "quarantined",
    "archived": "archived arquivado arquivada",
}


def _levels_by_word() -> dict[str, Trust]:
    levels: dict[str, Trust] = {}
    for level, words in _STATUS_WORDS.items():
        for word in words.split():
            levels[word] = level
    return levels


TRUST_BY_STATUS = _levels_by_word()


def stated_trust(header: Header) -> Trust | None:
    """Return the level that the `status` field states, or None if fedmem does not know the word.

    Only the first word counts, so `Superseded by ADR-7` means superseded. In a list, any other level beats approved.
    """
    levels = [TRUST_BY_STATUS.get(_first_word(status)) for status in header.items("status")]
    for level in levels:
        if level is not None and level != "approved":
            return level
    return levels[0] if levels else None


def _first_word(status: str) -> str:
    word = fold(status).split()[0]
    return word.strip("*_`.,:;\"'[]()")


def trust(header: Header) -> Trust:
    """Return a note's level, going by its own status and folder.

    A decision can also be superseded by another one. `Decisions.trust_of` takes that into account.
    """
    if not header.parsed_ok:
        return "unreadable"
    path = header.path
    level = stated_trust(header)
    if layout.in_inbox(path) or path.startswith(f"{layout.SKILLS}/proposed/"):
        return "quarantined" if level == "quarantined" else "pending"
    if path.startswith(f"{layout.ARCHIVE}/"):
        return "archived"
    if path.startswith(f"{layout.SKILLS}/deprecated/"):
        return "superseded"
    if level is not None:
        return level
    return "pending" if layout.kind_of(path) == "decision" else "approved"


def stated_date(header: Header) -> date | None:
    """Return the date that a note gives itself: in `date`, in `created`, or at the start of its file's name."""
    start_of_name = layout.stem(header.path)[: len("YYYY-MM-DD")]
    in_name = start_of_name if start_of_name[:4].isdecimal() and start_of_name.count("-") == 2 else None
    return date_or_none(header.get("date")) or date_or_none(header.get("created")) or date_or_none(in_name)


def can_age(path: str) -> bool:
    """Return whether a file can go stale. Decisions, tool patterns, READMEs, indexes and global notes cannot."""
    path = path.lower()
    if not layout.is_note(path) or path.startswith(layout.GLOBAL):
        return False
    if path.endswith(("/readme.md", "/index.md")):
        return False
    return "decisions/" not in path and "/tool-patterns/" not in path


def stale_since(header: Header, changed: date, today: date, max_age_days: int) -> date | None:
    """Return the day a stale note was last changed or reviewed, or None if the note is not stale.

    `changed` is the day of its last change. A later `review_date` makes it as fresh as a change would.
    """
    if not can_age(header.path):
        return None
    reviewed = date_or_none(header.get("review_date"))
    last_checked = max(changed, reviewed or changed)
    if (today - last_checked).days > max_age_days:
        return last_checked
    return None
