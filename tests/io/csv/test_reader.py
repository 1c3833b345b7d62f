"""The forms that a text file may take, and the traps of the libraries that read it."""

import csv
import gzip

import pytest

import treegen
from tests.support import GOLF, GOLF_ZH, PENGUINS
from treegen.io.raw_table import Hints
from treegen.io.source import open_source
from treegen.options import Parsing


def each_line(change, header=None):
    def apply(text):
        head, *rows = text.splitlines()
        return "".join(line + "\n" for line in [(header or change)(head), *map(change, rows)])

    return apply


def quoted(line, joint=","):
    return joint.join(f'"{cell}"' for cell in line.split(","))


def commas(text):
    return "," * text.split("\n")[0].count(",")


FORMS = {
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "quoted decimal commas": lambda text: each_line(quoted)(text).replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "spaces": each_line(lambda line: " " + quoted(line, "   ") + " "),
    "sep line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 5).replace("\r\n", "\r", 2),
    "header crlf": lambda text: text.replace("\n", "\r\n", 1),
    "no final newline": str.rstrip,
    "bom": lambda text: "\ufeff" + text,
    "bom and quotes": lambda text: "\ufeff" + each_line(quoted)(text),
    "utf-16": lambda text: text.encode("utf-16"),
    "gbk": lambda text: text.encode("gbk"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "title": lambda text: "Results, May\n\n" + text,
    "padded titles": lambda text: (
        f"Results{commas(text)}\nExported,2024-05-01{commas(text)[1:]}\n{commas(text)}\n{text}"
    ),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n", 4) + " \n\n",
    "empty rows": lambda text: text.replace("\n", f"\n{commas(text)}\n", 3) + f"{commas(text)}\n" * 3,
    "empty last column": each_line(lambda line: line + ","),
    "long header": each_line(str, lambda line: line + ","),
    "long rows": each_line(lambda line: line + ",", str),
    "row names": lambda text: "".join(f"r{i}," * (i > 0) + line for i, line in enumerate(text.splitlines(True))),
    "index": lambda text: "".join(f"{i or ''},{line}" for i, line in enumerate(text.splitlines(True))),
    "padding": each_line(lambda line: " " + line.replace(",", " , ") + " "),
    "padded quotes": each_line(lambda line: quoted(line, " ,  ")),
}


@pytest.fixture(params=["held", "streamed"])
def any_size(request, monkeypatch):
    """Read a file as a small one, and as a large one of which only the top is held."""
    if request.param == "streamed":
        monkeypatch.setattr("treegen.io.file._LARGE_BYTES", 1000)
        monkeypatch.setattr("treegen.io.file._TOP_BYTES", 500)
        monkeypatch.setattr("treegen.io.csv.plan._LONG_COLUMN_BYTES", 0)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"1,a,b", "3 fields"),
        (b"x,a", "not a number"),
        (b"1_2,a", "not a number"),
        (b"1,\0", "zero byte"),
        (b'1,"a', "quote"),
    ],
)
def test_a_fault_far_down_is_found(write, any_size, line, message):
    rows = b"".join(b"%d,a\n" % number for number in range(400))
    with pytest.raises(treegen.DataError, match=f"line 402.*{message}"):
        treegen.read(write(b"size,y\n" + rows + line + b"\n" + rows))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_first_accent_far_down(write, any_size, encoding):
    assert (
        treegen.read(write(("x,y\n" + "1,tea\n" * 400 + "2,café crème\n").encode(encoding))).schema.classes[0]
        == "café crème"
    )


@pytest.mark.parametrize("path", [GOLF, GOLF_ZH, PENGUINS], ids=lambda path: path.stem)
@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_model_of_the_clean_file(write, path, form, any_size):
    clean = treegen.build(path, name="m")
    changed = write(FORMS[form](path.read_text(encoding="utf-8")))
    assert treegen.build(changed, name="m").emit("json") == clean.emit("json")
    assert clean.evaluate(changed) == clean.evaluate(path)


