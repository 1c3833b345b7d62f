"""Undoes what a terminal or a print statement adds to rows of data. Every line keeps its number."""

import ast
import functools
import re
from collections.abc import Callable
from itertools import islice

from treegen.data.notes import Note
from treegen.io.csv.notes import BracketsRemoved, TimePrefixRemoved

#: So many of the first lines are tried, and this share of them must fit. The rest may be a header or start-up messages.
_TRIAL_LINES = 50
_FITTING_SHARE = 0.6
_TRIAL_CHARACTERS = 200_000

_CLOCK = r"(?:\d{4}-\d\d-\d\d[ T])?\d\d?:\d\d:\d\d(?:[.:]\d+)?"
#: The time of arrival as the serial monitors of Arduino and PlatformIO write it, or in brackets as terminals do.
#: A second time after it would make a range of times, which is data.
_TIME_PREFIX = re.compile(rf"(?:(?<=[\r\n])|\A)(?:{_CLOCK} -?>(?: |$)(?!\d\d?:\d\d)|\[{_CLOCK}\] )", re.MULTILINE)

_STRING = r"""'(?:[^'\\\r\n]|\\.)*+'|"(?:[^"\\\r\n]|\\.)*+\""""
_SCALAR = rf"{_STRING}|[-+]?(?:[0-9.][-+0-9.eE]*+|inf|nan)|None|True|False|null|true|false"
#: An item of a printed list. NumPy 2 prints its own scalars as calls.
_ITEM = rf"np\.\w+\((?:{_SCALAR})\)|np\.(?:True|False)_|{_SCALAR}"
#: A line that is one list or tuple of two or more items. A NumPy array has no commas. A label may follow a list.
_PRINTED_LIST = re.compile(
    rf"[ \t]*[\[(] *(?P<items>(?:{_ITEM})(?:(?:, *| +)(?:{_ITEM}))++) *(?:\),?|\](?:[, ] *(?P<label>[-\w]+)|,)?)[ \t]*"
)
_ITEMS = re.compile(_ITEM)
_LINE = re.compile(r"[^\r\n]+")


def without_capture_marks(text: str) -> tuple[str, list[Note]]:
    """Plain delimited text, and a note for each thing that was removed. Other text is returned as it is."""
    notes: list[Note] = []
    prefix = _usual_match(text, _TIME_PREFIX.match)
    if prefix:
        text = _TIME_PREFIX.sub("", text)
        notes.append(TimePrefixRemoved(prefix.strip()))
    if _usual_match(text, _PRINTED_LIST.fullmatch):
        text = _LINE.sub(_list_as_csv, text)
        notes.append(BracketsRemoved())
    return text, notes


def _usual_match(text: str, match: Callable[[str], re.Match[str] | None]) -> str | None:
    """The first match among the first lines, if enough of them have one."""
    lines = [line[0] for line in islice(_LINE.finditer(text, 0, _TRIAL_CHARACTERS), _TRIAL_LINES)]
    found = [each[0] for each in map(match, lines) if each]
    return found[0] if found and len(found) >= _FITTING_SHARE * len(lines) else None


def _list_as_csv(line: re.Match[str]) -> str:
    found = _PRINTED_LIST.fullmatch(line[0])
    if not found:
        return line[0]
    cells = ",".join(map(_item_as_csv, _ITEMS.findall(found["items"])))
    return f"{cells},{found['label']}" if found["label"] else cells


@functools.lru_cache(maxsize=4096)
def _item_as_csv(item: str) -> str:
    if item.startswith("np."):
        item = item.partition("(")[2].removesuffix(")") or item.removeprefix("np.").removesuffix("_")
    if item in ("None", "null"):
        return ""
    if item[0] not in "'\"":
        return item
    return '"' + _string_value(item).replace('"', '""') + '"'


def _string_value(literal: str) -> str:
    """The text of a string literal. An escape that would break a line, or that Python lacks, stays as it is."""
    if re.fullmatch(r"(?:[^\\]|\\[\\'\"t]|\\x[1-9a-f][0-9a-f]|\\u[0-9a-ce-f][0-9a-f]{3})*+", literal):
        return str(ast.literal_eval(literal))
    return literal[1:-1]
