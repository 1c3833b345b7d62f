"""An ensemble of small whole numbers, as `--ensemble` grows them, and the parts that decide its size in flash.

All values of a tree are one power of two times a number of `VALUE_BITS` bits. Trees share their tests, each of which
is a finite threshold, one category, or the levels up to one.
"""

from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Ints
from treegen.data.column import MISSING
from treegen.model.ensemble import Ensemble
from treegen.model.levels import with_levels_as_categories
from treegen.model.tree import Tree

VALUE_BITS = 4
#: A value is from minus this to this, times its tree's power of two.
LARGEST_VALUE = 2 ** (VALUE_BITS - 1) - 1
SHIFT_BITS = 4
#: Scores, with any offset, stay below this, so that they fit a 32-bit integer.
SCORES_END = 2**31


class PartCounts(NamedTuple):
    """`tests` counts the nodes, and `number_tests` and `category_tests` the distinct tests that those refer to.

    `entries` counts the values that are not 0 in leaves of several classes. `formulas` are the positions of the
    derived columns that are tested, and `formula_tests` counts those among the `number_tests`.
    """

    trees: int
    tests: int
    entries: int
    number_tests: int
    category_tests: int
    category_columns: int
    formulas: frozenset[int] = frozenset()
    formula_tests: int = 0

    @property
    def leaves(self) -> int:
        return self.tests + self.trees


class SharedTest(NamedTuple):
    """In their order of sorting, tests come in three runs: of numbers with missing values first, of other numbers,
    and of categories. `limit` is a threshold, or the first code that takes the first child. So do the `span` codes
    after it. A missing category counts as the code -1."""

    is_category: bool
    missing_second: bool
    column: int
    limit: float
    span: int = 0


def tests_of(tree: Tree) -> list[SharedTest]:
    """The test of each inner node, in preorder."""
    tests = []
    for node in np.flatnonzero(~tree.is_leaf).tolist():
        column = tree.column.item(node)
        missing_second = not tree.fallback[node + 1]
        if not tree.schema.columns[column].takes_text:
            tests.append(SharedTest(False, missing_second, column, tree.threshold.item(node)))
        elif missing_second:
            codes = tree.members[node + 1]
            tests.append(SharedTest(True, True, column, codes[0], len(codes) - 1))
        else:
            tests.append(SharedTest(True, True, column, MISSING, tree.members[tree.children[node][1]][0]))
    return tests


def part_counts(ensemble: Ensemble) -> PartCounts:
    distinct = {test for tree in with_levels_as_categories(ensemble).trees for test in tests_of(tree)}
    columns = [test.column for test in distinct if test.is_category]
    derived = [test.column for test in distinct if test.column in ensemble.schema.derived]
    entries = sum(int(np.count_nonzero(tree.value[tree.is_leaf])) for tree in ensemble.trees)
    return PartCounts(
        trees=len(ensemble.trees),
        tests=ensemble.n_leaves - len(ensemble.trees),
        entries=entries if ensemble.n_scores > 1 else 0,
        number_tests=len(distinct) - len(columns),
        category_tests=len(columns),
        category_columns=len(set(columns)),
        formulas=frozenset(derived),
        formula_tests=len(derived),
    )


def shift_of(tree: Tree) -> int:
    """The exponent of the least power of two that, as their unit, makes a tree's values small enough."""
    largest = np.abs(tree.value[tree.is_leaf]).max()
    return max(int(np.ceil(np.log2(max(largest, 1) / LARGEST_VALUE))), 0)


def small_values(tree: Tree) -> Ints:
    """The values of the leaves in that unit."""
    return np.asarray(tree.value[tree.is_leaf] / 2 ** shift_of(tree), np.int64)


def is_compact(ensemble: Ensemble) -> bool:
    """Whether it has this form, and so scores that are whole numbers."""
    if ensemble.is_imported or ensemble.divisor > 1 or ensemble.leaf_width < ensemble.n_scores:
        return False
    if any(base % 1 for base in ensemble.base) or np.isinf(ensemble.threshold).any():
        return False
    has_plain_columns = not any(column.missing_range or column.kind == "code" for column in ensemble.schema.columns)
    return has_plain_columns and ensemble.largest_score < SCORES_END and all(map(_is_compact_tree, ensemble.trees))


def _is_compact_tree(tree: Tree) -> bool:
    shift = shift_of(tree)
    has_small_values = shift < 2**SHIFT_BITS and not (tree.value[tree.is_leaf] % 2**shift).any()
    return has_small_values and all(_is_span(tree, node, codes) for node, codes in tree.members.items())


def _is_span(tree: Tree, node: int, codes: list[int]) -> bool:
    """Whether the categories that lead to a node leave the first child of its parent a run of codes."""
    if tree.fallback[node]:
        return True
    is_last = codes[-1] == len(tree.schema.columns[tree.column[tree.parent[node]]].categories) - 1
    return codes[-1] - codes[0] == len(codes) - 1 and (is_last or not tree.is_leaf[node - 1])
