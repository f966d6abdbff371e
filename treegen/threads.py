"""Work spread over threads. Results never depend on how many there are."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from treegen.errors import OptionError

T = TypeVar("T")
R = TypeVar("R")

# Fewer cost more to hand to a thread than to process.
_CELLS_A_TASK = 200_000

_limit: ContextVar[int | None] = ContextVar("threads", default=None)


def thread_count() -> int:
    return _limit.get() or os.cpu_count() or 1


@contextmanager
def thread_limit(threads: int | None) -> Iterator[None]:
    if threads is not None and threads < 1:
        raise OptionError(f"--threads must be at least 1, not {threads}.")
    token = _limit.set(threads)
    try:
        yield
    finally:
        _limit.reset(token)


@contextmanager
def thread_pool() -> Iterator[ThreadPoolExecutor]:
    """A pool that does not wait for tasks whose results were not asked for, so Ctrl-C is prompt."""
    # Tasks that start a pool of their own get one thread, which keeps to the limit.
    pool = ThreadPoolExecutor(thread_count(), initializer=_limit.set, initargs=(1,))
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def in_parallel(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`work` on each item, in order. Each task should be short and release the GIL."""
    tasks = list(items)
    if min(len(tasks), thread_count()) < 2:
        return list(map(work, tasks))
    with thread_pool() as pool:
        return list(pool.map(work, tasks))


def in_runs(work: Callable[[int], R], columns: int, rows: int) -> list[R]:
    """`work` on each column's index. Short columns go to a thread several at a time."""
    step = 1 + _CELLS_A_TASK // (rows + 1)
    runs = (range(start, min(start + step, columns)) for start in range(0, columns, step))
    return [result for run in in_parallel(lambda run: list(map(work, run)), runs) for result in run]
