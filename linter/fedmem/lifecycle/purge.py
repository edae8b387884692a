"""Taking an erased client out of git's history: the steps that a person runs, and the filter that they use.

fedmem rewrites no history itself. It works out what each old file becomes, and git-filter-repo applies that.
"""

import json
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from fedmem import limits
from fedmem.errors import Refusal, TooLarge
from fedmem.git import commits, history, remotes, trees
from fedmem.git.history import Commit
from fedmem.git.paths import worktrees
from fedmem.git.remotes import Upstream
from fedmem.lifecycle import machine
from fedmem.lifecycle.client import Client, find_client
from fedmem.lifecycle.removal import Removal
from fedmem.markdown.text import lenient_text
from fedmem.policy.history import require_whole_history
from fedmem.policy.start import START_FILE
from fedmem.policy.vouched import unvouched
from fedmem.review.journal import require_idle
from fedmem.vault import layout
from fedmem.vault.mentions import is_media
from fedmem.vault.plan import write_atomically
from fedmem.vault.scope import ScopeIndex
from fedmem.vault.vault import Vault

# git-filter-repo runs this as the body of a function, for each commit. It has already put the new commit ids in the
# trailers, which are kept so that the write policy gives each commit the verdict that it had.
_CALLBACK = """\
import json, os, re
global purge
if "purge" not in globals():
    with open({plan!r}, "rb") as stream:
        purge = json.load(stream)
for change in commit.file_changes:
    path = os.fsdecode(change.filename)
    if change.type == b"M":
        blob = purge["blobs"].get(change.blob_id.decode() + " " + path, change.blob_id.decode())
        if blob is None:
            change.type = b"D"
        else:
            change.blob_id = blob.encode()
    change.filename = os.fsencode(purge["paths"].get(path, path))
if commit.original_id.decode() in purge["messages"]:
    trailers = re.findall(rb"(?im)^Memory-(?:Actor|Ratifies|Rotated)[ \\t]*:.*$", commit.message)
    commit.message = b"\\n".join([b"This message was erased", b"", *trailers, b""])
"""
# --partial keeps the remotes. Commits that become empty stay, because later ones may ratify them.
_FILTER_REPO = (
    "git filter-repo --force --partial --prune-empty never --prune-degenerate never --replace-refs delete-no-add"
)
_DROP_OLD_OBJECTS = ("git reflog expire --expire=now --all", "git gc --quiet --prune=now")
_FOLLOW_REMOTE = ("git reset --keep '@{upstream}'", *_DROP_OLD_OBJECTS)

ERASE_MESSAGE = "Erase a client"  # The message of the commit that erases one. It must not name the client.


class Steps(NamedTuple):
    """Shell commands. Each must run only if the one before it succeeded."""

    # The history is to be purged in this clone, or in the one that erased the client, or the remote's has been purged.
    stage: Literal["purge_here", "purge_elsewhere", "purged"]
    here: list[str]
    other_clones: list[str]  # It is empty unless this clone is to purge the history of a remote.


class Filter(NamedTuple):
    """What the filter will do."""

    versions: int  # how many versions of files it removes or changes
    messages: int
    left: list[str]  # what will still have the client's name, or a word that is spelt like it
    steps: Steps  # the whole purge, if it is made in this clone


class _Version(NamedTuple):
    path: str  # from the repository's root
    blob: str
    mode: str


def next_steps(vault: Vault, client: Client, all_commits: Sequence[Commit]) -> Steps:
    """Return what is left for this clone to do. Only one clone may rewrite the history, and the others follow it."""
    upstream = remotes.current_upstream(vault.git)
    if upstream is None:
        return _purge_steps(vault, client.name)
    if _is_purged(vault, client, upstream):
        return Steps("purged", [shlex.join(["cd", str(vault.root)]), *_FOLLOW_REMOTE], other_clones=[])
    for commit in all_commits:
        if commit.message.startswith(ERASE_MESSAGE) and _changes_clients_files(vault, client, commit):
            if commit.id not in commits.made_here(vault.git):
                return Steps("purge_elsewhere", here=[], other_clones=[])
            break
    return _purge_steps(vault, client.name)


