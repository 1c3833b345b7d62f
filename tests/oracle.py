"""A plain inducer that tries every test and follows the documented rules word for word."""

import math
from fractions import Fraction
from itertools import combinations, pairwise

from treegen.grow.thresholds import threshold_between


class Oracle:
    def __init__(self, columns, labels, classes, criterion="confusion", multiway=False, min_leaf=1, max_depth=None):
        self.columns, self.labels, self.classes = columns, labels, classes
        self.criterion, self.multiway, self.min_leaf, self.max_depth = (
            criterion,
            multiway,
            min_leaf,
            max_depth,
        )

    def impurity(self, rows):
        labels = [self.labels[row] for row in rows]
        if not self.classes:
            mean = Fraction(sum(labels), len(rows))
            return sum((label - mean) ** 2 for label in labels)
        counts = [labels.count(label) for label in set(labels)]
        if self.criterion == "confusion":
            return len(rows) - Fraction(sum(count**2 for count in counts), len(rows))
        return sum(count * math.log(len(rows) / count) for count in counts)

    def tests(self, column, rows):
        """Every test of a column, in the order that wins ties, with the rows of its branches."""
        cells = self.columns[column]
        values = sorted({cells[row] for row in rows} - {None})
        if not values:
            return
        if not isinstance(values[0], str):
            cuts = [*(threshold_between(*pair) for pair in pairwise(values)), math.inf]
            options = [(cut, [[v for v in values if v <= cut], [v for v in values if v > cut]]) for cut in cuts]
        elif self.multiway and len(values) > 1:
            options = [(tuple((value,) for value in values),) * 2]
        else:
            sizes = range(1, len(values) // 2 + 1)
            sets = sorted(
                s for size in sizes for s in combinations(values, size) if 2 * size < len(values) or values[0] in s
            )
            options = [((s, tuple(value for value in values if value not in s)),) * 2 for s in [*sets, ()]]
        absent = [row for row in rows if cells[row] is None]
        for test, sides in options:
            known = [[row for row in rows if cells[row] in side] for side in sides]
            for missing in range(len(sides)) if absent else [known.index(max(known, key=len))]:
                branches = [own + absent * (branch == missing) for branch, own in enumerate(known)]
                if min(map(len, branches)) >= self.min_leaf:
                    yield test, missing, branches

    def gain(self, rows, branches):
        return float(self.impurity(rows) - sum(map(self.impurity, branches)))

    def choose(self, rows):
        offers = []
        for column in range(len(self.columns)):
            if tests := list(self.tests(column, rows)):
                test = first_best(tests, lambda test: self.gain(rows, test[2]))
                offers.append((column, *test, self.gain(rows, test[2])))
        if not offers or self.criterion != "gain-ratio" or not self.classes:
            return offers and first_best(offers, lambda offer: offer[4])
        mean = sum(offer[4] for offer in offers) / len(offers)
        return first_best(
            [offer for offer in offers if offer[4] >= mean - 1e-9],
            lambda offer: offer[4] / sum(len(own) * math.log(len(rows) / len(own)) for own in offer[3]),
        )

    def grow(self, rows=None, depth=0, inherited=None):
        rows = list(range(len(self.labels))) if rows is None else rows
        labels = [self.labels[row] for row in rows]
        output = round(sum(labels) / len(rows), 9)
        if self.classes:
            output = max(sorted(set(labels)), key=lambda label: (labels.count(label), label == inherited))
        if len(set(labels)) == 1 or depth == self.max_depth or not (chosen := self.choose(rows)):
            return output
        column, test, missing, branches, _ = chosen
        return output, column, test, missing, [self.grow(own, depth + 1, output) for own in branches]


def first_best(items, score):
    scores = list(map(score, items))
    return next(item for item, own in zip(items, scores, strict=True) if own >= max(scores) - 1e-9)
