"""Stamping the message of a commit, from git's prepare-commit-msg and commit-msg hooks.

This runs twice in every commit that a person makes, so it must not import the linter.
"""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from fedmem.actor import Actor
from fedmem.errors import Refusal
from fedmem.git.repository import comment_mark
from fedmem.policy import stamps
from fedmem.scan.secrets import find_secrets

# The hook runner sets this variable only for prepare-commit-msg, and only if the message did not start empty.
_SOURCE_VARIABLE = "PRE_COMMIT_COMMIT_MSG_SOURCE"
_COMMIT_VARIABLE = "PRE_COMMIT_COMMIT_OBJECT_NAME"
# Git drops this line and everything below it.
_SCISSORS_LINE = re.compile(r"(?m)^\S+ -{24} >8 -{24}\r?$")
_SIGN_OFF_LINE = re.compile(r"(?m)^Signed-off-by: .*")
_SAVED_TEMPLATE = "FEDMEM_TEMPLATE"


def stamp_message(file: str, actor: Actor, is_from_listed_device: Callable[[str], bool]) -> None:
    """Record the actor in the commit message in `file`."""
    message_file = Path(file)
    git_dir = message_file.parent
    message = message_file.read_bytes().decode(errors="surrogateescape")

    if not actor.is_agent and _is_rebasing(git_dir):
        # A rebase replays commits that the person has not looked at, so each keeps its stamp or stays without one.
        # The exception is a commit from a listed device. It has no stamp, and is about to get another committer.
        if stamps.values(message, stamps.ACTOR):
            return
        if not is_from_listed_device("CHERRY_PICK_HEAD"):
            return

    text, comments = _split_off_comments(stamps.unstamped(message))
    _require_no_secret(text)
    # Git aborts the commit if the message is blank or an unedited template, and a stamp would prevent that.
    if not _is_blank(text) and not _is_unedited_template(git_dir, text):
        text = stamps.stamped(text, stamps.stamp_for(actor))
    message_file.write_bytes((text + comments).encode(errors="surrogateescape"))


def set_origin(origin: Sequence[str]) -> None:
    """Record where git says that the message came from, as a hook runner does: its source, and then its commit."""
    os.environ.pop(_SOURCE_VARIABLE, None)
    os.environ.pop(_COMMIT_VARIABLE, None)
    os.environ.update(zip((_SOURCE_VARIABLE, _COMMIT_VARIABLE), origin, strict=False))


def is_amending() -> bool:
    """Return whether the hook runner says that this commit reuses HEAD's message, as `git commit --amend` does."""
    return os.environ.get(_SOURCE_VARIABLE) == "commit" and os.environ.get(_COMMIT_VARIABLE) == "HEAD"


def _require_no_secret(text: str) -> None:
    secrets = find_secrets(text.encode(errors="replace").decode())
    if secrets:
        raise Refusal(
            f"the commit message holds a secret ({secrets[0].kind})", "Leave the value out, and commit again."
        )


def _is_rebasing(git_dir: Path) -> bool:
    return (git_dir / "rebase-merge").exists() and (git_dir / "CHERRY_PICK_HEAD").exists()


def _split_off_comments(message: str) -> tuple[str, str]:
    """Return the message's text and the comments below it, which git drops if it opens an editor."""
    text = _SCISSORS_LINE.split(message, maxsplit=1)[0]
    # Git sets GIT_EDITOR to ":" when it opens no editor.
    if os.environ.get("GIT_EDITOR") != ":":
        mark = comment_mark()
        lines = text.splitlines(keepends=True)
        while lines and (lines[-1].startswith(mark) or not lines[-1].strip()):
            lines.pop()
        text = "".join(lines)
    return text, message.removeprefix(text)


def _is_blank(text: str) -> bool:
    return not _SIGN_OFF_LINE.sub("", text).strip()


def _is_unedited_template(git_dir: Path, text: str) -> bool:
    """Return whether the text is still the user's commit template.

    Only the first hook is told that the message is a template, so it saves the text for the second to compare with.
    """
    saved = git_dir / _SAVED_TEMPLATE
    words = " ".join(text.split()).encode(errors="surrogateescape")
    if os.environ.get(_SOURCE_VARIABLE) == "template":
        saved.write_bytes(words)
        return True
    if not saved.exists():
        return False
    template = saved.read_bytes()
    saved.unlink()
    return _SOURCE_VARIABLE not in os.environ and words == template
