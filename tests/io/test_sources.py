"""JSON, LIBSVM, databases, and several files as one table."""

import gzip
import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import treegen

pytestmark = pytest.mark.usefixtures("folder")
ROWS = [
    {
        "region": ("north", "south")[row // 10],
        "age": 20 + row * 7 % 20,
        "load": row / 4,
        "won": ("no", "yes")[row % 3 == 0],
    }
    for row in range(20)
]
ROWS[3]["load"] = None
FRAME = pd.DataFrame(ROWS)


def saved(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def json_lines():
    return "".join(json.dumps({key: value for key, value in row.items() if value is not None}) + "\n" for row in ROWS)


def sqlite_file(*statements):
    with closing(sqlite3.connect("t.db")) as database:
        database.execute("PRAGMA journal_mode = WAL")
        FRAME.to_sql("deals", database, index=False)
        for statement in statements:
            database.execute(statement)
    return "t.db"


def duckdb_file(*statements):
    with duckdb.connect("t.db") as database:
        database.from_df(FRAME).create("deals")
        for statement in statements:
            database.execute(statement)
    return "t.db"


def partitions():
    FRAME.to_parquet("parts", partition_cols=["region"], index=False)
    saved("parts/_SUCCESS", "")
    return "parts"


def two_files():
    reordered = FRAME[12:][["won", "load", "region", "age"]]
    return [saved("a.csv", FRAME[:12].to_csv(index=False)), saved("b.tsv", reordered.to_csv(index=False, sep="\t"))]


def a_folder():
    for number, start in ((2, 0), (10, 19)):
        saved(f"days/day{number}.csv", FRAME[start : 19 + start].to_csv(index=False))
    saved("days/day11.csv", FRAME[:0].to_csv(index=False))
    saved("days/README.txt", "What this is.")
    treegen.build(FRAME).save("days/model.json")
    return "days"


SOURCES = {
    "lines": lambda: saved("t.jsonl", json_lines()),
    "packed lines": lambda: saved("t.jsonl.gz", gzip.compress(json_lines().encode())),
    "array": lambda: saved("t.json", json.dumps(ROWS, indent=1)),
    "array with a mark": lambda: saved("t.json", json.dumps(ROWS).encode("utf-8-sig")),
    "array in UTF-16": lambda: saved("t.json", json.dumps(ROWS).encode("utf-16")),
    "sqlite": sqlite_file,
    "packed sqlite": lambda: saved("t.gz", gzip.compress(Path(sqlite_file()).read_bytes())),
    "duckdb": duckdb_file,
    "partitions": partitions,
    "two files": two_files,
    "folder": a_folder,
}


@pytest.mark.parametrize("source", SOURCES)
def test_every_command_reads_it_as_the_clean_file(run, source):
    data = SOURCES[source]()
    paths = data if isinstance(data, list) else [data]
    clean = saved("clean.csv", FRAME.to_csv(index=False))
    run("build", clean, "--name", "m", "-o", "m.json")
    before = sorted(os.listdir())
    for command, *options in (["build", "--emit", "json", "--name", "m"], ["heights", "--runs", "3"]):
        assert run(command, *paths, *options).stdout == run(command, clean, *options).stdout
    for command, *options in (
        ["predict"],
        ["evaluate"],
        ["prune"],
        ["explain", "--row", "20"],
        ["verify", "--emit", "sql"],
    ):
        assert run(command, "m.json", *paths, *options).stdout == run(command, "m.json", clean, *options).stdout
    assert json.loads(run("inspect", *paths, "--json").stdout)["rows"] == 20
    assert len(run("predict", "m.json", *paths, "-o", "-").stdout.splitlines()) == 21
    assert sorted(os.listdir()) == before
    assert len(treegen.read(data)) == 20


def test_json_keeps_keys_apart_and_guesses_no_type():
    rows = [
        {"t": 1, "T": "01-02-03x", "a/b": {"c": 0.1, "d": True}, "y": 2**63 + 1},
        {"t": 2.5, "late": 1, "T": 7, "y": 2**63},
    ]
    table = treegen.read(saved("t.json", json.dumps(rows)))
    assert [column.name for column in table.schema.columns] == ["t", "T", "a/b.c", "a/b.d", "late"]
    assert (table.values[0].tolist(), table.values[2][0]) == ([1, 2.5], 0.1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1, "y": 2}\n{"a": 1 "y": 2}\n', "line 2, column 9"),
        ('[{"a": 1, "y": 2},\n {"a": 1, "y"', "line 2"),
        ("[[1, 2], [3, 4]]", "not all objects"),
        ('[{"a": 1, "y": 2}, 5]', "not all objects"),
        ("[]", "no rows"),
        (FRAME.to_json(), 'orient="records"'),
        (treegen.build(FRAME).emit("json"), "is a saved model"),
    ],
    ids=range(7),
)
def test_json_that_is_no_table(text, message):
    with pytest.raises(treegen.DataError, match=message):
        treegen.read(saved("t.json", text))


