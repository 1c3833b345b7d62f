import logging
import os

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from treegen._util import jit
from treegen.cli.commands import cli

settings.register_profile(
    "treegen",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("TREEGEN_EXAMPLES", "100")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("treegen")


def pytest_addoption(parser):
    parser.addoption("--update-golden", action="store_true", help="write the golden files anew")
    parser.addoption("--spark", action="store_true", help="run the SQL on Spark too, which needs the extra spark")


@pytest.fixture
def interpreted(monkeypatch):
    """Run kernels as plain Python, however much work this process has done."""
    monkeypatch.setattr(jit, "PATIENCE", float("inf"))


@pytest.fixture
def compiled(monkeypatch):
    monkeypatch.setattr(jit, "PATIENCE", -1)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def write(folder):
    def write(content, name="data.csv"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write


@pytest.fixture
def run(folder):
    """Run a command in this process and check its exit status. A traceback fails the test."""

    def run(*arguments, status=0, stdin=None):
        result = CliRunner().invoke(cli, list(map(str, arguments)), input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        return result

    return run


@pytest.fixture
def notes(caplog):
    """The notes so far, as one text."""
    caplog.set_level(logging.WARNING, "treegen")
    return lambda: "\n".join(caplog.messages)
