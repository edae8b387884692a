"""Finding secrets in text, and taking them out of it. Nothing here opens a network connection."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

from fedmem.scan.scanner import Scanner, Span, merge_overlaps, rewrite
from fedmem.scan.secret_labels import LABEL_DETECTORS
from fedmem.scan.secret_plugins import PLUGIN_DETECTORS
from fedmem.scan.secret_tokens import TOKEN_DETECTORS
from fedmem.scan.secret_unlisted import UNLISTED_DETECTORS

Secret = Span  # A secret is only ever passed around as its offsets and kind, never as its value.

REDACTED = "(redacted)"  # Round brackets are plain text to both YAML and Markdown. Square and angle ones are not.

# If two detectors find the same value, the earlier one gives it its kind.
SCANNER = Scanner([*TOKEN_DETECTORS, *PLUGIN_DETECTORS, *LABEL_DETECTORS, *UNLISTED_DETECTORS])

# Characters that can break up a secret: the backslash of Markdown's `\_`, and a zero-width space.
_INTERRUPTION = r"\\(?=_)|\u200b"
_MAX_VALUES_SEARCHED_AGAIN = 20  # Each costs a pass over the text.
_MIN_LENGTH_SEARCHED_AGAIN = 8  # A shorter value may also be an ordinary word.


def find_secrets(text: str) -> list[Secret]:
    """Return the secrets in a text, in order and never overlapping.

    A value that is a secret in one place is also reported wherever the text repeats it.
    """
    spans = SCANNER.scan(text)
    if "\\_" in text or "\u200b" in text:
        spans += _find_interrupted(text)
    if not spans:
        return []
    return merge_overlaps(spans + _find_repeats(text, spans))


def _find_interrupted(text: str) -> list[Span]:
    """Scan the text without its interruptions, and return the spans with their offsets in the original."""
    # These are the offsets in the shortened text at which a character was removed.
    gaps = [match.start() - count for count, match in enumerate(re.finditer(_INTERRUPTION, text))]
    spans = []
    for span in SCANNER.scan(re.sub(_INTERRUPTION, "", text)):
        start = span.start + bisect_right(gaps, span.start)
        end = span.end + bisect_left(gaps, span.end)
        spans.append(Span(start, end, span.kind))
    return spans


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
