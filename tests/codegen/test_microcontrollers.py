"""Freestanding builds for a Cortex-M4 and an AVR, their sizes, and a run on a simulated AVR."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import treegen
from tests.codegen.programs import GCC, check, need
from tests.ensembles import GROWN, additive, grown
from tests.support import GOLF, IRIS, PENGUINS, ROOT, mixed
from tests.verify.test_c_options import SCALES, TREES
from treegen.codegen.c.compact import compact_bytes
from treegen.codegen.c.emitter import table_bytes
from treegen.model.compact import part_counts

pytestmark = pytest.mark.usefixtures("folder")
SMALL = [*GCC[1:], "-Os", "-ffreestanding", "-ffunction-sections", "-fdata-sections"]
ARM, AVR = ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb", *SMALL], ["avr-gcc", "-mmcu=atmega328p", *SMALL]
FPU = ["-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"]


def sizes(compiler, source):
    """The flash and RAM of the prediction and all that it needs of this file."""
    need(compiler[0])
    Path("model.c").write_text(source, encoding="utf-8")
    check(*compiler, "-nostdlib", "-r", "-Wl,--gc-sections,-u,model_predict", "model.c", "-o", "model.o")
    return tuple(map(int, check(compiler[0].replace("gcc", "size"), "model.o").split()[6:9]))


@pytest.mark.parametrize("tree", TREES)
@pytest.mark.parametrize("number", ["double", "float", "int", "int16"])
def test_the_stated_size_is_a_close_upper_bound(tree, number):
    model = treegen.build(TREES[tree][0], name="model", **TREES[tree][1])
    for flags in ([], FPU):
        flash, *ram = sizes([*ARM, *flags], model.emit("c", number=number, layout="table"))
        assert flash <= table_bytes(model.tree, number) <= flash + 200
        assert ram == [0, 0]


@pytest.mark.parametrize("name", GROWN)
def test_the_stated_size_of_an_ensemble_is_a_close_upper_bound(name):
    ensemble = grown(name).saved.predictor
    assert compact_bytes(ensemble.schema, "double", part_counts(ensemble)) <= GROWN[name][2].get("max_bytes", 900)
    slack = 150 + 150 * len(ensemble.schema.derived)
    for number in ["double", "float", *(["int", "int16"] if "scale" in GROWN[name][2] else [])]:
        for flags in ([], FPU):
            flash, *ram = sizes([*ARM, *flags], grown(name).emit("c", number=number, layout="table"))
            assert flash <= compact_bytes(ensemble.schema, number, part_counts(ensemble)) <= flash + slack
            assert ram == [0, 0]


@pytest.mark.parametrize("name", ["two classes", "classes", "number"])
def test_an_ensemble_of_integers_needs_no_floating_point_and_no_ram(name):
    source = grown(name).emit("c", number="int16", layout="table")
    assert not re.search(r"\b(float|double)\b", source)
    sizes(ARM, source)
    assert check("arm-none-eabi-nm", "-u", "model.o").strip() == ""
    assert sizes(AVR, source)[1:] == (0, 0)
    assert not re.search(r"^\.(rodata|data|bss)\S* +[1-9]", check("avr-size", "-A", "model.o"), re.MULTILINE)


@pytest.mark.parametrize("limit", [200, 400, 700])
def test_max_bytes(run, write, limit):
    x = np.random.default_rng(0).normal(size=(4000, 3)).round(3)
    path = write("a,b,c,y\n" + "".join(f"{a},{b},{c},{int(a * b + c > 0)}\n" for a, b, c in x), "model.csv")
    result = run("build", path, "--max-bytes", limit, "--number", "float", "--emit", "c")
    stated = int(re.search(r"at most (\d+) bytes", result.stderr)[1])
    assert 0.6 * limit - 60 <= sizes([*ARM, *FPU], result.stdout)[0] <= stated <= limit


@pytest.mark.parametrize("layout", ["branches", "table"])
def test_integers_need_no_floating_point_and_no_ram(layout):
    source = treegen.build(mixed(200, classes=0), scale=SCALES | {"y": 10}).emit("c", number="int", layout=layout)
    assert not re.search(r"\b(float|double)\b", source)
    sizes(ARM, source)
    assert check("arm-none-eabi-nm", "-u", "model.o").replace("U __gnu_thumb1_case_uqi", "").strip() == ""
    sizes(AVR, source)
    assert not re.search(r"^\.(rodata|data|bss)\S* +[1-9]", check("avr-size", "-A", "model.o"), re.MULTILINE)


def test_a_short_double_is_refused_with_the_remedy():
    need("avr-gcc")
    Path("m.c").write_text(treegen.build(IRIS).emit("c"))
    assert "--number float" in subprocess.run([*AVR, "-c", "m.c"], capture_output=True, text=True, check=False).stderr


@pytest.mark.parametrize(("number", "layout"), [("float", "table"), ("int16", "table"), ("int", "branches")])
def test_a_simulated_avr_gives_the_answers_of_the_model(number, layout):
    table = treegen.read(PENGUINS, scale={"bill_length_mm": 10, "bill_depth_mm": 10})
    model, rows = treegen.build(table, name="model"), table.take(np.arange(3, 344, 8))
    assert answers_on_avr(model, rows, number, layout) == model.tree.output[model.apply(rows)].tolist()


@pytest.mark.parametrize("name", ["two classes", "classes"])
@pytest.mark.parametrize(("number", "layout"), [("float", "table"), ("int16", "table"), ("int16", "branches")])
def test_a_simulated_avr_gives_the_answers_of_an_ensemble(name, number, layout):
    classes, _, options = GROWN[name]
    rows = treegen.read(additive(50, classes, seed=1), **options)
    assert answers_on_avr(grown(name), rows, number, layout) == grown(name).predict(rows).tolist()


def answers_on_avr(model, rows, number, layout):
    """The position of each row's class."""
    need("avr-gcc", "simavr")

    def literal(column, value):
        if column.categories:
            return str(value + 1)
        if number == "float":
            return "NAN" if np.isnan(value) else f"{value}f"
        return "MODEL_MISSING" if np.isnan(value) else str(round(value * (column.scale or 1)))

    inputs = ",".join(
        "{" + ",".join(map(literal, rows.schema.columns, row)) + "}" for row in zip(*rows.values, strict=True)
    )
    Path("model.h").write_text(model.emit("h", number=number, layout=layout))
    Path("run.c").write_text(
        "#include <avr/io.h>\n#include <avr/interrupt.h>\n#include <avr/sleep.h>\n"
        '#include <math.h>\n#include "model.h"\n'
        f"static model_input rows[] = {{{inputs}}};\n"
        "static void put(int c) { while (!(UCSR0A & _BV(UDRE0))) {} UDR0 = c; }\n"
        "int main(void) { unsigned i; UCSR0B = _BV(TXEN0); put('=');\n"
        "for (i = 0; i < sizeof rows / sizeof *rows; i++) put('0' + model_predict(&rows[i]));\n"
        "put('\\n'); cli(); sleep_mode(); return 0; }\n"
    )
    check("avr-gcc", "-mmcu=atmega328p", "-std=gnu99", "-Os", "run.c", "-o", "run.elf")
    ran = subprocess.run(
        ["simavr", "-m", "atmega328p", "-f", "16000000", "run.elf"],
        capture_output=True,
        text=True,
        timeout=60,
        check=True,
    )
    return list(map(int, re.search(r"=(\d+)", ran.stdout + ran.stderr)[1]))


