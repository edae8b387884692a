"""Making text from notes and agents safe to print."""

import re

from fedmem.guards import hidden_characters
from fedmem.guards.scanner import Scanner, rewrite
from fedmem.guards.secrets import redact

_UNSEEN = Scanner([detector for detector in hidden_characters.DETECTORS if detector.kind != hidden_characters.CONTROL])
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]"


def clean(text: str) -> str:
    """Secrets are redacted. What would steer a terminal or hide from a reader is named, as `<U+001B>`.

    Newlines, tabs, emoji and the joiners that scripts need are kept.
    """
    text = redact(text)
    if text.replace("\n", "").isprintable() and text.isascii():
        return text
    text = re.sub(_UNPRINTABLE, lambda match: _shown(match[0]), text.replace("\r\n", "\n"))
    return rewrite(text, _UNSEEN.scan(text), _shown)


def _shown(run: str) -> str:
    return f"<{hidden_characters.named(run)}>"
