"""Threads for long work."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from itertools import pairwise
from typing import Self, TypeVar

from treegen._util.progress import cancellations

T = TypeVar("T")
R = TypeVar("R")


def cores() -> int:
    """How many threads this process can run at once."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def spans(count: int, parts: int) -> list[tuple[int, int]]:
    """Cut `range(count)` into `parts` nearly equal spans."""
    return list(pairwise(count * part // parts for part in range(parts + 1)))


class ThreadPool:
    """A pool of `size` threads. A pool of one works in the calling thread."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._cancelled = threading.Event()
        self._executor = ThreadPoolExecutor(size) if size > 1 else None

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """The results in order, each as soon as it is ready."""
        if not self._executor:
            return map(function, items)
        context = copy_context()
        context.run(cancellations.set, (*cancellations.get(), self._cancelled))
        return self._executor.map(lambda item: context.copy().run(function, item), items)

    def run(self, function: Callable[[T], object], items: Iterable[T]) -> None:
        """Call `function` on every item and wait for all of them."""
        for _ in self.map(function, items):
            pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cancelled.set()
        if self._executor:
            self._executor.shutdown(cancel_futures=True)