def test_libsvm():
    text = "# note\n+1 1:0.5 3:2 # note\n-1 qid:4 2:1e-3\n\n-1\n"
    table = treegen.read(saved("t.svm", text))
    assert [column.tolist() for column in table.values] == [[0.5, 0, 0], [0, 0.001, 0], [2, 0, 0]]
    assert (table.schema.classes, table.locate(2)) == (("-1", "+1"), "line 5")
    model = treegen.build("t.svm", only="feature3")
    assert model.predict(saved("new.svm", "0 1:7\n")).tolist() == ["-1"]
    assert model.predict(saved("zeros.svm", "0\n0 1:7\n")).tolist() == ["-1", "-1"]


@pytest.mark.parametrize(
    ("line", "message"), [("1 2:x", "line 3: '1 2:x'"), ("1 2:1 2:5", "line 3: the index 2"), ("1 999999:1", "limit")]
)
def test_damaged_libsvm(line, message):
    with pytest.raises(treegen.DataError, match=message):
        treegen.read(saved("t.svm", f"1 1:1\n0 1:2\n{line}\n"))


def test_times_between_spaces_are_no_libsvm():
    assert treegen.read(saved("t.txt", "1 9:15 17:30\n0 9:20 17:35\n"), target=1).schema.columns[0].kind == "time"


@pytest.mark.parametrize("make", [sqlite_file, duckdb_file])
def test_one_of_several_tables_must_be_named(make):
    path = make('CREATE TABLE "a""b" AS SELECT * FROM deals LIMIT 5', "CREATE VIEW few AS SELECT * FROM deals LIMIT 4")
    content = Path(path).read_bytes()
    with pytest.raises(treegen.DataError, match=r"several tables.*'deals'.*--table"):
        treegen.read(path)
    with pytest.raises(treegen.DataError, match="did you mean 'deals'"):
        treegen.read(path, table="deal")
    assert [len(treegen.read(path, table=name)) for name in ("DEALS", 'a"b', "few")] == [20, 5, 4]
    assert (Path(path).read_bytes(), os.listdir()) == (content, [path])


def test_a_view_cannot_read_another_file():
    saved("other.csv", FRAME.to_csv(index=False))
    with pytest.raises(treegen.DataError, match="disabled"):
        treegen.read(duckdb_file("CREATE VIEW outside AS FROM 'other.csv'"), table="outside")


@pytest.mark.parametrize("make", [sqlite_file, duckdb_file])
def test_a_damaged_database(make):
    with pytest.raises(treegen.DataError, match="cannot read the"):
        treegen.read(saved("cut.db", Path(make()).read_bytes()[:200]))


def test_table_is_refused_for_other_files():
    with pytest.raises(treegen.OptionError, match="--table is for"):
        treegen.read(FRAME, table="deals")


def gestures(header="ax,ay\n"):
    for number, name in enumerate(("idle", "wave")):
        saved(f"gestures/{name}.csv", header + "".join(f"{number + row / 10},{row % 3}\n" for row in range(5)))
    return "gestures"


