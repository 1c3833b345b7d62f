import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import treegen
from tests.prune.test_validation import prunings
from tests.support import examples, table_of
from treegen._util.threads import ThreadPool
from treegen.grow.growth import grow
from treegen.grow.sorted_index import lay_out
from treegen.model.route import route
from treegen.model.serialize.read import from_json
from treegen.optimize.lookahead import grow_with_lookahead
from treegen.optimize.refit import Refitter
from treegen.options import Growth
from treegen.prune.cost_complexity import PruningPath


def loss(tree, table):
    errors = tree.output[route(tree, table.values, len(table))] - table.labels
    return float((errors**2).sum() if table.schema.regression else np.count_nonzero(errors))


@given(examples(classes=(0, 2, 3), most_rows=40), st.integers(1, 8))
def test_the_knapsack_matches_brute_force(data, most):
    path = PruningPath.of(grow(table_of(*data), Growth(max_leaves=10)), 1.0)
    cut, worth = path.cut_to(most, 0.1), path.saving - 0.1
    assert cut.sum() <= most
    assert worth[cut].sum() >= max(worth[leaves].sum() for leaves in prunings(path.tree) if len(leaves) <= most) - 1e-9


@given(examples(classes=(0, 2, 3), most_rows=40))
def test_looking_ahead_never_costs_more_than_greed(data):
    table = table_of(*data)
    root = loss(grow(table, Growth(max_depth=0)), table)

    def cost(breadth):
        path = PruningPath.of(
            grow_with_lookahead(table, Growth(), lay_out(table, ThreadPool(1)), ThreadPool(1), 0.1, breadth), root
        )
        tree = path.tree.collapse(path.cut(0.1))
        return loss(tree, table) + 0.1 * root * tree.n_leaves

    assert cost(3) <= cost(1) + 1e-9


@given(examples(classes=(0, 2, 3), most_rows=40), st.integers(0, 99))
def test_refitting_never_adds_to_the_loss(data, seed):
    table = table_of(*data)
    tree = grow(table, Growth(criterion="random", max_depth=3, seed=seed))
    assert (
        loss(Refitter(table, lay_out(table, ThreadPool(1), all_sorted=True), ThreadPool(1)).refit(tree, 1e-12), table)
        <= loss(tree, table) + 1e-9
    )


@given(examples(classes=(0, 2, 3), most_rows=40), st.sampled_from([None, 4]))
def test_any_table_gives_a_model_that_loads(data, most):
    table = table_of(*data)
    model = treegen.build(table, optimize=True, max_leaves=most)
    assert loss(from_json("m", model.emit("json").encode()).tree, table) == loss(model.tree, table)
