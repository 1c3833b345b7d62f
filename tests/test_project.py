"""The layering of the source, and the manual."""

import ast
import re
import shlex
import shutil

import pytest

import treegen
from tests.support import GOLF, PENGUINS, ROOT
from treegen.cli.commands import cli

STAGES = "_util options formats data io model grow prune optimize exact codegen view verify api sklearn cli".split()  # noqa: SIM905
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, path
            yield from (f"{node.module}.{each.name}" for each in node.names)
        elif isinstance(node, ast.Import):
            yield from (each.name for each in node.names)


def rank(name):
    """What the package itself exports belongs to the API."""
    if name == "__version__":
        return -1
    return STAGES.index("api" if name in treegen.__all__ else name)


def test_a_stage_imports_only_earlier_ones():
    source = ROOT / "treegen"
    assert {path.parent.name for path in source.glob("*/__init__.py")} <= set(STAGES)
    for path in set(source.rglob("*.py")) - set(source.glob("__*.py")):
        own = rank(path.relative_to(source).with_suffix("").parts[0])
        for package, *names in (name.split(".") for name in imports_of(path)):
            assert package != "treegen" or rank(names[0] if names else "api") <= own, (path, names)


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


def test_the_code_in_the_readme_is_what_treegen_writes(run):
    (shown,) = re.findall(r"^```c\n(.*?)^```", PAGES[0].read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    assert shown in run("build", GOLF, "--emit", "c").stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
        headings = re.findall(
            r"^#+ (.*)", (page.parent / (path or page.name)).read_text(encoding="utf-8"), re.MULTILINE
        )
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text(encoding="utf-8")


def test_the_architecture_page_names_only_files_that_exist():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    paths = re.findall(r"`(\w+/[\w/]+\.py)`", page)
    assert len(paths) > 10
    assert [path for path in paths if not ((ROOT / path).exists() or (ROOT / "treegen" / path).exists())] == []
