"""Answers for the rows of a file, as lines or as the file's table with more columns."""

from typing import Any

import numpy as np

from treegen._util.arrays import Array, Ints
from treegen.api.model import Model, inputs_for
from treegen.api.outputs import check_proba
from treegen.data.text import number_text
from treegen.io.conform import Inputs, expected_names
from treegen.io.file import File, loaded
from treegen.io.raw_table import Hints, Texts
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
        lines = [line[:-2] for line in csv_lines([label, *map(number_text, shares)] for label, shares in rows)]
    return "".join(np.array([line + "\n" for line in lines], object)[places].tolist())


def scored_file(model: Model, data: Any, parsing: Parsing, path: str, *, proba: bool) -> bytes:
    """The table as it was typed, with the prediction, its probability and the leaf's number after each row."""
    data, tree = loaded(data), model.tree
    leaves, places = _reached(model, inputs := inputs_for(model.tree, data, parsing), proba)
    added = [("prediction", _labels(tree, leaves))]
    if model.classes:
        shares = tree.shares()[leaves]
        added.append(("probability", _rounded(shares[np.arange(len(leaves)), tree.output[leaves]])))
        added += [
            (f"probability_{name}", _rounded(shares[:, i])) for i, name in enumerate(tree.schema.class_names) if proba
        ]
    added.append(("leaf", list(map(str, tree.leaf_number[leaves].tolist()))))
    columns = [(name, Texts(places, values)) for name, values in added]
    if (
        isinstance(data, File)
        and inputs.raw
        and (content := with_answers_appended(path, data.content(), inputs.raw, columns))
    ):
        return content
    sheet = open_source(data, parsing, Hints(expected_names(tree.schema), lambda names, sample: range(len(names))))
    return scored_table(path, sheet, columns)


def _reached(model: Model, inputs: Inputs, proba: bool) -> tuple[Ints, Ints]:
    """The leaves that some row reaches, and the place of each row's leaf among them."""
    check_proba(model.saved, proba)
    nodes = route(model.tree, inputs.values, inputs.rows)
    reached = np.bincount(nodes, minlength=len(model.tree)) > 0
    return np.flatnonzero(reached), (np.cumsum(reached) - 1)[nodes]


def _labels(tree: Tree, leaves: Ints) -> list[str]:
    spell = number_text if tree.schema.regression else tree.schema.class_names.__getitem__
    return list(map(spell, tree.output[leaves].tolist()))


def _rounded(shares: Array) -> list[str]:
    return [f"{share:.12g}" for share in shares.tolist()]
