"""A person's edits to a suggestion, and the drafts that keep them. The file that an agent wrote is never changed."""

from collections.abc import Sequence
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
    return file.read_text("utf-8") if file.is_file() else None


def delete_decided_drafts(vault: Vault) -> None:
    """Delete the drafts of the suggestions that have been archived."""
    for file in (vault.state_dir / _DRAFTS_FOLDER).glob("*.md"):
        suggestion_id = file.stem.rpartition("-")[0]
        if is_archived(vault, suggestion_id):
            file.unlink()


def _draft_file(vault: Vault, suggestion: Suggestion) -> Path:
    return vault.state_dir / _DRAFTS_FOLDER / f"{suggestion.id}-{suggestion.key}.md"
