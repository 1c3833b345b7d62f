"""How tall trees get when their tests are drawn at random."""

from dataclasses import dataclass, replace

import numpy as np

from treegen._util.jit import worthwhile
from treegen._util.progress import report, unwatched
from treegen._util.threads import ThreadPool, cores
from treegen.data.table import Table
from treegen.grow.growth import Grower, grow
from treegen.grow.params import make_criterion, make_split_params
from treegen.grow.random_splits import SEED_LIMIT
from treegen.grow.sorted_index import lay_out
from treegen.options import Growth

#: With fewer rows, a tree takes so little time that threads would only wait for the interpreter.
_MIN_THREADED_ROWS = 1000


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
    table = table.counted_rows().for_growth()
    worthwhile(runs * len(table) * len(table).bit_length())  # counts the work ahead, so that kernels compile at once
    one_thread = ThreadPool(1)
    columns = lay_out(table, one_thread)

    def random_height(seed: int) -> int:
        random_growth = replace(growth, criterion="random", seed=seed)
        criterion = make_criterion(table, random_growth)
        params = make_split_params(table, random_growth)
        with unwatched():
            grower = Grower(table, criterion, params, columns.copy(), one_thread)
            grower.grow_fully()
        return grower.depth()

    seeds = np.random.default_rng(growth.seed).integers(SEED_LIMIT, size=runs).tolist()
    n_threads = (growth.jobs or cores()) if len(table) > _MIN_THREADED_ROWS else 1
    heights = []
    with ThreadPool(n_threads) as pool:
        for height in pool.map(random_height, seeds):
            heights.append(height)
            report("growing random trees", len(heights) / runs)
    return Heights(grow(table, growth).depth, tuple(heights))
