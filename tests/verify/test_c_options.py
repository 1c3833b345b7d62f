"""Number types, the table layout and batches, in every combination."""

import numpy as np
import pytest

import treegen
from tests.codegen.cases import CASES
from tests.codegen.programs import check, csv_text, need, program
from tests.support import GOLF, IRIS, PENGUINS, mixed
from tests.verify.conftest import TARGETS

SCALES = {"smooth": 100, "gappy": 10}
TREES = {
    "mixed": (mixed(300), {"scale": SCALES}),
    "multiway": (mixed(300), {"scale": SCALES, "multiway": True}),
    "regression": (mixed(200, classes=0), {"scale": SCALES | {"y": 1000}}),
    "numbers": ({"x": [-32767, 2, 5, None, 32767, 7], "z": [1, None, 1, 1, 1, 1], "y": [3, 7, 42, 7, 3, -1]}, {}),
    "categories": (GOLF, {}),
    "missing numbers": CASES["missing numbers"],
    "one missing number": ({"x": [-200, 1, 5, 9, 3], "z": [2, -200, 1, 4, 1], "y": list("abcde")}, {"missing": -200}),
    "one class": CASES["one class"],
    "only missingness": CASES["only missingness"],
}


@pytest.fixture(autouse=True)
def strict(monkeypatch):
    for name, value in TARGETS["gcc"][1].items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize("tree", TREES)
@pytest.mark.parametrize("layout", ["branches", "table"])
@pytest.mark.parametrize("number", ["double", "float", "int", "int16"])
def test_every_combination(tree, layout, number):
    data, options = TREES[tree]
    model = treegen.build(data, **options)
    verdict = model.verify("c", data, number=number, layout=layout, batch=True, proba=bool(model.classes))
    assert verdict, str(verdict)
    assert verdict.leaves_covered == model.n_leaves


@pytest.mark.parametrize("target", ["clang", "c++", "header"])
@pytest.mark.parametrize("case", ["awkward", "precision", "deep", "many categories", "wide switch", "column 300"])
def test_tables_of_hard_cases(monkeypatch, target, case):
    format, settings = TARGETS[target]
    need(settings["CC"])
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    assert treegen.build(CASES[case][0], **CASES[case][1]).verify(format, layout="table", batch=True)


@pytest.mark.parametrize(
    ("cells", "number", "message"),
    [
        ([16777216, 16777217], "float", "column 'x'.*--number double"),
        ([1e39, 1e40], "float", "column 'x'"),
        ([0.2, 0.7], "int", "column 'x'.*--scale"),
        ([1, 2**31], "int", "column 'x'"),
        ([1, 40_000], "int16", "column 'x'.*use --number int"),
    ],
)
@pytest.mark.parametrize("optimize", [False, True])
def test_a_type_that_would_change_a_decision_is_refused_even_after_saving(folder, cells, number, message, optimize):
    treegen.build({"x": cells * 20, "y": ["a", "b"] * 20}, optimize=optimize).save("m.json")
    with pytest.raises(treegen.OutputError, match=message):
        treegen.load("m.json").emit("c", number=number)


def test_a_scale_is_kept_and_rounding_first_changes_no_answer(folder):
    data, new = mixed(500), mixed(2000, 1)
    treegen.build(data, scale=SCALES).save("m.json")
    model = treegen.load("m.json")
    assert "#define MODEL_SMOOTH_SCALE 100\n" in model.emit("h", number="int")
    assert (model.predict(new) == model.predict(new | {"smooth": new["smooth"].round(2)})).all()
    assert check(*program(model, "c", number="int16", layout="table"), stdin=csv_text(new)).split() == list(
        map(str, model.predict(new))
    )


@pytest.mark.parametrize("path", [IRIS, PENGUINS], ids=lambda path: path.stem)
def test_the_program_with_floats(folder, path):
    model = treegen.build(path)
    assert check(*program(model, "c", number="float"), stdin=path.read_text()).split() == model.predict(path).tolist()


def test_integers_need_a_scale_for_a_mean():
    with pytest.raises(treegen.OutputError, match="--scale 'y=100'"):
        treegen.build({"x": np.arange(4), "y": [0.5, 1, 2, 3]}).emit("c", number="int")


def test_compile_checks_a_scale_but_cannot_change_it(run):
    run("build", IRIS, "--scale", "petal_width=10", "-o", "m.json")
    run("compile", "m.json", "--scale", "petal_width=10")
    assert "build it again" in run("compile", "m.json", "--scale", "petal_width=100", status=1).stderr
