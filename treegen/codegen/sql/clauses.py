"""Lowers a tree to the lines of one CASE expression, within the engines' limits on nesting.

The WHENs of a CASE are an else-if chain that costs no depth. Where a tree would nest too deeply, the chain follows the
deeper branch, which keeps nesting under the logarithm of the leaves. What is deeper still is spelled out with AND.
"""

from collections.abc import Callable
from typing import NamedTuple

from treegen.codegen.predicate import Predicate, branch_predicate
from treegen.model.describe import count_texts
from treegen.model.tree import Tree

#: Levels of CASE. The parsers of some engines have a small stack.
_DEEPEST = 8


class CaseLine(NamedTuple):
    """A line inside a CASE: a WHEN, an ELSE or the END of a nested one, and the text of its comment."""

    level: int
    code: str
    note: str = ""


class ResultColumn(NamedTuple):
    """What a tree gives: the `lines` of a CASE or, if it tests nothing, a `constant`. `alias` is its name, if any."""

    alias: str
    lines: list[CaseLine]
    constant: str = ""


class _Subtree(NamedTuple):
    """A node to write out. Each of its WHENs must repeat the conditions that are `given`."""

    node: int
    level: int
    given: tuple[str, ...] = ()
    threshold_note: str = ""


class CaseWriter:
    """A preorder walk with an explicit stack. The three functions spell a predicate, an output and a comment."""

    def __init__(
        self,
        tree: Tree,
        condition: Callable[[Predicate], str],
        answer: Callable[[float], str],
        comment: Callable[[str], str],
    ) -> None:
        self.tree = tree
        self.condition = condition
        self.answer = answer
        self.comment = comment
        self.children = tree.children
        self.outputs = tree.output.tolist()
        self.fallback = tree.fallback.tolist()
        self.notes = count_texts(tree, tree.schema.class_names)
        self.plain_nesting, self.least_nesting = _nesting(tree)

    def lines(self) -> list[CaseLine]:
        """All that stands between the outermost CASE and its END."""
        lines: list[CaseLine] = []
        pending: list[CaseLine | _Subtree] = [_Subtree(node=0, level=1)]
        while pending:
            item = pending.pop()
            if isinstance(item, CaseLine):
                lines.append(item)
            elif self.children[item.node]:
                pending += reversed(self._split(item))
            else:
                lines.append(self._leaf(item))
        return lines

    def _leaf(self, leaf: _Subtree) -> CaseLine:
        node, level, given, threshold_note = leaf
        note = f"{threshold_note}; {self.notes[node]}" if threshold_note else self.notes[node]
        return CaseLine(level, _clause(given, self.answer(self.outputs[node])), self.comment(note))

    def _split(self, subtree: _Subtree) -> list[CaseLine | _Subtree]:
        """A WHEN for each child but one, with which the chain goes on. That is the fallback, unless it is swapped."""
        node, level, given, _ = subtree
        *tested, fallback = sorted(self.children[node], key=self.fallback.__getitem__)
        swapped = (
            len(tested) == 1
            and level + self.plain_nesting[tested[0]] > _DEEPEST
            and self.least_nesting[tested[0]] > self.least_nesting[fallback]
        )
        items: list[CaseLine | _Subtree] = []
        for child in tested:
            predicate = branch_predicate(self.tree, node, child)
            condition = self.condition(predicate)
            when = (*given, f"({condition}) IS NOT TRUE" if swapped else condition)
            target = fallback if swapped else child
            note = self._threshold_note(predicate)
            if self.children[target] and level < _DEEPEST:
                items.append(CaseLine(level, _clause(when, "CASE"), note))
                items.append(_Subtree(target, level + 1))
                items.append(CaseLine(level, "END"))
            else:
                items.append(_Subtree(target, level, when, note))
        items.append(_Subtree(tested[0] if swapped else fallback, level, given))
        return items

    def _threshold_note(self, predicate: Predicate) -> str:
        if predicate.relation == "known":
            return ""
        return self.tree.schema.columns[predicate.column].threshold_note(predicate.threshold)


def _clause(conditions: tuple[str, ...], value: str) -> str:
    return f"WHEN {' AND '.join(conditions)} THEN {value}" if conditions else f"ELSE {value}"


def _nesting(tree: Tree) -> tuple[list[int], list[int]]:
    """How deep each subtree nests as it is, and at the least, which is its Strahler number."""
    plain = [0] * len(tree)
    least = [0] * len(tree)
    fallback = tree.fallback.tolist()
    for node, children in reversed(list(enumerate(tree.children))):
        if children:
            *_, second, deepest = sorted(least[child] for child in children)
            least[node] = max(deepest, second + 1)
            plain[node] = max(plain[child] if fallback[child] else plain[child] + 1 for child in children)
    return plain, least
