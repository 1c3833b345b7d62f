"""Numbers as people write them: 1,234.5 and 1.234,5, $12, 7%, (30), 1e-3."""

import math
import re
from collections.abc import Iterable

from treegen.data.text import MISSING_WORDS, PLAIN

_CURRENCY = r"(?:(?:US|R|A|C|HK|NZ)?\$|[€£¥₹₩₽₺₪₫฿¢元￥]|zł|kr\.?|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD)"
_CURRENCY_SIGN = re.compile(_CURRENCY)
#: Other ways to write a currency that has a sign.
_CURRENCY_SIGNS = {"US$": "$", "USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "￥": "¥", "INR": "₹", "kr.": "kr"}
#: A number with its sign, currency, percent sign or accounting brackets. The HTML report's form uses it too.
FORMATTED = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+]?)\s?(?:{_CURRENCY}\s*)?(?P<late>[-+(]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'\u2019\s]{0,400}?[0-9])?[.,]?)(?P<power>[eE][-+]?[0-9]{1,4})?"
    rf"(?:\s*(?:{_CURRENCY}|%))?(?P<close>[-)]?)"
)
#: For each decimal mark, the `digits` of such a number: ungrouped, in thousands, or in the Indian 12,34,567.
GROUPED = {
    mark: re.compile(
        rf"(?P<whole>[0-9]*|[1-9][0-9]{{0,2}}(?:[{other}'\u2019\s][0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}})"
        rf"(?:[{sign}](?P<part>[0-9]*))?"
    )
    for mark, sign, other in (("point", ".", ","), ("comma", ",", "."))
}
#: Translates full-width forms and the true minus sign.
_TO_ASCII = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {0x2212: ord("-")}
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
    if not text.isascii():
        text = text.translate(_TO_ASCII)
    if text.endswith("-"):
        text = text.replace(",-", ",0").replace(".-", ".0")  # the price 5,- is 5
    found = FORMATTED.fullmatch(text)
    if not found:
        value = float(text) if _INFINITY.fullmatch(text) else math.nan
        return value, value
    signs = (found["open"] or "") + found["sign"] + found["late"] + found["close"]
    if signs not in ("", "+", "-", "()"):
        return math.nan, math.nan

    digits = found["digits"]
    power = found["power"] or ""
    is_negative = signs in ("-", "()")
    point = _value(GROUPED["point"], digits, power, is_negative)
    comma = _value(GROUPED["comma"], digits, power, is_negative)
    if "$" in text and not math.isnan(point) and point != comma:
        return point, math.nan  # dollars are written with a point wherever that reading is possible
    return point, comma


def _value(grouping: re.Pattern[str], digits: str, power: str, is_negative: bool) -> float:
    """The value of `digits` under one of the `GROUPED` patterns, or NaN if they do not fit it."""
    parts = grouping.fullmatch(digits)
    if not parts:
        return math.nan
    whole = parts["whole"]
    if not whole.isdigit():
        whole = re.sub(r"\D", "", whole)
    value = float(f"0{whole}.{parts['part'] or ''}{power}")
    return -value if is_negative else value


def currency_of(text: str) -> str | None:
    """The currency that a number names, as its sign where it has a usual one."""
    found = _CURRENCY_SIGN.search(text)
    return found and _CURRENCY_SIGNS.get(found[0], found[0])


def has_trailing_minus(text: str) -> bool:
    """Whether a number is like `2-`: negative in a ledger, but also a grade or an open range. `5,-` is a price."""
    return text.endswith("-") and text[-2:-1].isdigit()


def look_grouped(cells: list[str]) -> bool:
    """Whether numbers are like `900` beside `1.200`, as no program would print 900 and 1.2."""
    dotted = [cell for cell in cells if "." in cell]
    bare = [cell for cell in cells if "." not in cell]
    ends_in_zero = any(re.search(r"\.\d\d0", cell) for cell in dotted)
    return ends_in_zero and bool(bare) and not any(re.search(r"\d{4}", cell) for cell in bare)


def evident_marks(column: Iterable[str]) -> set[str]:
    """The decimal mark that a column of numbers cannot do without. Lists like `1,2` and `1,2,3` show nothing."""
    cells = [cell for cell in column if cell not in MISSING_WORDS]
    if not any("." in cell or "," in cell for cell in cells):
        return set()
    possible = set()
    if all(map(PLAIN["point"].fullmatch, cells)) or not any(math.isnan(readings(cell)[0]) for cell in cells):
        possible.add("point")
    if not any(math.isnan(readings(cell)[1]) for cell in cells):
        possible.add("comma")
    return possible if len(possible) == 1 else set()
