"""Imported ensembles against the libraries that trained them."""

import json
import pickle

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from sklearn import ensemble
from sklearn.linear_model import LinearRegression

import treegen
from tests.ensembles import NAMES, RECIPES, importer, table, target, trained
from treegen.model.importers.assemble import ImportOptions
from treegen.model.importers.ensembles import import_file
from treegen.model.model_data import ModelData

#: LightGBM's bound for zero, and what is special to one library or another.
ZERO = float(np.float32(1e-35))
ODD_NUMBERS = [0.0, -0.0, ZERO, -ZERO, 1e-36, -1e-36, 1e-34, -1e-46, 0.5, 0.5 + 1e-9, 1e30, -1e30]
ODD_CODES = [-2, -1, -0.5, -1e-50, -1e-40, 0.9, 2.7, 3 - 1e-9, 3 - 1e-6, 7, 8, 14, 99, 2.0**24, 2.0**31, np.nan]


def own_thresholds(estimator):
    """Each column's thresholds, as the library itself reports them."""
    if isinstance(estimator, lightgbm.LGBMModel):
        nodes = estimator.booster_.trees_to_dataframe().query("decision_type == '<='")
        positions = nodes["split_feature"].map(estimator.feature_name_.index)
        return list(zip(positions, nodes["threshold"].clip(upper=1e30), strict=True))
    if isinstance(estimator, xgboost.XGBModel):
        booster = json.loads(estimator.get_booster().save_raw("json"))["learner"]["gradient_booster"]
        trees = booster.get("gbtree", booster)["model"]["trees"]
        nodes = [
            zip(tree["split_indices"], tree["split_conditions"], tree["left_children"], strict=True) for tree in trees
        ]
        return [(column, float(np.float32(value))) for own in nodes for column, value, left in own if left >= 0]
    if hasattr(estimator, "_predictors"):
        nodes = np.concatenate([tree.nodes for stage in estimator._predictors for tree in stage])
        order = [1, 0, 2, 3] if estimator.is_categorical_ is not None else [0, 1, 2]
        return [(order[node["feature_idx"]], min(node["num_threshold"], 1e30)) for node in nodes]
    trees = [each.tree_ for each in np.ravel(np.array(estimator.estimators_, object))]
    return [(i, min(at, 1e30)) for tree in trees for i, at in zip(tree.feature, tree.threshold, strict=True) if i >= 0]


def around(threshold):
    """It, its neighbours as a 32-bit float, the points halfway to those, and the doubles next to each."""
    narrow = np.float32(threshold)
    floats = np.array(
        [np.nextafter(narrow, np.float32(-np.inf)), narrow, np.nextafter(narrow, np.float32(np.inf))], float
    )
    points = np.array([threshold, *floats, *(floats[1:] + floats[:-1]) / 2])
    return [*points, *np.nextafter(points, -np.inf), *np.nextafter(points, np.inf)]


