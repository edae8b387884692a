"""Dates as people write them. No time zone is invented or applied."""

import re
from datetime import date

_MONTHS = {
    name: number
    for names in ("jan feb mar apr may jun jul aug sep oct nov dec", "jan fev mar abr mai jun jul ago set out nov dez")
    for number, name in enumerate(names.split(), 1)
}
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ]+\d\d?:\d\d.*)?|(\d{4})(\d\d)(\d\d)(?:\d{4}|\d{6})?")
_YEAR_LAST = r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})(?: +\d\d?:\d\d.*)?"


def parse_date(text: str) -> date:
    """Raises ValueError, in words for the user, if `text` is no date or could be two."""
    bare = text.strip().strip("[]")
    if match := _YEAR_FIRST.fullmatch(bare):
        year, month, day = (int(part) for part in match.groups() if part)
    elif match := re.fullmatch(_YEAR_LAST, bare):
        first, second, year = map(int, match.groups())
        if first != second and max(first, second) <= 12:
            raise ValueError(f"could be {year}-{second:02}-{first:02} or {year}-{first:02}-{second:02}")
        month, day = sorted((first, second))
    else:
        year, month, day = _spelled(bare)
    try:
        return date(year, month, day)
    except ValueError:
        raise ValueError("is not a day in the calendar") from None


def date_or_none(text: str | None) -> date | None:
    try:
        return parse_date(text) if text else None
    except ValueError:
        return None


def _spelled(text: str) -> tuple[int, int, int]:
    """`March 15, 2026`, `15 Mar 2026`, `15 de março de 2026`."""
    months = [_MONTHS[word[:3]] for word in re.findall(r"[^\W\d]{3,}", text.lower()) if word[:3] in _MONTHS]
    numbers = sorted(re.findall(r"\d+", text), key=len)
    if len(months) != 1 or len(numbers) != 2 or len(numbers[0]) > 2 or len(numbers[1]) != 4:
        raise ValueError("is not a date")
    return int(numbers[1]), months[0], int(numbers[0])
