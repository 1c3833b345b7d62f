"""From a table of examples to the shortest tree that gives every row its label."""

from collections.abc import Sequence

import numpy as np

from treegen._util.arrays import Array, Ints
from treegen._util.errors import DataError, show
from treegen.data.contradictions import contradicting_rows
from treegen.data.table import Table
from treegen.exact.bitsets import to_bitset
from treegen.exact.example_index import RankedExamples
from treegen.exact.example_problem import ExampleProblem
from treegen.exact.problem import TreePlan
from treegen.exact.ranked_tree import RankedLeaf, RankedNode, RankedSplit, tree_from_ranks
from treegen.exact.shortest import Proof, shortest
from treegen.grow.growth import grow
from treegen.model.tree import Tree
from treegen.options import Growth

#: Each row may keep a bitset of rows, so memory grows with the square of their number.
_MAX_DISTINCT_ROWS = 131_072
#: The index has a bitset of rows for each distinct value: 250 MB at this size, and as much again for thresholds.
_MAX_INDEX_BITS = 2_000_000_000
#: The rows that an error names in one list, so that it stays readable.
_MAX_ROWS_NAMED = 6


def shortest_for_examples(table: Table, growth: Growth, effort: float) -> tuple[Tree, Proof]:
    """Search from the greedy tree that `growth` gives. Rows that contradict each other are an error."""
    _refuse_contradictions(table)
    distinct, examples = _ranked(table)
    unique_rows = np.unique(examples.ranks, axis=1, return_index=True)[1]
    _refuse_too_large(table, len(unique_rows), sum(examples.n_ranks))
    greedy = _plan_of(grow(table, growth), distinct)
    plan, proof = shortest(ExampleProblem(examples.take(unique_rows), greedy), greedy, effort)
    return tree_from_ranks(table.schema, distinct, _ranked_nodes(table, examples, plan)), proof


def _ranked(table: Table) -> tuple[Sequence[Array], RankedExamples]:
    """The distinct values of each column, and the table in ranks."""
    columns = table.schema.columns
    ranked_columns = [column.ranks(values) for column, values in zip(columns, table.values, strict=True)]
    distinct, ranks = zip(*ranked_columns, strict=True)
    examples = RankedExamples(
        ranks=np.stack(ranks),
        labels=np.unique(table.labels, return_inverse=True)[1],
        n_ranks=[len(values) + 1 for values in distinct],
        is_ordered=[column.is_ordered for column in columns],
    )
    return distinct, examples


def _plan_of(tree: Tree, distinct: Sequence[Array]) -> TreePlan:
    """The tests of a binary tree, in ranks."""
    plan: TreePlan = [None] * len(tree)
    for node in np.flatnonzero(~tree.is_leaf).tolist():
        column = int(tree.column[node])
        first, second = tree.children[node]
        missing_goes_first = tree.fallback[first]
        if tree.schema.columns[column].is_ordered:
            goes_first = np.append(distinct[column] <= tree.threshold[node], missing_goes_first)
        else:
            # Only the child that is not the fallback is sure to list its categories.
            listing_child = second if missing_goes_first else first
            goes_first = np.full(len(distinct[column]) + 1, missing_goes_first)
            goes_first[tree.members[listing_child]] = not missing_goes_first
        plan[node] = (column, to_bitset(goes_first))
    return plan


def _ranked_nodes(table: Table, examples: RankedExamples, plan: TreePlan) -> list[RankedNode]:
    """The nodes of a plan, each with the ranks or the weight of the rows that reach it."""
    weights = table.row_weights()
    nodes: list[RankedNode] = []
    for test, rows in examples.route(plan):
        if test is None:
            nodes.append(RankedLeaf(output=table.labels[rows[0]], weight=weights[rows].sum()))
        else:
            column, _ = test
            ranks = np.unique(examples.ranks[column, rows])
            goes_first = examples.goes_first(test)[ranks]
            nodes.append(RankedSplit(column, first=ranks[goes_first].tolist(), second=ranks[~goes_first].tolist()))
    return nodes


def _refuse_too_large(table: Table, n_rows: int, n_values: int) -> None:
    if n_rows > _MAX_DISTINCT_ROWS or n_rows * n_values > _MAX_INDEX_BITS:
        raise DataError(
            f"{table.origin} has {n_rows:,} distinct rows and {n_values:,} distinct values, and --shortest takes "
            f"{_MAX_DISTINCT_ROWS:,} rows, or {_MAX_INDEX_BITS:,} rows times values; for measured data use -O"
        )


def _refuse_contradictions(table: Table) -> None:
    """Stop if equal inputs have different labels. The error shows the first such inputs, by a row for each label."""
    contradicting = contradicting_rows(table)
    if len(contradicting) == 0:
        return
    same_inputs = _rows_like_the_first(table, contradicting)
    first_of_each_label = np.sort(np.unique(table.labels[same_inputs], return_index=True)[1])
    named_rows = same_inputs[first_of_each_label[:_MAX_ROWS_NAMED]].tolist()
    problem = " and ".join(f"{table.locate(row)} gives {show(table.label_text(row))}" for row in named_rows)
    problem += " for the same inputs"
    others = np.setdiff1d(contradicting, same_inputs).tolist()
    if others:
        places = [table.locate(row) for row in others[:_MAX_ROWS_NAMED]]
        if len(others) > _MAX_ROWS_NAMED:
            places.append("...")
        problem += f" (others contradict too: {', '.join(places)})"
    raise DataError(f"{table.origin}: {problem}, so no program is exactly right; correct them, or leave out --shortest")


def _rows_like_the_first(table: Table, rows: Ints) -> Ints:
    """Those of `rows` that have the same inputs as the first of them."""
    first = rows[0]
    for column, values in zip(table.schema.columns, table.values, strict=True):
        both_missing = column.is_missing(values[rows]) & column.is_missing(values[first])
        rows = rows[(values[rows] == values[first]) | both_missing]
    return rows
