"""A suggestion: its fields, its text, the file that holds them, and when that file arrived."""

import hashlib
import re
import time
import unicodedata
from collections.abc import Mapping
from typing import Any, NamedTuple

from fedmem.git.commits import made_here
from fedmem.git.history import DatedCommit, last_committed
from fedmem.markdown.dates import date_or_none
from fedmem.markdown.edits import render_fields
from fedmem.markdown.text import title_from
from fedmem.vault import layout
from fedmem.vault.schemas import schema
from fedmem.vault.vault import Vault

MAX_CHARACTERS = 64_000
DAY = 24 * 60 * 60  # seconds

# The defaults for a suggestion that does not classify itself. With these it is never promoted automatically.
UNCLASSIFIED = {"type": "fact", "confidence": "hypothesis", "risk": "medium"}
LISTS = ("supersedes", "tags")
OWNERS = ("project", "client", "origin_project")
PROVENANCE = ("persona", "runtime", "model", "machine", "source_hash")

Fields = dict[str, Any]  # each value is a text, or a list of texts for the fields in LISTS

_DATE_FIELDS = ("date", "said", "created")
_TEXT_MARKER = "<!-- text -->\n"  # written before a text that could be mistaken for more frontmatter
_CONTROL_CHARACTER = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]"
_ESCAPED_CHARACTER = r"<U\+(00[0189][0-9A-F]|007F|202[89]|003C)>"


class Suggestion(NamedTuple):
    id: str
    path: str  # the drop box, until a review gives the entry a file of its own
    fields: Fields
    text: str
    problems: tuple[str, ...] = ()  # what could not be read; such a suggestion is never promoted automatically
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
        return self._choice("type")

    @property
    def confidence(self) -> str:
        """What was picked out of a conversation is never verified, whatever its file says."""
        confidence = self._choice("confidence")
        if confidence == "verified" and self.flag("captured"):
            return UNCLASSIFIED["confidence"]
        return confidence

    @property
    def risk(self) -> str:
        return self._choice("risk")

    @property
    def source(self) -> str:
        return self.get("source") or "unknown"

    @property
    def project(self) -> str | None:
        """Return the project that it is for, or else the one that it came from."""
        return self.get("project") or self.get("origin_project")

    @property
    def owner(self) -> str:
        """Return its project, or else its client, or else an empty string."""
        return self.project or self.get("client") or ""

    @property
    def exact_text(self) -> str:
        """Return the text with the control characters that it was proposed with."""
        if not self.flag("escaped"):
            return self.text
        return re.sub(_ESCAPED_CHARACTER, lambda match: chr(int(match[1], 16)), self.text)

    @property
    def title(self) -> str:
        """Return the `title` field or else the first line of the text, shortened to whole words if it is long."""
        stated = " ".join((self.get("title") or "").split())
        return title_from(stated) or title_from(self.text)

    @property
    def key(self) -> str:
        """Return a hash that is equal for two suggestions that say the same thing for the same project or client."""
        owner = f"project {self.project}" if self.project else f"client {self.get('client') or ''}"
        parts = [layout.name_key(owner), wording(self.text)]
        for field in ("tool", "symptom", "fix"):
            parts.append(wording(self.get(field) or ""))
        return short_hash(*parts)

    def _choice(self, field: str) -> str:
        value = self.get(field)
        return value if value in choices(field) else UNCLASSIFIED[field]


def choices(field: str) -> list[str]:
    """Return the allowed values of `type`, `confidence` or `risk`."""
    values: list[str] = schema("suggestion")["properties"][field]["enum"]
    return values


def wording(text: str) -> str:
    """Return the form in which two texts are compared, ignoring case, spacing and a final full stop."""
    words = unicodedata.normalize("NFC", text).casefold().split()
    return " ".join(words).rstrip(".!。")


def without_bullet(text: str) -> str:
    """Remove the bullet from a text that was copied from a list. A text that is a list of several items keeps them."""
    one_item = re.fullmatch(r"[-*+] +(\S.*(?:\n[ \t].*)*)", text)
    return one_item[1] if one_item else text


