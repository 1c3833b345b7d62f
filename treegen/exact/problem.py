"""What the search for the shortest tree needs to know of a table, and the form in which it returns a tree.

Values are given by their rank: their position among the distinct values of their column, as in `Column.ranks`. The rank
after the last is that of missing values.

Work is counted in steps, not seconds, so that a table gives the same tree on every machine. A step is about one
operation on a small bitset. The constants named `_..._STEPS` in this package estimate the cost of each piece of work.
They decide where a search stops, so changing one changes results.
"""

from collections.abc import Hashable
from typing import Protocol, TypeVar

#: A column, and the bitset of its ranks that take the first branch.
RankTest = tuple[int, int]
#: A binary tree as its tests in preorder, with None for a leaf.
TreePlan = list[RankTest | None]

StateT = TypeVar("StateT", bound=Hashable)

#: An operation on a bitset costs one more step for each this many bits.
_BITS_PER_STEP = 8000
#: CPython stores 30 bits of an integer in 4 bytes.
_BITS_PER_BYTE = 7


class SearchProblem(Protocol[StateT]):
    """A table as the search sees it. A state stands for the inputs that reach a node; equal states need equal trees.

    The methods add their work to `steps`. The search sets `max_steps`, and stops when `steps` reaches it.
    """

    root: StateT
    steps: int
    max_steps: float
    #: About how much memory one state takes.
    state_bytes: int

    def lower_bound(self, state: StateT) -> int:
        """At least how many leaves the state needs. It is 1 only if one answer is right for all of it."""

    def divide(self, state: StateT, test: RankTest) -> tuple[StateT, StateT]:
        """The two branches of a test."""

    def splits(self, state: StateT, wanted: int) -> tuple[list[tuple[RankTest, StateT, StateT]], bool]:
        """Roughly the `wanted` number of the best tests with their branches, and whether those are all there are."""


def steps_per_operation(bits: int) -> float:
    """The cost of one operation on bitsets of this length."""
    return 1 + bits / _BITS_PER_STEP


def bitset_bytes(bits: int) -> int:
    """About how much memory a bitset of this length takes."""
    return bits // _BITS_PER_BYTE