def hard_rows(estimator, x, count=6000):
    rng = np.random.default_rng(0)
    thresholds = own_thresholds(estimator)
    takes_gaps = not type(estimator).__name__.startswith("Gradient")
    rows = {}
    for position, name in enumerate(x.columns):
        if x[name].dtype == "category":
            rows[name] = pd.Categorical.from_codes(rng.integers(-1, len(NAMES), count), NAMES)
            continue
        if name == "group":
            hard = ODD_CODES
        else:
            hard = [value for column, at in thresholds if column == position for value in around(at)]
            hard = rng.choice([*ODD_NUMBERS, *[np.nan] * (4 if takes_gaps else 0)], len(hard) // 4 + 20).tolist() + hard
        rows[name] = np.where(rng.random(count) < 0.7, rng.choice(hard, count), rng.choice(x[name], count))
    return pd.DataFrame(rows)


def own_leaves(estimator, rows):
    if isinstance(estimator, lightgbm.LGBMModel):
        return estimator.predict(rows, pred_leaf=True)
    if type(estimator).__name__.startswith("Gradient"):
        return estimator.apply(rows.to_numpy())
    return estimator.apply(rows) if hasattr(estimator, "apply") else None


def assert_same_answers(model, estimator, rows):
    """XGBoost adds in 32 bits. A label may differ only where the best two classes are within that."""
    bound = 1e-5 if isinstance(estimator, xgboost.XGBModel) else 1e-12
    if not model.classes:
        np.testing.assert_allclose(model.predict(rows), estimator.predict(rows), rtol=bound, atol=bound)
        return
    probabilities = estimator.predict_proba(rows)
    np.testing.assert_allclose(model.predict_proba(rows), probabilities, rtol=0, atol=bound)
    is_clear = np.diff(np.sort(probabilities)[:, -2:]).ravel() > 2 * bound
    assert (model.predict(rows) == estimator.predict(rows))[is_clear].all()


@pytest.mark.parametrize("name", RECIPES)
def test_the_same_leaves_and_answers_as_in_the_library(compiled, name):
    estimator, model, x = trained(name)
    rows = hard_rows(estimator, x)
    assert_same_answers(model, estimator, rows)
    leaves = own_leaves(estimator, rows)
    if leaves is not None:
        for ours, theirs in zip(model.apply(rows).T, leaves.reshape(len(rows), -1).T, strict=True):
            assert len(set(zip(ours, theirs, strict=True))) == len(set(ours)) == len(set(theirs))


@pytest.mark.parametrize("name", RECIPES)
def test_few_rows_and_a_saved_model_give_the_same_bits(folder, monkeypatch, name):
    estimator, model, x = trained(name)
    rows = hard_rows(estimator, x, 3000)
    model.save("m.json")
    loaded = treegen.load("m.json")
    assert loaded.emit("json") == model.emit("json")
    plain = model.saved.predictor.scores_at(model.apply(rows).T, len(rows))
    monkeypatch.setattr("treegen._util.jit.PATIENCE", float("inf"))
    assert loaded.scores(rows[:20]).tobytes() == plain[:20].tobytes()
    monkeypatch.setattr("treegen._util.jit.PATIENCE", -1)
    for count in (0, 1, 31, 3000):
        assert loaded.scores(rows[:count]).tobytes() == plain[:count].tobytes()


@pytest.mark.parametrize("name", [name for name in RECIPES if name.startswith(("lightgbm", "xgboost"))])
def test_a_file_and_a_booster_give_the_trees_of_the_estimator(run, name):
    estimator, model, x = trained(name)
    if name == "xgboost missing":  # that setting is not saved
        x = x.query("sparse != 0.5 and smooth != 0.5")
    booster = estimator.booster_ if name.startswith("lightgbm") else estimator.get_booster()
    sources = [importer(estimator)(booster)]
    for file in ["m.txt"] if name.startswith("lightgbm") else ["m.json", "m.ubj"]:
        booster.save_model(file)
        run("import", file, "--name", "model", "-o", "saved.json")
        sources.append(treegen.load("saved.json"))
    assert len({source.emit("json") for source in sources}) == 1
    assert sources[0].scores(x).tolist() == model.scores(x).tolist()


@pytest.mark.parametrize("name", ["lightgbm names", "xgboost names", "histogram names"])
def test_an_unknown_name_is_missing(name):
    _, model, x = trained(name)
    unknown = model.scores(x.assign(group="nowhere"))
    assert unknown.tolist() == model.scores(x.assign(group=None)).tolist() != model.scores(x).tolist()


def test_names_of_columns_and_classes_are_kept(run):
    x, score = table("names")
    y = np.where(score > 2, "late", "on time")
    estimator = lightgbm.LGBMClassifier(n_estimators=5, verbose=-1).fit(x, y)
    model = treegen.from_lightgbm(estimator)
    assert (model.columns, model.classes) == (["smooth", "group", "sparse", "body_mass"], ["late", "on time"])
    x.assign(status=y).to_csv("rows.csv", index=False)
    assert model.evaluate("rows.csv").accuracy == estimator.score(x, y)

    estimator.booster_.save_model("m.txt")
    run("import", "m.txt", "--target", "status", "--classes", "late, on time", "-o", "m.json")
    assert run("predict", "m.json", "rows.csv").stdout.splitlines() == estimator.predict(x).tolist()
    figures = json.loads(run("evaluate", "m.json", "rows.csv", "--json").stdout)
    assert (figures["accuracy"], figures["trees"], figures["leaves"]) == (estimator.score(x, y), 5, model.n_leaves)
    with pytest.raises(treegen.DataError, match="--target"):
        model.evaluate(x.assign(status=y, other=1))


def test_ordered_and_constant_categoricals_find_their_columns():
    x, score = table("names")
    sizes = pd.cut(score, 4, labels=["S", "M", "L", "XL"])
    x = x.assign(same=pd.Categorical(["only"] * len(x)), size=sizes, year=pd.Categorical(2000 + x.index % 3))
    estimator = lightgbm.LGBMRegressor(n_estimators=9, verbose=-1).fit(x, score + np.arange(len(x)) % 3)
    model = treegen.from_lightgbm(estimator)
    assert model.importances["size"] > 0 < model.importances["year"]
    assert_same_answers(model, estimator, x.assign(size=sizes.take(np.arange(len(x)) - 1)))
    assert_same_answers(model, estimator, x.assign(size=pd.Categorical([None] * len(x), dtype=sizes.dtype)))


CYCLE = np.arange(600)


@pytest.mark.parametrize(
    ("columns", "categorical", "is_open"),
    [
        ({"n": CYCLE % 3, "c": pd.Categorical.from_codes(CYCLE // 2 % 3, list("abc"), ordered=True)}, "auto", True),
        ({"c": pd.Categorical(CYCLE % 4, [3, 2, 1, 0], ordered=True), "n": CYCLE % 3}, ["n"], True),
        ({"c": pd.Categorical.from_codes(CYCLE % 4, list("abcd")), "n": CYCLE % 3}, ["c", "n"], False),
        ({"n": CYCLE // 4 % 2, "c": pd.Categorical.from_codes(CYCLE % 4, list("dcba"), ordered=True)}, "auto", False),
        ({"n": CYCLE % 4, "c": pd.Categorical.from_codes(CYCLE % 3, list("abcd"))}, "auto", False),
    ],
)
def test_the_column_of_a_list_of_names_is_found_or_asked_for(columns, categorical, is_open):
    x = pd.DataFrame(columns)
    estimator = lightgbm.LGBMRegressor(n_estimators=4, verbose=-1, min_data_per_group=5)
    estimator.fit(x, x["n"] + 5 * x["c"].cat.codes, categorical_feature=categorical)
    assert_same_answers(treegen.from_lightgbm(estimator, category="c"), estimator, x)
    if is_open:
        with pytest.raises(treegen.ModelError, match="belong to 'n' or to 'c'; give --category"):
            treegen.from_lightgbm(estimator)
    else:
        assert_same_answers(treegen.from_lightgbm(estimator), estimator, x)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("name", ["lightgbm names", "xgboost names"])
def test_an_array_holds_the_codes_of_categories(name):
    estimator, model, x = trained(name)
    assert_same_answers(model, estimator, x.assign(group=x["group"].cat.codes.replace(-1, np.nan)).to_numpy())


def test_a_categorical_is_refused_where_the_model_has_only_codes():
    x = pd.DataFrame({"c": pd.Categorical(CYCLE % 4 + 1)})
    booster = xgboost.XGBRegressor(n_estimators=3, enable_categorical=True).fit(x, CYCLE % 4).get_booster()
    document = json.loads(booster.save_raw("json"))
    del document["learner"]["gradient_booster"]["model"]["cats"]
    model = treegen.Model(ModelData(import_file("m", json.dumps(document).encode(), ImportOptions()).ensemble, "m"))
    with pytest.raises(treegen.DataError, match=r"\.cat\.codes"):
        model.predict(x)
    np.testing.assert_allclose(model.predict({"c": x["c"].cat.codes}), booster.inplace_predict(x), atol=1e-6)


@pytest.mark.parametrize(
    "estimator",
    [
        lightgbm.LGBMRegressor(n_estimators=3, verbose=-1),
        ensemble.RandomForestRegressor(3),
        ensemble.HistGradientBoostingRegressor(max_iter=3, categorical_features=[0]),
    ],
)
def test_booleans_and_frames_without_names(folder, estimator):
    x = pd.get_dummies(pd.DataFrame({"c": list("abc") * 200}))
    model = importer(estimator)(estimator.fit(x, CYCLE % 3))
    assert_same_answers(model, estimator, x)
    x.to_csv("rows.csv", index=False)
    assert model.predict("rows.csv").tolist() == model.predict(x).tolist()
    unnamed = pd.DataFrame(x.to_numpy(float))
    assert_same_answers(importer(estimator)(estimator.fit(unnamed, CYCLE % 3)), estimator, unnamed)


def test_none_as_a_category_is_refused():
    x = pd.DataFrame({"c": pd.Series(["a", "b", None] * 200, dtype=object)})
    estimator = ensemble.HistGradientBoostingRegressor(max_iter=2, categorical_features=["c"]).fit(x, CYCLE % 3)
    with pytest.raises(treegen.ModelError, match="one of them is None"):
        treegen.from_sklearn(estimator)


@pytest.mark.parametrize("base", [1e-8, 0.3, 0.9999, 1 - 1e-7])
def test_an_extreme_base_score(base):
    x, score = table("plain")
    estimator = xgboost.XGBClassifier(n_estimators=2, base_score=base).fit(x, target(score, 2))
    wanted = estimator.predict(x, output_margin=True)
    np.testing.assert_allclose(treegen.from_xgboost(estimator).scores(x)[:, 0], wanted, atol=1e-5)


def test_an_old_estimator_file_has_its_missing_number():
    estimator, _, x = trained("xgboost missing")
    document = json.loads(estimator.get_booster().save_raw("json"))
    document["learner"]["attributes"]["scikit_learn"] = json.dumps({"_estimator_type": "classifier", "missing": 0.5})
    imported = import_file("m", json.dumps(document).encode(), ImportOptions())
    assert_same_answers(treegen.Model(ModelData(imported.ensemble, "m")), estimator, x)


def test_the_best_iteration_is_where_the_library_ends(folder, notes):
    x, score = table("gaps")
    y = target(score, 3)
    held = [(x[400:], y[400:])]
    first = xgboost.XGBClassifier(n_estimators=99, learning_rate=1, early_stopping_rounds=5)
    first.fit(x[:400], y[:400], eval_set=held, verbose=False).save_model("m.json")
    for model in (treegen.from_xgboost(first), treegen.from_xgboost("m.json")):
        assert model.n_trees == 3 * (first.best_iteration + 1) < 3 * first.get_booster().num_boosted_rounds()
        assert_same_answers(model, first, x)
    booster = first.get_booster()
    np.testing.assert_allclose(treegen.from_xgboost(booster).predict_proba(x), booster.inplace_predict(x), atol=1e-5)
    assert f"--best-iteration keeps the first {3 * (first.best_iteration + 1)}" in notes()
    assert_same_answers(treegen.from_xgboost(booster, best_iteration=True), first, x)

    rows = lightgbm.Dataset(x[:400], score[:400])
    stopping = {"valid_sets": [rows.create_valid(x[400:], score[400:])], "keep_training_booster": True}
    settings = {"learning_rate": 1, "early_stopping_round": 5, "verbose": -1}
    second = lightgbm.train(settings, rows, 99, **stopping)
    assert treegen.from_lightgbm(second).n_trees == second.best_iteration < second.num_trees()
    assert treegen.from_lightgbm(second).predict(x).tolist() == second.predict(x).tolist()


@pytest.mark.parametrize("name", ["lightgbm codes", "xgboost names", "forest", "boosting"])
def test_importances_are_the_gains_that_the_library_reports(name):
    estimator, model, _ = trained(name)
    if name.startswith("lightgbm"):
        gains = estimator.booster_.feature_importance("gain")
    elif name.startswith("xgboost"):
        gains = np.array(list(estimator.get_booster().get_score(importance_type="total_gain").values()))
    else:
        trees = [each.tree_ for each in np.ravel(np.array(estimator.estimators_, object))]
        gains = sum(tree.compute_feature_importances(normalize=False) for tree in trees)
    np.testing.assert_allclose(list(model.importances.values()), gains / gains.sum(), atol=1e-4)


def squared_error(y, scores):
    return scores - y, np.ones(len(y))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("estimator", "outputs", "message"),
    [
        (lightgbm.LGBMRegressor(linear_tree=True, verbose=-1), 1, "linear leaves"),
        (lightgbm.LGBMRegressor(objective=squared_error, verbose=-1), 1, "custom objective"),
        (lightgbm.LGBMRegressor(reg_sqrt=True, verbose=-1), 1, "reg_sqrt"),
        (lightgbm.LGBMClassifier(objective="regression", verbose=-1), 1, "does not suit the classes"),
        (xgboost.XGBRegressor(booster="gblinear"), 1, "'gblinear'"),
        (xgboost.XGBRegressor(objective=squared_error), 1, "custom objective"),
        (xgboost.XGBClassifier(objective="binary:hinge"), 1, "'binary:hinge'"),
        (xgboost.XGBRegressor(), 2, "2 outputs"),
        (ensemble.RandomForestRegressor(), 2, "2 outputs"),
        (ensemble.GradientBoostingRegressor(init=LinearRegression()), 1, "LinearRegression; fit it without init"),
        (ensemble.AdaBoostRegressor(), 1, "AdaBoostRegressor is not"),
    ],
)
def test_what_cannot_be_carried_over_is_refused_by_name(estimator, outputs, message):
    x, score = table("plain")
    y = target(score, 2)
    with pytest.raises(treegen.ModelError, match="fitted"):
        importer(estimator)(estimator)
    estimator.set_params(n_estimators=2).fit(x, y if outputs == 1 else np.column_stack([y, y]))
    with pytest.raises(treegen.ModelError, match=message):
        importer(estimator)(estimator)


def test_names_of_categories_that_xgboost_has_damaged_are_refused():
    x = pd.DataFrame({"city": pd.Categorical(["Köln", "Paris"] * 20)})
    estimator = xgboost.XGBRegressor(n_estimators=2, enable_categorical=True).fit(x, [0, 1] * 20)
    if tuple(map(int, xgboost.__version__.split(".")[:2])) >= (3, 4):
        assert_same_answers(treegen.from_xgboost(estimator), estimator, x)
    else:
        with pytest.raises(treegen.ModelError, match=r"not ASCII.*'city'"):
            treegen.from_xgboost(estimator)


class Trap:
    def __reduce__(self):
        return open, ("sprung", "w")


def test_other_files_are_named_for_what_they_are(run, write, folder):
    estimator, model, _ = trained("xgboost codes")
    model.save("saved.json")
    estimator.get_booster().dump_model("dump.json", dump_format="json")
    write("kept", "m.c")
    for file, message in [
        (write(pickle.dumps(Trap()), "m.pkl"), "is a pickle"),
        ("saved.json", "treegen compile"),
        ("dump.json", "is a dump"),
        (write("a,b\n1,2\n"), "is no LightGBM"),
        (write("", "empty.txt"), "empty.txt"),
        (".", "is a folder"),
    ]:
        assert message in run("import", file, "-o", "m.c", status=1).stderr
    assert not (folder / "sprung").exists()
    assert (folder / "m.c").read_text() == "kept"


def model_files():
    booster = trained("xgboost names")[0].get_booster()[:1]
    text = trained("lightgbm names")[0].booster_.model_to_string(num_iteration=2)
    return [text.encode(), bytes(booster.save_raw("json")), bytes(booster.save_raw("ubj"))]


def test_line_ends_and_a_byte_order_mark_change_nothing():
    text, document, _ = model_files()
    pretty = json.dumps(json.loads(document), indent=2).encode()
    for clean, saved in [(text, text), (document, pretty)]:
        results = [
            import_file("m", each, ImportOptions()) for each in (clean, b"\xef\xbb\xbf" + saved.replace(b"\n", b"\r\n"))
        ]
        assert len({treegen.Model(ModelData(each.ensemble, "m")).emit("json") for each in results}) == 1


@pytest.mark.parametrize("kind", range(3))
def test_a_file_that_is_cut_off_is_refused(kind):
    content = model_files()[kind]
    for end in [*range(0, len(content) - 2, 23), len(content) - 3]:
        if content[:end].rstrip().endswith(b"end of parameters"):  # LightGBM's own command ends its files there
            continue
        with pytest.raises(treegen.ModelError):
            import_file("m", content[:end], ImportOptions())


@pytest.mark.parametrize("kind", range(3))
@given(
    place=st.floats(0, 1), size=st.integers(0, 3), new=st.sampled_from([b"", b"9", b"-", b" ", b"0", b"\xff", b"e99"])
)
def test_a_damaged_file_is_refused_or_works(kind, place, size, new):
    content = model_files()[kind]
    start = int(place * (content.find(b"end of trees") if kind == 0 else len(content)))
    try:
        imported = import_file("m", content[:start] + new + content[start + size :], ImportOptions())
    except treegen.ModelError:
        return
    model = treegen.Model(ModelData(imported.ensemble, "m"))
    assert np.isfinite(model.scores({column: [None] for column in model.columns})).all()
    assert model.emit("c", batch=True)
