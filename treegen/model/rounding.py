"""What narrower number types do to a tree's decisions."""

from dataclasses import replace

import numpy as np

from treegen._util.arrays import Array, Bools, Floats
from treegen.data.column import CodeColumn
from treegen.data.fixed_point import halfway_above, to_steps
from treegen.data.table import Table
from treegen.model.route import route
from treegen.model.tree import Tree


def as_float32(values: Array) -> Floats:
    """The nearest 32-bit floats."""
    with np.errstate(over="ignore"):
        return values.astype(np.float32).astype(np.float64)


def float32_floor(values: Array) -> Floats:
    """The largest 32-bit floats that are not above the values."""
    nearest = as_float32(values)
    with np.errstate(over="ignore"):
        return np.where(nearest > values, np.nextafter(nearest.astype(np.float32), np.float32(-np.inf)), nearest)


def highest_before_rounding(limits: Floats) -> Floats:
    """For each limit, the highest number that is not above it once it is rounded to a 32-bit float."""
    passing = float32_floor(limits)
    with np.errstate(over="ignore"):
        halfway = (passing + np.nextafter(passing.astype(np.float32), np.float32(np.inf))) / 2
    return np.where(as_float32(halfway) == passing, halfway, np.nextafter(halfway, -np.inf))


def lowest_before_rounding(limits: Floats) -> Floats:
    """For each limit, the lowest number that is not below it once it is rounded to a 32-bit float."""
    return -highest_before_rounding(-limits)


def lowest_of_codes(column: CodeColumn, numbers: Floats) -> Floats:
    """For each whole number from 0 up, the lowest input that the column reads as that."""
    if column.float32:
        return lowest_before_rounding(numbers)
    return np.where(numbers == 0, np.nextafter(-1.0, 0), numbers)


def crossed_as_floats(low: Floats, thresholds: Floats, high: Floats) -> Bools:
    """Whether the value below or above each threshold would be on its other side as a 32-bit float."""
    return (as_float32(low) > thresholds) | (as_float32(high) <= thresholds)


def with_float_crossings_marked(tree: Tree, table: Table, *, through_formulas: bool = False) -> Tree:
    """Mark the tests at which some row of `table` would turn the other way as a 32-bit float.

    With `through_formulas`, a derived column is worked out in doubles from such inputs, as C does it.
    """
    columns = zip(tree.schema.columns, table.values, strict=True)
    rounded = [as_float32(values) if column.is_ordered else values for column, values in columns]
    if through_formulas:
        rounded = list(tree.schema.with_derived(rounded, tree.schema.derived))
    exact_leaves = route(tree, table.values, len(table))
    rounded_leaves = route(tree, rounded, len(table))
    moved = exact_leaves != rounded_leaves
    needs_double = np.zeros(len(tree), np.bool_)
    for leaves in set(zip(exact_leaves[moved].tolist(), rounded_leaves[moved].tolist(), strict=True)):
        common_ancestor = next(node for node in tree.ancestry(max(leaves)) if node < min(leaves))
        needs_double[common_ancestor] = True
    return replace(tree, needs_double=needs_double)


def with_thresholds_on_scales(tree: Tree) -> Tree:
    """Move each threshold of a scaled column to halfway between two steps, and round the answers of a scaled target.

    A value then gets the same answer whether or not it has been rounded. Predictions on the steps are preserved.
    """
    scales = np.array([column.scale or 0 for column in tree.schema.columns] + [0])[tree.column]
    scaled = (scales > 0) & np.isfinite(tree.threshold)
    if scaled.any():
        threshold = tree.threshold.copy()
        threshold[scaled] = halfway_above(threshold[scaled], scales[scaled])
        tree = replace(tree, threshold=threshold)
    scale = tree.schema.target_scale
    return tree.with_outputs(to_steps(tree.output, scale) / scale) if scale else tree
