"""What the views and `explain` say of an ensemble."""

import json
import re

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.ensemble import RandomForestClassifier

import treegen
from tests.ensembles import NAMES, imported, trained
from tests.view.report.test_page import fill, lit


def amounts(text):
    """The figure on each line of `explain`, by the line's first words."""
    return {
        line.split("  ")[0]: float(found[1])
        for line in text.splitlines()
        if (found := re.search(r" ([-+]\d\S*)( +[-+]+)?$", line))
    }


@pytest.mark.parametrize("name", ["xgboost names", "xgboost codes", "xgboost poisson"])
def test_the_contributions_are_those_that_xgboost_finds(name):
    estimator, model, x = trained(name)
    rows = xgboost.DMatrix(x[:9], enable_categorical=True, feature_types=estimator.feature_types)
    wanted = estimator.get_booster().predict(rows, pred_contribs=True, approx_contribs=True)
    for row, own in enumerate(wanted):
        own = own[model.predict(x[:9])[row]] if own.ndim == 2 else own
        shown = amounts(model.explain(x, row + 1))
        assert [shown.get(name, 0) for name in [*model.columns, "before any test"]] == pytest.approx(own, abs=1e-4)
        assert shown["score"] == pytest.approx(own.sum(), abs=1e-4)


def test_the_contributions_of_a_forest_add_up_to_its_probability():
    estimator, model, x = trained("forest of classes")
    text = model.explain(x, 3)
    *parts, score = amounts(text).values()
    assert sum(parts) == pytest.approx(score, abs=1e-5) == pytest.approx(estimator.predict_proba(x)[2].max(), abs=1e-5)
    assert f"y = {estimator.predict(x)[2]}, with probability" in text


def test_text_leads_with_the_columns_and_shows_any_tree():
    estimator, model, _ = trained("lightgbm codes")
    text = model.emit("text", tree=5)
    assert text.splitlines()[4].startswith(max(model.importances, key=model.importances.get))
    assert "y: tree 5 of 21, for class 1" in text
    leaves = estimator.booster_.trees_to_dataframe().query("tree_index == 4 and left_child.isna()")
    shown = [(float(value), int(count)) for value, count in re.findall(r"→ (\S+) +(\d+) example", text)]
    np.testing.assert_allclose(sorted(shown), sorted(zip(leaves["value"], leaves["count"], strict=True)), rtol=1e-5)
    with pytest.raises(treegen.OptionError, match="no tree 22: the model has 21 trees"):
        model.emit("svg", tree=22)
    with pytest.raises(treegen.OptionError, match="--tree is for"):
        model.emit("c", tree=1)


@pytest.mark.parametrize("format", ["text", "svg", "dot", "mermaid", "json", "c", "python", "sql"])
def test_counts_that_the_source_lacks_are_absent(format):
    counts = r"\d (examples?|rows?)|counts|weight \d"
    assert not re.search(counts, imported("xgboost names").emit(format))
    assert re.search(counts, imported("lightgbm names").emit(format))


def test_branches_read_as_in_the_library():
    cycle = np.arange(600)
    x = pd.DataFrame({"c": cycle % 6})
    strict = xgboost.XGBRegressor(n_estimators=1, max_depth=1).fit(x, cycle % 6 >= 3)
    assert re.findall(r"─ (c [<>=]+ \S+)", treegen.from_xgboost(strict).emit("text")) == ["c < 3", "c >= 3"]
    coded = lightgbm.LGBMRegressor(n_estimators=1, min_data_per_group=2, verbose=-1)
    assert "c is anything else *" in treegen.from_lightgbm(coded.fit(x, cycle % 2, categorical_feature=["c"])).emit(
        "text"
    )


def test_class_weights_are_not_taken_for_rows():
    forest = RandomForestClassifier(2, max_depth=1, bootstrap=False, class_weight={0: 10, 1: 1, 2: 1})
    model = treegen.from_sklearn(forest.fit(np.arange(150)[:, None], np.arange(150) // 50))
    assert "from 150 rows" in model.emit("svg")
    assert re.findall(r"(\d+) examples", model.emit("text")) == ["150", "50", "100"]


def test_what_needs_one_tree_refuses_by_name(run):
    _, model, x = trained("forest")
    model.save("m.json")
    x.assign(y=0).to_csv("rows.csv", index=False)
    for arguments, name in [
        (["prune", "m.json", "rows.csv"], "prune"),
        (["plot", "m.json", "rows.csv", "-o", "m.png"], "plot"),
        (["compile", "m.json", "--emit", "rules"], "the format rules"),
    ]:
        assert (
            f"{name} is for a single tree, and this model is an ensemble of 5 trees" in run(*arguments, status=2).stderr
        )
    for name, call in {"paths": lambda: model.paths(x), "rows_at": lambda: model.rows_at(x, 0)}.items():
        with pytest.raises(treegen.OptionError, match=f"^{name} is for a single tree"):
            call()


def test_a_scored_table_has_the_probabilities_and_no_leaf(run):
    estimator, model, x = trained("histogram names")
    model.save("m.json")
    x.to_csv("rows.csv", index=False)
    header, *lines = run("predict", "m.json", "rows.csv", "--proba", "-o", "-").stdout.splitlines()
    assert header.endswith("prediction,probability,probability_0,probability_1")
    np.testing.assert_allclose(
        [float(line.split(",")[-1]) for line in lines], estimator.predict_proba(x)[:, 1], atol=1e-9
    )


@pytest.mark.parametrize("name", ["xgboost names", "lightgbm codes", "forest of classes", "lightgbm zeros"])
def test_the_report_answers_explains_and_draws_any_tree(show, name):
    _, model, x = trained(name)
    page = show(model.emit("html", tree=2))
    assert "tree 2 of" in page.inner_text("#tree-title")
    for row in range(4):
        fill(page, dict(zip(model.columns, x.iloc[row], strict=True)))
        assert float(page.inner_text("#answer")) == model.predict(x)[row]
        lines = [line.split("\t") for line in page.inner_text("#amounts").splitlines() if line.strip()]
        shown = {name: float(amount.replace("−", "-")) for name, amount, *_ in lines}
        assert shown == pytest.approx(amounts(model.explain(x, row + 1)), rel=1e-3)
        page.fill("#tree-number", str(model.n_trees - row))
        assert f"tree {model.n_trees - row} of" in page.inner_text("#tree-title")
        assert model.apply(x)[row, -1 - row] in lit(page)
    page.get_by_role("button", name="Clear").click()
    assert lit(page) == []
    assert page.inner_text("#amounts") == ""


def test_markup_in_names_stays_text_in_the_report(show, write):
    markup = "</script><img src=x onerror=alert(1)>"
    document = imported("lightgbm names").emit("json")
    for name in ("smooth", NAMES[0], "y", "LightGBM"):
        document = document.replace(f'"{name}"', json.dumps(name + markup))
    page = show(treegen.load(write(document, "m.json")).emit("html"))
    page.locator("#form").get_by_label("smooth" + markup).fill("1")
    assert page.locator("img").count() == 0
    assert markup in page.inner_text("h1")
    assert markup in page.inner_text("#amounts")
