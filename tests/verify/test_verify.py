import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

import treegen
from tests.codegen.programs import GCC, check
from tests.support import GOLF, IRIS, PENGUINS
from treegen.codegen.language import Request
from treegen.verify.compare import verify
from treegen.verify.programs import command_line


@pytest.mark.parametrize("language", ["c", "python", "sql"])
@pytest.mark.parametrize("fault", [" <= 1.75", " >= 1.75", " > 1.7500000000000002"])
def test_a_flipped_or_shifted_comparison_is_caught(language, fault):
    request = Request(treegen.build(IRIS).tree, "iris")
    assert verify(language, request, None)
    verdict = verify(language, request, None, lambda source: source.replace(" > 1.75", fault))
    assert not verdict
    assert "petal_" in verdict.first_disagreement


def test_the_command(run, monkeypatch, write):
    run("build", GOLF, "-o", "m.json")
    assert "covering 7 of 7 leaves" in run("verify", "m.json", GOLF, "--emit", "c").stdout
    script = write(
        '#!/bin/sh\nsed -i "s/return GOLF_CLASS_NO/return GOLF_CLASS_YES/" model.c\nexec gcc "$@"\n', "cc.sh"
    )
    Path(script).chmod(0o755)
    monkeypatch.setenv("CC", "./cc.sh -O1")
    report = run("verify", "m.json", GOLF, "--emit", "c", status=1).stdout
    assert all(fact in report for fact in ("disagrees", "data row 1:", "'sunny'", "gives 'no', and the code 'yes'"))
    monkeypatch.setenv("CC", "no-such-compiler")
    assert (
        "cannot find no-such-compiler; install it, or set CC" in run("verify", "m.json", "--emit", "c", status=1).stderr
    )


def test_a_leaf_that_nothing_reaches_is_not_counted(write):
    document = json.loads(treegen.build({"x": [1, 2, 3, 4], "y": list("abcc")}).emit("json"))
    document["nodes"][1] |= {"threshold": 9, "missing": 2}
    verdict = treegen.load(write(json.dumps(document))).verify("python")
    assert (bool(verdict), verdict.leaves_covered, verdict.leaves) == (True, 2, 3)


def test_a_select_scores_a_table_of_text_and_adds_only_its_answer():
    model = treegen.build(PENGUINS)
    header, *rows = (line.split(",") for line in PENGUINS.read_text().splitlines())
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE 'my birds' ({', '.join(f'{name} TEXT' for name in header)})")
        database.executemany(f"INSERT INTO 'my birds' VALUES ({', '.join('?' * len(header))})", rows)
        scored = database.execute(model.emit("sql", sql_table="main.my birds")).fetchall()
    assert scored == [(*row, label) for row, label in zip(rows, model.predict(PENGUINS), strict=True)]


def test_sql_refuses_names_that_its_engine_would_confuse():
    model = treegen.build({"a": [0, 0, 1], "A": [0, 1, 0], "y": list("pqr")})
    with pytest.raises(treegen.OutputError, match="cannot tell 'a' from 'A'"):
        model.emit("sql")
    assert '"A"' in model.emit("sql", dialect="postgres")


def test_c_sends_values_outside_an_enum_with_the_missing_ones(run, write):
    run("build", GOLF, "--multiway", "-o", "golf.h")
    write(
        '#include "golf.h"\nstatic golf_class ask(int v) { golf_input in = {0}; in.outlook = (golf_outlook)v;\n'
        "in.wind = (golf_wind)v; in.humidity = (golf_humidity)v; return golf_predict(&in); }\n"
        "int main(void) { return ask(-1) != ask(0) || ask(32767) != ask(0); }",
        "use.c",
    )
    check(*GCC, "-fsanitize=undefined", "-fno-sanitize-recover=all", "use.c", "-o", "use")
    check("./use")


def test_a_select_knows_categories_that_an_import_has_typed(write):
    path = write("on,code,y\nYes,1,a\nNo,1,b\nNo,2,c\nNo,,d\nNo,2,c\nNo,3,e\n")
    model = treegen.build(path, category="code")
    with duckdb.connect() as database:
        database.execute(f"CREATE TABLE t AS FROM read_csv('{path}', types = {{'on': 'BOOLEAN', 'code': 'DOUBLE'}})")
        scored = database.execute(model.emit("sql", dialect="duckdb", sql_table="t")).fetchall()
    assert [row[-1] for row in scored] == list("abcdce")


def test_every_program_is_run_by_its_full_path(monkeypatch):
    programs, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda words, **more: programs.append(words[0]) or run(words, **more))
    assert treegen.build(GOLF).verify("c")
    assert [Path(program).is_absolute() for program in programs] == [True, True]
    assert programs[1].endswith(".exe")


@pytest.mark.parametrize(
    ("platform", "flags", "words"),
    [
        ("win32", r'-IC:\O\'Neil -I"C:\Program Files\x"', [r"-IC:\O\'Neil", r"-IC:\Program Files\x"]),
        ("linux", r"-Ia\ b '-DX=#1'", ["-Ia b", "-DX=#1"]),
    ],
)
def test_variables_are_split_by_the_rules_of_the_system(monkeypatch, platform, flags, words):
    monkeypatch.setenv("CFLAGS", flags)
    monkeypatch.setattr(sys, "platform", platform)
    assert command_line("cc $CFLAGS", {}) == ["cc", *words]


def test_the_path_of_a_compiler_needs_no_quotes(monkeypatch, folder):
    (folder / "my cc").symlink_to(shutil.which("gcc"))
    monkeypatch.setenv("CC", str(folder / "my cc"))
    assert treegen.build(GOLF).verify("c")
