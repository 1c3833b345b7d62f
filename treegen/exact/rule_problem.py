"""A table of rules as a `SearchProblem`. Nothing is expanded: a rule goes down every branch that it fits."""

import math
from collections.abc import Callable
from functools import reduce
from itertools import accumulate
from operator import or_

from treegen.exact.bitsets import bipartitions, members_of
from treegen.exact.problem import RankTest, bitset_bytes, steps_per_operation
from treegen.exact.rule_index import ANY, RankBox, RuleIndex
from treegen.io.raw_table import factorize

#: The labels whose shares enter the entropy, since a numeric target can have a label for each rule.
_MAX_ENTROPY_LABELS = 12
#: Entropies are rounded, so that ties do not depend on the machine's logarithm.
_ENTROPY_DECIMALS = 6
#: `splits` gives at most this many times the tests wanted, since each costs two states.
_MAX_TESTS_FACTOR = 4

#: The memory of a state, apart from its rules: a fixed part, and a pointer for each column.
_STATE_BYTES = 100
_COLUMN_BYTES = 8

#: Making a state: a fixed part, and a part for each column.
_STATE_STEPS = 10
_STATE_COLUMN_STEPS = 2
#: Finding the live rules that name one rank.
_RANK_STEPS = 3
#: Comparing one category with the others, and again for each rule that names it.
_GROUPING_STEPS = 8
#: Adding one label to the entropy.
_ENTROPY_STEPS = 6
#: Scoring both branches of one test.
_SCORING_STEPS = 24
#: Collecting the label of one rule.
_LABEL_STEPS = 2

#: The live rules, which are those that can still decide, and the box of the inputs that reach the node. A column is
#: open while a test of it can tell the live rules apart. The box has 0 for every other, so that more states are equal.
RuleState = tuple[int, RankBox]
#: Estimates how hard it is to tell a bitset of rules apart. Lower is better.
BranchCost = Callable[[int], float]

#: Some ranks of a column, and the live rules that name one of them, as two bitsets.
_RankGroup = tuple[int, int]


