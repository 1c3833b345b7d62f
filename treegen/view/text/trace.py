"""The arithmetic behind each test of a tree."""

from collections.abc import Iterable

from treegen.grow.trace import ColumnTrace, NodeTrace
from treegen.model.describe import branch_text, count_texts
from treegen.model.tree import Tree
from treegen.options import Growth
from treegen.view.text.grid import grid

_MOST_BRANCHES = 6


def trace_text(tree: Tree, contests: Iterable[NodeTrace], growth: Growth) -> str:
    """For each inner node, every column's best test with its score. `*` marks the column that was chosen."""
    regression, by_ratio = tree.schema.regression, growth.criterion == "gain-ratio"
    by_entropy = not regression and (by_ratio or growth.criterion == "entropy")
    measure = "squared error" if regression else "entropy" if by_entropy else "confusion"
    style = ".6g" if regression else ".4f"
    drawn = growth.criterion == "random"
    counts, lines = count_texts(tree, tree.schema.class_names), []
    for contest in contests:
        node = contest.node
        place = f"node {node}, {branch_text(tree, node)}" if node else "node 0, the root"
        rows = [["", "best test", measure, "gain", *["gain ratio"] * by_ratio, "branches"]]
        for column, offer in enumerate(contest.columns):
            gain = max(contest.before - offer.after, 0)
            scores = [offer.after, gain, *[gain / (offer.split_information or 1)] * by_ratio]
            shown = [format(score, style) if len(offer.stump) > 1 else "" for score in scores]
            rows.append(
                [
                    "*" if column == tree.column[node] and not drawn else "",
                    _test_text(offer),
                    *shown,
                    _branches_text(offer),
                ]
            )
        lines += grid([[f"{place}: {counts[node]}; {measure} {contest.before:{style}}"]], "<")
        lines += grid(rows, "<<" + ">" * (2 + by_ratio) + "<", "  ")
        if drawn:
            lines.append(f"  drawn at random instead: {branch_text(tree, node + 1)}")
        elif growth.multiway and growth.max_leaves:
            lines.append("  a test with more branches than --max-leaves has left is passed over")
        lines.append("")
    return "\n".join(lines)


def _test_text(offer: ColumnTrace) -> str:
    stump = offer.stump
    if len(stump) == 1:
        return f"{stump.schema.columns[0].name}: no test"
    return branch_text(stump, 1) if len(stump) == 3 else f"{stump.schema.columns[0].name}, {len(stump) - 1} ways"


def _branches_text(offer: ColumnTrace) -> str:
    branches = count_texts(offer.stump, offer.stump.schema.class_names)[1:]
    return " | ".join(branches[:_MOST_BRANCHES]) + " | ..." * (len(branches) > _MOST_BRANCHES)
