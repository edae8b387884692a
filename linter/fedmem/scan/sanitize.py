"""Making text safe to print, and refusing text that is unsafe to store."""

import re

from fedmem.errors import Refusal
from fedmem.markdown.text import line_at
from fedmem.scan.hidden import CHARACTER_DETECTORS, CONTROL, describe_characters, find_hidden
from fedmem.scan.hidden import SCANNER as HIDDEN_SCANNER
from fedmem.scan.scanner import Scanner, rewrite
from fedmem.scan.secrets import SCANNER as SECRET_SCANNER
from fedmem.scan.secrets import find_secrets, may_have_escapes, redact

_ANYTHING_UNSAFE = Scanner([*SECRET_SCANNER.detectors, *HIDDEN_SCANNER.detectors])
_INVISIBLE_TEXT = Scanner([detector for detector in CHARACTER_DETECTORS if detector.kind != CONTROL])
# Control characters other than tab and newline, Unicode's line and paragraph separators, and lone surrogates.
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]"


def sanitize(text: str) -> str:
    """Redact secrets, and spell out characters that would control a terminal or hide from a reader, as `<U+001B>`.

    Newlines, tabs, emoji and the joiners that some scripts need are kept.
    """
    text = redact(text)
    # Most text is plain ASCII. Returning here saves compiling and running a second scanner.
    if text.isascii() and text.replace("\n", "").isprintable():
        return text
    text = text.replace("\r\n", "\n")
    if not text.replace("\n", "").isprintable():  # The pattern is slow to compile.
        text = re.sub(_UNPRINTABLE, lambda match: _spell_out(match[0]), text)
    return rewrite(text, _INVISIBLE_TEXT.scan(text), _spell_out)


def _spell_out(characters: str) -> str:
    return f"<{describe_characters(characters)}>"


def one_line(text: str) -> str:
    """Sanitize a text, and join its lines and words with single spaces."""
    return " ".join(sanitize(text).split())


def is_plainly_safe(text: str) -> bool:
    """Return True if one pass shows that `find_secrets` and `find_hidden` would find nothing, as for most notes."""
    return not may_have_escapes(text) and not _ANYTHING_UNSAFE.scan(text)


def is_safe(text: str) -> bool:
    """Return whether `require_safe` accepts a text."""
    try:
        require_safe(text)
    except Refusal:
        return False
    return True


def require_safe(text: str) -> None:
    """Raise Refusal if a text holds a secret, hidden text or a planted instruction. The message never quotes it."""
    secrets = find_secrets(text)
    if secrets:
        raise Refusal(
            f"the text holds a secret ({secrets[0].kind}, line {line_at(text, secrets[0].start)})",
            "Leave the value out, and say where it is kept instead.",
        )
    hidden = find_hidden(text)
    if hidden:
        raise Refusal(
            f"the text holds {hidden[0].kind} (line {line_at(text, hidden[0].start)})",
            "Write it again in plain, visible words. To describe an attack, quote it as code.",
        )
