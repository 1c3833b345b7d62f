"""How tall trees get when their tests are drawn at random."""

from dataclasses import dataclass, replace

import numpy as np

from treegen._util.jit import worthwhile
from treegen._util.progress import report, unwatched
from treegen._util.threads import ThreadPool, cores
from treegen.data.table import Table
from treegen.grow.growth import Grower, grow
from treegen.grow.sorted_index import lay_out
from treegen.options import Growth


@dataclass(frozen=True)
class Heights:
    """The depth of the least-confusion tree, and of each random tree."""

    minimum_confusion: int
    random: tuple[int, ...]

    @property
    def runs(self) -> int:
        return len(self.random)

    @property
    def random_mean(self) -> float:
        return float(np.mean(self.random))

    @property
    def random_sd(self) -> float:
        return float(np.std(self.random))

    @property
    def histogram(self) -> dict[int, int]:
        """How many random trees have each height from the lowest to the highest."""
        lowest = min(self.random)
        return dict(enumerate(np.bincount(self.random)[lowest:].tolist(), lowest))


def measure_heights(table: Table, runs: int, growth: Growth) -> Heights:
    """Grow `runs` random trees to purity. The columns are sorted once for all of them."""
    table, alone = table.counted_rows(), ThreadPool(1)
    worthwhile(runs * len(table) * len(table).bit_length())
    columns = lay_out(table, alone)

    def height(seed: int) -> int:
        with unwatched():
            grower = Grower(table, replace(growth, criterion="random", seed=seed), columns.copy(), alone)
            grower.grow_fully()
        return int(grower.nodes()["depth"].max())

    heights = []
    with ThreadPool((growth.jobs or cores()) if len(table) > 1000 else 1) as pool:
        for found in pool.map(height, np.random.default_rng(growth.seed).integers(1 << 62, size=runs).tolist()):
            heights.append(found)
            report("growing random trees", len(heights) / runs)
    return Heights(grow(table, growth).depth, tuple(heights))
