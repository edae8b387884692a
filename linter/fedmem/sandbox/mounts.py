"""What the sandbox shows at each path, as data, and as bubblewrap's arguments."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

Access = Literal["read", "write", "scratch", "hide"]  # scratch: an empty folder, thrown away at the end


class Mount(NamedTuple):
    path: Path
    access: Access
    source: Path | None = None  # what is shown there, if not the path's own content


def settle(mounts: Iterable[Mount]) -> list[Mount]:
    """The mounts to make, outermost first. Of two at one path, the later holds."""
    settled: dict[Path, Mount] = {}
    for mount in sorted({mount.path: mount for mount in mounts}.values(), key=lambda mount: len(mount.path.parts)):
        around = next((settled[parent] for parent in mount.path.parents if parent in settled), None)
        if around and not _is_needed(mount, around):
            continue
        if around and around.access == "write" and not around.source:
            # A mount point cannot be renamed, but a folder above it can, and another could then take its place.
            between = [parent for parent in mount.path.parents if around.path in parent.parents]
            settled.update((parent, Mount(parent, "write")) for parent in reversed(between))
        settled[mount.path] = mount
    return list(settled.values())


def _is_needed(mount: Mount, around: Mount) -> bool:
    if around.access == "hide" or (around.source and not mount.source):
        return False  # nothing real shows through what is hidden or replaced
    if around.access == "scratch":
        return mount.access != "hide"  # covering what is already out of sight would only give its name away
    return bool(around.source) or mount.path.exists()  # no mount point is ever made among the user's files


def arguments(mounts: Iterable[Mount]) -> Iterator[str | Path]:
    for path, access, source in mounts:
        if access == "scratch":
            yield from ("--tmpfs", path)
        elif access != "hide":
            yield from ("--bind" if access == "write" else "--ro-bind", source or path, path)
        elif path.is_dir():
            yield from ("--tmpfs", path, "--remount-ro", path)
        else:
            yield from ("--ro-bind", os.devnull, path)
