"""Finding the folders in which a code repository keeps its decision records."""

import posixpath
from pathlib import Path

import yaml

from fedmem.git import trees
from fedmem.git.repository import Repository
from fedmem.vault import record_paths
from fedmem.vault.snapshot import Snapshot, Stored

_ADR_TOOLS_FILE = ".adr-dir"
_LOG4BRAINS_FILES = (".log4brains.yml", ".log4brains.yaml")
# Records under these folders are other people's, or are only examples.
_FOREIGN_FOLDERS = frozenset(
    {"node_modules", "vendor", "third_party", "third-party", "test", "tests", "testdata", "fixtures", "examples"}
    | {"template", "templates", "skills"}
)


def find_record_folders(repository: Path) -> list[str]:
    """Return the folders under `repository` whose committed files are decision records, sorted.

    They are those with a usual name, such as `docs/adr`, and those that adr-tools or log4brains is set to use. Each
    is given from the root of the git repository, as `sources` takes it, and none lies inside another.
    """
    folder = repository.resolve()
    git = Repository.around(folder)
    if git is None or git.resolve("HEAD") is None:
        return []
    prefix = "".join(f"{part}/" for part in folder.relative_to(git.top).parts)
    snapshot = Stored(git, trees.list_tree(git, "HEAD", prefix))

    candidates = {_usual_folder(path) for path in snapshot if record_paths.is_document(path)}
    candidates.update(posixpath.normpath(named.replace("\\", "/")) for named in _configured_folders(snapshot))
    found: list[str] = []
    for candidate in sorted(candidates):
        is_nested = any(candidate.startswith(f"{outer}/") for outer in found)
        if not is_nested and any(map(record_paths.is_document, snapshot.under(candidate))):
            found.append(candidate)
    return [prefix + candidate for candidate in found]


def _usual_folder(path: str) -> str:
    """Return the outermost folder of a path that is named as folders of records are, or an empty string."""
    folders = path.split("/")[:-1]
    for depth, name in enumerate(folders, 1):
        if name.lower() in _FOREIGN_FOLDERS:
            break
        if record_paths.is_record_folder(name):
            return "/".join(folders[:depth])
    return ""


def _configured_folders(snapshot: Snapshot) -> list[str]:
    folders = [(snapshot.text(_ADR_TOOLS_FILE) or "").strip()]
    for name in _LOG4BRAINS_FILES:
        folders += _log4brains_folders(snapshot.text(name) or "")
    return folders


def _log4brains_folders(text: str) -> list[str]:
    """Return the `adrFolder` of the project and of each package. A damaged file names none."""
    try:
        project = yaml.load(text, yaml.BaseLoader)["project"]
        parts = [project, *(project.get("packages") or [])]
        return [part["adrFolder"] for part in parts if isinstance(part.get("adrFolder"), str)]
    except (yaml.YAMLError, TypeError, KeyError, AttributeError, RecursionError):
        return []
