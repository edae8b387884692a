"""Checking commits' SSH signatures."""

import os
import shutil
import tempfile
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fedmem.errors import FedmemError
from fedmem.git.repository import Repository


def signed_by(repository: Repository, commits: Sequence[str], signers: Collection[str]) -> set[str]:
    """The commits with a good signature from one of these lines of an allowed-signers file."""
    if not commits:
        return set()
    if shutil.which("ssh-keygen") is None:
        raise FedmemError("ssh-keygen was not found on PATH, so signatures cannot be checked", "Install OpenSSH.")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "signers")
        file.write_text("".join(f"{line}\n" for line in signers), "utf-8")
        settings = ("-c", f"gpg.ssh.allowedSignersFile={file}", "-c", "gpg.ssh.program=ssh-keygen")
        options = ("--no-walk", "--stdin", "--no-show-signature", "--format=%H %G? %GF")
        # Git waits for ssh-keygen on each commit in turn, so each core gets a git and a share of the commits.
        cores = min(os.cpu_count() or 1, len(commits))
        shares = ("\n".join(commits[start::cores]).encode() for start in range(cores))
        with ThreadPoolExecutor(cores) as pool:
            rows = "\n".join(pool.map(lambda ids: repository.text(*settings, "log", *options, stdin=ids), shares))
    # "G" alone would also pass an OpenPGP key that this machine happens to trust; its fingerprint has no prefix.
    return {row.partition(" ")[0] for row in rows.splitlines() if row.partition(" ")[2].startswith("G SHA256:")}