def short_hash(*parts: str) -> str:
    data = "\0".join(parts).encode(errors="replace")
    return hashlib.sha256(data).hexdigest()[:12]


def escape_controls(text: str) -> str:
    """Spell out control characters, as `<U+001B>`, so that a file cannot steer the terminal that prints it.

    The `<` of an escape that is already in such a text is escaped too, so that the change can be undone.
    """
    if not re.search(_CONTROL_CHARACTER, text):
        return text
    pattern = f"{_CONTROL_CHARACTER}|(?={_ESCAPED_CHARACTER})<"
    return re.sub(pattern, lambda match: f"<U+{ord(match[0]):04X}>", text)


def trimmed(text: str) -> str:
    """Remove the blank lines around a text. The first line keeps its indent."""
    return re.sub(r"\A(?:[ \t]*\n)+", "", text).rstrip()


def render(fields: Mapping[str, object], text: str) -> bytes:
    """Return a suggestion's file. No reader can mistake its text for more fields.

    Two clones must write the same bytes for the same suggestion, so this output must not change between releases.
    """
    values = dict(fields)
    for name in _DATE_FIELDS:
        day = date_or_none(str(values.get(name, "")))
        if day:
            values[name] = day  # Obsidian recognises a date only without quotes
    if text.lstrip().startswith(("---", _TEXT_MARKER)):
        text = _TEXT_MARKER + text
    return f"---\n{render_fields(values)}---\n{text}\n".encode()


def text_of(body: str) -> str:
    """Return the text that `render` wrote as `body`."""
    return trimmed(body).removeprefix(_TEXT_MARKER)


def path_for(suggestion_id: str) -> str:
    return f"{layout.INBOX}/{suggestion_id}.md"


def archive_path(suggestion_id: str) -> str:
    return f"{layout.ARCHIVED_INBOX}/{suggestion_id}.md"


def is_suggestion_file(path: str) -> bool:
    """Tell whether a path is a text file in the inbox, other than the drop box, the README, a lock or a dot file."""
    return (
        layout.in_inbox(path)
        and path.lower().endswith((".md", ".markdown", ".txt"))
        and path != layout.DROP_BOX
        and path.lower() != f"{layout.INBOX}/readme.md"
        and not path.startswith(f"{layout.LOCKS}/")
        and "/." not in path
    )


def arrival_times(vault: Vault, contents: Mapping[str, str]) -> dict[str, float]:
    """Return when each file got its content: the earlier of its commit, on any machine, and its last change here.

    `contents` maps each path to the id of its content.
    """
    times = {path: changed_on_disk(vault, path) for path in contents}
    for path, commit in _last_commits(vault, contents).items():
        times[path] = min(times[path], commit.time)
    return times


def held_since(vault: Vault, contents: Mapping[str, str]) -> dict[str, float]:
    """Return when this clone got each file's content. Another machine's dates may be wrong, and do not count."""
    times = {path: changed_on_disk(vault, path) for path in contents}
    commits = _last_commits(vault, contents)
    own_commits = made_here(vault.git) if commits else set()
    for path, commit in commits.items():
        if commit.id in own_commits:
            times[path] = min(times[path], commit.time)
    return times


def _last_commits(vault: Vault, contents: Mapping[str, str]) -> dict[str, DatedCommit]:
    """Return the commit that gave each inbox file this content, leaving out the files that have changed since."""
    if not contents or not vault.repository:
        return {}
    committed = vault.commit("HEAD", [layout.INBOX]).ids
    unchanged = [path for path, content in contents.items() if committed.get(path) == content]
    if not unchanged:
        return {}
    commits = last_committed(vault.git, vault.prefix, layout.INBOX)
    return {path: commits[path] for path in unchanged if path in commits}


def changed_on_disk(vault: Vault, path: str) -> float:
    """Return when a file last changed, or the present time if it cannot be read.

    `touch` can set a file's mtime back, but not its ctime. On Windows the ctime is when the file was created.
    """
    try:
        status = (vault.root / path).stat()
    except OSError:
        return time.time()
    return max(status.st_ctime, status.st_mtime)


def days_since(when: float) -> int:
    return max(0, int((time.time() - when) // DAY))
