"""What `build` and `prune` say on stderr."""

from collections.abc import Iterator

import numpy as np

from treegen.api.model import Model
from treegen.api.pruning import Pruning
from treegen.api.recipe import CrossValidation
from treegen.emit.c import table_bytes
from treegen.errors import counted
from treegen.table.contradictions import contradicting_rows
from treegen.table.schema import label_text
from treegen.table.table import Table
from treegen.tree.metrics import NumberScores, Scores, score
from treegen.tree.record import Curve, Point
from treegen.tree.route import predict
from treegen.tree.words import printable
from treegen.view.grid import grid
from treegen.view.scores import score_texts

Entry = tuple[str, str]

_LARGE = 50
_MOST_NAMES = 8


def build_summary(model: Model, table: Table, number: str | None) -> str:
    """With a `number` type, the size of the C table is given too."""
    entries = [
        *_data(model, table),
        _size(model),
        *_proof(model),
        *_fit(model, table),
        *_search(model),
        *_pruning(model),
    ]
    if number:
        size = table_bytes(model.tree, number)
        entries.append(
            (
                "flash",
                f"at most {size:,} bytes for table and loop on a Cortex-M4, with --layout table --number {number}",
            )
        )
    if model.cv:
        entries += _cross_validation(model.cv, model.saved.positive)
    if model.n_leaves > _LARGE and not (model.curve or model.proof or table.rules):
        entries.append(("hint", "-O searches for a small tree that does well on new rows"))
    return _lines(entries)


def prune_summary(model: Model) -> str:
    positive = [("positive", label_text(model.positive))] * (model.positive is not None)
    return _lines([*positive, _size(model), *_pruning(model)])


def _lines(entries: list[Entry]) -> str:
    return "\n".join(f"{key:<12}{printable(text)}" for key, text in entries)


def _some(names: list[str]) -> str:
    return ", ".join(names[:_MOST_NAMES]) + f" and {len(names) - _MOST_NAMES:,} more" * (len(names) > _MOST_NAMES)


def _data(model: Model, table: Table) -> Iterator[Entry]:
    schema = table.schema
    source = f" from {table.survey.origin}"
    yield (
        "data",
        counted(len(table), "rule" if table.rules else "row")
        + source
        + (f", weighted by {schema.weight}" if schema.weight else ""),
    )
    if schema.regression:
        yield "target", f"{schema.target}, regression (--task classify would take its values as classes)"
    else:
        sizes = np.bincount(table.labels, minlength=len(schema.classes))
        classes = _some([f"{name} ({size:,})" for name, size in zip(schema.class_names, sizes, strict=True)])
        classes = _some(model.tree.schema.class_names) if table.rules else classes
        positive = "" if model.positive is None else f"; positive class: {label_text(model.positive)}"
        yield "target", f"{schema.target}, classification: {classes}{positive}"
    tested = [schema.columns[column].name for column in model.tree.tested]
    yield "columns", f"{len(tested):,} of {len(schema.columns):,} used" + f": {_some(tested)}" * bool(tested)


def _size(model: Model) -> Entry:
    return "tree", f"{counted(model.n_leaves, 'leaf')}, depth {model.depth:,}"


def _proof(model: Model) -> Iterator[Entry]:
    if proof := model.proof:
        greedy = f"the greedy tree has {counted(proof.greedy_leaves, 'leaf')}"
        if proof.proved:
            yield "search", f"proved shortest: no exact tree has fewer leaves, or as few and less depth; {greedy}"
            return
        floor = f"none has fewer than {proof.least_leaves:,}"
        if proof.least_leaves == model.n_leaves:
            floor = "none has fewer leaves, but one may have less depth"
        yield "search", f"best found within the effort limit; {floor}, and {greedy}; a higher --effort searches longer"


