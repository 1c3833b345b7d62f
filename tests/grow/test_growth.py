import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treegen
from tests.oracle import Oracle
from tests.support import GOLF, GOLF_ZH, examples, mixed, nested, table_of
from treegen._util import jit
from treegen.grow.growth import grow
from treegen.model.route import route
from treegen.options import Growth

RECIPES = [
    {},
    {"criterion": "entropy", "multiway": True},
    {"criterion": "gain-ratio", "min_leaf": 3},
    {"criterion": "random"},
    {"max_leaves": 20},
    {"class_weight": "balanced"},
]


@given(
    examples(classes=(0, 1, 2, 2, 3, 4)),
    st.fixed_dictionaries(
        {
            "criterion": st.sampled_from(["confusion", "entropy", "gain-ratio"]),
            "multiway": st.booleans(),
            "min_leaf": st.sampled_from([1, 1, 2, 3]),
            "max_depth": st.sampled_from([None, None, 2]),
        }
    ),
)
@pytest.mark.parametrize("coded", [True, False])
def test_matches_brute_force(monkeypatch, interpreted, coded, data, options):
    if not coded:
        monkeypatch.setattr("treegen.grow.sorted_index.MAX_CODED_VALUES", 0)
    assert nested(grow(table_of(*data), Growth(**options))) == Oracle(*data, **options).grow()


@pytest.mark.parametrize("classes", [0, 2, 5])
@pytest.mark.parametrize("criterion", ["confusion", "entropy"])
def test_compiled_sweeps_match_brute_force(compiled, classes, criterion):
    rng = np.random.default_rng(classes)
    columns = [[None if rng.random() < 0.1 else float(x) for x in rng.integers(300, size=130)] for _ in range(2)]
    data = columns, rng.integers(classes or 9, size=130).tolist(), classes
    assert (
        nested(grow(table_of(*data), Growth(criterion=criterion, max_depth=4)))
        == Oracle(*data, criterion, max_depth=4).grow()
    )


def test_golf():
    model = treegen.build(GOLF)
    assert (model.n_leaves, model.depth) == (7, 4)
    assert nested(model.tree)[1:3] == (0, (("overcast",), ("rain", "sunny")))


@pytest.mark.parametrize("path", [GOLF, GOLF_ZH])
def test_id3_on_golf(path):
    model = treegen.build(path, criterion="entropy", multiway=True)
    assert (model.n_leaves, model.depth, model.tree.tested.tolist()) == (5, 2, [0, 2, 3])


def test_a_split_that_gains_nothing_is_taken():
    xor = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 1, 1, 0]}
    assert treegen.build(xor).predict(xor).tolist() == xor["y"]


@pytest.mark.parametrize("options", RECIPES)
def test_interpreted_and_compiled_kernels_agree(monkeypatch, options):
    for data in (
        mixed(250),
        *[mixed(250, classes=0)] * (options.get("criterion", "random") == "random" and "class_weight" not in options),
    ):
        models = []
        for patience in (float("inf"), -1):
            monkeypatch.setattr(jit, "PATIENCE", patience)
            models.append(treegen.build(data, keep="many", **options).emit("json"))
        assert models[0] == models[1]


@pytest.mark.parametrize("options", RECIPES)
def test_threads_do_not_change_the_tree(options):
    table = treegen.read(mixed(100_000))
    assert len({treegen.build(table, jobs=jobs, max_depth=9, **options).emit("json") for jobs in (1, 2, 5)}) == 1


def test_row_order_does_not_change_the_tree():
    data, order = mixed(3000), np.random.default_rng(0).permutation(3000)
    shuffled = {name: values[order] for name, values in data.items()}
    assert treegen.build(data).emit("json") == treegen.build(shuffled).emit("json")


@pytest.mark.parametrize("options", [{}, {"criterion": "entropy"}, {"class_weight": "balanced"}])
def test_mirrored_columns_tie_to_the_left(options):
    rng = np.random.default_rng(1)
    x = rng.normal(size=100_000)
    data = {"x": x, "mirror": -x, "twin": x, "y": np.digitize(x + rng.normal(size=len(x)), [-1, 0.5])}
    assert treegen.build(data, max_depth=8, **options).tree.tested.tolist() == [0]


def test_small_tables_never_import_numba():
    code = f"import sys, treegen; treegen.build({str(GOLF)!r}).emit('c'); sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    "values", [1 + np.arange(300) * 2.0**-52, 16777216.0 + np.arange(300), np.arange(300) * 5e-324]
)
def test_neighbouring_floats_are_separated(values):
    rng = np.random.default_rng(0)
    data = {
        "x": rng.permutation(np.append(values, [-np.inf, np.inf, -1.7e308, 1.7e308])),
        "y": rng.integers(2, size=304),
    }
    assert (treegen.build(data).predict(data) == data["y"]).all()


def test_a_chain_thousands_deep():
    data = {"x": np.arange(5000), "y": np.arange(5000) % 2}
    model = treegen.build(data)
    assert model.depth == 4999
    assert (model.predict(data) == data["y"]).all()


@pytest.mark.parametrize("classes", [2, 12])
def test_many_categories_do_at_least_as_well_as_one_against_the_rest(classes):
    rng = np.random.default_rng(2)
    cells, labels = (
        [f"k{code:02}" for code in rng.integers(14, size=150)],
        rng.integers(classes, size=150).tolist(),
    )
    oracle, rows = Oracle([cells], labels, classes), list(range(150))

    def gain(side):
        return oracle.gain(rows, [[row for row in rows if (cells[row] in side) == inside] for inside in (True, False)])

    found = gain(nested(grow(table_of([cells], labels, classes), Growth(max_depth=1)))[2][0])
    rivals = [test[0] for test, _, _ in oracle.tests(0, rows)] if classes == 2 else [(cell,) for cell in set(cells)]
    assert found >= max(map(gain, rivals)) - 1e-9


