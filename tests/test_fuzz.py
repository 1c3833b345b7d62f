"""Damaged input for the parsers that treegen has of its own. TREEGEN_EXAMPLES sets how long this goes on."""

import contextlib
import json
import random
import re
import subprocess

import pytest
from hypothesis import settings

import treegen
from tests.codegen.programs import program
from tests.model.importers.test_contest import EXAMPLE
from tests.model.serialize.test_released import MODELS
from tests.support import ROOT
from treegen.formats import FORMATS

ROUNDS = settings().max_examples
PIECES = [
    *b'0 1 2 -1 9 . e999 , " "" \\ [ ] { } : - + null NaN inf \xff \xc3 \x00 \xef\xbb\xbf T'.split(),
    b"\n",
    b"\r",
    b" ",
    b"9" * 30,
]
VALUES = [
    None,
    True,
    -1,
    0,
    1,
    2,
    1.5,
    1e-320,
    9e299,
    1.7e308,
    -1.7e308,
    10**400,
    "",
    "inf",
    "-inf",
    "x",
    "\ud800",
    [],
    [[]],
    [1],
    {},
    {"0": 1},
]


def damaged(content, rng):
    for _ in range(rng.randint(1, 3)):
        start, other = rng.randrange(len(content) + 1), rng.randrange(len(content) + 1)
        piece = rng.choice([b"", rng.choice(PIECES), content[other : other + 12]])
        content = content[:start] + piece + content[start + rng.choice([0, 1, 1, 5]) :]
    return content


def with_odd_value(content, rng):
    holder = document = json.loads(content)
    while True:
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (isinstance(holder[key], dict | list) and holder[key] and rng.random() < 0.85):
            holder[key] = rng.choice(VALUES)
            return json.dumps(document).encode()
        holder = holder[key]


def unless_refused(function, argument, error=treegen.ModelError):
    try:
        return function(argument)
    except error:
        return None


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_a_damaged_model_is_refused_or_works(write, path):
    rng, rows, opened = random.Random(0), treegen.read(ROOT / "tests" / "models" / "rows.csv"), 0
    for round_ in range(5 * ROUNDS):
        model = unless_refused(treegen.load, write((damaged, with_odd_value)[round_ % 2](path.read_bytes(), rng)))
        if model is None:
            continue
        opened += 1
        assert treegen.load(write(model.emit("json"))).n_leaves == model.n_leaves
        # A language may refuse a damaged name, and the rows may lack a column of that name.
        formats = [name for name in FORMATS if not (name == "rules" and model.is_ensemble)]
        text = unless_refused(model.emit, rng.choice(formats), error=treegen.OutputError)
        assert text is None or text.encode()
        answers = unless_refused(model.predict, rows, error=treegen.DataError)
        assert answers is None or len(answers) == len(rows)
    assert 0 < opened < 3 * ROUNDS


def test_a_damaged_contest_is_refused_or_has_an_answer(write):
    rng, answers = random.Random(0), set()
    for _ in range(20 * ROUNDS):
        with contextlib.suppress(treegen.TreegenError):
            answers.add(treegen.best_f1(write(damaged(EXAMPLE.encode(), rng))))
    assert len(answers) > 1
    assert 0 <= min(answers) <= max(answers) <= 1


@pytest.mark.parametrize("language", ["c", "python"])
def test_the_program_answers_or_names_the_line(folder, language):
    command, rng = program(treegen.load(MODELS[0]), language), random.Random(0)
    clean, statuses = b"".join(MODELS[0].with_name("rows.csv").read_bytes().splitlines(True)[:4]), set()
    for _ in range(ROUNDS):
        text = damaged(clean, rng)
        done = subprocess.run(command, input=text, capture_output=True, timeout=60, check=False)
        assert re.fullmatch(rb"(?s)line \d+: .*" if done.returncode else b"", done.stderr), text
        statuses.add(done.returncode)
    assert statuses == {0, 1}
