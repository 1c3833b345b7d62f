import os
import shutil
import subprocess
import tempfile
from glob import glob

import pytest

import treegen
from tests.codegen.programs import unavailable
from treegen.codegen.sql.dialects import DIALECTS
from treegen.formats import languages

WARNINGS = "-Wall -Wextra -Wpedantic -Wconversion -Werror"
#: The format and options of each target. Upper-case keys are environment variables.
TARGETS = {
    "gcc": (
        "c",
        {"CC": "gcc", "CFLAGS": f"-std=c99 {WARNINGS} -fsanitize=address,undefined -fno-sanitize-recover=all"},
    ),
    "clang": ("c", {"CC": "clang", "CFLAGS": f"-std=c99 {WARNINGS}"}),
    "c++": ("c", {"CC": "g++", "CFLAGS": f"-x c++ {WARNINGS}"}),
    "header": ("h", {"CC": "gcc", "CFLAGS": f"-std=c99 {WARNINGS}"}),
    "python": ("python", {"PYTHONWARNINGS": "error"}),
    "csharp": ("csharp", {"CSCFLAGS": "-warn:4 -warnaserror"}),
    "java": ("java", {"JAVACFLAGS": "-Xlint:all -Werror -encoding ascii -J-XX:TieredStopAtLevel=1 -J-Xshare:auto"}),
    "javascript": ("javascript", {}),
    "go": ("go", {}),
    "rust": ("rust", {"RUSTFLAGS": "-D warnings"}),
} | {
    dialect + " table" * bool(table): ("sql", {"dialect": dialect, "sql_table": table})
    for dialect in ("sqlite", "duckdb", "postgres", "spark")
    for table in (None, "rows")
}
TARGETS |= {name: (name, {}) for name in languages() if name not in {format for format, _ in TARGETS.values()}}


def pytest_generate_tests(metafunc):
    names = [name for name in TARGETS if "spark" not in name or metafunc.config.getoption("--spark")]
    if "verify" in metafunc.fixturenames:
        metafunc.parametrize("target", names)
    if "dialect" in metafunc.fixturenames:
        metafunc.parametrize("dialect", [name for name in names if name in DIALECTS])


@pytest.fixture(scope="session")
def postgres():
    """A server of our own that listens only on a socket in a private folder."""
    initdb = shutil.which("initdb") or max(glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
    if not initdb:
        unavailable("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory() as folder:
        owner = {"user": "nobody"} if os.geteuid() == 0 else {}  # it refuses to run as root
        if owner:
            shutil.chown(folder, **owner)

        def run(name, *arguments):
            program = os.path.join(os.path.dirname(initdb), name)
            subprocess.run([program, "-D", "data", *arguments], check=True, capture_output=True, cwd=folder, **owner)

        run("initdb", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "-w", "-l", "log", "-o", f"-c listen_addresses= -k {folder}", "start")
        yield {"PGHOST": folder, "PGUSER": "test", "PGDATABASE": "postgres", "PGPORT": "5432"}
        run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture
def verify(target, request, monkeypatch):
    """`Model.verify` for one target, with warnings as errors."""
    format, settings = TARGETS[target]
    if "postgres" in target:
        settings = settings | request.getfixturevalue("postgres")
    for name in filter(str.isupper, settings):
        monkeypatch.setenv(name, settings[name])

    def verify(model, data=None, **options):
        try:
            return model.verify(
                format, data, **options, **{key: settings[key] for key in filter(str.islower, settings)}
            )
        except treegen.ToolchainError as error:
            unavailable(str(error))

    return verify
