"""The plain contest form of the pruning problem: a tree and labelled rows, all as integers."""

import re
from itertools import islice

import numpy as np

from treegen._util.arrays import Array, Ints
from treegen._util.errors import DataError, show
from treegen.data.column import NumberColumn
from treegen.data.schema import Schema
from treegen.data.table import Table
from treegen.model.mutable_tree import MutableTree
from treegen.model.shape import ShapeError, check_shape
from treegen.model.tree import LEAF, Tree

_HEAD, _NODE = 3, 5
_INTEGER = re.compile(r"[-+]?[0-9]{1,19}")


def read_contest(origin: str, text: str) -> tuple[Tree, Table]:
    """`n m k`, then n nodes `left right feature threshold output`, then m rows of k features and a label."""

    def fault(index: int, problem: str) -> DataError:
        start = next(islice(re.finditer(r"\S+", text), index, None)).start()
        line, column = text.count("\n", 0, start) + 1, start - text.rfind("\n", 0, start)
        return DataError(f"{origin}, line {line}, column {column}: {problem}")

    try:
        numbers = (
            np.loadtxt([text.replace("\n", " ").replace("\r", " ")], np.int64, None, ndmin=1)
            if text.strip()
            else np.zeros(0, np.int64)
        )
    except ValueError:
        words = text.split()
        index = next((i for i, word in enumerate(words) if not _INTEGER.fullmatch(word) or abs(int(word)) >> 63), 0)
        raise fault(index, f"{show(words[index])} is not a 64-bit integer; the file holds nothing else") from None
    if len(numbers) < _HEAD:
        raise DataError(f"{origin} is too short; it must start with the numbers of nodes, rows and features")
    n, m, k = numbers[:_HEAD].tolist()
    if n < 1 or m < 0 or k < 0:
        raise fault(0, "there must be at least one node, and the numbers of rows and features cannot be negative")
    body, size = _HEAD + _NODE * n, _HEAD + _NODE * n + m * (k + 1)
    if len(numbers) != size:
        state = "too short" if len(numbers) < size else "too long"
        raise fault(
            min(size, len(numbers) - 1),
            f"the file is {state}: n = {n}, m = {m} and k = {k} call for {size:,} integers, not {len(numbers):,}",
        )
    nodes, rows = numbers[_HEAD:body].reshape(n, _NODE), numbers[body:].reshape(m, k + 1 if m else 1)
    inner = (nodes[:, 0] != 0) | (nodes[:, 1] != 0)
    for bad, first, step, problem in (
        (
            inner & ((nodes[:, 2] < 1) | (nodes[:, 2] > k)),
            _HEAD + 2,
            _NODE,
            f"a feature must be from 1 to {k}",
        ),
        (nodes[:, 4] >> 1 != 0, _HEAD + 4, _NODE, "an output must be 0 or 1"),
        (rows[:, -1] >> 1 != 0, body + k, k + 1, "a label must be 0 or 1"),
    ):
        if bad.any():
            raise fault(first + step * int(bad.argmax()), problem)
    try:
        check_shape([pair if any(pair) else () for pair in nodes[:, :2].tolist()], first=1)
    except ShapeError as error:
        raise fault(_HEAD + _NODE * error.node, f"{error}; each node but node 1 needs exactly one parent") from None
    return _problem(nodes, inner, rows)


def _problem(nodes: Ints, inner: Array, rows: Ints) -> tuple[Tree, Table]:
    features, column = np.unique(nodes[inner, 2], return_inverse=True)
    tested, threshold = np.full(len(nodes), LEAF), np.where(inner, nodes[:, 3], np.nan)
    tested[inner] = column
    values = [rows[:, feature - 1] if len(rows) else rows[:, 0] for feature in features]
    for position in range(len(features)) if np.abs(threshold[inner]).max(initial=0) >= 2**53 else ():
        own = tested == position  # floats cannot tell such integers apart, but they can their ranks
        cuts = np.unique(nodes[own, 3])
        threshold[own], values[position] = (
            np.searchsorted(cuts, nodes[own, 3]),
            np.searchsorted(cuts, values[position]),
        )
    schema = Schema(tuple(NumberColumn(f"x{feature}") for feature in features), "label", (0, 1))
    is_first_child = np.zeros(len(nodes), np.bool_)
    is_first_child[nodes[inner, 0] - 1] = True
    tree = MutableTree(
        schema=schema,
        children=[pair if pair[0] >= 0 else () for pair in (nodes[:, :2] - 1).tolist()],
        column=tested,
        threshold=threshold,
        fallback=is_first_child,
        members={},
        needs_double=np.zeros(len(nodes), np.bool_),
        counts=np.zeros((len(nodes), 2)),
        output=nodes[:, 4],
    ).tree()
    return tree, Table(schema, tuple(values), rows[:, -1])