def _fit(model: Model, table: Table) -> Iterator[Entry]:
    if table.rules:
        yield "rules", f"honoured on all {counted(model.tree.weight[0], 'input')} that their values make"
        return
    table, tree = table.counted_rows(), model.tree
    if table.schema.regression or table.weights is not None or model.saved.class_weights or model.pruning:
        answers = predict(tree, table)
        right = int((answers == table.labels).sum())
    else:  # the counts are those of these very rows
        right = int(tree.counts[tree.is_leaf, tree.output[tree.is_leaf]].sum())
    fit = f"reproduces {right:,} of {counted(len(table), 'example')}"
    if table.schema.regression and right < len(table):
        fit += f", {_scores(score(table, answers), None)}"
    yield "examples", f"{fit} (no measure of how it does on new rows)"
    if right < len(table) and (count := len(contradicting_rows(table))):
        yield "", f"{count:,} examples contradict each other: the same inputs with different targets"


def _scores(scores: Scores, positive: int | None) -> str:
    return ", ".join(f"{name} {value}" for name, value in score_texts(scores, positive).items())


def _pruning(model: Model) -> Iterator[Entry]:
    pruning: Pruning | None = model.pruning
    if pruning:
        proof = ", optimal among all prunings" * pruning.optimal
        source = f" held out from training ({pruning.held_out})" if pruning.held_out else ""
        yield "pruned", f"for {pruning.goal}{proof}, on {counted(pruning.after.rows, 'validation row')}{source}"
        for when, scores, leaves in (
            ("before", pruning.before, pruning.leaves_before),
            ("after", pruning.after, pruning.leaves_after),
        ):
            yield f"  {when}", f"{counted(leaves, 'leaf')}, {_scores(scores, model.saved.positive)}"
        yield "", "these are validation scores, which flatter the tree, since the same rows chose the pruning"


def _search(model: Model) -> Iterator[Entry]:
    if not (curve := model.curve):
        return
    name = curve.title(None if model.positive is None else label_text(model.positive))
    style = ".6g" if curve.metric == "rmse" else ".4f"
    yield (
        "estimate",
        f"{name} about {curve.chosen.score:{style}} on new rows, from {counted(curve.rows, 'row')} held out in turn",
    )
    alarms = curve.metric == "recall"
    rows = [["leaves", name, *["precision", "false alarms", "misses"] * alarms, ""]]
    for point in _around_the_choice(curve):
        more = [f"{point.precision:.4f}", f"{point.false_alarms:.2%}", f"{point.misses:.2%}"] if alarms else []
        rows.append(
            [f"{point.leaves:,}", f"{point.score:{style}}", *more, "<- chosen, then refined" * (point == curve.chosen)]
        )
    for number, line in enumerate(grid(rows, ">" * (len(rows[0]) - 1) + "<")):
        yield "sizes" * (not number), line
    if model.n_leaves > 1:
        yield "", "add --max-leaves N for another size"
    elif alarms:
        yield "no test", "always giving the positive class is precise enough already; raise --min-precision"
    else:
        rare = "for a rare class try --metric f1; otherwise " * (curve.metric == "accuracy")
        yield (
            "no test",
            (
                f"none gained enough on held-out rows to earn its place, so the tree always gives one answer; "
                f"{rare}add rows or columns, or try --max-leaves 8"
            ),
        )


def _around_the_choice(curve: Curve) -> list[Point]:
    """The root, the chosen size, and a few sizes on both sides of it."""
    size = curve.chosen.leaves
    nearby = [
        min(curve.points, key=lambda point: abs(np.log(point.leaves / (size * factor))))
        for factor in ((0.25, 0.5, 2, 4) if size > 3 else (2, 4, 16, 64))
    ]
    return [point for point in curve.points if point in (curve.points[0], curve.chosen, *nearby)]


def _cross_validation(cv: CrossValidation, positive: int | None) -> Iterator[Entry]:
    yield "cv", f"{cv.folds}-fold cross-validation ({cv.manner}), {cv.mean_leaves:,.1f} leaves on average"
    yield "  tree", _scores(cv.scores, positive)
    answer = "the mean" if isinstance(cv.baseline, NumberScores) else "the commonest answer"
    name, value = next(iter(score_texts(cv.baseline, positive).items()))
    yield "  baseline", f"{name} {value}, by always giving {answer}"
