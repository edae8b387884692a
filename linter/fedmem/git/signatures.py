"""Checking the SSH signatures of commits."""

import os
import shutil
import tempfile
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from fedmem.errors import FedmemError
from fedmem.git.repository import Repository


def signed_by(repository: Repository, commits: Sequence[str], signers: Collection[str]) -> set[str]:
    """Return the commits that have a good signature from one of `signers`, the lines of an allowed-signers file."""
    if not commits:
        return set()
    if shutil.which("ssh-keygen") is None:
        raise FedmemError("ssh-keygen was not found on PATH, so signatures cannot be checked", "Install OpenSSH.")

    # Git waits for ssh-keygen on each commit in turn, so each core gets its own git and a share of the commits.
    cores = min(os.cpu_count() or 1, len(commits))
    shares = [commits[start::cores] for start in range(cores)]
    signed: set[str] = set()
    with tempfile.TemporaryDirectory() as folder:
        signers_file = Path(folder, "signers")
        signers_file.write_text("".join(f"{line}\n" for line in signers), "utf-8")
        with ThreadPoolExecutor(cores) as pool:
            for verified in pool.map(partial(_verify, repository, signers_file), shares):
                signed.update(verified)
    return signed


def _verify(repository: Repository, signers_file: Path, commits: Sequence[str]) -> list[str]:
    # These override the user's own list of signers, and any other program that the user verifies with.
    settings = ("-c", f"gpg.ssh.allowedSignersFile={signers_file}", "-c", "gpg.ssh.program=ssh-keygen")
    options = (
        "--stdin",
        "--no-walk",  # Show only these commits, and not their ancestors.
        "--no-show-signature",  # log.showSignature would add lines to the output.
        "--format=%H %G? %GF",  # This is the id, the signature's status and the key's fingerprint.
    )
    output = repository.text(*settings, "log", *options, stdin="\n".join(commits).encode())

    verified = []
    for line in output.splitlines():
        commit, _, signature = line.partition(" ")
        # "G" alone would also accept an OpenPGP key that this machine trusts. Only SSH fingerprints have the prefix.
        if signature.startswith("G SHA256:"):
            verified.append(commit)
    return verified
