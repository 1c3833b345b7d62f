"""Reads and checks the nodes of a saved model, a key at a time, which is several times faster than a node at a time."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from treegen._util.arrays import Array, Floats
from treegen._util.errors import show
from treegen.data.column import Column, LevelColumn
from treegen.data.schema import Schema
from treegen.model.decision import Decision, Identity, value_and_decision
from treegen.model.serialize.checks import LARGEST_COUNT, Damage, finite, get, need
from treegen.model.shape import check_shape, preorder
from treegen.model.tree import LEAF, Tree, require_room

#: A node with any of these keys is a test, and must have all that its column needs.
_KEYS_OF_A_TEST = frozenset(["column", "children", "threshold", "categories", "missing"])


def read_nodes(schema: Schema, entries: list[Any], leaf_width: int | None = None) -> Tree:
    """The tree of the nodes, which may be in any order.

    One of an ensemble has `leaf_width` numbers in each output. With just one, it may have no counts.
    """
    _check_ids(entries)
    children = _values(entries, "children", list, [])
    check_shape(children)
    order, depths = preorder(children)
    position_of_id = np.argsort(order)
    nodes = [entries[number] for number in order]
    inner = np.flatnonzero([not _KEYS_OF_A_TEST.isdisjoint(node) for node in nodes])
    tests = [nodes[position] for position in inner.tolist()]

    names = _values(tests, "column", str)
    missing_children = _values(tests, "missing", int)
    column_of_name = schema.positions
    is_known = map(column_of_name.__contains__, names)
    _require(tests, is_known, lambda node: f"tests the unknown column {show(node['column'])}")
    is_child = map(list.__contains__, _values(tests, "children", list), missing_children)
    _require(tests, is_child, lambda node: 'has a "missing" that must be one of its children')
    column = np.full(len(nodes), LEAF)
    column[inner] = list(map(column_of_name.__getitem__, names))
    fallback = np.zeros(len(nodes), np.bool_)
    fallback[position_of_id[missing_children]] = True

    is_ordered = np.array([schema.columns[position].is_ordered for position in column[inner].tolist()], np.bool_)
    threshold = np.full(len(nodes), np.nan)
    threshold[inner[is_ordered]] = _thresholds([nodes[position] for position in inner[is_ordered].tolist()])
    for position in inner[is_ordered].tolist() if any(each.kind == "level" for each in schema.columns) else ():
        _check_levels(nodes[position], schema.columns[column[position]], threshold[position])
    members = []
    for position in inner[~is_ordered].tolist():
        members += _members(nodes[position], schema.columns[column[position]].positions)
    member_node = np.repeat(position_of_id[[child for child, _ in members]], [len(own) for _, own in members])
    member_code = np.fromiter(chain.from_iterable(own for _, own in members), np.int64)
    ranked = np.lexsort((member_code, member_node))

    lacks_counts = leaf_width == 1 and not any("counts" in node for node in nodes)
    counts = np.zeros((len(nodes), 0)) if lacks_counts else _by_class(nodes, "counts", schema.task.width)
    decision: Decision = Identity()
    if leaf_width is not None and leaf_width > 1:
        value = _vectors(nodes, leaf_width)
    else:
        value, decision = value_and_decision(schema.task, counts, _outputs(nodes, schema))
    if schema.classes and any("probabilities" in node for node in nodes):
        value = _by_class(nodes, "probabilities", schema.task.width)
        adds_up = np.isclose(value.sum(axis=1), 1) | ~value.any(axis=1)
        _require(
            nodes,
            (adds_up & (value.max(axis=1) <= 1)).tolist(),
            lambda node: "must have probabilities that add up to 1",
        )
    return Tree(
        schema=schema,
        depths=np.array(depths, np.int64),
        column=column,
        threshold=threshold,
        fallback=fallback,
        member_node=member_node[ranked],
        member_code=member_code[ranked],
        needs_double=np.array(_values(nodes, "needs_double", bool, False), np.bool_),
        counts=counts,
        value=value,
        decision=decision,
    )


def _check_ids(nodes: list[Any]) -> None:
    need(nodes, "it has no nodes")
    if set(map(type, nodes)) != {dict} or [node.get("id") for node in nodes] != list(range(len(nodes))):
        for number, node in enumerate(nodes):
            need(get(node, "id", int, f"node {number}") == number, f"node {number} has the id {node['id']}")


def _values(nodes: list[Any], key: str, kind: type, default: Any = ...) -> list[Any]:
    """`get` for every node."""
    values = [node.get(key, default) for node in nodes]
    if set(map(type, values)) - {kind}:
        for node in nodes:
            get(node, key, kind, f"node {node['id']}", default)
    return values


def _require(nodes: list[Any], conditions: Iterable[object], problem: Callable[[Any], str]) -> None:
    """There is a condition for each node, and all must be true."""
    holds = list(map(bool, conditions))
    if not all(holds):
        node = nodes[holds.index(False)]
        raise Damage(f"node {node['id']} {problem(node)}")


def _as_floats(values: list[Any]) -> Floats:
    """NaN for what is no finite number."""
    with suppress(OverflowError):
        if set(map(type, values)) <= {int, float}:
            floats = np.array(values, np.float64)
            return np.where(np.isfinite(floats), floats, np.nan)
    return np.array([value if finite(value) else np.nan for value in values], np.float64)


def _by_class(nodes: list[Any], key: str, width: int) -> Floats:
    """Counts or probabilities. They are lists in format 1, and objects by class position in format 2."""
    require_room(len(nodes), width)
    given = [node.get(key) for node in nodes]
    noun = "count" if key == "counts" else "probability"

    def require(conditions: Iterable[object]) -> None:
        _require(nodes, conditions, lambda node: f"must have one {noun} from 0 up for each class")

    if type(given[0]) is dict:
        positions = {str(position): position for position in range(width)}
        require(type(own) is dict and own.keys() <= positions.keys() for own in given)
        owners = np.repeat(np.arange(len(nodes)), list(map(len, given)))
        values = _as_floats(list(chain.from_iterable(map(dict.values, given))))
        counts = np.zeros((len(nodes), width))
        counts[owners, list(map(positions.__getitem__, chain.from_iterable(given)))] = values
    else:
        require(type(own) is list and len(own) == width for own in given)
        owners = np.repeat(np.arange(len(nodes)), width)
        values = _as_floats(list(chain.from_iterable(given)))
        counts = values.reshape(-1, width)
    is_count = (values >= 0) & (values < LARGEST_COUNT)
    require((np.bincount(owners, ~is_count, len(nodes)) == 0).tolist())
    return counts


def _outputs(nodes: list[Any], schema: Schema) -> Array:
    given = [node.get("output") for node in nodes]
    if not schema.classes:
        means = _as_floats(given)
        _require(nodes, np.isfinite(means).tolist(), lambda node: "has an output that must be a number")
        return means
    positions = {label: position for position, label in enumerate(schema.classes)}
    is_class = (type(label) not in (list, dict) and label in positions for label in given)
    _require(nodes, is_class, lambda node: "has an output that must be one of the classes")
    return np.array(list(map(positions.__getitem__, given)), np.int64)


def _vectors(nodes: list[Any], width: int) -> Floats:
    def require(conditions: Iterable[object]) -> None:
        _require(nodes, conditions, lambda node: f"has an output that must be a list of {width} numbers")

    given = [node.get("output") for node in nodes]
    require(type(own) is list and len(own) == width for own in given)
    vectors = _as_floats(list(chain.from_iterable(given))).reshape(-1, width)
    require((np.count_nonzero(np.isnan(vectors), axis=1) == 0).tolist())
    return vectors


def _thresholds(tests: list[Any]) -> Floats:
    """JSON has no infinity, so that is written as text."""
    is_two_way = (len(node["children"]) == 2 for node in tests)
    _require(tests, is_two_way, lambda node: "tests a number, so it must have two children")
    given = [node.get("threshold") for node in tests]
    thresholds = _as_floats(given)
    for position in np.flatnonzero(np.isnan(thresholds)).tolist():
        node = tests[position]
        need(given[position] in ("inf", "-inf"), f"node {node['id']} must have a number as its threshold")
        if given[position] == "inf":
            need(node["missing"] == node["children"][1], f"nothing reaches the second child of node {node['id']}")
        thresholds[position] = float(given[position])
    return thresholds


def _check_levels(node: dict[str, Any], column: Column, threshold: float) -> None:
    if isinstance(column, LevelColumn):
        has_second = threshold < len(column.categories) - 1 or node["missing"] == node["children"][1]
        need(
            column.categories and threshold >= 0 and has_second, f"node {node['id']} has a child that no level leads to"
        )


def _members(node: dict[str, Any], codes: Mapping[str, int]) -> list[tuple[int, list[int]]]:
    """Each child of a category test, with the codes that lead to it."""
    children = node["children"]
    lists = node.get("categories")
    if type(lists) is not list or set(map(type, lists)) != {list} or not len(lists) == len(children) > 1:
        raise Damage(f"node {node['id']} must have two or more children, and categories for each")
    try:
        members = [(child, list(map(codes.__getitem__, own))) for child, own in zip(children, lists, strict=True)]
    except (KeyError, TypeError):
        raise Damage(f"node {node['id']} lists a category that its column does not have") from None
    if len(set(chain.from_iterable(lists))) < sum(map(len, lists)):
        raise Damage(f"node {node['id']} lists a category twice")
    if not all(own or child == node["missing"] for child, own in members):
        raise Damage(f"node {node['id']} has a child that no category leads to")
    return members
