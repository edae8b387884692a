"""`fedmem export`: writing one client's memory as a vault of its own.

The vault is built in a hidden folder beside its destination, and gets its name only when it is whole.
"""

import os
from pathlib import Path
from typing import NamedTuple

import tomlkit

from fedmem.access import Access
from fedmem.errors import Refusal
from fedmem.git import setup
from fedmem.index.reader import Reader, reader_for
from fedmem.lifecycle import machine
from fedmem.lifecycle.client import Client
from fedmem.lifecycle.files import EditableText, holds_suggestions, is_log
from fedmem.lint.engine import lint_tree, plan_fixes
from fedmem.lint.model import Finding
from fedmem.markdown.entries import lines_of_entries
from fedmem.markdown.text import lenient_text
from fedmem.policy.commit import commit_paths
from fedmem.sandbox.scoped_copy import read_files, scoped_settings, served_paths
from fedmem.scaffold import answers
from fedmem.scaffold.apply_template import add_template
from fedmem.scan.secrets import redact
from fedmem.vault import layout
from fedmem.vault.links import links_in
from fedmem.vault.mentions import SHARED_MARK, is_media
from fedmem.vault.note import Note, set_field
from fedmem.vault.plan import Plan
from fedmem.vault.scope import ScopeIndex, names_in_fields
from fedmem.vault.snapshot import Snapshot
from fedmem.vault.vault import Vault

# The new vault gets these from the template. They are about the vault's owner, or are not memory.
_NOT_EXPORTED = (layout.CONTRACT, layout.USER, layout.MEMORY, layout.PACK_STATUS, layout.ADAPTERS, layout.INBOX)


class Export(NamedTuple):
    """What an export wrote, or would write."""

    folder: Path
    own: list[str]  # the files of the client and its projects
    shared: list[str]  # the shared files that its projects are served
    shortened: list[str]  # those that lost a passage, since it names another client
    left_out: list[str]  # the client's files that could not be exported
    findings: list[Finding]  # what the linter finds in the new vault


def export(vault: Vault, access: Access, name: str, folder: Path, *, dry_run: bool) -> Export:
    """Write a client's notes, and the shared ones that its projects see, to a new or empty folder."""
    folder = Path(os.path.expanduser(folder)).resolve()
    _require_free(vault, folder)
    scope_index = ScopeIndex.from_disk(vault.root, vault.config)
    key = scope_index.key("client", name)
    client = Client(scope_index.folder_name("client", name), {key}, scope_index)
    others = Client("", scope_index.names["client"].keys() - {key}, scope_index)
    reader = reader_for(vault, access, client=key)
    snapshot = vault.working_tree()

    own = [path for path in snapshot if _is_memory(path) and _is_own(client, snapshot, path)]
    paths = [path for path in [*own, *_shared_paths(client, reader, snapshot)] if snapshot.is_file(path)]
    files = {}
    shortened = []
    for path, data in read_files(reader, snapshot, paths).items():
        kept = _without_others(others, path, data)
        if kept is not None:
            files[path] = kept
            if kept != data:
                shortened.append(path)

    result = Export(
        folder,
        own=sorted(files.keys() & own),
        shared=sorted(files.keys() - own),
        shortened=sorted(shortened),
        left_out=sorted(own - files.keys()),
        findings=[],
    )
    if dry_run:
        return result

    executables = [path for path in files if path in snapshot.modes]
    settings = scoped_settings(reader, snapshot, list(files))
    settings.pop("personas", None)  # They list the owner's machines.
    files[layout.CONFIG] = others.masked(tomlkit.dumps(settings)).encode()
    _add_named_domains(files, scope_index, others)
    for path in filter(layout.is_note, result.shared):
        files[path] = _with_owner_stated(client, path, files[path])
    return result._replace(findings=_build(folder, files, executables, access))


