"""The scores in the report: a headline, and a section for each set of rows that the tree was scored on."""

from typing import NamedTuple

from treegen._util.errors import counted
from treegen.data.text import label_text
from treegen.model.describe import printable, weight_text
from treegen.model.ensemble import Ensemble
from treegen.model.metrics import ClassScores, Scores, ratio
from treegen.model.model_data import ModelData
from treegen.model.record import HELD_OUT, METRICS
from treegen.view.context import size_text
from treegen.view.task_view import task_view
from treegen.view.text.scores import LARGEST_MATRIX, baseline_text, probability_texts, score_texts

#: The title and the caveat of each set of scores, the most trustworthy first.
_SECTIONS = {
    "cross_validation": ("Cross-validation", "each scored by a {model} that was made in the same way without it."),
    "search": ("Held-out", "which {model}s of this size did not learn from. They also chose the size."),
    "validation": ("Validation", "which also chose the pruning, so these scores flatter the tree."),
    "training": ("Training", "which the {model} learned from. This is no measure of how it does on new rows."),
}


class MatrixRow(NamedTuple):
    """An actual class in the confusion matrix. `cells` has the text of each count, and its share of the row."""

    name: str
    cells: list[tuple[str, float]]
    recall: float
    precision: float


class ScoreSection(NamedTuple):
    """One set of scores. `matrix` is empty for regression, and where there are too many classes."""

    title: str
    caveat: str
    figures: dict[str, str]
    matrix: list[MatrixRow]


def headline(saved: ModelData) -> str:
    """The most trustworthy score on new rows, beside the baseline."""
    recorded = saved.record.scores()
    basis = next((name for name in HELD_OUT if name in recorded), None)
    if basis is None and isinstance(saved.predictor, Ensemble):
        return "There is no score on new rows. treegen evaluate measures one."
    if basis is None:
        return "There is no score on new rows. For a table of examples, treegen build --cv 5 measures one."
    name, value = next(iter(score_texts(recorded[basis], saved.positive).items()))
    text = f"On new rows: {name} {value}"
    curve = saved.record.byte_curve if isinstance(saved.predictor, Ensemble) else saved.record.curve
    if basis == "search" and curve and curve.chosen and METRICS[curve.metric] != name:
        positive = None if saved.positive is None else printable(saved.predictor.schema.class_names[saved.positive])
        aim = f"{curve.title(positive)} {curve.chosen.score:.4f}"
        return f"On new rows: {aim}, which it was built for, and {name} {value}."
    if basis == "validation":
        text += ", or somewhat worse, since these rows chose the pruning"
    if "baseline" in recorded:
        text += f". Baseline: {baseline_text(recorded['baseline'])}"
    return f"{text}."


def score_sections(saved: ModelData) -> list[ScoreSection]:
    """A section for each set of scores that the model has."""
    is_ensemble = isinstance(saved.predictor, Ensemble)
    training = saved.record.training if is_ensemble else task_view(saved).training_scores()
    by_basis = {**saved.record.scores(), "training": training}
    sections = []
    for basis, (title, caveat) in _SECTIONS.items():
        scores = by_basis.get(basis)
        if scores is None:
            continue
        if scores.rows:
            rows = counted(scores.rows, "row")
        else:
            rows = size_text(saved.tree, float(saved.examples[0].sum()), weight_prefix="rows of total weight")
        figures = score_texts(scores, saved.positive)
        if isinstance(scores, ClassScores):
            figures |= probability_texts(scores.probabilities)
        caveat = caveat.format(model="model" if is_ensemble else "tree")
        sections.append(ScoreSection(title, f"On {rows}, {caveat}", figures, _matrix(scores)))
    return sections


def _matrix(scores: Scores) -> list[MatrixRow]:
    if not isinstance(scores, ClassScores) or len(scores.classes) > LARGEST_MATRIX:
        return []
    counts = scores.confusion.tolist()
    shares = ratio(scores.confusion, scores.support[:, None]).tolist()
    return [
        MatrixRow(
            name=printable(label_text(label)),
            cells=list(zip(map(weight_text, counts[actual]), shares[actual], strict=True)),
            recall=scores.recalls[actual],
            precision=scores.precisions[actual],
        )
        for actual, label in enumerate(scores.classes)
    ]
