"""Times generated C on rows of 20 numbers, for the benchmarks that compare it with other tools' code."""

import subprocess

import numpy as np

#: A tool's `RUN` answers all rows, which it gets in its own number type. Its model is compiled apart from this.
TIMER = """
#include <stdio.h>
#include <time.h>
static TYPE x[ROWS][20]; static int out[ROWS];
static void run(void) { RUN }
int main(void) {
    static float given[ROWS][20]; double best = 1e9; int i, j;
    if (fread(given, sizeof given, 1, stdin) != 1) return 1;
    for (i = 0; i < ROWS; i++) for (j = 0; j < 20; j++) x[i][j] = given[i][j];
    for (i = 0; i < REPEATS; i++) {
        clock_t start = clock(); double took; run(); took = (double)(clock() - start) / CLOCKS_PER_SEC;
        best = took < best ? took : best;
    }
    printf("%f ", best / ROWS * 1e9);
    for (i = 0; i < ROWS; i++) putchar('0' + out[i]);
    return 0;
}
"""
EACH = "for (int i = 0; i < ROWS; i++) "


def shell(command, folder, given=None):
    return subprocess.run(command, shell=True, cwd=folder, input=given, check=True, capture_output=True).stdout.decode()


def time_c(folder, sources, timing, rows, repeats):
    """Nanoseconds a row, and whether each row's answer is 1. `timing` is a number type, declarations and a loop."""
    kind, declarations, loop = timing
    (folder / "time.c").write_text(declarations + TIMER.replace("RUN", loop))
    shell(f"gcc -O2 -DROWS={len(rows)} -DREPEATS={repeats} '-DTYPE={kind}' {sources} time.c -o time -lm", folder)
    nanoseconds, answers = shell("./time", folder, rows.tobytes()).split()
    return float(nanoseconds), np.frombuffer(answers.encode(), np.uint8) == ord("1")
