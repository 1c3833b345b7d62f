"""Reads a saved model, and checks all of it in linear time. Nothing in the file is ever executed."""

import json
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from treegen.errors import ModelError, show
from treegen.table.schema import MAX_CLASSES, Column, Label, Schema, label_text
from treegen.tree.checks import Damage, are_counts, are_labels, finite, get, need, text
from treegen.tree.load_record import read_record
from treegen.tree.saved import FORMAT_VERSION, Saved
from treegen.tree.shape import ShapeError, preorder
from treegen.tree.tree import LEAF, Tree
from treegen.work import uncollected


@uncollected()
def from_json(origin: str, content: bytes) -> Saved:
    try:
        document = json.loads(content)
    except json.JSONDecodeError as error:
        place = f"{origin}, line {error.lineno}, column {error.colno}"
        raise ModelError(
            f"{place}: this is not a saved model ({error.msg}); make one with: treegen build DATA -o model.json"
        ) from None
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict) or "format_version" not in document:
        raise ModelError(f"{origin} is not a saved model; make one with: treegen build DATA -o model.json")
    version = document["format_version"]
    if type(version) is not int or version != FORMAT_VERSION:
        raise ModelError(
            f"{origin} has format_version {show(version)}, but this treegen reads {FORMAT_VERSION}; upgrade treegen"
        )
    try:
        return _saved(document)
    except (Damage, ShapeError) as damage:
        raise ModelError(f"{origin} is damaged: {damage}; restore it or build it again") from None


def _saved(document: dict[str, Any]) -> Saved:
    target, reading = (
        get(document, "target", dict, "the model"),
        get(document, "reading", dict, "the model", {}),
    )
    columns = tuple(
        _column(entry, f"column {i}") for i, entry in enumerate(get(document, "columns", list, "the model"), 1)
    )
    need(
        columns and len({column.name for column in columns}) == len(columns),
        "the columns must have distinct names",
    )
    task, classes = get(target, "task", str, "the target"), get(target, "classes", list, "the target", [])
    need(
        task == ("classify" if classes else "regress"),
        'the task must be "classify", with classes, or "regress", without',
    )
    need(are_labels(classes), "a class is empty")
    distinct = len(set(classes)) == len(set(map(label_text, classes))) == len(classes) <= MAX_CLASSES
    need(distinct, f"the classes must be distinct, and at most {MAX_CLASSES:,}")
    schema = Schema(
        columns,
        get(target, "name", str, "the target"),
        tuple(classes),
        get(reading, "weight", str, '"reading"', None),
        get(reading, "case_sensitive", bool, '"reading"', False),
        tuple(text(word, '"missing"') for word in get(reading, "missing", list, '"reading"', [])),
        get(reading, "decimal", str, '"reading"', None),
        get(reading, "dates", str, '"reading"', None),
        None if classes else _scale(target, "the target"),
    )
    known_ways = schema.decimal in (None, "point", "comma") and schema.dates in (None, "dmy", "mdy", "ymd")
    need(known_ways, '"reading" has an unknown decimal mark or date order')
    need(
        "positive" not in target or target["positive"] in classes,
        "the positive label is not one of the classes",
    )
    weights = get(target, "class_weights", list, "the target", None)
    need(
        weights is None or are_counts(weights, len(classes)),
        '"class_weights" must have a number for each class',
    )
    return Saved(
        _tree(schema, get(document, "nodes", list, "the model")),
        get(document, "name", str, "the model"),
        classes.index(target["positive"]) if "positive" in target else None,
        weights and tuple(map(float, weights)),
        read_record(get(document, "record", dict, "the model", {}), schema),
    )


def _column(entry: Any, where: str) -> Column:
    name, kind = get(entry, "name", str, where), get(entry, "kind", str, where)
    need(kind in ("number", "category", "date"), f"{where} has the unknown kind {show(kind)}")
    if kind != "category":
        bits = get(entry, "bits", int, where, None)
        need(bits in (None, 16, 32), f'"bits" of {where} must be 16 or 32')
        return Column(name, kind, scale=_scale(entry, where), bits=bits)
    categories = tuple(text(category, where) for category in get(entry, "categories", list, where))
    known, spellings = set(categories), get(entry, "spellings", dict, where, {})
    need(
        len(known) == len(categories) and "" not in known,
        f"the categories of {where} must be distinct and not empty",
    )
    for spelling, category in spellings.items():
        fits = text(spelling, where) and spelling not in known and text(category, where) in known
        need(fits, f"the spelling {show(spelling)} of {where} must lead to another text that is a category")
    return Column(name, kind, categories, spellings)