def _require_free(vault: Vault, folder: Path) -> None:
    if folder.is_relative_to(vault.repository.top if vault.repository else vault.root):
        raise Refusal(f"{folder} is inside the vault's repository", "Name a folder outside it.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Refusal(f"{folder} exists and is not an empty folder", "Name a new folder, or an empty one.")


def _is_memory(path: str) -> bool:
    return not (path.startswith((".", *_NOT_EXPORTED)) or "/" not in path or holds_suggestions(path) or is_log(path))


def _is_own(client: Client, snapshot: Snapshot, path: str) -> bool:
    return client.owns(snapshot.note(path)) if layout.is_note(path) else client.owns_path(path)


def _shared_paths(client: Client, reader: Reader, snapshot: Snapshot) -> list[str]:
    """Return the shared files that are served to at least one of the client's projects."""
    domains = frozenset[str]().union(*map(client.scope_index.domains_of, client.projects))
    scope = reader.scope._replace(domains=domains)
    paths = []
    for path in filter(_is_memory, served_paths(reader, snapshot)):
        ownership = client.scope_index.ownership_of(snapshot.note(path))
        if ownership.is_shared and scope.sees(ownership):
            paths.append(path)
    return paths


def _without_others(others: Client, path: str, data: bytes) -> bytes | None:
    """Return a file without the passages that name another client, or None if it cannot be exported.

    This is stricter than recall, which serves a client its own notes whole, and whatever is marked as shared.
    """
    if others.is_named(path):
        return None
    if is_media(path):
        return data
    whole = lenient_text(data)
    if not layout.is_note(path):
        return None if others.is_named("", whole) or redact(whole) != whole else data

    text = EditableText(data)
    body_start = Note(path, whole).body_line - 1
    naming = {mention.line - 1 - body_start for mention in others.mentions("", whole) if mention.is_certain}
    for index in lines_of_entries(text.lines[body_start:], naming):
        text.remove(body_start + index)
    return others.masked(text.to_bytes().decode()).encode()


def _with_owner_stated(client: Client, path: str, data: bytes) -> bytes:
    """Mark a shared note that names the client as deliberate, so that the linter does not report it."""
    whole = lenient_text(data)
    ownership = client.scope_index.ownership_of(Note(path, whole), whole)
    if ownership.named:
        return set_field(path, data, "client", client.name)
    if not ownership.named_in_entries:
        return data
    text = EditableText(data)
    for line in {mention.line for mention in client.scope_index.owner_names.client_mentions("", whole)}:
        text.lines[line - 1] += f" {SHARED_MARK}"
    return text.to_bytes()


def _add_named_domains(files: dict[str, bytes], scope_index: ScopeIndex, others: Client) -> None:
    """Give a folder to each domain that a field names, even if none of its notes is exported."""
    for path in list(filter(layout.is_note, files)):
        for key in names_in_fields(Note(path, lenient_text(files[path])), "domain"):
            domain = scope_index.names["domain"].get(key)
            if domain and not others.is_named("", domain):
                files.setdefault(f"{layout.DOMAINS}/{domain}/README.md", f"# {domain}\n".encode())


def _build(folder: Path, files: dict[str, bytes], executables: list[str], access: Access) -> list[Finding]:
    unfinished = folder.with_name(f".{folder.name}.fedmem-tmp")
    machine.delete(unfinished)  # An earlier run may have been cut off.
    unfinished.mkdir(mode=0o700, parents=True)
    plan = Plan(unfinished)
    for path, data in files.items():
        plan.write(path, data)
    plan.apply()
    for path in executables:
        os.chmod(unfinished / path, 0o755)
    add_template(unfinished, {}, ask=False)
    setup.create(unfinished)

    vault = Vault(unfinished, cached=False)
    _remove_dead_references(vault)
    fixes, _ = plan_fixes(vault, lambda snapshot: lint_tree(vault, snapshot))
    fixes.apply()
    with setup.some_identity(vault.git):
        commit_paths(vault, access.actor, sorted(vault.working_tree()), "Create the vault", check=None, sign=False)
    (unfinished / answers.UNFINISHED).unlink()
    findings = lint_tree(vault)

    if folder.exists():
        folder.rmdir()
    unfinished.rename(folder)
    return findings


def _remove_dead_references(vault: Vault) -> None:
    """Turn each link to what was not exported into its text, and take such sources out of the packs."""
    tree = vault.working_tree()
    findings = lint_tree(vault, tree)
    plan = Plan(vault.root)
    for path in {finding.path for finding in findings if finding.rule.startswith(("link/", "pack/"))}:
        found = [finding for finding in findings if finding.path == path]
        text = EditableText(tree.read(path))
        dead = {(each.line, each.column) for each in found if each.rule in ("link/missing", "link/fragment")}
        for link in reversed(links_in(tree.note(path))):
            if (link.line, link.column) in dead:
                line = text.lines[link.line - 1]
                start = link.column - 1
                end = start + link.length
                text.lines[link.line - 1] = line[:start] + _link_text(line[start:end]) + line[end:]
        for finding in found:
            if finding.rule == "pack/missing-path":
                text.remove(finding.line - 1)
        plan.write(path, text.to_bytes())
    plan.apply()


def _link_text(link: str) -> str:
    inside = link.strip("\"'").lstrip("![").partition("]")[0]
    return inside.rpartition("|")[2]
