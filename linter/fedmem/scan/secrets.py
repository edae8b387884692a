"""Finding secrets in text, and taking them out of it. Nothing here opens a connection."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from fedmem.scan import secret_labels, secret_tokens
from fedmem.scan.scanner import Scanner, Span, joined, rewrite

REDACTED = "(redacted)"  # plain text to YAML and Markdown alike, as square and angle brackets are not

# Where two detectors find the same value, the earlier one names it.
SCANNER = Scanner(
    [
        *secret_tokens.TOKEN_DETECTORS,
        *secret_tokens.PLUGIN_DETECTORS,
        *secret_labels.LABEL_DETECTORS,
        *secret_tokens.UNLISTED_DETECTORS,
    ]
)

_DISGUISE = r"\\(?=_)|\u200b"
_MAX_REPEATED, _SHORTEST_REPEATED = 20, 8  # each costs a pass over the text; a short one may be a word


class Secret(NamedTuple):
    """Where a secret is. It does not hold the value, so it is safe to print and to cache."""

    start: int
    end: int
    kind: str


def find_secrets(text: str) -> list[Secret]:
    """In order, and never overlapping. A value that is a secret in one place is one wherever the text repeats it."""
    spans = SCANNER.scan(text)
    if "\\_" in text or "\u200b" in text:
        spans += _undisguised(text)
    if not spans:
        return []
    values = {text[start:end]: kind for start, end, kind in spans[:_MAX_REPEATED] if end - start >= _SHORTEST_REPEATED}
    for value, kind in values.items():
        spans += (
            [(*match.span(), kind) for match in re.finditer(re.escape(value), text)] if text.count(value) > 1 else []
        )
    return list(map(Secret._make, joined(spans)))


def _undisguised(text: str) -> list[Span]:
    """The secrets that Markdown's `\\_` or a zero-width space breaks up."""
    gaps = [match.start() - count for count, match in enumerate(re.finditer(_DISGUISE, text))]
    spans = SCANNER.scan(re.sub(_DISGUISE, "", text))
    return [(start + bisect_right(gaps, start), end + bisect_left(gaps, end), kind) for start, end, kind in spans]


def mask(text: str, found: Iterable[Secret]) -> str:
    """`text` with dots for its secrets. Every offset, line and indent stays, so that it parses as it did."""
    return rewrite(text, found, lambda secret: re.sub(r"\S", "•", secret))


def mask_secrets(text: str) -> str:
    """Find the secrets in a text and mask them."""
    return mask(text, find_secrets(text))


def redact(text: str) -> str:
    found = find_secrets(text)
    return rewrite(text, found, lambda _: REDACTED) if found else text
