"""Reads and checks the trees of a saved ensemble, and how they add up."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from treegen.data.column import CodeColumn
from treegen.data.schema import Schema
from treegen.model.compact import SCORES_END, is_compact
from treegen.model.ensemble import Ensemble, has_bounded_scores
from treegen.model.link import LINK_NAMES, Link
from treegen.model.serialize.checks import Damage, are_shares, finite, get, need
from treegen.model.serialize.read_nodes import read_nodes
from treegen.model.shape import ShapeError
from treegen.model.tree import Tree

_WHERE = '"ensemble"'
#: A step of the target's scale has at most so many parts.
_MOST_PARTS = 2**14


def read_ensemble(schema: Schema, document: dict[str, Any]) -> Ensemble:
    head = get(document, "ensemble", dict, "the model")
    base = get(head, "base", list, _WHERE)
    n_classes = len(schema.classes)
    fits_classes = n_classes in (0, 2) if len(base) == 1 else len(base) == n_classes > 1
    need(fits_classes and all(map(finite, base)), '"base" must have one number, or one for each class')
    divisor = get(head, "divisor", int, _WHERE)
    importances = get(head, "importances", list, _WHERE)
    need(are_shares(importances, len(schema.columns)), '"importances" must have a share for each column')

    roundings = {column.float32 for column in schema.columns if isinstance(column, CodeColumn)}
    need(len(roundings) <= 1, 'the columns of the kind "code" must agree in "float32"')

    entries = get(document, "trees", list, "the model")
    need(entries, "it has no trees")
    need(1 <= divisor <= len(entries), '"divisor" must be from 1 to the number of trees')
    leaf_width = len(base) if _has_vectors(entries[0]) else 1
    tree_schema = replace(schema, classes=())
    first_score = [get(entry, "score", int, f"tree {number}") for number, entry in enumerate(entries, 1)]
    need(all(0 <= first <= len(base) - leaf_width for first in first_score), "a tree adds to a score that is not there")
    ensemble = Ensemble(
        schema=schema,
        trees=tuple(_tree(tree_schema, entry, number, leaf_width) for number, entry in enumerate(entries, 1)),
        first_score=tuple(first_score),
        base=tuple(map(float, base)),
        divisor=divisor,
        link=_link(head, len(base), schema),
        source=get(head, "source", str, _WHERE),
        importances=tuple(map(float, importances)),
    )
    need(has_bounded_scores(ensemble), "its leaves are too large to add up")
    if ensemble.rounds:
        parts = 1 / ensemble.link.slope
        fits = parts <= _MOST_PARTS and math.log2(parts).is_integer() and not sum(ensemble.link.offsets) % 1
        fits = fits and ensemble.link.name == "identity" and is_compact(ensemble)
        need(
            fits and ensemble.largest_score + parts < SCORES_END, "its scores do not count parts of the target's steps"
        )
    return ensemble


def _has_vectors(entry: Any) -> bool:
    nodes = get(entry, "nodes", list, "tree 1")
    return bool(nodes) and type(nodes[0]) is dict and type(nodes[0].get("output")) is list


def _tree(schema: Schema, entry: Any, number: int, leaf_width: int) -> Tree:
    try:
        tree = read_nodes(schema, get(entry, "nodes", list, "it"), leaf_width)
        need(len(tree) == 2 * np.count_nonzero(tree.is_leaf) - 1, "each test must have two children")
    except (Damage, ShapeError) as damage:
        raise Damage(f"in tree {number}, {damage}") from None
    return tree


def _link(head: dict[str, Any], n_scores: int, schema: Schema) -> Link:
    name = get(head, "link", str, _WHERE)
    suits = {"softmax": n_scores > 1, "exp": schema.regression}.get(name, name in LINK_NAMES)
    need(suits, '"link" must be identity, logistic, softmax for several scores, or exp for a number')
    slope: Any = head.get("slope")
    need(finite(slope) and slope > 0, '"slope" must be a number above 0')
    offsets = get(head, "offsets", list, _WHERE, [])
    need(len(offsets) in (0, n_scores) and all(map(finite, offsets)), '"offsets" must have a number for each score')
    is_plain = slope == 1 and not offsets
    need(is_plain or name != "identity" or schema.regression, "the shares of classes have no slope and no offsets")
    need(is_plain or name != "exp", '"exp" has no slope and no offsets')
    return Link(name, float(slope), tuple(map(float, offsets)))
