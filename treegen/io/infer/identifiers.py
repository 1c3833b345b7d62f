"""Finds the columns by which a tree could memorise rows: names, ids, row counters and clocks.

Values alone seldom tell an identifier from a measurement, so most rules need the heading to agree.
"""

import re
from collections.abc import Sequence

import numpy as np

from treegen._util.arrays import Array, Floats
from treegen.data.column import Column, DateColumn, NumberColumn
from treegen.data.read_report import LeftOut
from treegen.io.raw_table import Cells, Numbers, RawTable

#: The words of a heading in any style: `user_id`, `userID`, `User Id`. Other scripts are not split by case.
_HEADING_WORD = re.compile(r"[A-Z]+(?![a-zß-ÿ])|[A-Z]?[a-zß-ÿ]+|[^\W\d_]+|[#№]")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


#: Things of which a table has many, and that new rows bring new ones of. A store or a region is not among them.
_ENTITIES = _words(
    "account acct applicant application booking card case claim client cust customer device driver emp employee "
    "invoice item loan member object order participant passenger patient person player policy record respondent sample "
    "serial session student subject ticket transaction user visitor"
)
_ID_WORDS = _words("id uid uuid guid rowid") | {f"{entity}id" for entity in _ENTITIES}
#: After an entity, or alone, these make the name of an identifier: `account_no`.
_NUMBER_WORDS = _words("no nr num number # key ref")
#: Words that suggest a row counter, and those that add nothing to them, as in `row number`.
_COUNTER_WORDS = _words("idx index record row rownum rownames unnamed")
_FILLER_WORDS = _NUMBER_WORDS | _words("name names s sl sr sno")
#: A serial number in other languages. Some join it to the word before it.
_FOREIGN_SERIAL = re.compile(
    r"(?:^|\W|_)(?:номер|ид|идентификатор|n[º°]|lp|s[\u0131i]ra|stt|identifiant|identificador|folio|matr[ií]cul[ae])(?:$|\W|_)"
    r"|^(?:num[eé]ro|número|numer)(?:$|[ _]d?e?[ _]?(?:s[eé]rie|client|cuenta|compte))"
    r"|№|(?:nummer|nr\.?|kennung|编号|編號|序号|序號|学号|工号|账号|单号|番号|連番|번호|순번|연번)$",
    re.IGNORECASE,
)

#: `name` is a person's after one of these, and these other words are one by themselves.
_NAME_QUALIFIERS = _ENTITIES - _words("item object device") | _words("first last full family given middle sur")
_NAME_WORDS = _words(
    "surname forename firstname lastname fullname username customername nachname vorname familienname apellido "
    "apellidos prénom prenom cognome sobrenome фамилия имя фио 姓名 氏名 이름 성명"
)
_EMAIL_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+\.\w+")

#: A clock by these words is one whenever it rises.
_CLOCK_WORDS = _words("millis micros timestamp uptime epoch unixtime ticks tick clock ts")
#: A heading of only these words is a clock if it also rises in even steps; otherwise it may be a sorted measurement.
_TIME_WORDS = _words("time t elapsed unix utc ms us ns s sec secs seconds milliseconds zeit")
#: Seconds since 1970 from 2001 to 2039.
_EPOCH_SECONDS = (1e9, 2.2e9)

#: With fewer categories, text that seldom repeats may only mean that the table is small.
_MIN_UNIQUE_TEXTS = 30
#: Fewer different customers or names are as good as categories.
_MIN_ENTITIES = 10
#: Another id, such as a store's, is a category unless it has this many values, and at most so many rows for each.
_MIN_OTHER_IDS = 30
_MOST_ROWS_PER_ID = 10
#: Any two different values are unique and in order.
_MIN_ROWS = 3
#: Where the heading says little, the pattern of the values must hold over so many rows.
_MIN_PATTERN_ROWS = 20
#: A pattern may break in one row of ten, as where a logger restarts or a visit is recorded twice.
_MOSTLY = 0.9
#: Unnamed numbers are taken for ids only from these sizes on: if they count by one, and if they are in no order.
_LEAST_COUNTING_ID = 1_000
_LEAST_UNORDERED_ID = 100_000
#: A series that starts between these is one of years.
_FIRST_YEAR = 1_500
_LAST_YEAR = 2_100
#: So many standard errors show that a column is related to the target.
_RELATED = 3


