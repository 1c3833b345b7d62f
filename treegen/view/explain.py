"""One row's way through the tree."""

from collections.abc import Callable

from treegen.tree.tree import Tree
from treegen.tree.words import answer_text, branch_text, evidence, printable
from treegen.view.grid import grid


def path_text(tree: Tree, leaf: int, cell: Callable[[int], str]) -> str:
    """`cell` gives the row's value in a column."""
    counts = evidence(tree, tree.schema.class_names)
    rows = [("node", "the row has", "so it goes to", "examples there"), ("0", "", "the root", counts[0])]
    for node in list(tree.ancestry(leaf))[-2::-1]:
        position = int(tree.column[tree.parent[node]])
        column, value = tree.schema.columns[position], cell(position)
        listed = {column.categories[code] for code in tree.members.get(node, ())}
        by_default = value == "missing" or value.endswith(" (unknown)") or (bool(listed) and value not in listed)
        branch = branch_text(tree, node) + " (the branch for missing and unseen values)" * by_default
        rows.append((str(node), f"{column.name} = {value}", branch, counts[node]))
    answer = f"leaf {tree.leaf_number[leaf]}: {printable(tree.schema.target)} = {answer_text(tree, leaf)}"
    return "\n".join([*grid(rows, "><"), answer, ""])
