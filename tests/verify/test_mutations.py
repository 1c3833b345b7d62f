"""`verify` without data against planted faults. A fault may pass only if it changes no answer on a full grid."""

import itertools
import math
import re

import numpy as np
import pytest

import treegen
from tests.codegen.programs import need
from tests.support import GOLF
from treegen.codegen.language import Request
from treegen.io.conform import read_inputs
from treegen.options import Parsing
from treegen.verify.compare import verify

SWAPS = {
    " <= ": [" < ", " > ", " == "],
    " > ": [" >= ", " <= ", " != "],
    " == ": [" != "],
    " != ": [" == "],
    " && ": [" || ", " && 0 && "],
    " || ": [" && ", " || 1 || "],
    " and ": [" or "],
    " or ": [" and "],
    " in {": [" not in {"],
    "->a ": ["->b "],
    "->b ": ["->a "],
    '["a"]': ['["b"]'],
    '["b"]': ['["a"]'],
    "_C_P": ["_C_Q", "_C_UNKNOWN"],
    "_C_Q": ["_C_R"],
    "_C_R": ["_C_S"],
    '"p"': ['"q"', '""'],
    '"q"': ['"r"'],
    '"r"': ['"s"'],
    "_CLASS_NO": ["_CLASS_YES"],
    "_CLASS_YES": ["_CLASS_NO"],
    '"no"': ['"yes"'],
    '"yes"': ['"no"'],
}


def mutants(source):
    """The source with one small change in the function that predicts."""
    start, end = re.search(r"(?s)(_predict\([^;]*?\)\n\{|def predict\().*?\n(\}|\n\n)", source).span()
    for old, news in SWAPS.items():
        for found, new in itertools.product(re.compile(re.escape(old)).finditer(source, start, end), news):
            yield source[: found.start()] + new + source[found.end() :]
    for found in re.compile(r"(?<= )\d+\.\d+").finditer(source, start, end):
        value = float(found[0])
        for moved in (math.nextafter(value, 9), math.nextafter(value, -9), value + 1, value - 1):
            yield source[: found.start()] + repr(moved) + source[found.end() :]


def noisy_model(seed, rows):
    """Two classes of noise, so that both sides of a test often answer alike."""
    rng = np.random.default_rng(seed)
    numbers = {name: rng.choice([0, 1, 2, 3, 4, np.nan], rows) for name in "ab"}
    return treegen.build(numbers | {"c": rng.choice([*"pqrs", ""], rows), "y": rng.choice(["no", "yes"], rows)})


@pytest.mark.parametrize(
    ("language", "seed", "rows"), [("c", 0, 30), ("c", 1, 30), ("python", 2, 40), ("python", 3, 40)]
)
def test_no_mutant_survives(language, seed, rows):
    need("cc")
    model = noisy_model(seed, rows)
    halves = np.arange(-1, 5.5, 0.5)
    numbers = [*halves, *np.nextafter(halves, 9), *np.nextafter(halves, -9), np.nan]
    grid = dict(zip("abc", zip(*itertools.product(numbers, numbers, [*"pqrs", ""]), strict=True), strict=True))
    everything = read_inputs(grid, model.tree, range(3), Parsing())
    request = Request(model.tree, model.name)
    changed = list(mutants(model.emit(language)))
    passed = [mutant for mutant in changed if verify(language, request, None, lambda _, mutant=mutant: mutant)]
    assert len(passed) < len(changed) / 3 > 20
    for mutant in passed:
        assert verify(language, request, everything, lambda _, mutant=mutant: mutant), mutant


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("i < size; i++) {\n            out", "i + 1 < size; i++) {\n            out"),
        ("while (count > 0) {\n        unsigned size", "while (count > 1) {\n        unsigned size"),
        ("        rows += size;\n", ""),
        ("        out += size;\n", "        out[size] = out[0];\n        out += size;\n"),
    ],
    ids=["last row", "one row left", "second block", "one too many"],
)
def test_a_fault_in_batches_is_caught(old, new):
    need("cc")
    request = Request(treegen.build(GOLF).tree, "golf", batch=True)
    assert verify("c", request, None)
    verdict = verify("c", request, None, lambda source: source.replace(old, new))
    assert "in a batch" in str(verdict)
