"""Finding secrets in text, and taking them out of it. Nothing here opens a network connection."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence

from fedmem.scan.scanner import Scanner, Span, merge_overlaps, rewrite
from fedmem.scan.secret_labels import LABEL_DETECTORS, PASSWORD
from fedmem.scan.secret_plugins import PLUGIN_DETECTORS
from fedmem.scan.secret_tokens import TOKEN_DETECTORS
from fedmem.scan.secret_unlisted import UNLISTED_DETECTORS

Secret = Span  # A secret is only ever passed around as its offsets and kind, never as its value.

REDACTED = "(redacted)"  # Round brackets are plain text to both YAML and Markdown. Square and angle ones are not.

# If two detectors find the same value, the earlier one gives it its kind.
SCANNER = Scanner([*TOKEN_DETECTORS, *PLUGIN_DETECTORS, *LABEL_DETECTORS, *UNLISTED_DETECTORS])

# Ways to write an ASCII character that would break up a secret.
_ESCAPE = (
    r"%(?:25){0,3}(?P<url>[2-7][0-9A-Fa-f])"  # A URL inside another URL is encoded again.
    r"|&#(?:[xX](?P<html>[2-7][0-9A-Fa-f])|(?P<decimal>[3-9][0-9]|1[01][0-9]|12[0-6]));"
    r"|\\(?:u00(?P<json>[2-7][0-9A-Fa-f])|(?P<plain>[_/-]))"
    r"|\u200b"  # A zero-width space stands for nothing.
)
_MAX_VALUES_SEARCHED_AGAIN = 20  # Each costs a pass over the text.
_MIN_LENGTH_SEARCHED_AGAIN = 8  # A shorter value may also be an ordinary word.


def find_secrets(text: str) -> list[Secret]:
    """Return the secrets in a text, in order and never overlapping.

    A value that is a secret in one place is also reported wherever the text repeats it.
    """
    spans = SCANNER.scan(text)
    if may_have_escapes(text):
        spans += _find_escaped(text)
    if not spans:
        return []
    return merge_overlaps(spans + _find_repeats(text, spans))


def may_have_escapes(text: str) -> bool:
    """Return whether a text may spell a character as an escape. This is far quicker than searching for `_ESCAPE`."""
    return "%" in text or "\\" in text or "\u200b" in text or ("&" in text and "&#" in text)


def _find_escaped(text: str) -> list[Span]:
    """Scan the text with its escapes decoded, and return the spans with their offsets in the original."""
    ends = [0]  # the offset in the decoded text after each escape
    shifts = [0]  # how much longer the original is up to there

    def decode(escape: re.Match[str]) -> str:
        character = _character_of(escape)
        shifts.append(shifts[-1] + len(escape[0]) - len(character))
        ends.append(escape.end() - shifts[-1])
        return character

    pattern = re.compile(_ESCAPE)  # It is slow to compile, and most hooks never need it.
    decoded = pattern.sub(decode, text)
    if decoded == text:
        return []
    spans = []
    for span in SCANNER.scan(decoded):
        last = span.end - 1
        start = span.start + shifts[bisect_right(ends, span.start) - 1]
        last_start = last + shifts[bisect_right(ends, last) - 1]
        escape = pattern.match(text, last_start)
        is_in_file_name = span.kind == PASSWORD and text.endswith("%20", 0, start)  # as in `Password%20Policy2.md`
        if not is_in_file_name:
            spans.append(Span(start, escape.end() if escape else last_start + 1, span.kind))
    return spans


def _character_of(escape: re.Match[str]) -> str:
    if escape["decimal"]:
        return chr(int(escape["decimal"]))
    digits = escape["url"] or escape["html"] or escape["json"]
    if digits:
        return chr(int(digits, 16))
    return escape["plain"] or ""


def _find_repeats(text: str, spans: Sequence[Span]) -> list[Span]:
    kinds_by_value = {}
    for span in spans[:_MAX_VALUES_SEARCHED_AGAIN]:
        value = text[span.start : span.end]
        if len(value) >= _MIN_LENGTH_SEARCHED_AGAIN:
            kinds_by_value[value] = span.kind
    repeats = []
    for value, kind in kinds_by_value.items():
        if text.count(value) > 1:
            repeats += [Span(match.start(), match.end(), kind) for match in re.finditer(re.escape(value), text)]
    return repeats


def mask(text: str, found: Iterable[Secret]) -> str:
    """Replace these secrets with dots. Every offset, line and indent is kept, so the text parses as it did."""
    return rewrite(text, found, lambda secret: re.sub(r"\S", "•", secret))


def mask_secrets(text: str) -> str:
    """Find the secrets in a text and mask them."""
    return mask(text, find_secrets(text))


def redact(text: str) -> str:
    """Replace each secret in a text with `(redacted)`."""
    return rewrite(text, find_secrets(text), lambda _: REDACTED)


def redact_file(data: bytes) -> bytes:
    """Replace each secret in a UTF-8 file. Any other file, such as an image, is returned as it is."""
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return data
    return redact(text).encode()
