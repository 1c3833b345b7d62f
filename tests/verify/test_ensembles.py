"""Ensembles in every language, and whether `verify` finds faults in them."""

import re
from dataclasses import replace

import pytest

import treegen
from tests.codegen.programs import need
from tests.ensembles import GROWN, IN_EVERY_LANGUAGE, RECIPES, grown, imported, trained
from tests.verify.conftest import TARGETS
from treegen.codegen.language import Request
from treegen.codegen.sql.dialects import DIALECTS
from treegen.verify import compare


@pytest.mark.parametrize("name", IN_EVERY_LANGUAGE)
def test_agreement(verify, name):
    _, model, x = trained(name)
    verdict = verify(model, x[:50], proba=bool(model.classes))
    assert verdict, str(verdict)
    assert verdict.leaves_covered == model.n_leaves


def test_agreement_without_probabilities(verify):
    assert verify(imported("lightgbm forest"))


@pytest.mark.parametrize("name", RECIPES)
@pytest.mark.parametrize(("layout", "number"), [("table", "float"), ("branches", "double")])
def test_tables_and_batches(monkeypatch, name, layout, number):
    for variable, value in TARGETS["gcc"][1].items():
        monkeypatch.setenv(variable, value)
    verdict = imported(name).verify("c", layout=layout, number=number, batch=True)
    assert verdict, str(verdict)


@pytest.mark.parametrize("compiler", ["clang", "c++", "header"])
@pytest.mark.parametrize("name", ["xgboost codes", "lightgbm zeros", "forest of classes", "extra trees"])
def test_tables_with_other_compilers(monkeypatch, compiler, name):
    format, settings = TARGETS[compiler]
    need(settings["CC"])
    for variable, value in settings.items():
        monkeypatch.setenv(variable, f"{value} -O2" if variable == "CFLAGS" else value)
    model = imported(name)
    assert model.verify(format, layout="table", batch=True, proba=bool(model.classes))


@pytest.mark.parametrize("number", ["int", "int16"])
def test_integers_are_refused_by_name(number):
    with pytest.raises(treegen.OutputError, match=f"--number {number} needs leaves that are whole"):
        imported("forest").emit("c", number=number)


def survivors(model, format, pattern, change, most=12, **options):
    """The places where a fault goes unnoticed, of `most` that are spread over the source."""
    request = Request(model.saved.predictor, "model", **options)
    count = len(re.findall(pattern, model.emit(format, proba=request.proba, batch=request.batch)))
    assert count

    def alter(source, chosen):
        places = iter(range(10**6))
        return re.sub(pattern, lambda found: change(found[0]) if next(places) == chosen else found[0], source)

    return [
        chosen
        for chosen in range(0, count, -(-count // most))
        if compare.verify(format, request, None, lambda source, chosen=chosen: alter(source, chosen))
    ]


@pytest.mark.parametrize("format", ["python", "sql"])
def test_a_slightly_wrong_leaf_is_found_although_no_label_changes(format):
    leaf = r"(?:(?<=return )|(?<=THEN )|(?<=ELSE ))-?0\.\d{4,}"
    assert not survivors(imported("xgboost codes"), format, leaf, lambda value: repr(float(value) + 1e-9))


@pytest.mark.parametrize(
    ("name", "pattern", "change"),
    [
        ("lightgbm no gaps", r"\) <= (?=-?\d)", lambda _: ") < "),
        ("forest", r"\) > (?=-?\d)", lambda _: ") >= "),
        ("lightgbm codes", r"(?<=in \{)\d+, ", lambda _: ""),
        ("xgboost codes", r'array\("f", \[value\]\)\[0\]', lambda _: "value"),
        ("lightgbm codes", r"value > -1\.0", lambda _: "value >= 0"),
        ("lightgbm one against all", r"sums\[1\] \+=", lambda _: "sums[2] +="),
    ],
)
def test_a_planted_fault_is_found(name, pattern, change):
    assert not survivors(imported(name), "python", pattern, change)


def test_probabilities_are_held_to_their_bound():
    model = imported("lightgbm names")
    assert not survivors(model, "python", r"second = 1\.0", lambda _: "second = 1.00000000001", proba=True)
    assert survivors(model, "python", r"second = 1\.0", lambda _: "second = 1.00000000000001", proba=True)


def test_a_wrong_leaf_in_a_batch_is_found():
    first_value = r"(?<=swept_values\[\] = \{\n    )[-.\d]+"
    assert not survivors(imported("lightgbm names"), "c", first_value, lambda value: f"{value} + 1e-9", batch=True)


def test_an_engine_takes_as_many_trees_as_its_limit_says(dialect, request, monkeypatch):
    for variable, value in (request.getfixturevalue("postgres") if dialect == "postgres" else {}).items():
        monkeypatch.setenv(variable, value)
    limit = DIALECTS[dialect].most_trees
    stump = imported("lightgbm names").saved.predictor.trees[0]
    stump = stump.collapse(stump.depths == 1)

    def model(count):
        saved = imported("lightgbm names").saved
        longer = replace(saved.predictor, trees=(stump,) * count, first_score=(0,) * count)
        return treegen.Model(replace(saved, predictor=longer))

    for table in (None, "rows"):
        assert model(limit).verify("sql", dialect=dialect, sql_table=table, proba=True)
    with pytest.raises(treegen.OutputError, match=f"{dialect} can add up {limit:,} trees"):
        model(limit + 1).emit("sql", dialect=dialect)


@pytest.mark.parametrize("name", ["classes", "number", "whole number", "levels", "formulas", "other kinds", "rare"])
def test_agreement_of_a_grown_ensemble(verify, name):
    model = grown(name)
    verdict = verify(model, proba=bool(model.classes))
    assert verdict, str(verdict)
    assert verdict.leaves_covered >= (0.9 if name == "formulas" else 1) * model.n_leaves


@pytest.mark.parametrize("name", GROWN)
@pytest.mark.parametrize("layout", ["table", "branches"])
def test_a_grown_ensemble_in_each_type_of_number(monkeypatch, name, layout):
    for variable, value in TARGETS["gcc"][1].items():
        monkeypatch.setenv(variable, value)
    model = grown(name)
    for number in ["double", "float", *(["int", "int16"] if "scale" in GROWN[name][2] else [])]:
        proba = bool(model.classes) and "int" not in number
        verdict = model.verify("c", layout=layout, number=number, batch=True, proba=proba)
        assert verdict, f"{number}: {verdict}"


def test_a_wrong_shift_in_the_stream_of_a_grown_ensemble_is_found():
    request = Request(grown("two classes").saved.predictor, "model", table_layout=True)

    def alter(source):
        start, items, rest = re.fullmatch(r"(.*?_stream\[[^{]*\{)([^}]*)(.*)", source, re.DOTALL).groups()
        stream = list(map(int, re.findall(r"\d+", items)))
        stream[0] ^= 1
        return start + ", ".join(map(str, stream)) + rest

    assert compare.verify("c", request, None)
    assert not compare.verify("c", request, None, alter)
