"""The result of scoring a model on labelled rows."""

from typing import Any

from treegen.model.metrics import ClassScores, Scores


def figures(scores: Scores, positive: int | None) -> dict[str, Any]:
    """Scores as plain values for JSON."""
    if not isinstance(scores, ClassScores):
        return {"rows": scores.rows, "rmse": scores.rmse, "mae": scores.mae, "r2": scores.r2}
    each = {"precision": scores.precisions, "recall": scores.recalls, "f1": scores.f1s}
    result: dict[str, Any] = {"rows": scores.rows, "accuracy": scores.accuracy}
    if positive is not None:
        result |= {"positive": scores.classes[positive]} | {
            name: float(values[positive]) for name, values in each.items()
        }
    each["support"] = scores.support
    whole = (scores.confusion % 1 == 0).all() and scores.confusion.max() < 2**53
    return result | {
        "macro_f1": scores.of(scores.f1s, None),
        "classes": [
            {"label": label} | {name: float(values[position]) for name, values in each.items()}
            for position, label in enumerate(scores.classes)
        ],
        "confusion": (scores.confusion.astype(int) if whole else scores.confusion).tolist(),
    }


class Evaluation(dict[str, Any]):
    """The object that `treegen evaluate --json` prints. Its keys are also attributes: `result.accuracy`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"this evaluation has no {name!r}, only {', '.join(self)}")
        return self[name]
