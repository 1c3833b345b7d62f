"""The commands: options in, calls to the API, messages out. Heavy imports wait until a command runs."""

from typing import Any

import click

import treegen
from treegen._util.errors import OptionError, legible
from treegen._util.files import refuse_overlap, refuse_replacing_model, write_all
from treegen.cli.destination import Destination
from treegen.cli.parameters import (
    TYPED_ARGUMENTS,
    Command,
    Option,
    data_argument,
    files_read,
    json_option,
    only,
    options,
    output_options,
    quiet_option,
)
from treegen.cli.session import json_text, session
from treegen.formats import languages
from treegen.options import Emitting, Learning, Parsing, RandomTrees, Reading, Repruning, RuleOptions


def examples(*lines: str) -> str:
    """The end of a command's help. `\\b` tells click not to wrap the lines."""
    return "\b\nExamples:\n" + "\n".join(f"  treegen {line}" for line in lines)


@click.group(
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog=examples("build golf.csv --emit c", "build golf.csv -o golf.json", "predict golf.json new.csv"),
)
@click.version_option(treegen.__version__, prog_name="treegen", message="%(prog)s %(version)s")
def cli() -> None:
    """Compile a table of labelled examples to a standalone if/else program.

    DATA is CSV or the like, a workbook, Parquet, JSON, ARFF, LIBSVM, SQLite or DuckDB: one file, several, a folder, or
    - for standard input. Results go to stdout, and the summary to stderr.
    """


cli.command_class = Command


@cli.command(
    epilog=examples(
        "build golf.csv --emit c",
        "build golf.csv -o golf.c -o golf.h -o golf.json",
        "build sensors.csv -O --max-leaves 32 -o fault.c",
        "build sensors.csv --ensemble --max-bytes 2048 --number float -o fault.h",
        "build gestures/ --label-from-name -o gestures.h",
        "build golf.csv --criterion entropy --multiway --trace",
        "build shipping.csv --dont-care - --shortest --emit c",
        "build churn.xlsx --target Churn --prune f1 --cv 5 -o churn.py",
    )
)
@data_argument
@output_options
@options(Learning, "Learning")
@click.option(
    "--validation",
    cls=Option,
    heading="Learning",
    metavar="FILE",
    help="The rows to prune against.  [default: a quarter of DATA]",
)
@click.option(
    "--trace",
    cls=Option,
    heading="Learning",
    is_flag=True,
    help="Show every column's best test at each node, on stderr.",
)
@options(RuleOptions, "Rules")
@options(Reading, "Reading")
@quiet_option
def build(data: tuple[str, ...], validation: str | None, trace: bool, quiet: bool, **values: Any) -> None:
    """Learn a tree from the examples in DATA and emit it.

    By default the tree is exact: it reproduces every example that no other contradicts. With -O it is small, and made
    for new rows. A COLUMN is a name or a position from 1.
    """
    from treegen.api.functions import table_for

    with session(quiet) as run:
        destination = Destination.plan(values, files_read(*data, validation))
        learning = Learning(**only(Learning, values))
        reading = Reading(**only(Reading, values))
        table = table_for(data, reading, RuleOptions(**only(RuleOptions, values)))
        model = treegen.build(
            table,
            validation=validation,
            trace=trace,
            number=values["number"],
            **vars(learning),
            **only(RuleOptions, values),
            **only(Parsing, values),
        )
        if model.trace:
            run.say(model.trace, always=True)
        destination.deliver(model, run)
        if not quiet:
            from treegen.cli.summary import Invocation, build_summary

            arguments = click.get_current_context().meta[TYPED_ARGUMENTS]
            table_number = values["number"] if learning.max_bytes or values["layout"] == "table" else None
            run.say(build_summary(model, table, Invocation(arguments, learning, reading, trace, table_number)))


@cli.command("compile", epilog=examples("compile golf.json --emit python", "compile golf.json --main -o golf.c"))
@click.argument("model")
@output_options
@click.option(
    "--scale", cls=Option, heading="Output", multiple=True, metavar="COLUMN=N", help="Stop unless MODEL has this scale."
)
@quiet_option
def compile_model(model: str, scale: tuple[str, ...], quiet: bool, **values: Any) -> None:
    """Emit a saved MODEL, exactly as `build` would have."""
    from treegen.io.infer.scales import require_scales

    with session(quiet) as run:
        destination = Destination.plan(values, [model])
        loaded = treegen.load(model)
        require_scales(model, loaded.saved.predictor.schema, scale)
        destination.deliver(loaded, run)


