"""What the benchmarks share: data, timing and the table that they print."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np

TREEGEN = Path(sys.executable).parent / "treegen"


def synthetic(rows, columns=20, seed=0):
    """Normal columns, and a noisy score that depends on five of them."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns))
    return x, x[:, 0] + x[:, 1] * x[:, 2] + np.sin(2 * x[:, 3]) + 0.5 * x[:, 4] + 0.5 * rng.normal(size=rows)


def named(x, **more):
    """The columns of a matrix as treegen takes them, without copying."""
    return {f"x{i}": column for i, column in enumerate(x.T)} | more


def seconds(work, repeats=5):
    """The shortest of several runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def process(*command, **options):
    """A whole process as work to time."""
    return lambda: subprocess.run(list(map(str, command)), check=True, capture_output=True, **options)


def compare(work, ours, peer, theirs):
    print(f"{work:<44} treegen {ours:7.3f} s   {peer:<26} {theirs:7.3f} s   {theirs / ours:6.2f}x", flush=True)
