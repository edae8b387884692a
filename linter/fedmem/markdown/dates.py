"""Dates as people write them, in English or Portuguese. No time zone is assumed or applied."""

import re
from datetime import date

_ENGLISH_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_PORTUGUESE_MONTHS = ("jan", "fev", "mar", "abr", "mai", "jun", "jul", "ago", "set", "out", "nov", "dez")

_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ]+\d\d?:\d\d.*)?")
_DIGITS_ONLY = r"(\d{4})(\d\d)(\d\d)(?:\d{4}|\d{6})?"
_YEAR_LAST = r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})(?: +\d\d?:\d\d.*)?"


def parse_date(text: str) -> date:
    """Return the date that `text` gives.

    Raise ValueError if it is no date or could be two. The message continues a sentence that starts with the field.
    """
    year, month, day = _date_parts(text.strip().strip("[]"))
    try:
        return date(year, month, day)
    except ValueError:
        raise ValueError("is not a day in the calendar") from None


def date_or_none(text: str | None) -> date | None:
    if not text:
        return None
    try:
        return parse_date(text)
    except ValueError:
        return None


def _date_parts(text: str) -> tuple[int, int, int]:
    match = _YEAR_FIRST.fullmatch(text) or re.fullmatch(_DIGITS_ONLY, text)
    if match:
        year, month, day = map(int, match.groups())
        return year, month, day

    match = re.fullmatch(_YEAR_LAST, text)
    if match:
        first, second, year = map(int, match.groups())
        if first != second and max(first, second) <= 12:
            raise ValueError(f"could be {year}-{second:02}-{first:02} or {year}-{first:02}-{second:02}")
        return year, min(first, second), max(first, second)

    return _spelled_date_parts(text)


def _spelled_date_parts(text: str) -> tuple[int, int, int]:
    """Read `March 15, 2026`, `15 Mar 2026` or `15 de março de 2026`."""
    months = []
    for word in re.findall(r"[^\W\d]{3,}", text.lower()):
        abbreviation = word[:3]
        if abbreviation in _ENGLISH_MONTHS:
            months.append(_ENGLISH_MONTHS.index(abbreviation) + 1)
        elif abbreviation in _PORTUGUESE_MONTHS:
            months.append(_PORTUGUESE_MONTHS.index(abbreviation) + 1)

    numbers = re.findall(r"\d+", text)
    if len(months) != 1 or len(numbers) != 2:
        raise ValueError("is not a date")
    day, year = sorted(numbers, key=len)
    if len(day) > 2 or len(year) != 4:
        raise ValueError("is not a date")
    return int(year), months[0], int(day)
