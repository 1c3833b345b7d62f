"""Frames, workbooks, Parquet and ARFF give the model that the same table gives as CSV."""

import sys
from datetime import date

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter

import treegen

ROWS = {
    "size": [1.5, None, 3.0, 4.25, 2.0, 7.0],
    "count": [1, 2, None, 4, 4, 1],
    "kind": ["a b", "c", None, "c", "NA", "a b"],
    "day": [date(2024, 1, day) if day else None for day in (5, 3, 0, 20, 3, 9)],
    "y": ["p", "q", "p", "r", "p", "q"],
}
LINES = [",".join("" if cell is None else str(cell) for cell in row) for row in zip(*ROWS.values(), strict=True)]


def parquet():
    pl.DataFrame(ROWS).write_parquet("t[1].bin")
    return "t[1].bin"


def workbook():
    with xlsxwriter.Workbook("t.xlsx", {"default_date_format": "dd/mm/yy"}) as book:
        page = book.add_worksheet("data")
        page.write("B1", "A title")
        for column, (name, cells) in enumerate(ROWS.items(), 1):
            page.write_column(2, column, [name, *cells])
        page = book.add_worksheet("other")
        page.write_column("A1", ["x", *range(9), "oops"])
        page.write_column("B1", ["y", *"ababababab"])
    return "t.xlsx"


def arff(sparse=False):
    kinds = ["real", "integer", "{'a b',c,NA}", 'date "yyyy-MM-dd"', "{p,q,r}"]
    rows = [[f"'{cell}'" if " " in cell else cell or "?" for cell in line.split(",")] for line in LINES]
    rows = [
        "{" + ",".join(f"{i} {cell}" for i, cell in enumerate(row) if cell != "p") + "}" if sparse else ",".join(row)
        for row in rows
    ]
    with open("t.arff", "w") as file:
        print(
            "% note\n@RELATION t",
            *map("@attribute {} {}".format, ROWS, kinds),
            "@data",
            *rows,
            sep="\n",
            file=file,
        )
    return "t.arff"


SOURCES = {
    "columns": lambda: ROWS,
    "rows": lambda: pa.table(ROWS).to_pylist(),
    "pandas": lambda: pd.DataFrame(ROWS),
    "pandas nullable": lambda: (
        pd.DataFrame(ROWS).convert_dtypes().astype({"kind": "category", "day": "datetime64[ns]"})
    ),
    "pandas arrow": lambda: pa.table(ROWS).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda: pl.DataFrame(ROWS).cast({"kind": pl.Categorical}),
    "arrow": lambda: pa.table(ROWS | {"kind": pa.array(ROWS["kind"]).dictionary_encode()}),
    "parquet": parquet,
    "workbook": workbook,
    "arff": arff,
    "sparse arff": lambda: arff(sparse=True),
}


@pytest.mark.parametrize("source", SOURCES)
def test_the_same_model_as_from_csv(write, source):
    path, data = write("\n".join([",".join(ROWS), *LINES])), SOURCES[source]()
    for only in (None, *list(ROWS)[:-1]):
        clean = treegen.build(path, name="m", only=only)
        assert treegen.build(data, name="m", only=only).emit("json") == clean.emit("json")
        assert clean.predict(data).tolist() == clean.predict(path).tolist()


def test_sheets_are_chosen_by_name_or_number_and_faults_give_the_row(folder):
    for sheet in ("other", 2):
        with pytest.raises(treegen.DataError, match="row 11, column 'x'"):
            treegen.read(workbook(), sheet=sheet)
    with pytest.raises(treegen.DataError, match="did you mean 'other'"):
        treegen.read(workbook(), sheet="othre")


def test_a_hidden_sheet_is_passed_over_and_a_line_break_is_no_row(folder):
    with xlsxwriter.Workbook("t.xlsx") as book:
        hidden = book.add_worksheet()
        hidden.write("A1", "unused")
        page = book.add_worksheet()
        page.write_column("A1", ["x", *range(9), "oops"])
        page.write_column("B1", ["y", "two\nlines", *"babababab"])
        page.activate()
        hidden.hide()
    with pytest.raises(treegen.DataError, match="row 11, column 'x'"):
        treegen.read("t.xlsx")


@pytest.mark.parametrize("content", [b"PK\x03\x04junk", b"PAR1\x15junk"])
def test_damaged_files(write, content):
    with pytest.raises(treegen.DataError, match=r"^data\.csv is"):
        treegen.read(write(content))


def test_a_missing_extra_gives_the_install_command(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(treegen.TreegenError, match="pip install python-calamine"):
        treegen.read(workbook())


@pytest.mark.parametrize("labels", [[3, 42, 7], [True, False, True], [1.0, 2.0, 1.0], ["3", "42", "7"], ["a", 1, "a"]])
def test_labels_come_back_as_they_were_given(labels):
    for frame in (dict, pd.DataFrame):
        data = frame({"x": [1, 2, 3], "y": labels})
        found = treegen.build(data).predict(data).tolist()
        assert [(type(label), label) for label in found] == [(type(label), label) for label in labels]


def test_the_index_of_a_frame_is_not_the_target_of_its_parquet_file(folder):
    pd.DataFrame(ROWS).iloc[[3, 0, 2]].to_parquet("t.parquet")
    schema = treegen.read("t.parquet").schema
    assert (schema.target, schema.columns[0].name) == ("y", "size")


def test_the_decimal_option_leaves_the_numbers_of_a_workbook_alone(folder):
    with xlsxwriter.Workbook("t.xlsx") as book:
        page = book.add_worksheet()
        page.write_column("A1", ["x", 1.125, "2,375"])
        page.write_column("B1", ["y", "a", "b"])
    assert treegen.read("t.xlsx", decimal="comma").values[0].tolist() == [1.125, 2.375]


def test_a_nested_column_is_no_obstacle():
    rows = {"nested": [{"a": 1}, {"a": 2}], "text": ["u", None], "y": ["p", "q"]}
    assert treegen.build(pa.table(rows), ignore="nested").predict(pa.table(rows)).tolist() == ["p", "q"]


def test_text_in_memory_is_text_unless_it_is_iso_dates_or_all_there_is(notes):
    columns = {"zip": ["01", "1"] * 6, "size": list(map(str, range(12))), "day": ["2024-03-01", "NA"] * 6}
    columns["y"] = ["Yes", "yes"] * 6
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    for data, kind in ((columns, "category"), (rows, "number")):
        assert [column.kind for column in treegen.read(data).schema.columns] == ["category", kind, "date"]
        assert treegen.build(data).evaluate(data).confusion == [[6, 0], [0, 6]]
    assert "'size': its numbers are text" in notes()
    assert treegen.read(columns, numeric="size").schema.columns[1].kind == "number"
