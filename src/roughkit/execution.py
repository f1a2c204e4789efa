"""The one parallel map, over threads or a cluster, and the callback that hears of progress."""

import itertools
import numbers
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from roughkit.errors import InputError

Item = TypeVar("Item")
Answer = TypeVar("Answer")

Listener = Callable[[str, int, int | None], None]
"""Called with a stage's name, the work done, and the total if it is known."""

# Work is counted in simple operations, of about a nanosecond each.
_WORTH_A_THREAD = 200_000
_LONGEST_TASK = 100_000_000  # Ctrl-C waits for running tasks

_pool: ContextVar[tuple[ThreadPoolExecutor | None, int] | None] = ContextVar("pool", default=None)
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_workers: ContextVar[Any] = ContextVar("workers", default=None)


@contextmanager
def threads(jobs: int | None = None) -> Iterator[None]:
    """Let `parallel_map` use `jobs` threads inside the block; by default, one per core.

    The threads end with the block, so a later fork is safe. An inner block that names no number
    shares the outer block's threads.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs is {jobs}; give 1 or more, or leave it out to use all cores")
    if jobs is None and _pool.get() is not None:
        yield
        return
    count = jobs or _cores()
    pool = ThreadPoolExecutor(count)
    try:
        with _setting(_pool, (pool, count)):
            yield
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _setting(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def stepwise(items: Iterator[Item], jobs: int | None) -> Iterator[Item]:
    """Use threads while each item is made, and hold none while the caller has it."""
    while True:
        with threads(jobs):
            batch = list(itertools.islice(items, 1))
        if not batch:
            return
        yield batch[0]


def check_seed(seed: int) -> None:
    """Refuse a seed that NumPy would."""
    if not (isinstance(seed, numbers.Integral) and 0 <= int(seed) < 2**32):
        raise InputError(f"the seed is {seed!r}; it must be a whole number from 0 to 2^32 - 1")


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def parallel_map(
    function: Callable[[Item], Answer], items: Sequence[Item], stage: str | None = None
) -> list[Answer]:
    """Apply `function` to every item, and return the answers in the items' order."""
    pool, count = _pool.get() or (None, 1)
    run = pool.map if pool and count > 1 and len(items) > 1 else map
    return _collect(run(function, items), len(items), stage)


def _collect(coming: Iterable[Answer], total: int, stage: str | None) -> list[Answer]:
    answers = []
    for answer in coming:
        answers.append(answer)
        if stage:
            report(stage, len(answers), total)
    return answers


def map_slices(
    function: Callable[[slice], Answer],
    count: int,
    cost: float,
    *,
    longest: int | None = None,
    stage: str | None = None,
) -> list[Answer]:
    """Apply `function` to slices that cover `count` items of `cost` operations each.

    The slices depend on the number of threads, so the combined answer must not depend on them.
    """
    _, workers = _pool.get() or (None, 1)
    work = count * cost
    parts = max(1, min(2 * workers, int(work // _WORTH_A_THREAD)), int(work // _LONGEST_TASK))
    length = max(1, min(-(-count // parts), longest or count))
    slices = [slice(start, min(start + length, count)) for start in range(0, count, length)]
    return parallel_map(function, slices, stage)


def map_jobs(
    function: Callable[[Item], Answer],
    items: Sequence[Item],
    stage: str | None,
    *,
    in_turn: bool = False,
) -> list[Answer]:
    """`parallel_map` for whole jobs, which go to the cluster if there is one.

    Here, each works on one thread; or, `in_turn`, on all of them, one job after the other.
    """
    if workers := current_workers():
        return _collect(workers.map(function, items), len(items), stage)
    if in_turn:
        return _collect(map(function, items), len(items), stage)
    return parallel_map(partial(alone, function), items, stage)


def alone(function: Callable[..., Answer], *arguments: Any) -> Answer:
    """Call a function on this thread only, and silently."""
    with _setting(_pool, (None, 1)), _setting(_listener, None):
        return function(*arguments)


def sending_to(workers: Any) -> AbstractContextManager[None]:
    """Let the work inside the block use a cluster's `Workers`."""
    return _setting(_workers, workers)


def current_workers() -> Any:
    """The `Workers` of the enclosing block, or None."""
    return _workers.get()


def listening(listener: Listener) -> AbstractContextManager[None]:
    """Send the progress of the work inside the block to `listener`."""
    return _setting(_listener, listener)


def report(stage: str, done: int = 0, total: int | None = None) -> None:
    """Tell the listener, if there is one, how far a stage has come."""
    if listener := _listener.get():
        listener(stage, done, total)
