"""The result of scoring a model on labelled rows."""

from typing import Any

from treegen._util.arrays import Floats
from treegen.model.metrics import ClassScores, Scores


def figures(scores: Scores, positive: int | None) -> dict[str, Any]:
    """Scores as plain values for JSON."""
    if not isinstance(scores, ClassScores):
        return {"rows": scores.rows, "rmse": scores.rmse, "mae": scores.mae, "r2": scores.r2}
    by_class = {"precision": scores.precisions, "recall": scores.recalls, "f1": scores.f1s}
    result: dict[str, Any] = {"rows": scores.rows, "accuracy": scores.accuracy}
    if positive is not None:
        result["positive"] = scores.classes[positive]
        result.update(_figures_of_class(by_class, positive))
    result["macro_f1"] = scores.of(scores.f1s, None)
    if scores.costs is not None:
        result.update(cost=scores.cost, baseline_cost=scores.baseline_cost)
    if scores.probabilities:
        result.update(vars(scores.probabilities))
    by_class["support"] = scores.support
    result["classes"] = [
        {"label": label, **_figures_of_class(by_class, position)} for position, label in enumerate(scores.classes)
    ]
    is_whole = (scores.confusion % 1 == 0).all() and scores.confusion.max() < 2**53
    result["confusion"] = (scores.confusion.astype(int) if is_whole else scores.confusion).tolist()
    return result


def _figures_of_class(by_class: dict[str, Floats], position: int) -> dict[str, float]:
    return {name: float(values[position]) for name, values in by_class.items()}


class Evaluation(dict[str, Any]):
    """The object that `treegen evaluate --json` prints. Its keys are also attributes: `result.accuracy`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"this evaluation has no {name!r}, only {', '.join(self)}")
        return self[name]
