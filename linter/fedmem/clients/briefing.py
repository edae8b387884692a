"""The brief, cut to what a client passes on whole."""

from fedmem.clients.model import Profile
from fedmem.recall.brief import brief
from fedmem.recall.reader import Reader


def briefing(reader: Reader, profile: Profile, notice: str = "", reserved: int = 0) -> str:
    """`notice` follows the brief, and `reserved` is left free for what else the answer holds."""
    tail = f"\n{notice}" if notice else ""
    room = characters = profile.cap - reserved - profile.size(tail)
    while (size := profile.size(text := brief(reader, characters))) > room:
        characters = len(text) * room // size - 1
    return text + tail
