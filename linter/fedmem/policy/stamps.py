"""The trailers of a commit message that say who made the commit (its stamp), and which commits it approves.

This runs twice in every commit that a person makes, so it must not import the linter.
"""

import re

from fedmem.actor import Actor

# The keys of the trailers.
ACTOR = "Memory-Actor"
RATIFIES = "Memory-Ratifies"
ROTATED = "Memory-Rotated"

# The values of the ACTOR trailer.
HUMAN = "human"
AGENT = "agent"

_STAMP_LINE = re.compile(rf"(?im)^{ACTOR}[ \t]*:.*\n?")
_ENDS_IN_TRAILERS = re.compile(r"\S\s*\n\r?\n(?:[\w-]+: .*\n)+\Z")


def stamp_for(actor: Actor) -> str:
    """Return the value of the ACTOR trailer for this actor's commits."""
    return AGENT if actor.is_agent else HUMAN


def values(message: str, key: str) -> set[str]:
    """Return the values of a trailer in lower case.

    Every line is searched, because a host's squash merge leaves trailers in the middle of the message.
    """
    found = re.findall(rf"(?im)^{key}[ \t]*:[ \t]*(\S+)[ \t\r]*$", message)
    return {value.lower() for value in found}


def unstamped(message: str) -> str:
    """Return the message without any stamp."""
    return _STAMP_LINE.sub("", message)


def stamped(message: str, stamp: str) -> str:
    """Return the message with this stamp and no other. If the message ends in trailers, the stamp joins them."""
    text = unstamped(message).rstrip() + "\n"
    if not _ENDS_IN_TRAILERS.search(text):
        text += "\n"
    return f"{text}{ACTOR}: {stamp}\n"
