"""Refuses work that is sure to need more memory than there is, before the system would kill the process for it."""

import functools
import gc
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from treegen._util.errors import DataError

#: Bytes that need no look at the machine's limits.
_SURELY_FITS = 100_000_000
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@functools.cache
def capacity() -> float:
    """The bytes of the machine, or the least limit on this process."""
    limits = [math.inf]
    with suppress(AttributeError, ImportError, ValueError):  # not on Windows
        import resource

        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_bytes()))
    return min(limit for limit in limits if limit > 0)


def require_memory(size: float, work: str, remedy: str) -> None:
    """`size` is the least that the `work` can take, in bytes."""
    if size > _SURELY_FITS and size > capacity():
        raise DataError(
            f"{work} needs at least {size / 1e9:,.1f} GB of memory, and there is {capacity() / 1e9:,.1f} GB; {remedy}"
        )


@contextmanager
def uncollected() -> Iterator[None]:
    """Pause the search for reference cycles, which goes over all of a large tree's small objects again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
