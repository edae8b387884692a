"""Routes to a value inside parsed settings, such as `["hooks", "Stop", 0]`."""

import copy
from collections.abc import Sequence
from typing import Any

Route = Sequence[str | int]  # the keys and list indexes to follow from the top


def follow(data: Any, route: Route) -> tuple[int, Any]:
    """Follow keys through mappings as far as they exist. Return how many did, and the value that they lead to."""
    for depth, key in enumerate(route):
        if not isinstance(data, dict) or key not in data:
            return depth, data
        data = data[key]
    return len(route), data


def without(data: Any, route: Route) -> Any:
    """Return a copy of the data that lacks the value at `route`."""
    first, *rest = route
    data = copy.copy(data)
    if rest:
        data[first] = without(data[first], rest)
    else:
        del data[first]
    return data
