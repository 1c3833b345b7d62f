"""The plain contest form of the pruning problem: a tree and labelled rows, all as integers."""

import re
from dataclasses import dataclass
from itertools import islice

import numpy as np

from treegen._util.arrays import Bools, Ints
from treegen._util.errors import DataError, show
from treegen.data.column import NumberColumn
from treegen.data.schema import Schema
from treegen.data.table import Table
from treegen.model.mutable_tree import MutableTree
from treegen.model.shape import ShapeError, check_shape
from treegen.model.tree import LEAF, Tree

#: The file starts with the numbers of nodes, rows and features.
_HEAD_LENGTH = 3
#: The integers of a node, in order.
_NODE_LENGTH = 5
_LEFT, _RIGHT, _FEATURE, _THRESHOLD, _OUTPUT = range(_NODE_LENGTH)
_INTEGER = re.compile(r"[-+]?[0-9]{1,19}")


@dataclass(frozen=True)
class _ContestFile:
    origin: str
    text: str

    def error(self, index: int, problem: str) -> DataError:
        """An error at the word with this index."""
        start = next(islice(re.finditer(r"\S+", self.text), index, None)).start()
        line = self.text.count("\n", 0, start) + 1
        column = start - self.text.rfind("\n", 0, start)
        return DataError(f"{self.origin}, line {line}, column {column}: {problem}")

    def integers(self) -> Ints:
        if not self.text.strip():
            return np.zeros(0, np.int64)
        try:
            return np.loadtxt([self.text.replace("\n", " ").replace("\r", " ")], np.int64, comments=None, ndmin=1)
        except ValueError:
            words = self.text.split()
        index = next((i for i, word in enumerate(words) if not _INTEGER.fullmatch(word) or abs(int(word)) >= 2**63), 0)
        raise self.error(index, f"{show(words[index])} is not a 64-bit integer; the file holds nothing else")

    def refuse_any(self, is_bad: Bools, first: int, stride: int, problem: str) -> None:
        """`is_bad` is about the integers from index `first`, each `stride` after the last."""
        if is_bad.any():
            raise self.error(first + stride * int(is_bad.argmax()), problem)


def read_contest(origin: str, text: str) -> tuple[Tree, Table]:
    """`n m k`, then n nodes `left right feature threshold output`, then m rows of k features and a label."""
    file = _ContestFile(origin, text)
    numbers = file.integers()
    if len(numbers) < _HEAD_LENGTH:
        raise DataError(f"{origin} is too short; it must start with the numbers of nodes, rows and features")
    n, m, k = numbers[:_HEAD_LENGTH].tolist()
    if n < 1 or m < 0 or k < 0:
        raise file.error(0, "there must be at least one node, and the numbers of rows and features cannot be negative")
    rows_start = _HEAD_LENGTH + _NODE_LENGTH * n
    size = rows_start + m * (k + 1)
    if len(numbers) != size:
        state = "too short" if len(numbers) < size else "too long"
        raise file.error(
            min(size, len(numbers) - 1),
            f"the file is {state}: n = {n}, m = {m} and k = {k} call for {size:,} integers, not {len(numbers):,}",
        )
    nodes = numbers[_HEAD_LENGTH:rows_start].reshape(n, _NODE_LENGTH)
    rows = numbers[rows_start:].reshape(m, k + 1 if m else 1)

    inner = (nodes[:, _LEFT] != 0) | (nodes[:, _RIGHT] != 0)
    bad_feature = inner & ((nodes[:, _FEATURE] < 1) | (nodes[:, _FEATURE] > k))
    file.refuse_any(bad_feature, _HEAD_LENGTH + _FEATURE, _NODE_LENGTH, f"a feature must be from 1 to {k}")
    file.refuse_any(_is_no_bit(nodes[:, _OUTPUT]), _HEAD_LENGTH + _OUTPUT, _NODE_LENGTH, "an output must be 0 or 1")
    file.refuse_any(_is_no_bit(rows[:, -1]), rows_start + k, k + 1, "a label must be 0 or 1")
    try:
        check_shape([pair if any(pair) else () for pair in nodes[:, [_LEFT, _RIGHT]].tolist()], first=1)
    except ShapeError as error:
        index = _HEAD_LENGTH + _NODE_LENGTH * error.node
        raise file.error(index, f"{error}; each node but node 1 needs exactly one parent") from None
    return _tree_and_table(nodes, inner, rows)


def _is_no_bit(values: Ints) -> Bools:
    return (values < 0) | (values > 1)


def _tree_and_table(nodes: Ints, inner: Bools, rows: Ints) -> tuple[Tree, Table]:
    """Only the features that some node tests become columns."""
    features, column_of_test = np.unique(nodes[inner, _FEATURE], return_inverse=True)
    tested = np.full(len(nodes), LEAF)
    tested[inner] = column_of_test
    threshold = np.where(inner, nodes[:, _THRESHOLD], np.nan)
    values = [rows[:, feature - 1] if len(rows) else rows[:, 0] for feature in features]
    if np.abs(threshold[inner]).max(initial=0) >= 2**53:  # floats cannot tell such integers apart, so use their ranks
        for position in range(len(features)):
            own = tested == position
            cuts = np.unique(nodes[own, _THRESHOLD])
            threshold[own] = np.searchsorted(cuts, nodes[own, _THRESHOLD])
            values[position] = np.searchsorted(cuts, values[position])

    schema = Schema(tuple(NumberColumn(f"x{feature}") for feature in features), "label", (0, 1))
    is_first_child = np.zeros(len(nodes), np.bool_)
    is_first_child[nodes[inner, _LEFT] - 1] = True
    tree = MutableTree(
        schema=schema,
        children=[pair if pair[0] >= 0 else () for pair in (nodes[:, [_LEFT, _RIGHT]] - 1).tolist()],
        column=tested,
        threshold=threshold,
        fallback=is_first_child,
        members={},
        needs_double=np.zeros(len(nodes), np.bool_),
        counts=np.zeros((len(nodes), 2)),
        output=nodes[:, _OUTPUT],
    ).tree()
    return tree, Table(schema, tuple(values), rows[:, -1])
