"""The records of growth: the nodes that wait to be split, and those that are finished.

A node is known by its range in the sorted index and its depth. Sorting by start and depth gives preorder, so threads
can grow subtrees in any order with no numbering to agree on.
"""

from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Array, Ints


class PendingNode(NamedTuple):
    """A node that waits to be split. `fallback` is 1 if it takes its parent's missing values."""

    start: int
    end: int
    depth: int
    fallback: int

    @property
    def n_rows(self) -> int:
        return self.end - self.start


#: A `PendingNode`, as kernels see it.
PENDING_RECORD = np.dtype([(name, "i8") for name in PendingNode._fields])
#: A finished node. `low_row` and `high_row` have the values next to its threshold, or are -1.
NODE_RECORD = np.dtype([*PENDING_RECORD.descr, ("column", "i8"), ("low_row", "i8"), ("high_row", "i8"), ("loss", "f8")])
#: A category that leads to the node with this start and depth.
MEMBER_RECORD = np.dtype([("start", "i8"), ("depth", "i8"), ("code", "i8")])

# The places in `GrowthLog.used`.
PENDING = 0
NODES = 1
MEMBERS = 2


class GrowthLog(NamedTuple):
    """One thread's stack of `pending` nodes, and its results. `used` says how many records of each array are in use.

    The methods are for Python; kernels work on the arrays.
    """

    pending: Array
    nodes: Array
    members: Array
    used: Ints

    def push(self, node: PendingNode) -> None:
        self.pending[self.used[PENDING]] = node
        self.used[PENDING] += 1

    def take_pending(self) -> list[PendingNode]:
        """Empty the stack, and return what was on it."""
        records = self.pending[: self.used[PENDING]].tolist()
        self.used[PENDING] = 0
        return [PendingNode(*record) for record in records]

    def take_finished(self) -> tuple[Array, Array]:
        """Empty `nodes` and `members`, and return what was in them."""
        nodes = self.nodes[: self.used[NODES]].copy()
        members = self.members[: self.used[MEMBERS]].copy()
        self.used[NODES] = 0
        self.used[MEMBERS] = 0
        return nodes, members
