"""Every command and API call on awkward tables, beside the usual script: python benchmarks/shapes.py [SHAPE | CSV ...]

Each figure is treegen's seconds, and in brackets how many times as long the peer takes.
"""

import logging
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import peer_script
from harness import TREEGEN, named, process, seconds, synthetic

import treegen

RNG = np.random.default_rng(7)


def plain(rows, columns=20):
    x, score = synthetic(rows, columns, seed=7)
    return named(x.round(4), y=np.where(score > 0, "yes", "no"))


def classes():
    x, score = synthetic(50_000, seed=7)
    return named(x.round(4), y=np.char.add("k", (score.argsort().argsort() // 250).astype(str)))


def categories():
    code, data = RNG.integers(50_000, size=300_000), plain(300_000, 5)
    flipped = np.where(RNG.random(50_000)[code] < 0.2, "yes", data["y"])
    return {"code": np.char.add("c", code.astype(str))} | data | {"y": flipped}


def missing():
    return {
        name: np.where(RNG.random(200_000) < 0.9, np.nan, x) if name != "y" else x for name, x in plain(200_000).items()
    }


def ordered():
    fixed = {f"c{i}": np.ones(200_000) for i in range(10)} | {
        f"s{i}": np.sort(RNG.random(200_000)).round(6) for i in range(5)
    }
    return fixed | plain(200_000, 5)


SHAPES = {
    "tiny": lambda: plain(40, 5),
    "small": lambda: plain(1_000, 8),
    "medium": lambda: plain(20_000),
    "wide": lambda: plain(1_000, 10_000),
    "classes": classes,
    "categories": categories,
    "missing": missing,
    "sorted": ordered,
    "chain": lambda: {"x": np.arange(5_000), "y": np.where(np.arange(5_000) % 2, "odd", "even")},
}


def timed(work):
    """The best of up to five runs, fewer of slow ones."""
    first = seconds(work, 1)
    return min(first, seconds(work, 4 if first < 0.6 else 1)) if first < 6 else first


def figure(name, ours, theirs=None):
    own, ratio = timed(ours), ""
    try:
        ratio = f" ({timed(theirs) / own:.1f}x)" if theirs else ""
    except (subprocess.SubprocessError, OSError):
        ratio = " (peer fails)"
    print(f"  {name} {own:.3g}{ratio}", end="", flush=True)


def commands(data, folder):
    model, pickled = folder / "m.json", folder / "m.pickle"
    for name, ours, theirs in (
        ("build", ["build", data, "-o", folder / "m.c", "-o", model], "build"),
        ("compile", ["compile", model, "--emit", "c"], "compile"),
        ("predict", ["predict", model, data], "predict"),
        ("predict -o", ["predict", model, data, "-o", folder / "scored.csv"], "score"),
        ("evaluate", ["evaluate", model, data], "evaluate"),
        ("prune", ["prune", model, data], None),
        ("explain", ["explain", model, data, "--row", 1], None),
        ("inspect", ["inspect", data], None),
    ):
        peer = theirs and process(sys.executable, peer_script.__file__, theirs, data, pickled, timeout=200)
        figure(name, process(TREEGEN, *ours), peer)


def calls(data, folder):
    frame = pd.read_csv(data)
    model, peer = treegen.build(frame), peer_script.fitted(frame)
    figure("read", lambda: treegen.read(data), lambda: pd.read_csv(data))
    figure("build", lambda: treegen.build(frame), lambda: peer_script.fitted(frame))
    figure("predict", lambda: model.predict(frame), lambda: peer_script.answers(frame, *peer))
    figure("save", lambda: model.save(folder / "m.json"))
    figure("load", lambda: treegen.load(folder / "m.json"))
    for format in ("python", "sql", "text", "rules", "svg", "html"):
        figure(format, lambda format=format: model.emit(format))


logging.getLogger("treegen").setLevel(logging.ERROR)
with tempfile.TemporaryDirectory() as scratch:
    for shape in sys.argv[1:] or SHAPES:
        data = Path(scratch, "data.csv") if shape in SHAPES else Path(shape)
        if shape in SHAPES:
            pd.DataFrame(SHAPES[shape]()).to_csv(data, index=False)
        for measure in (commands, calls):
            print(f"{Path(shape).name}, {measure.__name__}:", end="")
            measure(data, Path(scratch))
            print()
