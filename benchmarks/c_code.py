"""Size and speed of generated C, with one tree given to every tool: python benchmarks/c_code.py

It needs gcc and arm-none-eabi-gcc.
"""

import tempfile
from pathlib import Path

import emlearn
import m2cgen
import numpy as np
import tl2cgen
import treelite
from c_timing import EACH, shell, time_c
from harness import synthetic
from sklearn.ensemble import RandomForestClassifier

import treegen

ROWS = 200_000
ARM = "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -Os"
ARM += " -ffunction-sections -fdata-sections"


def tools(forest, folder):
    """For each tool: its source, its entry, and for timing its number type, declarations and loop."""
    tree = forest.estimators_[0]
    model = treegen.from_sklearn(tree)
    (folder / "model.h").write_text(
        model.emit("c", number="float", batch=True).split("model_class model_predict(const model_input *in)\n")[0]
    )
    single = "float", '#include "model.h"', EACH + "out[i] = model_predict((model_input *)x[i]);"
    yield "treegen", model.emit("c", number="float"), "model_predict", single
    yield "treegen table", model.emit("c", number="float", layout="table"), "model_predict", single
    batch = "float", '#include "model.h"', "model_predict_batch((model_input *)x, ROWS, (model_class *)out);"
    yield "treegen batch", model.emit("c", number="float", batch=True), "model_predict_batch", batch
    for method, kind in (("inline", "float"), ("loadable", "int16_t")):
        source = emlearn.convert(tree, method=method, dtype=kind).save(name="peer", inference=[method])
        call = "peer_predict(x, 20)" if method == "inline" else "eml_trees_predict(&peer, x, 20)"
        source = f"#include <stdint.h>\n{source}\nint entry(const {kind} *x) {{ return {call}; }}"
        timing = "float", "int entry(const float *);", EACH + "out[i] = entry(x[i]);"
        yield f"emlearn {method}", source, "entry", timing if method == "inline" else None
    loop = EACH + "{ double p[2]; score(x[i], p); out[i] = p[1] > p[0]; }"
    yield "m2cgen", m2cgen.export_to_c(tree), "score", ("double", "void score(double *, double *);", loop)
    tl2cgen.generate_c_code(treelite.sklearn.import_model(forest), folder / "tl", params={})
    loop = EACH + "{ double p[2] = {0, 0}; predict((union Entry *)x[i], 1, p); out[i] = p[1] > p[0]; }"
    yield "TL2cgen", (folder / "tl" / "main.c").read_text(), "predict", ("double", '#include "header.h"', loop)


x, score = synthetic(100_000 + ROWS)
x = x.astype(np.float32)
for leaves in (32, 256, 2048):
    forest = RandomForestClassifier(1, max_features=None, bootstrap=False, max_leaf_nodes=leaves, random_state=0)
    wanted = forest.fit(x[:100_000], score[:100_000] > 0).predict(x[100_000:])
    with tempfile.TemporaryDirectory() as name:
        folder, includes = Path(name), f"-w -I. -Itl -I{emlearn.includedir}"
        for tool, source, entry, timing in tools(forest, folder):
            (folder / "tree.c").write_text(source)
            shell(f"{ARM} {includes} -nostdlib -r -Wl,--gc-sections,-u,{entry} tree.c -o arm.o", folder)
            text, data = map(int, shell("arm-none-eabi-size arm.o", folder).split()[6:8])
            line = f"{leaves:>5} leaves  {tool:<18}{text + data:>8,} B"
            if timing:
                nanoseconds, answers = time_c(folder, f"{includes} tree.c", timing, x[100_000:], repeats=25)
                wrong = np.count_nonzero(answers != wanted)
                line += f"{nanoseconds:8.1f} ns a row, {wrong} answers differ from scikit-learn's"
            print(line, flush=True)