@pytest.mark.parametrize("header", ["ax,ay\n", ""])
def test_one_file_a_class(run, header):
    run("build", gestures(header), "--label-from-name", "-o", "m.json")
    model = treegen.load("m.json")
    assert (model.name, model.classes, len(model.columns)) == ("gestures", ["idle", "wave"], 2)
    assert model.evaluate("gestures/wave.csv", label_from_name=True).accuracy == 1
    assert model.predict("gestures").tolist() == ["idle"] * 5 + ["wave"] * 5
    assert treegen.build("gestures", label_from_name=True, target="move").tree.schema.target == "move"


def test_labels_from_names_need_names_and_no_other_target(run):
    assert "names of files" in run("build", "-", "--label-from-name", stdin="a,b\n1,2\n", status=2).stderr
    assert "give only one" in run("build", gestures(), "--label-from-name", "--target", "ay", status=2).stderr


def test_files_whose_columns_differ_are_named():
    saved("gestures/punch.csv", "ax,az\n1,2\n")
    with pytest.raises(
        treegen.DataError, match=r"punch.csv has other columns than .*idle.csv: it lacks 'ay' and has 'az'"
    ):
        treegen.read(gestures(), label_from_name=True)


def test_a_fault_names_its_file_and_line():
    saved("gestures/punch.csv", "ax,ay\n1,2\noops,2\n")
    with pytest.raises(treegen.DataError, match=r"line 3 of .*punch.csv, column 'ax'"):
        treegen.read(gestures(), label_from_name=True)


def test_a_column_is_typed_over_all_files():
    paths = [saved("a.csv", "code,y\n01,a\n1,b\n"), saved("b.csv", "code,y\nx,a\nz,b\n")]
    assert treegen.read(paths).schema.columns[0].categories == ("01", "1", "x", "z")


def test_partition_values_are_decoded():
    for value in ("New%20York", "__HIVE_DEFAULT_PARTITION__"):
        saved(f"t/town={value}/part.csv", "x,y\n1,a\n2,b\n")
    table = treegen.read("t")
    assert (table.schema.columns[0].categories, table.values[0].tolist()) == (("New York",), [0, 0, -1, -1])


def test_no_output_replaces_a_file_of_the_folder(run):
    result = run("build", gestures(), "--label-from-name", "--emit", "text", "-o", "gestures/idle.csv", status=1)
    assert "it is the input" in result.stderr


def test_a_file_twice_and_an_empty_folder(run):
    assert "twice" in run("build", gestures(), "gestures/idle.csv", status=2).stderr
    os.mkdir("empty")
    assert "no file of data" in run("build", "empty", status=1).stderr


def test_libsvm_whose_values_look_like_minutes():
    assert treegen.read(saved("t.svm", "+1 1:10 2:20\n-1 1:11 2:30\n+1 1:12 2:45\n")).schema.target == "label"


def test_libsvm_files_need_not_reach_the_same_index():
    table = treegen.read([saved("a.svm", "1 1:1 3:2\n"), saved("b.svm", "0 1:1 10:2\n")])
    assert (table.values[2].tolist(), table.values[9].tolist()) == ([2, 0], [0, 2])


def test_a_database_that_is_cut_off_within_its_last_page():
    with pytest.raises(treegen.DataError, match="cut off"):
        treegen.read(saved("cut.db", Path(sqlite_file()).read_bytes()[:-300]))


def test_a_doubtful_number_in_a_later_file():
    with pytest.raises(treegen.DataError, match=r"line 2 of b.csv.*--decimal"):
        treegen.read([saved("a.csv", "x,y\n900,a\n850,b\n"), saved("b.csv", "x;y\n1.200;a\n1.350;b\n")])


def test_partitions_that_are_named_one_by_one_keep_their_column():
    partitions()
    assert treegen.read(["parts/region=north", "parts/region=south"]).schema.columns[0].name == "region"


def test_parts_of_which_one_has_an_index():
    FRAME.to_parquet("a.parquet")
    FRAME[FRAME.won == "no"].to_parquet("b.parquet")
    assert treegen.build(["a.parquet", "b.parquet"]).columns == ["region", "age", "load"]
