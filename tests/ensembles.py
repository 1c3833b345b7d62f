"""Small ensembles of every kind, trained by their own libraries."""

import functools
import warnings

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from sklearn import ensemble

import treegen

ROWS = 500
NAMES = ["north", "south", "east", "west", 'q"u\\o*/te', "NA x", "hill", "dale", "bay", "cape", "ford", "glen"]


def table(kind, seed=0):
    """Inputs, and a score that depends on each of them.

    They are `plain` numbers, numbers with `gaps`, or those and a column of `codes` or of `names`.
    """
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(
        {
            "smooth": rng.normal(size=ROWS),
            "sparse": rng.integers(-3, 4, ROWS) * (rng.random(ROWS) < 0.6) / 2,
            "body mass": 16_777_200 + rng.integers(40, size=ROWS) * 1.0,
        }
    )
    groups = rng.integers(len(NAMES), size=ROWS)
    score = x["smooth"] + 2 * (x["sparse"] == 0) + x["sparse"] / 2 + (x["body mass"] % 40) / 20
    if kind != "plain":
        gaps = rng.random(ROWS) < 0.15
        x.loc[gaps, "smooth"] = np.nan
        score += gaps
    if kind in ("codes", "names"):
        gaps = rng.random(ROWS) < 0.1
        score += np.where(gaps, 2 * np.sign(x["sparse"]), rng.normal(size=len(NAMES))[groups] * 2)
        named = pd.Categorical.from_codes(np.where(gaps, -1, groups), NAMES)
        x.insert(1, "group", named if kind == "names" else np.where(gaps, np.nan, groups + 2 * (groups > 6)))
    return x, (score + rng.normal(size=ROWS) / 3).to_numpy()


def target(score, task):
    if task == "number":
        return score
    if task == "count":
        return np.exp(score / 3).round() + 1
    return pd.qcut(score, task, labels=False)


def _lightgbm(task, **settings):
    estimator = lightgbm.LGBMRegressor if isinstance(task, str) else lightgbm.LGBMClassifier
    small = {"n_estimators": 7, "num_leaves": 9, "min_child_samples": 4, "min_data_per_group": 3, "cat_smooth": 1}
    return estimator(verbose=-1, n_jobs=1, **small | settings)


def _xgboost(task, **settings):
    estimator = xgboost.XGBRegressor if isinstance(task, str) else xgboost.XGBClassifier
    return estimator(n_jobs=1, **{"n_estimators": 6, "max_depth": 4} | settings)


def _forest(kind, **settings):
    return kind(**{"n_estimators": 5, "max_depth": 5, "random_state": 0} | settings)


def _histogram(kind, **settings):
    return kind(max_iter=6, max_leaf_nodes=9, min_samples_leaf=4, random_state=0, **settings)


CODED = {"enable_categorical": True, "feature_types": ["q", "c", "q", "q"]}
BAGGED = {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1}
#: The kind of table, the task, and the estimator. A task is a number of classes, or what a regression predicts.
RECIPES = {
    "lightgbm names": ("names", 2, _lightgbm(2)),
    "lightgbm codes": ("codes", 3, _lightgbm(3)),
    "lightgbm no gaps": ("plain", "number", _lightgbm("number")),
    "lightgbm zeros": ("gaps", "number", _lightgbm("number", zero_as_missing=True)),
    "lightgbm ignoring gaps": ("gaps", 2, _lightgbm(2, use_missing=False, sigmoid=0.7)),
    "lightgbm one against all": ("gaps", 3, _lightgbm(3, objective="multiclassova")),
    "lightgbm forest": ("gaps", 3, _lightgbm(3, **BAGGED)),
    "lightgbm dart": ("gaps", "count", _lightgbm("count", boosting_type="dart", objective="tweedie")),
    "lightgbm constant": ("plain", 2, _lightgbm(2, min_child_samples=ROWS)),
    "xgboost names": ("names", 3, _xgboost(3, enable_categorical=True)),
    "xgboost codes": ("codes", 2, _xgboost(2, **CODED)),
    "xgboost single codes": ("codes", "number", _xgboost("number", max_cat_to_onehot=99, **CODED)),
    "xgboost poisson": ("gaps", "count", _xgboost("count", objective="count:poisson")),
    "xgboost dart": ("gaps", 2, _xgboost(2, booster="dart", rate_drop=0.4)),
    "xgboost pruned": ("gaps", "number", _xgboost("number", tree_method="exact", gamma=8, num_parallel_tree=2)),
    "xgboost missing": ("plain", 2, _xgboost(2, missing=0.5)),
    "forest": ("gaps", 2, _forest(ensemble.RandomForestClassifier)),
    "forest of classes": ("gaps", 4, _forest(ensemble.RandomForestClassifier, class_weight="balanced")),
    "extra trees": ("plain", "number", _forest(ensemble.ExtraTreesRegressor, max_depth=None, n_estimators=2)),
    "boosting": ("plain", 3, _forest(ensemble.GradientBoostingClassifier, max_depth=3)),
    "adaboost loss": ("plain", 2, _forest(ensemble.GradientBoostingClassifier, loss="exponential")),
    "boosting from zero": ("plain", "number", _forest(ensemble.GradientBoostingRegressor, init="zero", loss="huber")),
    "histogram names": ("names", 2, _histogram(ensemble.HistGradientBoostingClassifier)),
    "histogram codes": ("codes", 3, _histogram(ensemble.HistGradientBoostingClassifier, categorical_features=[1])),
    "histogram gamma": ("gaps", "count", _histogram(ensemble.HistGradientBoostingRegressor, loss="gamma")),
}
#: Between them, these have every link, every kind of column and leaf, and a sum and a mean.
IN_EVERY_LANGUAGE = [
    "lightgbm codes",
    "lightgbm zeros",
    "lightgbm one against all",
    "lightgbm constant",
    "xgboost codes",
    "xgboost poisson",
    "forest of classes",
    "histogram names",
]


