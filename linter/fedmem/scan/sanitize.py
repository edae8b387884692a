"""Making text safe to print, and refusing text that is unsafe to store."""

import re

from fedmem.errors import Refusal
from fedmem.scan import hidden
from fedmem.scan.hidden import find_hidden
from fedmem.scan.scanner import Scanner, rewrite
from fedmem.scan.secrets import find_secrets, redact

_UNSEEN = Scanner([detector for detector in hidden.CHARACTER_DETECTORS if detector.kind != hidden.CONTROL])
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]"


def sanitize(text: str) -> str:
    """Secrets are redacted. What would steer a terminal or hide from a reader is named, as `<U+001B>`.

    Newlines, tabs, emoji and the joiners that scripts need are kept.
    """
    text = redact(text)
    if text.replace("\n", "").isprintable() and text.isascii():
        return text
    text = re.sub(_UNPRINTABLE, lambda match: _shown(match[0]), text.replace("\r\n", "\n"))
    return rewrite(text, _UNSEEN.scan(text), _shown)


def one_line(text: str) -> str:
    """Sanitize a text, and join its lines and words with single spaces."""
    return " ".join(sanitize(text).split())


def is_safe(text: str) -> bool:
    """Return whether `require_safe` would accept a text."""
    return not find_secrets(text) and not find_hidden(text)


def _shown(run: str) -> str:
    return f"<{hidden.named(run)}>"


def require_safe(text: str) -> None:
    """Refuse a text that holds a secret, hidden text or a planted instruction. The refusal never quotes it."""
    if secrets := find_secrets(text):
        raise Refusal(
            f"the text holds a secret ({secrets[0].kind}, {_place(text, secrets[0].start)})",
            "Leave the value out, and say where it is kept instead.",
        )
    if hidden := find_hidden(text):
        raise Refusal(
            f"the text holds {hidden[0].kind} ({_place(text, hidden[0].start)})",
            "Write it again in plain, visible words. To describe an attack, quote it as code.",
        )


def _place(text: str, offset: int) -> str:
    line = text.count("\n", 0, offset) + 1
    return f"line {line}"
