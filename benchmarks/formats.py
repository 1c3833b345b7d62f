"""Reading each format beside the usual Python reader of it: python benchmarks/formats.py"""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
from harness import compare, named, seconds, synthetic
from scipy.io import arff
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

import treegen

ROWS = 200_000
WORKBOOK_ROWS = 20_000
PARTS = 200


def report(work, path, peer, read):
    compare(work, seconds(lambda: treegen.read(path)), peer, seconds(lambda: read(path)))


def read_sqlite(path):
    with closing(sqlite3.connect(path)) as connection:
        return pd.read_sql("SELECT * FROM examples", connection)


def read_csv_parts(folder):
    return pd.concat(map(pd.read_csv, sorted(folder.iterdir())))


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    x, score = synthetic(ROWS)
    x = x.round(4)
    frame = pd.DataFrame(named(x, y=np.where(score > 0, "yes", "no")))

    frame.to_json(folder / "t.jsonl", orient="records", lines=True)
    report("JSON Lines", folder / "t.jsonl", "pandas", lambda path: pd.read_json(path, lines=True))

    frame.to_json(folder / "t.json", orient="records")
    report("a JSON array", folder / "t.json", "pandas", pd.read_json)

    with closing(sqlite3.connect(folder / "t.db")) as connection:
        frame.to_sql("examples", connection, index=False)
    report("SQLite", folder / "t.db", "pandas", read_sqlite)

    dump_svmlight_file(x, score > 0, str(folder / "t.svm"), zero_based=False)
    report("LIBSVM", folder / "t.svm", "scikit-learn", load_svmlight_file)

    attributes = "".join(f"@attribute {column} numeric\n" for column in frame.columns[:-1])
    rows = frame.to_csv(index=False, header=False)
    (folder / "t.arff").write_text(f"@relation t\n{attributes}@attribute y {{no,yes}}\n@data\n{rows}")
    report("ARFF", folder / "t.arff", "SciPy", arff.loadarff)

    frame[:WORKBOOK_ROWS].to_excel(folder / "t.xlsx", index=False, engine="xlsxwriter")
    report("a workbook", folder / "t.xlsx", "pandas", lambda path: pd.read_excel(path, engine="calamine"))

    (folder / "parquet").mkdir()
    (folder / "csv").mkdir()
    for part in range(PARTS):
        frame[part::PARTS].to_parquet(folder / "parquet" / f"{part}.parquet", index=False)
        frame[part::PARTS].to_csv(folder / "csv" / f"{part}.csv", index=False)
    report(f"{PARTS} Parquet parts", folder / "parquet", "pandas", pd.read_parquet)
    report(f"{PARTS} CSV files", folder / "csv", "pandas", read_csv_parts)
