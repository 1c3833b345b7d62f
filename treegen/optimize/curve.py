"""The curve of size against score that `-O` reports."""

from collections.abc import Mapping, Sequence

from treegen.model.held_out import Trial, pooled_scores
from treegen.model.metrics import NumberScores, Scores
from treegen.model.record import Curve, Point
from treegen.optimize.objective import Objective


def sizes_to_score(chosen: int, most: int) -> list[int]:
    """The root, one test, the `chosen` number of leaves and a few on both sides of it, up to `most`."""
    factors = (0.25, 0.5, 2) if chosen > 3 else (2, 4, 16)
    sizes = {1, 2, *(round(chosen * factor) for factor in factors)}
    return sorted({chosen, *(min(size, most) for size in sizes)})


def size_curve(objective: Objective, trials: Mapping[int, Sequence[Trial]], chosen: int) -> Curve:
    """`trials` has the trees of each size."""
    scores = {size: pooled_scores(own) for size, own in trials.items()}
    points = {size: _point(objective, size, own) for size, own in scores.items()}
    return Curve(objective.metric, scores[chosen].rows, tuple(points.values()), points[chosen])


def _point(objective: Objective, leaves: int, scores: Scores) -> Point:
    if isinstance(scores, NumberScores):
        return Point(leaves, scores.rmse)
    score = {
        "accuracy": scores.accuracy,
        "balanced-accuracy": scores.of(scores.recalls, None),
        "f1": scores.of(scores.f1s, objective.positive),
        "recall": scores.of(scores.recalls, objective.positive),
    }[objective.metric]
    if objective.positive is None:
        return Point(leaves, score)
    false_alarms = (
        scores.confusion[:, objective.positive].sum() - scores.confusion[objective.positive, objective.positive]
    )
    others = scores.support.sum() - scores.support[objective.positive]
    precision = scores.of(scores.precisions, objective.positive)
    return Point(
        leaves, score, precision, float(false_alarms / (others or 1)), 1 - scores.of(scores.recalls, objective.positive)
    )
