"""The calling examples of the manual, each of which must print `yes`."""

import re
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.codegen.programs import GCC, check, need
from tests.support import GOLF, ROOT

PAGE = (ROOT / "docs" / "languages.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE))
#: For each kind of code block: the generated files, the example's own file, and the commands.
BUILDS = {
    "c": (["golf.c", "golf.h"], "use.c", [[*GCC, "use.c", "golf.c", "-o", "use"], ["./use"]]),
    "py": (["golf.py"], "use.py", [[sys.executable, "use.py"]]),
    "javascript": (["golf.mjs"], "use.mjs", [["node", "use.mjs"]]),
    "csharp": (["Golf.cs"], "Use.cs", [["mcs", "-langversion:6", "Use.cs", "Golf.cs"], ["mono", "Use.exe"]]),
    "java": (["Golf.java"], "Use.java", [["javac", "--release", "8", "Use.java", "Golf.java"], ["java", "Use"]]),
    "go": (["golf/golf.go"], "use.go", [["go", "mod", "init", "example"], ["go", "vet", "./..."], ["go", "run", "."]]),
    "rust": (["golf.rs"], "use.rs", [["rustc", "-D", "warnings", "use.rs"], ["./use"]]),
}


@pytest.mark.parametrize("language", sorted(EXAMPLES.keys() - {"console", "sql"}))
def test_example(run, write, language):
    generated, own, commands = BUILDS[language]
    need(commands[0][0])
    Path("golf").mkdir()
    run("build", GOLF, *(word for path in generated for word in ("-o", path)))
    write(EXAMPLES[language], own)
    assert [check(*command) for command in commands][-1] == "yes\n"


def test_sql_example(run):
    query = run("build", GOLF, "--emit", "sql", "--sql-table", "days").stdout
    setup, select = EXAMPLES["sql"].split("SELECT")
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(setup)
        assert database.execute("SELECT" + re.sub(r"/\*.*\*/", lambda _: query, select)).fetchall() == [("yes",)]
