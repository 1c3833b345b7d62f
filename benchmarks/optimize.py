"""-O on a folder of CSV files, beside tuned scikit-learn: python benchmarks/optimize.py FOLDER [PART ...]

The parts are accuracy, f1, regression, depth, curve, precision and large; the default is all.
The target is each file's last column. Optional in the folder: MANIFEST.tsv with each table's `name` and `task`, and
PEERS.tsv with others' scores.
"""

import contextlib
import itertools
import logging
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from folder_tables import cross_validate, tables_in
from harness import compare, named, seconds, synthetic
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treegen

FOLDER = Path(sys.argv[1])
SOLVER_SECONDS = 3


def ours(**options):
    def fit(training, test):
        model = treegen.build(training, **options)
        return model.tree.output[model.apply(test)], model.n_leaves

    return fit


def one_hot(table):
    pairs = zip(table.schema.columns, table.values, strict=True)
    return np.column_stack([v[:, None] == np.arange(len(c.categories)) if c.categories else v for c, v in pairs])


def tuned(training, test):
    """`ccp_alpha` by an inner five-fold run over ten values along the pruning path."""
    x, regression = one_hot(training), training.schema.regression
    tree = (DecisionTreeRegressor if regression else DecisionTreeClassifier)(random_state=0)
    path = tree.cost_complexity_pruning_path(x, training.labels).ccp_alphas
    alphas = np.geomspace(np.median(path[path > 0]), path.max() / 2, 10)
    best = GridSearchCV(tree, {"ccp_alpha": alphas}, cv=KFold(5, shuffle=True, random_state=0)).fit(x, training.labels)
    return best.predict(one_hot(test)), best.best_estimator_.get_n_leaves()


def summarise(rows, score):
    results = pd.DataFrame(rows, columns=["table", "peer", score, "leaves", "seconds"])
    if score != "rmse" and (FOLDER / "PEERS.tsv").exists():
        given = pd.read_csv(FOLDER / "PEERS.tsv", sep="\t").query("peer == 'c50'")
        results = pd.concat([results, given[given.table.isin(results.table)][["table", "peer", score, "leaves"]]])
    wide = results.pivot(index="table", columns="peer")
    print(wide[[score, "leaves"]].round(4).to_string())
    for peer, own in results.groupby("peer"):
        gap = (wide[score]["treegen"] - wide[score][peer]).min()
        print(
            f"{peer:<14} mean {score} {own[score].mean():.4f}, {np.exp(np.log(own.leaves).mean()):.1f} leaves, "
            f"{own.seconds.sum():.0f} s; treegen's least lead {gap:+.4f}",
            flush=True,
        )


def against_tuned(regression, score, measure):
    rows = []
    for name, table in tables_in(FOLDER, regression):
        for peer, fit in (("treegen", ours(optimize=True)), ("sklearn_tuned", tuned)):
            answers, *rest = cross_validate(table, fit)
            rows.append((name, peer, measure(table.labels, answers), *rest))
    summarise(rows, score)


def accuracy():
    against_tuned(False, "accuracy", lambda labels, answers: (labels == answers).mean())


def regression():
    against_tuned(True, "rmse", lambda labels, answers: np.sqrt(((labels - answers) ** 2).mean()) / labels.std())


def f1():
    rows = []
    for name, table in tables_in(FOLDER, False):
        if len(table.schema.classes) == 2:
            rarer = table.class_totals().argmin()
            answers, *rest = cross_validate(
                table, ours(optimize=True, metric="f1", positive=table.schema.classes[rarer])
            )
            claimed, actual = answers == rarer, table.labels == rarer
            rows.append((name, "treegen", 2 * (claimed & actual).sum() / (claimed.sum() + actual.sum()), *rest))
    summarise(rows, "f1")


def depth():
    """Beside the optimal solver, on the tables of plain numbers for which it finishes in time."""
    from pycontree import ConTree

    for limit in (3, 4):

        def optimal(training, test, limit=limit):
            start, solver = time.perf_counter(), ConTree(max_depth=limit, time_limit=SOLVER_SECONDS)
            solver.fit(one_hot(training), training.labels)
            if time.perf_counter() - start >= SOLVER_SECONDS:
                raise TimeoutError
            return solver.predict(one_hot(test)), solver.get_num_leaf_nodes()

        rows = []
        fits = {"pycontree": optimal, "treegen": ours(optimize=True, max_depth=limit), "greedy": ours(max_depth=limit)}
        for name, table in tables_in(FOLDER, False):
            if any(column.categories for column in table.schema.columns) or np.isnan(one_hot(table)).any():
                continue
            try:
                for peer, fit in fits.items():
                    answers, *rest = cross_validate(table, fit)
                    rows.append((name, peer, (answers == table.labels).mean(), *rest))
            except TimeoutError:
                continue
        print(f"depth {limit}")
        summarise(rows, "accuracy")


def curve():
    """Each point of the size curve against cross-validating the whole search, on the tables of up to 4,000 rows."""
    gaps = []
    for _, table in tables_in(FOLDER, False):
        for point in treegen.build(table, optimize=True).curve.points[1:] if len(table) <= 4000 else ():
            real = treegen.build(table, optimize=True, max_leaves=point.leaves, cv=5).cv.scores.accuracy
            error = (max(real * (1 - real), 1 / len(table)) / len(table)) ** 0.5
            gaps.append((point.score - real, abs(point.score - real) / error))
    gap, errors = np.transpose(gaps)
    print(f"{len(gap)} points: mean gap {gap.mean():+.4f}; {(errors <= 2).mean():.0%} within two standard errors")


def precision():
    """--min-precision 0.8 on ten samples of each two-class table of over 4,000 rows, scored on its other rows."""
    large_tables = [
        table for _, table in tables_in(FOLDER, False) if len(table.schema.classes) == 2 and len(table) > 4000
    ]
    for rows in (500, 2000):
        reached = []
        for table, seed in itertools.product(large_tables, range(10)):
            order = np.random.default_rng(seed).permutation(len(table))
            with contextlib.suppress(treegen.DataError):
                model = treegen.build(table.take(order[:rows]), optimize=True, min_precision=0.8)
                reached.append(model.evaluate(table.take(order[rows:])).precision >= 0.8)
        print(f"{rows} rows: {len(reached)} of {10 * len(large_tables)} builds give a tree; {sum(reached)} reach it")


def large():
    x, score = synthetic(1_000_000)
    searching = seconds(lambda: treegen.build(named(x, y=score > 0), optimize=True), 1)
    theirs = seconds(lambda: DecisionTreeClassifier(max_depth=8).fit(x, score > 0), 1)
    compare("-O on 1M x 20", searching, "scikit-learn, depth 8", theirs)


warnings.filterwarnings("ignore", "Fitting exceeds time limit")
logging.getLogger("treegen").setLevel(logging.ERROR)
x, score = synthetic(2000)
treegen.build(named(x, y=score > 0), optimize=True)  # loads the kernels
for part in (accuracy, f1, regression, depth, curve, precision, large):
    if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
        part()
