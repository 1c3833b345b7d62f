"""Tests of levels as tests of categories, which is how generated code makes them. This pass preserves predictions."""

from dataclasses import replace

import numpy as np

from treegen.data.column import CategoryColumn, Column, LevelColumn
from treegen.data.schema import Schema
from treegen.model.ensemble import Ensemble, Predictor
from treegen.model.tree import Tree


def with_levels_as_categories(predictor: Predictor) -> Predictor:
    """Each threshold of a `LevelColumn` becomes the list of the levels on the side that takes no missing value."""
    schema = predictor.schema
    if not any(isinstance(column, LevelColumn) for column in schema.columns):
        return predictor
    columns = tuple(map(_unordered, schema.columns))
    tree_schema = replace(predictor.trees[0].schema, columns=columns)
    trees = tuple(_with_lists(tree, tree_schema) for tree in predictor.trees)
    if isinstance(predictor, Ensemble):
        return replace(predictor, schema=replace(schema, columns=columns), trees=trees)
    return trees[0]


def _unordered(column: Column) -> Column:
    if not isinstance(column, LevelColumn):
        return column
    return CategoryColumn(column.name, column.categories, column.spellings, missing_numbers=column.missing_numbers)


def _with_lists(tree: Tree, schema: Schema) -> Tree:
    threshold = tree.threshold.copy()
    nodes = tree.member_node.tolist()
    codes = tree.member_code.tolist()
    for position in tree.tested.tolist():
        column = tree.schema.columns[position]
        if not isinstance(column, LevelColumn):
            continue
        for node in np.flatnonzero(tree.column == position).tolist():
            first, second = tree.children[node]
            passing = column.levels_up_to(threshold[node])
            listed = range(passing, len(column.categories)) if tree.fallback[first] else range(passing)
            nodes += [second if tree.fallback[first] else first] * len(listed)
            codes += listed
            threshold[node] = np.nan
    order = np.lexsort((codes, nodes))
    return replace(
        tree,
        schema=schema,
        threshold=threshold,
        needs_double=tree.needs_double & ~np.isnan(threshold),
        member_node=np.array(nodes, np.int64)[order],
        member_code=np.array(codes, np.int64)[order],
    )
