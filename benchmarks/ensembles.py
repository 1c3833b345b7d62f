"""Imported ensembles beside TL2cgen, m2cgen, lleaves and their own libraries: python benchmarks/ensembles.py [PART ...]

The parts are `boosted_c` and `forest_c`, which need gcc, `predict` and `emit`. lleaves needs an older llvmlite
than Numba does, so it is timed only if LLEAVES_PYTHON names the interpreter of an environment that holds it.
"""

import functools
import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import lightgbm
import m2cgen
import numpy as np
import tl2cgen
import treelite
import xgboost
from c_timing import EACH, time_c
from harness import compare, seconds, synthetic
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

import treegen

TRAINING_ROWS = 100_000
C_ROWS = 50_000
TABLE_LAYOUTS = {"--layout table": {"layout": "table"}, "--batch": {"layout": "table", "batch": True}}
LLEAVES_PROGRAM = """
import lleaves, numpy, timeit
model = lleaves.Model("model.txt")
model.compile()
rows = numpy.load("rows.npy")
print(min(timeit.repeat(lambda: model.predict(rows, n_jobs=1), number=1, repeat=5)))
"""

x, score = synthetic(TRAINING_ROWS + 1_000_000)
x = x.astype(np.float32)
training = x[:TRAINING_ROWS], score[:TRAINING_ROWS] > 0
new_rows = x[TRAINING_ROWS:]


@functools.cache
def boosted(trees=200):
    return lightgbm.LGBMClassifier(n_estimators=trees, num_leaves=31, verbose=-1).fit(*training)


@functools.cache
def forest():
    return RandomForestClassifier(100, max_depth=12, n_jobs=-1, random_state=0).fit(*training)


def time_tl2cgen(folder, source, rows, is_second, files):
    """The faster of its code as it is by default, and with its thresholds turned into integers.

    Unless `files` is 0 the trees are spread over so many, since gcc does not finish a large forest in one.
    """
    results = []
    for quantize in (0, 1):
        tl2cgen.generate_c_code(source, folder / f"tl{quantize}", params={"quantize": quantize, "parallel_comp": files})
        loop = "{ union Entry row[20]; double p[2] = {0, 0}; memcpy(row, x[i], sizeof row); predict(row, 1, p); "
        timing = "double", '#include <string.h>\n#include "header.h"', f"{EACH}{loop}out[i] = {is_second}; }}"
        results.append(time_c(folder, f"-w -Itl{quantize} tl{quantize}/*.c", timing, rows, repeats=3))
    return min(results, key=lambda result: result[0])


def time_treegen(folder, model, rows, **options):
    source = model.emit("c", number="float", **options)
    (folder / "model.c").write_text(source)
    declarations = source[: source.rindex("#ifdef __cplusplus")]
    loop = EACH + "out[i] = model_predict((model_input *)x[i]);"
    if options.get("batch"):
        loop = "model_predict_batch((model_input *)x, ROWS, (model_class *)out);"
    return time_c(folder, "-std=c99 model.c", ("float", declarations, loop), rows, repeats=5)


def compare_c(name, estimator, model, source, is_second, variants, files=0):
    rows = new_rows[:C_ROWS]
    wanted = estimator.predict(rows)
    with tempfile.TemporaryDirectory() as folder:
        peer, answers = time_tl2cgen(Path(folder), source, rows, is_second, files)
        print(f"{name + ', TL2cgen':<44}{peer:8.0f} ns a row, {np.count_nonzero(answers != wanted)} answers differ")
        for variant, options in variants.items():
            ours, answers = time_treegen(Path(folder), model, rows, **options)
            line = f"{ours:8.0f} ns a row, {np.count_nonzero(answers != wanted)} answers differ {peer / ours:6.2f}x"
            print(f"{name + ', ' + variant:<44}{line}", flush=True)


def time_lleaves(interpreter):
    with tempfile.TemporaryDirectory() as folder:
        boosted().booster_.save_model(Path(folder, "model.txt"))
        np.save(Path(folder, "rows.npy"), new_rows[:C_ROWS].astype(np.float64))
        took = float(subprocess.check_output([interpreter, "-c", LLEAVES_PROGRAM], cwd=folder))
    print(f"{'200 LightGBM trees, lleaves for this CPU':<44}{took / C_ROWS * 1e9:8.0f} ns a row")


def boosted_c():
    source = treelite.frontend.from_lightgbm(boosted().booster_)
    model = treegen.from_lightgbm(boosted())
    compare_c("200 LightGBM trees", boosted(), model, source, "p[0] > 0", {"if/else": {}, **TABLE_LAYOUTS})
    if "LLEAVES_PYTHON" in os.environ:
        time_lleaves(os.environ["LLEAVES_PYTHON"])


def forest_c():
    source = treelite.sklearn.import_model(forest())
    compare_c(
        "a forest of depth 12",
        forest(),
        treegen.from_sklearn(forest()),
        source,
        "p[1] > p[0]",
        TABLE_LAYOUTS,
        files=100,
    )


def predict():
    histogram = HistGradientBoostingClassifier(max_iter=200, early_stopping=False)
    for name, estimator, importer in [
        ("LightGBM", boosted(), treegen.from_lightgbm),
        ("XGBoost", xgboost.XGBClassifier(n_estimators=200).fit(*training), treegen.from_xgboost),
        ("random forest", forest(), treegen.from_sklearn),
        ("histogram boosting", histogram.fit(*training), treegen.from_sklearn),
    ]:
        model = importer(estimator)
        ours = seconds(functools.partial(model.predict, new_rows), 3)
        compare("predict, 1M rows", ours, name, seconds(functools.partial(estimator.predict, new_rows), 2))


def emit():
    """m2cgen recurses once for each tree."""
    estimator = boosted(1000)
    ours = seconds(lambda: treegen.from_lightgbm(estimator).emit("c"))
    sys.setrecursionlimit(100_000)
    threading.stack_size(1 << 28)

    def run():
        compare("import and emit C, 1,000 trees", ours, "m2cgen", seconds(lambda: m2cgen.export_to_c(estimator), 2))

    thread = threading.Thread(target=run)
    thread.start()
    thread.join()


PARTS = {"boosted_c": boosted_c, "forest_c": forest_c, "predict": predict, "emit": emit}
for part in sys.argv[1:] or PARTS:
    PARTS[part]()
