"""Looking for many patterns in one pass over a text."""

from collections.abc import Iterable
from typing import Any

# Within RE2's usual 8 MB, varied text makes it build the same states again and again. This is only a ceiling.
_MAX_STATE_BYTES = 48 * 1024 * 1024


def compile_set(patterns: Iterable[str]) -> Any:
    """Compile patterns into one matcher, whose `Match` gives the indexes of those that occur in a text, or None."""
    import re2

    options = re2.Options()
    options.max_mem = _MAX_STATE_BYTES
    matcher = re2.Set.SearchSet(options)
    for pattern in patterns:
        matcher.Add(pattern)
    matcher.Compile()
    return matcher
