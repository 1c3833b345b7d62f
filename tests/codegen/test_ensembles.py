"""Generated ensembles, called as a user would and compared with the libraries themselves."""

import json
import re
from pathlib import Path

import lightgbm
import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor

import treegen
from tests.codegen.programs import GCC, check, need, program
from tests.ensembles import imported, trained


@pytest.mark.parametrize("language", ["c", "python"])
@pytest.mark.parametrize("name", ["lightgbm names", "xgboost codes", "histogram codes", "forest of classes"])
def test_a_program_prints_the_labels_of_the_library(folder, language, name):
    estimator, model, x = trained(name)
    printed = check(*program(model, language), stdin=x.set_axis(model.columns, axis=1).to_csv(index=False))
    assert list(map(int, printed.split())) == estimator.predict(x).tolist()


def test_python_and_javascript_take_rows_with_gaps_and_name_a_key_with_a_space(folder):
    need("node")
    estimator, model, x = trained("lightgbm names")
    rows = [row.dropna().to_dict() for _, row in x.set_axis(model.columns, axis=1)[:40].iterrows()]
    module = {}
    exec(model.emit("python", proba=True), module)  # noqa: S102
    shares = [list(module["predict_proba"](row).values()) for row in rows]
    np.testing.assert_allclose(shares, estimator.predict_proba(x[:40]), atol=1e-12)
    with pytest.raises(ValueError, match="'body mass', but needs 'body_mass'"):
        module["predict"](x.iloc[0].to_dict())

    Path("model.mjs").write_bytes(model.emit("javascript").encode())
    script = f"""import {{ predict, scores }} from "./model.mjs";
        console.log(JSON.stringify({json.dumps(rows)}.map(scores)));
        try {{ predict({{ smooth: 1, sparse: 1, "body mass": 1 }}); }}
        catch (error) {{ console.log(error.message); }}"""
    scores, message = check("node", "--input-type=module", stdin=script).splitlines()
    assert np.ravel(json.loads(scores)).tolist() == estimator.predict(x[:40], raw_score=True).tolist()
    assert 'needs "body_mass"' in message


def test_two_ensembles_link_with_their_headers(run, write):
    for name in ("forest of classes", "boosting"):
        imported(name).save("m.json")
        stem = name.split()[0]
        run("compile", "m.json", "--name", stem, "--proba", "--batch", "-o", f"{stem}.c", "-o", f"{stem}.h")
    write(
        """#include <stdio.h>
        #include "forest.h"
        #include "boosting.h"
        int main(void) {
            forest_input one = {0.5, 1.0, 16777210.0};
            boosting_input other = {0.5, 1.0, 16777210.0};
            double shares[FOREST_CLASS_COUNT], probabilities[BOOSTING_CLASS_COUNT];
            forest_predict_proba(&one, shares);
            boosting_predict_proba(&other, probabilities);
            printf("%.17g %.17g", shares[1], probabilities[2]);
            return 0;
        }\n""",
        "use.c",
    )
    check(*GCC, "use.c", "forest.c", "boosting.c", "-o", "use", "-lm")
    row = trained("boosting")[2][:1].assign(smooth=0.5, sparse=1.0, **{"body mass": 16777210.0})
    wanted = [trained("forest of classes")[0].predict_proba(row)[0, 1], trained("boosting")[0].predict_proba(row)[0, 2]]
    np.testing.assert_allclose(list(map(float, check("./use").split())), wanted, atol=1e-12)


def test_names_that_the_code_of_an_ensemble_uses_are_free_for_columns_and_models():
    _, _, x = trained("lightgbm names")
    names = ["scores", "tree_1", "rank", "code"]
    estimator = lightgbm.LGBMClassifier(n_estimators=2, verbose=-1, min_data_per_group=3)
    categories = {name: x["group"].sample(frac=1, random_state=seed).array for seed, name in enumerate(names)}
    x = x.assign(**categories, Score=x["smooth"])[[*names, "Score"]]
    model = treegen.from_lightgbm(estimator.fit(x, x["scores"].cat.codes % 2 + (x["Score"] > 0)))
    assert model.verify("c", batch=True)
    assert model.verify("sql", dialect="duckdb", sql_table="t")
    need("javac", "mcs")
    assert model.verify("java", name="Math", proba=True)
    assert model.verify("csharp", name="Tree1", proba=True)


def test_labels_that_differ_only_in_case_keep_their_own_columns():
    model = treegen.from_lightgbm(trained("lightgbm codes")[0], classes=["A", "a", "b"])
    query = model.emit("sql", proba=True, sql_table="t")
    assert re.findall(r"AS `(probability\w+)`", query) == ["probability_A", "probability_a_2", "probability_b"]
    assert model.verify("sql", proba=True, sql_table="t")


@pytest.mark.parametrize(("rows", "rank"), [(1_500, "int16_t"), (110_000, "int32_t")])
def test_many_thresholds_in_one_column(compiled, rows, rank):
    rng = np.random.default_rng(0)
    x = rng.permutation(rows).reshape(-1, 1).astype(float)
    forest = RandomForestRegressor(2, random_state=0).fit(x, rng.normal(size=rows))
    model = treegen.from_sklearn(forest)
    assert model.predict(x + 0.5).tolist() == forest.predict(x + 0.5).tolist()
    source = model.emit("c", layout="table", batch=True)
    assert f"typedef {rank} model_rank" in source
    if rows < 10_000:
        assert model.verify("c", layout="table", batch=True)


@pytest.mark.parametrize("language", ["c", "python", "javascript", "java", "csharp", "go", "rust"])
def test_a_thousand_trees_of_64_leaves_build(folder, thousand_trees, language):
    file, *command = {
        "c": ["model.c", "gcc", "-c"],
        "python": ["model.py", "python3"],
        "javascript": ["model.mjs", "node"],
        "java": ["Model.java", "javac"],
        "csharp": ["model.cs", "mcs", "-target:library"],
        "go": ["model.go", "go", "build"],
        "rust": ["model.rs", "rustc", "--edition=2021", "--crate-type=rlib"],
    }[language]
    need(command[0])
    Path(file).write_bytes(thousand_trees.emit(language).encode())
    assert check(*command, file) == ""


@pytest.fixture(scope="module")
def thousand_trees():
    rng = np.random.default_rng(0)
    settings = {"n_estimators": 1000, "num_leaves": 64, "min_child_samples": 2, "learning_rate": 0.002}
    estimator = lightgbm.LGBMRegressor(verbose=-1, n_jobs=1, **settings)
    model = treegen.from_lightgbm(estimator.fit(rng.normal(size=(1000, 5)), rng.normal(size=1000)))
    assert model.n_leaves == 64_000
    return model
