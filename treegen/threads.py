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
    """A pool that drops its waiting tasks on an error, so that Ctrl-C is prompt."""
    # Tasks that start a pool of their own get one thread, which keeps to the limit.
    pool = ThreadPoolExecutor(thread_count(), initializer=_limit.set, initargs=(1,))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def in_parallel(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`work` on each item, in order. Each task should be short and release the GIL."""
    tasks = list(items)
    if min(len(tasks), thread_count()) < 2:
        return list(map(work, tasks))
    with thread_pool() as pool:
        return list(pool.map(work, tasks))
