"""--ensemble on a folder of CSV files, at each budget of flash: python benchmarks/budgets.py FOLDER [PART ...]

The parts are accuracy, regression, large and avr; the default is all. The last needs avr-gcc and simavr.
The target is each file's last column. Optional in the folder: MANIFEST.tsv with each table's `name` and `task`.
"""

import dataclasses
import logging
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from c_timing import shell
from folder_tables import cross_validate, frame, tables_in
from harness import compare, named, seconds, synthetic

import treegen

FOLDER = Path(sys.argv[1])
AVR_ROWS = 16
#: Timer 1 counts every 64th cycle, so it holds four million.
AVR_PROGRAM = """
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>
#include <stdlib.h>
#include "model.h"
static model_input rows[] = {%s};
static volatile int answer;
int main(void) {
    unsigned long cycles = 0;
    unsigned i, count = sizeof rows / sizeof *rows;
    char text[12] = "=", *c;
    UCSR0B = _BV(TXEN0);
    TCCR1B = _BV(CS11) | _BV(CS10);
    for (i = 0; i < count; i++) { TCNT1 = 0; answer = model_predict(&rows[i]); cycles += 64ul * TCNT1; }
    ultoa(cycles / count, text + 1, 10);
    for (c = text; *c; c++) { while (!(UCSR0A & _BV(UDRE0))) {} UDR0 = *c; }
    while (!(UCSR0A & _BV(UDRE0))) {}
    UDR0 = '\\n';
    cli();
    sleep_mode();
}
"""


def ours(**options):
    def fit(training, test):
        model = treegen.build(training, number="float", **options)
        answers = model.predict(test)
        if not training.schema.regression:
            answers = [training.schema.classes.index(answer) for answer in answers.tolist()]
        return answers, model.n_trees

    return fit


def lightgbm_defaults(training, test):
    kind = lightgbm.LGBMRegressor if training.schema.regression else lightgbm.LGBMClassifier
    estimator = kind(verbose=-1).fit(frame(training), training.labels)
    return estimator.predict(frame(test)), estimator.booster_.num_trees()


def run(regression, fits, measure):
    rows = []
    for name, table in tables_in(FOLDER, regression):
        line = f"{name:<22}"
        for label, fit in fits.items():
            answers, trees, took = cross_validate(table, fit)
            rows.append((label, measure(table.labels, answers), trees, took))
            line += f"  {label} {rows[-1][1]:.4f} ({trees:.0f} trees, {took:.1f} s)"
        print(line, flush=True)
    results = pd.DataFrame(rows, columns=["fit", "score", "trees", "seconds"]).groupby("fit", sort=False)
    print(results.agg({"score": "mean", "trees": "median", "seconds": "sum"}).round(4).to_string(), flush=True)


def accuracy():
    fits = {f"{size // 1024} KB": ours(ensemble=True, max_bytes=size) for size in (1024, 2048, 8192)}
    fits |= {"no limit": ours(ensemble=True), "-O": ours(optimize=True)}
    run(False, fits, lambda labels, answers: (labels == answers).mean())


def regression():
    """The RMSE, as a share of the target's standard deviation."""
    fits = {"8 KB": ours(ensemble=True, max_bytes=8192), "LightGBM": lightgbm_defaults, "-O": ours(optimize=True)}
    run(True, fits, lambda labels, answers: np.sqrt(((labels - answers) ** 2).mean()) / labels.std())


def large():
    """The whole build, with its search, and the growth alone."""
    from treegen._util.threads import ThreadPool, cores
    from treegen.optimize.boosting.booster import Booster
    from treegen.optimize.boosting.paths import STYLES
    from treegen.optimize.boosting.problem import Problem
    from treegen.optimize.objective import CLASS_OBJECTIVES
    from treegen.options import Growth

    x, score = synthetic(1_200_000)
    x, new_x, y, new_y = x[:1_000_000], x[1_000_000:], score[:1_000_000] > 0, score[1_000_000:] > 0
    table = treegen.read(named(x, y=y))
    peer = lightgbm.LGBMClassifier(verbose=-1)
    theirs = seconds(lambda: peer.fit(x, y), 2)

    def grow():
        with ThreadPool(cores()) as pool:
            problem = Problem.of(table, CLASS_OBJECTIVES["accuracy"](None), pool)
        style = dataclasses.replace(STYLES[0], rate=0.1, penalty_share=0.0, refits=0)
        booster = Booster(problem, np.ones(len(table), bool), style, Growth(), 100)
        booster.grow(lambda counts: 0)
        assert booster.counts().leaves == 3100

    compare("100 trees of 31 leaves on 1M x 20", seconds(grow, 2), "LightGBM", theirs)
    models = []
    building = seconds(lambda: models.append(treegen.build(table, trees=100)), 1)
    compare(
        "--trees 100 on 1M x 20, with the search",
        building,
        "-O",
        seconds(lambda: treegen.build(table, optimize=True), 1),
    )
    accuracies = [(answers == new_y).mean() for answers in (models[0].predict(new_x), peer.predict(new_x))]
    print("accuracy on new rows: treegen {:.4f}, LightGBM {:.4f}".format(*accuracies))


def avr():
    """Flash and cycles a prediction on a simulated ATmega328P, for 16 columns of whole numbers."""
    x, score = synthetic(10_000, 16)
    x = (100 * x).round()
    inputs = ",".join("{" + ",".join(f"{value:.0f}" for value in row) + "}" for row in x[:AVR_ROWS])
    for budget in (512, 1024, 2048):
        model = treegen.build(named(x, y=score > 0), name="model", ensemble=True, max_bytes=budget, number="int16")
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "model.h").write_text(model.emit("h", number="int16", layout="table"))
            (folder / "run.c").write_text(AVR_PROGRAM % inputs)
            shell("avr-gcc -mmcu=atmega328p -std=gnu99 -Os run.c -o run.elf", folder)
            simulator = ["simavr", "-m", "atmega328p", "-f", "16000000", "run.elf"]
            ran = subprocess.run(simulator, cwd=folder, capture_output=True, text=True, check=True)
        cycles = int(re.search(r"=(\d+)", ran.stdout + ran.stderr)[1])
        print(f"{budget:>5} bytes: {model.n_trees} trees, {model.n_leaves} leaves, {cycles:,} cycles a prediction")


logging.getLogger("treegen").setLevel(logging.ERROR)
x, score = synthetic(2000)
treegen.build(named(x, y=score > 0), ensemble=True)  # loads the kernels
for part in (accuracy, regression, large, avr):
    if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
        part()
