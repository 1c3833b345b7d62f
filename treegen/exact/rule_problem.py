"""Rules as a problem to split. Nothing is expanded: a rule goes down every branch that it fits.

Sets of rules and of levels are the bits of numbers. A box has a set of levels for each column.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import accumulate
from operator import or_

from treegen._util.arrays import Ints
from treegen.exact.ranked_tree import bits_of, members_of, unions
from treegen.exact.shortest import Test
from treegen.io.raw_table import factorize

#: The level of a cell that matches every value.
ANY = -1
_TOLD_APART = 12

Box = tuple[int, ...]
#: The rules that can still decide, and the box, which is 0 in each column that no longer tells them apart.
State = tuple[int, Box]
Split = tuple[Test, State, State]


class Rulebook:
    """`cells` has a row for each column, and `labels` a number for each rule. The earliest rule that fits decides.

    `agreeing` are rules of which any two that overlap have the same label, so that their order does not matter.
    """

    def __init__(self, cells: Ints, labels: Sequence[int], box: Box, ordered: Sequence[bool], agreeing: int) -> None:
        self.labels, self.ordered, self.agreeing, self.box = labels, ordered, agreeing, box
        self.rules: list[list[int]] = cells.T.tolist()
        self.named = [bits_of(own != ANY) for own in cells]
        self.at = [[0] * levels.bit_length() for levels in box]
        self.giving = dict.fromkeys(labels, 0)
        for rule, levels in enumerate(self.rules):
            self.giving[labels[rule]] |= 1 << rule
            for at, level in zip(self.at, levels, strict=True):
                if level != ANY:
                    at[level] |= 1 << rule
        self.everything, self.steps, self.size = (1 << len(labels)) - 1, 0, len(labels) // 7 + 8 * len(box) + 100
        self.step, self.most_steps = 1 + len(labels) / 8000, math.inf
        self._rests: dict[int, list[int]] = {}  # for a column, a number for what each rule says apart from it
        self.unconditional = self.everything ^ reduce(or_, self.named)
        self.root = self.state(self.everything, box)

    def first_label(self, live: int) -> int:
        return self.labels[(live & -live).bit_length() - 1]

    def label_of(self, live: int) -> int | None:
        """The label of these rules, if they have just one."""
        label = self.first_label(live)
        return label if live & self.giving[label] == live else None

    def _deciding(self, live: int, met: int) -> int:
        """Those of the `live` rules that still matter, once the rules in `met` are known to fit."""
        if not met:
            return live
        last = met & -met
        if last & self.agreeing:
            return last
        others = live & last - 1 & ~self.giving[self.labels[last.bit_length() - 1]]
        return last | (others if live ^ last == live & self.agreeing else live & (1 << others.bit_length()) - 1)

    def state(self, live: int, box: Sequence[int]) -> State:
        """The state of a box that these rules fit. Levels that none of them lets through need no answer."""
        if not live & self.unconditional:
            box = [
                sum(level for level, naming in self._groups((live, tuple(box)), column) if naming)
                if live & named == live and levels
                else levels
                for column, (named, levels) in enumerate(zip(self.named, box, strict=True))
            ]
        asking = [named if levels & levels - 1 else 0 for named, levels in zip(self.named, box, strict=True)]
        live = self._deciding(live, live & ~reduce(or_, asking))
        self.steps += int((10 + 2 * len(box)) * self.step)
        return live, tuple([levels if own & live else 0 for own, levels in zip(asking, box, strict=True)])

    def divide(self, state: State, test: Test) -> tuple[State, State]:
        (live, box), (column, first) = state, test
        first &= box[column]
        naming = live & self._naming(column, first)
        return (
            self.state(live & ~self.named[column] | naming, (*box[:column], first, *box[column + 1 :])),
            self.state(live ^ naming, (*box[:column], box[column] ^ first, *box[column + 1 :])),
        )

    def passing(self, column: int, levels: int) -> int:
        """The rules that let one of these levels through."""
        return self._naming(column, levels) | self.everything ^ self.named[column]

    def _naming(self, column: int, levels: int) -> int:
        return reduce(or_, map(self.at[column].__getitem__, members_of(levels)))

    def _groups(self, state: State, column: int) -> list[tuple[int, int]]:
        """The column's levels, each with the live rules that name it. Categories that none names go together."""
        live, at = state[0], self.at[column]
        groups = [(1 << level, at[level] & live) for level in members_of(state[1][column])]
        self.steps += int(3 * len(groups) * self.step)
        if self.ordered[column] or len(groups) == 2:
            return groups
        unnamed = sum(level for level, naming in groups if not naming)
        return [group for group in groups if group[1]] + [(unnamed, 0)] * bool(unnamed)

    def _likely_sides(self, groups: list[tuple[int, int]], column: int) -> list[tuple[int, int]]:
        """The thresholds or else, together, the categories whose rules have the same labels, or all else the same."""
        if self.ordered[column] or len(groups) == 2:
            return list(accumulate(groups[:-1], lambda below, own: (below[0] | own[0], below[1] | own[1])))
        if column not in self._rests:
            rests = [
                (label, *levels[:column], *levels[column + 1 :])
                for label, levels in zip(self.labels, self.rules, strict=True)
            ]
            self._rests[column] = factorize(rests)[0].tolist()
        sides: list[tuple[int, int]] = []
        for traits in (self.labels, self._rests[column]):
            alike: dict[tuple[int, ...], tuple[int, int]] = {}
            for level, naming in groups:
                key = tuple(sorted(map(traits.__getitem__, members_of(naming))))
                levels, rules = alike.get(key, (0, 0))
                alike[key] = levels | level, rules | naming
                self.steps += int(8 * (1 + len(key)) * self.step)
            sides += alike.values() if len(alike) > 1 else ()
        return list(dict.fromkeys(sides)) or groups

    def count(self, live: int) -> float:
        """How many rules are left to tell apart. This suits rules that came from a tree."""
        return 0 if self.label_of(live) is not None else live.bit_count()

    def entropy(self, live: int) -> float:
        """The rules times the entropy of their labels, or of the first few. This suits dense tables."""
        total = live.bit_count()
        result = total * math.log(total)
        for _ in range(_TOLD_APART):
            same = live & self.giving[self.first_label(live)]
            live, result = live ^ same, result - same.bit_count() * math.log(same.bit_count())
            self.steps += int(6 * self.step)
            if not live:
                break
        return round(result, 6)

    def likely_tests(self, state: State, asked: int, cost: Callable[[int], float]) -> list[Test]:
        """Tests of the columns that one of the rules `asked` names, by the `cost` of the rules in their branches."""
        live, box = state
        columns, once, twice = [column for column, levels in enumerate(box) if levels], 0, 0
        for column in columns:
            once, twice = once | self.named[column], twice | once & self.named[column]
        ranked = []
        for column in (column for column in columns if self.named[column] & asked):
            named, scores = live & self.named[column], []
            for levels, naming in self._likely_sides(self._groups(state, column), column):
                for side, own in ((levels, naming), (box[column] ^ levels, named ^ naming)):
                    rest = live ^ named | own
                    rest = self._deciding(rest, rest & ~once | (0 if side & side - 1 else own & ~twice))
                    scores.append(cost(rest))
                first, second = scores[-2:]
                ranked.append((first + second, max(first, second), column, len(scores), levels))
            self.steps += int(12 * len(scores) * self.step)
        return [(column, levels) for *_, column, _, levels in sorted(ranked)]

    def splits(self, state: State, about: int) -> tuple[list[Split], bool]:
        tests, complete = self.likely_tests(state, state[0], self.count), True
        for column, levels in enumerate(state[1]):
            groups = [group for group, _ in self._groups(state, column)] if levels and not self.ordered[column] else []
            if len(groups) > 2 and 2 ** (len(groups) - 1) <= about:
                tests += [(column, side) for side in unions(groups)]
            complete &= 2 ** (len(groups) - 1) <= about
        tests = list({(column, min(side, state[1][column] ^ side)): (column, side) for column, side in tests}.values())
        return [(test, *self.divide(state, test)) for test in tests[: 4 * about]], complete and len(tests) <= 4 * about

    def bound(self, state: State) -> int:
        """Each label needs a leaf. Where a rule may be hidden by earlier ones, look for inputs that get its label."""
        labels = {self.labels[rule] for rule in members_of(state[0] & self.agreeing)}
        self.steps += int(2 * state[0].bit_count() * self.step)
        pending = [state]
        while pending and len(labels) < 2:
            live, box = state = pending.pop()
            labels.add(self.first_label(live))
            if self.label_of(live) is None:
                column, level = next(
                    (column, level)
                    for column, level in enumerate(self.rules[next(members_of(live))])
                    if level != ANY and box[column]
                )
                pending += self.divide(state, (column, 1 << level))
                if self.steps > self.most_steps:
                    return 2  # the search ends here, and unproved
        return len(labels)

    def grow(self, cost: Callable[[int], float]) -> Iterator[tuple[Test | None, State, Box]]:
        """The greedy tree in preorder: each node's test, or None, with its state and its whole box."""
        pending = [(self.root, self.box)]
        while pending:
            state, box = pending.pop()
            live = state[0]
            asked = live & (self.agreeing or -live)  # where order counts, the first rule must be settled anyway
            test = self.likely_tests(state, asked, cost)[0] if self.label_of(live) is None else None
            yield test, state, box
            if test:
                pending += list(zip(self.divide(state, test), halves(box, test), strict=True))[::-1]


def halves(box: Box, test: Test) -> tuple[Box, Box]:
    column, levels = test
    return tuple((*box[:column], box[column] & side, *box[column + 1 :]) for side in (levels, ~levels))  # type: ignore[return-value]
