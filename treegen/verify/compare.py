"""Compares what generated code answers with what the model does. The only tolerance is for what needs `exp`."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from treegen._util.arrays import Ints
from treegen._util.errors import OptionError, counted, suggestion
from treegen.codegen.c.fixed_point import FIXED_POINT_TOLERANCE, PROBA_SCALE, in_parts
from treegen.codegen.c.numbers import NUMBERS
from treegen.codegen.language import Request
from treegen.codegen.sql.emitter import Sql
from treegen.data.column import DateColumn
from treegen.formats import find_format, languages
from treegen.io.conform import Inputs
from treegen.model.ensemble import Ensemble, Predictor
from treegen.model.link import EXP_TOLERANCE
from treegen.model.monotone import broken_direction
from treegen.model.route import route
from treegen.model.tree import Tree
from treegen.verify.engines import PROBE_TABLE, run_sql
from treegen.verify.operands import leaves_the_range
from treegen.verify.probes import Probes, derive
from treegen.verify.programs import Answer, run_program

_SECONDS_PER_DAY = 86_400
#: Days since 1970 in about the years 1700 to 4700, which every SQL engine takes as dates.
_FIRST_DAY = -100_000
_LAST_DAY = 1_000_000


@dataclass(frozen=True)
class Verdict:
    """True if the code agreed on every row. Without formulas, no input can reach the leaves that were not covered.

    Of a model with `directions` on so many columns, it is also true only if there is no `broken_direction`.
    """

    language: str
    rows: int
    leaves_covered: int
    leaves: int
    disagreements: int
    first_disagreement: str | None
    directions: int = 0
    broken_direction: str | None = None

    def __bool__(self) -> bool:
        return not (self.disagreements or self.broken_direction)

    def __str__(self) -> str:
        cover = f"{counted(self.rows, 'row')}, covering {self.leaves_covered:,} of {counted(self.leaves, 'leaf')}"
        lines = [f"{self.language} agrees with the model on all {cover}"]
        if self.disagreements:
            lines = [f"{self.language} disagrees with the model on {self.disagreements:,} of {cover}"]
            lines.append(str(self.first_disagreement))
        if self.directions:
            kept = f"the model keeps the direction of {counted(self.directions, 'column')} for every input"
            lines.append(self.broken_direction or kept)
        return "\n".join(lines)


def verify(
    format: str,
    request: Request,
    inputs: Inputs | None,
    alter: Callable[[str], str] = str,
    model: Predictor | None = None,
) -> Verdict:
    """Run the code in this language on the `inputs` and on rows derived from the tree, and compare with the model.

    `alter` may change the source before it is run, which shows that faults are caught. The `model` is the one that the
    request was made from, where that has changed it.
    """
    if format not in languages():
        raise OptionError(f"{format!r} is no language to verify; {suggestion(str(format), languages())}")
    probes = derive(request.predictor, inputs, NUMBERS[request.number], proba=request.proba, leaf=request.leaf)
    emitter = find_format(format).load()
    if issubclass(emitter, Sql):
        sql = emitter(replace(request, sql_table=request.sql_table and PROBE_TABLE))
        language = f"{format} ({sql.dialect.name})"
        probes = _in_whole_seconds(probes)
        if sql.dialect.stops_at_overflow:
            probes = _within_range(probes, inputs.rows if inputs else 0)
        answers = _sql_answers(sql, alter, probes, _original_texts(sql, inputs))
    else:
        program = emitter(request)
        language = format
        answers = run_program(program, alter(program.render()), probes)
    return _compare(
        language, request, model or request.predictor, probes, answers, n_data_rows=inputs.rows if inputs else 0
    )


def _sql_answers(sql: Sql, alter: Callable[[str], str], probes: Probes, texts: dict[str, list[str]]) -> list[Answer]:
    """A whole SELECT has an ensemble's scores before its results. Those of expressions take a query of their own."""
    n_results = len(sql.scored.results if sql.scored else sql.expressions)
    n_scores = len(sql.scored.scores) if sql.scored else 0
    rows = run_sql(sql, alter(sql.render()), probes, texts, n_results + n_scores if sql.table else n_results)
    if sql.table:
        rows = [(*row[n_scores:], *row[:n_scores]) for row in rows]
    elif n_scores:
        scores = run_sql(sql, alter(sql.render_scores()), probes, texts, n_scores)
        rows = [(*row, *own) for row, own in zip(rows, scores, strict=True)]
    read_output = float if sql.schema.regression else str
    return [(read_output(output), *map(float, figures)) for output, *figures in rows]


def _compare(
    language: str, request: Request, predictor: Predictor, probes: Probes, answers: list[Answer], n_data_rows: int
) -> Verdict:
    """A row that the code gave no answer for is a disagreement. The first `n_data_rows` probes are the user's."""
    if isinstance(predictor, Ensemble):
        expected, leaves_covered = _ensemble_answers(predictor, probes, proba=request.proba)
    else:
        expected, leaves_covered = _tree_answers(predictor, probes, request)
    pairs = list(zip_longest(expected, answers[: len(expected)]))
    inexact = _inexact_places(request)
    tolerance = FIXED_POINT_TOLERANCE if NUMBERS[request.number].is_integer else EXP_TOLERANCE
    wrong_rows = [
        row
        for row, (of_model, of_code) in enumerate(pairs)
        if of_model != of_code and not _is_within_bound(of_model, of_code, inexact, tolerance)
    ]
    first_disagreement = None
    if wrong_rows:
        row = wrong_rows[0]
        of_model, of_code = pairs[row]
        source = f"data row {row + 1}" if row < n_data_rows else "an input derived from the model"
        first_disagreement = (
            f"first on {source}: {probes.row(row)}\n"
            f"the model gives {_answer_text(of_model)}, and the code {_answer_text(of_code)}"
        )
    return Verdict(
        language=language,
        rows=len(expected),
        leaves_covered=leaves_covered,
        leaves=predictor.n_leaves,
        disagreements=len(wrong_rows),
        first_disagreement=first_disagreement,
        directions=sum(bool(column.direction) for column in predictor.schema.columns),
        broken_direction=broken_direction(predictor),
    )


