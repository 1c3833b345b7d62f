"""Which columns of a LightGBM model hold categories, and what those are named."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product, starmap
from typing import Any

import numpy as np

from treegen._util.errors import OptionError, counted, listing, show
from treegen.data.column import Column
from treegen.data.column_finder import ColumnFinder
from treegen.model.importers.assemble import (
    Malformed,
    SourceTree,
    Unsupported,
    named_categories,
    numbered_categories,
)


def category_columns(
    names: list[str],
    ranges: list[str],
    name_lists: list[list[Any]],
    trees: list[SourceTree],
    zero_is_missing: set[int],
    declared: Sequence[str],
) -> dict[int, Column]:
    """Each column of categories, by its position.

    `ranges` has what training met in each column. The user may have `declared` the columns that the lists belong to.
    """
    if declared:
        positions = _declared_positions(names, ranges, name_lists, declared)
    else:
        positions = _positions_of_name_lists(names, ranges, name_lists, trees)
    columns: dict[int, Column] = {
        position: named_categories(names[position], own) for position, own in zip(positions, name_lists, strict=True)
    }
    for tree in trees if columns else ():
        _list_ordered_categories(tree, columns, zero_is_missing)
    numbered = {i: names[i] for i, met in enumerate(ranges) if _is_categorical(met) and i not in columns}
    return columns | numbered_categories(numbered, trees, float32=False)


def _is_categorical(met: str) -> bool:
    """A column of numbers is described as `[low:high]`, one of categories as `-1:0:2`, and a constant as `none`."""
    return met != "none" and not met.startswith("[")


def _declared_positions(
    names: list[str], ranges: list[str], name_lists: list[list[Any]], declared: Sequence[str]
) -> list[int]:
    finder = ColumnFinder("the model", names)
    positions = sorted({finder.column(name.replace(" ", "_"), "for --category") for name in declared})
    fits = map(_may_be_codes, (ranges[position] for position in positions), map(len, name_lists))
    if len(positions) != len(name_lists) or not all(fits):
        raise OptionError(
            f"the model has names for {counted(len(name_lists), 'column')} of categories, which do not fit "
            f"{listing(declared)}; give --category for each column that was a categorical in the frame"
        )
    return positions


def _positions_of_name_lists(
    names: list[str], ranges: list[str], name_lists: list[list[Any]], trees: list[SourceTree]
) -> list[int]:
    """The column of each list of names, which the file does not record.

    Usually there is a list for each categorical column. But an ordered categorical has a list and is trained on as a
    number, a column of codes has none, and a constant column shows nothing. So the lists are matched, in order, to the
    columns whose values can be their codes. By preference those include every categorical column, and reach each
    list's last code. The earliest and the latest such matching must agree on the columns that are tested.

    Text in the wrong column is an error when rows are read, but numbers would pass. So those must have no rival at all.
    """
    if not name_lists:
        return []
    sizes = list(map(len, name_lists))
    categorical = {position for position, met in enumerate(ranges) if _is_categorical(met)}
    tested = {position for tree in trees for position in tree.column[tree.left >= 0].tolist()}

    def matchings(required: set[int], reach_last: bool) -> list[list[int]]:
        def fits(position: int, size: int) -> bool:
            return _may_be_codes(ranges[position], size, reach_last=reach_last)

        every = range(len(ranges))
        earliest = _first_matching(every, sizes, fits, required)
        return [earliest, _first_matching(every[::-1], sizes[::-1], fits, required)[::-1]] if earliest else []

    def refuse_rivals(chosen: list[int], rivals: list[list[int]], lists: Iterable[int]) -> None:
        for place in lists:
            for rival in rivals:
                if chosen[place] != rival[place] and tested & {chosen[place], rival[place]}:
                    raise Unsupported(
                        f"it does not record whether the categories {listing(name_lists[place], 3)} belong to "
                        f"{show(names[chosen[place]])} or to {show(names[rival[place]])}; "
                        "give --category for each column that was a categorical in the frame"
                    )

    preferred = starmap(matchings, product((categorical, set()), (True, False)))
    best = next(filter(None, preferred), None)
    if best is None:
        raise Malformed("its pandas_categorical fits none of its columns")
    chosen = best[0]
    refuse_rivals(chosen, best, range(len(sizes)))
    of_numbers = [place for place, own in enumerate(name_lists) if _are_other_numbers(own)]
    if of_numbers:
        refuse_rivals(chosen, matchings(set(), set(chosen) == categorical), of_numbers)
    return chosen


def _are_other_numbers(names: list[Any]) -> bool:
    """Whether the names are numbers, but not their own codes."""
    return all(isinstance(name, int | float) for name in names) and names != list(range(len(names)))


def _first_matching(
    positions: Sequence[int], sizes: list[int], fits: Callable[[int, int], bool], required: set[int]
) -> list[int]:
    """The first columns among `positions` that fit lists of these sizes and leave none that is `required` out.

    There are none if no columns do.
    """
    # can_finish[place][count]: whether the lists from `count` on can be matched to the columns from `place` on.
    can_finish = [[count == len(sizes) for count in range(len(sizes) + 1)]]
    for position in reversed(positions):
        after = can_finish[-1]
        takes = [after[count + 1] and fits(position, size) for count, size in enumerate(sizes)]
        passes = [finishes and position not in required for finishes in after]
        can_finish.append([one or other for one, other in zip([*takes, False], passes, strict=True)])
    can_finish.reverse()

    chosen: list[int] = []
    for place, position in enumerate(positions if can_finish[0][0] else ()):
        count = len(chosen)
        if count < len(sizes) and can_finish[place + 1][count + 1] and fits(position, sizes[count]):
            chosen.append(position)
    return chosen


def _may_be_codes(met: str, size: int, *, reach_last: bool = False) -> bool:
    """Whether what training met in a column can be the codes of so many categories."""
    if met == "none":
        return size == 1 or not reach_last
    values = list(map(float, met.strip("[]").split(":")))
    lowest = -1 if _is_categorical(met) else 0
    are_codes = all(value.is_integer() and lowest <= value < size for value in values)
    return are_codes and (max(values) == size - 1 or not reach_last)


def _list_ordered_categories(tree: SourceTree, columns: Mapping[int, Column], zero_is_missing: set[int]) -> None:
    """Turn each threshold on the code of a named category into the list of codes that do not take the fallback."""
    tests = (tree.left >= 0) & np.isin(tree.column, list(columns)) & ~np.isnan(tree.threshold)
    for node in np.flatnonzero(tests).tolist():
        goes_left = np.arange(len(columns[tree.column[node]].categories)) <= tree.threshold[node]
        if tree.column[node] in zero_is_missing:
            goes_left[0] = tree.fallback_is_left[node]
        tree.listed[node] = np.flatnonzero(goes_left != tree.fallback_is_left[node]).tolist()
        tree.threshold[node] = np.nan
