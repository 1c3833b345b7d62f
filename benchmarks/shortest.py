"""--shortest as a whole process: python benchmarks/shortest.py car.csv nursery.csv ..."""

import re
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

from harness import TREEGEN, process

with tempfile.TemporaryDirectory() as folder:
    multiplexer = Path(folder, "multiplexer.csv")
    rows = [(*bits, bits[3 + 4 * bits[0] + 2 * bits[1] + bits[2]]) for bits in product((0, 1), repeat=11)]
    multiplexer.write_text("".join(",".join(map(str, row)) + "\n" for row in ["abcdefghijky", *rows]))
    for path in (multiplexer, *map(Path, sys.argv[1:])):
        start = time.perf_counter()
        said = process(TREEGEN, "build", path, "--shortest", "--emit", "c", text=True)().stderr
        print(f"{path.name:<18}{time.perf_counter() - start:5.1f} s ", *re.findall("(?m)^(?:tree|search) +(.*)", said))
