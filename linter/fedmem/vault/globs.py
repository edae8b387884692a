"""Globs over vault paths, the same on every system."""

import re
from collections.abc import Callable
from functools import lru_cache


def is_glob(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


@lru_cache(maxsize=512)
def matcher(*patterns: str) -> Callable[[str], bool]:
    """Whether a path, or a folder above it, fits a pattern. Patterns start at the root; `**` crosses folders."""
    if not patterns:
        return lambda _: False
    from wcmatch import glob

    bare = [pattern.replace("\\", "/").removeprefix("./").strip("/") for pattern in patterns]
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX | glob.IGNORECASE
    translated, _ = glob.translate(
        [form for pattern in bare for form in (pattern, f"{pattern}/**")], flags=flags, limit=0
    )
    compiled = re.compile("|".join(translated))
    return lambda path: compiled.match(path) is not None
