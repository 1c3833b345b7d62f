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
    sheet: RawTable,
    position: int,
    values: Floats,
    signed: Bools,
    *,
    scale: str | None,
    chosen: str | None,
    known: Floats,
) -> Floats:
    """The `values` as written, of which the `signed` ones had a `%`, on the scale of the column.

    `scale` is how training read the column's percentages, if it had any, and `known` are numbers on that scale.
    `chosen` is the option `--percent`. Without it, cells that could be on either scale are an error.
    """
    if scale == "as-written":
        if chosen == "fraction":
            return np.where(signed, values, _shifted(values, 2))
        bare = values[~signed]
        # A workbook's cell of any size may be shown as a percentage.
        in_doubt = typical_size(bare) > 0 if "sheet" in sheet.dialect else could_be_fractions(bare, known)
        if not chosen and sheet.from_file and in_doubt:
            row = int((~signed & (np.abs(values) > 0)).argmax())
            raise sheet.error(
                row,
                position,
                f"the column holds percentages, and {number_text(values[row])} has no % sign; give --percent fraction "
                "if 0.07 means 7%, as in a workbook, or --percent as-written if 7 does",
            )
    elif "fraction" in (scale, chosen):
        return np.where(signed, _shifted(values, -2), values)
    elif not chosen and signed.any() and could_be_fractions(known, values[signed]):
        row = int(signed.argmax())
        raise sheet.error(
            row,
            position,
            f"{show(number_text(values[row]) + '%')} is a percentage, but training had numbers without the sign; give "
            "--percent fraction if 0.07 meant 7% there, as in a workbook, or --percent as-written if 7 did",
        )
    return values


def _shifted(values: Floats, places: int) -> Floats:
    """Move the decimal point. Multiplying would turn 0.07 into 7.000000000000001."""
    distinct, inverse = np.unique(values, return_inverse=True)
    return np.array([float(Decimal(repr(value)).scaleb(places)) for value in distinct.tolist()])[inverse]
