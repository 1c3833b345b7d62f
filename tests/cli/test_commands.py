import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.shell_completion import BashComplete

from tests.support import GOLF, GOLF_ZH, PENGUINS
from treegen.cli.commands import cli
from treegen.formats import FORMATS
from treegen.view.text.grid import width

LABELS = [line.split(",")[-1] for line in GOLF.read_text().splitlines()[1:]]


@pytest.fixture
def golf(run):
    run("build", GOLF, "-o", "golf.json")
    return "golf.json"


@pytest.mark.parametrize("format", FORMATS)
def test_compile_gives_the_bytes_of_build(run, format):
    options = ["--emit", format, "--proba"]
    run("build", PENGUINS, "-o", "m.json")
    assert run("compile", "m.json", *options).stdout == run("build", PENGUINS, *options).stdout


def test_the_summary_goes_to_stderr_unless_quiet(run, write):
    path = write(GOLF.read_text() + "sunny,hot,high,weak,yes\n")
    summary = run("build", path).stderr
    for fact in (
        "15 rows",
        "play, classification",
        "positive class: yes",
        "14 of 15",
        "2 examples contradict",
    ):
        assert fact in summary
    assert run("build", path, "-q").stderr == ""


def test_the_summary_of_pruning_and_cross_validation(run):
    summary = run("build", PENGUINS, "--prune", "f1", "--positive", "gentoo", "--cv", 3).stderr
    for fact in (
        "best F1 of 'Gentoo', optimal",
        "held out",
        "before",
        "precision",
        "flatter",
        "3-fold",
        "commonest",
    ):
        assert fact in summary
    assert "optimal" not in run("build", PENGUINS, "--prune", "f1").stderr
    assert "regression" in run("build", PENGUINS, "--target", "bill_depth_mm").stderr


def test_prune_is_build_with_validation(run, write):
    head, *rows = PENGUINS.read_text().splitlines(True)
    train, check = write("".join([head, *rows[::2]]), "a.csv"), write("".join([head, *rows[1::2]]), "b.csv")
    run("build", train, "-o", "m.json")
    pruned = run("prune", "m.json", check, "--metric", "accuracy", "--emit", "json").stdout
    assert pruned == run("build", train, "--prune", "accuracy", "--validation", check, "--emit", "json").stdout
    assert pruned.count('"id"') < Path("m.json").read_text().count('"id"')


def test_predict(run, golf):
    assert run("predict", golf, "-", stdin=GOLF.read_text()).stdout.splitlines() == LABELS
    assert run("predict", golf, GOLF, "--proba").stdout.splitlines()[1:3] == ["no,1,0", "yes,0,1"]
    assert run("predict", golf, "-", stdin="outlook,humidity,wind\n").stdout == ""


def test_json_results(run, golf):
    scores = json.loads(run("evaluate", golf, GOLF, "--json").stdout)
    assert [scores[key] for key in ("rows", "accuracy", "f1", "leaves", "depth")] == [14, 1, 1, 7, 4]
    facts = json.loads(run("inspect", PENGUINS, "--json", "--ignore", "year").stdout)
    assert (facts["rows"], facts["target"], len(facts["classes"])) == (344, "species", 3)
    assert [(each["kind"], each["used"]) for each in facts["columns"][-3:]] == [
        ("category", True),
        ("number", False),
        ("category", False),
    ]
    assert json.loads(run("heights", GOLF, "--runs", 5, "--json").stdout)["minimum_confusion"] == 4


def test_the_trace_shows_the_textbook_figures(run):
    root = run("build", GOLF, "--trace", "--criterion", "gain-ratio", "--multiway", "-q").stderr.split("\n\n")[0]
    assert all(figure in root for figure in ("0.2467", "0.1518", "0.0481", "0.0292", "0.1564"))
    assert "*  outlook is overcast     0.3571" in run("build", GOLF, "--trace").stderr


def test_explain_names_unknown_values(run, golf):
    text = run("explain", golf, "-", "--row", 1, stdin="outlook,humidity,wind\nfog,normal,\n").stdout
    assert all(part in text for part in ("outlook = fog (unknown)", "wind = missing", "9 yes, 5 no", "play = yes"))
    assert "has 14 rows" in run("explain", golf, GOLF, "--row", 15, status=1).stderr


def test_wide_characters_line_up(run):
    lines = run("build", GOLF_ZH, "--multiway").stdout.splitlines()
    assert len({width(line[: line.index("→")]) for line in lines if "→" in line}) == 1
    assert width("天气 e\u0301") == 6


