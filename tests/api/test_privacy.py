"""What a model holds of the text in its table."""

import json

import numpy as np
import pytest

import treegen
from tests.codegen.programs import check, csv_text, program
from treegen.formats import FORMATS

pytestmark = pytest.mark.usefixtures("folder")


def customers(addresses):
    age = np.arange(300) % 61
    emails = [f"person{row % addresses}@intranet" for row in range(300)]
    return {"age": age, "email": emails, "y": np.where(age > 30, "old", "young")}


@pytest.mark.parametrize("options", [{}, {"optimize": True}, {"prune": "f1"}, {"shortest": True}, {"cv": 3}])
def test_an_untested_column_of_many_texts_lists_none(options):
    model = treegen.build(customers(31), **options)
    assert [name for name in FORMATS if "person" in model.emit(name).lower()] == []


def test_the_column_keeps_its_place_in_the_interface():
    data = customers(31)
    treegen.build(data).save("m.json")
    model = treegen.load("m.json")
    assert all(name in model.emit("c") for name in ("model_email email;", "MODEL_EMAIL_UNKNOWN", "email_from_string"))
    assert check(*program(model, "c"), stdin=csv_text(data)).split() == data["y"].tolist()
    with pytest.raises(treegen.OptionError, match="lists none of its categories"):
        model.plot(data, x="email")


def test_few_categories_stay():
    assert "person29@" in treegen.build(customers(30)).emit("c")


def test_categories_that_a_saved_model_lists_stay(run, write):
    data = customers(31)
    document = json.loads(treegen.build(data).emit("json"))
    document["columns"][1]["categories"] = sorted(set(data["email"]))
    write(json.dumps(document), "m.json")
    for command in (["compile", "m.json"], ["prune", "m.json", write(csv_text(data))]):
        assert "person30@" in run(*command, "--emit", "c").stdout
