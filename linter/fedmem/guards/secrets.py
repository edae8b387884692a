"""Finding secrets in text, and taking them out of it. Nothing here opens a connection."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from fedmem.guards import secret_labels, secret_plugins, secret_tokens, secret_unlisted
from fedmem.guards.scanner import Scanner, rewrite

REDACTED = "(redacted)"  # plain text to YAML and Markdown alike, as square and angle brackets are not

# Where two detectors find the same value, the earlier one names it.
SCANNER = Scanner(
    [*secret_tokens.DETECTORS, *secret_plugins.DETECTORS, *secret_labels.DETECTORS, *secret_unlisted.DETECTORS]
)


class Secret(NamedTuple):
    """Where a secret is. It does not hold the value, so it is safe to print and to cache."""

    start: int
    end: int
    kind: str


def find_secrets(text: str) -> list[Secret]:
    """In order, and never overlapping."""
    return list(map(Secret._make, SCANNER.scan(text)))


def mask(text: str, found: Iterable[Secret]) -> str:
    """`text` with dots for its secrets. Every offset, line and indent stays, so that it parses as it did."""
    return rewrite(text, found, lambda secret: re.sub(r"\S", "•", secret))


def redact(text: str) -> str:
    found = SCANNER.scan(text)
    return rewrite(text, found, lambda _: REDACTED) if found else text