@cli.command(
    "import",
    epilog=examples(
        "import model.txt -o model.c -o model.sql -o model.json",
        "import booster.ubj --target churn --classes no,yes --proba -o churn.py",
    ),
)
@click.argument("file")
@click.option("--target", metavar="NAME", help="The name of what the model predicts.  [default: y]")
@click.option("--classes", metavar="A,B,...", help="Labels for the classes 0, 1 and so on.  [default: those numbers]")
@click.option(
    "--category",
    multiple=True,
    metavar="COLUMN",
    help="A categorical of the frame, where a LightGBM model leaves that open. Repeatable.",
)
@click.option("--best-iteration", is_flag=True, help="End a bare XGBoost booster there, as other models do.")
@output_options
@quiet_option
def import_ensemble(
    file: str,
    target: str | None,
    classes: str | None,
    category: tuple[str, ...],
    best_iteration: bool,
    quiet: bool,
    **values: Any,
) -> None:
    """Emit the LightGBM or XGBoost model in FILE.

    FILE is LightGBM's text, or XGBoost's JSON or UBJSON. For every input, the result reaches the leaves that the
    library does. A pickle is never loaded.
    """
    from treegen.api.functions import import_model
    from treegen.cli.summary import import_summary
    from treegen.model.importers.assemble import ImportOptions

    with session(quiet) as run:
        destination = Destination.plan(values, [file])
        labels = None if classes is None else [legible(label).strip() for label in classes.split(",")]
        model = import_model(file, ImportOptions(target and legible(target), labels, category, best_iteration))
        destination.deliver(model, run)
        run.say(import_summary(model))


@cli.command(epilog=examples("predict golf.json new.csv", "predict golf.json new.xlsx -o scored.xlsx"))
@click.argument("model")
@data_argument
@click.option("--proba", is_flag=True, help="Add the probability of each class.")
@click.option("--leaf", is_flag=True, help="Add the number of the leaf, as -o always does.")
@click.option(
    "-o",
    "--output",
    "path",
    metavar="PATH",
    help="Write DATA with the answers added, as .csv, .tsv or .xlsx.",
)
@quiet_option
@options(Parsing, "Reading")
def predict(
    model: str, data: tuple[str, ...], proba: bool, leaf: bool, path: str | None, quiet: bool, **values: Any
) -> None:
    """Print MODEL's answer for each row of DATA.

    There is one answer a line and no header. Columns are matched by name.
    """
    from treegen.api.outputs import check_leaf, point_out_sure_leaves
    from treegen.api.scoring import answer_lines, scored_file

    with session(quiet) as run:
        refuse_overlap([path] if path else [], files_read(model, *data))
        loaded = treegen.load(model)
        check_leaf(loaded.saved, leaf)
        parsing = Parsing(**values)
        if path == "-":
            run.result(scored_file(loaded, data, parsing, path, proba=proba).decode("utf-8-sig"))
        elif path:
            refuse_replacing_model(path)
            write_all({path: scored_file(loaded, data, parsing, path, proba=proba)})
        else:
            run.result(answer_lines(loaded, data, parsing, proba=proba, leaf=leaf))
            if proba:
                run.say(f"after each label come the probabilities of {', '.join(map(repr, loaded.classes))}")
        if proba:
            point_out_sure_leaves(loaded.saved)


@cli.command(epilog=examples("evaluate golf.json test.csv", "evaluate golf.json test.csv --json"))
@click.argument("model")
@data_argument
@json_option
@quiet_option
@options(Parsing, "Reading")
def evaluate(model: str, data: tuple[str, ...], as_json: bool, quiet: bool, **values: Any) -> None:
    """Score MODEL on the labelled rows of DATA."""
    from treegen.view.text.scores import evaluation_text

    with session(quiet) as run:
        refuse_overlap([], files_read(model, *data))
        loaded = treegen.load(model)
        result = loaded.evaluate(data, **values)
        run.result(json_text(result) if as_json else evaluation_text(result, is_ensemble=loaded.is_ensemble))


@cli.command(
    epilog=examples(
        "prune model.json validation.csv -o small.json",
        "prune model.json validation.csv --metric accuracy --emit c",
    )
)
@click.argument("model")
@data_argument
@options(Repruning, "Pruning")
@output_options
@options(Parsing, "Reading")
@quiet_option
def prune(model: str, data: tuple[str, ...], quiet: bool, **values: Any) -> None:
    """Prune MODEL against the validation rows in DATA.

    Of all ways to replace tests by leaves, this finds the one with the best score and then the fewest leaves.
    """
    from treegen.cli.summary import prune_summary

    with session(quiet) as run:
        destination = Destination.plan(values, files_read(model, *data))
        pruned = treegen.load(model).prune(data, **only(Repruning, values), **only(Parsing, values))
        destination.deliver(pruned, run)
        run.say(prune_summary(pruned))


@cli.command("best-f1", epilog=examples("best-f1 problem.txt"))
@click.argument("file")
@quiet_option
def best_f1(file: str, quiet: bool) -> None:
    """Print the best F1 that pruning the tree in FILE can reach.

    FILE holds only integers: `n m k`, then n nodes `left right feature threshold output`, then m rows of k features
    and a label 0 or 1. Nodes and features count from 1, node 1 is the root, `0 0` marks a leaf, and a row goes left
    if its feature is at most the threshold.
    """
    with session(quiet) as run:
        run.result(f"{float(treegen.best_f1(file)):.6f}\n")


