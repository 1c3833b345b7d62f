"""The report's form reads each field as `predict` reads that cell of a file."""

import pytest

import treegen
from treegen.io.conform import read_inputs
from treegen.options import Parsing

NUMBERS = [
    "4,8", "2.500", "2,500", "$1,500.00", "5%", " 7 ", "1.234,5", "1 234", "(30)", "5,-", "−4", "１２", "1e3",
    "-inf", "NA", "", "x", "1,2,3", "€ 0,5", "--1",
]  # fmt: skip
DATES = [
    "2024-03-15", "2024-03-15 14:30", "2024-03-15T14:30:05+02:00", "15.03.2024", "3/15/24", "01/02/2024",
    "01-02-03", "15-Mar-2024", "March 15, 2024 2:30 PM", "2024年3月15日", "2024-02-30", "20240315", "15 Foo 2024",
    "?",
]  # fmt: skip
TOWNS = [
    "Ashford", "ashford", "ASHFORD", "Ashford ", "aShford", "New Town", "new town", "mW", "MW", "2.50", "nowhere",
    "", "New\u00a0Town", "Ａｓｈｆｏｒｄ",
]  # fmt: skip
TIMES = [
    "9:13", "09:13:20", "4:41 pm", "12 AM", "1:02.5", "30:00:00", "-0:05:00", "2 days 01:00:00", "1h 30m", "14h30",
    "PT90M", "0", "9:60", "930", "noon", "NA", "45:30", "58.24", "1.18:15:00", "２１：３５", "13時39分",
    "2s 500ms", "4.27am",
]  # fmt: skip
TABLES = {
    "plain": ("x;y\n1;a\n9000;b\n", {}, NUMBERS),
    "decimal comma": ("x;y\n1,5;a\n9.000;b\n", {}, NUMBERS),
    "percent": ("x;y\n1%;a\n9%;b\n", {}, ["5%", "5 %", "7", "2,5%"]),
    "read as fractions": ("x;y\n1%;a\n9%;b\n", {"percent": "fraction"}, ["7%", "0.07", "57%"]),
    "bare fractions": ("x;y\n0.01;a\n0.09;b\n", {}, ["7%", "0.07"]),
    "dates": ("x;y\n2024-03-01 12:30;a\n2024-04-01;b\n", {}, DATES),
    "day first": ("x;y\n01/03/2024;a\n01/04/2024;b\n", {"dates": "dmy"}, DATES),
    "year first": ("x;y\n24/03/01;a\n24/04/01;b\n", {"dates": "ymd"}, [*DATES, "24/03/15", "24.03.15"]),
    "year last": ("x;y\n20-03-24;a\n21-04-24;b\n", {}, [*DATES, "24-03-15", "24.03.15"]),
    "times": ("x;y\n9:13;a\n16:41;b\n", {}, TIMES),
    "durations": ("x;y\n0:09:13;a\n1:16:41;b\n", {}, TIMES),
    "laps": ("x;y\n9:13.5;a\n16:41;b\n", {}, TIMES),
    "missing number": ("x;y\n1;a\n9;b\n-200;b\n", {"missing": -200}, ["-200", "-200.0", "-201", "#DIV/0!"]),
    "towns": (
        "x;y\nAshford;a\nNew Town;a\nmW;a\n2.5;a\n" + "".join(f"town {i};b\n" for i in range(120)),
        {"category": "x"},
        TOWNS,
    ),
}


@pytest.mark.parametrize("case", TABLES)
def test_a_field_is_read_as_predict_reads_it(show, write, case):
    table, options, texts = TABLES[case]
    model = treegen.build(write(table), **options)
    column = model.tree.schema.columns[0]
    page = show(model.emit("html"))
    for text in texts:
        page.get_by_label("x", exact=True).fill("-")
        page.get_by_label("x", exact=True).fill(text)
        shown = page.inner_text(".understood")
        path = write(f"x\tz\n{text}\t1\n")
        try:
            value = read_inputs(path, model.tree, [0], Parsing()).values[0][0]
        except treegen.DataError:
            assert page.inner_text("#answer") == "No answer", text
            continue
        assert page.inner_text("#answer") == model.predict(path)[0], text
        assert shown.lower().startswith(f"read as {column.show(value)}".lower()), text
        assert column.kind != "number" or shown.endswith("missing") or float(shown[8:].rstrip("%")) == value
