"""Builds generated programs with real toolchains and runs them on CSV."""

import csv
import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

GCC = ["gcc", "-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror"]


def unavailable(reason):
    """A missing toolchain is a named skip for a user, and a failure in CI."""
    (pytest.fail if os.environ.get("TREEGEN_ALL_TOOLS") else pytest.skip)(reason)


def need(*programs):
    for name in programs:
        if not shutil.which(name):
            unavailable(f"{name} is not installed")


def check(*command, stdin=""):
    result = subprocess.run(command, input=stdin.encode(), capture_output=True, check=False)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()[:3000]
    return result.stdout.decode()


def program(model, language, **options):
    """The command that runs the model's `--main` program, built in the working directory."""
    source = Path("model.c" if language == "c" else "model.py")
    source.write_bytes(model.emit(language, main=True, **options).encode())
    if language == "python":
        return [sys.executable, str(source)]
    check(*GCC, "-fsanitize=address,undefined", "-fno-sanitize-recover=all", str(source), "-o", "model")
    return ["./model"]


def csv_text(columns):
    text = io.StringIO()
    rows = (
        ["" if str(cell) in ("None", "nan") else cell for cell in row] for row in zip(*columns.values(), strict=True)
    )
    csv.writer(text).writerows([list(columns), *rows])
    return text.getvalue()
