"""The lines of a commit message that say who made the commit, and what it vouches for."""

import re

from fedmem.actor import Actor

ACTOR, RATIFIES, ROTATED = "Memory-Actor", "Memory-Ratifies", "Memory-Rotated"
HUMAN, AGENT = "human", "agent"

_STAMP = re.compile(rf"(?im)^{ACTOR}[ \t]*:.*\n?")
_ENDS_IN_TRAILERS = re.compile(r"\S\s*\n\r?\n(?:[\w-]+: .*\n)+\Z")


def stamp_for(actor: Actor) -> str:
    return AGENT if actor.is_agent else HUMAN


def values(message: str, key: str) -> set[str]:
    """The values of a trailer, on any line: a host's squash merge leaves them in the middle of the message."""
    return {value.lower() for value in re.findall(rf"(?im)^{key}[ \t]*:[ \t]*(\S+)[ \t\r]*$", message)}


def unstamped(message: str) -> str:
    return _STAMP.sub("", message)


def stamped(message: str, actor: str) -> str:
    """The message with this stamp and no other. It joins the message's own trailers, if it ends with some."""
    text = unstamped(message).rstrip() + "\n"
    return text + ("" if _ENDS_IN_TRAILERS.search(text) else "\n") + f"{ACTOR}: {actor}\n"
