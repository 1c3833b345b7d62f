"""The option `--scale`."""

from collections.abc import Sequence

from treegen._util.errors import ModelError, OptionError, show
from treegen.data.column_finder import ColumnFinder
from treegen.data.schema import Schema


def parse_scales(finder: ColumnFinder, entries: Sequence[str]) -> dict[int, int]:
    """The scale of each column that an entry `COLUMN=N` names, by its position."""
    scales = {}
    for entry in entries:
        name, equals, scale = entry.rpartition("=")
        if not (equals and scale.strip().isdecimal() and len(scale) < 12 and 1 <= int(scale) <= 10**9):
            raise OptionError(f"--scale takes COLUMN=N with a whole number from 1 to 1000000000, not {show(entry)}")
        scales[finder.column(name, "for --scale")] = int(scale)
    return scales


def require_scales(origin: str, schema: Schema, entries: Sequence[str]) -> None:
    """A scale rounds before training, so a finished model either has it or must be built again."""
    names = [*(column.name for column in schema.columns), schema.target]
    scales = [*(column.scale for column in schema.columns), schema.target_scale]
    for position, scale in parse_scales(ColumnFinder(origin, names), entries).items():
        if scales[position] != scale:
            raise ModelError(
                f"{origin} was not trained with {show(names[position])} at a scale of {scale}; build it again"
            )