def _is_purged(vault: Vault, client: Client, upstream: Upstream) -> bool:
    """Return whether the remote's branch, as it was last fetched, has been rewritten without the client's files."""
    tip = vault.git.resolve(upstream.tracking_ref)
    if tip is None or not remotes.has_dropped(vault.git, upstream, tip):
        return False
    return not any(_changes_clients_files(vault, client, commit) for commit in history.read_commits(vault.git, tip))


def _changes_clients_files(vault: Vault, client: Client, commit: Commit) -> bool:
    return any(client.owns_path(change.path) for change in commit.within(vault.prefix))


def _purge_steps(vault: Vault, name: str) -> Steps:
    """Return the commands that purge a client from the history of this clone, of its remote and of other clones."""
    # With `--vault=.`, the steps stop if they are run in some other repository, which git would reset.
    erase = shlex.join(["fedmem", "erase", "--vault=.", f"--client={name}"])
    folder = _folder(vault)
    here = [shlex.join(["cd", str(vault.root)]), f"{erase} --history"]
    if vault.prefix:
        here.append(shlex.join(["cd", str(vault.git.top)]))
    here.append(f"{_FILTER_REPO} --commit-callback {shlex.quote(str(folder / 'callback.py'))}")
    here.append(shlex.join(["rm", "-r", str(folder), str(vault.git.git_dir / "filter-repo")]))
    here += _DROP_OLD_OBJECTS
    if vault.config.policy.mode == "adversarial":  # A rewritten commit has lost its signature.
        here.append('fedmem ratify --yes "$(git rev-list --max-parents=0 HEAD | tail -n 1)..HEAD"')
    upstream = remotes.current_upstream(vault.git)
    if upstream is None:
        return Steps("purge_here", here, other_clones=[])
    here.append(shlex.join(["git", "push", "--force", upstream.remote, f"HEAD:{upstream.branch}"]))
    # The erasure needs the old history to know the client's names, so it comes before the reset.
    return Steps("purge_here", here, other_clones=["git fetch --prune", f"{erase} --yes", *_FOLLOW_REMOTE])


def write_filter(vault: Vault, name: str, *, dry_run: bool) -> Filter:
    """Write the filter that the steps give to git-filter-repo. Refuse if a rewrite would lose anything else."""
    with vault.lock():
        all_commits = history.read_commits(vault.git, "--all")
        client = find_client(vault, name, all_commits)
        _require_safe_to_rewrite(vault, client)
        rewrite = _Rewrite(vault, client, all_commits)
        if not dry_run:
            blobs = {}
            for version, data in rewrite.contents.items():
                new_id = None if data is None else commits.store_file(vault.git, data).id
                blobs[f"{version.blob} {version.path}"] = new_id
            plan = {"blobs": blobs, "paths": rewrite.paths, "messages": dict.fromkeys(rewrite.messages)}
            plan_file = _folder(vault) / "plan.json"
            write_atomically(plan_file, json.dumps(plan).encode())
            write_atomically(_folder(vault) / "callback.py", _CALLBACK.format(plan=str(plan_file)).encode())
            machine.delete(vault.git.git_dir / "filter-repo")  # It would take this for the rest of an earlier run.
            machine.delete_caches(vault)
    return Filter(len(rewrite.contents), len(rewrite.messages), sorted(rewrite.left), _purge_steps(vault, client.name))


def _folder(vault: Vault) -> Path:
    return vault.git.git_dir / "fedmem-purge"


def _require_safe_to_rewrite(vault: Vault, client: Client) -> None:
    require_idle(vault)
    require_whole_history(vault.git)
    head = vault.commit()
    if ScopeIndex.from_snapshot(head, vault.config).has("client", client.name):
        raise Refusal(f"the client `{client.name}` is still in the vault", "Erase it first, without --history.")
    if commits.has_local_work(vault.git) or len(worktrees(vault.git)) > 1:
        raise Refusal(
            "the repository has uncommitted changes, a stash or a second worktree, which a rewrite would lose",
            "Commit the changes, apply or drop each stash, and remove the other worktrees.",
        )
    if START_FILE not in head:
        raise Refusal(
            f"the vault has no {START_FILE}, so its older notes would no longer be served after a rewrite",
            "Run `fedmem update`, and commit.",
        )
    if waiting := unvouched(vault):
        raise Refusal(f"{waiting.summary}, and a rewrite could approve them", waiting.remedy)