def _scale(entry: Any, where: str) -> int | None:
    scale: int | None = get(entry, "scale", int, where, None)
    need(scale is None or 1 <= scale <= 10**9, f'"scale" of {where} must be from 1 to 1000000000')
    return scale


def _tree(schema: Schema, nodes: list[Any]) -> Tree:
    need(nodes, "it has no nodes")
    for number, node in enumerate(nodes):
        if get(node, "id", int, f"node {number}") != number:
            raise Damage(f"node {number} has the id {node['id']}")
    order, depths = preorder([get(node, "children", list, f"node {number}", []) for number, node in enumerate(nodes)])
    place = dict(zip(order, range(len(order)), strict=True))
    columns = {column.name: position for position, column in enumerate(schema.columns)}
    codes = [{category: code for code, category in enumerate(column.categories)} for column in schema.columns]
    classes = {label: position for position, label in enumerate(schema.classes)}

    column, threshold, fallback = [LEAF] * len(nodes), [math.nan] * len(nodes), np.zeros(len(nodes), np.bool_)
    counts, outputs, members = [], [], list[tuple[int, int]]()
    for position, number in enumerate(order):
        node, where = nodes[number], f"node {number}"
        counts.append(get(node, "counts", list, where))
        if not are_counts(counts[-1], max(len(classes), 1)):
            raise Damage(f"{where} must have one count from 0 up for each class")
        outputs.append(_output(node.get("output"), classes, where))
        if not node.keys() & {"column", "children", "threshold", "categories", "missing"}:
            continue
        name, children = get(node, "column", str, where), get(node, "children", list, where)
        if name not in columns:
            raise Damage(f"{where} tests the unknown column {show(name)}")
        column[position] = tested = columns[name]
        need(get(node, "missing", int, where) in children, f'"missing" of {where} must be one of its children')
        fallback[place[node["missing"]]] = True
        if schema.columns[tested].kind == "category":
            members += [(place[child], code) for child, code in _members(node, codes[tested], where)]
        else:
            threshold[position] = _threshold(node, where)
    pairs = np.array(sorted(members), np.int64).reshape(-1, 2)
    return Tree(
        schema,
        np.array(depths, np.int64),
        np.array(column, np.int64),
        np.array(threshold),
        fallback,
        pairs[:, 0].copy(),
        pairs[:, 1].copy(),
        np.array(counts, np.float64),
        np.array(outputs, np.float64 if schema.regression else np.int64),
        np.array([get(nodes[number], "needs_double", bool, f"node {number}", False) for number in order], np.bool_),
    )


def _output(output: Any, classes: dict[Label, int], where: str) -> float:
    if classes and isinstance(output, Label) and output in classes:
        return classes[output]
    if not classes and finite(output):
        return float(output)
    raise Damage(f"the output of {where} must be {'one of the classes' if classes else 'a number'}")


def _threshold(node: dict[str, Any], where: str) -> float:
    threshold, children = node.get("threshold"), node["children"]
    need(len(children) == 2, f"{where} tests a number, so it must have two children")
    need(finite(threshold) or threshold in ("inf", "-inf"), f"{where} must have a number as its threshold")
    need(threshold != "inf" or node["missing"] == children[1], f"nothing reaches the second child of {where}")
    return float(node["threshold"])


def _members(node: dict[str, Any], codes: dict[str, int], where: str) -> list[tuple[int, int]]:
    children, lists = node["children"], get(node, "categories", list, where)
    need(len(lists) == len(children) > 1, f"{where} must have two or more children, and categories for each")
    members: list[tuple[int, int]] = []
    for child, categories in zip(children, lists, strict=True):
        need(_are_known(categories, codes), f"{where} lists a category that its column does not have")
        need(categories or child == node["missing"], f"no category of {where} leads to node {child}")
        members += [(child, codes[category]) for category in categories]
    need(len({code for _, code in members}) == len(members), f"{where} lists a category twice")
    return members


def _are_known(categories: Sequence[Any], codes: dict[str, int]) -> bool:
    return type(categories) is list and all(type(category) is str and category in codes for category in categories)
