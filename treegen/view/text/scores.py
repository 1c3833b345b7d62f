"""Scores and experiments as text."""

import math
from collections.abc import Mapping
from typing import Any

from treegen._util.errors import counted
from treegen.data.text import label_text
from treegen.grow.heights import Heights
from treegen.model.describe import weight_text
from treegen.model.metrics import NumberScores, Scores
from treegen.model.probability_scores import ProbabilityScores
from treegen.view.text.grid import grid

#: The characters of a full bar, which leave room for its label on a line of 80.
_BAR_WIDTH = 40
#: A confusion matrix of more classes is too wide to read.
LARGEST_MATRIX = 30
#: Importances are listed for at most so many columns, about a screenful.
MOST_COLUMNS = 20


def score_texts(scores: Scores, positive: int | None) -> dict[str, str]:
    """The main scores by name, the most general first."""
    if isinstance(scores, NumberScores):
        texts = {"RMSE": f"{scores.rmse:.6g}", "MAE": f"{scores.mae:.6g}"}
        if scores.r2 is not None:
            texts["R²"] = f"{scores.r2:.4f}"
        return texts
    texts = {} if scores.costs is None else {"mean cost": f"{scores.cost:.4f}"}
    texts["accuracy"] = f"{scores.accuracy:.4f}"
    prefix = "macro-" if positive is None else ""
    for name, by_class in (("F1", scores.f1s), ("precision", scores.precisions), ("recall", scores.recalls)):
        texts[prefix + name] = f"{scores.of(by_class, positive):.4f}"
    return texts


def probability_texts(scores: ProbabilityScores | None) -> dict[str, str]:
    """The scores of probabilities by name."""
    if scores is None:
        return {}
    auc = {} if scores.auc is None else {"AUC": f"{scores.auc:.4f}"}
    return auc | {"log loss": f"{scores.log_loss:.4f}", "Brier score": f"{scores.brier:.4f}"}


def baseline_text(baseline: Scores) -> str:
    """What needs no tree: `accuracy 0.8830, by always giving the commonest answer`."""
    name, value = next(iter(score_texts(baseline, None).items()))
    if isinstance(baseline, NumberScores):
        answer = "the mean"
    else:
        answer = "the commonest answer" if baseline.costs is None else "the cheapest answer"
    return f"{name} {value}, by always giving {answer}"


def evaluation_text(result: Mapping[str, Any], *, is_ensemble: bool) -> str:
    """What `Model.evaluate` returned. The importances of an ensemble are those of its training."""
    size = f"{counted(result['leaves'], 'leaf')}, depth {result['depth']}"
    head = [
        ("rows", f"{result['rows']:,}"),
        ("trees", f"{result['trees']:,}, with {size}") if is_ensemble else ("tree", size),
    ]
    if "accuracy" in result:
        paragraphs = [grid(head + _classification_scores(result), "<"), _class_lines(result), _matrix_lines(result)]
    else:
        paragraphs = [grid(head + _regression_scores(result), "<")]
    if any(result["importances"].values()):
        paragraphs.append(importance_lines(result["importances"], "in training" if is_ensemble else "on these rows"))
    return "\n\n".join("\n".join(lines) for lines in paragraphs) + "\n"


def _regression_scores(result: Mapping[str, Any]) -> list[tuple[str, str]]:
    scores = NumberScores(rows=result["rows"], rmse=result["rmse"], mae=result["mae"], r2=result["r2"])
    texts = score_texts(scores, None)
    texts.setdefault("R²", "none, as the target does not vary")
    return list(texts.items())


def _classification_scores(result: Mapping[str, Any]) -> list[tuple[str, str]]:
    texts = {}
    if "cost" in result:
        texts["mean cost"] = f"{result['cost']:.4f} (the best constant answer: {result['baseline_cost']:.4f})"
    texts["accuracy"] = f"{result['accuracy']:.4f}"
    if "f1" in result:
        texts["F1"] = f"{result['f1']:.4f} (positive class: {label_text(result['positive'])})"
    else:
        texts["macro-F1"] = f"{result['macro_f1']:.4f}"
    texts |= probability_texts(ProbabilityScores(result["auc"], result["log_loss"], result["brier"]))
    return list(texts.items())


def _class_lines(result: Mapping[str, Any]) -> list[str]:
    rows = [["class", "precision", "recall", "F1", "rows"]]
    for each in result["classes"]:
        scores = [f"{each[score]:.4f}" for score in ("precision", "recall", "f1")]
        rows.append([label_text(each["label"]), *scores, weight_text(each["support"])])
    return grid(rows, "<>")


def _matrix_lines(result: Mapping[str, Any]) -> list[str]:
    names = [label_text(each["label"]) for each in result["classes"]]
    if len(names) > LARGEST_MATRIX:
        return [f"--json gives the confusion matrix of all {len(names):,} classes"]
    rows = [(name, *map(weight_text, row)) for name, row in zip(names, result["confusion"], strict=True)]
    return grid([("actual \\ predicted", *names), *rows], "<>")


def importance_lines(importances: Mapping[str, float], basis: str) -> list[str]:
    """The columns that have any importance, the most important first."""
    ranked = sorted(((name, share) for name, share in importances.items() if share), key=lambda pair: -pair[1])
    rows = [(name, f"{share:.1%}", "█" * round(share * _BAR_WIDTH)) for name, share in ranked[:MOST_COLUMNS]]
    lines = grid([("column", f"importance {basis}", ""), *rows], "<><")
    if len(ranked) > MOST_COLUMNS:
        lines.append(f"and {len(ranked) - MOST_COLUMNS:,} more, which evaluate --json lists")
    return lines


def heights_text(heights: Heights) -> str:
    """The height of the least-confusion tree, and a histogram of the heights of random ones."""
    spread = f"standard deviation {heights.random_sd:.2f}, from {min(heights.random)} to {max(heights.random)}"
    head = [
        ("least-confusion tree", f"height {heights.minimum_confusion}"),
        (counted(heights.runs, "random tree"), f"mean height {heights.random_mean:.2f}, {spread}"),
    ]
    most = max(heights.histogram.values())
    bars = [
        (str(height), f"{count:,}", "█" * math.ceil(count * _BAR_WIDTH / most))
        for height, count in heights.histogram.items()
    ]
    return "\n".join([*grid(head, "<"), "", *grid([("height", "trees", ""), *bars], ">><"), ""])
