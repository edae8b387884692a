"""Mounting the folders in which agents keep their settings, logins and conversations."""

from collections.abc import Iterator
from pathlib import Path

from fedmem.agents.model import Profile, all_profiles
from fedmem.sandbox.bubblewrap import Mount


def agent_state_mounts(command: str, conversations: Path | None) -> Iterator[Mount]:
    """Keep every agent's own files writable.

    If `conversations` is given, the agents keep their conversations in that folder, and cannot see their usual ones.
    """
    for name, profile in all_profiles().items():
        folders = [Path(folder.path()).absolute() for folder in (profile.home, *profile.state_folders)]
        files = [Path(file).expanduser() for file in profile.state_files]
        if Path(command).name == name:  # this may be the agent's first run
            for folder in folders:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for path in folders + files:
            if path.exists():
                yield Mount(path, "write")
        if conversations:
            yield from _conversation_mounts(profile, conversations / name)

    shared_skills = Path.home() / ".agents"
    if shared_skills.exists():
        yield Mount(shared_skills, "read")


def _conversation_mounts(profile: Profile, replacement: Path) -> Iterator[Mount]:
    home = Path(profile.home.path()).absolute()
    if not home.exists():
        return
    for name in profile.conversation_paths:
        _create_if_missing(home / name)
        _create_if_missing(replacement / name)
        yield Mount(home / name, "write", source=replacement / name)


def _create_if_missing(path: Path) -> None:
    """Create a file if the name has a suffix, or else a folder. Bubblewrap would create a missing file read-only."""
    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix:
        path.touch(0o600)
    else:
        path.mkdir(0o700)
