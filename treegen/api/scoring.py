"""Answers for the rows of a file, as lines or as the file's table with more columns."""

import functools
from typing import Any, NamedTuple

import numpy as np

from treegen._util.arrays import Array, Floats, Ints
from treegen.api.model import Model, inputs_for
from treegen.api.outputs import check_proba
from treegen.data.schema import Schema
from treegen.data.text import number_text
from treegen.io.conform import Inputs, hints_for_cells
from treegen.io.file import File, loaded
from treegen.io.raw_table import Texts
from treegen.io.scored import csv_lines, scored_table, with_answers_appended
from treegen.io.source import open_source
from treegen.model.ensemble import Ensemble
from treegen.model.model_data import ModelData
from treegen.model.route import route
from treegen.model.scores import ensemble_scores
from treegen.options import Parsing


class _Answers(NamedTuple):
    """The answers that some row gets, and the place of each row's among them. Rows in one leaf of a tree share one.

    `probabilities` has no columns for regression. Only a single tree has `leaf_numbers`.
    """

    outputs: Array
    probabilities: Floats
    leaf_numbers: Ints | None
    places: Ints


def answer_lines(model: Model, data: Any, parsing: Parsing, *, proba: bool, leaf: bool = False) -> str:
    """A label a line. With `proba` or `leaf` each line is CSV: the label, each class's probability, and the leaf."""
    predictor = model.saved.predictor
    answers = _answers(model, inputs_for(predictor, data, parsing), proba)
    lines = _labels(predictor.schema, answers.outputs)
    if proba or leaf:
        figures = answers.probabilities if proba else answers.probabilities[:, :0]
        if leaf and answers.leaf_numbers is not None:
            figures = np.column_stack([figures, answers.leaf_numbers])
        rows = zip(lines, figures.tolist(), strict=True)
        lines = [
            line.removesuffix("\r\n") for line in csv_lines([label, *map(number_text, own)] for label, own in rows)
        ]
    return "".join(np.array([line + "\n" for line in lines], object)[answers.places].tolist())


def scored_file(model: Model, data: Any, parsing: Parsing, path: str, *, proba: bool) -> bytes:
    """The table as it was typed, with the prediction, its probability and any leaf's number after each row."""
    data = loaded(data)
    predictor = model.saved.predictor
    inputs = inputs_for(predictor, data, parsing)
    answers = _answers(model, inputs, proba)
    added = _added_columns(model.saved, answers, proba)
    columns = [(name, Texts(answers.places, values)) for name, values in added.items()]
    if isinstance(data, File) and inputs.raw:
        content = with_answers_appended(path, data.content(), inputs.raw, columns)
        if content:
            return content
    every_column = hints_for_cells(predictor.schema, predictor.tested.tolist())
    return scored_table(path, open_source(data, parsing, every_column), columns)


def _added_columns(saved: ModelData, answers: _Answers, proba: bool) -> dict[str, list[str]]:
    """The cells that a row gains, for each of these answers."""
    schema = saved.predictor.schema
    outputs, probabilities, leaf_numbers, _ = answers
    added = {"prediction": _labels(schema, outputs)}
    if schema.classes:
        added["probability"] = _rounded(probabilities[np.arange(len(outputs)), outputs])
        for position, name in enumerate(schema.class_names):
            if proba or (position == saved.positive and len(schema.classes) == 2):
                added[f"probability_{name}"] = _rounded(probabilities[:, position])
    if leaf_numbers is not None:
        added["leaf"] = list(map(str, leaf_numbers.tolist()))
    return added


def _answers(model: Model, inputs: Inputs, proba: bool) -> _Answers:
    check_proba(model.saved, proba)
    predictor = model.saved.predictor
    if isinstance(predictor, Ensemble):
        scores = ensemble_scores(predictor, inputs.values, inputs.rows)
        probabilities = predictor.probabilities(scores) if model.classes else scores[:, :0]
        return _Answers(predictor.outputs(scores), probabilities, None, np.arange(inputs.rows))
    nodes = route(predictor, inputs.values, inputs.rows)
    reached = np.bincount(nodes, minlength=len(predictor)) > 0
    probabilities = predictor.shares()[reached] if model.classes else predictor.value[reached, :0]
    places = (np.cumsum(reached) - 1)[nodes]
    return _Answers(predictor.output[reached], probabilities, predictor.leaf_number[reached], places)


def _labels(schema: Schema, outputs: Array) -> list[str]:
    return list(map(functools.cache(schema.task.text), outputs.tolist()))


def _rounded(shares: Array) -> list[str]:
    return [f"{share:.12g}" for share in shares.tolist()]
