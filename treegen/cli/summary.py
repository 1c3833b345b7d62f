"""What `build`, `import` and `prune` say on stderr."""

import shlex
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np

from treegen._util.errors import counted
from treegen.api.model import Model
from treegen.api.quick_check import quick_check
from treegen.api.recipe import CrossValidation, Recipe
from treegen.codegen.c.compact import compact_bytes
from treegen.codegen.c.emitter import table_bytes
from treegen.data.contradictions import contradicting_rows
from treegen.data.table import Table
from treegen.data.text import label_text
from treegen.model.compact import part_counts
from treegen.model.describe import printable
from treegen.model.ensemble import Ensemble
from treegen.model.metrics import ClassScores, Scores, score
from treegen.model.record import Curve
from treegen.model.scores import predicted_outputs
from treegen.options import Learning, Reading
from treegen.view.ensemble import columns_by_importance, ensemble_size
from treegen.view.knowledge import knowledge
from treegen.view.text.grid import grid
from treegen.view.text.scores import baseline_text, probability_texts, score_texts

#: A line of the summary: its heading, which may be empty, and its text.
Entry = tuple[str, str]

#: More names than this do not fit on a line.
_MOST_NAMES = 8
#: Below this share of the rows, accuracy says little about a class.
_RARE = 0.2
#: Fewer spare bytes than this seldom buy an ensemble that beats one tree.
_LEAST_SPARE_BYTES = 400


@dataclass(frozen=True)
class Invocation:
    """How `build` was run: its `arguments` as typed, and what they said."""

    arguments: tuple[str, ...]
    learning: Learning
    reading: Reading
    trace: bool
    table_number: str | None  # the number type of the C table whose size is wanted


def build_summary(model: Model, table: Table, run: Invocation) -> str:
    entries = [
        _data(table),
        _target(model, table, run.reading),
        _columns(model),
        *knowledge(model.saved),
        _size(model),
        *_proof(model, run.learning),
        *_fit(model, table),
        *_search(model, run.learning),
        *_ensembles(model, run.learning),
        *_pruning(model),
    ]
    if run.table_number:
        entries += _flash(model, run.table_number, run.learning)
    if model.cv:
        entries += _cross_validation(model.cv, model.saved.positive, "model" if run.learning.ensemble else "tree")
    if not (table.rules or run.learning.shortest or run.learning.optimize or run.learning.prune):
        entries += _new_rows(model, table, run)
    return _lines(entries)


def _flash(model: Model, number: str, learning: Learning) -> Iterator[Entry]:
    predictor = model.saved.predictor
    options = f"--layout table --number {number}"
    if isinstance(predictor, Ensemble):
        size = compact_bytes(predictor.schema, number, part_counts(predictor))
    else:
        proba = learning.metric == "log-loss"
        size = table_bytes(predictor, number, proba=proba)
        options += " --proba" if proba else ""
    yield "flash", f"at most {size:,} bytes for table and loop on a Cortex-M4, with {options}"
    spare = (learning.max_bytes or 0) - size
    is_open = not (learning.ensemble or learning.prune or learning.min_precision is not None)
    if is_open and spare >= max(size, _LEAST_SPARE_BYTES) and model.n_leaves > 1:
        yield "hint", f"{spare:,} bytes are left over; --ensemble can spend them on a sum of trees"


def _new_rows(model: Model, table: Table, run: Invocation) -> Iterator[Entry]:
    """How a greedy tree does on rows that it has not seen, and the command for a better one."""
    learning = run.learning
    check = quick_check(Recipe.for_table(table, learning, model.name, None, "double"), table)
    if check and not model.cv:
        yield "new rows", _scores(check.estimate.scores, model.saved.positive)
        yield "  baseline", baseline_text(check.estimate.baseline)
        rows = f"on {counted(check.estimate.scores.rows, 'row')} held out"
        if check.sample:
            rows += f" from a tree for a sample of {check.sample:,}; one for all rows may do better, as --cv 5 measures"
        yield "", rows
    suits_optimize = not (learning.multiway or run.trace) and learning.criterion not in ("gain-ratio", "random")
    if check and check.overfits and suits_optimize:
        yield "hint", "the tree has memorised noise; this finds a smaller one that does better on new rows:"
        end = run.arguments.index("--") if "--" in run.arguments else len(run.arguments)
        added = ["-O", *_rare_class_options(model, table, learning)]
        words = ["treegen", "build", *run.arguments[:end], *added, *run.arguments[end:]]
        yield "", subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def _rare_class_options(model: Model, table: Table, learning: Learning) -> list[str]:
    """The options that make `-O` aim at the rarer of two classes, if it is rare and the user has not dealt with it."""
    if len(model.classes) != 2 or learning.class_weight or learning.cost:
        return []
    totals = table.class_totals()
    rarer = int(totals.argmin())
    if totals[rarer] >= _RARE * totals.sum():
        return []
    if rarer == model.saved.positive:
        return ["--metric", "f1"]
    return [] if learning.positive else ["--metric", "f1", f"--positive={label_text(model.classes[rarer])}"]