@pytest.mark.parametrize("limit", [{"max_depth": 4}, {"max_leaves": 12}, {"max_depth": 5, "min_leaf": 40}])
@pytest.mark.parametrize("kind", ["gini", "entropy", "regression", "weighted"])
def test_agrees_with_scikit_learn(kind, limit):
    rng = np.random.default_rng(3)
    x = rng.normal(size=(3000, 4)).astype(np.float32)
    y = x[:, 0] + x[:, 1] * x[:, 2] + 2 * rng.normal(size=3000)
    weights = rng.random(3000) + 0.5 if kind == "weighted" and "min_leaf" not in limit else np.ones(3000)
    names = {"max_leaves": "max_leaf_nodes", "min_leaf": "min_samples_leaf"}
    theirs = {names.get(name, name): value for name, value in limit.items()}
    criterion = "entropy" if kind == "entropy" else "gini"
    if kind == "regression":
        peer = DecisionTreeRegressor(**theirs, random_state=0)
    else:
        y, peer = (
            np.digitize(y, [-1, 1]),
            DecisionTreeClassifier(criterion=criterion, **theirs, random_state=0),
        )
    peer.fit(x, y, weights)
    data = dict(zip("abcd", x.T, strict=True)) | {"w": weights, "y": y}
    model = treegen.build(data, weight="w", criterion=criterion, **limit)
    ours, wanted = (
        (model.predict(data), peer.predict(x))
        if kind == "regression"
        else (model.predict_proba(data), peer.predict_proba(x))
    )
    assert model.n_leaves == peer.get_n_leaves()
    np.testing.assert_allclose(ours, wanted, atol=1e-9)


@pytest.mark.parametrize("leaves", range(1, 12))
def test_multiway_tests_stay_within_max_leaves(leaves):
    assert treegen.build(mixed(300), multiway=True, max_leaves=leaves).n_leaves == leaves


@given(
    examples(classes=(0, 2, 3)),
    st.sampled_from(["confusion", "gain-ratio"]),
    st.sampled_from([1, 3]),
    st.randoms(),
)
def test_a_whole_weight_is_the_row_repeated(data, criterion, min_leaf, random):
    weights = [1] + [random.randint(0, 3) for _ in data[1][1:]]
    growth = Growth(criterion=criterion, min_leaf=min_leaf)
    weighted = grow(table_of(*data, weights), growth)
    repeated = grow(table_of(*data).take(np.repeat(np.arange(len(weights)), weights)), growth)
    assert nested(weighted) == nested(repeated)
    assert (weighted.counts == repeated.counts).all()


@pytest.mark.parametrize("scale", [1e-140, 1e-3, 1e140])
def test_the_scale_of_weights_does_not_matter(scale):
    data = mixed(400)
    scaled = treegen.build(data | {"w": np.full(400, scale)}, weight="w", target="y")
    assert nested(scaled.tree) == nested(treegen.build(data).tree)


def test_regression_keeps_small_differences_between_large_targets():
    data = mixed(500, classes=0)
    data["y"] = np.round(data["y"] * 64) / 4096
    near, far = (treegen.build(data | {"y": data["y"] + shift}, max_depth=6) for shift in (0, 1e9))
    assert (near.apply(data) == far.apply(data)).all()
    np.testing.assert_allclose(far.predict(data) - 1e9, near.predict(data), atol=2e-7)


@given(examples(classes=(0, 2, 3)), st.integers(0, 99))
def test_random_trees_grow_to_purity(data, seed):
    table = table_of(*data)
    leaves = route(grow(table, Growth(criterion="random", seed=seed)), table.values, len(table))
    for leaf in set(leaves):
        rows = np.flatnonzero(leaves == leaf)
        assert len(set(table.labels[rows])) == 1 or len({tuple(column[row] for column in data[0]) for row in rows}) == 1


def test_random_tests_are_uniform_over_columns_and_then_over_tests():
    columns = [[0.0, 1.0] * 3, [5.0] * 6, list("abcabc"), [1.0, 2.0, 3.0, 4.0, 5.0, 5.0]]
    table = table_of(columns, [0, 1, 0, 1, 1, 0], 2)
    roots = [nested(grow(table, Growth(criterion="random", seed=seed, max_depth=1)))[1:3] for seed in range(900)]
    expected = {0: 300, 2: 100, 3: 75}
    assert len(set(roots)) == 1 + 3 + 4
    assert all(abs(roots.count(root) - expected[root[0]]) < 3.5 * expected[root[0]] ** 0.5 for root in set(roots))


def test_heights_on_golf():
    found = treegen.heights(GOLF, runs=400)
    assert (found.minimum_confusion, found.runs, sum(found.histogram.values())) == (4, 400, 400)
    assert found.random_mean == pytest.approx(4.6, abs=0.15)


def test_a_chain_through_many_categories_takes_linear_space():
    data = {"c": [f"k{i // 2}" for i in range(2000)], "y": [0, 1] * 1000}
    tree = treegen.build(data).tree
    assert tree.depth == 999
    assert len(tree.member_code) < 4000
