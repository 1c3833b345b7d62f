"""Rows that are not examples, logs as they are captured, and files that only look like either."""

import pytest

import treegen

HEADER = "age,town,won\n"
ROWS = [(20 + row, ("north", "south", "east")[row % 3], ("no", "yes")[row % 5 > 2]) for row in range(24)]
BODY = "".join(f"{age},{town},{won}\n" for age, town, won in ROWS)


def model_of(path, **options):
    return treegen.build(path, name="m", **options).emit("json")


@pytest.mark.parametrize(
    "text",
    [
        HEADER
        + 'Your age?,Where?,Did you win?\n"{""ImportId"":""1""}","{""ImportId"":""2""}","{""ImportId"":""3""}"\n'
        + BODY,
        HEADER + "years,,\n" + BODY,
        HEADER + "Open-Ended Response,north,Response\n" + BODY,
        "TOA5,1234,CR1000\n" + HEADER + "years,,\nAvg,Smp,Smp\n" + BODY,
        HEADER + BODY + "Source: our office, 2024,\n",
        HEADER + BODY + "Done.\n",
        HEADER + "[a],[-],[-]\n" + BODY,
        "Survey of May\n\n" + HEADER + "Open-Ended Response,Response,Response\n" + BODY,
        HEADER + BODY + ",,\nSource: our office,figures are provisional,see page 2\n",
        HEADER + BODY + "\nNotes\n* estimated\nPrinted on 2 May by the office\n",
        HEADER + BODY + "(24 rows)\n",
        HEADER + BODY + "Source: our office,,\n\n",
        HEADER + BODY + "\nExported:,2024-05-01\n",
        "".join(f"10:15:{row:02}.120 -> {line}\r\n" for row, line in enumerate((HEADER + BODY).splitlines())),
        HEADER + "".join(f"[2024-05-01 10:15:00.120] {line}\n" for line in BODY.splitlines()),
        HEADER + "".join(f"{list(row)}\n" for row in ROWS),
        "('age', 'town', 'won')\n" + "".join(f"(np.int64({age}), {town!r}, {won!r})\n" for age, town, won in ROWS),
    ],
    ids=range(17),
)
def test_the_same_model_as_from_the_clean_file(write, notes, text):
    clean = treegen.build(write(HEADER + BODY, "clean.csv"), name="m")
    assert notes() == ""
    assert model_of(write(text)) == clean.emit("json")
    assert notes() != ""
    assert clean.predict(write(text)).tolist() == [won for _, _, won in ROWS]


def test_questions_under_the_names_of_columns_of_text(write):
    body = "".join(f"{town},{won}\n" for _, town, won in ROWS)
    assert len(treegen.read(write("Q1,Q2\nWhere?,Did you win?\n" + body))) == 24
    assert len(treegen.read(write("Q1,Q2\nwest,maybe\n" + body))) == 25


@pytest.mark.parametrize("row", ["<18,west,maybe", "4O,west,maybe", "old,north,no", "unknown,west,", "old,west,no"])
def test_a_first_example_with_a_slip_is_no_row_of_units(write, row):
    with pytest.raises(treegen.DataError, match=r"line 2.*not a number"):
        treegen.read(write(HEADER + row + "\n" + BODY))


@pytest.mark.parametrize("end", ["\n50,north,no\n", ",,\n50,west,maybe\n", '50,"far: a\n\nNote: b",no\n'])
def test_an_example_after_a_gap_is_no_note(write, end):
    assert len(treegen.read(write(HEADER + BODY + end))) == 25


@pytest.mark.parametrize("end", ["50\n", "50,nor\n", "\n50,nor\n"])
def test_a_last_line_that_was_cut_off_is_no_note(write, end):
    with pytest.raises(treegen.DataError, match="but the header has 3"):
        treegen.read(write(HEADER + BODY + end))


def test_notes_under_a_large_file(write, monkeypatch):
    monkeypatch.setattr("treegen.io.file._LARGE_BYTES", 500)
    monkeypatch.setattr("treegen.io.file._TOP_BYTES", 300)
    assert len(treegen.read(write(HEADER + "years,,\n" + BODY * 50 + ",,\nSource: our office,,\n"))) == 1200


def test_skip_0_keeps_every_line(write):
    for text in (HEADER + "years,,\n" + BODY, HEADER + BODY + "Source: our office,,\n"):
        with pytest.raises(treegen.DataError, match="not a number"):
            treegen.read(write(text), skip=0)


GROUPS = "branch,units,profit\neast,1,2.5\neast,2,5\n{},3,7.5\nwest,4,1\nwest,6,2\n{},10,3\n"


@pytest.mark.parametrize(
    "text",
    [
        GROUPS.format("Subtotal", "Subtotal"),
        GROUPS.format("east Total", "west Total") + "Grand Total,13,10.5\n",
        GROUPS.format("Zwischensumme", "Zwischensumme") + "Summe,13,10.5\n",
    ],
)
def test_subtotals_are_left_out(write, notes, text):
    table = treegen.read(write(text))
    assert table.labels.tolist() == [2.5, 5, 1, 2]
    assert table.locate(2) == "line 5"
    assert "first on line 4, for totals" in notes()


