"""CSV to C at depth 8 as a whole process, on 1M and 10M rows: python benchmarks/large.py"""

import resource
import sys
import tempfile
from pathlib import Path

import duckdb
from harness import TREEGEN, compare, process, seconds

SCRIPT = Path(__file__).parent / "peer_script.py"


def written(path, rows):
    """The table of `synthetic`, made by DuckDB so that this process stays small beside those that it measures."""
    normal = "sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random())"
    inputs = ", ".join(f"round({normal}, 4) AS x{i}" for i in range(20))
    label = f"if(x0 + x1 * x2 + sin(2 * x3) + 0.5 * x4 + 0.5 * {normal} > 0, 'yes', 'no') AS y"
    rows = f"SELECT *, {label} FROM (SELECT {inputs} FROM range({rows}))"
    duckdb.execute(f"SELECT setseed(0); COPY ({rows}) TO '{path}'")
    return path


with tempfile.TemporaryDirectory() as folder:
    small, large = (written(Path(folder, f"{rows}.csv"), rows) for rows in (10**6, 10**7))
    one, ten = (seconds(process(TREEGEN, "build", path, "--max-depth", 8, "--emit", "c"), 3) for path in (small, large))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9
    theirs = seconds(process(sys.executable, SCRIPT, "build", small, Path(folder, "model"), 8), 1)
    compare("1M x 20", one, "the script", theirs)
    print(f"10M x 20: {ten:.1f} s, {ten / one:.1f} times as long, and {peak:.1f} GB")
