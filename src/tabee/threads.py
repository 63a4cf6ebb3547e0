"""Parallel work whose result does not depend on the number of cores.

BLAS, the library behind NumPy's matrix products, adds in another order on more threads. So it is
held to one, and tabee spreads whole blocks of work over threads itself.

A forked child inherits its parent's thread pools without their threads, and would wait on them for
good. So each piece of work starts a pool of its own, and OpenMP, which keeps one, gets one thread.
"""

import functools
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import pyarrow as pa
from threadpoolctl import ThreadpoolController

MOST_THREADS = 8  # more would only queue for Python's lock

_lock = threading.Lock()
_limits: list[Any] = []
if sys.platform != "win32":  # a child must not inherit the lock from a thread that it lacks
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


@functools.lru_cache(maxsize=1)
def _controller(imported_modules: int) -> ThreadpoolController:
    """The loaded thread pools. Finding them is slow, and only an import can load another."""
    return ThreadpoolController()


def single_openmp() -> AbstractContextManager[Any]:
    """Hold OpenMP, on which scikit-learn and PyTorch run, to one thread for the calling thread."""
    pools = _controller(len(sys.modules)).select(user_api="openmp")
    limit: AbstractContextManager[Any] = pools.limit(limits=1)
    return limit


@contextmanager
def single_blas() -> Iterator[None]:
    """Hold BLAS to one thread until the last overlapping caller leaves.

    SciPy brings a BLAS of its own. Code that imports it in this block must enter the block again.
    """
    with _lock:
        _limits.append(_controller(len(sys.modules)).select(user_api="blas").limit(limits=1))
    try:
        yield
    finally:
        with _lock:
            _limits.pop().restore_original_limits()


def thread_count() -> int:
    """Arrow's `cpu_count` sets the threads."""
    return int(min(pa.cpu_count(), MOST_THREADS))


def thread_map[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Like `map`, with only a few items in hand at a time."""
    threads = thread_count()
    pending: deque[Future[Result]] = deque()
    with single_blas(), ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