def cells(path, **parsing):
    raw = open_source(path, Parsing(**parsing), Hints((), lambda names, sample: range(len(names))))
    return [
        raw.names,
        *([column.values[column.codes[row]] for column in raw.cells] for row in range(len(raw))),
    ]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_quoting(write, end):
    text = f'a,b{end}1,"x, ""y"""{end}2,"two{end}{end}lines"{end}3,""{end}4,5" pipe{end}'
    assert cells(write(text)) == [
        ["a", "b"],
        ["1", 'x, "y"'],
        ["2", f"two{end}{end}lines"],
        ["3", ""],
        ["4", '5" pipe'],
    ]


@pytest.mark.parametrize("labels", [("no", "yes"), ("FALSE", "TRUE"), ("0.0", "1.0"), ("3", "42"), ("001", "01")])
def test_labels_stay_as_typed(write, labels):
    path = write(f"x,y\n1,{labels[0]}\n2,{labels[1]}\n")
    assert tuple(treegen.build(path, task="classify").predict(path)) == labels


def test_a_fraction_after_many_integers(write):
    assert treegen.read(write("x,y\n" + "1,a\n" * 60_000 + "2.7,b\n")).values[0][-1] == 2.7


def test_a_row_that_starts_with_a_hash_is_no_comment(write):
    assert len(treegen.read(write("x,y\n1,a\n#N/A,b\n2,a\n#N/A,b\n"))) == 4
    assert len(treegen.read(write("#N/A,2,a\n1,3,b\n#N/A,4,b\n2,5,a\n"))) == 4


def test_apostrophes_are_no_quotes(write):
    assert cells(write("a,b\n'tis,dogs'\n'x','y'\n"))[1:] == [["'tis", "dogs'"], ["'x'", "'y'"]]


@pytest.mark.parametrize("name", ["a[1].csv", "a*.csv", "a?.csv", "it's.csv", "~a.csv", "a.csv.gz", "c0=5/a.csv"])
def test_a_path_is_only_a_path(write, folder, name):
    (folder / "c0=5").mkdir()
    write("x,y\n7,wrong\n", "a1.csv")
    assert cells(write("x,y\n1,right\n", name)) == [["x", "y"], ["1", "right"]]


