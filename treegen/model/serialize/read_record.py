"""Reads and checks the record of a saved model."""

from typing import Any

import numpy as np

from treegen.data.schema import MAX_CLASSES, Schema
from treegen.model.metrics import ClassScores, NumberScores, Scores
from treegen.model.probability_scores import ProbabilityCurves, ProbabilityScores
from treegen.model.record import HELD_OUT, METRICS, Curve, Point, Record
from treegen.model.serialize.checks import are_counts, are_labels, are_shares, finite, get, need


def read_record(entry: dict[str, Any], schema: Schema) -> Record:
    names = ("training", "baseline", *HELD_OUT)
    scores = {name: _scores(entry[name], schema, f'"{name}"') for name in names if name in entry}
    importances = get(entry, "importances", list, "the record", None)
    need(
        importances is None or are_shares(importances, len(schema.columns)),
        '"importances" must have a share for each column',
    )
    return Record(
        **scores,
        curve=_curve(entry["curve"], in_bytes=False) if "curve" in entry else None,
        byte_curve=_curve(entry["byte_curve"], in_bytes=True) if "byte_curve" in entry else None,
        importances=None if importances is None else tuple(importances),
        probability_curves=_probability_curves(entry) if "calibration" in entry else None,
    )


def _probability_curves(entry: dict[str, Any]) -> ProbabilityCurves:
    def points(name: str, width: int) -> tuple[tuple[float, ...], ...]:
        given = get(entry, name, list, "the record")
        need(all(are_shares(point, width) for point in given), f'each point of "{name}" must be {width} shares')
        return tuple(map(tuple, given))

    return ProbabilityCurves(points("calibration", 3), points("precision_recall", 2))


def _rows(entry: Any, where: str) -> int:
    rows: int = get(entry, "rows", int, where)
    need(0 < rows < 2**53, f'"rows" of {where} must be from 1 up')
    return rows


def _scores(entry: Any, schema: Schema, where: str) -> Scores:
    rows = _rows(entry, where)
    if not schema.classes:
        rmse, mae, r2 = map(entry.get, ("rmse", "mae", "r2"))
        need(are_counts([rmse, mae], 2) and (r2 is None or finite(r2)), f"the scores of {where} must be numbers")
        return NumberScores(rows, rmse, mae, r2)
    classes = get(entry, "classes", list, where)
    cells = get(entry, "confusion", list, where)
    own = tuple(classes[: len(schema.classes)]) == schema.classes and len(classes) <= 2 * MAX_CLASSES
    need(own and are_labels(classes), f"the classes of {where} must start with those of the target")
    confusion = np.zeros((len(classes), len(classes)))
    for cell in cells:
        fits = are_counts(cell, 3) and all(type(position) is int and position < len(classes) for position in cell[:2])
        need(fits, f"each cell of the confusion of {where} must be two class positions and a count")
        confusion[cell[0], cell[1]] = cell[2]
    need(confusion.any(), f"the confusion of {where} is empty")
    probabilities = None
    if "log_loss" in entry:
        auc, log_loss, brier = map(entry.get, ("auc", "log_loss", "brier"))
        need(are_counts([0 if auc is None else auc, log_loss, brier], 3), f"the scores of {where} must be numbers")
        probabilities = ProbabilityScores(auc, log_loss, brier)
    return ClassScores(rows, tuple(classes), confusion, probabilities, schema.with_classes(tuple(classes)).costs)


def _curve(entry: Any, *, in_bytes: bool) -> Curve:
    where = "the curve"
    metric = get(entry, "metric", str, where)
    pairs = get(entry, "points", list, where)
    need(metric in METRICS, f"the metric of {where} must be one of {', '.join(METRICS)}")
    fits = all(are_counts(pair, 3 if in_bytes else 2) and all(map(_is_size, pair[::2])) for pair in pairs)
    need(pairs and fits, f"each point of {where} must be a size and a score and, after bytes, a number of leaves")
    points = {
        size: Point(leaves[0], score, bytes=size) if in_bytes else Point(size, score)
        for size, score, *leaves in sorted(pairs)
    }
    chosen = get(entry, "chosen", int, where, None)
    need(
        chosen in points or (in_bytes and chosen is None), f'"chosen" of {where} must be the size of one of its points'
    )
    return Curve(metric, _rows(entry, where), tuple(points.values()), points.get(chosen))


def _is_size(value: Any) -> bool:
    return type(value) is int and 0 < value < 2**53
