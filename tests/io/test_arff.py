"""ARFF as Weka reads it, and damaged files."""

import pytest

import treegen

HEAD = "@relation r\n@attribute x numeric\n@attribute y {a,b}\n@data\n"


@pytest.mark.parametrize(
    "text",
    [
        "@RELATION 'a b'\r\n@ATTRIBUTE\tx\tREAL [0, 5] % note\r\n@ATTRIBUTE y{a, b}\r\n@DATA\r\n1 a\r\n2\tb % note\r\n",
        "@relation r\n@attribute 'x' integer\n@attribute \"y\" { a\n 'b' }\n@data\n1, 'a',\n2,b, {1}\n",
        HEAD + "{0 1}\n{0 2, 1 b}\n",
    ],
)
def test_forms_that_weka_reads(write, text):
    clean = treegen.build(write("x,y\n1,a\n2,b\n", "clean.csv"), name="m")
    assert treegen.build(write(text), name="m").emit("json") == clean.emit("json")


@pytest.mark.parametrize(
    ("pattern", "text", "shown"),
    [
        ("MM/dd/yyyy", "01/02/2024", "2024-01-02"),
        ("dd/MM/yyyy", "01/02/2024", "2024-02-01"),
        ("yyMMdd", "240102", "2024-01-02"),
        ("yyyy-MM-dd'T'HH:mm:ss.SSSZ", "2024-01-02T03:04:05.250+0100", "2024-01-02 02:04:05.250"),
        ("EEE, d MMM yyyy h:mm a", "Tue, 2 Jan 2024 3:04 PM", "2024-01-02 15:04:00"),
        ("mm:ss", "12:34", "0:12:34"),
    ],
)
def test_the_format_of_a_date_is_honoured(write, pattern, text, shown):
    table = treegen.read(write(HEAD.replace("numeric", f'date "{pattern}"') + f"'{text}',a\n?,b\n"))
    assert list(map(table.schema.columns[0].show, table.values[0])) == [shown, "missing"]


def test_quotes_and_escapes(write):
    table = treegen.read(write(HEAD.replace("numeric", "string") + "'it\\'s, 5%',a\n'?',b\n?,a\n"))
    assert (table.schema.columns[0].categories, table.values[0].tolist()) == (("?", "it's, 5%"), [1, 0, -1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "1,z\n", "line 5, column 'y': 'z' is not among"),
        (HEAD + "1,a\nx,b\n", "line 6, column 'x': 'x' is not a number"),
        (HEAD + "1,a,2\n", "line 5: 3 values"),
        (HEAD + "1,'a" + " a" * 5000 + "\n", "line 5: a quote is not closed"),
        (HEAD + "{0 1, 7 a}\n", "line 5: this is no sparse row"),
        (HEAD + "{0 1\n", "line 5: this is no sparse row"),
        (HEAD + "}\n", "line 5: this is no sparse row"),
        (HEAD + "1,a,{5}\n", "line 5: the row has a weight"),
        (HEAD.replace("{a,b}", "{" + "a, " * 5000), "line 3: the values of 'y'"),
        (HEAD.replace("numeric", "relational"), "line 2: 'x' has the type 'relational'"),
        (HEAD.replace("numeric", "date 'yyyy-ww'") + "2024-01,a\n", "'ww' in the date format"),
        (HEAD.replace("numeric", "date yyyy-MM-dd") + "2024-02-30,a\n", "line 5, column 'x'.*not a date"),
        (HEAD.replace("@data\n", ""), "no @data line"),
        ("@relation r\n@data\n1\n", "line 2: this is not valid ARFF"),
        (HEAD, "no rows"),
    ],
    ids=range(15),
)
def test_damage_is_named(write, text, message):
    with pytest.raises(treegen.DataError, match=message):
        treegen.read(write(text))
