"""Generated programs give the model's answers."""

import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import treegen
from tests.emit.programs import GCC, check, csv_text, program
from tests.support import GOLF, GOLF_ZH, IRIS, PENGUINS, mixed
from treegen.table.schema import label_text

pytestmark = pytest.mark.usefixtures("folder")
languages = pytest.mark.parametrize("language", ["c", "python"])

TEXTS = [
    '"',
    "\\",
    "*/",
    "/*",
    "??!",
    "??/",
    "\\u0041",
    "${x}",
    "a\nb",
    "天气",
    "é",
    "'",
    "%s",
    "\u202e",
    '"""',
    "{{ x }}",
    "# type: x",
    "+",
    "-",
    "unknown",
    "x" * 5000,
]
NAMES = [
    "a b",
    "a_b",
    "class",
    "2x",
    "predict",
    "NULL",
    "天气",
    "errno",
    "input",
    "t",
    "in",
    "int",
    "main",
    *TEXTS[:-1],
]


def awkward():
    rng = np.random.default_rng(0)
    columns = {name: rng.choice(TEXTS, 150) if i % 2 else rng.normal(size=150) for i, name in enumerate(NAMES)}
    return columns | {'*/ """\\': rng.choice(TEXTS, 150)}


def categories(count):
    return {"c": [f"k{i}" for i in range(count)], "y": np.random.default_rng(0).integers(2, size=count)}


CASES = {
    "mixed": (mixed(400), {}),
    "multiway": (mixed(400), {"multiway": True}),
    "regression": (mixed(300, classes=0), {}),
    "awkward": (awkward(), {"criterion": "random"}),
    "one class": ({"x": [1, 2], "c": ["a", "b"], "y": ["only"] * 2}, {}),
    "missing left": ({"x": [1, None, 5, 6, 7], "y": list("aabbb")}, {}),
    "missing right": ({"x": [1, 2, 3, None, 7], "y": list("aaabb")}, {}),
    "only missingness": ({"x": [1, 2, None, 1], "c": ["u", "v", "u", None], "y": list("aabc")}, {}),
    "precision": (
        {
            "x": [-np.inf, -1.7976931348623157e308, 1.8, 2.0, 16777216, 16777217, np.inf],
            "y": [3, 7, 42] * 2 + [3],
        },
        {},
    ),
    "spellings": ({"c": ["Rain", "rain", "RAIN", "cafe\u0301", "café", "sun"], "y": list("aaabbc")}, {}),
    "deep": ({"x": np.arange(1000), "y": np.arange(1000) % 2}, {}),
    "many categories": (categories(10_000), {}),
    "wide switch": (categories(1500), {"multiway": True}),
    "column 300": ({f"x{i}": [0, int(i == 300)] for i in range(301)} | {"y": [0, 1]}, {}),
}


