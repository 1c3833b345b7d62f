"""Numbers as people write them: 1,234.5 and 1.234,5, $12, 7%, (30), 1e-3."""

import math
import re
from collections.abc import Iterable

from treegen.data.text import MISSING_WORDS, PLAIN

_CURRENCY = r"(?:(?:US|R|A|C|HK|NZ)?\$|[€£¥₹₩₽₺₪₫฿¢元￥]|zł|kr\.?|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD)"
DRESSED = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+]?)\s?(?:{_CURRENCY}\s*)?(?P<late>[-+(]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'\u2019\s]{0,400}?[0-9])?[.,]?)(?P<power>[eE][-+]?[0-9]{1,4})?"
    rf"(?:\s*(?:{_CURRENCY}|%))?(?P<close>[-)]?)"
)
GROUPED = {
    mark: re.compile(
        rf"(?P<whole>[0-9]*|[1-9][0-9]{{0,2}}(?:[{other}'\u2019\s][0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}})"
        rf"(?:[{sign}](?P<part>[0-9]*))?"
    )
    for mark, sign, other in (("point", ".", ","), ("comma", ",", "."))
}
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {0x2212: ord("-")}  # full-width forms, true minus
_INFINITY = re.compile(r"[-+]?inf(?:inity)?", re.IGNORECASE)


def is_code(text: str) -> bool:
    """Whether `text` has a leading zero, like 01 and 001, which are equal only as numbers."""
    return len(text) > 1 and text[0] == "0" and text[1].isdigit()


def readings(text: str) -> tuple[float, float]:
    """The value of tidy `text` if the decimal mark is a point, and if it is a comma. NaN where it is no number.

    A percentage keeps the figure as written, so 7% is 7.
    """
    if text.isascii() and text.isdigit():
        return float(text), float(text)
    text = text if text.isascii() else text.translate(_NARROW)
    found = DRESSED.fullmatch(text.replace(",-", ",0").replace(".-", ".0") if text.endswith("-") else text)  # 5,- is 5
    if not found:
        value = float(text) if _INFINITY.fullmatch(text) else math.nan
        return value, value
    marks = (found["open"] or "") + found["sign"] + found["late"] + found["close"]
    if marks not in ("", "+", "-", "()"):
        return math.nan, math.nan
    values = []
    for pattern in GROUPED.values():
        if parts := pattern.fullmatch(found["digits"]):
            whole = parts["whole"] if parts["whole"].isdigit() else re.sub(r"\D", "", parts["whole"])
            value = float(f"0{whole}.{parts['part'] or ''}{found['power'] or ''}")
            values.append(value if marks in ("", "+") else -value)
        else:
            values.append(math.nan)
    return values[0], values[1] if "$" not in text or math.isnan(values[0]) or values[0] == values[1] else math.nan


def evident_marks(column: Iterable[str]) -> set[str]:
    """The decimal mark that a column of numbers cannot do without. Lists like `1,2` and `1,2,3` show nothing."""
    cells = [cell for cell in column if cell not in MISSING_WORDS]
    if not any("." in cell or "," in cell for cell in cells):
        return set()
    plain = all(map(PLAIN["point"].fullmatch, cells))
    possible = {
        mark
        for way, mark in enumerate(GROUPED)
        if (plain and mark == "point") or not any(math.isnan(readings(cell)[way]) for cell in cells)
    }
    return possible if len(possible) == 1 else set()
