"""What mistakes cost. `costs[i, j]` is the cost of calling a row of class i class j."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from treegen._util.arrays import Floats
from treegen._util.errors import DataError, OptionError, show
from treegen.data.classes import find_class, require_classes, weighted
from treegen.data.schema import Schema
from treegen.data.table import Table
from treegen.data.task import plain_costs
from treegen.data.text import as_number

#: Costs stay below this, so that sums of them times weights are finite.
LARGEST_COST = 1e15


def parse_costs(schema: Schema, entries: Sequence[str]) -> Floats | None:
    """The costs that entries `ACTUAL:PREDICTED=C` give. Every other mistake costs 1."""
    if not entries:
        return None
    require_classes(schema, "--cost")
    costs = plain_costs(len(schema.classes))
    given: dict[tuple[int, int], float] = {}
    for entry in entries:
        labels, _, number = entry.rpartition("=")
        cost = as_number(number.strip())
        if ":" not in labels or not 0 <= cost <= LARGEST_COST:
            raise OptionError(f"--cost takes ACTUAL:PREDICTED=C with a number from 0 to 1e15, not {show(entry)}")
        actual, predicted = _find_pair(schema, labels)
        if actual == predicted and cost:
            raise OptionError(f"--cost {show(entry)} names a right answer, which costs nothing; name a mistake")
        if given.setdefault((actual, predicted), cost) != cost:
            raise OptionError(f"--cost gives {show(labels)} two costs; give one")
        costs[actual, predicted] = cost
    for name, row in zip(schema.class_names, costs, strict=True):
        if not row.any():
            raise OptionError(f"--cost makes every mistake on a row of {show(name)} free; give one of them a cost")
    return costs


def _find_pair(schema: Schema, labels: str) -> tuple[int, int]:
    """Labels may hold colons themselves, so each is tried as the one between them."""
    splits = [(labels[:place], labels[place + 1 :]) for place, sign in enumerate(labels) if sign == ":"]
    pairs = set()
    for actual, predicted in splits:
        with suppress(DataError):
            pairs.add((_find_label(schema, actual), _find_label(schema, predicted)))
    if len(pairs) > 1:
        raise OptionError(f"--cost {show(labels)} can be read in two ways; put each label in double quotes")
    actual, predicted = splits[0]
    return pairs.pop() if pairs else (_find_label(schema, actual), _find_label(schema, predicted))


def _find_label(schema: Schema, text: str) -> int:
    if text not in schema.class_names:
        text = text.strip()
        if len(text) > 1 and text[0] == text[-1] == '"':
            text = text[1:-1]
    return find_class(schema, text, "--cost")


def mistake_weights(schema: Schema) -> Floats:
    """For each class, the mean cost of its mistakes, as a share of the largest such mean.

    As class weights, these are the altered priors of CART and rpart.
    """
    if schema.costs is None:
        return np.ones(len(schema.classes))
    totals = schema.costs.sum(axis=1)
    return np.asarray(totals / totals.max())


def weighted_by_costs(table: Table) -> Table:
    """The rows to grow a tree on."""
    return table if table.schema.costs is None else weighted(table, mistake_weights(table.schema))


def with_remaining_costs(schema: Schema) -> Schema:
    """The schema of rows that have the `mistake_weights`. It has no costs if those weights say all."""
    costs = schema.costs
    if costs is None:
        return schema
    remaining = costs / costs.sum(axis=1, keepdims=True) * (len(costs) - 1)
    return replace(schema, costs=None if np.allclose(remaining, plain_costs(len(costs)), atol=0) else remaining)


def listed_costs(schema: Schema) -> list[tuple[int, int, float]]:
    """The actual class, the predicted one and the cost of each mistake that does not cost 1."""
    costs = schema.costs
    if costs is None:
        return []
    return [(i, j, float(costs[i, j])) for i, j in np.argwhere(costs != plain_costs(len(costs))).tolist()]
