"""Answers for the rows of a file, as lines or as the file's table with more columns."""

import csv
import io
from typing import Any

import numpy as np

from treegen.api.model import Model
from treegen.api.outputs import check_proba
from treegen.arrays import Array, Ints
from treegen.options import Parsing
from treegen.table.conform import expected_names
from treegen.table.schema import number_text
from treegen.table.scored import scored_table
from treegen.table.sheet import Hints, Texts
from treegen.table.source import loaded, open_sheet
from treegen.tree.tree import Tree


def answer_lines(model: Model, data: Any, parsing: Parsing, *, proba: bool) -> str:
    """A label a line. With `proba` each line is CSV: the label, then each class's probability."""
    leaves, places = _reached(model, data, parsing, proba)
    lines = _labels(model.tree, leaves)
    if proba:
        for i, shares in enumerate(model.tree.shares()[leaves].tolist()):
            line = io.StringIO()
            csv.writer(line).writerow([lines[i], *map(number_text, shares)])
            lines[i] = line.getvalue().removesuffix("\r\n")
    return "".join(np.array([line + "\n" for line in lines], object)[places].tolist())


def scored_file(model: Model, data: Any, parsing: Parsing, path: str, *, proba: bool) -> bytes:
    """The table as it was typed, with the prediction, its probability and the leaf's number after each row."""
    data, tree = loaded(data), model.tree
    leaves, places = _reached(model, data, parsing, proba)
    added = [("prediction", _labels(tree, leaves))]
    if model.classes:
        shares = tree.shares()[leaves]
        added.append(("probability", _rounded(shares[np.arange(len(leaves)), tree.output[leaves]])))
        added += [
            (f"probability_{name}", _rounded(shares[:, i])) for i, name in enumerate(tree.schema.class_names) if proba
        ]
    added.append(("leaf", list(map(str, tree.leaf_number[leaves].tolist()))))
    sheet = open_sheet(data, parsing, Hints(expected_names(tree.schema), lambda names, sample: range(len(names))))
    return scored_table(path, sheet, [(name, Texts(places, values)) for name, values in added])


def _reached(model: Model, data: Any, parsing: Parsing, proba: bool) -> tuple[Ints, Ints]:
    """The leaves that some row reaches, and the place of each row's leaf among them."""
    check_proba(model.saved, proba)
    nodes = model.apply(data, **vars(parsing))
    reached = np.bincount(nodes, minlength=len(model.tree)) > 0
    return np.flatnonzero(reached), (np.cumsum(reached) - 1)[nodes]


def _labels(tree: Tree, leaves: Ints) -> list[str]:
    spell = number_text if tree.schema.regression else tree.schema.class_names.__getitem__
    return list(map(spell, tree.output[leaves].tolist()))


def _rounded(shares: Array) -> list[str]:
    return [f"{share:.12g}" for share in shares.tolist()]
