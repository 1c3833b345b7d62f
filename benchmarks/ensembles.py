"""Imported ensembles beside TL2cgen, m2cgen, lleaves and their own libraries: python benchmarks/ensembles.py [PART ...]

The parts are `c`, `predict` and `emit`. The first needs gcc, and times lleaves too if that is installed.
"""

import functools
import importlib.util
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


def time_tl2cgen(folder, source, rows, is_second):
    """The faster of its code as it is by default, and with its thresholds turned into integers."""
    results = []
    for quantize in (0, 1):
        tl2cgen.generate_c_code(source, folder / f"tl{quantize}", params={"quantize": quantize})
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


def compare_c(name, estimator, model, source, is_second, variants):
    rows = new_rows[:C_ROWS]
    wanted = estimator.predict(rows)
    with tempfile.TemporaryDirectory() as folder:
        peer, answers = time_tl2cgen(Path(folder), source, rows, is_second)
        print(f"{name + ', TL2cgen':<44}{peer:8.0f} ns a row, {np.count_nonzero(answers != wanted)} answers differ")
        for variant, options in variants.items():
            ours, answers = time_treegen(Path(folder), model, rows, **options)
            line = f"{ours:8.0f} ns a row, {np.count_nonzero(answers != wanted)} answers differ {peer / ours:6.2f}x"
            print(f"{name + ', ' + variant:<44}{line}", flush=True)


def time_lleaves():
    import lleaves

    with tempfile.TemporaryDirectory() as folder:
        boosted().booster_.save_model(Path(folder, "model.txt"))
        compiled = lleaves.Model(Path(folder, "model.txt"))
        compiled.compile()
    rows = new_rows[:C_ROWS].astype(np.float64)
    took = seconds(lambda: compiled.predict(rows, n_jobs=1))
    print(f"{'200 LightGBM trees, lleaves for this CPU':<44}{took / C_ROWS * 1e9:8.0f} ns a row")


def c():
    table = {"--layout table": {"layout": "table"}, "--batch": {"layout": "table", "batch": True}}
    source = treelite.frontend.from_lightgbm(boosted().booster_)
    model = treegen.from_lightgbm(boosted())
    compare_c("200 LightGBM trees", boosted(), model, source, "p[0] > 0", {"if/else": {}, **table})
    if importlib.util.find_spec("lleaves"):
        time_lleaves()
    source = treelite.sklearn.import_model(forest())
    compare_c("a forest of depth 12", forest(), treegen.from_sklearn(forest()), source, "p[1] > p[0]", table)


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


PARTS = {"c": c, "predict": predict, "emit": emit}
for part in sys.argv[1:] or PARTS:
    PARTS[part]()
