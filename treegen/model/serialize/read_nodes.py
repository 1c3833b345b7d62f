"""Reads and checks the nodes of a saved model, a key at a time, which is several times faster than a node at a time."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from treegen._util.arrays import Array, Floats
from treegen._util.errors import show
from treegen.data.schema import Schema
from treegen.model.decision import value_and_decision
from treegen.model.serialize.checks import Damage, finite, get, need
from treegen.model.shape import check_shape, preorder
from treegen.model.tree import LEAF, Tree, require_room

_OF_A_TEST = frozenset(["column", "children", "threshold", "categories", "missing"])


def read_nodes(schema: Schema, nodes: list[Any]) -> Tree:
    need(nodes, "it has no nodes")
    if set(map(type, nodes)) != {dict} or [node.get("id") for node in nodes] != list(range(len(nodes))):
        for number, node in enumerate(nodes):
            need(get(node, "id", int, f"node {number}") == number, f"node {number} has the id {node['id']}")
    children = _values(nodes, "children", list, [])
    check_shape(children)
    order, depths = preorder(children)
    place, nodes = np.argsort(order), [nodes[number] for number in order]
    inner = np.flatnonzero([not _OF_A_TEST.isdisjoint(node) for node in nodes])
    tests = [nodes[position] for position in inner.tolist()]

    columns = {column.name: position for position, column in enumerate(schema.columns)}
    names, missing = _values(tests, "column", str), _values(tests, "missing", int)
    _each(tests, map(columns.__contains__, names), lambda node: f"tests the unknown column {show(node['column'])}")
    among = map(list.__contains__, _values(tests, "children", list), missing)
    _each(tests, among, lambda node: 'has a "missing" that must be one of its children')
    column, threshold, fallback = np.full(len(nodes), LEAF), np.full(len(nodes), np.nan), np.zeros(len(nodes), np.bool_)
    column[inner], fallback[place[missing]] = list(map(columns.__getitem__, names)), True

    by_category = np.array([not each.is_ordered for each in schema.columns])[column[inner]]
    threshold[inner[~by_category]] = _thresholds([nodes[position] for position in inner[~by_category].tolist()])
    codes = [{category: code for code, category in enumerate(each.categories)} for each in schema.columns]
    lists = [
        each for position in inner[by_category].tolist() for each in _members(nodes[position], codes[column[position]])
    ]
    member_node = np.repeat(place[[child for child, _ in lists]], [len(own) for _, own in lists])
    member_code = np.fromiter(chain.from_iterable(own for _, own in lists), np.int64)
    ranked = np.lexsort((member_code, member_node))
    counts = _counts(nodes, schema.task.width)
    value, decision = value_and_decision(schema.task, counts, _outputs(nodes, schema))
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


def _values(nodes: list[Any], key: str, kind: type, default: Any = ...) -> list[Any]:
    """`get` for every node."""
    values = [node.get(key, default) for node in nodes]
    for node in nodes if set(map(type, values)) - {kind} else ():
        get(node, key, kind, f"node {node['id']}", default)
    return values


def _each(nodes: list[Any], verdicts: Iterable[object], problem: Callable[[Any], str]) -> None:
    """There is a verdict for each node, and all must be true."""
    if not all(verdicts := list(map(bool, verdicts))):
        node = nodes[verdicts.index(False)]
        raise Damage(f"node {node['id']} {problem(node)}")


def _as_floats(values: list[Any]) -> Floats:
    """NaN for what is no finite number."""
    with suppress(OverflowError):
        if set(map(type, values)) <= {int, float}:
            return np.where(np.isfinite(floats := np.array(values, np.float64)), floats, np.nan)
    return np.array([value if finite(value) else np.nan for value in values], np.float64)


def _counts(nodes: list[Any], classes: int) -> Floats:
    require_room(len(nodes), classes)
    given, problem = [node.get("counts") for node in nodes], "must have one count from 0 up for each class"
    if type(given[0]) is dict:
        positions = {str(position): position for position in range(classes)}
        _each(nodes, (type(own) is dict and own.keys() <= positions.keys() for own in given), lambda node: problem)
        rows, counts = np.repeat(np.arange(len(nodes)), list(map(len, given))), np.zeros((len(nodes), classes))
        values = _as_floats(list(chain.from_iterable(map(dict.values, given))))
        counts[rows, list(map(positions.__getitem__, chain.from_iterable(given)))] = values
    else:
        _each(nodes, (type(own) is list and len(own) == classes for own in given), lambda node: problem)
        rows, values = np.repeat(np.arange(len(nodes)), classes), _as_floats(list(chain.from_iterable(given)))
        counts = values.reshape(-1, classes)
    _each(
        nodes, (np.bincount(rows, ~((values >= 0) & (values < 1e300)), len(nodes)) == 0).tolist(), lambda node: problem
    )
    return counts


def _outputs(nodes: list[Any], schema: Schema) -> Array:
    given = [node.get("output") for node in nodes]
    if schema.regression:
        _each(
            nodes, np.isfinite(means := _as_floats(given)).tolist(), lambda node: "has an output that must be a number"
        )
        return means
    classes = {label: position for position, label in enumerate(schema.classes)}
    known = (type(label) not in (list, dict) and label in classes for label in given)
    _each(nodes, known, lambda node: "has an output that must be one of the classes")
    return np.array(list(map(classes.__getitem__, given)), np.int64)


def _thresholds(tests: list[Any]) -> Floats:
    _each(
        tests,
        (len(node["children"]) == 2 for node in tests),
        lambda node: "tests a number, so it must have two children",
    )
    given = [node.get("threshold") for node in tests]
    thresholds = _as_floats(given)
    for position in np.flatnonzero(np.isnan(thresholds)).tolist():
        node, where = tests[position], f"node {tests[position]['id']}"
        need(given[position] in ("inf", "-inf"), f"{where} must have a number as its threshold")
        need(
            given[position] != "inf" or node["missing"] == node["children"][1],
            f"nothing reaches the second child of {where}",
        )
        thresholds[position] = float(given[position])
    return thresholds


def _members(node: dict[str, Any], codes: dict[str, int]) -> list[tuple[int, list[int]]]:
    """Each child of a category test, with the codes that lead to it."""
    children, lists, problem = node["children"], node.get("categories"), ""
    if type(lists) is not list or set(map(type, lists)) != {list} or not len(lists) == len(children) > 1:
        raise Damage(f"node {node['id']} must have two or more children, and categories for each")
    try:
        members = [(child, list(map(codes.__getitem__, own))) for child, own in zip(children, lists, strict=True)]
    except (KeyError, TypeError):
        problem = "lists a category that its column does not have"
    else:
        if len(set(chain.from_iterable(lists))) < sum(map(len, lists)):
            problem = "lists a category twice"
        elif not all(own or child == node["missing"] for child, own in members):
            problem = "has a child that no category leads to"
    if problem:
        raise Damage(f"node {node['id']} {problem}")
    return members