class RuleProblem:
    """Every `RuleState` comes from `state_of`, so it has a live rule, and is a leaf just if those have one label."""

    def __init__(self, index: RuleIndex) -> None:
        self.index = index
        self._operation_cost = steps_per_operation(len(index.labels))
        self._remainders: dict[int, list[int]] = {}
        self.steps = 0
        self.max_steps = math.inf
        self.state_bytes = bitset_bytes(len(index.labels)) + _COLUMN_BYTES * len(index.box) + _STATE_BYTES
        self.root = self.state_of(index.all_rules, index.box)

    def state_of(self, rules: int, box: RankBox) -> RuleState:
        """The state of a box, given the rules that fit some input in it."""
        index = self.index
        if not rules & index.unconditional:
            # Where every rule names a value of a column, its other ranks fit no rule, and need no answer.
            narrowed = list(box)
            for column, naming in enumerate(index.naming):
                if (rules & naming) == rules and box[column]:
                    groups = self._rank_groups(rules, column, box[column])
                    narrowed[column] = sum(ranks for ranks, named_by in groups if named_by)
            box = tuple(narrowed)
        # For each column, the rules that await a test of it. None does once a single rank is left.
        awaiting = [naming if ranks & (ranks - 1) else 0 for naming, ranks in zip(index.naming, box, strict=True)]
        live = index.deciding(rules, rules & ~reduce(or_, awaiting))
        self.steps += int((_STATE_STEPS + _STATE_COLUMN_STEPS * len(box)) * self._operation_cost)
        return live, tuple([ranks if waiting & live else 0 for waiting, ranks in zip(awaiting, box, strict=True)])

    def divide(self, state: RuleState, test: RankTest) -> tuple[RuleState, RuleState]:
        """The two branches of a test. A rule that matches any value of its column takes both."""
        live, box = state
        column, first_ranks = test
        first_ranks &= box[column]
        only_first = live & self.index.naming_one_of(column, first_ranks)
        both = live & ~self.index.naming[column]
        before = box[:column]
        after = box[column + 1 :]
        first = self.state_of(both | only_first, (*before, first_ranks, *after))
        second = self.state_of(live ^ only_first, (*before, box[column] ^ first_ranks, *after))
        return first, second

    def lower_bound(self, state: RuleState) -> int:
        """The number of labels that some input is known to get, since each needs a leaf.

        An order-free rule is sure to get its label. Any other may be hidden by earlier ones, so the state is divided
        until two labels are found, or it is clear that there is only one.
        """
        index = self.index
        live, _ = state
        labels = {index.labels[rule] for rule in members_of(live & index.order_free)}
        self.steps += int(_LABEL_STEPS * live.bit_count() * self._operation_cost)
        pending = [state]
        while pending and len(labels) < 2:
            part = pending.pop()
            live, _ = part
            labels.add(index.first_label(live))
            if index.only_label(live) is None:
                pending += self.divide(part, self._test_of_first_rule(part))
                if self.steps > self.max_steps:
                    return 2  # the search ends here, and unproved
        return len(labels)

    def _test_of_first_rule(self, state: RuleState) -> RankTest:
        """The first condition of the earliest live rule that is still open."""
        live, box = state
        ranks = self.index.rule_ranks[next(members_of(live))]
        return next((column, 1 << rank) for column, rank in enumerate(ranks) if rank != ANY and box[column])

    def splits(self, state: RuleState, wanted: int) -> tuple[list[tuple[RankTest, RuleState, RuleState]], bool]:
        """The likely tests, then all subsets of categories where those are few enough, and whether that is all."""
        live, box = state
        tests = self.likely_tests(state, live, self.count_cost)
        complete = True
        for column, ranks in enumerate(box):
            if not ranks or self.index.is_ordered[column]:
                continue
            groups = [group_ranks for group_ranks, _ in self._rank_groups(live, column, ranks)]
            if 2 ** (len(groups) - 1) > wanted:
                complete = False
            elif len(groups) > 2:
                tests += [(column, side) for side in bipartitions(groups)]
        # A test and its mirror image are the same split.
        distinct = {(column, min(side, box[column] ^ side)): (column, side) for column, side in tests}
        tests = list(distinct.values())
        limit = _MAX_TESTS_FACTOR * wanted
        return [(test, *self.divide(state, test)) for test in tests[:limit]], complete and len(tests) <= limit

    def likely_tests(self, state: RuleState, relevant: int, cost: BranchCost) -> list[RankTest]:
        """Tests of the open columns that a `relevant` rule names, ordered by the total `cost` of their branches.

        Ties go to the more even test, and then to the earlier.
        """
        index = self.index
        live, box = state
        open_columns = [column for column, ranks in enumerate(box) if ranks]
        naming_one = 0  # the rules that name at least one open column
        naming_two = 0  # at least two
        for column in open_columns:
            naming_two |= naming_one & index.naming[column]
            naming_one |= index.naming[column]

        scored = []
        for column in open_columns:
            if not index.naming[column] & relevant:
                continue
            naming = live & index.naming[column]
            sides = self._likely_sides(live, column, box[column])
            for position, (first_ranks, only_first) in enumerate(sides):
                costs = []
                for ranks, only_here in ((first_ranks, only_first), (box[column] ^ first_ranks, naming ^ only_first)):
                    rules = (live ^ naming) | only_here
                    satisfied = rules & ~naming_one
                    if not ranks & (ranks - 1):  # a single rank satisfies the rules that named nothing else
                        satisfied |= only_here & ~naming_two
                    costs.append(cost(index.deciding(rules, satisfied)))
                first_cost, second_cost = costs
                scored.append((first_cost + second_cost, max(first_cost, second_cost), column, position, first_ranks))
            self.steps += int(_SCORING_STEPS * len(sides) * self._operation_cost)
        return [(column, first_ranks) for _, _, column, _, first_ranks in sorted(scored)]

    def count_cost(self, rules: int) -> float:
        """A `BranchCost`: how many rules are left to tell apart. This suits rules that came from a tree."""
        return rules.bit_count() if self.index.only_label(rules) is None else 0

    def entropy_cost(self, rules: int) -> float:
        """A `BranchCost`: the rules times the entropy of their labels, or of the first few. This suits dense tables."""
        index = self.index
        total = rules.bit_count()
        entropy = total * math.log(total)
        for _ in range(_MAX_ENTROPY_LABELS):
            same_label = rules & index.with_label[index.first_label(rules)]
            count = same_label.bit_count()
            entropy -= count * math.log(count)
            rules ^= same_label
            self.steps += int(_ENTROPY_STEPS * self._operation_cost)
            if not rules:
                break
        return round(entropy, _ENTROPY_DECIMALS)

    def _rank_groups(self, live: int, column: int, ranks: int) -> list[_RankGroup]:
        """A group for each of these ranks, except that categories which no live rule names share the last group."""
        with_rank = self.index.with_rank[column]
        groups = [(1 << rank, with_rank[rank] & live) for rank in members_of(ranks)]
        self.steps += int(_RANK_STEPS * len(groups) * self._operation_cost)
        if self.index.is_ordered[column] or len(groups) == 2:
            return groups
        unnamed = sum(group_ranks for group_ranks, named_by in groups if not named_by)
        groups = [(group_ranks, named_by) for group_ranks, named_by in groups if named_by]
        if unnamed:
            groups.append((unnamed, 0))
        return groups

    def _likely_sides(self, live: int, column: int, ranks: int) -> list[_RankGroup]:
        """The first branches of the tests of a column that are worth scoring.

        Those are all thresholds. Categories go together if their rules have the same labels, or are the same in all
        but this column. If neither parts them, each is tested alone.
        """
        groups = self._rank_groups(live, column, ranks)
        if self.index.is_ordered[column] or len(groups) == 2:
            return list(accumulate(groups[:-1], _merge_groups))
        sides: list[_RankGroup] = []
        for key_of_rule in (self.index.labels, self._remainder_ids(column)):
            by_keys: dict[tuple[int, ...], _RankGroup] = {}
            for group_ranks, named_by in groups:
                keys = tuple(sorted(map(key_of_rule.__getitem__, members_of(named_by))))
                merged_ranks, merged_rules = by_keys.get(keys, (0, 0))
                by_keys[keys] = (merged_ranks | group_ranks, merged_rules | named_by)
                self.steps += int(_GROUPING_STEPS * (1 + len(keys)) * self._operation_cost)
            if len(by_keys) > 1:
                sides += by_keys.values()
        return list(dict.fromkeys(sides)) or groups

    def _remainder_ids(self, column: int) -> list[int]:
        """A number for each rule, which is the same for rules that differ in nothing but this column."""
        if column not in self._remainders:
            remainders = [
                (label, *ranks[:column], *ranks[column + 1 :])
                for label, ranks in zip(self.index.labels, self.index.rule_ranks, strict=True)
            ]
            self._remainders[column] = factorize(remainders)[0].tolist()
        return self._remainders[column]


def _merge_groups(one: _RankGroup, other: _RankGroup) -> _RankGroup:
    return one[0] | other[0], one[1] | other[1]
