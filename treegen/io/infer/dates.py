"""Dates as people write them, as days since 1970-01-01."""

import math
import re
from datetime import date, datetime

from treegen.data.text import EPOCH

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
MONTH_NUMBERS = {name[:length]: number for number, name in enumerate(_MONTHS, 1) for length in (3, 4, 9)}

_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))?\s?(?P<half>[AP]M)?"
    r" ?(?:Z|UTC|GMT|(?P<east>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_YEAR, _DAY, _NAME = (
    r"(?P<year>\d{4}|\d\d)",
    r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?",
    r"(?P<month>[a-z]{3,9})\.?",
)
FORMS = [
    _WEEKDAY + form + _TIME
    for form in (
        r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
        r"(?P<one>\d\d?)(?P<mark>[-/])(?P<other>\d\d?)(?P=mark)" + _YEAR,
        r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4}|(?<=\d\d\.\d\d\.)\d\d)",  # but 1.2.10 is a version
        _DAY + r"[- /]?" + _NAME + r",?[- /]?" + _YEAR,
        _NAME + r"[- ]" + _DAY + r",?[- ]" + _YEAR,
    )
]
_STARTS_LIKE_ONE = re.compile(r"\d{1,4}\D.{4}|[a-zA-Z]{3,9}\b.{1,12}\d")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?", re.ASCII)


def readings(text: str) -> tuple[float, ...]:
    """The value of tidy `text` with the day, the month and the year first. NaN where it is no date.

    A time with a zone is taken to UTC. Two-digit years run from 1969 to 2068.
    """
    try:
        if _ISO.fullmatch(text):
            return ((datetime.fromisoformat(text) - EPOCH).total_seconds() / 86_400,) * 3
    except ValueError:
        return (math.nan,) * 3
    for form in FORMS if _STARTS_LIKE_ONE.match(text) else ():
        if found := re.fullmatch(form, text, re.IGNORECASE):
            parts = found.groupdict()
            if "one" not in parts:
                return (_days(parts, parts["day"], parts["month"]),) * 3
            one, other, last = parts["one"], parts["other"], parts["year"]
            like_iso = parts["mark"] == "-" and len(one + other + last) == 6
            year_first = _days(parts | {"year": one}, last, other) if like_iso else math.nan
            return _days(parts, one, other), _days(parts, other, one), year_first
    return (math.nan,) * 3


def is_iso(text: str) -> bool:
    """Whether `text` is a date that starts with its year, month and day as ISO 8601 has them."""
    return bool(_ISO.match(text)) and not math.isnan(readings(text)[0])


def _days(parts: dict[str, str], day: str, month: str) -> float:
    year, hour = int(parts["year"]), int(parts["hour"] or 0)
    if len(parts["year"]) == 2:
        year += 1900 if year >= 69 else 2000
    try:
        number = int(month) if month.isdecimal() else MONTH_NUMBERS.get(month.lower(), 0)
        days = (date(year, number, int(day)) - EPOCH.date()).days
    except ValueError:
        return math.nan
    if hour > (12 if parts["half"] else 24):
        return math.nan
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].upper() == "PM")
    minutes = 60 * hour + int(parts["minute"] or 0)
    if parts["east"]:
        minutes -= int(parts["east"] + "1") * (60 * int(parts["hours"]) + int(parts["minutes"] or 0))
    return (days * 86_400 + 60 * minutes + float((parts["second"] or "0").replace(",", "."))) / 86_400
