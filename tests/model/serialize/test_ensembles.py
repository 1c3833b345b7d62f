"""Damaged saved ensembles."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import treegen
from tests.support import ROOT
from treegen.model.serialize.read import from_json

STORED = sorted((ROOT / "tests" / "models").glob("4-*.json"))


def changed(path, keys, value):
    document = inner = json.loads(path.read_bytes())
    for key in keys[:-1]:
        inner = inner[key]
    inner[keys[-1]] = value
    return json.dumps(document).encode()


@pytest.mark.parametrize(
    ("keys", "value", "message"),
    [
        (["trees"], [], "no trees"),
        (["trees", 1, "score"], 1, "a score that is not there"),
        (["trees", 1, "nodes", 0, "children"], [0, 2], "in tree 2, node 0 is reached twice"),
        (["trees", 1, "nodes", -1, "output"], 1e300, "too large"),
        (["ensemble", "base"], [0, 0, 0], "one for each class"),
        (["ensemble", "link"], "exp", '"link" must be'),
        (["ensemble", "divisor"], 0, '"divisor" must be'),
        (["ensemble", "importances", 0], 1e300, "a share for each column"),
        (["columns", 1, "categories"], ["x"], "rising whole numbers"),
        (["format_version"], 3, "only an ensemble"),
    ],
)
def test_damage_is_named(keys, value, message):
    with pytest.raises(treegen.ModelError, match=message):
        from_json("m.json", changed(ROOT / "tests" / "models" / "4-xgboost.json", keys, value))


@given(st.sampled_from(STORED), st.data())
def test_any_change_is_refused_or_gives_code_that_agrees(path, data):
    inner = json.loads(path.read_bytes())
    keys = []
    while isinstance(inner, dict | list) and inner and (not keys or data.draw(st.integers(0, 5))):
        keys.append(data.draw(st.sampled_from(list(inner) if isinstance(inner, dict) else range(len(inner)))))
        inner = inner[keys[-1]]
    value = data.draw(st.sampled_from([None, True, 0, 1, 2, -1, 0.5, "x", "inf", "-inf", [], [1], {}]))
    try:
        model = treegen.Model(from_json("m.json", changed(path, keys, value)))
    except treegen.ModelError:
        return
    assert model.verify("sql")
    assert model.emit("c", layout="table", batch=True)
    assert model.emit("text")
