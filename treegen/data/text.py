"""Values as plain text, and when two texts are the same name."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

Label = str | int | float | bool

EPOCH = datetime(1970, 1, 1)

#: Words that mean a missing value in a column of numbers or dates.
MISSING_WORDS = frozenset(
    spelling
    for word in ("", "?", "NA", "N/A", "#N/A", "<NA>", "NaN", "Null")
    for spelling in (word, word.lower(), word.upper())
) | {"None"}

#: What a spreadsheet program writes to CSV for a formula that failed, in its commonest languages. It is an empty cell.
SHEET_ERRORS = frozenset(
    "#DIV/0! #N/A #NAME? #NULL! #NUM! #REF! #VALUE! #SPILL! #CALC! #ERROR! Err:502 Err:504 Err:522 "  # noqa: SIM905
    "#NV #WERT! #BEZUG! #ZAHL! #VALEUR! #NOM? #NOMBRE! #N/D #¡DIV/0! #¡VALOR! #¡REF! #¡NUM! #¿NOMBRE? #VALOR! #VALORE! "
    "#DEEL/0! #WAARDE! #N/B #ДЕЛ/0! #ЗНАЧ! #ССЫЛКА! #ЧИСЛО! #ИМЯ? #Н/Д".split()  # noqa: RUF001
)

#: Numbers that need no interpretation, by their decimal mark.
PLAIN = {
    mark: re.compile(rf"[-+]?(?:[0-9]+(?:{sign}[0-9]*)?|{sign}[0-9]+)(?:[eE][-+]?[0-9]+)?")
    for mark, sign in (("point", r"\."), ("comma", ","))
}

#: Three letters in a row, which make text a word rather than a code.
_WORD = re.compile(r"[^\W\d_]{3}")
#: Spaces other than the plain one, and the full-width and half-width forms of other characters.
VARIANT_FORMS = re.compile(r"[\u00a0\u2000-\u200a\u202f\u205f\u3000\uff01-\uffee]+")
#: Characters that only say where a line may break.
BREAK_HINTS = re.compile(r"[\u00ad\u200b\u2060\ufeff]")
#: A decimal of fewer characters than this keeps its digits as a float.
_EXACT_LENGTH = 16
#: Below so many seconds, a float holds every microsecond and the hours have at most six digits.
_LONGEST_TIME = 3.6e9


def number_text(value: float) -> str:
    """The shortest text that reads back as `value`."""
    return repr(float(value) + 0.0).removesuffix(".0")


def as_number(text: str) -> float:
    """The value of a plain number, and NaN for any other text."""
    return float(text) if PLAIN["point"].fullmatch(text) else math.nan


def plain_decimal(text: str) -> str:
    """`2.50` as `2.5` and `2.0` as `2`. Other text, such as the code `007`, stays as it is."""
    if "." not in text or len(text) >= _EXACT_LENGTH:
        return text
    value = as_number(text)
    return number_text(value) if math.isfinite(value) else text


def tidy(text: str) -> str:
    """Text without the differences that nobody can see."""
    return text.strip() if text.isascii() else unicodedata.normalize("NFC", text).strip("\ufeff\u200b").strip()


def plain_form(text: str) -> str:
    """Tidy text with plain spaces and letters of ordinary width. Unlike NFKC, this keeps `m²` apart from `m2`."""
    if text.isascii():
        return text.strip()
    narrowed = VARIANT_FORMS.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return tidy(BREAK_HINTS.sub("", narrowed))


def folded_name(name: str) -> str:
    """What the spellings of a column's name share."""
    return plain_form(name).casefold()


def column_names(headings: Sequence[str]) -> list[str]:
    """Distinct names: `column3` for a blank third heading, and `x_2` for the second `x`."""
    wanted = [tidy(heading) for heading in headings]
    taken = set(wanted)
    if len(taken) == len(wanted) and "" not in taken:
        return wanted
    repeats = defaultdict[str, int](int)
    names = []
    for position, heading in enumerate(wanted, 1):
        base = heading or f"column{position}"
        repeats[base] += 1
        name = base
        if repeats[base] > 1 or not heading:
            number = max(repeats[base], 2)
            while name in taken:
                name = f"{base}_{number}"
                repeats[base] = number
                number += 1
        taken.add(name)
        names.append(name)
    return names


def identity(text: str, case_sensitive: bool) -> str:
    """What all spellings of a category share. Case counts in short or mixed codes such as `Aa`, `mW` and `MHz`."""
    text = plain_form(text)
    lower = text.lower()
    if case_sensitive or text == lower or not (lower == "no" or _WORD.search(text)):
        return text
    return lower if text in (text.upper(), text.capitalize(), text.title()) else text


def label_text(label: object) -> str:
    """A label or category as text. `3.0` is `3`, since frames turn whole numbers into floats at will."""
    return number_text(label) if isinstance(label, float) else str(label)


def date_text(days: float) -> str:
    """Days since 1970-01-01 as an ISO date, with the time unless it is midnight."""
    try:
        moment = EPOCH + timedelta(milliseconds=round(days * 86_400_000))
    except OverflowError:
        return number_text(days)
    return moment.isoformat(" ", "milliseconds").removesuffix(".000").removesuffix(" 00:00:00")


def time_text(seconds: float) -> str:
    """Seconds as `H:MM:SS`, with any fraction to a microsecond. The hours may pass 24."""
    if not abs(seconds) < _LONGEST_TIME:
        return number_text(seconds)
    minutes, microseconds = divmod(round(abs(seconds) * 1e6), 60_000_000)
    hours, minutes = divmod(minutes, 60)
    rest = f"{microseconds / 1e6:09.6f}".rstrip("0").removesuffix(".")
    return f"{'-' if seconds < 0 else ''}{hours}:{minutes:02}:{rest}"
