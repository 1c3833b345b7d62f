"""Whole commands beside a pandas + scikit-learn + m2cgen script: python benchmarks/commands.py [CSV ...]"""

import os
import sys
import tempfile
from pathlib import Path

from harness import TREEGEN, compare, process, seconds

HERE = Path(__file__).parent
GOLF = HERE.parent / "datasets" / "golf.csv"

with tempfile.TemporaryDirectory() as cache:
    fresh = os.environ | {"NUMBA_CACHE_DIR": cache}
    for path in [GOLF, *map(Path, sys.argv[1:])]:
        ours = process(TREEGEN, "build", path, "--emit", "c", env=fresh)
        first, later = seconds(ours, 1), seconds(ours)
        theirs = seconds(process(sys.executable, HERE / "peer_script.py", "build", path, Path(cache, "model")))
        compare(f"{path.name}, first run", first, "the script", theirs)
        compare(f"{path.name}, later runs", later, "the script", theirs)
print(f"heights on golf, 1,000 runs: {seconds(process(TREEGEN, 'heights', GOLF), 3):.2f} s")
print(f"--help: {seconds(process(TREEGEN, '--help')):.3f} s")
