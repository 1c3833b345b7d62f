"""Keeps the values of columns that no test reads out of a model. This pass preserves predictions."""

from dataclasses import replace

from treegen.model.tree import Tree

#: A column with more categories than this is likely to hold names, addresses or the like.
MOST_UNTESTED_CATEGORIES = 30


def without_untested_categories(tree: Tree) -> Tree:
    """An untested column with many categories stays an input, but lists none of them."""
    tested = set(tree.tested.tolist())
    columns = list(tree.schema.columns)
    for position, column in enumerate(columns):
        if position not in tested and len(column.categories) > MOST_UNTESTED_CATEGORIES:
            columns[position] = replace(column, categories=(), spellings={})
    return replace(tree, schema=replace(tree.schema, columns=tuple(columns)))