def prune_summary(model: Model) -> str:
    entries = [_size(model), *_pruning(model)]
    if model.positive is not None:
        entries.insert(0, ("positive", label_text(model.positive)))
    return _lines(entries)


def import_summary(model: Model) -> str:
    ensemble = cast(Ensemble, model.saved.predictor)
    schema = ensemble.schema
    answer = f"classes {_some(schema.class_names)}" if schema.classes else "a number"
    tested = [schema.columns[position].name for position in columns_by_importance(ensemble)]
    entries = [
        ("model", ensemble_size(ensemble)),
        ("target", f"{schema.target}: {answer}"),
        ("columns", f"{len(tested):,} of {len(schema.columns):,} tested, by importance: {_some(tested) or 'none'}"),
    ]
    for kind, how in (("category", "by name"), ("code", "by number")):
        if names := [column.name for column in schema.columns if column.kind == kind]:
            entries.append(("categories", f"{how}: {_some(names)}"))
    if names := [column.name for column in schema.columns if column.missing_range]:
        entries.append(("missing", f"0 counts as missing in {_some(names)}"))
    return _lines(entries)


def _lines(entries: list[Entry]) -> str:
    return "\n".join(f"{key:<12}{printable(text)}" for key, text in entries)


def _some(names: list[str]) -> str:
    shown = ", ".join(names[:_MOST_NAMES])
    if len(names) > _MOST_NAMES:
        return f"{shown} and {len(names) - _MOST_NAMES:,} more"
    return shown


def _data(table: Table) -> Entry:
    text = f"{counted(len(table), 'rule' if table.rules else 'row')} from {table.origin}"
    if table.schema.weight:
        text += f", weighted by {table.schema.weight}"
    return "data", text


def _target(model: Model, table: Table, reading: Reading) -> Entry:
    schema = table.schema
    if schema.regression:
        other_way = "" if reading.task else " (--task classify would take its values as classes)"
        return "target", f"{schema.target}, regression{other_way}"
    if table.rules:
        classes = model.tree.schema.class_names
    else:
        sizes = np.bincount(table.labels, minlength=len(schema.classes))
        classes = [f"{name} ({size:,})" for name, size in zip(schema.class_names, sizes, strict=True)]
    positive = "" if model.positive is None else f"; positive class: {label_text(model.positive)}"
    return "target", f"{schema.target}, classification: {_some(classes)}{positive}"


def _columns(model: Model) -> Entry:
    names = list(model.saved.predictor.schema.positions)
    tested = [names[column] for column in model.saved.predictor.tested]
    text = f"{len(tested):,} of {len(names):,} used"
    if tested:
        text += f": {_some(tested)}"
    return "columns", text


def _size(model: Model) -> Entry:
    size = f"{counted(model.n_leaves, 'leaf')}, depth {model.depth:,}"
    return ("trees", f"a sum of {model.n_trees:,}, with {size}") if model.is_ensemble else ("tree", size)


def _proof(model: Model, learning: Learning) -> Iterator[Entry]:
    proof = model.proof
    if not proof:
        return
    greedy = f"the greedy tree has {counted(proof.greedy_leaves, 'leaf')}"
    if proof.proved:
        yield "search", f"proved shortest: no exact tree has fewer leaves, or as few and less depth; {greedy}"
        return
    floor = f"none has fewer than {proof.least_leaves:,}"
    if proof.least_leaves == model.n_leaves:
        floor = "none has fewer leaves, but one may have less depth"
    longer = "; a higher --effort searches longer" if learning.effort is None else ""
    yield "search", f"best found within the effort limit; {floor}, and {greedy}{longer}"


def _fit(model: Model, table: Table) -> Iterator[Entry]:
    if table.rules:
        yield "rules", f"honoured on all {counted(model.tree.weight[0], 'input')} that their values make"
        return
    table = table.counted_rows()
    predictor = model.saved.predictor
    has_other_counts = table.weights is not None or model.saved.class_weights or model.pruning
    if isinstance(predictor, Ensemble) or table.schema.regression or has_other_counts:
        answers = predicted_outputs(predictor, table.values, len(table))
        right = int((answers == table.labels).sum())
    else:  # the counts are those of these very rows
        right = int(predictor.counts[predictor.is_leaf, predictor.output[predictor.is_leaf]].sum())
    fit = f"reproduces {right:,} of {counted(len(table), 'example')}"
    if table.schema.regression and right < len(table):
        fit += f", {_scores(score(table, answers), None)}"
    yield "examples", f"{fit} (no measure of how it does on new rows)"
    contradictions = len(contradicting_rows(table)) if right < len(table) else 0
    if contradictions:
        yield "", f"{contradictions:,} examples contradict each other: the same inputs with different targets"


def _scores(scores: Scores, positive: int | None) -> str:
    return ", ".join(f"{name} {value}" for name, value in score_texts(scores, positive).items())


def _probability_scores(scores: Scores | None) -> Iterator[Entry]:
    if isinstance(scores, ClassScores):
        yield "", ", ".join(f"{name} {value}" for name, value in probability_texts(scores.probabilities).items())


