"""Scores and experiments as text."""

from collections.abc import Mapping
from typing import Any

from treegen._util.errors import counted
from treegen.data.text import label_text
from treegen.grow.heights import Heights
from treegen.model.describe import amount
from treegen.model.metrics import NumberScores, Scores
from treegen.view.text.grid import grid

_BAR = 40
LARGEST_MATRIX, MOST_COLUMNS = 30, 20


def score_texts(scores: Scores, positive: int | None) -> dict[str, str]:
    """The main scores by name, the most general first."""
    if isinstance(scores, NumberScores):
        r2 = {} if scores.r2 is None else {"R²": f"{scores.r2:.4f}"}
        return {"RMSE": f"{scores.rmse:.6g}", "MAE": f"{scores.mae:.6g}"} | r2
    each = {"F1": scores.f1s, "precision": scores.precisions, "recall": scores.recalls}
    macro = "macro-" * (positive is None)
    return {"accuracy": f"{scores.accuracy:.4f}"} | {
        macro + name: f"{scores.of(values, positive):.4f}" for name, values in each.items()
    }


def baseline_text(baseline: Scores) -> str:
    """What needs no tree: `accuracy 0.8830, by always giving the commonest answer`."""
    name, value = next(iter(score_texts(baseline, None).items()))
    answer = "the mean" if isinstance(baseline, NumberScores) else "the commonest answer"
    return f"{name} {value}, by always giving {answer}"


def evaluation_text(result: Mapping[str, Any]) -> str:
    """What `Model.evaluate` returned."""
    head = [
        ("rows", f"{result['rows']:,}"),
        ("tree", f"{counted(result['leaves'], 'leaf')}, depth {result['depth']}"),
    ]
    parts = [_class_parts(result, head) if "accuracy" in result else _number_parts(result, head)]
    ranked = sorted(
        ((name, share) for name, share in result["importances"].items() if share), key=lambda pair: -pair[1]
    )
    if ranked:
        rows = [(name, f"{share:.1%}", "█" * round(share * _BAR)) for name, share in ranked[:MOST_COLUMNS]]
        rest = [f"and {len(ranked) - MOST_COLUMNS:,} more, which --json lists"] * (len(ranked) > MOST_COLUMNS)
        parts.append([*grid([("column", "importance on these rows", ""), *rows], "<><"), *rest])
    return "\n\n".join("\n".join(part) for part in parts) + "\n"


def _number_parts(result: Mapping[str, Any], head: list[tuple[str, str]]) -> list[str]:
    texts = score_texts(NumberScores(*(result[name] for name in ("rows", "rmse", "mae", "r2"))), None)
    return grid([*head, *(texts | {"R²": texts.get("R²", "none, as the target does not vary")}).items()], "<")


def _class_parts(result: Mapping[str, Any], head: list[tuple[str, str]]) -> list[str]:
    f1 = ("macro-F1", f"{result['macro_f1']:.4f}")
    if "f1" in result:
        f1 = ("F1", f"{result['f1']:.4f} (positive class: {label_text(result['positive'])})")
    names = [label_text(each["label"]) for each in result["classes"]]
    classes = [
        (name, *(f"{each[score]:.4f}" for score in ("precision", "recall", "f1")), amount(each["support"]))
        for name, each in zip(names, result["classes"], strict=True)
    ]
    matrix = [f"--json gives the confusion matrix of all {len(names):,} classes"]
    if len(names) <= LARGEST_MATRIX:
        rows = [(name, *map(amount, row)) for name, row in zip(names, result["confusion"], strict=True)]
        matrix = grid([("actual \\ predicted", *names), *rows], "<>")
    scores = grid([*head, ("accuracy", f"{result['accuracy']:.4f}"), f1], "<")
    return [*scores, "", *grid([("class", "precision", "recall", "F1", "rows"), *classes], "<>"), "", *matrix]


def heights_text(heights: Heights) -> str:
    spread = f"standard deviation {heights.random_sd:.2f}, from {min(heights.random)} to {max(heights.random)}"
    head = [
        ("least-confusion tree", f"height {heights.minimum_confusion}"),
        (counted(heights.runs, "random tree"), f"mean height {heights.random_mean:.2f}, {spread}"),
    ]
    most = max(heights.histogram.values())
    bars = [(str(height), f"{count:,}", "█" * -(-count * _BAR // most)) for height, count in heights.histogram.items()]
    return "\n".join([*grid(head, "<"), "", *grid([("height", "trees", ""), *bars], ">><"), ""])