def test_data_cannot_steer_the_terminal(run, write):
    result = run("build", write('"a\x1b[2J",y\n"x\ny",\x1b[31m\nz,ok\n'), "--trace")
    assert "\x1b" not in result.stdout + result.stderr
    assert "\\x1b[31m" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["build", "absent.csv"], 1, "cannot read absent.csv"),
        (["build", GOLF, "--target", "plya"], 1, "did you mean 'play'"),
        (["compile", GOLF], 1, "not a saved model"),
        (["build", "data.csv"], 1, "line 3: 1 field"),
        (["build", GOLF, "-o", "no/such.py"], 1, "its folder does not exist"),
        (["build", "old.c"], 1, "it is the input"),
        (["build", GOLF, "-o", "./old.c"], 1, "named twice"),
        (["build", GOLF, "-o", "x.what"], 2, "cannot tell the format"),
        (["build", GOLF, "--min-leaf", 0], 2, "--min-leaf takes"),
    ],
)
def test_an_error_is_one_line_and_changes_no_file(run, write, folder, arguments, status, message):
    write("a,y\n1,p\n2\n3,q\n")
    write("precious", "old.c")
    result = run(*arguments, "-o", "old.c", status=status)
    assert message in result.stderr
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert (sorted(os.listdir(folder)), Path("old.c").read_text()) == (["data.csv", "old.c"], "precious")


def test_a_failed_write_leaves_every_file_whole(run, write, folder, monkeypatch):
    def fill_up(descriptor, calls=iter([False, True])):  # noqa: B008
        if next(calls):
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_up)
    result = run("build", GOLF, "-o", write("old", "a.c"), "-o", write("old", "a.py"), status=1)
    assert "cannot write a.py: No space left" in result.stderr
    assert [path.read_text() for path in folder.iterdir()] == ["old", "old"]


def test_check_writes_nothing_and_shows_what_is_out_of_date(run, golf):
    outputs = ["-o", "golf.c", "-o", "golf.rs"]
    run("compile", golf, *outputs)
    assert run("build", GOLF, *outputs, "--check").stdout == ""
    stale = Path("golf.c").read_text().replace("4 yes", "5 yes")
    Path("golf.c").write_text(stale)
    result = run("compile", golf, *outputs, "-o", "new.go", "--check", status=1)
    assert "-        return GOLF_CLASS_YES; /* 5 yes */\n+" in result.stdout
    assert "out of date: golf.c, new.go;" in result.stderr
    assert (Path("golf.c").read_text(), Path("new.go").exists()) == (stale, False)
    run("compile", golf, "--check", status=2)


def test_links_and_permissions_survive(run, write):
    Path(write("old", "real.c")).chmod(0o640)
    Path("link.c").symlink_to("real.c")
    run("build", GOLF, "-o", "link.c")
    assert Path("link.c").is_symlink()
    assert "golf_predict" in Path("real.c").read_text()
    assert Path("real.c").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("command", cli.commands)
def test_help_has_examples(run, command):
    assert f"  treegen {command} " in run(command, "--help").stdout


def test_help_imports_nothing_heavy():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "treegen", "build", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "--max-depth" in result.stdout
    assert not [name for name in ("numpy", "duckdb", "jinja2", "rich") if f" {name}\n" in result.stderr]


def test_output_is_utf_8_in_any_locale():
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = subprocess.run(
        [sys.executable, "-m", "treegen", "build", GOLF_ZH], capture_output=True, env=plain, check=True
    )
    assert "天气" in result.stdout.decode()


def test_completion_offers_options_formats_and_paths(run):
    assert "_TREEGEN_COMPLETE=bash_complete" in run("completion", "bash").stdout
    offer = BashComplete(cli, {}, "treegen", "").get_completions
    assert [each.value for each in offer(["build"], "--max-l")] == ["--max-leaves"]
    assert [each.value for each in offer(["build", "--emit"], "me")] == ["mermaid"]
    assert [each.type for words in (["build"], ["plot", "-o"]) for each in offer(words, "")] == ["file"] * 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--target wind --target=play", "--target takes one value, but has 'wind', 'play'"),
        ("--emit c -qO --emit python", "--emit takes one value"),
        ("--header --no-header", "--header contradicts --no-header"),
    ],
)
def test_an_option_cannot_have_two_values(run, words, message):
    assert message in run("build", GOLF, *words.split(), status=2).stderr


def test_an_option_may_be_repeated_with_one_value(run):
    twice = run("build", GOLF, "--max-depth", "1", "--max-depth", "01", "-q", "-q", "--name", "--max-depth")
    assert twice.stdout == run("build", GOLF, "--max-depth", "1").stdout


def test_only_a_model_replaces_a_model(run, folder):
    for name in ("m.json", "other.json", "kept"):
        run("build", GOLF, "--emit", "json", "-o", name)
    saved = (folder / "m.json").read_bytes()
    for command in (
        ("build", GOLF, "-o", "m.json", "--emit", "text"),
        ("compile", "other.json", "-o", "m.json", "--emit", "c"),
        ("predict", "other.json", GOLF, "-o", "kept"),
    ):
        assert "will not replace the saved model" in run(*command, status=1).stderr
    assert (folder / "m.json").read_bytes() == (folder / "kept").read_bytes() == saved
    run("build", GOLF, "--max-depth", 1, "-o", "m.json")
    assert (folder / "m.json").read_bytes() != saved
