"""Pruning a tree of 100,000 nodes against 1M rows, beside predicting those rows: python benchmarks/pruning.py"""

from harness import compare, named, seconds, synthetic

import treegen

x, score = synthetic(1_650_000)
model = treegen.build(named(x[:650_000], y=score[:650_000] > 0))
rows = {name: column.copy() for name, column in named(x[650_000:], y=score[650_000:] > 0).items()}
predicting = seconds(lambda: model.predict(rows))
for metric in ("f1", "accuracy"):
    pruning = seconds(lambda metric=metric: model.prune(rows, metric))
    compare(f"pruning {len(model.tree):,} nodes for {metric}", pruning, "Model.predict", predicting)
