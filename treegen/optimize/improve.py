"""The fourth step of `-O`: search for a better tree than the greedy one, at the chosen penalty of a leaf."""

import math

from treegen._util.progress import report
from treegen._util.threads import ThreadPool
from treegen.data.table import Table
from treegen.model.tree import Tree
from treegen.optimize.distilled_trees import FEW_LEAVES, DistilledTree, distilled_growth
from treegen.optimize.lookahead import grow_with_lookahead
from treegen.optimize.objective import Objective
from treegen.optimize.refit import Refitter
from treegen.optimize.size_choice import SizeChoice
from treegen.options import Growth
from treegen.prune.cost_complexity import PruningPath

#: The columns that lookahead tries at each node. Its time grows in proportion.
_BREADTH = 8
#: A tree within this depth has few nodes, so each can try more columns.
_SHALLOW_DEPTH = 4
#: The columns that a node of such a tree tries.
_SHALLOW_BREADTH = 32
#: The breadth times the cells of the distillation set stays within this, which bounds the time.
_LOOKAHEAD_CELLS = 8_000_000
#: The share of the penalty that lookahead uses, so that it leaves refitting a somewhat larger tree.
_LOOKAHEAD_DISCOUNT = 0.8
#: The share of the penalty in each round of refitting. The first rounds keep tests that may yet become useful.
_DISCOUNTS = (0.5, 0.5, 1, 1)
#: The same for a table that is too large for any lookahead.
_LARGE_TABLE_DISCOUNTS = (0.5, 1)
#: Where a limit decides the size, the penalty only has to clear out what is useless, and this share of it will do.
_DISCOUNT_AT_LIMIT = 1 / 8


def improve(
    distilled: DistilledTree,
    choice: SizeChoice,
    objective: Objective,
    growth: Growth,
    real_rows: Table,
    pool: ThreadPool,
) -> Tree:
    """Grow the tree again with lookahead, then prune it and refit its tests in turn. It keeps within `growth`."""
    distilled = distilled.reweighted(choice.class_factors)
    rows = distilled.rows
    root_loss = distilled.path.root_loss
    max_leaves = growth.max_leaves or len(rows)
    tree = distilled.path.tree
    greedy = tree.collapse(distilled.path.cut_to(max_leaves, choice.ccp_alpha))
    if greedy.n_leaves == 1:
        return greedy

    breadth = _breadth(growth, distilled.columns.codes.size)
    if breadth > 1:
        # Lookahead takes the penalty as a share of the root's loss under the new class weights.
        lookahead_alpha = _LOOKAHEAD_DISCOUNT * choice.ccp_alpha * root_loss / objective.root_loss(rows)
        limits = distilled_growth(growth, real_rows, rows)
        tree = grow_with_lookahead(rows, limits, distilled.columns.copy(), pool, lookahead_alpha, breadth)

    ccp_alpha = choice.ccp_alpha * _DISCOUNT_AT_LIMIT if choice.leaves == max_leaves else choice.ccp_alpha
    discounts = _DISCOUNTS if breadth else _LARGE_TABLE_DISCOUNTS
    refitter = Refitter(rows, distilled.columns, pool)
    for step, discount in enumerate(discounts):
        report("refining", step / len(discounts))
        tree = tree.collapse(PruningPath.of(tree, root_loss).cut_to(int(max_leaves / discount), ccp_alpha * discount))
        if discount == 1 and max_leaves <= FEW_LEAVES:  # the greedy tree was refitted to this limit, and may be better
            tree = max(tree, greedy, key=lambda each: PruningPath.of(each, root_loss).net_saving(ccp_alpha))
        tree = refitter.refit(tree, ccp_alpha * discount * root_loss)
    tree = tree.collapse(PruningPath.of(tree, root_loss).cut(ccp_alpha))
    return tree if tree.n_leaves > 1 else greedy


def _breadth(growth: Growth, cells: int) -> int:
    """How many columns lookahead can afford to try at each node; 0 on the largest tables."""
    is_shallow = (growth.max_depth or math.inf) <= _SHALLOW_DEPTH
    return min(_SHALLOW_BREADTH if is_shallow else _BREADTH, _LOOKAHEAD_CELLS // cells)
