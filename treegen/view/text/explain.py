"""One row's way through the tree."""

import math

from treegen.data.column import MISSING
from treegen.io.conform import Inputs
from treegen.model.describe import answer_text, branch_text, count_texts, printable
from treegen.model.tree import Tree
from treegen.view.text.grid import grid


def path_text(tree: Tree, leaf: int, inputs: Inputs, row: int) -> str:
    """The tests that lead this `row` of the `inputs` to its `leaf`."""
    counts = count_texts(tree, tree.schema.class_names)
    rows = [("node", "the row has", "so it goes to", "examples there"), ("0", "", "the root", counts[0])]
    for node in list(tree.ancestry(leaf))[-2::-1]:
        position = int(tree.column[tree.parent[node]])
        column = tree.schema.columns[position]
        value = inputs.values[position][row]
        if not column.is_ordered:
            by_default = value == MISSING or value not in tree.members.get(node, [value])
        else:
            by_default = math.isnan(value)
        branch = branch_text(tree, node)
        if by_default:
            branch += " (the branch for missing and unseen values)"
        rows.append((str(node), f"{column.name} = {inputs.cell(row, position)}", branch, counts[node]))
    answer = f"leaf {tree.leaf_number[leaf]}: {printable(tree.schema.target)} = {answer_text(tree, leaf)}"
    return "\n".join([*grid(rows, "><"), answer, ""])
