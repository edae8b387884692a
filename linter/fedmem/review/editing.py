"""A person's edits to a suggestion, and the drafts that keep them. The file that an agent wrote is never changed."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from fedmem.errors import FedmemError
from fedmem.inbox.files import is_archived
from fedmem.markdown.text import lenient_text
from fedmem.scan.sanitize import require_safe
from fedmem.scan.secrets import redact
from fedmem.vault.note import field_key
from fedmem.vault.plan import write_atomically
from fedmem.vault.suggestion_parser import normalise, parse_file, with_implied_problems
from fedmem.vault.suggestions import OWNERS, UNCLASSIFIED, Fields, Suggestion, path_for, render, trimmed
from fedmem.vault.vault import Vault

_EDITABLE_FIELDS = (
    *UNCLASSIFIED,
    *OWNERS,
    "title",
    "domain",
    "destination",
    "supersedes",
    "tags",
    "sensitivity",
    "tool",
    "symptom",
    "fix",
)
_DRAFTS_FOLDER = "drafts"
_CONSOLIDATED = "-consolidated.md"


def editable_text(suggestion: Suggestion) -> str:
    """Return a suggestion as a file to open in an editor, with only the fields that a person may change."""
    fields: Fields = {
        "id": suggestion.id,
        "type": suggestion.type,
        "confidence": suggestion.confidence,
        "risk": suggestion.risk,
    }
    for name in _EDITABLE_FIELDS:
        fields.setdefault(name, suggestion.fields.get(name))
    return render(fields, suggestion.text).decode()


def from_text(suggestion: Suggestion, text: str) -> Suggestion:
    """Return the suggestion as an edited `editable_text` has it. Without frontmatter, only its text changes."""
    text = lenient_text(text.encode())
    require_safe(text)
    if not text.lstrip().startswith("---"):
        return with_changes(suggestion, text, ())
    parsed = parse_file(path_for(suggestion.id), text)
    if len(parsed) != 1 or parsed[0].id != suggestion.id:
        raise FedmemError("the edited frontmatter is not closed, or has lost its `id`", "Edit it again.")
    edited = parsed[0]
    changes = {name: edited.fields.get(name) for name in _EDITABLE_FIELDS}
    return _apply_changes(suggestion, changes, edited.text, edited.problems)


def with_changes(suggestion: Suggestion, text: str | None, settings: Sequence[str]) -> Suggestion:
    """Return the suggestion with a new text, if one is given, and with each FIELD=VALUE. An empty value removes it."""
    pairs = [_parse_setting(setting) for setting in settings]
    fields, problems = normalise(pairs)
    changes = {name: None for name, _ in pairs} | fields
    new_text = suggestion.text if text is None else trimmed(text)
    return _apply_changes(suggestion, changes, new_text, problems)


def with_saved_changes(
    vault: Vault, suggestion: Suggestion, text: str | None, settings: Sequence[str]
) -> Suggestion | None:
    """Apply changes on top of a suggestion's draft, and save them as its draft. Return None if it has neither."""
    if text is not None and not text.strip():  # As a draft, it would block every later approval.
        raise FedmemError("the new text is empty", "Give the text to write instead.")
    draft = read_draft(vault, suggestion)
    if text is None and not settings:
        return from_text(suggestion, draft) if draft else None

    edited = suggestion
    if draft:
        with suppress(FedmemError):  # The new changes replace a draft that is not valid.
            edited = from_text(suggestion, draft)
    if text is not None:
        edited = with_changes(edited, text, ())
        save_draft(vault, suggestion, editable_text(edited))  # The text is kept even if a setting is not valid.
    edited = with_changes(edited, None, settings)
    save_draft(vault, suggestion, editable_text(edited))
    return edited


def _parse_setting(setting: str) -> tuple[str, str]:
    name, equals_sign, value = setting.partition("=")
    name = field_key(name)
    if not equals_sign or name not in _EDITABLE_FIELDS:
        raise FedmemError("--set takes FIELD=VALUE", f"The fields are {', '.join(_EDITABLE_FIELDS)}.")
    return name, value


def _apply_changes(suggestion: Suggestion, changes: Fields, text: str, problems: Sequence[str]) -> Suggestion:
    if problems:
        raise FedmemError(f"the edit is not valid: {problems[0]}", "Edit it again.")
    fields = dict(suggestion.fields)
    fields.pop("fault", None)  # A person has now looked at it.
    for name, value in changes.items():
        if name in _EDITABLE_FIELDS:
            fields[name] = value
    fields = {name: value for name, value in fields.items() if value}
    return with_implied_problems(suggestion._replace(fields=fields, text=text, problems=()))


def save_draft(vault: Vault, suggestion: Suggestion, text: str) -> None:
    """Save an edit, valid or not, so that it outlives a review that ends without a verdict on it."""
    write_atomically(_draft_file(vault, suggestion), redact(text).encode())


def read_draft(vault: Vault, suggestion: Suggestion) -> str | None:
    file = _draft_file(vault, suggestion)
    return lenient_text(file.read_bytes()) if file.is_file() else None


def save_consolidation(vault: Vault, suggestion: Suggestion, text: str) -> None:
    """Save a core memory file as a person shortened it, so that they can copy from it if the approval is refused."""
    write_atomically(vault.state_dir / _DRAFTS_FOLDER / f"{suggestion.id}{_CONSOLIDATED}", redact(text).encode())


@contextmanager
def keeping_drafts(vault: Vault, notify: Callable[[str], None]) -> Iterator[None]:
    """Wrap a review. However it ends, say how to get back each of its edits that no verdict has used."""
    folder = vault.state_dir / _DRAFTS_FOLDER
    earlier = {file: file.stat() for file in folder.glob("*.md")}
    try:
        yield
        # This is skipped after an error, since a verdict that is not committed may still be undone.
        for file in folder.glob("*.md"):
            if is_archived(vault, _id_of(file)):
                file.unlink()
    finally:
        for file in sorted(folder.glob("*.md")):
            if file not in earlier or _was_rewritten(file, earlier[file]):
                notify(_how_to_get_back(file))


def _was_rewritten(file: Path, earlier: os.stat_result) -> bool:
    now = file.stat()
    return now.st_mtime_ns != earlier.st_mtime_ns or now.st_ino != earlier.st_ino


def _how_to_get_back(draft: Path) -> str:
    if draft.name.endswith(_CONSOLIDATED):
        return f"fedmem: the file as you shortened it is kept in {draft}."
    suggestion_id = _id_of(draft)
    return (
        f"fedmem: your edit of {suggestion_id} is kept in {draft}. `fedmem review` shows it again, and "
        f"`fedmem review --approve {suggestion_id}` uses it. Delete that file to discard it."
    )


def _id_of(draft: Path) -> str:
    return draft.stem.rpartition("-")[0]


def _draft_file(vault: Vault, suggestion: Suggestion) -> Path:
    return vault.state_dir / _DRAFTS_FOLDER / f"{suggestion.id}-{suggestion.key}.md"
