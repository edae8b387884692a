"""Dates as people write them, in English or Portuguese. No time zone is assumed or applied."""

import re
from datetime import date

_ENGLISH_MONTHS = "january february march april may june july august september october november december"
_PORTUGUESE_MONTHS = "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro"
MONTH_NUMBERS = {
    name: number for months in (_ENGLISH_MONTHS, _PORTUGUESE_MONTHS) for number, name in enumerate(months.split(), 1)
}
_MONTHS_BY_ABBREVIATION = {name[:3]: number for name, number in MONTH_NUMBERS.items()}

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
        if word[:3] in _MONTHS_BY_ABBREVIATION:
            months.append(_MONTHS_BY_ABBREVIATION[word[:3]])

    numbers = re.findall(r"\d+", text)
    if len(months) != 1 or len(numbers) != 2:
        raise ValueError("is not a date")
    day, year = sorted(numbers, key=len)
    if len(day) > 2 or len(year) != 4:
        raise ValueError("is not a date")
    return int(year), months[0], int(day)
