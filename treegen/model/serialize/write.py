"""A model as JSON, with one line for each column and node so that two models can be compared by diff."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from treegen._util.arrays import Floats
from treegen.data.column import CodeColumn, Column, DerivedColumn, TimeColumn
from treegen.data.costs import listed_costs
from treegen.model.ensemble import Ensemble
from treegen.model.model_data import ModelData
from treegen.model.tree import LEAF, Tree

#: The formats that this release reads. Format 2 has counts by class position, without the zeros. Format 3 adds
#: columns of times, and numbers that mean missing. Format 4 holds an ensemble. Format 5 holds a tree or an ensemble
#: with anything that `_needs_format_5` lists.
FORMAT_VERSIONS = (1, 2, 3, 4, 5)
ENSEMBLE_FORMAT = 4
#: A model with at most so many classes gains little from format 2, and is saved in format 1.
_MOST_LISTED_CLASSES = 24

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def to_json(saved: ModelData) -> str:
    predictor = saved.predictor
    schema = predictor.schema
    target: dict[str, Any] = {"name": schema.target, "task": schema.task.name}
    target |= _present(
        classes=schema.classes or None,
        positive=None if saved.positive is None else schema.classes[saved.positive],
        class_weights=saved.class_weights,
        costs=None
        if schema.costs is None
        else [[schema.classes[i], schema.classes[j], cost] for i, j, cost in listed_costs(schema)],
        scale=schema.target_scale,
        percent=schema.target_percent,
        times=schema.target_times,
        missing_numbers=schema.target_missing_numbers or None,
        unnamed=schema.target_is_unnamed or None,
    )
    reading = _present(
        weight=schema.weight,
        decimal=schema.decimal,
        dates=schema.dates,
        short_year_first=schema.short_year_first or None,
        case_sensitive=schema.case_sensitive or None,
        missing=schema.missing or None,
        spaces_are_underscores=schema.spaces_are_underscores or None,
        arrays_hold_codes=schema.arrays_hold_codes or None,
    )
    head = _present(
        format_version=_oldest_format(saved),
        name=saved.name,
        target=target,
        reading=reading or None,
        ensemble=_ensemble(predictor) if isinstance(predictor, Ensemble) else None,
    )
    parts = [f'  "{key}": {_encode(value)}' for key, value in head.items()]
    parts.append(f'  "columns": {_lines(map(_column, schema.columns), "  ")}')
    names = [_encode(column.name) for column in schema.columns]
    if isinstance(predictor, Ensemble):
        trees = (
            f'{{"score": {first}, "nodes": {_lines(_nodes(tree, names), "    ")}}}'
            for tree, first in zip(predictor.trees, predictor.first_score, strict=True)
        )
        parts.append(f'  "trees": {_lines(trees, "  ")}')
    else:
        parts.append(f'  "nodes": {_lines(_nodes(predictor, names), "  ")}')
    if record := saved.record.plain():
        entries = (f'    "{key}": {_encode(value)}' for key, value in record.items())
        parts.append('  "record": {\n' + ",\n".join(entries) + "\n  }")
    return "{\n" + ",\n".join(parts) + "\n}\n"


def _lines(items: Iterable[str], indent: str) -> str:
    """A list with an item a line."""
    return f"[\n{indent}  " + f",\n{indent}  ".join(items) + f"\n{indent}]"


def _ensemble(ensemble: Ensemble) -> dict[str, Any]:
    return {
        "source": ensemble.source,
        "base": ensemble.base,
        "divisor": ensemble.divisor,
        "link": ensemble.link.name,
        "slope": ensemble.link.slope,
        **_present(offsets=ensemble.link.offsets or None),
        "importances": ensemble.importances,
    }


def _needs_format_5(saved: ModelData) -> bool:
    predictor = saved.predictor
    schema = predictor.schema
    if schema.costs is not None or any(
        column.direction or column.kind in ("level", "derived") for column in schema.columns
    ):
        return True
    return predictor.rounds if isinstance(predictor, Ensemble) else predictor.has_own_probabilities


def _oldest_format(saved: ModelData) -> int:
    """The first format that holds the model well, so that as many releases as possible can open it."""
    if _needs_format_5(saved):
        return 5
    if isinstance(saved.predictor, Ensemble):
        return ENSEMBLE_FORMAT
    schema = saved.predictor.schema
    is_beyond_2 = any(isinstance(column, TimeColumn) or column.missing_numbers for column in schema.columns)
    if is_beyond_2 or schema.target_missing_numbers:
        return 3
    return 1 if len(schema.classes) <= _MOST_LISTED_CLASSES else 2


def _present(**entries: Any) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value is not None}


def _column(column: Column) -> str:
    categories = column.categories if column.takes_text or not column.is_ordered else None
    return _encode(
        _present(
            name=column.name,
            kind=column.kind,
            formula=column.formula.text if isinstance(column, DerivedColumn) else None,
            categories=categories,
            spellings=dict(column.spellings) or None,
            scale=column.scale,
            bits=column.bits,
            percent=column.percent,
            times=column.times,
            missing_numbers=column.missing_numbers or None,
            missing_range=column.missing_range,
            direction=column.direction or None,
            float32=(isinstance(column, CodeColumn) and column.float32) or None,
        )
    )


def _counts(counts: Floats) -> Sequence[object]:
    """Each node's counts, or probabilities, as they are printed. Of many classes, a node has only a few."""
    nodes, classes = np.nonzero(counts)
    present = counts[nodes, classes]
    kind = np.int64 if (present == np.floor(present)).all() and present.max(initial=0) < 2**53 else np.float64
    if counts.shape[1] <= _MOST_LISTED_CLASSES:
        return list(counts.astype(kind).tolist())
    pairs = [
        f'"{position}": {count}'
        for position, count in zip(classes.tolist(), present.astype(kind).tolist(), strict=True)
    ]
    edges = np.searchsorted(nodes, np.arange(len(counts) + 1)).tolist()
    return ["{" + ", ".join(pairs[start:end]) + "}" for start, end in pairwise(edges)]


