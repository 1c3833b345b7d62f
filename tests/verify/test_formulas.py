"""Formulas in C with each type of number and each layout, on small processors, and with planted faults."""

import functools
import platform
import re
from pathlib import Path

import numpy as np
import pytest

import treegen
from tests.codegen.cases import CASES, for_formulas
from tests.codegen.programs import GCC, check, csv_text, need, program
from tests.codegen.test_microcontrollers import ARM, FPU, answers_on_avr, sizes
from treegen.codegen.c.emitter import table_bytes
from treegen.codegen.language import Request
from treegen.verify.compare import verify

pytestmark = pytest.mark.usefixtures("folder")
STRICT = " ".join([*GCC[1:], "-O2", "-fsanitize=undefined", "-fno-sanitize-recover=all"])
WHOLE = {
    "product": "a * b",
    "mix": "abs(a - 0.25 * n) / 4 - -3",
    "ends": "max(min(a, 'gappy */'), -n, 0.5) * -2",
    "days": "end - start",
}
SCALES = dict.fromkeys(["a", "b", "gappy */"], 100)


def whole(**options):
    options = {"derive": WHOLE, "only": [*WHOLE, "b", "kind"], "max_leaves": 30} | options
    return treegen.build(for_formulas(), name="model", scale=SCALES, missing="n=-99", **options)


@functools.cache
def inexact():
    return treegen.build(CASES["formulas"][0], name="model", **CASES["formulas"][1])


@pytest.mark.parametrize("number", ["double", "float", "int16"])
@pytest.mark.parametrize("layout", ["branches", "table"])
def test_each_type_and_layout(monkeypatch, number, layout):
    need("cc")
    monkeypatch.setenv("CFLAGS", STRICT)
    model = whole() if number == "int16" else inexact()
    verdict = model.verify("c", for_formulas(), number=number, layout=layout, batch=True, proba=True, leaf=True)
    assert verdict, str(verdict)
    assert verdict.leaves_covered == model.n_leaves


@pytest.mark.parametrize("language", ["c", "python"])
def test_a_program_takes_the_operands(language):
    rows = for_formulas()
    answers = check(*program(inexact(), language), stdin=csv_text(rows)).split()
    assert answers == list(map(str, inexact().predict(rows)))


def test_no_product_is_fused_with_a_sum(monkeypatch):
    need("gcc")
    if platform.machine() != "x86_64" or " fma " not in Path("/proc/cpuinfo").read_text():
        pytest.skip("needs an x86-64 processor with FMA")
    monkeypatch.setenv("CC", "gcc")
    monkeypatch.setenv("CFLAGS", "-O2 -mfma -ffp-contract=fast")
    request = Request(inexact().tree, "model")
    assert verify("c", request, None)
    assert not verify("c", request, None, lambda source: source.replace("volatile ", ""))


def test_go_fuses_nothing_on_a_processor_where_it_may(monkeypatch):
    need("go")
    monkeypatch.setenv("GOARCH", "arm64")

    def fuses(source):
        Path("model.go").write_text(
            source.replace("math.NaN()", "0").replace("math.Abs", "").replace('import "math"', "")
        )
        return bool(re.search(r"\bFN?M(ADD|SUB)", check("go", "tool", "compile", "-p", "model", "-S", "model.go")))

    source = inexact().emit("go")
    assert not fuses(source)
    assert fuses(source.replace("float64(", "("))


@pytest.mark.parametrize(
    ("format", "right", "wrong"),
    [
        ("python", "0.1 * ", "0.10000000000000002 * "),
        ("python", "math.nan if bottom == 0", "math.inf if bottom == 0"),
        ("python", "b if a > b else math.nan", "b"),
        ("python", "== -99.0", "== -98.0"),
        ("sql", "/ 3.0", "* (1 / 3.0)"),
    ],
)
def test_verify_finds_a_fault_in_a_formula(format, right, wrong):
    model = inexact()
    assert right in model.emit(format)
    assert not verify(format, Request(model.tree, "model"), None, lambda source: source.replace(right, wrong))


def test_sql_does_not_divide_whole_numbers_as_such():
    import sqlite3

    model = treegen.build({"a": [1, 3], "b": [4, 4], "y": ["low", "high"]}, derive="q=a / b", only="q")
    query = f"SELECT {model.emit('sql')} FROM (SELECT 3 AS a, 4 AS b)"
    database = sqlite3.connect(":memory:")
    assert database.execute(query).fetchall() == [("high",)]
    database.close()


@pytest.mark.parametrize(
    ("formula", "number", "message"),
    [
        ("a / b", "int16", "divides by a column"),
        ("a * b * a", "int", "overflow 64 bits"),
        ("(a - b) * a", "int", "could round across"),
    ],
)
def test_integers_refuse_what_they_cannot_give_exactly(formula, number, message):
    with pytest.raises(treegen.OutputError, match=f"'f = {re.escape(formula)}' exactly, since it .*{message}"):
        whole(derive={"f": formula}, only="f").emit("c", number=number)


def test_integers_refuse_an_operand_without_a_scale():
    with pytest.raises(treegen.OutputError, match="--scale 'a=100'"):
        treegen.build(for_formulas(), derive="f=a * n", only="f").emit("c", number="int")


def test_wide_integers_are_exact_too(monkeypatch):
    need("cc")
    monkeypatch.setenv("CFLAGS", STRICT)
    model = whole()
    assert "typedef int64_t" in model.emit("c", number="int")
    assert not re.search(r"\b(float|double)\b", model.emit("c", number="int", layout="table"))
    assert model.verify("c", for_formulas(), number="int", layout="table")


@pytest.mark.parametrize("number", ["double", "float", "int", "int16"])
@pytest.mark.parametrize("only", [["product"], list(WHOLE)], ids=len)
def test_the_stated_size_is_an_upper_bound(number, only):
    for model in (whole(only=only), inexact())[: 1 if "int" in number else 2]:
        for flags in ([], FPU):
            flash, *ram = sizes([*ARM, *flags], model.emit("c", number=number, layout="table"))
            assert flash <= table_bytes(model.tree, number) <= 2 * flash
            assert ram == [0, 0]


@pytest.mark.parametrize("layout", ["branches", "table"])
def test_a_simulated_avr_works_them_out(layout):
    rows = {name: for_formulas()[name] for name in ("a", "b", "y")}
    options = {"derive": ["f = a * b", "g = abs(a - b) / 2"], "scale": {"a": 100, "b": 100}}
    model = treegen.build(rows, name="model", max_leaves=20, **options)
    table = treegen.read(rows, scale=options["scale"]).take(np.arange(60))
    assert answers_on_avr(model, table, "int16", layout) == model.predict(table).tolist()


def test_operands_finer_than_their_scale_are_rounded_as_in_training():
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-3, 3, (2, 600)).round(2)
    labels = np.where(np.ceil(a * 2 - 0.5) - np.ceil(b * 2 - 0.5) > 1, "yes", "no")
    rows = {"a": a, "b": b, "y": labels}
    model = treegen.build(rows, derive="gap=a - b", only="gap", scale={"a": 2, "b": 2})
    assert model.n_leaves == 2
    assert ((a - b > 0.75) != (labels == "yes")).any()
    assert model.predict(rows).tolist() == labels.tolist()
    assert check(*program(model, "python"), stdin=csv_text(rows)).split() == labels.tolist()
    request = Request(model.tree, "model")
    assert not verify("python", request, None, lambda source: source.replace("if not abs(value) <", "if 0 <"))