class _Rewrite:
    """What becomes of each version of a file, each path and each message in a history."""

    def __init__(self, vault: Vault, client: Client, all_commits: Sequence[Commit]) -> None:
        self._prefix = vault.prefix
        self._client = client
        self._blobs = trees.Blobs(vault.git)
        self._head = {vault.prefix + path: blob for path, blob in vault.commit().ids.items()}
        self._removal = Removal(client)
        self.contents: dict[_Version, bytes | None] = {}
        self.paths: dict[str, str] = {}
        self.left: set[str] = set()

        versions = sorted(set(_versions(vault, all_commits)))
        self._removal.learn((self._in_vault(version), self._read(version)) for version in versions)
        for version in versions:
            self._clean(version)
        self._drop_earlier_forms(versions)
        self._mask_paths(versions)
        self.messages = [commit.id for commit in all_commits if self._is_about_client(commit)]
        for commit in all_commits:
            if client.mentions("", commit.committer):
                self.left.add(f"the address {commit.committer}, in the commits that it made")
        for reference in commits.reference_names(vault.git):
            if client.mentions("", reference):
                self.left.add(f"the name of {reference}")

    def _in_vault(self, version: _Version) -> str:
        return version.path.removeprefix(self._prefix)

    def _read(self, version: _Version) -> bytes:
        if version.mode == trees.NESTED_REPOSITORY or is_media(version.path):
            return b""
        try:
            return self._blobs.read(version.blob, limits.MAX_FILE_BYTES)
        except TooLarge:
            return b""

    def _clean(self, version: _Version) -> None:
        path = self._in_vault(version)
        before = self._read(version)
        is_current = self._head.get(version.path) == version.blob
        data = before if is_current else self._removal.remainder(path, before)
        if data is not None and b"\0" in data:
            if not is_current and self._client.is_named("", lenient_text(data)):
                data = None
        elif data is not None and not _is_setting(path):
            data = self._client.masked(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")
        if data != before:
            self.contents[version] = data
        if data and self._client.mentions("", lenient_text(data)):
            self.left.add(f"versions of {self._client.masked(path, is_path=True)}")

    def _drop_earlier_forms(self, versions: Sequence[_Version]) -> None:
        """Drop a note from before it was marked as the client's, or moved to the client's folder."""
        kept_blobs = set(self._head.values())
        dropped: list[_Version] = []
        # Dropping one version can lead to others, through its path or its content.
        while dropped != self._dropped_versions():
            dropped = self._dropped_versions()
            paths = {version.path for version in dropped} - self._head.keys()
            blobs = {version.blob for version in dropped} - kept_blobs - {trees.blob_id(b"")}
            for version in versions:
                if version.path in paths or (version.blob in blobs and version.path not in self._head):
                    self.contents[version] = None

    def _dropped_versions(self) -> list[_Version]:
        return [version for version, data in self.contents.items() if data is None]

    def _mask_paths(self, versions: Sequence[_Version]) -> None:
        taken = {version.path for version in versions}
        for version in versions:
            if version.path in self.paths or self.contents.get(version, b"") is None:
                continue
            masked = self._prefix + self._client.masked(self._in_vault(version), is_path=True)
            if masked == version.path:
                continue
            while masked in taken:
                folder, slash, name = masked.rpartition("/")
                masked = f"{folder}{slash}_{name}"
            taken.add(masked)
            self.paths[version.path] = masked

    def _is_about_client(self, commit: Commit) -> bool:
        """Return whether a commit's message names the client, or may describe files of the client's that it changed."""
        for change in commit.changes:
            if self.contents.get(_Version(change.path, change.new_id, change.new_mode), b"") is None:
                return True
            if self._client.owns_path(change.path.removeprefix(self._prefix)):
                return True
        return bool(self._client.mentions("", commit.message))


def _is_setting(path: str) -> bool:
    """Return whether a file holds settings, where a name may be part of a URL that masking would break."""
    return path.startswith(".") and not layout.is_note(path) and not path.startswith(".obsidian/")


def _versions(vault: Vault, all_commits: Sequence[Commit]) -> Iterator[_Version]:
    for commit in all_commits:
        for change in commit.changes:
            if change.new_mode != trees.ABSENT and change.path.startswith(vault.prefix):
                yield _Version(change.path, change.new_id, change.new_mode)
