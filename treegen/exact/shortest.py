"""The exact tree with the fewest leaves, and then the least depth.

The method is branch and bound with memoisation of subproblems, as in DL8.5 (Aglin, Nijssen and Schaus, 2020) and
MurTree (Demirović et al., 2022). It runs in rounds of iterative broadening (Ginsberg and Harvey, 1992): each round
tries twice as many of the most promising tests at every node as the last, so a good tree is there early. A round that
leaves no test out is a proof.

Nothing recurses on depth. Where a recursive function would call itself, a generator yields the generator of that call,
and `_BranchAndBound._run` keeps the stack. Results are left in the `_Subproblem`, not returned.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Generic, NamedTuple

from treegen._util.progress import report
from treegen.exact.problem import RankTest, SearchProblem, StateT, TreePlan

#: One unit of `--effort`, which takes about ten seconds.
_STEPS_PER_EFFORT = 60_000_000
#: Progress is reported about ten times a second.
_STEPS_PER_REPORT = _STEPS_PER_EFFORT // 100
#: Sorting and trying one branching.
_BRANCHING_STEPS = 5

#: What the memo may grow by between evictions, which keeps a search of the default effort within about 1 GB.
_MEMO_BYTES = 400_000_000
#: A subproblem and its entry in the memo, apart from its state.
_SUBPROBLEM_BYTES = 400

#: The most tests that a round tries at a node. It ends the rounds where a column has too many subsets to list.
_MAX_BREADTH = 1 << 16
#: A problem ranks tests by a rough score, so it is asked for this many times the breadth, to be ranked by their bounds.
_TESTS_PER_BREADTH = 16
#: It is asked for this many more, so that the narrowest rounds have a choice too.
_EXTRA_TESTS = 48

#: The leaves of a subproblem for which no tree is known: more than any tree has.
_NO_TREE = 1 << 40


@dataclass(frozen=True)
class Proof:
    """No exact tree has fewer than `least_leaves`. With `proved`, none has fewer, or as many and less depth."""

    proved: bool
    least_leaves: int
    greedy_leaves: int


def shortest(problem: SearchProblem[StateT], greedy: TreePlan, effort: float) -> tuple[TreePlan, Proof]:
    """Improve on `greedy` until it is proved shortest or the `effort` is spent."""
    problem.steps = 0
    problem.max_steps = effort * _STEPS_PER_EFFORT
    search = _BranchAndBound(problem)
    root = search.start_from(greedy)
    greedy_leaves = root.leaves
    proved = search.minimize_leaves(root) and search.minimize_depth(root)
    return root.best_plan(), Proof(proved=proved, least_leaves=root.bound, greedy_leaves=greedy_leaves)


class _Branching(NamedTuple, Generic[StateT]):
    """A test, and the subproblems of its two branches."""

    test: RankTest
    first: "_Subproblem[StateT]"
    second: "_Subproblem[StateT]"


@dataclass(slots=True, eq=False)
class _Subproblem(Generic[StateT]):
    """What is known of the trees for one state. Its fewest leaves are settled once `bound` reaches `leaves`."""

    state: StateT
    #: No tree has fewer leaves.
    bound: int
    #: No tree of the tests that this round tries has fewer leaves.
    round_bound: int
    #: The size of the best tree known.
    leaves: int
    depth: int = 0
    #: The root of that tree. It is None for a single leaf, and while no tree is known.
    best: _Branching[StateT] | None = None
    #: No tree with the fewest leaves has this depth or less.
    too_shallow: int = 0
    #: The candidates for the root, which are listed on first use.
    branchings: list[_Branching[StateT]] = field(default_factory=list)
    #: Whether `branchings` has every test there is.
    complete: bool = False

    def keep_if_better(self, branching: _Branching[StateT]) -> None:
        """Join the best trees of the two branches, and keep the result if it has fewer leaves, or else less depth."""
        _, first, second = branching
        leaves = first.leaves + second.leaves
        depth = 1 + max(first.depth, second.depth)
        if (leaves, depth) < (self.leaves, self.depth):
            self.leaves = leaves
            self.depth = depth
            self.best = branching

    def best_plan(self) -> TreePlan:
        """The best tree known."""
        plan: TreePlan = []
        pending = [self]
        while pending:
            best = pending.pop().best
            if best is None:
                plan.append(None)
            else:
                plan.append(best.test)
                pending += (best.second, best.first)
        return plan


#: A recursive call: it yields each call that it makes, and is resumed when that one has finished.
_Recursion = Iterator["_Recursion"]


class _BranchAndBound(Generic[StateT]):
    """One search. It can stop at any step, since each subproblem's `best` is always an exact tree for its state.

    The current round tries `breadth` tests at each node, and is `exhaustive` as long as that has left none out.
    """

    def __init__(self, problem: SearchProblem[StateT]) -> None:
        self.problem = problem
        self.breadth = 1
        self.exhaustive = True
        self.memo: dict[StateT, _Subproblem[StateT]] = {}
        self.entries_between_evictions = _MEMO_BYTES // (problem.state_bytes + _SUBPROBLEM_BYTES)
        self.max_entries = self.entries_between_evictions

    def start_from(self, plan: TreePlan) -> _Subproblem[StateT]:
        """Make the plan's tree the best one known, and return its root."""
        root = self._subproblem(self.problem.root)
        pending = [root]
        inner_nodes = []
        for test in plan:
            node = pending.pop()
            if test is not None:
                first, second = map(self._subproblem, self.problem.divide(node.state, test))
                inner_nodes.append((node, _Branching(test, first, second)))
                pending += (second, first)
        for node, branching in reversed(inner_nodes):  # children before their parents
            node.keep_if_better(branching)
        return root

    def minimize_leaves(self, root: _Subproblem[StateT]) -> bool:
        """Run ever broader rounds, and say whether the fewest leaves were proved."""
        while root.bound < root.leaves:
            if not self._run(self._reduce_leaves(root, root.leaves)):
                return False
            if self.breadth >= _MAX_BREADTH and root.bound != root.leaves:
                return False
            self._start_round(2 * self.breadth)
        return True

    def minimize_depth(self, root: _Subproblem[StateT]) -> bool:
        """Among the trees with the fewest leaves, find ever shallower ones. Say whether the least depth was proved."""
        self._start_round(_MAX_BREADTH)
        while root.too_shallow < root.depth - 1:
            if not self._run(self._reduce_depth(root, root.depth - 1)):
                return False
        return self.exhaustive

    def _reduce_leaves(self, node: _Subproblem[StateT], max_leaves: int) -> _Recursion:
        """Find the smallest tree for `node` that this round can, unless it has more than `max_leaves`."""
        branchings = self._ranked_branchings(node)
        complete = node.complete  # an eviction may reset it meanwhile
        limit = min(max_leaves, node.leaves - 1)  # the most leaves that a tree worth finding can have
        tried = branchings[: self.breadth]
        if node.best is not None:
            tried.insert(0, node.best)
        for branching in tried:
            if node.bound > limit:
                break
            # The branch with the higher bound goes first: it is the likelier to rule the test out.
            _, harder, easier = branching
            if harder.bound < easier.bound:
                harder, easier = easier, harder
            if harder.round_bound < harder.leaves and harder.round_bound + easier.round_bound <= limit:
                yield self._reduce_leaves(harder, limit - easier.round_bound)
            if easier.round_bound < easier.leaves and harder.leaves + easier.round_bound <= limit:
                yield self._reduce_leaves(easier, limit - harder.leaves)
            node.keep_if_better(branching)
            limit = min(limit, node.leaves - 1)
            # A tree for all of the inputs is also one for a part of them.
            node.bound = max(node.bound, harder.bound, easier.bound)
        if complete:
            node.bound = max(node.bound, min(first.bound + second.bound for _, first, second in branchings))
        node.round_bound = max(node.bound, limit + 1)

    def _reduce_depth(self, node: _Subproblem[StateT], max_depth: int) -> _Recursion:
        """Find a tree of at most `max_depth` for a node whose fewest leaves are known, with no more leaves than those.

        If there is none, `node.too_shallow` says so.
        """
        if math.log2(node.leaves) > max_depth:
            node.too_shallow = max_depth
            return
        branch_depth = max_depth - 1
        for branching in self._ranked_branchings(node):
            _, first, second = branching
            both_ways = ((first, second), (second, first))
            # Settle the leaves of each branch, as long as the test may still give a tree that is small enough.
            for one, other in both_ways:
                one_may_fit = one.bound == 1 or one.too_shallow < branch_depth
                other_may_fit = other.bound == 1 or other.too_shallow < branch_depth
                if one_may_fit and other_may_fit and one.bound < one.leaves and one.bound + other.bound <= node.leaves:
                    yield self._reduce_leaves(one, node.leaves - other.bound)
            if first.leaves + second.leaves != node.leaves:
                continue
            # The test keeps the fewest leaves. Make each branch shallow enough, unless either is known not to be.
            for one, other in both_ways:
                other_may_fit = other.depth <= branch_depth or other.too_shallow < branch_depth
                if one.too_shallow < branch_depth < one.depth and other_may_fit:
                    yield self._reduce_depth(one, branch_depth)
            node.keep_if_better(branching)
            if node.depth <= max_depth:
                return
        node.too_shallow = max_depth

    def _ranked_branchings(self, node: _Subproblem[StateT]) -> list[_Branching[StateT]]:
        """The candidates for the root of `node`, from the lowest bound to the highest."""
        if not node.branchings:
            wanted = min(_EXTRA_TESTS + _TESTS_PER_BREADTH * self.breadth, _MAX_BREADTH)
            splits, node.complete = self.problem.splits(node.state, wanted)
            node.branchings = [
                _Branching(test, self._subproblem(first), self._subproblem(second)) for test, first, second in splits
            ]
        if not node.complete or len(node.branchings) > self.breadth:
            self.exhaustive = False
        self.problem.steps += _BRANCHING_STEPS * len(node.branchings)
        return sorted(node.branchings, key=lambda branching: branching.first.bound + branching.second.bound)

    def _subproblem(self, state: StateT) -> _Subproblem[StateT]:
        """The memo's entry for a state, which is made on first use."""
        node = self.memo.get(state)
        if node is None:
            bound = self.problem.lower_bound(state)
            leaves = 1 if bound == 1 else _NO_TREE
            node = self.memo[state] = _Subproblem(state, bound, bound, leaves)
        return node

    def _run(self, call: _Recursion) -> bool:
        """Carry out a recursive call on a stack of generators, and say whether the effort sufficed."""
        problem = self.problem
        stack = [call]
        next_report = 0
        while stack and problem.steps < problem.max_steps:
            inner_call = next(stack[-1], None)
            if inner_call is None:
                stack.pop()
            else:
                stack.append(inner_call)
            if len(self.memo) > self.max_entries:
                self._evict()
            if problem.steps > next_report:
                report("searching", problem.steps / problem.max_steps)
                next_report = problem.steps + _STEPS_PER_REPORT
        return problem.steps < problem.max_steps

    def _start_round(self, breadth: int) -> None:
        """Discard what held only for the tests of the last round."""
        self.breadth = breadth
        self.exhaustive = True
        for node in self.memo.values():
            node.round_bound = node.bound
            if not node.complete:
                node.branchings = []

    def _evict(self) -> None:
        """Drop the subproblems that have only a bound, which is quickly found again, and the lists that hold them."""
        self.memo = {state: node for state, node in self.memo.items() if node.branchings or node.best}
        for node in self.memo.values():
            node.branchings = []
            node.complete = False
        self.max_entries = len(self.memo) + self.entries_between_evictions
