"""What users know, on a folder of CSV files: python benchmarks/knowledge.py FOLDER [PART ...]

The parts are probabilities, costs, directions and formulas; the default is all. The first two need Rscript with rpart
and C50. The last three use credit_g.csv, adult.csv, telco_churn.csv and machine_failure.csv of the folder.
"""

import dataclasses
import logging
import subprocess
import sys
import tempfile
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from folder_tables import cross_validate, frame, tables_in
from sklearn import metrics
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

import treegen

FOLDER = Path(sys.argv[1])
#: For each table, the direction in which some columns move the probability of the second class.
DIRECTIONS = {
    "credit_g": {"duration": -1, "credit_amount": -1, "installment_commitment": -1, "age": 1},
    "adult": {"age": 1, "education_num": 1, "capital_gain": 1, "hours_per_week": 1},
    "telco_churn": {"tenure": -1, "MonthlyCharges": 1},
}
FORMULAS = ["power = torque * speed", "strain = wear * torque", "heat = process - air"]


def in_r(learner, *cost):
    def fit(training, test):
        with tempfile.TemporaryDirectory() as folder:
            paths = [f"{folder}/{name}.csv" for name in ("training", "held", "out")]
            for table, path in zip((training, test), paths, strict=False):
                rows = frame(table).apply(
                    lambda each: each if each.dtype.kind == "f" else "c" + each.cat.codes.astype(str)
                )
                rows.replace("c-1", None).assign(y=table.labels).to_csv(path, index=False)
            command = ["Rscript", Path(__file__).with_name("peers.R"), learner, *paths, *map(str, cost)]
            leaves = subprocess.run(command, capture_output=True, check=True).stdout
            return np.loadtxt(paths[-1]), int(leaves)

    return fit


def log_loss(labels, given):
    """No probability counts as under 0.001, or the peers' log loss would be that of their few sure mistakes."""
    return metrics.log_loss(labels, np.clip(given, 0.001, 0.999), labels=[0, 1])


def tuned_scikit_learn(training, test):
    """The pruning and the smallest leaf are chosen for log loss, by five-fold cross-validation."""
    x, new = pd.get_dummies(frame(training)), pd.get_dummies(frame(test))
    grid = {"min_samples_leaf": [5, 10, 20, 50, 100], "ccp_alpha": [0, 3e-4, 1e-3, 3e-3, 1e-2]}
    search = GridSearchCV(
        DecisionTreeClassifier(criterion="log_loss", random_state=0),
        grid,
        scoring=lambda tree, x, y: -log_loss(y, tree.predict_proba(x)[:, 1]),
    )
    tree = search.fit(x, training.labels).best_estimator_
    return tree.predict_proba(new)[:, 1], tree.get_n_leaves()


def ours(**options):
    def fit(training, test):
        model = treegen.build(training, **options)
        if "cost" in options or options.get("metric") == "f1":
            return [model.classes.index(answer) for answer in model.predict(test)], model.n_leaves
        return model.predict_proba(test)[:, 1], model.n_leaves

    return fit


def probabilities():
    fits = {
        "treegen": ours(optimize=True, metric="log-loss"),
        "scikit-learn": tuned_scikit_learn,
        "rpart_min": in_r("rpart_min"),
        "rpart_default": in_r("rpart_default"),
    }
    rows = []
    for name, table in tables_in(FOLDER, regression=False):
        for label, fit in fits.items() if len(table.schema.classes) == 2 else ():
            given, leaves, took = cross_validate(table, fit, float)
            loss = log_loss(table.labels, given)
            rows.append((name, label, loss, metrics.roc_auc_score(table.labels, given), np.log(leaves), took))
            print(
                f"{name:<20} {label:<14} log loss {loss:.4f}, AUC {rows[-1][3]:.4f}, {leaves:.1f} leaves",
                flush=True,
            )
    results = pd.DataFrame(rows, columns=["table", "fit", "log loss", "AUC", "leaves", "seconds"])
    means = results.drop(columns="table").groupby("fit", sort=False).mean()
    print(means.assign(leaves=np.exp(means["leaves"])).round(4).to_string())


def costs():
    """The published costs, on ten orders of the rows, since one cross-validation of 1,000 rows is noisy."""
    table = treegen.read(FOLDER / "credit_g.csv")
    bad = table.schema.class_names.index("bad")
    flipped = dataclasses.replace(table, labels=(table.labels == bad).astype(int))
    fits = {"-O": ours(optimize=True, cost="bad:good=5"), "--prune": ours(prune="accuracy", cost="bad:good=5")}
    fits |= {learner: in_r(learner, 5) for learner in ("rpart_default", "c50")}
    for label, fit in fits.items():
        results = []
        for seed in range(10):
            order = np.random.default_rng(seed).permutation(len(table))
            is_ours = label.startswith("-")
            answers, leaves, _ = cross_validate((table if is_ours else flipped).take(order), fit)
            called_bad = answers == (bad if is_ours else 1)
            results.append((np.where(table.labels[order] == bad, 5 * ~called_bad, called_bad).mean(), leaves))
        cost, leaves = np.mean(results, axis=0)
        print(
            f"{label:<14} mean cost {cost:.3f} ± {np.std(results, axis=0)[0] / 3:.3f}, {leaves:.1f} leaves", flush=True
        )


def directions():
    for name, signs in DIRECTIONS.items():
        table = treegen.read(FOLDER / f"{name}.csv")
        options = {
            "positive": table.schema.class_names[1],
            "increasing": [column for column, sign in signs.items() if sign > 0],
            "decreasing": [column for column, sign in signs.items() if sign < 0],
        }

        def monotone_lightgbm(training, test, signs=signs):
            constraints = [signs.get(column.name, 0) for column in training.schema.columns]
            peer = lightgbm.LGBMClassifier(monotone_constraints=constraints, verbose=-1)
            return peer.fit(frame(training), training.labels).predict_proba(frame(test))[:, 1], 0

        fits = {
            "ensemble": ours(ensemble=True, metric="log-loss", **options),
            "LightGBM": monotone_lightgbm,
            "tree": ours(optimize=True, metric="log-loss", **options),
            "free tree": ours(optimize=True, metric="log-loss"),
        }
        areas = {
            label: metrics.roc_auc_score(table.labels, cross_validate(table, fit, float)[0])
            for label, fit in fits.items()
        }
        print(f"{name:<12} AUC:", ", ".join(f"{label} {area:.4f}" for label, area in areas.items()), flush=True)


def formulas():
    rows = pd.read_csv(FOLDER / "machine_failure.csv")
    rows.columns = ["type", "air", "process", "speed", "torque", "wear", "failure"]
    for derive in ([], FORMULAS):
        table = treegen.read(rows, derive=derive)
        answers, leaves, _ = cross_validate(table, ours(optimize=True, metric="f1"))
        print(f"{len(derive)} formulas: F1 {metrics.f1_score(table.labels, answers):.3f}, {leaves:.1f} leaves")


logging.getLogger("treegen").setLevel(logging.ERROR)
for part in (probabilities, costs, directions, formulas):
    if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
        part()
