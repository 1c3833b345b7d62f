"""What the summary of a default build says about new rows."""

import re
import shlex
import subprocess
import sys

import numpy as np
import pytest

import treegen
from tests.codegen.programs import csv_text
from tests.support import GOLF, PENGUINS, ROOT, mixed


def figure(summary, key):
    return float(re.search(rf"{key} +\w+ ([\d.]+)", summary)[1].rstrip("."))


def test_noise_scores_as_noise_and_the_hint_is_a_command_that_runs(run, write):
    rng = np.random.default_rng(0)
    path = write(csv_text({"a": rng.random(3000), "b": rng.random(3000), "y": rng.random(3000) < 0.1}), "my $rows.csv")
    summary = run("build", path, "--ignore", "b", "-o", "m.json").stderr
    assert figure(summary, "new rows") == pytest.approx(0.82, abs=0.04)
    assert figure(summary, "baseline") == pytest.approx(0.9, abs=0.02)
    command = shlex.split(summary.splitlines()[-1])
    assert command == ["treegen", "build", path, "--ignore", "b", "-o", "m.json", "-O", "--metric", "f1"]
    assert "hint" not in run(*command[1:]).stderr


@pytest.mark.parametrize("classes", [2, 0])
def test_a_large_table_is_sampled_and_the_score_is_that_of_new_rows(run, write, classes):
    summary = run("build", write(csv_text(mixed(80_000, classes=classes))), "-o", "m.json").stderr
    real = treegen.load("m.json").evaluate(mixed(20_000, 1, classes=classes))
    assert figure(summary, "new rows") == pytest.approx(real.accuracy if classes else real.rmse, rel=0.03)
    assert "for a sample of" in summary
    assert summary.splitlines()[-1].endswith("m.json -O")


def test_a_tree_that_is_right_gets_no_hint(run, write):
    x = np.random.default_rng(0).integers(20, size=(2, 5000))
    summary = run("build", write(csv_text({"a": x[0], "b": x[1], "y": x[0] > x[1]}))).stderr
    assert (figure(summary, "new rows"), "hint" in summary) == (1, False)


def test_groups_are_kept_whole(run, write):
    rng, subject = np.random.default_rng(0), np.repeat(np.arange(200), 10)
    path = write(csv_text({"s": subject, "x": rng.normal(size=200)[subject], "y": rng.integers(2, size=200)[subject]}))
    assert figure(run("build", path, "--group", "s").stderr, "new rows") < 0.7


@pytest.mark.parametrize(
    "words",
    [[GOLF], [ROOT / "datasets" / "iris.csv", "--shortest"], [ROOT / "datasets" / "shipping.csv", "--dont-care=-"]],
)
def test_it_is_left_out_where_it_means_nothing(run, words):
    assert "baseline" not in run("build", *words).stderr


def test_it_changes_no_output(run):
    assert run("build", PENGUINS, "--emit", "json").stdout == run("build", PENGUINS, "--emit", "json", "-q").stdout


def test_it_is_no_reason_to_load_numba(write):
    command = [sys.executable, "-X", "importtime", "-m", "treegen", "build", write(csv_text(mixed(1200)))]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert ("baseline" in said, " numba\n" in said) == (True, False)
