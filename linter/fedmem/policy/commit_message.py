"""The hook at both message stages: refuse an agent's protected change, and then stamp the commit."""

from __future__ import annotations

import os
import re
from collections.abc import Callable

from fedmem.actor import Actor
from fedmem.policy import stamps

# The runner sets this at the first stage only, and only if the message did not start empty.
_SOURCE = "PRE_COMMIT_COMMIT_MSG_SOURCE"
_SCISSORS = r"(?m)^\S+ -{24} >8 -{24}\r?$"  # git drops this line and all below it


def stamp_message(file: str, actor: Actor, is_from_listed_device: Callable[[str], bool]) -> None:
    """Record the actor in the commit message in `file`."""
    if actor.is_agent or not _is_replayed(file, is_from_listed_device):
        _stamp(file, stamps.stamp_for(actor))


def is_amending() -> bool:
    return os.environ.get(_SOURCE) == "commit" and os.environ.get("PRE_COMMIT_COMMIT_OBJECT_NAME") == "HEAD"


def _is_replayed(file: str, is_from_listed_device: Callable[[str], bool]) -> bool:
    """A rebase replays commits unseen, so each keeps the stamp that it has, or its lack of one."""
    git_dir = os.path.dirname(file)
    if not all(os.path.exists(os.path.join(git_dir, name)) for name in ("rebase-merge", "CHERRY_PICK_HEAD")):
        return False

    with open(file, encoding="utf-8", errors="replace") as stream:
        return bool(stamps.values(stream.read(), stamps.ACTOR)) or not is_from_listed_device("CHERRY_PICK_HEAD")


def _stamp(file: str, actor: str) -> None:
    with open(file, encoding="utf-8", errors="surrogateescape", newline="") as stream:
        text, rest = _split(stamps.unstamped(stream.read()))
    # Git aborts on a message that is blank or an untouched template, and a stamp would make it neither.
    aborts = not re.sub(r"(?m)^Signed-off-by: .*", "", text).strip() or _is_template(file, text)
    with open(file, "w", encoding="utf-8", errors="surrogateescape", newline="") as stream:
        stream.write((text if aborts else stamps.stamped(text, actor)) + rest)


def _split(message: str) -> tuple[str, str]:
    """The message's text, and the comments below it, which git drops if an editor was opened."""
    text = re.split(_SCISSORS, message, maxsplit=1)[0]
    if os.environ.get("GIT_EDITOR") != ":":  # that is git's sign that it opens none
        from fedmem.git.repository import comment_mark

        lines, mark = text.splitlines(keepends=True), comment_mark()
        while lines and (lines[-1].startswith(mark) or not lines[-1].strip()):
            lines.pop()
        text = "".join(lines)
    return text, message[len(text) :]


def _is_template(file: str, text: str) -> bool:
    """Only the first stage is told that the message is a template, so it leaves the text for the second."""
    kept = os.path.join(os.path.dirname(file), "FEDMEM_TEMPLATE")
    words = " ".join(text.split()).encode(errors="surrogateescape")
    if os.environ.get(_SOURCE) == "template":
        with open(kept, "wb") as stream:
            stream.write(words)
        return True
    if not os.path.exists(kept):
        return False
    with open(kept, "rb") as stream:
        template = stream.read()
    os.remove(kept)
    return _SOURCE not in os.environ and words == template
