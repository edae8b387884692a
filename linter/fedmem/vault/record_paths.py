"""What the names of files and folders say about decision records.

The idle agent hook loads this module, so it must import nothing slow and compile no pattern until it is used.
"""

import re
from functools import lru_cache

# A file that is served in place, from a connected repository, has this before its path there.
IN_PLACE = "repo:"

_RECORD_FOLDER = (
    r"[._]?(?:\d+[-_ ])?(?:m?adrs?|decis(?:oes|ões|iones)"
    r"|(?:(?:arch|architecture|architectural|design|technical|tech)[-_ ])?decision(?:s|s?[-_ ]?(?:records?|logs?)))"
)
_TEMPLATE = r"(?:[\W_\dxn]|m?adr|decision|record|yyyymmdd)*template(?:[-_](?:minimal|bare|short|long|full))*\.\w+"
_LISTING = r"[\W_\d]*(?:m?adrs?[-_])?(?:index|readme|toc|summary|contributing)\.md"
_NUMBERED = r"m?adr[-_ ]?\d|(?:0\d{2,4}|20\d{6})[-_. ]"
_DOCUMENT_ENDINGS = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".asciidoc")


def is_in_place(path: str) -> bool:
    return path.startswith(IN_PLACE)


def is_document(path: str) -> bool:
    """Return whether a file is in a format that records are written in. Only `.md` files are read."""
    return path.lower().endswith(_DOCUMENT_ENDINGS)


def is_record_folder(name: str) -> bool:
    """Return whether a folder has a name such as `adr`, `decisions` or `architecture-decision-records`."""
    name = name.lower()
    return ("adr" in name or "decis" in name) and re.fullmatch(_RECORD_FOLDER, name) is not None


def is_among_records(path: str) -> bool:
    """Return whether a file is in a folder of records, at any depth."""
    folders = path.removeprefix(IN_PLACE).rpartition("/")[0]
    return _has_record_folder(folders)


@lru_cache(maxsize=1024)  # A large vault has many files in each folder.
def _has_record_folder(folders: str) -> bool:
    return any(map(is_record_folder, folders.split("/")))


def is_record_template(path: str) -> bool:
    """Return whether a file is the blank form that a folder's records are copied from."""
    if "template" not in path.lower() or not (is_among_records(path) or is_in_place(path)):
        return False
    *folders, name = path.lower().split("/")
    is_in_templates = is_among_records(path) and folders[-1] in ("templates", "_templates")
    return is_in_templates or re.fullmatch(_TEMPLATE, name) is not None


def is_numbered(path: str) -> bool:
    """Return whether a file is named as adr-tools, MADR and log4brains name records, such as `0007-use-redis.md`."""
    return re.match(_NUMBERED, path.lower().rpartition("/")[2]) is not None


@lru_cache(maxsize=4096)  # The checks of a decision ask this many times.
def is_record(path: str) -> bool:
    """Return whether a note is a decision record, going by its path."""
    if not is_among_records(path) and not (is_in_place(path) and is_numbered(path)):
        return False
    return not is_record_template(path) and re.fullmatch(_LISTING, path.lower().rpartition("/")[2]) is None
