"""Chooses the format of a column whose cells can be read in several, or stops where that would be a guess.

The rules for new rows differ in places from those for training: what a model has read one way, it goes on reading so.
"""

import re
from typing import NamedTuple

import numpy as np

from treegen.data.column import Column
from treegen.data.notes import Note
from treegen.data.schema import Schema
from treegen.data.text import tidy
from treegen.io.infer import dates, numbers
from treegen.io.infer.notation import ParsedColumn
from treegen.io.infer.notes import HoursComeFirst, PointGroupsThousands, YearComesLast

#: A figure before the colon that is larger than this is no hour of a day.
_LAST_HOUR = 24
_ONE_COLON = re.compile(r"[-+]?(\d+):\d\d")


class Choice(NamedTuple):
    """The chosen `format`. With `is_lasting`, later files must be read with it in mind."""

    format: str
    is_lasting: bool = False
    note: Note | None = None


def choose_decimal(parsed: ParsedColumn, requested: str | None, *, may_be_thousands: bool) -> Choice:
    """The decimal mark. Unless `may_be_thousands`, the point of `1.200` beside `900` is known to be none of those."""
    possible = parsed.possible_formats(requested)
    chosen = parsed.settle(possible, _default_decimal(parsed, possible, may_be_thousands))
    with_point = next((text for text in parsed.texts.values if "." in text), None) if chosen == "comma" else None
    if with_point is None:
        return Choice(chosen)
    return Choice(chosen, is_lasting=True, note=PointGroupsThousands(parsed.name, tidy(with_point)))


def _default_decimal(parsed: ParsedColumn, possible: list[str], may_be_thousands: bool) -> str | None:
    """The decimal mark of the rest of the file, or of training, where it is safe to apply to these values."""
    mark = parsed.raw.decimal
    delimiter = parsed.raw.source_facts.get("delimiter", "comma")
    ambiguous = parsed.marked(parsed.ambiguous(possible))
    if any("," in text for text in ambiguous):
        return mark
    if mark == "comma" and delimiter == "comma":
        return None  # between commas, `1.234` is never taken for a thousand unasked
    if mark or delimiter == "semicolon":  # semicolons are usual where the mark is a comma
        return mark
    if may_be_thousands and delimiter != "comma" and numbers.look_grouped(parsed.marked(parsed.readable)):
        return None
    return "point"


def choose_date_order(parsed: ParsedColumn, requested: str | None, trained: Schema | None) -> Choice:
    """The order of day, month and year. A year of two digits comes last unless the cells or the user say otherwise."""
    possible = parsed.possible_formats(requested)
    order = trained.dates if trained else None
    in_doubt = parsed.marked(parsed.ambiguous(possible))
    if "ymd" not in possible or not in_doubt or (trained and trained.short_year_first):
        has_short_year = any(map(dates.has_short_year, parsed.marked(parsed.readable)))
        return Choice(parsed.settle(possible, order), is_lasting=has_short_year)

    # Between dashes, new rows are in doubt unless the model says that the year comes last.
    has_dashes = "-" in in_doubt[0][: len("yy-")]
    if trained and has_dashes and order in (None, "ymd"):
        return Choice(parsed.settle(possible, order))
    possible.remove("ymd")
    note = None if order in possible else YearComesLast(parsed.name, in_doubt[0])
    return Choice(parsed.settle(possible, order), is_lasting=True, note=note)


def choose_time_units(parsed: ParsedColumn, requested: str | None, trained: Column | None) -> Choice:
    """Whether a time with one colon starts with hours, as it does by default, or with minutes.

    `trained` is the model's column, if these are new rows.
    """
    if trained and trained.times and not requested:
        misfits = parsed.misfits(trained.times)
        if misfits.any():
            raise parsed.error(
                misfits, f"is not {trained.times}, as times were in training; correct it, or give --times"
            )
        return Choice(trained.times)
    possible = parsed.possible_formats(requested)
    ambiguous = parsed.marked(parsed.ambiguous(possible))
    if not ambiguous:
        is_lasting = len(possible) == 1 and bool(parsed.ambiguous(["h:m", "m:s"]).any() or parsed.misfits("h:m").any())
        return Choice(possible[0], is_lasting)

    firsts = [int(found[1]) if (found := _ONE_COLON.match(text)) else 0 for text in ambiguous]
    has_two_colons = trained or any(text.count(":") == 2 for text in parsed.texts.values)
    if has_two_colons and max(firsts) > _LAST_HOUR:  # race times have 59:30 beside 1:02:10
        return Choice(parsed.settle(possible, None))
    return Choice("h:m", is_lasting=True, note=HoursComeFirst(parsed.name, ambiguous[int(np.argmax(firsts))]))
