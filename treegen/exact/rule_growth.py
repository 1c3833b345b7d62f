"""Greedy trees for a table of rules: the search starts from one, and the check for uncovered inputs walks one."""

from collections.abc import Iterator
from typing import NamedTuple

from treegen._util.errors import DataError
from treegen.exact.problem import RankTest, TreePlan
from treegen.exact.rule_index import RankBox, split_box
from treegen.exact.rule_problem import BranchCost, RuleProblem

#: A few rules can need millions of leaves, which would be of no use as a program.
_MAX_LEAVES = 10_000
#: The work for one greedy tree, so that a refusal comes within seconds.
_MAX_STEPS = 40_000_000


class GreedyRulePlan(NamedTuple):
    """A tree for the rules, and the labels that some input gets."""

    plan: TreePlan
    reached_labels: set[int]


def greedy_nodes(problem: RuleProblem, cost: BranchCost) -> Iterator[tuple[RankTest | None, int, RankBox]]:
    """The greedy tree in preorder: each node's test, or None, with its live rules and the box of its inputs.

    Nodes are made on demand, so a caller can stop a tree that grows too large.
    """
    index = problem.index
    pending = [(problem.root, index.box)]
    while pending:
        state, box = pending.pop()
        live, _ = state
        if index.only_label(live) is not None:
            yield None, live, box
            continue
        # Where order counts, the earliest rule must be settled anyway, so only its columns are tried.
        relevant = live & index.order_free if index.order_free else live & -live
        test = problem.likely_tests(state, relevant, cost)[0]
        yield test, live, box
        first, second = zip(problem.divide(state, test), split_box(box, test), strict=True)
        pending += (second, first)


def greedy_plan(problem: RuleProblem, origin: str) -> GreedyRulePlan:
    """The smaller of the greedy trees for the two costs. If both pass the limits, the table at `origin` is refused."""
    best: TreePlan | None = None
    reached_labels = set()
    failure = ""
    for cost in (problem.count_cost, problem.entropy_cost):
        problem.steps = 0
        max_nodes = 2 * _MAX_LEAVES if best is None else len(best)
        plan: TreePlan = []
        for test, live, _ in greedy_nodes(problem, cost):
            reached_labels.add(problem.index.first_label(live))
            plan.append(test)
            if len(plan) >= max_nodes:
                failure = f"need over {_MAX_LEAVES:,} leaves"
                break
            if problem.steps > _MAX_STEPS:
                failure = "take too long to untangle"
                break
        else:
            best = plan
    if best is None:
        raise DataError(
            f"{origin}: as a tree, these rules {failure}, since a tree must repeat a rule under each "
            "test that the rule does not care about; split the table by one of its columns, or use fewer rules"
        )
    return GreedyRulePlan(best, reached_labels)
