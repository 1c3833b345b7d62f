"""The arithmetic behind each test of a tree."""

from collections.abc import Iterable
from typing import NamedTuple

from treegen.grow.trace import ColumnTrace, NodeTrace
from treegen.model.describe import branch_text, count_texts
from treegen.model.tree import Tree
from treegen.options import Growth
from treegen.view.text.grid import grid

#: The counts of so many branches fit on a line.
_MOST_BRANCHES = 6


class _ScoreStyle(NamedTuple):
    """The name of the impurity, the format of its figures, and whether the gain ratio is shown too."""

    impurity: str
    spec: str
    with_ratio: bool


def trace_text(tree: Tree, traces: Iterable[NodeTrace], growth: Growth) -> str:
    """For each inner node, every column's best test with its score. `*` marks the column that was chosen."""
    style = _score_style(tree, growth)
    is_random = growth.criterion == "random"
    counts = count_texts(tree, tree.schema.class_names)
    lines = []
    for trace in traces:
        node = trace.node
        place = f"node {node}, {branch_text(tree, node)}" if node else "node 0, the root"
        lines += grid([[f"{place}: {counts[node]}; {style.impurity} {trace.before:{style.spec}}"]], "<")
        lines += _column_lines(trace, style, chosen=None if is_random else int(tree.column[node]))
        if is_random:
            lines.append(f"  drawn at random instead: {branch_text(tree, node + 1)}")
        elif growth.multiway and growth.max_leaves:
            lines.append("  a test with more branches than --max-leaves has left is passed over")
        lines.append("")
    return "\n".join(lines)


def _score_style(tree: Tree, growth: Growth) -> _ScoreStyle:
    with_ratio = growth.criterion == "gain-ratio"
    if tree.schema.regression:
        return _ScoreStyle("squared error", ".6g", with_ratio)
    if with_ratio or growth.criterion == "entropy":
        return _ScoreStyle("entropy", ".4f", with_ratio)
    return _ScoreStyle("confusion", ".4f", with_ratio)


def _column_lines(trace: NodeTrace, style: _ScoreStyle, chosen: int | None) -> list[str]:
    """A table with a row for each column."""
    headings = [style.impurity, "gain"]
    if style.with_ratio:
        headings.append("gain ratio")
    rows = [["", "best test", *headings, "branches"]]
    for position, column in enumerate(trace.columns):
        gain = max(trace.before - column.after, 0)
        scores = [column.after, gain]
        if style.with_ratio:
            scores.append(gain / (column.split_information or 1))
        has_test = len(column.stump) > 1
        score_texts = [format(score, style.spec) if has_test else "" for score in scores]
        rows.append(["*" if position == chosen else "", _test_text(column), *score_texts, _branches_text(column)])
    return grid(rows, "<<" + ">" * len(headings) + "<", indent="  ")


def _test_text(column: ColumnTrace) -> str:
    name = column.stump.schema.columns[0].name
    n_branches = len(column.stump) - 1
    if n_branches == 0:
        return f"{name}: no test"
    if n_branches == 2:
        return branch_text(column.stump, 1)
    return f"{name}, {n_branches} ways"


def _branches_text(column: ColumnTrace) -> str:
    branches = count_texts(column.stump, column.stump.schema.class_names)[1:]
    if len(branches) > _MOST_BRANCHES:
        branches = [*branches[:_MOST_BRANCHES], "..."]
    return " | ".join(branches)