def identifies_rows(column: Column, values: Array, heading: str | None) -> LeftOut | None:
    """Why a tree could memorise the rows by this column, or None if it could not."""
    if not column.is_ordered:
        return _text_identifier(column, len(values), heading or "")
    if len(values) < _MIN_ROWS:
        return None
    if isinstance(column, DateColumn):
        return LeftOut.TIMESTAMP if _is_strictly_monotonic(values) else None
    if _is_clock(column, values, heading):
        return LeftOut.TIMESTAMP if _is_strictly_monotonic(values) else LeftOut.CLOCK
    if heading is None or not isinstance(column, NumberColumn):
        return None
    if _names_identifier(heading, values):
        return LeftOut.UNIQUE_INTEGERS
    if _is_id_heading(heading) and _is_whole(values):
        return _repeated_id(heading, len(np.unique(values[~np.isnan(values)])), len(values))
    return None


def _names_identifier(heading: str, values: Floats) -> bool:
    """Whether the values are unique whole numbers, under a heading that is blank or suggests an identifier."""
    words = _heading_words(heading)
    is_sure = (
        not heading.strip()
        or _is_id_heading(heading)
        or bool(_ID_WORDS.intersection(words))
        or bool(_FOREIGN_SERIAL.search(heading))
    )
    if is_sure:
        return _are_unique_integers(values)
    if words and _COUNTER_WORDS.union(_FILLER_WORDS).issuperset(words):
        # `NO` is also a gas, so without a word for a counter the values must rise.
        is_counter = bool(_COUNTER_WORDS.intersection(words)) or bool((np.diff(values) > 0).all())
        return is_counter and _are_unique_integers(values)
    # `row number` counts rows, but `uv index` measures something unless its values do just that.
    if _COUNTER_WORDS.intersection(words):
        return _is_whole(values) and _counts_by_one(values)
    return len(words) > 1 and words[-1] in ("no", "nr", "#") and _are_unique_integers(values)


def identifies_rows_by_position(raw: RawTable, column: Column, values: Array, labels: Array) -> LeftOut | None:
    """The same for a file's first column, where programs put ids, if its heading is absent or is not understood."""
    heading = raw.headings[0] if raw.headings else None
    if not isinstance(column, NumberColumn) or len(values) < _MIN_PATTERN_ROWS or not _is_whole(values):
        return None
    starts_like_id = values[0] in (0, 1) or (
        values[0] >= _LEAST_COUNTING_ID and not _FIRST_YEAR <= values[0] <= _LAST_YEAR
    )
    counts_rows = starts_like_id and _counts_by_one(values)
    if heading is None:
        is_serial = not any(map(_has_large_numbers, raw.cells[1:-1])) and _are_serial_numbers(values, labels)
        return LeftOut.UNIQUE_INTEGERS if counts_rows or is_serial else None
    if not heading.strip() or heading.startswith("Unnamed: "):  # as pandas writes the index of frames that were joined
        return LeftOut.INDEX if np.mean(np.diff(values) == 1) > 0.5 else None
    is_other_script = heading.isalpha() and not any(map(str.isascii, heading))
    return LeftOut.UNIQUE_INTEGERS if is_other_script and counts_rows and values[0] == 1 else None


def _heading_words(heading: str) -> list[str]:
    return [word.lower() for word in _HEADING_WORD.findall(heading)]


def _is_id_heading(heading: str) -> bool:
    """Whether a heading ends in the word `id`, or is like `account_no`. `humid` and `no_of_orders` are not."""
    words = _heading_words(heading)
    if not words:
        return False
    if words[-1] in _ID_WORDS or (words[0] == "id" and len(words) > 1):
        return True
    return len(words) > 1 and words[-1] in _NUMBER_WORDS and words[-2] in _ENTITIES


