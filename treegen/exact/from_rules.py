"""From a table of rules to the tree that honours each of them on every input."""

import math
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Array
from treegen._util.errors import DataError
from treegen.data.schema import Schema
from treegen.data.table import Table
from treegen.exact.bitsets import members_of
from treegen.exact.example_index import RankedExamples
from treegen.exact.example_problem import ExampleProblem
from treegen.exact.problem import TreePlan
from treegen.exact.ranked_tree import RankedLeaf, RankedNode, RankedSplit, tree_from_ranks
from treegen.exact.rule_checks import check_coverage, hidden_rule_notes, refuse_conflicts
from treegen.exact.rule_growth import GreedyRulePlan, greedy_plan
from treegen.exact.rule_index import ANY, RankBox, RankedRules, RuleIndex, split_box
from treegen.exact.rule_problem import RuleProblem
from treegen.exact.shortest import Proof, shortest
from treegen.io.infer.default_label import with_label
from treegen.io.infer.rule_cells import is_two_valued
from treegen.model.tree import Tree
from treegen.options import RuleOptions
from treegen.prune.simplify import without_idle_tests

#: The checks compare each rule with all earlier ones in every column, so these two bound their time.
_MAX_RULES = 10_000
_MAX_COLUMNS = 200
#: Numbers of inputs become the weights of nodes, whose squares must fit in a float.
_MAX_INPUTS = 1e150

#: Up to this many inputs, it pays to list them all and search them as examples.
_FEW_INPUTS = 40_000
#: The effort that so few inputs get even without `--shortest`: a fraction of a second.
_MIN_EFFORT = 0.03

#: In the list of all inputs, the label of one that no rule covers.
_NO_LABEL = -1


class CompiledRules(NamedTuple):
    """`notes` list the inputs that get the default, and the rules that never apply."""

    tree: Tree
    proof: Proof | None
    notes: list[str]


def tree_for_rules(table: Table, rule_options: RuleOptions, effort: float | None) -> CompiledRules:
    """Check the rules, and build a tree for them. With an `effort`, search for the shortest such tree."""
    rules = _ranked_within_limits(table)
    schema = table.schema
    outputs = table.labels
    if rule_options.default is not None:
        schema, outputs = with_label(table, rule_options.default)
    output_of_label, labels = np.unique(outputs, return_inverse=True)

    box = _input_box(rules, schema, rule_options, widen_pairs=False)
    index = RuleIndex(rules, labels.tolist(), box, first_match=rule_options.first_match)
    notes = _check(rules, index, rule_options)

    problem, greedy = _greedy_start(
        rules, index, _input_box(rules, schema, rule_options, widen_pairs=True), rule_options
    )
    notes += _unreached_label_notes(rules, index, greedy.reached_labels)

    plan, proof = _search(rules, problem, greedy.plan, effort)
    tree = tree_from_ranks(schema, rules.distinct, _ranked_nodes(rules, problem, plan, output_of_label))
    return CompiledRules(without_idle_tests(tree), proof, notes)


def _ranked_within_limits(table: Table) -> RankedRules:
    _refuse_beyond(table, len(table), _MAX_RULES, "rules")
    _refuse_beyond(table, len(table.values), _MAX_COLUMNS, "columns")
    rules = RankedRules.of(table)
    _refuse_beyond(table, rules.count_inputs(rules.domain), _MAX_INPUTS, "combinations of values")
    return rules


def _refuse_beyond(table: Table, count: int, limit: float, noun: str) -> None:
    if count > limit:
        raise DataError(f"{table.origin} has over {limit:,g} {noun}, the limit for a rule table; split it")


def _input_box(rules: RankedRules, schema: Schema, rule_options: RuleOptions, *, widen_pairs: bool) -> RankBox:
    """The inputs that the tree must answer.

    A category that no rule names fits only the cells that match any. Where order or a default gives that a meaning of
    its own, the box has the missing rank for it, which the branch for missing and unknown values then takes. A pair
    such as yes and no gets that rank only with `widen_pairs`.
    """
    if not rule_options.first_match and rule_options.default is None:
        return rules.domain
    box = list(rules.domain)
    for position, column in enumerate(schema.columns):
        if not column.is_ordered and (widen_pairs or not is_two_valued(column)):
            box[position] |= 1 << len(rules.distinct[position])
    return tuple(box)


def _check(rules: RankedRules, index: RuleIndex, rule_options: RuleOptions) -> list[str]:
    """Refuse the conflicts and gaps that the options do not settle, and return notes on those that they do."""
    if rule_options.first_match:
        return check_coverage(rules, rule_options.default) + hidden_rule_notes(rules, index)
    refuse_conflicts(rules, index)
    return check_coverage(rules, rule_options.default)


