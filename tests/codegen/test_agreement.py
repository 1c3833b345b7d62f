"""What is particular to C and Python: `--main`, headers, and values of other types."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import treegen
from tests.codegen.cases import awkward
from tests.codegen.programs import GCC, check, csv_text, need, program
from tests.support import GOLF, GOLF_ZH, IRIS, PENGUINS, mixed
from treegen.data.text import label_text

pytestmark = pytest.mark.usefixtures("folder")
languages = pytest.mark.parametrize("language", ["c", "python"])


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


@languages
def test_the_program_takes_awkward_names_and_prints_numbers(language):
    for data in (awkward(), mixed(200, classes=0)):
        model = treegen.build(data)
        printed = check(*program(model, language), stdin=csv_text(data))
        assert printed == "".join(label_text(answer) + "\n" for answer in model.predict(data).tolist())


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
    need("g++")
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


@pytest.mark.parametrize("compiler", [["gcc"], ["g++", "-x", "c++"]])
def test_constants_of_single_precision_are_refused(compiler):
    need(compiler[0])
    Path("m.c").write_text(treegen.build(IRIS).emit("c"))
    command = [*compiler, "-c", "-fsingle-precision-constant", "m.c"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, "single_precision_constant" in result.stderr) == (1, True)


@pytest.mark.skipif(sys.platform != "linux", reason="needs the POSIX headers")
def test_no_field_meets_a_macro_of_the_system_headers():
    headers = ["complex", "dirent", "errno", "netdb", "signal", "stdio", "net/if", "netinet/in", "sys/stat"]
    includes = "".join(f"#include <{name}.h>\n" for name in headers)
    macros = re.findall(r"#define ([a-z][a-z0-9_]*) ", check("gcc", "-dM", "-E", "-", stdin=includes))
    assert "st_mtime" in macros
    source = treegen.build({name: [0, 1] for name in [*macros, "y"]}).emit("c")
    check("gcc", "-fsyntax-only", "-x", "c", "-", stdin=includes + source)
