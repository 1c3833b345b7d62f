"""Rules as ranks, and the bitsets of rules by which they are looked up.

A rule names one rank of a column, or matches any. Rules are numbered in their order, so the lowest member of a bitset
is the earliest rule.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Self

import numpy as np

from treegen._util.arrays import Array, Ints
from treegen.data.table import Table
from treegen.exact.bitsets import members_of, to_bitset
from treegen.exact.problem import RankTest

#: The rank of a cell that matches every value.
ANY = -1

#: A bitset of ranks for each column. It stands for all inputs that combine them.
RankBox = tuple[int, ...]


def split_box(box: RankBox, test: RankTest) -> tuple[RankBox, RankBox]:
    """The parts of a box that take the two branches of a test."""
    column, first_ranks = test
    before = box[:column]
    after = box[column + 1 :]
    return (*before, box[column] & first_ranks, *after), (*before, box[column] & ~first_ranks, *after)


@dataclass(frozen=True)
class RankedRules:
    """A rule table in ranks: `ranks[column, rule]` is a position in `distinct[column]`, or `ANY`.

    `domain` has the values that the rules name, and so the inputs that they must cover. A column in which they name
    none has the one rank 0.
    """

    table: Table
    distinct: list[Array]
    ranks: Ints
    domain: RankBox

    @classmethod
    def of(cls, table: Table) -> Self:
        """The rules of a table, in which a missing cell matches every value."""
        distinct = []
        ranks = []
        for column, values in zip(table.schema.columns, table.values, strict=True):
            named, column_ranks = column.ranks(values)
            if column.is_ordered and set(named) <= {0, 1}:  # a bit has both values, named or not
                named = np.array([0.0, 1.0])
                column_ranks = np.nan_to_num(values).astype(np.int64)
            distinct.append(named)
            ranks.append(np.where(column.is_missing(values), ANY, column_ranks))
        domain = tuple((1 << max(len(named), 1)) - 1 for named in distinct)
        return cls(table=table, distinct=distinct, ranks=np.stack(ranks), domain=domain)

    def __len__(self) -> int:
        return len(self.table)

    def count_inputs(self, box: RankBox) -> int:
        """How many inputs of the domain lie in a box."""
        return math.prod((ranks & named).bit_count() for ranks, named in zip(box, self.domain, strict=True))


class RuleIndex:
    """Labelled rules as bitsets, for the inputs in `box`. The earliest rule that fits an input decides it.

    If there is one more label than there are rules, it is the default: a last rule that matches everything.

    `naming[column]` has the rules that name a value of the column, `with_rank[column][rank]` those that name that
    rank, and `with_label[label]` those that give that label. Of the `order_free` rules, any two that overlap have the
    same label, so that their order does not matter. Those are all but the default or, with `first_match`, none.
    """

    def __init__(self, rules: RankedRules, labels: Sequence[int], box: RankBox, *, first_match: bool) -> None:
        ranks = np.pad(rules.ranks, ((0, 0), (0, len(labels) - len(rules))), constant_values=ANY)
        self.labels = labels
        self.box = box
        self.is_ordered = [column.is_ordered for column in rules.table.schema.columns]
        self.rule_ranks: list[list[int]] = ranks.T.tolist()
        self.all_rules = (1 << len(labels)) - 1
        self.order_free = 0 if first_match else (1 << len(rules)) - 1
        self.naming = [to_bitset(column_ranks != ANY) for column_ranks in ranks]
        self.unconditional = self.all_rules ^ reduce(or_, self.naming)
        self.with_label = dict.fromkeys(labels, 0)
        self.with_rank = [[0] * column_ranks.bit_length() for column_ranks in box]
        for rule, rule_ranks in enumerate(self.rule_ranks):
            self.with_label[labels[rule]] |= 1 << rule
            for with_rank, rank in zip(self.with_rank, rule_ranks, strict=True):
                if rank != ANY:
                    with_rank[rank] |= 1 << rule

    def first_label(self, rules: int) -> int:
        """The label of the earliest of these rules."""
        return self.labels[(rules & -rules).bit_length() - 1]

    def only_label(self, rules: int) -> int | None:
        """The label of these rules, if they have just one."""
        label = self.first_label(rules)
        return label if (rules & self.with_label[label]) == rules else None

    def naming_one_of(self, column: int, ranks: int) -> int:
        """The rules that name one of these ranks."""
        return reduce(or_, map(self.with_rank[column].__getitem__, members_of(ranks)))

    def matching_one_of(self, column: int, ranks: int) -> int:
        """The rules that name one of these ranks, or match any."""
        return self.naming_one_of(column, ranks) | (self.all_rules ^ self.naming[column])

    def deciding(self, rules: int, satisfied: int) -> int:
        """Those of `rules` that still matter, once those in `satisfied` are known to fit."""
        if not satisfied:
            return rules
        last = satisfied & -satisfied  # no rule after the earliest that fits can decide
        if last & self.order_free:
            return last
        disagreeing = rules & (last - 1) & ~self.with_label[self.labels[last.bit_length() - 1]]
        if (rules ^ last) == (rules & self.order_free):  # `last` is the default
            return last | disagreeing
        # A rule with the label of `last` matters only if it comes before one with another label.
        return last | (rules & ((1 << disagreeing.bit_length()) - 1))
