"""Dates as people write them, as days since 1970-01-01."""

import math
import re
from datetime import date, datetime

from treegen.data.text import EPOCH

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
#: The number of each month, by its name in full or cut to three or four letters.
MONTH_NUMBERS = {name[:length]: number for number, name in enumerate(_MONTHS, 1) for length in (3, 4, 9)}

_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))?\s?(?P<half>[AP]M)?"
    r" ?(?:Z|UTC|GMT|(?P<east>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_MONTH_NAME = r"(?P<month>[a-z]{3,9})\.?"
#: The ways to write a date. Those with a `mark` leave the order open. The HTML report uses them too.
FORMS = [
    _WEEKDAY + form + _TIME
    for form in (
        r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
        r"(?P<one>\d\d?)(?P<mark>[-/])(?P<other>\d\d?)(?P=mark)" + _YEAR,
        r"(?P<day>\d\d?)(?P<mark>\.)(?P<month>\d\d?)\.(?P<year>\d{4}|(?<=\d\d\.\d\d\.)\d\d)",  # 1.2.10 is a version
        _DAY + r"[- /]?" + _MONTH_NAME + r",?[- /]?" + _YEAR,
        _MONTH_NAME + r"[- ]" + _DAY + r",?[- ]" + _YEAR,
    )
]
#: Rules out most other text at less cost than trying every form.
_STARTS_LIKE_DATE = re.compile(r"\d{1,4}\D.{4}|[a-zA-Z]{3,9}\b.{1,12}\d")
_SHORT_DATE = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d\d(?!\d)")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?", re.ASCII)

_SECONDS_PER_DAY = 86_400
#: Two-digit years from this one on are in the 1900s, as for POSIX `strptime`.
_CENTURY_PIVOT = 69
_NO_READINGS = (math.nan, math.nan, math.nan)


def readings(text: str) -> tuple[float, float, float]:
    """The value of tidy `text` with the day, the month and the year first. NaN where it is no date.

    A time with a zone is taken to UTC. Two-digit years run from 1969 to 2068.
    """
    if _ISO.fullmatch(text):
        try:
            days = (datetime.fromisoformat(text) - EPOCH).total_seconds() / _SECONDS_PER_DAY
        except ValueError:
            return _NO_READINGS
        return days, days, days
    if _STARTS_LIKE_DATE.match(text):
        for form in FORMS:
            found = re.fullmatch(form, text, re.IGNORECASE)
            if found:
                return _readings_of(found.groupdict())
    return _NO_READINGS


def _readings_of(parts: dict[str, str]) -> tuple[float, float, float]:
    """The three readings of the groups that one of the `FORMS` matched."""
    if "mark" not in parts:
        days = _days(parts, year=parts["year"], month=parts["month"], day=parts["day"])
        return days, days, days
    first = parts.get("one") or parts["day"]
    second = parts.get("other") or parts["month"]
    third = parts["year"]
    day_first = _days(parts, year=third, month=second, day=first)
    # Between dots, the month never comes first.
    month_first = day_first if parts["mark"] == "." else _days(parts, year=third, month=first, day=second)
    if len(first) == 2 and len(third) == 2:
        year_first = _days(parts, year=first, month=second, day=third)
    else:
        year_first = day_first if parts["mark"] == "." else math.nan
    return day_first, month_first, year_first


def has_short_year(text: str) -> bool:
    """Whether a date is three figures, of which none has four digits."""
    return bool(_SHORT_DATE.match(text))


def is_iso(text: str) -> bool:
    """Whether `text` is a date that starts with its year, month and day as ISO 8601 has them."""
    return bool(_ISO.match(text)) and not math.isnan(readings(text)[0])


def _days(parts: dict[str, str], *, year: str, month: str, day: str) -> float:
    """The value of this date, at the time of day that `parts` has. NaN if there is no such date or hour."""
    year_number = int(year)
    if len(year) == 2:
        year_number += 1900 if year_number >= _CENTURY_PIVOT else 2000
    try:
        month_number = int(month) if month.isdecimal() else MONTH_NUMBERS.get(month.lower(), 0)
        days = (date(year_number, month_number, int(day)) - EPOCH.date()).days
    except ValueError:
        return math.nan
    seconds = float((parts["second"] or "0").replace(",", "."))
    return (days * _SECONDS_PER_DAY + 60 * _utc_minutes(parts) + seconds) / _SECONDS_PER_DAY


def _utc_minutes(parts: dict[str, str]) -> float:
    """The whole minutes from the date's midnight in UTC to the time that `parts` has. NaN if there is no such hour."""
    hour = int(parts["hour"] or 0)
    am_or_pm = parts["half"]
    if hour > (12 if am_or_pm else 24):
        return math.nan
    if am_or_pm:
        hour %= 12
        if am_or_pm.upper() == "PM":
            hour += 12
    minutes = 60 * hour + int(parts["minute"] or 0)
    if not parts["east"]:
        return minutes
    offset = 60 * int(parts["hours"]) + int(parts["minutes"] or 0)
    return minutes - offset if parts["east"] == "+" else minutes + offset
