import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import treegen
from tests.support import PENGUINS
from treegen.sklearn import TreeClassifier, TreeRegressor


@pytest.mark.filterwarnings("default")
@parametrize_with_checks([TreeClassifier(), TreeRegressor()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("load", [pd.read_csv, lambda path: pl.read_csv(path, null_values="NA")])
def test_a_frame_with_text_and_gaps_gives_the_tree_of_build(load):
    frame = load(PENGUINS)
    x, y = frame[[name for name in frame.columns if name != "species"]], frame["species"]
    fitted = pickle.loads(pickle.dumps(TreeClassifier(max_depth=4).fit(x, y)))
    model = treegen.build(frame, target="species", max_depth=4)
    assert fitted.model_.emit("c") == model.emit("c")
    assert fitted.predict(x).tolist() == model.predict(frame).tolist()
    assert (fitted.predict_proba(x) == model.predict_proba(frame)).all()
    assert (fitted.get_depth(), fitted.get_n_leaves()) == (4, model.n_leaves)
    assert dict(zip(fitted.feature_names_in_, fitted.feature_importances_, strict=True)) == model.importances


def test_a_search_over_a_pipeline():
    frame = pd.read_csv(PENGUINS).dropna(subset="body_mass_g").sample(frac=1, random_state=0)
    pipeline = make_pipeline(FunctionTransformer(), TreeRegressor())
    search = GridSearchCV(pipeline, {"treeregressor__max_depth": [0, 3]}, error_score="raise")
    search.fit(frame.drop(columns="body_mass_g"), frame["body_mass_g"])
    assert search.best_estimator_[-1].model_.depth == 3
    assert search.best_score_ > 0.8


def test_columns_and_labels_are_taken_as_given(folder, notes):
    x, y = pd.DataFrame({"id": range(60), "y": 0}), ["Yes"] * 20 + ["yes"] * 20 + ["10"] * 10 + ["9"] * 10
    fitted = TreeClassifier().fit(x, y)
    fitted.model_.save("m.json")
    assert fitted.predict(x).tolist() == treegen.load("m.json").predict(x).tolist() == y
    assert fitted.model_.classes == fitted.classes_.tolist()
    assert "'id' is an identifier" in notes()
    assert treegen.from_sklearn(fitted) is fitted.model_


@pytest.mark.parametrize("weight", [1, 0.001])
def test_the_least_leaf_as_a_share(notes, weight):
    x, y = np.random.default_rng(0).normal(size=(2, 200, 3))
    tree = TreeRegressor(min_weight_fraction_leaf=0.1).fit(x, y[:, 0], np.full(200, weight)).model_.tree
    assert 0.1 - 1e-9 <= tree.weight.min() / tree.weight[0] < 0.12
    assert notes() == ""


def test_a_bad_option_is_reported_at_fit():
    estimator = TreeClassifier(max_depth=-1)
    with pytest.raises(treegen.OptionError, match="max-depth"):
        estimator.fit(np.eye(2), [0, 1])


@pytest.mark.parametrize(
    "texts",
    [["01", "1", "001"], ["10115", "20095", "10116"], ["Yes", "yes", " yes"], ["$5", "5", "NA"], ["1/2/24", "2/1/24"]],
)
def test_text_is_taken_as_it_is(texts):
    x = pd.DataFrame({"code": texts * 2})
    y = list(range(len(texts))) * 2
    fitted = TreeClassifier().fit(x, y)
    assert fitted.predict(x).tolist() == y
    for model in (fitted.model_, treegen.build(x.assign(y=y))):
        assert model.tree.schema.columns[0].categories == tuple(sorted(texts))


def test_a_last_row_named_total_is_a_row():
    x = pd.DataFrame({"name": ["a", "b", "c", "Total"], "amount": [1, 2, 3, 6]})
    assert TreeRegressor().fit(x, [1, 2, 3, 4]).predict(x).tolist() == [1, 2, 3, 4]
    assert len(treegen.read(x)) == 4
