"""A person's changes to a suggestion. The file that an agent wrote is never changed."""

from collections.abc import Sequence
from pathlib import Path

from fedmem.errors import FedmemError
from fedmem.inbox.files import is_archived
from fedmem.markdown.text import lenient_text
from fedmem.scan.sanitize import require_safe
from fedmem.scan.secrets import redact
from fedmem.vault.note import field_key
from fedmem.vault.plan import write_atomically
from fedmem.vault.suggestion_parser import completed, normalise, parse_file
from fedmem.vault.suggestions import OWNERS, UNCLASSIFIED, Fields, Suggestion, path_for, render, trimmed
from fedmem.vault.vault import Vault

EDITABLE = (
    *UNCLASSIFIED,
    *OWNERS,
    *("title", "domain", "destination", "supersedes", "tags", "sensitivity", "tool", "symptom", "fix"),
)


def editable_text(suggestion: Suggestion) -> str:
    fields = {name: getattr(suggestion, name) for name in UNCLASSIFIED}
    fields |= {name: suggestion.fields.get(name) for name in EDITABLE if name not in fields}
    return render({"id": suggestion.id, **fields}, suggestion.text).decode()


def from_text(suggestion: Suggestion, text: str) -> Suggestion:
    """The suggestion as an `editable_text` now has it. If the frontmatter was deleted, only the text changes."""
    text = lenient_text(text.encode())
    require_safe(text)
    if not text.lstrip().startswith("---"):
        return with_changes(suggestion, text, ())
    read = parse_file(path_for(suggestion.id), text)
    if [each.id for each in read] != [suggestion.id]:
        raise FedmemError("the edited frontmatter is not closed, or has lost its `id`", "Edit it again.")
    return _changed(suggestion, dict.fromkeys(EDITABLE) | read[0].fields, read[0].text, read[0].faults)


def with_changes(suggestion: Suggestion, text: str | None, settings: Sequence[str]) -> Suggestion:
    """`settings` are FIELD=VALUE. An empty value removes the field."""
    pairs = [(field_key(name), value) for name, _, value in (each.partition("=") for each in settings)]
    if not all("=" in each for each in settings) or any(name not in EDITABLE for name, _ in pairs):
        raise FedmemError("--set takes FIELD=VALUE", f"The fields are {', '.join(EDITABLE)}.")
    fields, faults = normalise(pairs)
    new_text = suggestion.text if text is None else trimmed(text)
    return _changed(suggestion, dict.fromkeys(name for name, _ in pairs) | fields, new_text, faults)


def keep_draft(vault: Vault, suggestion: Suggestion, text: str) -> None:
    """An edit outlives a sitting that ends without a verdict, even if it is not yet valid."""
    write_atomically(_draft_file(vault, suggestion), redact(text).encode())


def forget_drafts(vault: Vault) -> None:
    """Those of the suggestions that were decided."""
    for file in (vault.state_dir / "drafts").glob("*.md"):
        if is_archived(vault, file.stem.rpartition("-")[0]):
            file.unlink()


def draft_of(vault: Vault, suggestion: Suggestion) -> str | None:
    file = _draft_file(vault, suggestion)
    return file.read_text("utf-8") if file.is_file() else None


def _draft_file(vault: Vault, suggestion: Suggestion) -> Path:
    return vault.state_dir / "drafts" / f"{suggestion.id}-{suggestion.key}.md"


def _changed(suggestion: Suggestion, changes: Fields, text: str, faults: Sequence[str]) -> Suggestion:
    if faults:
        raise FedmemError(f"the edit is not valid: {faults[0]}", "Edit it again.")
    fields = suggestion.fields | {name: value for name, value in changes.items() if name in EDITABLE}
    kept = {name: value for name, value in fields.items() if value and name != "fault"}
    return completed(suggestion._replace(fields=kept, text=text, faults=()))
