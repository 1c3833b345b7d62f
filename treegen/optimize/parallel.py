"""Runs one step of the search on every fold at once, with a single progress report."""

from collections.abc import Callable, Sequence

from treegen._util.progress import report, unwatched
from treegen._util.threads import R, T, ThreadPool


def map_with_progress(pool: ThreadPool, activity: str, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """The results in order. Progress is the share of items done; reports from inside `work` are dropped."""

    def work_quietly(item: T) -> R:
        with unwatched():
            return work(item)

    results = []
    for result in pool.map(work_quietly, items):
        results.append(result)
        report(activity, len(results) / len(items))
    return results