def _pruning(model: Model) -> Iterator[Entry]:
    pruning = model.pruning
    if not pruning:
        return
    proof = ", optimal among all prunings" if pruning.optimal else ""
    source = f" held out from training ({pruning.held_out})" if pruning.held_out else ""
    yield "pruned", f"for {pruning.goal}{proof}, on {counted(pruning.after.rows, 'validation row')}{source}"
    yield "  before", f"{counted(pruning.leaves_before, 'leaf')}, {_scores(pruning.before, model.saved.positive)}"
    yield "  after", f"{counted(pruning.leaves_after, 'leaf')}, {_scores(pruning.after, model.saved.positive)}"
    if model.saved.record.baseline and not model.cv:
        yield "  baseline", baseline_text(model.saved.record.baseline)
    yield "", "these are validation scores, which flatter the tree, since the same rows chose the pruning"


def _search(model: Model, learning: Learning) -> Iterator[Entry]:
    """What `-O` expects on new rows, at the size that it chose and at others."""
    curve = model.curve
    if not (curve and curve.chosen):
        return
    name = curve.title(None if model.positive is None else label_text(model.positive))
    use = "kept to check the precision" if curve.metric == "recall" else "held out in turn"
    estimate = _curve_score(curve, curve.chosen.score)
    yield "estimate", f"{name} about {estimate} on new rows, from {counted(curve.rows, 'row')} {use}"
    if curve.metric == "log-loss":
        yield from _probability_scores(model.saved.record.search)
    if model.saved.record.baseline and curve.metric in ("accuracy", "rmse", "cost") and not (model.cv or model.pruning):
        yield "  baseline", baseline_text(model.saved.record.baseline)
    if model.is_ensemble:
        return
    mark = "<- chosen, then pruned" if model.pruning else "<- chosen"
    heading, *lines = _curve_lines(curve, name, mark)
    yield "sizes", heading
    for line in lines:
        yield "", line
    yield from _size_advice(model, curve, learning)


def _ensembles(model: Model, learning: Learning) -> Iterator[Entry]:
    """What sums of trees scored for this budget and for others."""
    curve = model.saved.record.byte_curve
    if learning.ensemble and learning.trees != 1 and not model.is_ensemble:
        yield "ensemble", "no sum of trees within the limits did clearly better on held-out rows, so one tree is kept"
    if not curve:
        return
    name = curve.title(None if model.positive is None else label_text(model.positive))
    heading, *lines = _curve_lines(curve, name, "<- chosen")
    yield "sizes" if model.is_ensemble else "", heading
    for line in lines:
        yield "", line
    if curve.chosen is curve.points[-1]:
        yield "", "no larger sum within the limits did better on held-out rows"
    if model.is_ensemble and not learning.max_bytes:
        yield "", "add --max-bytes N for another size"


def _curve_score(curve: Curve, value: float) -> str:
    return f"{value:.6g}" if curve.metric == "rmse" else f"{value:.4f}"


def _curve_lines(curve: Curve, metric_name: str, mark: str) -> list[str]:
    """The score of each size as a table, with `mark` beside the chosen one."""
    shows_errors = curve.metric == "recall"
    headings = ["bytes", "leaves", metric_name] if curve.unit == "byte" else ["leaves", metric_name]
    if shows_errors:
        headings += ["precision", "false alarms", "misses"]
    rows = [[*headings, ""]]
    for point in curve.points:
        cells = [f"{point.leaves:,}", _curve_score(curve, point.score)]
        if point.bytes:
            cells.insert(0, f"{point.bytes:,}")
        if shows_errors:
            cells += [f"{point.precision:.4f}", f"{point.false_alarms:.2%}", f"{point.misses:.2%}"]
        rows.append([*cells, mark if point == curve.chosen else ""])
    return list(grid(rows, ">" * len(headings) + "<"))


def _size_advice(model: Model, curve: Curve, learning: Learning) -> Iterator[Entry]:
    """How to get another size, or why the tree has no test. It names no option that was given."""
    limited = learning.max_leaves or learning.max_bytes or learning.max_depth is not None
    if curve.chosen and curve.chosen.leaves > 1:
        if not limited:
            yield "", "add --max-leaves N for another size"
    elif curve.metric == "recall":
        yield "no test", "always giving the positive class is precise enough already"
    elif len(curve.points) > 1 and learning.max_depth != 0:
        remedies = ["add rows or columns"]
        if model.classes and not (learning.metric or learning.cost):
            remedies.append("for a rare class try --metric f1")
        if not limited:
            remedies.append("try --max-leaves 8")
        reason = "none gained enough on held-out rows to earn its place, so the tree always gives one answer"
        yield "no test", f"{reason}; {', or '.join(remedies)}"


def _cross_validation(cv: CrossValidation, positive: int | None, noun: str) -> Iterator[Entry]:
    yield "cv", f"{cv.folds}-fold cross-validation ({cv.manner}), {cv.mean_leaves:,.1f} leaves on average"
    yield f"  {noun}", _scores(cv.scores, positive)
    yield from _probability_scores(cv.scores)
    yield "  baseline", baseline_text(cv.baseline)
