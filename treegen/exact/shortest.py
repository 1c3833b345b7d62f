"""The tree with the fewest leaves, and then the least depth, by branch and bound over remembered subproblems.

Each round tries twice as many of the most promising tests at every node as the last, so a good tree is there early. A
round that leaves none out is a proof. Searches are generators that yield their subproblems, so nothing recurses.
"""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, Protocol, TypeVar

from treegen._util.progress import report

State = TypeVar("State", bound=Hashable)

#: A column, and the set of its levels that take the first branch, as bits.
Test = tuple[int, int]
#: A tree as its tests in preorder, with None for a leaf.
Plan = list[Test | None]

_STEPS = 60_000_000  # in one unit of effort
_OPTION_STEPS = 5
_MOST_BYTES = 400_000_000
_WIDEST, _UNKNOWN = 1 << 16, 1 << 40


class Problem(Protocol[State]):
    """A state stands for the inputs that reach a node. `steps` counts the work; `size` is a state's bytes."""

    root: State
    steps: int
    most_steps: float
    size: int

    def bound(self, state: State) -> int:
        """At least how many leaves the state needs. It is 1 only if one answer is right for all of it."""

    def divide(self, state: State, test: Test) -> tuple[State, State]:
        """The two branches of a test."""

    def splits(self, state: State, about: int) -> tuple[list[tuple[Test, State, State]], bool]:
        """`about` so many of the best tests with their branches, and whether those are all there are."""


@dataclass(frozen=True)
class Proof:
    """No exact tree has fewer than `least_leaves`. With `proved`, none has fewer, or as many and less depth."""

    proved: bool
    least_leaves: int
    greedy_leaves: int


class _Option(NamedTuple):
    test: Test
    first: "_Node"
    second: "_Node"


@dataclass(slots=True, eq=False)
class _Node:
    """`low` is a sure bound on the leaves, and `floor` one for the tests that this round tries.

    `best` gives the smallest tree known, with `leaves` and `depth`. No such tree is as shallow as `too_shallow`.
    """

    state: Hashable
    low: int
    floor: int
    leaves: int
    depth: int = 0
    too_shallow: int = 0
    best: _Option | None = None
    options: list[_Option] = field(default_factory=list)
    complete: bool = False

    def offer(self, option: _Option) -> None:
        _, first, second = option
        size = first.leaves + second.leaves, 1 + max(first.depth, second.depth)
        if size < (self.leaves, self.depth):
            (self.leaves, self.depth), self.best = size, option


_Search = Iterator["_Search"]


def shortest(problem: Problem[State], greedy: Plan, effort: float) -> tuple[Plan, Proof]:
    """Improve on `greedy` until it is proved shortest or the `effort` is spent."""
    problem.steps, problem.most_steps = 0, effort * _STEPS
    search = _Searcher(problem)
    root = search.adopt(greedy)
    greedy_leaves, going = root.leaves, True
    while going and root.low < root.leaves:
        going = search.run(search.improve(root, root.leaves)) and (search.width < _WIDEST or root.low == root.leaves)
        search.widen(2 * search.width)
    search.widen(_WIDEST)
    while going and root.too_shallow < root.depth - 1:
        going = search.run(search.flatten(root, root.depth - 1))
    plan: Plan = []
    pending = [root]
    while pending:
        best = pending.pop().best
        plan.append(best and best.test)
        pending += (best.second, best.first) if best else ()
    return plan, Proof(going and search.thorough, root.low, greedy_leaves)


