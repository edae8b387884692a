"""What a renaming changes inside a vault's files."""

from collections.abc import Mapping

from fedmem.inbox.files import parse_bytes
from fedmem.lifecycle import renamed_fields
from fedmem.lifecycle.files import EditableText, content, entries_in, holds_suggestions, is_log
from fedmem.lifecycle.renamed_links import LinkRenamer
from fedmem.lifecycle.renaming import Renaming
from fedmem.markdown.text import as_utf8, decode, lenient_text
from fedmem.scaffold.answers import RECORD
from fedmem.vault import layout, logs
from fedmem.vault.config import Config
from fedmem.vault.layout import name_key
from fedmem.vault.note import Note, set_field
from fedmem.vault.scope import ScopeIndex, is_client_file
from fedmem.vault.snapshot import Snapshot


def renamed_files(snapshot: Snapshot, config: Config, renaming: Renaming) -> dict[str, bytes]:
    """Return the new content of each file that must change, by the path that it has before the move."""
    return _FileRenamer(snapshot, config, renaming).run()


class _FileRenamer:
    def __init__(self, snapshot: Snapshot, config: Config, renaming: Renaming) -> None:
        self._snapshot = snapshot
        self._config = config
        self._renaming = renaming
        self._scope_index = ScopeIndex.from_snapshot(snapshot, config)
        self._links = LinkRenamer(snapshot, self._scope_index.folder_names(renaming.kind), renaming)

    def run(self) -> dict[str, bytes]:
        changed: dict[str, bytes] = {}
        digests: dict[str, str] = {}
        for path in sorted(self._snapshot, key=is_log):  # The logs are last, because they quote digests.
            before = content(self._snapshot, path)
            data = as_utf8(before) if layout.in_inbox(path) else before
            if b"\0" in data or path == layout.BASELINE:
                continue
            after = self._renamed_log(data, digests) if is_log(path) else self._renamed(path, data)
            if after != data and holds_suggestions(path):
                # A digest covers the owner's name, and is what keeps a rejected suggestion from coming back.
                for old, new in zip(parse_bytes(path, data), parse_bytes(path, after), strict=False):
                    digests[old.key] = new.key
                    after = after.replace(old.key.encode(), new.key.encode())
            if after != data:
                changed[path] = after
        self._keep_old_name_as_alias(changed)
        return changed

    def _renamed(self, path: str, data: bytes) -> bytes:
        text = EditableText(data)
        if path == layout.CONFIG:
            settings = renamed_fields.renamed_settings(decode(data), self._config, self._renaming)
            text.lines = settings.split("\n")
        elif path == RECORD:
            renamed_fields.rename_in_yaml(text.lines, range(len(text.lines)), self._renaming)
        elif layout.is_note(path) or holds_suggestions(path):
            note = Note(path, decode(data.decode(errors="replace").encode()))
            self._links.rename_links(text.lines, note)
            renamed_fields.rename_in_note(text.lines, note, self._renaming, self._scope_index)
            if (path == layout.DROP_BOX or holds_suggestions(path)) and note.get("id") != layout.stem(path):
                for _, lines in entries_in(path, data):
                    renamed_fields.rename_in_entry(text.lines, lines, self._renaming)
        text.lines = self._links.renamed_paths("\n".join(text.lines)).split("\n")
        return text.to_bytes()

    def _renamed_log(self, data: bytes, digests: Mapping[str, str]) -> bytes:
        text = EditableText(data)
        for index, line in enumerate(text.lines):
            for event in logs.parse_events(line):
                fields = {name: self._links.renamed_paths(value) for name, value in event.fields.items()}
                if self._renaming.is_old(fields.get(self._renaming.kind, "")):
                    fields[self._renaming.kind] = self._renaming.new
                if fields.get("digest") in digests:
                    fields["digest"] = digests[fields["digest"]]
                if fields != event.fields:
                    text.lines[index] = event._replace(fields=fields).line
        return text.to_bytes()

    def _keep_old_name_as_alias(self, changed: dict[str, bytes]) -> None:
        """Keep other clients from being served the shared notes whose prose still has the old name."""
        old_key = name_key(self._renaming.old)
        if self._renaming.kind == "domain" or self._renaming.is_old(self._renaming.new):
            return
        clients = {old_key} if self._renaming.kind == "client" else self._scope_index.clients_of(old_key)
        if not clients or not self._is_still_named(changed):
            return
        for client in clients & self._scope_index.names["client"].keys():
            folder = f"{layout.CLIENTS}/{self._scope_index.folder_name('client', client)}"
            path = next(filter(is_client_file, self._snapshot.under(folder)), f"{folder}/CONTEXT.md")
            data = changed.get(path) or content(self._snapshot, path)
            aliases = Note(path, lenient_text(data)).items("aliases")
            if not any(map(self._renaming.is_old, aliases)):
                changed[path] = set_field(path, data, "aliases", [*aliases, self._renaming.old])

    def _is_still_named(self, changed: Mapping[str, bytes]) -> bool:
        for path in self._snapshot:
            if path.startswith((".", f"{layout.ARCHIVE}/")) or self._renaming.moved(path) != path:
                continue
            text = lenient_text(changed.get(path) or content(self._snapshot, path))
            for mention in self._scope_index.owner_names.client_mentions(path, text):
                is_old_name = mention.name.kind == self._renaming.kind and self._renaming.is_old(mention.name.spelling)
                if is_old_name and self._scope_index.ownership_of(Note(path, text)).is_shared:
                    return True
        return False
