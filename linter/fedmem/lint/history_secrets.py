"""Secrets that commits brought in. Removing one from its file leaves it in the history."""

from collections.abc import Callable, Collection, Iterator, Sequence

from fedmem.errors import TooLarge
from fedmem.git import trees
from fedmem.git.blobs import Blobs
from fedmem.git.ranges import Commit
from fedmem.guards.secrets import find_secrets
from fedmem.lint.engine import lint_tree
from fedmem.lint.model import Finding
from fedmem.vault import limits
from fedmem.vault.text import Lines, decode
from fedmem.vault.vault import Vault

_FILES = (trees.PLAIN, trees.EXECUTABLE)


def secrets_added(
    vault: Vault,
    commits: Sequence[Commit],
    rotated: Collection[str] = (),
    reported_elsewhere: Callable[[str], bytes] = lambda _: b"",
) -> Iterator[Finding]:
    """Each secret, at the first commit that adds it, unless `reported_elsewhere(path)` still holds it."""
    blobs = Blobs(vault.git)
    seen: set[str] = set()

    def read(mode: str, blob: str) -> bytes:
        try:
            return blobs.read(blob, limits.FILE_BYTES) if mode in _FILES else b""
        except TooLarge:
            return b""

    for commit in commits:
        for change in commit.within(vault.prefix):
            found = _secrets_in(read(change.new_mode, change.new_id))
            if not found.keys() - seen:
                continue
            known = _secrets_in(read(change.old_mode, change.old_id)) | _secrets_in(reported_elsewhere(change.path))
            new = {value: lines for value, lines in found.items() if value not in seen and value not in known}
            if commit.id in rotated:
                seen.update(new)
            elif new:
                # The linter has the last word, since it knows that commit's markers, settings and baseline.
                for finding in lint_tree(vault, vault.commit(commit.id), [change.path]):
                    values = {value for value, lines in new.items() if finding.line in lines} - seen
                    if values and finding.rule.startswith("secret/"):
                        seen.update(values)
                        yield _in_history(finding, commit.id)


def _secrets_in(data: bytes) -> dict[str, set[int]]:
    """Each secret with its lines. Keys are ASCII, so they show in any encoding once its padding is gone."""
    text = decode(data.replace(b"\0", b"").decode(errors="replace").encode())
    lines = Lines(text)
    found: dict[str, set[int]] = {}
    for start, end, _ in find_secrets(text):
        found.setdefault(text[start:end], set()).add(lines.place(start)[0])
    return found


def _in_history(finding: Finding, commit: str) -> Finding:
    remedy = (
        "The history keeps it even once it is removed. Replace it at its source, "
        f"then run `fedmem ratify --rotated {commit[:10]}`."
    )
    return finding._replace(remedy=remedy, commit=commit, fix=None)
