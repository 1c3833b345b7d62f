"""One row's path through the tree."""

import math

from treegen.data.column import MISSING, Column
from treegen.io.conform import Inputs
from treegen.model.describe import answer_text, branch_text, count_texts, printable
from treegen.model.tree import Tree
from treegen.view.text.grid import grid


def path_text(tree: Tree, leaf: int, inputs: Inputs, row: int) -> str:
    """The tests that lead this `row` of the `inputs` to its `leaf`."""
    counts = count_texts(tree, tree.schema.class_names)
    rows = [("node", "the row has", "so it goes to", "examples there"), ("0", "", "the root", counts[0])]
    path = list(tree.ancestry(leaf))[::-1]
    for node in path[1:]:
        position = int(tree.column[tree.parent[node]])
        column = tree.schema.columns[position]
        branch = branch_text(tree, node)
        if _fell_back(tree, node, column, inputs.values[position][row]):
            branch += " (the branch for missing and unseen values)"
        rows.append((str(node), f"{column.name} = {inputs.cell(row, position)}", branch, counts[node]))
    answer = f"leaf {tree.leaf_number[leaf]}: {printable(tree.schema.target)} = {answer_text(tree, leaf)}"
    return "\n".join([*grid(rows, "><"), answer, ""])


def _fell_back(tree: Tree, node: int, column: Column, value: float) -> bool:
    """Whether a value came to `node` although the text of its branch does not cover it."""
    if column.is_ordered:
        return math.isnan(value)
    return value == MISSING or (node in tree.members and value not in tree.members[node])
