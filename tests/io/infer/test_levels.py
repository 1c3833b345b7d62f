"""--order and ordered categoricals."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import treegen
from tests.support import GOLF
from treegen.sklearn import TreeClassifier

SIZES = ["XS", "S", "M", "L", "XL", "XXL"]
#: XS and XXL are never seen, and most rows are large.
ROWS = {"size": ["S", "M", "L", "L", "XL", "XL", "XL"], "y": ["small"] * 2 + ["large"] * 5}
EXPECTED = ["small"] * 3 + ["large"] * 3


def test_a_level_that_was_never_seen_goes_with_its_neighbours(folder):
    assert treegen.build(ROWS).predict({"size": ["XS"]})[0] == "large"
    treegen.build(ROWS, order={"size": SIZES}).save("m.json")
    model = treegen.load("m.json")
    assert model.predict({"size": SIZES}).tolist() == EXPECTED
    module = {}
    exec(model.emit("python"), module)  # noqa: S102
    assert [module["predict"]({"size": size}) for size in [*SIZES, "huge", None]] == [*EXPECTED, "large", "large"]
    assert "size <= M" in model.emit("text")
    assert "size is XS, S or M" in model.emit("rules")
    assert "huge (unknown)" in model.explain({"size": ["huge"]}, 1)
    assert re.findall(r"MODEL_SIZE_(\w+)", model.emit("c"))[1:7] == SIZES
    assert SIZES[1:5] in [[label.get_text() for label in axes.get_xticklabels()] for axes in model.plot(ROWS).axes]


def test_every_test_respects_the_order():
    rng = np.random.default_rng(0)
    sizes = rng.integers(6, size=300)
    model = treegen.build({"size": np.array(SIZES)[sizes], "y": sizes % 2}, order="size=" + ",".join(SIZES))
    assert model.n_leaves == 6
    assert model.apply({"size": SIZES}).tolist() == sorted(model.apply({"size": SIZES}))


def frames():
    table = pd.DataFrame(ROWS).astype({"size": pd.CategoricalDtype(SIZES, ordered=True)})
    return {
        "pandas": table,
        "arrow": pa.Table.from_pandas(table),
        "polars": pl.DataFrame(ROWS).with_columns(pl.col("size").cast(pl.Enum(SIZES))),
    }


@pytest.mark.parametrize("library", frames())
def test_an_ordered_categorical_has_its_order(folder, library):
    frame = frames()[library]
    sources = [frame]
    if library != "arrow":
        (frame.to_parquet if library == "pandas" else frame.write_parquet)("a.parquet")
        Path("b.parquet").write_bytes(Path("a.parquet").read_bytes())
        sources += ["a.parquet", ["a.parquet", "b.parquet"]]
    for source in sources:
        assert treegen.build(source).predict({"size": SIZES}).tolist() == EXPECTED
        assert treegen.build(source).predict(source).tolist()[:7] == ROWS["y"]
        assert treegen.read(source, category="size").schema.columns[0].kind == "category"


def test_bins_and_numbers_as_levels():
    values = pd.Series([1, 15, 25, 35, 36])
    frame = pd.DataFrame({"bin": pd.cut(values, [0, 9, 20, 30, 99]), "y": values > 20})
    assert treegen.build(frame).predict(frame).tolist() == frame["y"].tolist()
    assert treegen.read(frame).schema.columns[0].categories == ("(0, 9]", "(9, 20]", "(20, 30]", "(30, 99]")
    assert treegen.read({"x": [3, 1, 2], "y": list("aab")}, order={"x": [3, 1, 2]}).values[0].tolist() == [0, 1, 2]


def test_without_pyarrow_the_order_of_a_file_must_be_given(folder, monkeypatch):
    frames()["pandas"].to_parquet("a.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(treegen.TreegenError, match=r"unless --order .* pip install pyarrow"):
        treegen.read("a.parquet")
    assert treegen.build("a.parquet", order={"size": SIZES}).predict("a.parquet").tolist() == ROWS["y"]


def test_levels_as_people_type_them(run, write):
    write('a=b,y\n<0,p\n"1,5",q\nHigh,q\nHIGH ,q\n>=9,p\n,p\n')
    run("build", "data.csv", "--order", 'A=B=<0, "1,5", high , >=9', "-o", "m.json")
    (column,) = json.loads(Path("m.json").read_text())["columns"]
    assert (column["kind"], column["categories"]) == ("level", ["<0", "1,5", "High", ">=9"])
    assert run("predict", "m.json", "data.csv").stdout.split() == list("pqqqpp")


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--order temperature=cool,hot", 1, "line 5, column 'temperature': 'mild' is not in the order"),
        ("--order temperature=cool", 2, "two or more levels"),
        ("--order temperature", 2, "two or more levels"),
        ("--order temperature=cool,,hot", 2, "two or more levels"),
        ("--order temperature=cool,mild,hot,Cool", 2, "'Cool' twice"),
        ("--order temp=cool,mild,hot", 1, "no column 'temp' for --order"),
        ("--order wind=weak,strong --order wind=strong,weak", 2, "two orders"),
        ("--order wind=weak,strong --numeric wind", 2, "both --order and --numeric"),
        ("--order wind=weak,strong --scale wind=2", 1, "holds categories"),
        ("--order play=no,yes", 2, "and --order"),
        ("--order wind=weak,strong --dont-care -", 2, "leave out --order"),
    ],
)
def test_what_makes_no_sense_is_refused(run, options, status, message):
    assert message in run("build", GOLF, *options.split(), status=status).stderr


def test_the_estimator_takes_an_order_and_a_direction_along_it():
    x = pd.DataFrame({"size": ["S", "M", "M", "L", "XL"]})
    estimator = TreeClassifier(order={"size": SIZES}, monotonic_cst=[1]).fit(x, [0, 1, 1, 0, 1])
    assert estimator.predict_proba(pd.DataFrame({"size": SIZES}))[:, 1] == pytest.approx([0, 0, 2 / 3, 2 / 3, 1, 1])
