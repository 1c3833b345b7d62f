"""Keeps a column of percentages on one scale. Text has `7%`, which is 7, where a workbook's cell holds 0.07."""

from decimal import Decimal

import numpy as np

from treegen._util.arrays import Bools, Floats
from treegen._util.errors import show
from treegen.data.text import number_text
from treegen.io.raw_table import RawTable

#: Bare numbers this many times smaller than the largest percentage would be at most twice as large, as fractions.
SUSPICIOUS_RATIO = 50


def typical_size(values: Floats) -> float:
    """The median magnitude, leaving out zeros, which are alike on both scales. It is 0 if there are no others."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    return float(np.median(sizes)) if len(sizes) else 0.0


def could_be_fractions(bare: Floats, percentages: Floats) -> bool:
    """Whether numbers without a sign could stand for a hundred times as many percent."""
    largest = float(np.abs(percentages[np.isfinite(percentages)]).max(initial=0))
    return 0 < typical_size(bare) <= max(1, largest / SUSPICIOUS_RATIO)


def on_scale(
    raw: RawTable, position: int, values: Floats, *, scale: str | None, requested: str | None, known: Floats
) -> Floats:
    """The `values` of a column, which are the figures as written, on the scale that the column has in the model.

    `scale` is how training read the column's percentages, if it had any, and `known` are numbers on that scale.
    `requested` is the option `--percent`. Without it, cells that could be on either scale are an error.
    """
    has_sign = raw.cells[position].percentages()
    if scale == "as-written":
        if requested == "fraction":
            return np.where(has_sign, values, _shifted(values, 2))
        if not requested and raw.from_file:
            _refuse_bare_numbers(raw, position, values, has_sign, known)
        return values
    if "fraction" in (scale, requested):
        return np.where(has_sign, _shifted(values, -2), values)
    if not requested:
        _refuse_percentages(raw, position, values, has_sign, known)
    return values


def _refuse_bare_numbers(raw: RawTable, position: int, values: Floats, has_sign: Bools, known: Floats) -> None:
    """In a column of percentages, raise an error if the numbers without a sign may be fractions."""
    bare = values[~has_sign]
    is_workbook = "sheet" in raw.source_facts  # whose cell of any size may be shown as a percentage
    in_doubt = typical_size(bare) > 0 if is_workbook else could_be_fractions(bare, known)
    if in_doubt:
        row = int((~has_sign & (np.abs(values) > 0)).argmax())
        raise raw.error(
            row,
            position,
            f"the column holds percentages, and {number_text(values[row])} has no % sign; give --percent fraction "
            "if 0.07 means 7%, as in a workbook, or --percent as-written if 7 does",
        )


def _refuse_percentages(raw: RawTable, position: int, values: Floats, has_sign: Bools, known: Floats) -> None:
    """In a column that had no percent sign in training, raise an error for one if the `known` may be fractions."""
    if has_sign.any() and could_be_fractions(known, values[has_sign]):
        row = int(has_sign.argmax())
        raise raw.error(
            row,
            position,
            f"{show(number_text(values[row]) + '%')} is a percentage, but training had numbers without the sign; give "
            "--percent fraction if 0.07 meant 7% there, as in a workbook, or --percent as-written if 7 did",
        )


def _shifted(values: Floats, places: int) -> Floats:
    """Move the decimal point. Multiplying would turn 0.07 into 7.000000000000001."""
    distinct, inverse = np.unique(values, return_inverse=True)
    return np.array([float(Decimal(repr(value)).scaleb(places)) for value in distinct.tolist()])[inverse]
