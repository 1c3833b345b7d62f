"""The tables of a folder of CSV files, and their cross-validation."""

import hashlib
import time

import numpy as np
import pandas as pd

import treegen


def tables_in(folder, regression):
    manifest = folder / "MANIFEST.tsv"
    tasks = pd.read_csv(manifest, sep="\t", index_col="name")["task"] if manifest.exists() else {}
    for path in sorted(folder.glob("*.csv")):
        task = {"classification": "classify", "regression": "regress"}.get(tasks.get(path.stem))
        table = treegen.read(path, task=task)
        if table.schema.regression == regression:
            yield path.stem, table


def frame(table):
    """The inputs, for a peer."""
    columns = zip(table.schema.columns, table.values, strict=True)
    return pd.DataFrame(
        {
            f"x{position}": pd.Categorical.from_codes(values, column.categories) if column.categories else values
            for position, (column, values) in enumerate(columns)
        }
    )


def cross_validate(table, fit, kind=None):
    """Pooled answers, mean size and seconds over five folds, which follow the hashes of the row numbers."""
    folds = np.empty(len(table), int)
    folds[sorted(range(len(table)), key=lambda row: hashlib.sha256(b"%d" % row).digest())] = np.arange(len(table)) % 5
    answers, mean_size, start = np.empty_like(table.labels, kind), 0, time.perf_counter()
    for fold in range(5):
        answers[folds == fold], size = fit(table.take(folds != fold), table.take(folds == fold))
        mean_size += size / 5
    return answers, mean_size, time.perf_counter() - start