def test_a_category_named_total_stays(write):
    assert (
        len(treegen.read(write(GROUPS.replace(",3,7.5", ",5,7").replace(",10,3", ",9,4.5").format("Total", "Total"))))
        == 6
    )


def test_a_subtotal_that_does_not_add_up_is_named(write):
    with pytest.raises(treegen.DataError, match=r"line 10, column 'branch'.*--skip 0"):
        treegen.read(write(GROUPS.format("Subtotal", "Subtotal") + "south,1,1\nsouth,1,1\nSubtotal,5,9\n"))


def test_a_header_may_hold_a_name_that_is_also_a_label(write, notes):
    body = "red,y\nblue,n\n" * 6
    assert treegen.read(write("color,y\n" + body)).schema.columns[0].name == "color"
    assert "--no-header" in notes()
    assert len(treegen.read(write(body))) == 12
    assert len(treegen.read(write("green,yes\n" + body.replace(",y", ",yes")))) == 13


def test_runs_of_spaces_and_then_a_tab(write):
    text = "".join(f'{age}.0   {age % 3}   {2000 + age}.\t"{town} wagon"\n' for age, town, _ in ROWS)
    table = treegen.read(write(text))
    assert (len(table.values), table.schema.classes[0]) == (3, "east wagon")


@pytest.mark.parametrize(
    "line",
    ["1 234\tNew York\t{}", "10:15:00 -> 10:20:00,a,{}", "[0;10),(1;2],{}", "(1),(2),{}", "2024-05-01 10:00\t1\t{}"],
)
def test_lines_that_only_look_like_captures(write, line):
    text = "".join(line.format(won) + "\n" for _, _, won in ROWS)
    table = treegen.read(write(text), header=False)
    assert (len(table.values), table.read_report.notes) == (2, ())


def test_strings_in_a_printed_list_keep_their_commas_and_quotes(write):
    rows = [[1.5, "a, b", "x"], [None, "it's", "y"], [2, 'say "hi"', "x"]] * 2
    table = treegen.read(write("".join(f"{row}\n" for row in rows)))
    assert table.schema.columns[1].categories == ("a, b", "it's", 'say "hi"')


def test_a_file_of_only_separators(write):
    with pytest.raises(treegen.DataError):
        treegen.read(write(", ,\n, ,\n"))


@pytest.mark.parametrize(
    "rows",
    ["west,,\n{0}", "{0}Large town by the sea,,\n", "{0}*special,,\n", "{0}#2,,\n", "{0},,\nnorth,,\n"],
)
def test_every_new_row_gets_an_answer(write, rows):
    model = treegen.build(write("town,a,b,y\nnorth,1,1,p\neast,1,1,q\neast,2,1,r\neast,2,2,s\n"))
    text = "town,a,b\n" + rows.format("east,10,1\neast,40,2\nsouth,5,40\n")
    assert len(model.predict(write(text, "new.csv"))) == text.count("\n") - 1


def test_a_new_row_with_a_known_category_is_no_row_of_units(write):
    model = treegen.build(write("town,a,b,y\nnorth,1,1,p\neast,1,1,q\neast,2,1,r\neast,2,2,s\n"))
    with pytest.raises(treegen.DataError, match=r"line 2.*not a number"):
        model.predict(write("town,a,b\nnorth,low,low\neast,10,1\neast,40,2\neast,5,40\n", "new.csv"))


def test_a_capture_that_began_within_a_line_is_no_header(write):
    with pytest.raises(treegen.DataError, match="line 1: 2 fields"):
        treegen.read(write("3,idle\n1.5,2.5,idle\n7.5,8.5,walk\n1.25,2.0,idle\n7.0,8.0,walk\n"))


def test_a_survey_with_few_responses(write):
    head = 'Q1,Q2\nYour age?,Again?\n"{""ImportId"":""1""}","{""ImportId"":""2""}"\n'
    assert treegen.read(write(head + "20,no\n31,yes\n42,no\n53,yes\n64,no\n")).schema.classes == ("no", "yes")


def test_a_label_after_a_printed_list(write):
    table = treegen.read(write("[1.2, 3.4, 5.6],yes\n[2.2, 3.0, 1.6] no\n" * 2))
    assert ([column[0] for column in table.values], table.schema.classes) == ([1.2, 3.4, 5.6], ("no", "yes"))


def test_subtotals_over_their_groups_and_a_count(write):
    text = "branch,units,profit\neast Total,3,7.5\neast,1,2.5\neast,2,5\nwest Total,10,3\nwest,4,1\nwest,6,2\n"
    assert treegen.read(write(text)).labels.tolist() == [2.5, 5, 1, 2]
    assert len(treegen.read(write("branch,units,profit\neast,1,2.5\neast,5,5\nwest,4,1\n\nCount,3,3\n"))) == 3
