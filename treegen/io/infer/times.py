"""Times of day and durations as people write them, as seconds: 16:41, 4:41 PM, 0:13:06, 2 days 01:00:00, 1h 30m."""

import math
import re
from collections.abc import Sequence

from treegen.data.text import plain_form

#: In `1,200 min` the comma may separate thousands, so that is no time.
_DECIMAL = r"\d{1,9}(?:(?:\.|,(?!\d{3}\b))\d+)?"
#: Python and pandas put days first, and give the rest a sign of its own. .NET writes `1.18:15:00`.
_WITH_COLON = (
    r"(?:(?P<days>-?\d{1,6})(?: days?,? |\.(?=\d\d:\d\d:)))?(?P<sign>[-+]?)(?P<first>\d{1,6}):(?P<second>[0-5]\d)"
    r"(?::(?P<third>[0-5]\d))?(?P<part>[.,]\d+)?(?:Z| Uhr)?"
)
_AM_OR_PM = (
    r"(?P<first>0?[1-9]|1[0-2])(?:[:.](?P<second>[0-5]\d)(?::(?P<third>[0-5]\d)(?P<part>[.,]\d+)?)?)?"
    r"\s?(?P<half>[ap])\.?m\.?"
)
_FRENCH = r"(?P<h>\d\d?)\s?h\s?(?P<m>[0-5]\d)"
_EAST_ASIAN = r"(?P<h>\d\d?)[時时点시] ?(?P<m>[0-5]?\d)[分분](?: ?(?P<s>[0-5]?\d)[秒초])?"
#: A race time under a minute, beside others like `1:04.32`.
_BARE_SECONDS = r"(?P<bare>[0-5]?\d[.,]\d\d?\d?)"
_ISO_8601 = (
    r"(?P<sign>-?)P(?=.)(?:(?P<d>\d{1,6})D)?"
    rf"(?:T(?=.)(?:(?P<h>{_DECIMAL})H)?(?:(?P<m>{_DECIMAL})M)?(?:(?P<s>{_DECIMAL})S)?)?"
)
_WITH_UNITS = (
    rf"(?P<sign>-?)(?=\d)(?:(?P<d>{_DECIMAL}) ?d(?:ays?)?,? ?)?(?:(?P<h>{_DECIMAL}) ?h(?:rs?|ours?)?,? ?)?"
    rf"(?:(?P<m>{_DECIMAL}) ?m(?:ins?|inutes?)?,? ?)?(?:(?P<s>{_DECIMAL}) ?s(?:ecs?|econds?)?)?"
    rf"(?: ?(?P<ms>{_DECIMAL}) ?ms)?"
)
#: The ways to write a time, in any case. The HTML report uses them too.
FORMS = [_WITH_COLON, _AM_OR_PM, _FRENCH, _EAST_ASIAN, _ISO_8601, _WITH_UNITS, _BARE_SECONDS]
UNIT_SECONDS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1, "ms": 0.001}

_STARTS_LIKE_TIME = re.compile(r"[-+]?(?:\d|P[T\d])")
#: What `str` makes of Python's `time` and `timedelta`, and the same without seconds.
_PLAIN = re.compile(r"(?:-?\d+ days?,? \+?)?\d+:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?", re.ASCII)
#: One number with a unit may as well be 5 metres, or the name of a size.
_ONE_UNIT = re.compile(rf"{_DECIMAL}|-?P?{_DECIMAL} ?(?![ap]m)(?P<unit>ms|[a-z])[a-z]*", re.IGNORECASE)
#: So many values with several units between them are durations, and no categories.
_MANY_VALUES = 10
#: Of a column with more distinct values, so many are looked at before all are parsed.
_SAMPLE_SIZE = 500

_NO_READINGS = (math.nan, math.nan)


def readings(text: str) -> tuple[float, float]:
    """The value of tidy `text` if `12:34` is hours and minutes, and if it is minutes and seconds. NaN where no time."""
    if text == "0":
        return 0.0, 0.0
    if _STARTS_LIKE_TIME.match(text):
        plain = plain_form(text)
        for form in FORMS:
            found = re.fullmatch(form, plain, re.IGNORECASE)
            if found:
                return _readings_of({name: part for name, part in found.groupdict().items() if part})
    return _NO_READINGS


def _readings_of(parts: dict[str, str]) -> tuple[float, float]:
    if "first" in parts:
        return _clock_readings(parts)
    if "bare" in parts:
        return math.nan, float(parts["bare"].replace(",", "."))
    seconds = _unit_seconds(parts)
    return seconds, seconds


def is_surely_time(text: str) -> bool:
    """Whether tidy `text` is a time that could be nothing else."""
    return not _ONE_UNIT.fullmatch(text) and not all(map(math.isnan, readings(text)))


def is_plain(text: str) -> bool:
    """Whether `text` is a time as a program prints it."""
    return bool(_PLAIN.fullmatch(text))


def has_times(values: Sequence[str]) -> bool:
    """Whether a column with these distinct values may be one of times."""
    sample = [value.strip() for value in values[:: max(len(values) // _SAMPLE_SIZE, 1)]]
    sample = list(filter(_STARTS_LIKE_TIME.match, sample))
    if any(map(is_surely_time, sample)):
        return True
    with_unit = [_ONE_UNIT.fullmatch(text) for text in sample if not math.isnan(readings(text)[0])]
    units = {found["unit"].lower() for found in with_unit if found and found["unit"]}
    return len(with_unit) > _MANY_VALUES and len(units) > 1


def _clock_readings(parts: dict[str, str]) -> tuple[float, float]:
    first = int(parts["first"])
    if "half" in parts:
        first = first % 12 + (12 if parts["half"].lower() == "p" else 0)
    second = parts.get("second", "0")
    part = parts.get("part", "").replace(",", ".")
    sign = -1 if parts.get("sign") == "-" else 1
    days = UNIT_SECONDS["d"] * int(parts.get("days", 0))

    if "third" in parts or "half" in parts or "days" in parts:
        seconds = days + sign * (3600 * first + 60 * int(second) + float(parts.get("third", "0") + part))
        return seconds, seconds
    hours_first = math.nan if part else float(3600 * first + 60 * int(second))
    return sign * hours_first, sign * (60 * first + float(second + part))


def _unit_seconds(parts: dict[str, str]) -> float:
    seconds = sum(float(parts.get(unit, "0").replace(",", ".")) * size for unit, size in UNIT_SECONDS.items())
    return -seconds if "sign" in parts else seconds
