"""Sets of small whole numbers as the bits of Python integers: `n` is a member if bit `n` is set.

A set operation is then one call into C, and a set is hashable. The hot loops of this package spell out these idioms:

    a & -a              the set of only the lowest member
    a & (a - 1)         the set without its lowest member, which is empty unless it has two or more
    a.bit_length() - 1  the highest member
    (1 << n) - 1        all numbers below `n`
    a ^ b               `a` without `b`, where `b` is a subset of `a`; faster than `a & ~b`
"""

from collections.abc import Iterator, Sequence

import numpy as np

from treegen._util.arrays import Bools


def to_bitset(mask: Bools) -> int:
    """The set of the positions at which `mask` is true."""
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


def to_mask(bitset: int, length: int) -> Bools:
    """For each number below `length`, whether it is a member."""
    packed = np.frombuffer(bitset.to_bytes(length // 8 + 1, "little"), np.uint8)
    return np.unpackbits(packed, count=length, bitorder="little").view(np.bool_)


def members_of(bitset: int) -> Iterator[int]:
    """The members, ascending."""
    while bitset:
        lowest = bitset & -bitset
        yield lowest.bit_length() - 1
        bitset ^= lowest


def bipartitions(groups: Sequence[int]) -> list[int]:
    """One side of every way to part the sets `groups` in two: each union of some of them, but never with the last.

    The order depends only on the number of groups, so the results for two parallel lists are parallel too.
    """
    unions = [0]
    for group in groups[:-1]:
        unions += [earlier | group for earlier in unions]
    return unions[1:]
