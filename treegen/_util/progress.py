"""Progress reports, which are also where a cancelled thread stops."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar

#: Told what is being done and the share of it that is finished. The command line sets this to draw a bar.
watcher: ContextVar[Callable[[str, float], None] | None] = ContextVar("watcher", default=None)


#: For each pool that this thread works for, whether its work has been cancelled.
cancellations: ContextVar[tuple[threading.Event, ...]] = ContextVar("cancellations", default=())


def report(activity: str, share: float) -> None:
    """Tell the watcher, if any, how far the work has come. After an error or Ctrl-C, this is where a thread stops."""
    if any(event.is_set() for event in cancellations.get()):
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
