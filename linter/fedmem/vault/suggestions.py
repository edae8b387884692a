"""A suggestion: its fields, its text, and the file that holds them."""

import hashlib
import json
import re
import time
import unicodedata
from collections.abc import Mapping
from datetime import date
from typing import Any, NamedTuple

from fedmem.git.history import last_committed
from fedmem.markdown.dates import date_or_none
from fedmem.vault import layout
from fedmem.vault.schemas import schema
from fedmem.vault.vault import Vault

MAX_CHARACTERS = 64_000

# What a suggestion is taken for when it does not say. None of these promotes itself.
UNCLASSIFIED = {"type": "fact", "confidence": "hypothesis", "risk": "medium"}
LISTS = ("supersedes", "tags")
OWNERS = ("project", "client", "origin_project")
PROVENANCE = ("persona", "runtime", "model", "machine", "source_hash")

Fields = dict[str, Any]  # text, or for the LISTS a list of texts

_TEXT_FOLLOWS = "<!-- text -->\n"
_CONTROL = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]"
_NAMED = r"<U\+(00[0189][0-9A-F]|007F|202[89]|003C)>"
_BARE = r"(?ai)(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z][\w./-]*(?: [\w./-]+)*"
_DATES = ("date", "said", "created")
_TITLE_CHARACTERS = 72


def choices(field: str) -> list[str]:
    """The values of `type`, `confidence` or `risk`."""
    values: list[str] = schema("suggestion")["properties"][field]["enum"]
    return values


class Suggestion(NamedTuple):
    id: str
    path: str  # the drop box, until review gives the entry a file of its own
    fields: Fields
    text: str
    faults: tuple[str, ...] = ()  # what could not be read; such a suggestion never promotes itself
    content: str = ""  # the id of the file's content

    def get(self, field: str) -> str | None:
        value: str | None = self.fields.get(field)
        return value

    def items(self, field: str) -> list[str]:
        return list(self.fields.get(field, ()))

    def flag(self, field: str) -> bool:
        return str(self.fields.get(field, "")).lower() not in ("", "false", "no")

    @property
    def type(self) -> str:
        return self._class("type")

    @property
    def confidence(self) -> str:
        return self._class("confidence")

    @property
    def risk(self) -> str:
        return self._class("risk")

    @property
    def source(self) -> str:
        return self.get("source") or "unknown"

    @property
    def project(self) -> str | None:
        """The project that it is for, or else the one that it came from."""
        return self.get("project") or self.get("origin_project")

    @property
    def exact_text(self) -> str:
        """The text with the control characters that it was proposed with."""
        if not self.flag("escaped"):
            return self.text
        return re.sub(_NAMED, lambda match: chr(int(match[1], 16)), self.text)

    @property
    def title(self) -> str:
        first = next((row for row in self.text.split("\n") if re.search(r"\w", row)), "")
        title = " ".join((self.get("title") or first).lstrip("# ").split())
        return title if len(title) <= _TITLE_CHARACTERS else title[:_TITLE_CHARACTERS].rsplit(" ", 1)[0] + "…"

    @property
    def key(self) -> str:
        """Equal for two suggestions that say the same thing for the same project or client."""
        owner = f"project {self.project}" if self.project else f"client {self.get('client') or ''}"
        said = [wording(self.text), *(wording(self.get(field) or "") for field in ("tool", "symptom", "fix"))]
        return short_hash(layout.name_key(owner), *said)

    def _class(self, field: str) -> str:
        value = self.get(field)
        return value if value in choices(field) else UNCLASSIFIED[field]


def wording(text: str) -> str:
    """A text without the case, spacing and last full stop that two tellings of it may differ in."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split()).rstrip(".!。")


def short_hash(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:12]


def escape_controls(text: str) -> str:
    """Control characters by name, as `<U+001B>`: a file that held them would steer the terminal that printed it."""
    if not re.search(_CONTROL, text):
        return text
    return re.sub(f"{_CONTROL}|(?={_NAMED})<", lambda match: f"<U+{ord(match[0]):04X}>", text)


def render(fields: Mapping[str, object], text: str) -> bytes:
    """A file of fields and a text that no reader can take for more fields. Empty fields are left out.

    Loading a YAML library would be a fifth of what `fedmem propose` takes, and these values are only flat.
    """
    present = {name: value for name, value in fields.items() if value not in (None, [])}
    head = "".join(f"{name}: {_day(name, value) or _scalar(value)}\n" for name, value in present.items())
    guard = _TEXT_FOLLOWS if text.lstrip().startswith(("---", _TEXT_FOLLOWS)) else ""
    return f"---\n{head}---\n{guard}{text}\n".encode()


def _day(name: str, value: object) -> date | None:
    """Obsidian takes a date for one only without quotes."""
    return date_or_none(str(value)) if name in _DATES else None


def _scalar(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_scalar, value))}]"
    if isinstance(value, str) and re.fullmatch(_BARE, value):
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in quoted)


def text_of(body: str) -> str:
    """The text that `render` wrote as `body`."""
    return trimmed(body).removeprefix(_TEXT_FOLLOWS)


def trimmed(text: str) -> str:
    """Without blank lines around it. The first line keeps its indent."""
    return re.sub(r"\A(?:[ \t]*\n)+", "", text).rstrip()


def path_for(suggestion_id: str) -> str:
    return f"{layout.INBOX}/{suggestion_id}.md"


def archive_path(suggestion_id: str) -> str:
    return f"{layout.ARCHIVED_INBOX}/{suggestion_id}.md"


def is_suggestion_file(path: str) -> bool:
    """Any text file in the inbox that is not one of its fixtures."""
    return (
        layout.in_inbox(path)
        and path.lower().endswith((".md", ".markdown", ".txt"))
        and path != layout.DROP_BOX
        and path.lower() != f"{layout.INBOX}/readme.md"
        and not path.startswith(f"{layout.LOCKS}/")
        and "/." not in path
    )


DAY = 24 * 60 * 60


def arrival_times(vault: Vault, contents: Mapping[str, str]) -> dict[str, float]:
    """For each path and content id, the earlier of its commit and its last change on this disk."""
    committed = vault.commit("HEAD", [layout.INBOX]).ids if vault.repository and contents else {}
    settled = {path for path, content in contents.items() if committed.get(path) == content}
    commits = last_committed(vault.git, vault.prefix, layout.INBOX) if settled else {}
    on_disk = {path: changed_on_disk(vault, path) for path in contents}
    return {path: min(when, commits.get(path, when)) if path in settled else when for path, when in on_disk.items()}


def changed_on_disk(vault: Vault, path: str) -> float:
    """`touch` can set a file's mtime back, but not its ctime. On Windows the ctime is when it was created."""
    try:
        status = (vault.root / path).stat()
    except OSError:
        return time.time()
    return max(status.st_ctime, status.st_mtime)


def days_since(when: float) -> int:
    return max(0, int((time.time() - when) // DAY))
