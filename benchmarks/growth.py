"""Growth on arrays beside scikit-learn and one LightGBM tree: python benchmarks/growth.py [ROWS]"""

import sys

import lightgbm
import numpy as np
from harness import compare, named, seconds, synthetic
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treegen

x, score = synthetic(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
y, weights = (score > 0).astype(int), np.random.default_rng(1).random(len(x)) + 0.5
data = named(x, y=y)
settings = {"objective": "binary", "max_depth": 8, "num_leaves": 256, "max_bin": 255, "verbose": -1}

depth_8 = seconds(lambda: treegen.build(data, max_depth=8))
compare(
    "confusion, depth 8",
    depth_8,
    "LightGBM",
    seconds(lambda: lightgbm.train(settings, lightgbm.Dataset(x, y), 1)),
)
for work, ours, theirs in [
    (
        "confusion, depth 8",
        lambda: treegen.build(data, max_depth=8),
        lambda: DecisionTreeClassifier(max_depth=8).fit(x, y),
    ),
    ("confusion, to purity", lambda: treegen.build(data), lambda: DecisionTreeClassifier().fit(x, y)),
    (
        "entropy, depth 8",
        lambda: treegen.build(data, max_depth=8, criterion="entropy"),
        lambda: DecisionTreeClassifier(max_depth=8, criterion="entropy").fit(x, y),
    ),
    (
        "regression, depth 8",
        lambda: treegen.build(named(x, y=score), max_depth=8),
        lambda: DecisionTreeRegressor(max_depth=8).fit(x, score),
    ),
    (
        "weighted, depth 8",
        lambda: treegen.build(named(x, w=weights, y=y), max_depth=8, weight="w"),
        lambda: DecisionTreeClassifier(max_depth=8).fit(x, y, weights),
    ),
]:
    compare(work, seconds(ours), "scikit-learn", seconds(theirs, 1))
