"""An ensemble as text: what it is and which columns matter, and what each column adds to one row's answer."""

import numpy as np

from treegen._util.arrays import Ints
from treegen._util.errors import counted
from treegen.io.conform import Inputs
from treegen.model.describe import printable
from treegen.model.ensemble import Ensemble
from treegen.view.ensemble import answer_rule, ensemble_size, score_class
from treegen.view.text.explain import formula_lines
from treegen.view.text.grid import grid
from treegen.view.text.scores import MOST_COLUMNS, importance_lines

#: The characters of the longest bar, which leave room for the rest on a line of 80.
_BAR_WIDTH = 20


def overview_text(ensemble: Ensemble) -> str:
    """What stands above the outline of one tree."""
    schema = ensemble.schema
    lines = [f"{printable(schema.target)}: {ensemble_size(ensemble)}", f"The answer is {answer_rule(ensemble)}.", ""]
    if any(ensemble.importances):
        shares = dict(zip((column.name for column in schema.columns), ensemble.importances, strict=True))
        lines += [*importance_lines(shares, "in training"), ""]
    return "\n".join([*lines, ""])


def contributions_text(ensemble: Ensemble, leaves: Ints, inputs: Inputs, row: int) -> str:
    """The columns that moved the score of this `row` of the `inputs`, the furthest first. It reaches these `leaves`.

    Of several scores, it is that of the class that is the answer.
    """
    schema = ensemble.schema
    scores = ensemble.scores_at(leaves.tolist())
    (output,) = ensemble.outputs(scores).tolist()
    score = output if ensemble.n_scores > 1 else 0
    contributions = ensemble.contributions(leaves)[:, score]
    before = ensemble.scores_at_roots()[0, score]
    total = scores[0, score]
    is_number = schema.regression and not ensemble.link.uses_exp
    if is_number:  # the score is then the answer, but for its unit and its zero
        contributions *= ensemble.link.slope / (schema.target_scale or 1)
        before = ensemble.link.apply(ensemble.scores_at_roots())[0, 0] / (schema.target_scale or 1)
        total = output
    order = np.argsort(-np.abs(contributions), kind="stable")[: np.count_nonzero(contributions)].tolist()
    largest = np.abs(contributions).max()

    heading = f"adds to the score of class {score_class(ensemble, score)}" if schema.classes else "adds to the score"
    if is_number:
        heading = "adds to the answer"
    rows = [("column", "the row has", heading, "")]
    for position in order[:MOST_COLUMNS]:
        amount = contributions[position]
        bar = ("+" if amount > 0 else "-") * round(_BAR_WIDTH * abs(amount) / largest)
        rows.append((schema.columns[position].name, inputs.cell(row, position), f"{amount:+.6g}", bar))
    if others := order[MOST_COLUMNS:]:
        rows.append((f"{counted(len(others), 'more column')}", "", f"{contributions[others].sum():+.6g}", ""))
    rows.append(("before any test", "", f"{before:+.6g}", ""))
    rows.append(("answer" if is_number else "score", "", f"{total:+.6g}", ""))

    answer = f"{schema.target} = {output:.6g}"
    if schema.classes:
        probability = ensemble.probabilities(scores)[0, output]
        answer = f"{schema.target} = {schema.class_names[output]}, with probability {probability:.4g}"
    formulas = formula_lines(order[:MOST_COLUMNS], inputs, row)
    return "\n".join([*grid(rows, "<<><"), *formulas, printable(answer), f"The answer is {answer_rule(ensemble)}.", ""])