def test_the_arduino_sketch_compiles(run):
    """Against declarations of the few Arduino calls that it makes."""
    need("avr-g++")
    page = (ROOT / "docs" / "microcontrollers.md").read_text(encoding="utf-8")
    command = re.search(r"^\$ treegen (.*-o iris\.h)$", page, re.MULTILINE)[1]
    run(*command.replace("datasets", str(GOLF.parent)).split())
    core = (
        "enum { A0, A1, LED_BUILTIN, OUTPUT }; int analogRead(int); void pinMode(int, int), digitalWrite(int, int);\n"
    )
    Path("sketch.cpp").write_text(core + re.search(r"```cpp\n(.*?)```", page, re.DOTALL)[1])
    check("avr-g++", "-mmcu=atmega328p", "-std=gnu++11", "-Os", "-Wall", "-Werror", "-c", "sketch.cpp")


@pytest.mark.parametrize("name", ["tree", "two classes", "classes"])
@pytest.mark.parametrize("layout", ["branches", "table"])
def test_probabilities_in_fixed_point(name, layout, monkeypatch):
    need("gcc")
    model = treegen.build(mixed(300), scale=SCALES, min_leaf=20) if name == "tree" else grown(name)
    source = model.emit("h", number="int16", layout=layout, proba=True)
    assert not re.search(r"\b(float|double)\b|math\.h", source)
    monkeypatch.setenv("CFLAGS", " ".join([*GCC[1:], "-fsanitize=undefined", "-fno-sanitize-recover=all"]))
    verdict = model.verify("c", number="int16", layout=layout, proba=True)
    assert verdict, str(verdict)

    call = (
        "const uint16_t *p = model_predict_proba(&in);"
        if name == "tree"
        else "uint16_t p[9]; model_predict_proba(&in, p);"
    )
    Path("model.h").write_text(source)
    Path("use.c").write_text(
        f'#include <stdio.h>\n#include "model.h"\nint main(void) {{ model_input in = {{0}}; {call}\n'
        'for (int i = 0; i < MODEL_CLASS_COUNT; i++) printf("%f ", (double)p[i] / MODEL_PROBA_SCALE);\nreturn 0; }\n'
    )
    check(*GCC, "use.c", "-o", "use")
    zeros = {column.name: 0 if column.is_ordered else None for column in model.saved.predictor.schema.columns}
    assert list(map(float, check("./use").split())) == pytest.approx(model.predict_proba(zeros)[0], abs=5.1e-5)
