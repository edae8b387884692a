"""Finding what agents are not served because fedmem cannot read it. No baseline or lint setting hides these."""

from fedmem.access import Access
from fedmem.actor import PERSON
from fedmem.errors import FedmemError
from fedmem.git.trees import GIT_CRYPT_MARK
from fedmem.index.reader import Reader, reader_for
from fedmem.policy.personal import PersonalFiles
from fedmem.vault import layout
from fedmem.vault.record_paths import IN_PLACE, is_in_place
from fedmem.vault.source_folders import connections_of, source_folder
from fedmem.vault.vault import Vault


def unreadable_notes(vault: Vault) -> list[str]:
    """Return a line for each note or source that is withheld for this reason, with what is wrong with it."""
    whole_vault = reader_for(vault, Access(PERSON), everything=True)
    personal = PersonalFiles.from_config(vault.config)
    reasons = {}
    for path, reason in whole_vault.unreadable().items():
        if not personal.has(path) and not layout.in_templates(path):  # Nobody expects these to be served.
            reasons[path] = reason
    encrypted = _encrypted(whole_vault, list(reasons))
    reasons.update(dict.fromkeys(encrypted, "git-crypt encrypts it, and agents are served only what is committed"))
    lines = [f"{path}: {reason}" for path, reason in reasons.items()]
    for project in whole_vault.scope_index.projects_with_sources():
        lines += _problems_in_sources(vault, project)
    return lines


def _encrypted(reader: Reader, paths: list[str]) -> list[str]:
    if not paths or reader.commit is None:
        return []
    snapshot = reader.snapshot()
    encrypted = []
    for path in filter(snapshot.is_file, paths):
        try:
            if snapshot.read(path).startswith(GIT_CRYPT_MARK):
                encrypted.append(path)
        except FedmemError:  # It is too large, which is reason enough.
            continue
    return encrypted


def _problems_in_sources(vault: Vault, project: str) -> list[str]:
    try:
        if not connections_of(vault.root, project):
            return []  # Its repository is on another machine.
        reader = reader_for(vault, Access(PERSON), project=project)
    except FedmemError:  # Other checks report a damaged list of connections.
        return []
    lines = [f"{project}, {path}: {reason}" for path, reason in reader.unreadable().items() if is_in_place(path)]
    paths = reader.paths_in_place()
    for written in reader.scope_index.sources_of(project):
        folder = source_folder(written)
        where = f"{layout.PROJECTS}/{project}, the source {written}"
        if folder is None:
            lines.append(f"{where}: it is not a path inside the repository")
        elif folder != "." and not any(f"{path}/".startswith(f"{IN_PLACE}{folder}/") for path in paths):
            lines.append(f"{where}: the repository's last commit has no document there")
    return lines