@cli.command(epilog=examples("explain golf.json golf.csv --row 3"))
@click.argument("model")
@data_argument
@click.option("--row", type=int, required=True, metavar="N", help="The row of DATA, from 1.")
@quiet_option
@options(Parsing, "Reading")
def explain(model: str, data: tuple[str, ...], row: int, quiet: bool, **values: Any) -> None:
    """Show a row's path through MODEL, test by test.

    For an ensemble, show what each column adds to the row's answer.
    """
    with session(quiet) as run:
        refuse_overlap([], files_read(model, *data))
        run.result(treegen.load(model).explain(data, row, **values))


@cli.command(
    epilog=examples("plot iris.json iris.csv -o iris.png", "plot iris.json iris.csv --x sepal_length -o iris.svg")
)
@click.argument("model")
@data_argument
@click.option("-o", "--output", "path", required=True, metavar="PATH", help="The picture, as .png or .svg.")
@click.option("--x", metavar="COLUMN", help="The column across.  [default: the most important]")
@click.option("--y", metavar="COLUMN", help="The column up.  [default: the next most important]")
@quiet_option
@options(Parsing, "Reading")
def plot(model: str, data: tuple[str, ...], path: str, quiet: bool, **values: Any) -> None:
    """Draw the rows of DATA over MODEL's decision regions, beside the tree.

    For the regions, every other column is held fixed on the branch that most training rows took.
    """
    with session(quiet) as run:
        refuse_overlap([path], files_read(model, *data))
        refuse_replacing_model(path)
        kind = path.rpartition(".")[2].lower()
        if kind not in ("png", "svg"):
            raise OptionError(f"cannot tell the format of {path}; end its name with .png or .svg")
        figure = treegen.load(model).plot(data, **values)
        from treegen.view.plot.figure import encoded

        write_all({path: encoded(figure, kind)})
        run.say(str(figure.get_label()))


@cli.command(epilog=examples("inspect sales.csv", "inspect sales.xlsx --sheet 2024 --target sold --json"))
@data_argument
@json_option
@quiet_option
@options(Reading, "Reading")
def inspect(data: tuple[str, ...], as_json: bool, quiet: bool, **values: Any) -> None:
    """Show how DATA is read: its dialect, and each column's kind and use."""
    from treegen.io.read import read_table
    from treegen.view.text.inspection import inspection, inspection_text

    with session(quiet) as run:
        table = read_table(data, Reading(**values))
        facts = inspection(table)
        run.result(json_text(facts) if as_json else inspection_text(table.origin, facts))


@cli.command(epilog=examples("verify golf.json --emit c", "verify golf.json golf.csv --emit sql --dialect duckdb"))
@click.argument("model")
@click.argument("data", nargs=-1)
@click.option(
    "--emit", required=True, type=click.Choice(languages()), metavar="LANG", help=f"One of {', '.join(languages())}."
)
@options(Emitting, "Options", without=("main", "draw_depth", "tree"))
@quiet_option
@options(Parsing, "Reading")
def verify(model: str, data: tuple[str, ...], emit: str, quiet: bool, **values: Any) -> None:
    """Compile and run MODEL's code, and compare its answers with the model's.

    The inputs are derived from the tree: every leaf, both sides of every threshold, and missing and unknown values.
    DATA adds its rows. The exit status is 0 only if all agree. CC, CFLAGS and the like choose the toolchain.
    """
    with session(quiet) as run:
        refuse_overlap([], files_read(model, *data))
        verdict = treegen.load(model).verify(emit, data or None, **values)
        run.result(f"{verdict}\n")
    if not verdict:
        raise click.exceptions.Exit(1)


@cli.command(epilog=examples("heights golf.csv --runs 1000"))
@data_argument
@options(RandomTrees, "Options")
@json_option
@quiet_option
@options(Reading, "Reading")
def heights(data: tuple[str, ...], as_json: bool, quiet: bool, **values: Any) -> None:
    """Compare the least-confusion tree's height with random trees'."""
    from treegen.view.text.scores import heights_text

    with session(quiet) as run:
        found = treegen.heights(data, **values)
        names = ("runs", "minimum_confusion", "random_mean", "random_sd", "histogram")
        run.result(json_text({name: getattr(found, name) for name in names}) if as_json else heights_text(found))


@cli.command(
    epilog=examples("completion bash >> ~/.bashrc", "completion fish > ~/.config/fish/completions/treegen.fish")
)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that makes a shell complete commands, options and paths."""
    from click.shell_completion import BashComplete, FishComplete, ZshComplete

    completer = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}[shell]
    with session(quiet=False) as run:
        run.result(completer(cli, {}, "treegen", "_TREEGEN_COMPLETE").source() + "\n")
