import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import treegen
from tests.support import GOLF, examples, nested, table_of
from treegen.model.serialize.read import from_json
from treegen.model.serialize.write import to_json


@given(examples(classes=(0, 1, 2, 3)), st.booleans())
def test_round_trip(data, multiway):
    model = treegen.build(table_of(*data), multiway=multiway)
    again = from_json("m", model.emit("json").encode())
    assert nested(again.tree) == nested(model.tree)
    assert to_json(again) == model.emit("json")


def test_all_that_later_reading_needs_is_kept(write):
    path = write("w,x,c,y\n1.5,none,Red,a\n2,2,red,b\n1,3,red,b\n")
    model = treegen.build(path, weight="w", missing="none", class_weight={"a": 2}, positive="b")
    model.save("m.json")
    again = treegen.load("m.json")
    assert again.tree.schema == model.tree.schema
    assert (again.positive, again.name, again.saved.class_weights) == ("b", "data", (2, 1))


def test_nodes_may_come_in_any_order(write):
    model = treegen.build(GOLF)
    document = json.loads(model.emit("json"))
    moved = [0, *range(len(document["nodes"]) - 1, 0, -1)]
    for node in document["nodes"]:
        node["id"] = moved[node["id"]]
        if "children" in node:
            node["children"], node["missing"] = (
                [moved[child] for child in node["children"]],
                moved[node["missing"]],
            )
    document["nodes"].sort(key=lambda node: node["id"])
    assert treegen.load(write(json.dumps(document))).emit("json") == model.emit("json")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 1', '"format_version": 99', "upgrade treegen"),
        ('"format_version": 1,', "", "not a saved model"),
        ('"nodes": [', '"nodes": [,', r"line \d+, column \d+"),
        ('"children": [1, 2]', '"children": [0, 2]', "reached twice"),
        ('"children": [1, 2]', '"children": [3, 2]', "reached twice"),
        ('"children": [1, 2]', '"children": [99, 2]', "no node"),
        ('"children": [1, 2]', '"children": [2]', "node 1 cannot be reached"),
        ('"column": "outlook"', '"column": "sky"', "unknown column 'sky'"),
        ('[["overcast"]', '[["fog"]', "lists a category that its column does not have"),
        ('[["overcast"]', '[["rain"]', "lists a category twice"),
        ('"missing": 2}', '"missing": 5}', "must be one of its children"),
        ('"output": "yes"', '"output": "maybe"', "must be one of the classes"),
        ("[5, 9]", "[5, NaN]", "one count from 0 up"),
        ('"golf"', '"\\ud800"', "in place of text"),
    ],
)
def test_damage_is_named(write, old, new, message):
    text = treegen.build(GOLF).emit("json")
    assert old in text
    with pytest.raises(treegen.ModelError, match=message):
        treegen.load(write(text.replace(old, new, 1)))