def probes(model, data):
    """The examples, then copies with cells replaced by missing, unknown and borderline values."""
    rng, columns = np.random.default_rng(0), {}
    for position, column in enumerate(model.tree.schema.columns):
        cuts = model.tree.threshold[model.tree.column == position]
        odd = (
            [None, "never seen"]
            if column.kind == "category"
            else [None, np.inf, -np.inf, *cuts, *np.nextafter(cuts, np.inf), *np.nextafter(cuts, -np.inf)]
        )
        cells = np.array(data[column.name], object).tolist()
        changed = [
            odd[rng.integers(len(odd))] if rng.random() < 0.5 else cell for cell in cells * (1 + 500 // len(cells))
        ]
        columns[column.name] = cells + changed
    return columns


@languages
@pytest.mark.parametrize("case", CASES)
def test_agrees_with_the_model(language, case):
    data, options = CASES[case]
    model = treegen.build(data, **options)
    rows = probes(model, data)
    printed = check(*program(model, language, proba=bool(model.classes)), stdin=csv_text(rows))
    assert printed == "".join(label_text(answer) + "\n" for answer in model.predict(rows).tolist())


@languages
@pytest.mark.parametrize("path", [GOLF, GOLF_ZH, IRIS, PENGUINS], ids=lambda path: path.stem)
def test_reproduces_every_example(language, path):
    text = path.read_text(encoding="utf-8")
    assert check(*program(treegen.build(path), language), stdin=text).split() == [
        line.split(",")[-1] for line in text.splitlines()[1:]
    ]


@languages
def test_dates(language, write):
    days = [
        "1969-12-31",
        "2000-02-29",
        "2024-03-01 12:30",
        "2024-03-01T12:30:01",
        "2100-03-01",
        "",
        "2000-03-01",
    ]
    text = csv_text({"when": days, "y": list("abcdefg")})
    assert check(*program(treegen.build(write(text)), language), stdin=text).split() == list("abcdefg")


@languages
def test_the_program_refuses_what_is_not_clean_csv(language):
    command = program(treegen.build({"x": [1, 2], "d": ["2024-01-01"] * 2, "y": ["a", "b"]}), language)
    assert check(*command, stdin='\ufeff"d",more,x\r\n,"a\n""b""",2\r\n\r\n2024-02-29,,1') == "b\na\n"
    for line, text in [
        (1, b""),
        (1, b"X\n1\n"),
        (3, b"x\n1\nNA\n"),
        (2, b"x\n0x10\n"),
        (2, b"x\nnan\n"),
        (2, b"x\n1,2\n"),
        (2, b"x,d\n1\n"),
        (2, b'x\n"1\n'),
        (2, b"x,d\n1,2023-02-29\n"),
        (2, b"x,z\n1,caf\xe9\n"),
    ]:
        result = subprocess.run(command, input=text, capture_output=True, check=False)
        assert (result.returncode, result.stderr.split(b":")[0]) == (1, b"line %d" % line), text


def test_probabilities():
    data = mixed(300)
    model, module = treegen.build(data, max_depth=4, ignore=["few", "many"]), {}
    rows = list(zip(*(data[name].tolist() for name in model.columns), strict=True))
    exec(model.emit("python", proba=True), module)  # noqa: S102
    assert [
        list(module["predict_proba"](dict(zip(model.columns, row, strict=True))).values()) for row in rows
    ] == model.predict_proba(data).tolist()
    Path("model.h").write_text(model.emit("h", proba=True))
    Path("use.c").write_text(
        '#include "model.h"\n#include <stdio.h>\nint main(void) { model_input in; const double *p;\n'
        'while (scanf("%lf %lf %lf", &in.smooth, &in.gappy, &in.steps) == 3) {\n'
        'p = model_predict_proba(&in); printf("%.17g %.17g %.17g\\n", p[0], p[1], p[2]); } return 0; }'
    )
    check(*GCC, "use.c", "-o", "use")
    printed = check("./use", stdin="\n".join(" ".join(map(str, row)) for row in rows))
    assert list(map(float, printed.split())) == model.predict_proba(data).ravel().tolist()


def test_python_takes_values_of_any_type():
    model, module = (
        treegen.build(
            {"n": [0.05, 0.15, 0.05, 0.05], "c": [1, 1, 2, 1], "b": [True] * 3 + [False], "y": [0, 1, 2, 3]},
            category="c",
        ),
        {},
    )
    exec(model.emit("python"), module)  # noqa: S102
    for row in (
        {},
        {"n": pd.NA, "c": pd.NA},
        {"n": " n/a"},
        {"n": np.float32(0.1)},
        {"n": 0, "c": 2.0},
        {"n": 0, "c": np.int64(1), "b": np.False_},
        {"n": np.nan, "c": np.nan, "b": True},
    ):
        assert module["predict"](row) == model.predict(dict.fromkeys(model.columns) | row)[0]


def test_two_models_link_into_one_cpp_program(run):
    Path("include").mkdir()
    run("build", GOLF, "-o", "golf.c", "-o", "include/golf.h")
    run("build", GOLF, "--name", "other", "-o", "other.h")
    Path("numbers.h").write_text(treegen.build({"x": [1, 2, 3], "y": [3, 7, 42]}).emit("h"))
    Path("use.cpp").write_text(
        '#include "include/golf.h"\n#include "other.h"\n#include "numbers.h"\n'
        "int main() { golf_input a = {}; other_input b = {}; model_input c = {2}; a.outlook = GOLF_OUTLOOK_OVERCAST;\n"
        "return !(golf_predict(&a) == GOLF_CLASS_YES && other_predict(&b) == OTHER_CLASS_NO &&"
        " model_predict(&c) == 7); }"
    )
    check(*GCC, "-c", "golf.c")
    assert check("nm", "--undefined-only", "golf.o") == ""
    check("g++", *GCC[2:], "use.cpp", "golf.o", "-o", "use")
    check("./use")


def test_fast_math_is_refused_with_the_remedy():
    Path("m.c").write_text(treegen.build(IRIS).emit("c"))
    result = subprocess.run([*GCC, "-c", "-ffast-math", "m.c"], capture_output=True, text=True, check=False)
    assert "-fno-finite-math-only" in result.stderr
    check(*GCC, "-c", "-ffast-math", "-fno-finite-math-only", "m.c")