def _text_identifier(column: Column, rows: int, heading: str) -> LeftOut | None:
    distinct = len(column.categories)
    if distinct >= _MIN_UNIQUE_TEXTS and 2 * distinct > rows:
        return LeftOut.UNIQUE_TEXT
    if distinct < _MIN_ENTITIES:
        return None
    sample = column.categories[:: max(distinct // _MIN_UNIQUE_TEXTS, 1)]
    if np.mean([bool(_EMAIL_ADDRESS.fullmatch(text)) for text in sample]) >= _MOSTLY:
        return LeftOut.EMAIL_ADDRESSES
    if _is_name_heading(heading, sample, _has_few_rows_each(distinct, rows)):
        return LeftOut.NAMES
    return _repeated_id(heading, distinct, rows) if _is_id_heading(heading) else None


def _is_name_heading(heading: str, sample: Sequence[str], are_many: bool) -> bool:
    """Whether a column holds people's names. A bare `name` may be a product's, so its values must look like them."""
    words = _heading_words(heading)
    if words == ["name"]:
        return are_many and not any(map(str.isdigit, "".join(sample)))
    is_qualified = len(words) > 1 and words[-1] == "name" and words[-2] in _NAME_QUALIFIERS
    return is_qualified or bool(_NAME_WORDS.intersection(words[-1:]))


def _repeated_id(heading: str, distinct: int, rows: int) -> LeftOut | None:
    words = set(_heading_words(heading))
    is_entity = bool(words & _ENTITIES) or words <= _ID_WORDS
    if (is_entity and distinct >= _MIN_ENTITIES) or _has_few_rows_each(distinct, rows):
        return LeftOut.IDS
    return None


def _has_few_rows_each(distinct: int, rows: int) -> bool:
    return distinct >= _MIN_OTHER_IDS and rows <= _MOST_ROWS_PER_ID * distinct


def _is_clock(column: Column, values: Floats, heading: str | None) -> bool:
    """Whether the values tell when each row was logged."""
    if len(values) < _MIN_PATTERN_ROWS:
        return False
    words = set(_heading_words(heading or ""))
    is_named_clock = bool(words & _CLOCK_WORDS)
    may_be_clock = words <= _TIME_WORDS if words else heading is None and not isinstance(column, NumberColumn)
    if not (is_named_clock or may_be_clock or _is_epoch(values)):
        return False
    steps = np.diff(values)
    if is_named_clock or _is_epoch(values):
        return bool(np.mean(steps >= 0) >= _MOSTLY and np.mean(steps > 0) > 0)  # a coarse clock repeats
    usual = np.median(steps)
    return bool(usual > 0 and np.mean(np.abs(steps - usual) <= usual / 2) >= _MOSTLY)


def _is_epoch(values: Floats) -> bool:
    """Whether the first and last value are recent times in seconds since 1970, or in a thousandth part of that unit."""
    low, high = _EPOCH_SECONDS
    first = values[0]
    return any(low * unit < first < values[-1] < min(high * unit, 1.2 * first) for unit in (1, 1e3, 1e6, 1e9))


def _are_serial_numbers(values: Floats, labels: Array) -> bool:
    """Whether unnamed whole numbers are large and nearly all different, and either rise or say nothing of the target.

    Amounts, unlike ids, often end in zero or span several orders of magnitude when sorted.
    """
    if not values.min() >= _LEAST_COUNTING_ID or np.mean(values % 10 == 0) > 0.5:
        return False
    if len(np.unique(values)) < _MOSTLY * len(values):
        return False
    is_large = np.median(values) >= _LEAST_UNORDERED_ID
    if np.mean(np.diff(values) >= 0) >= _MOSTLY and is_large and np.median(values) < 1.5 * values[0]:
        return True
    return bool(is_large) and not _is_related(values, labels)


def _has_large_numbers(cells: Cells) -> bool:
    """Beside such a column, large numbers are likely to be amounts too."""
    return isinstance(cells, Numbers) and 2 * int(np.count_nonzero(cells.values >= _LEAST_UNORDERED_ID)) > len(cells)


def _is_related(values: Floats, labels: Array) -> bool:
    """The Kruskal-Wallis test of the values' ranks, between classes or between the quarters of a numeric target."""
    groups = labels if labels.dtype.kind == "i" else 4 * _ranks(labels) // len(labels)
    ranks = _ranks(values) - (len(values) - 1) / 2
    sizes = np.bincount(groups)
    between = (np.bincount(groups, ranks)[sizes > 0] ** 2 / sizes[sizes > 0]).sum()
    freedom = np.count_nonzero(sizes) - 1
    return bool(between / ranks.var(ddof=1) > freedom + _RELATED * np.sqrt(2 * freedom))


def _ranks(values: Array) -> Array:
    return np.argsort(np.argsort(values, kind="stable"))


def _is_strictly_monotonic(values: Floats) -> bool:
    steps = np.diff(values)
    return bool((steps > 0).all() or (steps < 0).all())


def _is_whole(values: Floats) -> bool:
    """Whether no value has a fraction. Some may be missing."""
    return not (values > np.floor(values)).any()


def _counts_by_one(values: Floats) -> bool:
    return bool((np.diff(values) == 1).all())


def _are_unique_integers(values: Floats) -> bool:
    return _is_whole(values) and bool((np.diff(np.sort(values)) > 0).all())