class _Searcher(Generic[State]):
    def __init__(self, problem: Problem[State]) -> None:
        self.problem, self.width, self.thorough = problem, 1, True
        self.nodes: dict[State, _Node] = {}
        self.room = self.capacity = _MOST_BYTES // (problem.size + 400)

    def node(self, state: State) -> _Node:
        if (node := self.nodes.get(state)) is None:
            low = self.problem.bound(state)
            node = self.nodes[state] = _Node(state, low, low, 1 if low == 1 else _UNKNOWN)
        return node

    def adopt(self, plan: Plan) -> _Node:
        """Make the plan's tree the best one known."""
        pending, made = [self.node(self.problem.root)], []
        for test in plan:
            node = pending.pop()
            if test:
                first, second = map(self.node, self.problem.divide(node.state, test))  # type: ignore[arg-type]
                made.append((node, _Option(test, first, second)))
                pending += second, first
        for node, option in reversed(made):
            node.offer(option)
        return self.node(self.problem.root)

    def run(self, search: _Search) -> bool:
        """Carry a search through, and say whether the effort sufficed."""
        stack, reported = [search], 0
        while stack and self.problem.steps < self.problem.most_steps:
            if (inner := next(stack[-1], None)) is None:
                stack.pop()
            else:
                stack.append(inner)
            if len(self.nodes) > self.room:
                self._forget()
            if self.problem.steps > reported:
                report("searching", self.problem.steps / self.problem.most_steps)
                reported = self.problem.steps + _STEPS // 100
        return self.problem.steps < self.problem.most_steps

    def widen(self, width: int) -> None:
        """Start a round. It stays `thorough` while it sees every test there is."""
        self.width, self.thorough = width, True
        for node in self.nodes.values():
            node.floor = node.low
            if not node.complete:
                node.options = []

    def _forget(self) -> None:
        """Drop the states that were only glanced at, which are quickly made again."""
        self.nodes = {state: node for state, node in self.nodes.items() if node.options or node.best}
        for node in self.nodes.values():
            node.options, node.complete = [], False
        self.room = len(self.nodes) + self.capacity

    def _options(self, node: _Node) -> tuple[list[_Option], bool]:
        if not node.options:
            splits, node.complete = self.problem.splits(node.state, min(48 + 16 * self.width, _WIDEST))  # type: ignore[arg-type]
            node.options = [_Option(test, self.node(first), self.node(second)) for test, first, second in splits]
        self.thorough &= node.complete and len(node.options) <= self.width
        self.problem.steps += _OPTION_STEPS * len(node.options)
        return sorted(node.options, key=lambda option: option.first.low + option.second.low), node.complete

    def improve(self, node: _Node, budget: int) -> _Search:
        """Find the smallest tree for `node` that this round can, unless it has more leaves than `budget`."""
        (options, complete), limit = self._options(node), min(budget, node.leaves - 1)
        tried = options[: self.width]
        for option in [node.best, *tried] if node.best else tried:
            if node.low > limit:
                break
            _, first, second = option
            first, second = (first, second) if first.low >= second.low else (second, first)
            if first.floor < first.leaves and first.floor + second.floor <= limit:
                yield self.improve(first, limit - second.floor)
            if second.floor < second.leaves and first.leaves + second.floor <= limit:
                yield self.improve(second, limit - first.leaves)
            node.offer(option)
            limit, node.low = min(limit, node.leaves - 1), max(node.low, first.low, second.low)
        if complete:
            node.low = max(node.low, min(first.low + second.low for _, first, second in options))
        node.floor = max(node.low, limit + 1)

    def flatten(self, node: _Node, depth: int) -> _Search:
        """Find a tree of at most `depth` for a node whose fewest leaves are known, with no more leaves than those."""
        for option in self._options(node)[0] if math.log2(node.leaves) <= depth else ():
            _, first, second = option
            for one, other in ((first, second), (second, first)):
                hopeful = all(each.low == 1 or each.too_shallow < depth - 1 for each in (one, other))
                if hopeful and one.low < one.leaves and one.low + other.low <= node.leaves:
                    yield self.improve(one, node.leaves - other.low)
            if first.leaves + second.leaves == node.leaves:
                for one, other in ((first, second), (second, first)):
                    if one.too_shallow < depth - 1 < one.depth and (
                        other.depth < depth or other.too_shallow < depth - 1
                    ):
                        yield self.flatten(one, depth - 1)
                node.offer(option)
                if node.depth <= depth:
                    return
        node.too_shallow = depth
