"""One row's path through the tree."""

import math
from collections.abc import Iterable, Iterator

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
    if tree.has_own_probabilities:
        answer += f", with probability {tree.value[leaf, tree.output[leaf]]:.4g}"
    used = dict.fromkeys(tree.column[path[:-1]].tolist())
    return "\n".join([*grid(rows, "><"), *formula_lines(used, inputs, row), answer, ""])


def formula_lines(positions: Iterable[int], inputs: Inputs, row: int) -> Iterator[str]:
    """For each of these columns that is derived, its formula and the row's operands."""
    schema = inputs.schema
    for column in (schema.derived[position] for position in positions if position in schema.derived):
        operands = (f"{schema.columns[each].name} = {inputs.cell(row, each)}" for each in column.formula.operands)
        yield printable(f"{column.definition}, where {', '.join(operands)}")


def _fell_back(tree: Tree, node: int, column: Column, value: float) -> bool:
    """Whether a value came to `node` although the text of its branch does not cover it."""
    if column.is_ordered:
        return math.isnan(value)
    return value == MISSING or (node in tree.members and value not in tree.members[node])