def importer(estimator):
    library = type(estimator).__module__.partition(".")[0]
    return getattr(treegen, f"from_{library}")


@functools.cache
def trained(name):
    """The fitted estimator, its import, and its training inputs."""
    kind, task, estimator = RECIPES[name]
    x, score = table(kind)
    options = {"categorical_feature": [1]} if name == "lightgbm codes" else {}
    with warnings.catch_warnings(action="ignore"):
        estimator.fit(x, target(score, task), **options)
    return estimator, importer(estimator)(estimator), x


def imported(name):
    return trained(name)[1]


def additive(rows, classes, seed=0):
    """A target `y` to which every column adds something, which suits a sum of trees. `classes` is 0 for a number."""
    rng = np.random.default_rng(seed)
    data = {name: rng.normal(size=rows).round(2) for name in "abcd"}
    data["gappy"] = np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows).round(2))
    data["colour"] = rng.choice(np.array(["red", "green", "blue", None]), rows)
    score = sum(data[name] for name in "abcd") + np.nan_to_num(data["gappy"], nan=1) + 1.5 * (data["colour"] == "red")
    score = (score - 0.5 + 0.3 * rng.normal(size=rows)).round(2)
    return data | {"y": np.digitize(score, np.linspace(-4, 4, classes + 1)[1:-1]) if classes else score}


def _in_other_kinds(data):
    """A date, a time of day, a flag, and a number that means missing."""
    return {
        "day": np.datetime64("2024-06-01") + (100 * data["a"]).astype(int),
        "clock": [f"{12 + int(minutes) // 60:02}:{int(minutes) % 60:02}:00" for minutes in 150 * data["b"]],
        "flag": data["c"] > 0,
        "d": np.nan_to_num(data["gappy"], nan=-99),
        "y": data["y"],
    }


def _as_categories(data):
    letters = np.array(list("pqrst"))
    return {name: letters[np.digitize(data[name], [-1, -0.3, 0.3, 1])] for name in "abcd"} | {"y": data["y"]}


def _with_levels(data):
    letters = _as_categories(data)
    gappy = np.where(np.isnan(data["gappy"]), None, letters["b"])
    return {"a": letters["a"], "b": gappy, "c": data["c"], "colour": data["colour"], "y": data["y"]}


_SCALES = dict.fromkeys([*"abcd", "gappy"], 100)
#: For each ensemble that treegen grows itself: its classes, a change to its table, and its options.
GROWN = {
    "two classes": (2, dict, {"scale": _SCALES}),
    "classes": (4, dict, {"scale": _SCALES}),
    "number": (0, dict, {"scale": _SCALES | {"y": 100}}),
    "whole number": (
        0,
        lambda data: data | {"y": data["y"].round() - 3},
        {"scale": _SCALES | {"y": 1}, "task": "regress"},
    ),
    "unscaled number": (0, dict, {}),
    "only numbers": (3, lambda data: {name: data[name] for name in "abcdy"}, {"scale": dict.fromkeys("abcd", 100)}),
    "only categories": (0, _as_categories, {"scale": {"y": 100}}),
    "levels": (2, _with_levels, {"order": {"a": list("pqrst"), "b": list("tsrqp")}, "scale": {"c": 100}}),
    "formulas": (
        2,
        dict,
        {"scale": _SCALES, "derive": ["s = a * 2 - 0.5", "p = max(c, -1) + d / 8"], "ignore": ["a"], "max_bytes": 1300},
    ),
    "other kinds": (0, _in_other_kinds, {"missing": ["-99"]}),
    "rare": (0, lambda data: data | {"y": data["y"] > 3}, {"metric": "f1"}),
}


@functools.cache
def grown(name):
    classes, change, options = GROWN[name]
    model = treegen.build(change(additive(900, classes)), name="model", ensemble=True, **{"max_bytes": 900} | options)
    assert model.is_ensemble
    return model
