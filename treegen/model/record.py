"""What was measured of a tree while it was made. A saved model keeps this, for its report."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from treegen.model.ensemble import Predictor
from treegen.model.held_out import Estimate
from treegen.model.metrics import ClassScores, NumberScores, Scores
from treegen.model.probability_scores import ProbabilityCurves
from treegen.model.tree import Tree

#: The scores on rows that a tree did not grow on, the most trustworthy first.
HELD_OUT = ("cross_validation", "search", "validation")

METRICS = {
    "accuracy": "accuracy",
    "balanced-accuracy": "balanced accuracy",
    "weighted-accuracy": "class-weighted accuracy",
    "cost": "mean cost",
    "f1": "F1",
    "log-loss": "log loss",
    "recall": "recall",
    "rmse": "RMSE",
}


@dataclass(frozen=True)
class Point:
    """What trees of about this many leaves scored on rows that they had not grown on.

    For a positive class, `false_alarms` and `misses` are shares of the other rows and of its own. On the curve of an
    ensemble, `bytes` is its size in flash.
    """

    leaves: int
    score: float
    precision: float | None = None
    false_alarms: float | None = None
    misses: float | None = None
    bytes: int | None = None

    @property
    def size(self) -> int:
        return self.bytes or self.leaves


@dataclass(frozen=True)
class Curve:
    """Size against score, on `rows` held-out rows. `chosen` is the point that stands for the final model.

    A curve of ensembles has none if a single tree was kept.
    """

    metric: str
    rows: int
    points: tuple[Point, ...]
    chosen: Point | None

    @property
    def unit(self) -> str:
        """What the sizes count."""
        return "byte" if self.points[0].bytes else "leaf"

    def title(self, positive: str | None) -> str:
        """The metric in words, given the name of the positive class."""
        if self.metric not in ("f1", "recall"):
            return METRICS[self.metric]
        return f"macro-{METRICS[self.metric]}" if positive is None else f"{METRICS[self.metric]} of {positive}"


@dataclass(frozen=True)
class Record:
    """`training` is kept for regression only, since a classifier's follows from the counts at its leaves.

    `search` scores the trees of the final size that `-O` tried. `baseline`, `importances` and `probability_curves` are
    measured on the rows of the first of `HELD_OUT` that there is. `byte_curve` has the ensembles that `--ensemble`
    tried.
    """

    training: Scores | None = None
    validation: Scores | None = None
    curve: Curve | None = None
    search: Scores | None = None
    cross_validation: Scores | None = None
    baseline: Scores | None = None
    importances: tuple[float, ...] | None = None
    byte_curve: Curve | None = None
    probability_curves: ProbabilityCurves | None = None

    def with_estimate(self, name: str, estimate: Estimate, predictor: Predictor) -> "Record":
        """The record of the final `predictor`, with one of `HELD_OUT`."""
        scores: dict[str, Any] = {name: estimate.scores}
        importances = estimate.importances(predictor) if isinstance(predictor, Tree) else None
        return replace(
            self, **scores, baseline=estimate.baseline, importances=importances, probability_curves=estimate.curves
        )

    def scores(self) -> dict[str, Scores]:
        """The scores that there are, by the name of their field."""
        return {name: value for name, value in vars(self).items() if isinstance(value, ClassScores | NumberScores)}

    def plain(self) -> dict[str, Any]:
        """As values for JSON. Figures are rounded, so that the order of a sum does not show in a diff."""
        plain: dict[str, Any] = {name: _plain_scores(scores) for name, scores in self.scores().items()}
        if self.importances is not None:
            plain["importances"] = self.importances
        for name, curve in (("curve", self.curve), ("byte_curve", self.byte_curve)):
            if curve:
                points = [
                    [each.size, _rounded(each.score), *([each.leaves] if each.bytes else [])] for each in curve.points
                ]
                chosen = curve.chosen and curve.chosen.size
                plain[name] = {"metric": curve.metric, "rows": curve.rows, "points": points, "chosen": chosen}
        if self.probability_curves:
            plain |= asdict(self.probability_curves)
        return plain


def _rounded(value: float | None) -> float | None:
    if value is None:
        return None
    return int(value) if value % 1 == 0 and abs(value) < 2**53 else float(f"{value:.10g}")


def _plain_scores(scores: Scores) -> dict[str, Any]:
    if isinstance(scores, NumberScores):
        return {name: _rounded(value) for name, value in asdict(scores).items()}
    cells = [[*pair, _rounded(float(scores.confusion[*pair]))] for pair in np.argwhere(scores.confusion).tolist()]
    plain = {"rows": scores.rows, "classes": scores.classes, "confusion": cells}
    if scores.probabilities:
        return plain | {name: _rounded(value) for name, value in asdict(scores.probabilities).items()}
    return plain