def test_a_url_is_not_fetched(folder):
    with pytest.raises(treegen.DataError, match="download it first"):
        treegen.read("http://localhost/data.csv")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(write, notes, encoding):
    table = treegen.read(write(("x,y\n" + "1,tea\n" * 50_000 + "2,café\n").encode(encoding)))
    assert table.schema.classes == ("café", "tea")
    assert ("guessed the encoding cp1252" in notes()) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("1,2,a\n3,4,b\n5,6,a\n", ["column1", "column2", "column3"], 3),
        ("".join(GOLF.read_text().splitlines(True)[1:]), [f"column{i}" for i in range(1, 6)], 14),
        ("a,b,y\nu,v,p\nw,x,q\n", ["a", "b", "y"], 2),
        ("x,x,x_2,,y\n1,2,3,4,a\n", ["x", "x_3", "x_2", "column4", "y"], 1),
        ("2019,2020,y\n" + "5,7,a\n6,1,b\n" * 3, ["2019", "2020", "y"], 6),
        ("x,y\n,a\n1,b\n", ["x", "y"], 2),
        ("5,,\n1,2,a\n3,4,b\n", ["column1", "column2", "column3"], 3),
        ("city,y\nNew York,a b\nSan Jose,c d\n", ["city", "y"], 2),
        ("5.1,n.a.,1.4,0\n" + "1,2,3,1\n" * 9, ["column1", "column2", "column3", "column4"], 10),
        ("Red,Yes\n" + "red,yes\nred,no\nblue,yes\n" * 3, ["column1", "column2"], 10),
        ("Report:,Sales,\nOwner:,Bob,\n,,\nc,s,y\n" + "r,s1,p\nb,s2,q\n" * 4, ["c", "s", "y"], 8),
        ("Exported,2024-03-01,Bob\n\nc,s,y\n" + "r,s1,p\nb,s2,q\n" * 4, ["c", "s", "y"], 8),
        ("Sales, March 2024\n\nx,y\n1,p\n2,q\n", ["x", "y"], 2),
        ("Survey,,Result\nx,z,y\n1,2,p\n3,4,q\n", ["x", "z", "y"], 2),
        ("c,y\n\na,p\n" + "b,q\n" * 4, ["c", "y"], 5),
        ("land,2021,2020,y\n" + "a,5,7,p\nb,6,1,q\n" * 3, ["land", "2021", "2020", "y"], 6),
        ("id,2024-01-01,2024-02-01\n1,5,7\n2,6,1\n", ["id", "2024-01-01", "2024-02-01"], 2),
        ("tags,y\na;b,p\nc;d,q\ne;f,p\n", ["tags", "y"], 3),
    ],
)
def test_headers(write, text, names, rows):
    found = cells(write(text))
    assert (found[0], len(found) - 1) == (names, rows)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a\n1\n2\n", "one column"),
        ("a,b,y\n1,2,p\n3,q\n5,6,p\n", "line 3: 2 fields, but the header has 3"),
        ("a,b,y\n3,q\n1,2,p\n5,6,p\n", "line 2: 2 fields, but the header has 3"),
        ("a,b,y\nu,q\nu,v,p\nw,x,q\nu,v,p\n", "line 2: 2 fields, but the header has 3"),
        ("a,b,y\n1,2,p\n3,4,q,r\n5,6,p\n", "line 3: 4 fields, but the header has 3"),
        ('a,y\n"two\nlines",p\n\nx,q,r\nz,p\n', "line 5: 3 fields"),
        ("a,b,y\n" + "1,2,p\n" * 30_000 + "3\n", "line 30002: 1 field"),
        ("1,2\n1,2,p\n3,4,q\n5,6,p\n", "line 1: 2 fields, but the other rows have 3"),
        ('a,y\n1,p\n2,"q\n3,p\n4,q\n', "line 3: a quote is not closed"),
        ('a,y\n1,p\n2,"q\n3,"p"\n', "line 3: a quote is not closed"),
        ("a,y,\n" + "1,p,\n" * 400 + "2,q,r\n", "line 402: a value lies beyond"),
        ("a,y\nu,p\nv,q\na,y\nu,p\n", "line 4: the header stands here again"),
        ("\ufeffa,y\nu,p\nv,q\n\ufeffa, y\nu,p\n", "line 4: the header stands here again"),
        ("a,y\n" + "1.5,p\n" * 30_000 + "oops,q\n", "line 30002, column 'a': 'oops' is not a number"),
        ("a,y\n" + "1.5,p\n" * 3000 + "1_000,q\n", "line 3002, column 'a': '1_000' is not a number"),
        ("a,y\n1,p\n" + "x" * 9_000_000 + ",q\n", "line 3: a row is longer than the limit"),
        ('a,y\n1,p\n2,"q\n' + ("x" * 9_000 + ",q\n") * 1_000, "line 3: a row is longer than the limit"),
        (",".join(["x"] * 100_001), "100,001 columns, and the limit is 100,000"),
        (b"\x1f\x8bnot gzip", "damaged gzip"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_faults_say_where_and_what(write, text, message):
    with pytest.raises(treegen.DataError, match=f"^data.csv.*{message}"):
        treegen.read(write(text))


@pytest.mark.parametrize(("last", "rows"), [("Total,6,4.5", 3), ("TOTAL:,,4.5\nAverage,2,1.5", 3), ("Total,,1.5", 4)])
def test_a_row_of_totals_is_no_example(write, notes, last, rows):
    assert len(treegen.read(write(f"part,n,y\na,1,0.5\nb,2,1.5\nc,3,2.5\n{last}\n"))) == rows
    assert ("for totals" in notes()) == (rows == 3)


def test_options_settle_the_dialect(write):
    path = write("made today\na:1\nb:2\n".encode("cp1251"))
    assert cells(path, delimiter=":", header=False, skip=1, encoding="cp1251")[1:] == [["a", "1"], ["b", "2"]]


def test_the_csv_limit_of_the_host_program_neither_applies_nor_changes(write):
    usual = csv.field_size_limit(50)
    try:
        table = treegen.read(write("x,y\n" + "a" * 200_000 + ",1\nb,0\n"))
        assert (len(table.schema.columns[0].categories[0]), csv.field_size_limit()) == (200_000, 50)
    finally:
        csv.field_size_limit(usual)
