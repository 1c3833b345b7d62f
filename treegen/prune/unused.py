"""Keeps the values of columns that no test reads out of a model. This pass preserves predictions."""

from dataclasses import replace
from typing import Any, TypeVar

from treegen.model.ensemble import Ensemble, Predictor

P = TypeVar("P", bound=Predictor)

#: A column with more categories than this is likely to hold names, addresses or the like.
MOST_UNTESTED_CATEGORIES = 30


def without_untested_categories(predictor: P) -> P:
    """An untested column with many categories stays an input, but lists none of them."""
    tested = set(predictor.tested.tolist())
    columns = list(predictor.schema.columns)
    for position, column in enumerate(columns):
        if position not in tested and len(column.categories) > MOST_UNTESTED_CATEGORIES:
            columns[position] = replace(column, categories=(), spellings={})
    changes: dict[str, Any] = {"schema": replace(predictor.schema, columns=tuple(columns))}
    if isinstance(predictor, Ensemble):
        tree_schema = replace(predictor.trees[0].schema, columns=tuple(columns))
        changes["trees"] = tuple(replace(tree, schema=tree_schema) for tree in predictor.trees)
    return replace(predictor, **changes)
