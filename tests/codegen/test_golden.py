"""Real source files, which `pytest tests/codegen/test_golden.py --update-golden` writes anew."""

import sys

import pytest

import treegen
from tests.codegen.cases import CASES as CASES_OF_FAULTS
from tests.codegen.cases import awkward
from tests.codegen.programs import check, need
from tests.ensembles import IN_EVERY_LANGUAGE, grown, imported
from tests.support import GOLF, GOLF_ZH, IRIS, PENGUINS, ROOT
from treegen.formats import FORMATS, format_for

GOLDEN = ROOT / "tests" / "golden"
CASES = {
    "golf": (GOLF, {}, {}),
    "golf_zh": (GOLF_ZH, {"criterion": "entropy", "multiway": True}, {}),
    "penguins": (PENGUINS, {"max_depth": 3}, {"proba": True}),
    "petal": (IRIS, {"target": "petal_width", "max_leaves": 5}, {}),
}


@pytest.mark.parametrize(
    "name", [case + each.suffixes[0] for case in CASES for name, each in FORMATS.items() if name != "html"]
)
def test_golden(request, name):
    case = name.split(".")[0]
    data, learning, emitting = CASES[case]
    text = treegen.build(data, name=case, **learning).emit(format_for(name), **emitting).encode()
    if request.config.getoption("--update-golden"):
        (GOLDEN / name).write_bytes(text)
    assert text == (GOLDEN / name).read_bytes()


@pytest.mark.parametrize("format", [name for name in FORMATS if name not in ("html", "json", "rules", "h")])
def test_golden_ensemble(request, format):
    model = treegen.load(ROOT / "tests" / "models" / "4-xgboost.json")
    text = model.emit(format, proba=True, **({"batch": True} if format == "c" else {})).encode()
    path = GOLDEN / f"boosted{FORMATS[format].suffixes[0]}"
    if request.config.getoption("--update-golden"):
        path.write_bytes(text)
    assert text == path.read_bytes()


def test_golden_stream_of_bits(request):
    text = treegen.load(ROOT / "tests" / "models" / "4-grown.json").emit("c", layout="table", number="float").encode()
    if request.config.getoption("--update-golden"):
        (GOLDEN / "grown.c").write_bytes(text)
    assert text == (GOLDEN / "grown.c").read_bytes()


@pytest.mark.parametrize("format", [name for name in FORMATS if name not in ("html", "json", "h")])
def test_golden_knowledge(request, format):
    model = treegen.load(ROOT / "tests" / "models" / "5-knowledge.json")
    text = model.emit(format, leaf=FORMATS[format].is_source).encode()
    path = GOLDEN / f"credit{FORMATS[format].suffixes[0]}"
    if request.config.getoption("--update-golden"):
        path.write_bytes(text)
    assert text == path.read_bytes()


def test_generated_python_passes_ruff_and_mypy(folder):
    dated = {
        "when": ["2024-01-05", "2024-01-01", None, "2024-02-01"],
        "n": [1, 1, 2, None],
        "y": [1, "b", 2.5, 1],
    }
    models = [treegen.build(data, **learning) for data, learning, _ in CASES.values()]
    models += [
        treegen.build(dated),
        treegen.build(dated, max_depth=0),
        treegen.build(GOLF, criterion="random"),
    ]
    models += [
        treegen.build(PENGUINS, multiway=multiway, target=target)
        for multiway in (False, True)
        for target in ("sex", "year")
    ]
    timed = {"at": ["9:13", "16:41", "9:13"], "lap": ["1:02.5", "1:03", "1:04"], "n": [1, 2, -200], "y": list("abc")}
    models += [treegen.build(timed, missing=-200, only=only) for only in (None, "at", "lap", "n")]
    models += [treegen.build(timed, max_depth=0)]
    models += [treegen.build(awkward()), treegen.build({"x": [1, 2], "y": [True, False]})]
    models += [treegen.build(CASES_OF_FAULTS["formulas"][0], **CASES_OF_FAULTS["formulas"][1]), grown("whole number")]
    models += map(imported, IN_EVERY_LANGUAGE)
    for number, model in enumerate(models):
        for extras in (False, True):
            source = model.emit("python", main=extras, proba=extras and bool(model.classes))
            (folder / f"model_{number}_{extras:d}.py").write_bytes(source.encode())
    check(sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", ".")
    check(sys.executable, "-m", "mypy", "--strict", ".")


@pytest.mark.parametrize(("suffix", "command"), [("go", ["gofmt", "-d"]), ("rs", ["rustfmt", "--check"])])
def test_small_trees_are_formatted_already(folder, suffix, command):
    need(command[0])
    for case in ("dates", "spellings", "joined", "labels", "one class", "only missingness"):
        model = treegen.build(CASES_OF_FAULTS[case][0], **CASES_OF_FAULTS[case][1])
        (folder / f"{case}.{suffix}").write_bytes(model.emit(format_for(f"a.{suffix}"), proba=True).encode())
    for name in set(IN_EVERY_LANGUAGE) - {"lightgbm zeros"}:  # its conditions are too long
        source = imported(name).emit(format_for(f"a.{suffix}"), proba=bool(imported(name).classes))
        (folder / f"{name}.{suffix}").write_bytes(source.encode())
    assert check(*command, *GOLDEN.glob(f"*.{suffix}"), *folder.iterdir()) == ""