def _tree_answers(tree: Tree, probes: Probes, request: Request) -> tuple[list[Answer], int]:
    """What the code must answer for each row, and how many leaves the rows reach."""
    leaves = route(tree, probes.for_model(tree.schema), len(probes.cells)).tolist()
    names = tree.schema.class_names
    figures = tree.shares() if request.proba else np.zeros((len(tree), 0))
    if NUMBERS[request.number].is_integer:
        figures = in_parts(figures) / PROBA_SCALE
    if request.leaf:
        figures = np.column_stack([figures, tree.leaf_number])
    answers: dict[int, Answer] = {}
    for leaf in set(leaves):
        output = names[tree.output[leaf]] if names else float(tree.output[leaf])
        answers[leaf] = (output, *figures[leaf].tolist())
    return [answers[leaf] for leaf in leaves], len(answers)


def _ensemble_answers(ensemble: Ensemble, probes: Probes, *, proba: bool) -> tuple[list[Answer], int]:
    """The same, with the scores last. They show a wrong leaf where the label does not.

    Each tree is routed on its own, which has no code in common with the tables of C.
    """
    values = probes.for_model(ensemble.schema)
    rows = len(probes.cells)
    leaves_covered = 0

    def leaves_of(tree: Tree) -> Ints:
        nonlocal leaves_covered
        leaves = route(tree, values, rows)
        leaves_covered += int(np.count_nonzero(np.bincount(leaves)))
        return leaves

    scores = ensemble.scores_at(map(leaves_of, ensemble.trees), rows)
    names = ensemble.schema.class_names
    outputs = [names[output] if names else output for output in ensemble.outputs(scores).tolist()]
    figures = np.hstack([ensemble.probabilities(scores), scores]) if proba else scores
    return [(output, *own) for output, own in zip(outputs, figures.tolist(), strict=True)], leaves_covered


def _inexact_places(request: Request) -> range:
    """The places in an answer that come from `exp`: an ensemble's probabilities, or its number."""
    predictor = request.predictor
    if not (isinstance(predictor, Ensemble) and predictor.link.uses_exp):
        return range(0)
    if predictor.schema.regression:
        return range(1)
    return range(1, 1 + len(predictor.schema.classes) if request.proba else 1)


def _is_within_bound(of_model: Answer, of_code: Answer | None, inexact: range, tolerance: float) -> bool:
    """Whether the answers are equal, but for the `tolerance` at the `inexact` places."""
    if of_code is None or len(of_code) != len(of_model):
        return False
    for place, (wanted, given) in enumerate(zip(of_model, of_code, strict=True)):
        if place in inexact and isinstance(wanted, float) and isinstance(given, float):
            if not math.isclose(wanted, given, rel_tol=tolerance, abs_tol=tolerance):
                return False
        elif wanted != given:
            return False
    return True


def _answer_text(answer: Answer | None) -> str:
    return ", ".join(map(repr, answer or ["nothing"]))


def _original_texts(sql: Sql, inputs: Inputs | None) -> dict[str, list[str]]:
    """The numbers and dates of a text file as an import would have them, for a SELECT that is to read those."""
    if not (sql.table and inputs and inputs.raw and inputs.raw.source_facts.get("format") == "text"):
        return {}
    texts = {column.name: inputs.cells(column) for column in sql.tested if not column.takes_text}
    return {name: [cells.values[code] for code in cells.codes.tolist()] for name, cells in texts.items() if cells}


def _within_range(probes: Probes, n_data_rows: int) -> Probes:
    """Without the derived inputs at which a formula would overflow or underflow. The user's rows stay."""
    schema = probes.predictor.schema
    values = dict(enumerate(probes.for_model(schema)))
    is_kept = np.ones(len(probes.cells), np.bool_)
    for position in schema.derived.keys() & set(probes.predictor.tested.tolist()):
        is_kept &= ~leaves_the_range(schema.derived[position].formula.expression, values)
    is_kept[:n_data_rows] = True
    return replace(probes, cells=probes.cells[is_kept])


def _in_whole_seconds(probes: Probes) -> Probes:
    """Not every float is a date in SQL, so use the nearest second to each value, and the seconds on either side."""
    is_date = np.array([isinstance(column, DateColumn) for column in probes.columns], np.bool_)
    if not is_date.any():
        return probes
    seconds = np.rint(np.clip(probes.cells, _FIRST_DAY, _LAST_DAY) * _SECONDS_PER_DAY)
    cells = [np.where(is_date, (seconds + shift) / _SECONDS_PER_DAY, probes.cells) for shift in (0, -1, 1)]
    return replace(probes, cells=np.concatenate(cells))
