"""The result of a health check, and the wording that several checks share."""

import time
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import NamedTuple

from fedmem.output import plural

_SECONDS_BY_UNIT = {"day": 86400, "hour": 3600, "minute": 60}


class HealthCheck(NamedTuple):
    """The result of one check. The field names are the keys in the JSON output."""

    name: str
    ok: bool
    summary: str  # It names no note, project or client, so an agent may see it.
    command: str = ""  # What to run or do if the check is not ok.
    details: Sequence[str] = ()
    figures: Mapping[str, object] = {}


def number_or_none(count: int) -> str:
    return str(count) if count else "none"


def describe_last_run(timestamp: float | None) -> str:
    if not timestamp:
        return "not run yet"
    return f"last ran {describe_time(timestamp)}"


def describe_time(timestamp: float) -> str:
    return describe_age(timedelta(seconds=time.time() - timestamp))


def describe_age(age: timedelta) -> str:
    for unit, seconds in _SECONDS_BY_UNIT.items():
        count = int(age.total_seconds() // seconds)
        if count >= 1:
            return f"{plural(count, unit)} ago"
    return "just now"
