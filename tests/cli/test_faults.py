"""The program as a process, when its surroundings are hostile."""

import gzip
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import treegen
from tests.codegen.programs import csv_text
from tests.support import GOLF, GOLF_ZH, ROOT, mixed
from treegen._util import memory, progress, threads

pytestmark = [
    pytest.mark.skipif(os.name != "posix", reason="needs signals and a shell"),
    pytest.mark.usefixtures("folder"),
]
TREEGEN = [sys.executable, "-m", "treegen"]


def shell(line, *words, **environment):
    """`treegen` in the line is the program, and $1 the first of the words."""
    script = f'treegen() {{ "$PYTHON" -m treegen "$@"; }}; {line}'
    env = os.environ | {"PYTHON": sys.executable} | environment
    return subprocess.run(
        ["sh", "-c", script, "sh", *words], capture_output=True, encoding="utf-8", env=env, check=False
    )


def test_ctrl_c_stops_even_the_compiler(write, folder):
    command = [*TREEGEN, "build", write(csv_text(mixed(9000))), "-o", write("old", "m.c")]
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=os.environ | {"NUMBA_CACHE_DIR": "cache"}) as process:
        assert b"compiling" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (-signal.SIGINT, b"")
    assert (folder / "m.c").read_text() == "old"


def test_threads_stop_when_their_caller_does():
    def endless(number):
        while number:
            progress.report("working", 0)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), threads.ThreadPool(2) as pool:
        pool.run(endless, [0, 1])


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_kill_while_writing_leaves_the_old_file_whole(write, folder, name):
    code = (
        f"import os, signal, treegen.cli; os.fsync = lambda _: signal.raise_signal(signal.{name}); treegen.cli.main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, "build", GOLF, "-o", write("old", "m.c")], capture_output=True, check=False
    )
    assert (done.returncode, done.stderr, (folder / "m.c").read_text()) == (-getattr(signal, name), b"", "old")
    assert name == "SIGKILL" or os.listdir(folder) == ["m.c"]


def test_a_full_disk_leaves_the_old_file_whole(write, folder):
    done = shell('ulimit -f 2; treegen build "$1" -o m.c', GOLF, write("old", "m.c"))
    assert (done.returncode, done.stderr.count("\n"), (folder / "m.c").read_text()) == (1, 1, "old")
    assert os.listdir(folder) == ["m.c"]


@pytest.mark.parametrize("redirection", ["", "-o /dev/stdout", "2>&1"])
def test_a_closed_pipe_is_quiet(redirection):
    treegen.build({"x": np.arange(3000), "y": np.arange(3000) % 2}).save("m.json")
    done = shell(f"treegen compile m.json {redirection} | head -1")
    assert (done.stdout.split()[0], done.stderr) == ("y", "")


@pytest.mark.parametrize("line", ['build "$1" >&-', "build - <&-", 'build "$1" > /dev/full'])
def test_a_useless_standard_stream_is_one_line_of_error(line):
    done = shell(f"treegen {line}", GOLF)
    assert (done.returncode, done.stderr.count("\n"), done.stderr[:14]) == (1, 1, "Error: cannot ")


def test_dev_stdout_is_written_to_and_not_replaced(write):
    write("first\n", "log")
    assert shell('treegen build "$1" --emit c -o /dev/stdout >> log 2>&-', GOLF).returncode == 0
    assert Path("log").read_text() == "first\n" + treegen.build(GOLF).emit("c")


def test_names_in_an_ascii_locale():
    shutil.copy(GOLF_ZH, "天气.csv")
    line = (
        "treegen build 天气.csv --target 风速 --positive 强 -o 模型.json && treegen explain 模型.json 天气.csv --row 1"
    )
    done = shell(line, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert (done.returncode, treegen.load("模型.json").name) == (0, "天气"), done.stderr
    assert "风速 = " in done.stdout


def predicting(**environment):
    """A process that needs the routing kernels."""
    command = [*TREEGEN, "predict", "m.json", "data.csv"]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=os.environ | environment
    )


@pytest.fixture
def answers(run, write):
    run("build", write(csv_text(mixed(40_000))), "--max-depth", 9, "-o", "m.json")
    return run("predict", "m.json", "data.csv").stdout


def test_two_first_runs_at_once(answers):
    first_runs = [predicting(NUMBA_CACHE_DIR="cache") for _ in range(2)]
    results = [process.communicate() for process in first_runs]
    assert [printed for printed, _ in results] == [answers] * 2
    assert any("compiling" in said for _, said in results)
    assert predicting(NUMBA_CACHE_DIR="cache").communicate() == (answers, "")


def test_a_damaged_cache_is_made_anew(answers, folder):
    predicting(NUMBA_CACHE_DIR="cache").communicate()
    for path in (folder / "cache").rglob("*.nb?"):
        path.write_bytes(path.read_bytes()[:40])
    assert predicting(NUMBA_CACHE_DIR="cache").communicate()[0] == answers
    assert predicting(NUMBA_CACHE_DIR="cache").communicate() == (answers, "")


def test_a_read_only_install_with_no_home(answers, folder):
    """A file stands where each cache folder would go, which stops root too."""
    shutil.copytree(ROOT / "treegen", folder / "treegen", ignore=shutil.ignore_patterns("__pycache__"))
    for package in (folder / "treegen").rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    nowhere = str(folder / "m.json" / "home")
    printed, said = predicting(HOME=nowhere, XDG_CACHE_HOME=nowhere, NUMBA_CACHE_DIR="").communicate()
    assert (printed, "compiling" in said) == (answers, True)
    assert not list(folder.rglob("*.nbi"))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_table_too_large_for_memory_is_refused(run, write, monkeypatch, pack):
    monkeypatch.setattr(memory, "capacity", lambda: 0)
    monkeypatch.setattr(memory, "_SURELY_FITS", 10**6)
    message = run("build", write(pack(b"a,b,y\n" + b"1,2,3\n" * 300_000)), status=1).stderr
    assert "reading data.csv needs at least" in message


@pytest.mark.parametrize(
    "line", ["treegen compile m.json --emit c", "treegen completion zsh", '"$PYTHON" m.py < data.csv']
)
def test_unbuffered_output_that_is_cut_short_is_an_error(run, write, line):
    run("build", write("x,y\n1," + "a" * 3000 + "\n"), "--main", "-o", "m.json", "-o", "m.py")
    done = shell(f"ulimit -f 1; {line} > out", PYTHONUNBUFFERED="1", PYTHONDONTWRITEBYTECODE="1")
    assert (done.returncode, "too large" in done.stderr) == (1, True)


def test_a_kernel_is_compiled_anew_when_an_imported_constant_changes(write):
    write(
        "from constants import STEP\nfrom treegen._util import jit\n@jit.kernel\ndef add(x):\n    return x + STEP\n",
        "adder.py",
    )
    for step in (1, 20):
        write(f"STEP = {step}\n", "constants.py")
        code = "import adder; print(adder.jit.pick(adder.add, 1e9)(0))"
        assert shell('"$PYTHON" -c "$1"', code).stdout == f"{step}\n"
