"""A table as boosting sees it: bins, weights that average 1, and targets on a scale that suits whole-number leaves."""

import math
from dataclasses import dataclass

import numpy as np

from treegen._util.arrays import Floats
from treegen._util.errors import DataError
from treegen._util.threads import ThreadPool
from treegen.data.table import Table
from treegen.optimize.boosting.bins import MOST_BINS, BinnedTable, bin_table
from treegen.optimize.objective import Objective

#: A leaf of classes counts in these parts of a log of the odds.
_LOG_ODDS_UNIT = 1 / 64
#: A leaf of a regression counts in at most this share of the target's standard deviation.
_DEVIATION_UNIT = 1 / 1024
#: Under a scale, it counts in at least this share of a step.
_LEAST_SHARE_OF_STEP = 2.0**-12
#: A bin has about so many rows or, in a small table, the square root of all. Few thresholds are shared by many trees,
#: and fit less noise; many can follow a sharp boundary.
_ROWS_PER_BIN = 24
_FEWEST_BINS = 12
#: A leaf's histogram has at most about so many figures, which bounds the memory on wide tables.
_MOST_HISTOGRAM_FIGURES = 400_000
#: The number of a class takes a byte.
_MOST_CLASSES = 256


@dataclass(frozen=True, eq=False)
class Problem:
    """A leaf's value of 1 adds `unit` to a log of the odds or, in a regression, to the `labels`.

    Those are then the targets less their mean, in standard deviations. In steps of the target's scale, if it has one,
    the real number is `step` times the score, rounded if there is a scale, plus `centre`.
    """

    table: Table
    binned: BinnedTable
    labels: Floats
    weights: Floats
    mean_weight: float
    unit: float
    step: float = 1.0
    centre: float = 0.0

    @property
    def n_scores(self) -> int:
        return score_count(self.table)

    def numbers(self, labels: Floats) -> Floats:
        """The real numbers that such labels stand for."""
        scale = self.table.schema.target_scale
        distances = labels / self.unit * self.step
        return np.asarray((np.floor(distances + 0.5) + self.centre) / scale if scale else distances + self.centre)

    @classmethod
    def of(cls, table: Table, objective: Objective, pool: ThreadPool) -> "Problem":
        """Every row must have a positive weight."""
        if len(table.schema.classes) > _MOST_CLASSES:
            raise DataError(
                f"--ensemble serves {_MOST_CLASSES} classes, and there are {len(table.schema.classes):,}; "
                "leave it out, or merge some"
            )
        affordable = _MOST_HISTOGRAM_FIGURES // (2 * score_count(table) * len(table.values))
        wanted = max(math.isqrt(len(table)), len(table) // _ROWS_PER_BIN)
        binned = bin_table(table, max(min(wanted, MOST_BINS, affordable), _FEWEST_BINS), pool)
        relative = np.ones(len(table)) if table.weights is None else table.weights / table.weights.max()
        weights = relative / relative.mean()
        mean_weight = table.total_weight() / len(table)
        if table.schema.classes:
            return cls(table, binned, table.labels.astype(np.float64), weights, mean_weight, _LOG_ODDS_UNIT)

        scaled, size = objective.scaled(table)
        targets = objective.clipped(scaled).labels
        mean = float(np.average(targets, weights=weights))
        deviation = math.sqrt(np.average((targets - mean) ** 2, weights=weights)) or 1.0
        # A power of two makes the step times a score exact, however a compiler joins that with the sum after it.
        steps_in_size = size * (table.schema.target_scale or 1)
        step = 2.0 ** math.floor(math.log2(deviation * _DEVIATION_UNIT) + math.log2(steps_in_size))
        step = max(step, _LEAST_SHARE_OF_STEP if table.schema.target_scale else math.ulp(0))
        scaled_step = step / steps_in_size
        spacing = max(1 / step, 1) if table.schema.target_scale else 1  # so that the centre is a whole step
        centre = round(mean / scaled_step / spacing) * spacing
        labels = (targets - centre * scaled_step) / deviation
        return cls(table, binned, labels, weights, mean_weight, scaled_step / deviation, step, centre * step)


def score_count(table: Table) -> int:
    classes = len(table.schema.classes)
    return classes if classes > 2 else 1
