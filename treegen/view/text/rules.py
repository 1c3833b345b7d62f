"""The tree as one rule a leaf, with all tests of a column merged into one condition."""

import math
from collections.abc import Iterator

import numpy as np

from treegen.data.column import Column, LevelColumn
from treegen.model.constraints import Constraint, path_constraints
from treegen.model.describe import alternatives, answer_texts, printable, weight_text
from treegen.model.ensemble import single_tree
from treegen.model.metrics import ratio
from treegen.model.tree import Tree
from treegen.view.context import RenderContext, size_text
from treegen.view.knowledge import knowledge_notes
from treegen.view.task_view import percentages, task_view
from treegen.view.text.grid import grid

#: A rule should be usable by hand, so it names far more categories than a branch of the outline does.
_MOST_CATEGORIES = 100
#: So few categories are easier to read as "is a, b or c" than as "is not d".
_SHORT_LIST = 3
_LEGEND = "* is also true of a missing value, and of a category that training never saw"


def rules_text(context: RenderContext) -> str:
    """A table with a row a leaf. With a positive class, the leaves with the highest rate of it come first."""
    saved = context.saved
    tree = single_tree(saved.predictor, "the format rules", "--emit text --tree N shows any one of them")
    task = task_view(saved)
    leaves = np.flatnonzero(tree.is_leaf)
    total = float(saved.examples[0].sum())
    support = saved.examples[leaves].sum(axis=1)

    heading = f"Rules for {tree.schema.target}, with figures from training ({size_text(tree, total)})"
    heading += task.rules_remark()
    figures = {
        "support": list(map(weight_text, support.tolist())),
        "share": percentages(support / (total or 1)),
        **task.rule_columns(leaves),
    }
    order = np.arange(len(leaves))
    if saved.positive is not None:
        name = tree.schema.class_names[saved.positive]
        rates = ratio(saved.examples[leaves, saved.positive], support)
        heading += f", by their rate of {name} ({saved.examples[0, saved.positive] / (total or 1):.1%} overall)"
        figures[f"rate of {name}"] = percentages(rates)
        order = np.lexsort((-support, -rates))
    if saved.has_own_probabilities:
        shown = tree.output[leaves] if saved.positive is None else saved.positive
        title = "probability" if saved.positive is None else f"probability of {tree.schema.class_names[saved.positive]}"
        figures[title] = percentages(tree.value[leaves, shown])

    numbers = map(str, range(1, len(leaves) + 1))
    rows = zip(numbers, answer_texts(tree, leaves), *figures.values(), strict=True)
    header, *body = grid([("leaf", tree.schema.target, *figures), *rows], "><>")
    conditions = list(_leaf_conditions(tree))
    lines = [printable(heading), "", f"{header}  when"]
    lines += [f"{body[leaf]}  {conditions[leaf]}" for leaf in order.tolist()]
    if len(tree) > 1:
        lines += ["", _LEGEND, *knowledge_notes(saved)]
    return "\n".join([*lines, ""])


def _leaf_conditions(tree: Tree) -> Iterator[str]:
    """The merged conditions of each leaf, with the columns in the order in which its path first tests them."""
    if len(tree) == 1:
        yield "always"
    depths = tree.depths.tolist()
    is_leaf = tree.is_leaf.tolist()
    by_depth: list[dict[int, str]] = [{}]  # the text for each column, at each node of the current path
    for node, position, constraint in path_constraints(tree):
        text = printable(_condition_text(constraint, tree.schema.columns[position]))
        del by_depth[depths[node] :]
        by_depth.append(by_depth[-1] | {position: text})
        if is_leaf[node]:
            yield " and ".join(by_depth[-1].values())


def _condition_text(constraint: Constraint, column: Column) -> str:
    """A star marks a condition that a missing value meets too."""
    if isinstance(column, LevelColumn):
        levels = (level for level in range(len(column.categories)) if constraint.low <= level <= constraint.high)
        constraint = Constraint(codes=frozenset(levels), missing=constraint.missing)
    text = _range_text(constraint, column) if constraint.has_numbers else _categories_text(constraint, column)
    if text:
        return f"{text}*" if constraint.missing else text
    if constraint.missing:
        return f"{column.name} is missing"
    return f"{column.name} is never any value"


def _range_text(constraint: Constraint, column: Column) -> str:
    """`20 < age <= 35`."""
    if constraint.low == -math.inf:
        if constraint.high == math.inf:
            return f"{column.name} is known"
        return f"{column.name} <= {column.show(constraint.high)}"
    threshold = column.show(math.nextafter(constraint.low, -math.inf))
    if constraint.high == math.inf:
        return f"{column.name} > {threshold}"
    return f"{threshold} < {column.name} <= {column.show(constraint.high)}"


def _categories_text(constraint: Constraint, column: Column) -> str:
    """`outlook is rain or sunny`, `outlook is not rain`, or nothing if no category gets through."""
    count = constraint.count_categories(len(column.categories))
    if not count:
        return ""
    if constraint.inverted and count > max(len(constraint.codes), _SHORT_LIST):
        return f"{column.name} is not {alternatives(column, sorted(constraint.codes), _MOST_CATEGORIES)}"
    return f"{column.name} is {alternatives(column, constraint.categories(len(column.categories)), _MOST_CATEGORIES)}"