def _greedy_start(
    rules: RankedRules, index: RuleIndex, wider_box: RankBox, rule_options: RuleOptions
) -> tuple[RuleProblem, GreedyRulePlan]:
    """The problem to solve and its greedy tree: for the box of `index`, unless more labels are reached in `wider_box`.

    Such a label is meant for a third value, so 0 and 1, say, are not all there is.
    """
    problem = RuleProblem(index)
    greedy = greedy_plan(problem, rules.table.origin)
    if len(greedy.reached_labels) < len(index.with_label) and wider_box != index.box:
        wider_problem = RuleProblem(RuleIndex(rules, index.labels, wider_box, first_match=rule_options.first_match))
        wider_greedy = greedy_plan(wider_problem, rules.table.origin)
        if wider_greedy.reached_labels > greedy.reached_labels:
            return wider_problem, wider_greedy
    return problem, greedy


def _unreached_label_notes(rules: RankedRules, index: RuleIndex, reached_labels: set[int]) -> list[str]:
    """A note on the first rule whose label no input gets, if there is one."""
    for rule in range(len(rules)):
        if index.labels[rule] not in reached_labels:
            return [f"no input gets the answer of {rules.table.locate(rule)}, since earlier rules fit first"]
    return []


def _search(
    rules: RankedRules, problem: RuleProblem, greedy: TreePlan, effort: float | None
) -> tuple[TreePlan, Proof | None]:
    """Improve on the greedy tree. There is a proof only if an `effort` asked for one."""
    n_inputs = math.prod(ranks.bit_length() for ranks in problem.index.box)
    if n_inputs > _FEW_INPUTS:
        if effort is None:
            return greedy, None
        return shortest(problem, greedy, effort)
    # Single inputs give the search far better bounds than rules do.
    example_problem = ExampleProblem(_covered_inputs(rules, problem.index), greedy)
    plan, proof = shortest(example_problem, greedy, max(effort or 0, _MIN_EFFORT))
    return plan, None if effort is None else proof


def _covered_inputs(rules: RankedRules, index: RuleIndex) -> RankedExamples:
    """Every input that some rule covers, as an example."""
    # The grid has an axis for each column of several ranks, after a first that keeps it an array if there is none.
    varied = [column for column, ranks in enumerate(index.box) if ranks > 1]
    grid = np.full([1, *(index.box[column].bit_length() for column in varied)], _NO_LABEL, np.int16)
    for rule in reversed(range(len(index.labels))):  # earlier rules overwrite later ones
        rule_ranks = index.rule_ranks[rule]
        fitting = [slice(None) if rule_ranks[column] == ANY else rule_ranks[column] for column in varied]
        grid[0, *fitting] = index.labels[rule]
    covered = np.nonzero(grid != _NO_LABEL)
    n_covered = len(covered[0])
    ranks = np.zeros((len(index.box), n_covered), np.int64)
    ranks[varied] = np.reshape(covered[1:], (len(varied), n_covered))
    return RankedExamples(
        ranks=ranks,
        labels=grid[covered].astype(np.int64),
        n_ranks=[len(values) + 1 for values in rules.distinct],
        is_ordered=index.is_ordered,
    )


def _ranked_nodes(rules: RankedRules, problem: RuleProblem, plan: TreePlan, output_of_label: Array) -> list[RankedNode]:
    """The nodes of a plan. The weight of a leaf is the number of inputs that reach it."""
    index = problem.index
    nodes: list[RankedNode] = []
    pending = [(index.all_rules, index.box)]
    for test in plan:
        fitting, box = pending.pop()
        live, _ = problem.state_of(fitting, box)
        if test is None:
            output = output_of_label[index.first_label(live)]
            nodes.append(RankedLeaf(output=output, weight=float(rules.count_inputs(box))))
            continue
        column, _ = test
        first_box, second_box = split_box(box, test)
        split = RankedSplit(column, list(members_of(first_box[column])), list(members_of(second_box[column])))
        _place_missing_rank(split, len(rules.distinct[column]), index, live)
        nodes.append(split)
        for part in (second_box, first_box):
            pending.append((fitting & index.matching_one_of(column, part[column]), part))
    return nodes


def _place_missing_rank(split: RankedSplit, missing_rank: int, index: RuleIndex, live: int) -> None:
    """Unless a branch has the missing rank, add it to the first with a rank that no live rule names, if any."""
    if missing_rank in split.first or missing_rank in split.second:
        return
    with_rank = index.with_rank[split.column]
    for ranks in (split.first, split.second):
        if any(not with_rank[rank] & live for rank in ranks):
            ranks.append(missing_rank)
            return
