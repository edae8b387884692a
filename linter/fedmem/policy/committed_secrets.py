"""Finding the secrets that commits added, even if later commits removed them."""

from collections.abc import Callable, Collection, Iterator, Sequence

from fedmem import limits
from fedmem.errors import TooLarge
from fedmem.git import trees
from fedmem.git.history import Commit
from fedmem.git.trees import Blobs
from fedmem.lint.engine import lint_tree
from fedmem.lint.model import Finding
from fedmem.markdown.text import Lines, decode
from fedmem.scan.secrets import find_secrets
from fedmem.vault.vault import Vault


def secrets_added(
    vault: Vault,
    commits: Sequence[Commit],
    rotated: Collection[str],
    read_current: Callable[[str], bytes] | None = None,
) -> Iterator[Finding]:
    """Yield a finding for each secret, at the first commit that adds it.

    The secrets of the commits in `rotated` are skipped. So is a secret that `read_current(path)` still holds.
    """
    blobs = Blobs(vault.git)
    seen: set[str] = set()
    for commit in commits:
        for change in commit.within(vault.prefix):
            found = _secrets_in(_read_file(blobs, change.new_mode, change.new_id))
            unseen = found.keys() - seen
            if not unseen:
                continue

            added = unseen.difference(_secrets_in(_read_file(blobs, change.old_mode, change.old_id)))
            if read_current is not None:
                added.difference_update(_secrets_in(read_current(change.path)))
            if not added:
                continue
            if commit.id in rotated:
                seen.update(added)
                continue

            # The linter decides what is reported, because it applies that commit's markers, settings and baseline.
            for finding in lint_tree(vault, vault.commit(commit.id), [change.path]):
                if not finding.rule.startswith("secret/"):
                    continue
                on_this_line = {secret for secret in added - seen if finding.line in found[secret]}
                if on_this_line:
                    seen.update(on_this_line)
                    yield _as_history_finding(finding, commit.id)


def _read_file(blobs: Blobs, mode: str, blob_id: str) -> bytes:
    """Return a regular file's content. Anything else, and a file that is too large, gives no bytes."""
    if mode not in (trees.PLAIN, trees.EXECUTABLE):
        return b""
    try:
        return blobs.read(blob_id, limits.MAX_FILE_BYTES)
    except TooLarge:
        return b""


def _secrets_in(data: bytes) -> dict[str, set[int]]:
    """Return each secret in a file, with the numbers of the lines that it is on."""
    # Secrets are ASCII, so removing the NUL bytes reveals them in UTF-16 and UTF-32 too.
    valid_utf8 = data.replace(b"\0", b"").decode(errors="replace").encode()
    text = decode(valid_utf8)
    lines = Lines(text)
    found: dict[str, set[int]] = {}
    for secret in find_secrets(text):
        line, _column = lines.position(secret.start)
        found.setdefault(text[secret.start : secret.end], set()).add(line)
    return found


def _as_history_finding(finding: Finding, commit: str) -> Finding:
    remedy = (
        "The secret stays in the history even after it is removed from the file. Replace it where it was issued, "
        f"then run `fedmem ratify --rotated {commit[:10]}`."
    )
    return finding._replace(remedy=remedy, commit=commit, fix=None)
