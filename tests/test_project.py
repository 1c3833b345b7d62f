"""The layering of the source, and the manual."""

import ast
import re
import shlex
import shutil

import pytest

from tests.support import PENGUINS, ROOT
from treegen.cli.commands import cli

STAGES = ["table", "tree", "induce", "prune", "search", "emit", "view", "verify", "api", "cli"]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("stage", ["", *STAGES])
def test_a_stage_imports_only_earlier_ones(stage):
    later = STAGES[STAGES.index(stage) + 1 :] if stage else STAGES
    for path in set((ROOT / "treegen" / stage).glob("[!_]*.py")) - {ROOT / "treegen" / "sklearn.py"}:  # a front end
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("treegen."):
                assert node.module.split(".")[1] not in later, path


def test_every_command_and_option_is_documented():
    manual = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    for name, command in cli.commands.items():
        assert f"treegen {name} " in manual
        for option in (option for parameter in command.params for option in parameter.opts if option[0] == "-"):
            assert re.search(rf"{option}(?![-\w])", manual), option


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manual_shows_what_the_commands_print(run, folder, page):
    """In a console block, each line under a command is in its output; `...` stands for lines left out."""
    shutil.copytree(ROOT / "datasets", folder / "datasets")
    for language, block in re.findall(
        r"^```(console|python)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    ):
        if language == "python":
            exec(block, {})  # noqa: S102
        for command, shown in re.findall(r"^\$ treegen (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
            printed = run(*shlex.split(command)).output.splitlines()
            assert [
                line for line in shown.splitlines() if line.strip() not in ("", "...") and line not in printed
            ] == []


def test_the_picture_in_the_readme_is_what_treegen_draws(run):
    drawn = run("build", PENGUINS, "--target", "species", "--max-depth", "3", "--emit", "svg").stdout_bytes
    assert drawn == (ROOT / "docs" / "penguins.svg").read_bytes()
