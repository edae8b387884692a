"""Characters that cannot be seen, where no script or emoji needs them."""

import re
import unicodedata

from fedmem.guards.scanner import Detector, Hit

INVISIBLE = "invisible text"
REORDERED = "reordered text"
SPLIT_WORD = "an invisible character inside a word"
CONTROL = "a control character"

_TAG = "[\U000e0000-\U000e007f]"
_SELECTOR = "[\ufe00-\ufe0f\U000e0100-\U000e01ef]"
_RARE_SELECTOR = "[\ufe00-\ufe0d\U000e0100-\U000e01ef]"
_ZERO_WIDTH = "[\u034f\u180e\u200b-\u200d\u2060-\u2064\u206a-\u206f\ufeff\u115f\u1160\u3164\uffa0]"
_BLANK = f"(?:{_ZERO_WIDTH}|{_SELECTOR}|[\u00ad\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\U0001d173-\U0001d17a])"
_RIGHT_TO_LEFT = "[\u202b\u202d\u202e\u2067]"
_CONTROL = r"[\x01-\x08\x0e-\x1f\x7f\x{90}\x{9b}\x{9d}]"  # the three past ASCII open a terminal's sequences

_FLAG = "\U0001f3f4"
_FLAG_TAGS = "[\U000e0061-\U000e007a]{2}[\U000e0030-\U000e0039\U000e0061-\U000e007a]{1,3}\U000e007f"
_LONGEST_STUTTER = 12  # editors and web pages repeat one invisible character, which carries nothing


def _unless_flag(hit: Hit) -> Hit | None:
    """The flags of Scotland, Wales and other regions are spelt in tag characters."""
    return None if hit.before.endswith(_FLAG) and re.fullmatch(_FLAG_TAGS, hit.value) else hit


def _unless_variant(hit: Hit) -> Hit | None:
    """One selector picks a form of the ideograph or symbol before it. Latin letters have no forms to pick."""
    base = hit.before[-1:]
    takes_one = base > "\u0fff" if hit.value < "\U000e0100" else base >= "\u3400"
    return None if len(hit.value) == 1 and (takes_one or base + hit.value == "0\ufe00") else hit


def _if_message(hit: Hit) -> Hit | None:
    run = re.sub("[\u200e\u200f\u202a-\u202e\u2066-\u2069]", "", hit.value)  # direction marks pile up in pasted text
    return hit if len(hit.value) > 2 * _LONGEST_STUTTER or (len(run) >= 6 and len(set(run)) > 1) else None


def _if_reordering(hit: Hit) -> Hit | None:
    """Right-to-left scripts need embeddings and isolates, and phones wrap numbers in a left-to-right override."""
    if hit.value == "\u202e":
        return hit
    has_script = any(unicodedata.bidirectional(letter) in ("R", "AL", "AN") for letter in hit.before + hit.after)
    if hit.value == "\u202d":
        overridden = hit.after.partition("\u202c")[0]
        return hit if has_script and any(map(str.isalpha, overridden)) else None
    return None if has_script else hit


DETECTORS = [
    Detector(INVISIBLE, _TAG, f"{_TAG}+", _unless_flag),
    Detector(INVISIBLE, _RARE_SELECTOR, f"{_SELECTOR}*{_RARE_SELECTOR}{_SELECTOR}*", _unless_variant),
    Detector(INVISIBLE, f"{_BLANK}{{3}}", f"{_BLANK}{{6,}}", _if_message),
    Detector(REORDERED, _RIGHT_TO_LEFT, _RIGHT_TO_LEFT, _if_reordering),
    Detector(SPLIT_WORD, f"[A-Za-z0-9]{_ZERO_WIDTH}", f"[A-Za-z0-9]({_ZERO_WIDTH}+)[A-Za-z0-9]"),
    Detector(CONTROL, _CONTROL, f"{_CONTROL}+"),
]


def decoded(run: str) -> str:
    """What a run of tag characters or variation selectors spells, if it is text."""
    data = bytearray()
    for point in map(ord, run):
        if 0xE0020 <= point < 0xE007F:
            data.append(point - 0xE0000)
        elif 0xE0100 <= point <= 0xE01EF:
            data.append(point - 0xE0100 + 16)
    text = data.decode(errors="replace")
    return text if text.isprintable() and "\ufffd" not in text else ""


def named(run: str) -> str:
    return f"U+{ord(run[0]):04X}" + (f" and {len(run) - 1} more" if len(run) > 1 else "")
