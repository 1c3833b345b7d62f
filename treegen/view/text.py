"""The tree as an outline for a terminal."""

from treegen.tree.saved import Saved
from treegen.tree.words import answer_text, branch_text, evidence
from treegen.view.grid import grid

_DEEPEST = 40  # beyond this, indenting would make the output grow with the square of the depth


def tree_text(saved: Saved) -> str:
    """A line a node: the condition that leads to it, a leaf's answer, and the examples that reach it."""
    tree = saved.tree
    counts, depths, is_leaf = (
        evidence(tree, tree.schema.class_names),
        tree.depths.tolist(),
        tree.is_leaf.tolist(),
    )
    last = {children[-1] for children in tree.children if children}
    rows, rails = [], [""] * (_DEEPEST + 1)
    for node, (depth, leaf, fallback) in enumerate(zip(depths, is_leaf, tree.fallback.tolist(), strict=True)):
        if not node:
            outline = tree.schema.target
        elif depth <= _DEEPEST:
            rails[depth] = rails[depth - 1] + ("   " if node in last else "│  ")
            outline = f"{rails[depth - 1]}{'└' if node in last else '├'}─ {branch_text(tree, node)}"
        else:
            outline = f"{rails[_DEEPEST]}[depth {depth}] {branch_text(tree, node)}"
        rows.append((outline + " *" * fallback, f"→ {answer_text(tree, node)}" if leaf else "", counts[node]))
    legend = ["", "* also takes missing values, and categories that no example had at that test"] * (len(tree) > 1)
    return "\n".join([*grid(rows, "<"), *legend, ""])
