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


#: Numbers that need no interpretation, by their decimal mark.
PLAIN = {
    mark: re.compile(rf"[-+]?(?:[0-9]+(?:{sign}[0-9]*)?|{sign}[0-9]+)(?:[eE][-+]?[0-9]+)?")
    for mark, sign in (("point", r"\."), ("comma", ","))
}

#: Three letters in a row, which make text a word rather than a code.
_WORD = re.compile(r"[^\W\d_]{3}")
#: A decimal of fewer characters than this keeps its digits as a float.
_EXACT_LENGTH = 16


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
    text = tidy(text)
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
