"""Models that releases have written, which every later one must open. The files in tests/models never change.

Each is named by its format, and beside it is what its release answered for the .csv of its name, or else rows.csv.
"""

import json

import pytest

import treegen
from tests.support import ROOT
from treegen.formats import FORMATS
from treegen.model.serialize.write import FORMAT_VERSIONS

MODELS = sorted((ROOT / "tests" / "models").glob("*.json"))


def content(text):
    """A model's document, with its counts in the form of format 2."""
    document = json.loads(text) | {"format_version": None}
    for node in document.get("nodes", []):
        if isinstance(node["counts"], list):
            node["counts"] = {str(position): count for position, count in enumerate(node["counts"]) if count}
    return document


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_it_opens_whole_and_answers_as_it_did(run, path):
    model = treegen.load(path)
    assert content(model.emit("json")) == content(path.read_bytes())
    rows = path.with_suffix(".csv") if path.with_suffix(".csv").exists() else path.with_name("rows.csv")
    answers = run("predict", path, rows, *["--proba"] * bool(model.classes)).stdout_bytes
    assert answers == path.with_suffix(".txt").read_bytes()
    assert all(model.emit(format) for format in FORMATS if not (format == "rules" and model.is_ensemble))


def test_every_format_has_a_model():
    assert {json.loads(path.read_bytes())["format_version"] for path in MODELS} == set(FORMAT_VERSIONS)
