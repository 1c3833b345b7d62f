"""Threads and progress reports for long work."""

import gc
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from itertools import pairwise
from typing import Self, TypeVar

T = TypeVar("T")
R = TypeVar("R")

#: Told what is being done and the share of it that is finished. The command line sets this to draw a bar.
watcher: ContextVar[Callable[[str, float], None] | None] = ContextVar("watcher", default=None)


#: For each crew that this thread works for, whether it has been dismissed.
_dismissals: ContextVar[tuple[threading.Event, ...]] = ContextVar("dismissals", default=())


def report(activity: str, share: float) -> None:
    """Tell the watcher, if any, how far the work has come. After an error or Ctrl-C, this is where a thread stops."""
    if any(dismissal.is_set() for dismissal in _dismissals.get()):
        raise CancelledError
    if watch := watcher.get():
        watch(activity, share)


@contextmanager
def unwatched() -> Iterator[None]:
    """Keep the steps of a larger job from reporting over it."""
    token = watcher.set(None)
    try:
        yield
    finally:
        watcher.reset(token)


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


def cores() -> int:
    """How many threads this process can run at once."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def spans(count: int, parts: int) -> list[tuple[int, int]]:
    """Cut `range(count)` into `parts` nearly equal spans."""
    return list(pairwise(count * part // parts for part in range(parts + 1)))


class Crew:
    """A pool of `size` threads. A crew of one works in the calling thread."""

    def __init__(self, size: int) -> None:
        self.size, self._dismissal = size, threading.Event()
        self._pool = ThreadPoolExecutor(size) if size > 1 else None

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """The results in order, each as soon as it is ready."""
        if not self._pool:
            return map(function, items)
        context = copy_context()
        context.run(_dismissals.set, (*_dismissals.get(), self._dismissal))
        return self._pool.map(lambda item: context.copy().run(function, item), items)

    def run(self, function: Callable[[T], object], items: Iterable[T]) -> None:
        """Call `function` on every item and wait for all of them."""
        for _ in self.map(function, items):
            pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._dismissal.set()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
