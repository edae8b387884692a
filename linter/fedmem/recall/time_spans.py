"""Finding the time that a question names, in English or Portuguese: "in March", "on 3 May 2026", "last week"."""

import calendar
import re
from contextlib import suppress
from datetime import date, timedelta

from fedmem.markdown.dates import MONTH_NUMBERS

TimeSpan = tuple[date, date]  # The first and the last day.

_YEARS_BACK = 10  # A month with no year may mean that month of any recent year.

_MONTH = "|".join(MONTH_NUMBERS)
_YEAR = r"(?:19|20)\d\d"
_DAY = r"\d\d?(?!\d)"
_ISO_DATE = rf"(?<![\w-])(?P<year>{_YEAR})-(?P<month>\d\d)(?:-(?P<day>\d\d))?(?![\w-])"
_SPELLED_DATE = (
    rf"\b(?:(?P<lead_in>in|on|of|during|last|this|from|em|de)\s+)?"
    rf"(?:(?P<day_before>{_DAY})(?:st|nd|rd|th)?\s+(?:of\s+|de\s+)?)?"
    rf"(?P<month>{_MONTH})\b\.?"
    rf"(?:\s+(?P<day_after>{_DAY})(?:st|nd|rd|th)?)?"
    rf"(?:,?\s*(?:of\s+|de\s+)?(?P<year>{_YEAR})\b)?"
)
_YEAR_ALONE = rf"\b(?:in|during|of|em|de)\s+(?P<year>{_YEAR})\b"
_AGO = r"\b(?P<count>\d{1,3}|an?|one|two|three)\s+(?P<unit>day|week|month|year)s?\s+ago\b"
_COUNTS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3}
# Each phrase names a unit of the calendar, so many units before today's.
_RELATIVE_PHRASES = {
    "yesterday|ontem": ("day", 1),
    "this week|n?esta semana": ("week", 0),
    "last week|semana passada": ("week", 1),
    "this month|n?este mês": ("month", 0),
    "last month|mês passado": ("month", 1),
    "this year|n?este ano": ("year", 0),
    "last year|ano passado": ("year", 1),
}
_WORDS_OF_TIME = {*MONTH_NUMBERS, "ago", "yesterday", "week", "month", "year", "ontem", "semana", "mês", "ano"}
_OPEN_ENDED = r"\b(?:before|after|since|until|antes de|depois de|desde|até)\s+$"


def spans_named(question: str, today: date) -> list[TimeSpan]:
    """Return the spans of time that a question may mean, or none if it names no time."""
    text = question.lower()
    if _WORDS_OF_TIME.isdisjoint(re.findall(r"\w+", text)) and not any(map(str.isdigit, text)):
        return []  # Compiling the patterns takes longer than many searches do.
    try:
        return _by_date(text, today) or _by_relative_phrase(text, today) or _by_year(text)
    except ValueError:  # It is no day in the calendar, so it is probably no date.
        return []


def _by_date(text: str, today: date) -> list[TimeSpan]:
    match = re.search(_ISO_DATE, text)
    if match:
        return [_span(int(match["year"]), int(match["month"]), match["day"])]
    for match in re.finditer(_SPELLED_DATE, text):
        day = match["day_before"] or match["day_after"]
        is_a_date = day or match["year"] or match["lead_in"]  # "May" and "march" are also plain words.
        if not is_a_date or re.search(_OPEN_ENDED, text[: match.start()]):
            continue
        month = MONTH_NUMBERS[match["month"]]
        if match["year"]:
            return [_span(int(match["year"]), month, day)]
        return _in_recent_years(month, day, today)
    return []


def _in_recent_years(month: int, day: str | None, today: date) -> list[TimeSpan]:
    spans = []
    for year in range(today.year, today.year - _YEARS_BACK, -1):
        with suppress(ValueError):  # Most years have no 29 February.
            spans.append(_span(year, month, day))
    return spans


def _by_relative_phrase(text: str, today: date) -> list[TimeSpan]:
    match = re.search(_AGO, text)
    if match:
        count = _COUNTS.get(match["count"]) or int(match["count"])
        return [_units_ago(today, match["unit"], count)]
    for phrase, (unit, count) in _RELATIVE_PHRASES.items():
        if re.search(rf"\b(?:{phrase})\b", text):
            return [_units_ago(today, unit, count)]
    return []


def _by_year(text: str) -> list[TimeSpan]:
    match = re.search(_YEAR_ALONE, text)
    return [_whole_year(int(match["year"]))] if match else []


def _units_ago(today: date, unit: str, count: int) -> TimeSpan:
    if unit == "day":
        day = today - timedelta(days=count)
        return day, day
    if unit == "week":
        monday = today - timedelta(days=today.weekday(), weeks=count)
        return monday, monday + timedelta(days=6)
    if unit == "month":
        year, month_index = divmod(today.year * 12 + today.month - 1 - count, 12)
        return _span(year, month_index + 1, None)
    return _whole_year(today.year - count)


def _span(year: int, month: int, day: str | None) -> TimeSpan:
    if day:
        return date(year, month, int(day)), date(year, month, int(day))
    _, last_day = calendar.monthrange(year, month)
    return date(year, month, 1), date(year, month, last_day)


def _whole_year(year: int) -> TimeSpan:
    return date(year, 1, 1), date(year, 12, 31)
