"""How far a note can be trusted: what its `status` means, and when it has gone stale."""

from datetime import date

from fedmem.markdown.dates import date_or_none
from fedmem.vault import layout, record_paths
from fedmem.vault.note import Header, flatten, has_fedmem_fields
from fedmem.vault.record_labels import RELATION_FIELDS
from fedmem.vault.record_references import Relation, phrases_in, relations_in
from fedmem.vault.status_words import SERVED, TRUST_BY_STATUS, Trust, level_of

__all__ = ["SERVED", "TRUST_BY_STATUS", "Trust"]  # Their other users import them from here.

# Some projects move a record to a subfolder instead of changing its status.
_TRUST_BY_SUBFOLDER: dict[str, Trust] = {
    "superseded": "superseded",
    "deprecated": "superseded",
    "obsolete": "superseded",
    "rejected": "wrong",
    "withdrawn": "wrong",
    "archive": "archived",
    "archived": "archived",
    "proposed": "pending",
    "drafts": "pending",
}


def stated_trust(header: Header) -> Trust | None:
    """Return the level that the `status` field states, or None if fedmem does not know its words.

    In a list, any other level beats approved.
    """
    if "status" not in header.fields:
        return None
    is_decision = layout.kind_of(header.path) == "decision"
    levels = [level_of(str(status), is_decision=is_decision) for status in flatten(header.fields["status"])]
    for level in levels:
        if level is not None and level != "approved":
            return level
    return levels[0] if levels else None


def relations(header: Header) -> list[Relation]:
    """Return what a note says that it replaces or is replaced by, in the fields for that and in its status."""
    phrases = []
    for field in RELATION_FIELDS:
        phrases += [(field, str(value)) for value in flatten(header.fields.get(field))]
    for status in flatten(header.fields.get("status")):
        if " " in str(status):
            phrases += phrases_in(str(status))
    return [relation for field, value in phrases for relation in relations_in(field, value)]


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
    if record_paths.is_record_template(path):
        return "pending"
    if level is not None and level not in SERVED:
        return level
    if "superseded_by" in header.fields and any(relation.field == "superseded_by" for relation in relations(header)):
        return "superseded"
    if layout.kind_of(path) == "decision":
        return _trust_of_decision(header, level)
    return level or "approved"


def _trust_of_decision(header: Header, stated: Trust | None) -> Trust:
    by_folder = _TRUST_BY_SUBFOLDER.get(header.path.lower().rpartition("/")[0].rpartition("/")[2])
    if by_folder and not has_fedmem_fields(header) and not (stated and by_folder == "pending"):
        return by_folder
    if stated:
        return stated
    return "pending" if has_unclear_status(header) else "approved"


def has_unclear_status(header: Header) -> bool:
    """Return whether a decision is withheld because its status is an unknown word, or is missing where one is needed.

    MADR and other forms make the status optional. So a numbered record with none is in force, as is one in a folder
    that was brought in from elsewhere. Any other file in the vault's own folders of decisions may be unfinished.
    """
    if header.items("status"):
        return stated_trust(header) is None
    if has_fedmem_fields(header):
        return True
    return not record_paths.is_numbered(header.path) and layout.in_decisions_folder(header.path)


def can_age(path: str) -> bool:
    """Return whether a file can go stale. Decisions, tool patterns, READMEs, indexes and global notes cannot."""
    if layout.kind_of(path) in ("file", "decision") or path.startswith(layout.GLOBAL):
        return False
    path = path.lower()
    if path.endswith(("/readme.md", "/index.md")):
        return False
    return "decisions/" not in path and "/tool-patterns/" not in path


def stated_date(header: Header) -> date | None:
    """Return the date that a note gives itself: in `date`, in `created`, or at the start of its file's name."""
    start_of_name = layout.stem(header.path)[: len("YYYY-MM-DD")]
    in_name = start_of_name if start_of_name[:4].isdecimal() and start_of_name.count("-") == 2 else None
    return date_or_none(header.get("date")) or date_or_none(header.get("created")) or date_or_none(in_name)


def stale_since(header: Header, changed: date, today: date, max_age_days: int) -> date | None:
    """Return the day a stale note was last changed or reviewed, or None if the note is not stale.

    `changed` is the day of its last change. A later `review_date` makes it as fresh as a change would.
    """
    if not can_age(header.path):
        return None
    reviewed = date_or_none(header.get("review_date"))
    last_checked = max(changed, reviewed or changed)
    return last_checked if is_too_old(last_checked, today, max_age_days) else None


def is_too_old(day: date, today: date, max_age_days: int) -> bool:
    return (today - day).days > max_age_days
