"""Merged cells, sheets of notes, and the digits of numbers."""

import zipfile
from datetime import timedelta

import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

import treegen

pytestmark = pytest.mark.usefixtures("folder")
ROWS = [[("north", "south")[row // 4], row, ("no", "yes")[row % 2]] for row in range(8)]


def fill(sheet, rows, top=0):
    for number, row in enumerate(rows, top):
        sheet.write_row(number, 0, row)


def test_merged_cells_fill_their_range_but_a_title_stays_one():
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:C1", "Sales")
        sheet.merge_range("A2:B2", "Inputs")
        sheet.merge_range("C2:C3", "won")
        fill(sheet, [["region", "units"]], top=2)
        sheet.merge_range("A4:A7", "north")
        sheet.merge_range("A8:A11", "south")
        for number, row in enumerate(ROWS, 3):
            sheet.write_row(number, 1, row[1:])
        sheet.merge_range("A13:C13", "Source: our office")
    clean = treegen.build(dict(zip(["region", "units", "won"], zip(*ROWS, strict=True), strict=True)), name="t")
    for target in (None, "won"):
        assert treegen.build("t.xlsx", target=target).emit("json") == clean.emit("json")


@pytest.mark.parametrize(
    ("name", "notes"),
    [
        ("Sheet1", [["About this file"], [], ["Collected in May."]]),
        ("Sheet1", [["column", "meaning"], ["region", "where"], ["units", "how many"]]),
        ("Sheet1", [["Column", "Type", "Description"], ["region", "text", "where"], ["won", "text", "result"]]),
        ("Sheet1", [["Title", "Survey"], ["Author", "the office"], ["Year", 2024], ["Rows", 12], ["Version", 2]]),
        ("Data dictionary", [["column", "type"], ["region", "text"], ["won", "text"]]),
    ],
)
@pytest.mark.parametrize("target", [None, "won"])
def test_a_first_sheet_of_notes_is_not_the_data(name, notes, target):
    with xlsxwriter.Workbook("t.xlsx") as book:
        fill(book.add_worksheet(name), notes)
        fill(book.add_worksheet("sales"), [["region", "units", "won"], *ROWS])
    assert treegen.read("t.xlsx", target=target).read_report.source_facts["sheet"] == "sales"


def test_a_first_sheet_with_one_new_row_is_the_data():
    model = treegen.build({"region": ["north", "south"], "size": ["s", "l"], "won": ["no", "yes"]})
    with xlsxwriter.Workbook("t.xlsx") as book:
        fill(book.add_worksheet(), [["region", "size"], ["south", "l"]])
        fill(book.add_worksheet(), [["region", "units", "won"], *ROWS])
    assert model.predict("t.xlsx").tolist() == ["yes"]


def test_a_carriage_return_stays_in_its_cell():
    with xlsxwriter.Workbook("t.xlsx") as book:
        fill(book.add_worksheet(), [["x", "y"], ["a\rb", "no"], ["c", "yes"]])
    assert treegen.read("t.xlsx").schema.columns[0].categories == ("a\rb", "c")


def test_a_written_number_is_read_back_as_it_was(run, write):
    numbers = [0.1 + 0.2, 0.3, 1e22, 1.2345678901234567e-7]
    path = write("x,y\n" + "".join(f"{number!r},{number!r}\n" for number in numbers))
    run("build", path, "-o", "m.json")
    run("predict", "m.json", path, "-o", "out.xlsx")
    _, *rows = CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert [row[0] for row in rows] == [row[2] for row in rows] == numbers


@pytest.mark.parametrize(
    ("name", "rows"), [("Cover type", [["x", "y"], *(row[1:] for row in ROWS)]), ("Data", [["x", "y"], "ab", "cd"])]
)
def test_a_first_sheet_of_data_stays_the_data(name, rows):
    with xlsxwriter.Workbook("t.xlsx") as book:
        fill(book.add_worksheet(name), rows)
        fill(book.add_worksheet("other"), [["region", "units", "won"], *ROWS])
    assert treegen.read("t.xlsx").read_report.source_facts["sheet"] == name


def test_a_merged_name_does_not_stop_the_merges_under_it():
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet = book.add_worksheet()
        fill(sheet, [["site", "", "", "y"], ["", 1, 2, "a"], ["", 2, 2, "b"]])
        sheet.merge_range("B1:C1", "size")
        sheet.merge_range("A2:A3", "north")
    assert treegen.read("t.xlsx").values[0].tolist() == [0, 0]


def test_an_open_document_with_an_empty_cell():
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    cells = [
        "".join(cell.format(text) if text else "<table:table-cell/>" for text in row)
        for row in (["x", "y"], ["1", "a"], ["", "b"], ["3", "a"])
    ]
    rows = "".join(f"<table:table-row>{row}</table:table-row>" for row in cells)
    with zipfile.ZipFile("t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<office:body><table:table table:name="s">{rows}</table:table></office:body>')
    assert len(treegen.read("t.ods")) == 3


def test_durations_are_written_back_as_durations(run):
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["x", 0.25, 1.5], book.add_format({"num_format": "[h]:mm:ss"}))
        sheet.write_column("B1", ["y", "a", "b"])
    run("build", "t.xlsx", "-o", "m.json")
    run("predict", "m.json", "t.xlsx", "-o", "out.xlsx")
    rows = CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert [row[0] for row in rows[1:]] == [timedelta(hours=6), timedelta(hours=36)]
