"""What is left of each file when a client is taken out. The working tree and history are cleaned by the same rules."""

import codecs
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import tomlkit
import yaml
from tomlkit.exceptions import TOMLKitError

from fedmem.inbox.files import parse_bytes
from fedmem.lifecycle.client import Client
from fedmem.lifecycle.files import EditableText, entries_in, holds_suggestions, is_log
from fedmem.markdown.entries import lines_of_entries
from fedmem.markdown.text import as_utf8, lenient_text
from fedmem.scaffold import answers
from fedmem.vault import layout, logs
from fedmem.vault.mentions import is_withheld_by_entry
from fedmem.vault.note import Header, Note


class Removal:
    """Takes one client out of files. Give `learn` the files first, since some refer to others only by id."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.suggestion_ids: set[str] = set()
        self._own_paths: set[str] = set()
        self._own_packs: set[str] = set()

    def learn(self, files: Iterable[tuple[str, bytes]]) -> None:
        """Note which notes and suggestions are the client's, counting those that were approved into its notes."""
        events = []
        for path, data in files:
            if is_log(path):
                events += logs.parse_events(lenient_text(data))
            elif holds_suggestions(path) or path == layout.DROP_BOX:
                for suggestion in parse_bytes(path, data):
                    if self._is_own_suggestion(suggestion.fields, suggestion.text):
                        self.suggestion_ids.add(suggestion.id)
            elif self._is_own_note(path, data):
                self._own_paths.add(path)
                if layout.kind_of(path) == "pack":
                    self._own_packs.add(layout.stem(path))
        for event in events:
            if "id" in event.fields and self._is_own_path(event.fields.get("to", "")):
                self.suggestion_ids.add(event.fields["id"])

    def remainder(self, path: str, data: bytes) -> bytes | None:
        """Return a file without what is the client's, or None if the whole file is."""
        if self.client.owns_path(path):
            return None
        if is_log(path):
            kept = self._without_events(data)
            return None if kept != data and layout.in_inbox(path) and not kept.strip() else kept
        if path == layout.DROP_BOX:
            return self.without_entries(path, data)
        if holds_suggestions(path):
            return self._suggestion_remainder(path, data)
        if path == layout.CONFIG:
            return self._without_settings(data)
        if path == answers.RECORD:
            return self._without_answers(data)
        if path == layout.BASELINE:
            rows = data.splitlines(keepends=True)
            return b"".join(row for row in rows if not self._is_own_path(unquote(row.partition(b" ")[0])))
        if self._is_own_note(path, data):
            return None
        if is_withheld_by_entry(path) or path == layout.PACK_STATUS:
            return self._without_lines_that_name(data)
        return data

    def without_entries(self, path: str, data: bytes, *, keep_size: bool = False) -> bytes:
        """Return a drop box without the client's entries. With `keep_size`, spaces stand where they were."""
        text = EditableText(as_utf8(data))
        has_changed = False
        for entry, lines in entries_in(path, data):
            if not self._is_own_suggestion(entry.fields, entry.written):
                continue
            has_changed = True
            for index in lines:
                if keep_size:
                    text.lines[index] = " " * len(text.lines[index].encode(errors="surrogateescape"))
                else:
                    text.remove(index)
        return text.to_bytes() if has_changed else data

    def _is_own_note(self, path: str, data: bytes) -> bool:
        return layout.is_note(path) and self.client.owns(Note(path, lenient_text(data)))

    def _is_own_path(self, path: str) -> bool:
        return path in self._own_paths or self.client.owns_path(path)

    def _is_own_suggestion(self, fields: Mapping[str, Any], text: str) -> bool:
        """Return whether a suggestion is for or from the client's work, or has no client and names this one."""
        projects = [fields.get("project") or fields.get("origin_project")]
        header = Header(f"{layout.INBOX}/entry.md", {"client": fields.get("client"), "project": projects}, {}, True)
        if self.client.scope_index.ownership_of(header).clients:
            return self.client.owns(header)
        return self.client.is_named("", text)

    def _suggestion_remainder(self, path: str, data: bytes) -> bytes | None:
        suggestions = parse_bytes(path, data)
        if layout.stem(path) in self.suggestion_ids:
            return None
        if len(suggestions) > 1:
            kept = self.without_entries(path, data)
            return kept if kept.strip() else None
        (only,) = suggestions
        is_own = self._is_own_suggestion(only.fields, f"{layout.stem(path)}\n{lenient_text(data)}")
        return None if is_own else data

    def _without_events(self, data: bytes) -> bytes:
        text = EditableText(data)
        for index, line in enumerate(text.lines):
            if self.client.is_named("", line) or any(map(self._is_own_event, logs.parse_events(line))):
                text.remove(index)
        return text.to_bytes()

    def _is_own_event(self, event: logs.Event) -> bool:
        if event.fields.get("id") in self.suggestion_ids or event.fields.get("pack") in self._own_packs:
            return True
        return any(
            self.client.is_called(name, value) or self._is_own_path(value) for name, value in event.fields.items()
        )

    def _without_lines_that_name(self, data: bytes) -> bytes:
        """Remove the entries that name the client, which other clients were never served."""
        text = EditableText(data)
        mentions = self.client.mentions("", "\n".join(text.lines))
        naming = {mention.line - 1 for mention in mentions if mention.is_certain}
        for index, line in enumerate(text.lines):
            if any(path.removesuffix(".md") in line for path in self._own_paths):
                naming.add(index)
        for index in lines_of_entries(text.lines, naming):
            text.remove(index)
        return text.to_bytes()

    def _without_settings(self, data: bytes) -> bytes:
        try:
            bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
            settings: Any = tomlkit.parse(data.removeprefix(bom).decode())
            places = settings.get("scope", {}).get("places", {})
            for glob, owner in list(places.items()):
                kind, _, name = owner.partition(":")
                if self.client.is_called(kind, name):
                    del places[glob]
            tools = settings.get("mcp", {}).get("clients", {})
            for name in [name for name in tools if self.client.is_called("client", name)]:
                del tools[name]
            lint = settings.get("lint", {})
            for glob in [glob for glob in lint.get("exclude", ()) if self.client.owns_path(f"{glob}/")]:
                lint["exclude"].remove(glob)
            for glob in [glob for glob in lint.get("schemas", ()) if self.client.owns_path(f"{glob}/")]:
                del lint["schemas"][glob]
        except (TOMLKitError, UnicodeDecodeError, AttributeError, TypeError):  # An old version may be broken.
            return data
        return bom + tomlkit.dumps(settings).encode()

    def _without_answers(self, data: bytes) -> bytes:
        with suppress(yaml.YAMLError, KeyError, TypeError, AttributeError):  # It may be another template's record.
            record = answers.parse_record(data)
            for kind in ("client", "project"):
                names = [name.strip() for name in record[f"{kind}s"].split(",")]
                if any(self.client.is_called(kind, name) for name in names):
                    record[f"{kind}s"] = ", ".join(name for name in names if not self.client.is_called(kind, name))
                seeded = record["seeded"][f"{kind}s"]
                seeded[:] = [name for name in seeded if not self.client.is_called(kind, name)]
            if record != answers.parse_record(data):
                return answers.with_answers(data, record)
        return data
