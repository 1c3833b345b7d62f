"""Answers for the rows of a file, as lines or as the file's table with more columns."""

from typing import Any

import numpy as np

from treegen._util.arrays import Array, Ints
from treegen.api.model import Model, inputs_for
from treegen.api.outputs import check_proba
from treegen.data.text import number_text
from treegen.io.conform import Inputs, hints_for_cells
from treegen.io.file import File, loaded
from treegen.io.raw_table import Texts
from treegen.io.scored import csv_lines, scored_table, with_answers_appended
from treegen.io.source import open_source
from treegen.model.route import route
from treegen.model.tree import Tree
from treegen.options import Parsing


def answer_lines(model: Model, data: Any, parsing: Parsing, *, proba: bool) -> str:
    """A label a line. With `proba` each line is CSV: the label, then each class's probability."""
    leaves, places = _reached(model, inputs_for(model.tree, data, parsing), proba)
    lines = _labels(model.tree, leaves)
    if proba:
        rows = zip(lines, model.tree.shares()[leaves].tolist(), strict=True)
        lines = [
            line.removesuffix("\r\n")
            for line in csv_lines([label, *map(number_text, shares)] for label, shares in rows)
        ]
    return "".join(np.array([line + "\n" for line in lines], object)[places].tolist())


def scored_file(model: Model, data: Any, parsing: Parsing, path: str, *, proba: bool) -> bytes:
    """The table as it was typed, with the prediction, its probability and the leaf's number after each row."""
    data = loaded(data)
    inputs = inputs_for(model.tree, data, parsing)
    leaves, places = _reached(model, inputs, proba)
    columns = [(name, Texts(places, values)) for name, values in _added_columns(model, leaves, proba).items()]
    if isinstance(data, File) and inputs.raw:
        content = with_answers_appended(path, data.content(), inputs.raw, columns)
        if content:
            return content
    every_column = hints_for_cells(model.tree.schema, model.tree.tested.tolist())
    return scored_table(path, open_source(data, parsing, every_column), columns)


def _added_columns(model: Model, leaves: Ints, proba: bool) -> dict[str, list[str]]:
    """The cells that a row gains, for each of these leaves."""
    tree = model.tree
    added = {"prediction": _labels(tree, leaves)}
    if model.classes:
        shares = tree.shares()[leaves]
        added["probability"] = _rounded(shares[np.arange(len(leaves)), tree.output[leaves]])
        if proba:
            for position, name in enumerate(tree.schema.class_names):
                added[f"probability_{name}"] = _rounded(shares[:, position])
    added["leaf"] = [str(number) for number in tree.leaf_number[leaves].tolist()]
    return added


def _reached(model: Model, inputs: Inputs, proba: bool) -> tuple[Ints, Ints]:
    """The leaves that some row reaches, and the place of each row's leaf among them."""
    check_proba(model.saved, proba)
    nodes = route(model.tree, inputs.values, inputs.rows)
    reached = np.bincount(nodes, minlength=len(model.tree)) > 0
    return np.flatnonzero(reached), (np.cumsum(reached) - 1)[nodes]


def _labels(tree: Tree, leaves: Ints) -> list[str]:
    return [tree.schema.task.text(output) for output in tree.output[leaves].tolist()]


def _rounded(shares: Array) -> list[str]:
    return [f"{share:.12g}" for share in shares.tolist()]