def _nodes(tree: Tree, names: list[str]) -> Iterator[str]:
    """A line for each node, given the columns' `names` as JSON. Writing it by hand is faster than encoding objects."""
    has_vectors = tree.schema.regression and tree.value.shape[1] > 1
    has_counts = tree.has_counts
    labels = list(map(_encode, tree.schema.classes))
    probabilities = _counts(tree.value) if tree.has_own_probabilities else None
    fallback = tree.fallback.tolist()
    needs_double = tree.needs_double.tolist()
    rows = zip(
        _counts(tree.counts),
        (tree.value if has_vectors else tree.output).tolist(),
        tree.column.tolist(),
        tree.threshold.tolist(),
        tree.children,
        strict=True,
    )
    for node, (count, output, column, threshold, children) in enumerate(rows):
        counts = f', "counts": {count}' if has_counts else ""
        if probabilities:
            counts += f', "probabilities": {probabilities[node]}'
        line = f'{{"id": {node}{counts}, "output": {labels[output] if labels else output}'
        if column != LEAF:
            test = _test(tree, column, threshold, children)
            missing = next(child for child in children if fallback[child])
            line += f', "column": {names[column]}, {test}, "children": {children}, "missing": {missing}'
            if needs_double[node]:
                line += ', "needs_double": true'
        yield line + "}"


def _test(tree: Tree, column: int, threshold: float, children: list[int]) -> str:
    if math.isfinite(threshold):
        return f'"threshold": {threshold}'
    if math.isinf(threshold):
        return f'"threshold": "{threshold}"'
    categories = tree.schema.columns[column].categories
    lists = [[categories[code] for code in tree.members.get(child, ())] for child in children]
    return f'"categories": {_encode(lists)}'
