"""The types of frames and of Parquet files. Each is read alike from memory and from a file."""

import math
import uuid
from datetime import datetime, timedelta
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import treegen

pytestmark = pytest.mark.usefixtures("folder")
LABELS = ["a", "b", "a"]
IDS = [uuid.UUID(int=1), uuid.UUID(int=2)]
DECIMALS = [Decimal("0.300000000000000000"), None, Decimal("1234567.123456789000000001")]
DURATIONS = [timedelta(seconds=1.5), None, timedelta(days=2)]
MOMENTS = [datetime(1970, 1, 2), None, datetime(1970, 1, 3, 12)]

CASES = {
    "nanoseconds": (pd.Series(MOMENTS, dtype="datetime64[ns]"), "date", [1, None, 2.5]),
    "pandas durations": (pd.Series(DURATIONS, dtype="timedelta64[ns]"), "time", [1.5, None, 172_800]),
    "polars durations": (pl.Series(DURATIONS), "time", [1.5, None, 172_800]),
    "arrow durations": (pa.array(DURATIONS, pa.duration("ms")), "time", [1.5, None, 172_800]),
    "arrow decimals": (pa.array(DECIMALS, pa.decimal128(38, 18)), "number", [0.3, None, 1234567.123456789]),
    "polars decimals": (pl.Series(DECIMALS, dtype=pl.Decimal(38, 18)), "number", [0.3, None, 1234567.123456789]),
    "int128": (pl.Series([-(2**70), None, 5], dtype=pl.Int128), "number", [-(2.0**70), None, 5]),
    "binary": (pa.array([b"caf\xc3\xa9", None, b"\xff"]), "category", ["café", None, "\\xff"]),
    "uuid": (pa.array([IDS[0].bytes, None, IDS[1].bytes], pa.uuid()), "category", [str(IDS[0]), None, str(IDS[1])]),
    "carriage return": (pd.Series(["a\rb", None, "c"]), "category", ["a\rb", None, "c"]),
    "pandas digits": (pd.Series(["01", None, "1"], dtype="category"), "category", ["01", None, "1"]),
    "pandas numbers": (pd.Series([10, None, 2], dtype="category"), "category", ["10", None, "2"]),
    "polars digits": (pl.Series(["01", None, "1"], dtype=pl.Categorical), "category", ["01", None, "1"]),
    "arrow digits": (pa.array(["01", None, "1"]).dictionary_encode(), "category", ["01", None, "1"]),
}


def frame_and_file(columns):
    first = next(iter(columns.values()))
    if isinstance(first, pd.Series):
        frame = pd.DataFrame(columns)
        frame.to_parquet("t.parquet")
    elif isinstance(first, pl.Series):
        frame = pl.DataFrame(columns)
        frame.write_parquet("t.parquet")
    else:
        frame = pa.table(columns)
        pq.write_table(frame, "t.parquet")
    return frame, "t.parquet"


@pytest.mark.parametrize("case", CASES)
def test_a_column_keeps_its_kind_and_values(case):
    cells, kind, expected = CASES[case]
    for source in frame_and_file({"x": cells, "y": LABELS}):
        table = treegen.read(source)
        column = table.schema.columns[0]
        if column.is_ordered:
            found = [None if math.isnan(value) else value for value in table.values[0].tolist()]
        else:
            found = [[*column.categories, None][code] for code in table.values[0]]
        assert (column.kind, found) == (kind, expected)


def test_awkward_names():
    cells = pd.Series([1, 2, 3])
    columns = {
        "t": cells,
        "nested": [{"a": 1}] * 3,
        "T": cells,
        "column_names": cells,
        "get_columns": cells,
        "y": LABELS,
    }
    for source in frame_and_file(columns):
        assert treegen.build(source).columns == list(columns)[:-1]


def test_the_index_of_a_frame_is_no_input():
    frame = pd.DataFrame({"shop": [7, 7, 9], "x": [1, 2, 3], "y": LABELS}).set_index("shop")
    frame.to_parquet("t.parquet")
    assert treegen.build(frame).columns == treegen.build("t.parquet").columns == ["x"]
    assert treegen.build("t.parquet", keep="shop").columns == ["shop", "x"]


def test_a_model_of_plain_numbers_gets_durations_as_the_file_stores_them(notes):
    model = treegen.build({"x": [1.5e9, 1.728e14], "y": ["short", "long"]})
    _, path = frame_and_file({"x": CASES["pandas durations"][0]})
    assert model.predict(path).tolist()[::2] == ["short", "long"]
    assert "own unit" in notes()


def test_a_scored_file_keeps_a_carriage_return(run):
    _, path = frame_and_file({"x": CASES["carriage return"][0], "y": LABELS})
    run("build", path, "-o", "m.json")
    run("predict", "m.json", path, "-o", "out.csv")
    assert pd.read_csv("out.csv")["x"][0] == "a\rb"
