"""Reading a clean CSV file beside a bare DuckDB read into arrays: python benchmarks/reading.py [CSV ...]"""

import sys
import tempfile
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from harness import compare, named, seconds, synthetic

import treegen

with tempfile.TemporaryDirectory() as folder:
    x, score = synthetic(1_000_000)
    made = Path(folder, "1M x 20.csv")
    pd.DataFrame(named(x.round(4), y=np.where(score > 0, "yes", "no"))).to_csv(made, index=False)
    for path in [made, *map(Path, sys.argv[1:])]:
        bare = seconds(lambda path=path: duckdb.execute("FROM read_csv(?)", [str(path)]).fetchnumpy())
        compare(path.name, seconds(lambda path=path: treegen.read(path)), "DuckDB", bare)
