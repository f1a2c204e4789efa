"""How work is run: parallel maps over threads or a cluster, progress reports and cancellation.

The settings are context variables, so each holds only inside its own `with` block.
"""

import gc
import logging
import numbers
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, NamedTuple

from roughkit.errors import InputError, check_count

Listener = Callable[[str, int, int | None], None]
"""Called with a stage's name, the work done, and the total if it is known."""

# Work is counted in simple operations, of about a nanosecond each.
_WORTH_A_THREAD = 200_000
_LONGEST_TASK = 100_000_000  # so that checks come often

_MOST_THREADS = 4096


class _Pool(NamedTuple):
    executor: ThreadPoolExecutor | None
    size: int
    abandoned: threading.Event


_NO_POOL = _Pool(None, 1, threading.Event())
_pool: ContextVar[_Pool | None] = ContextVar("pool", default=None)
_check: ContextVar[Callable[[], None] | None] = ContextVar("check", default=None)
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_notify: ContextVar[Callable[[str], None] | None] = ContextVar("notify", default=None)
_workers: ContextVar[Any] = ContextVar("workers", default=None)


@contextmanager
def threads(jobs: int | None = None) -> Iterator[None]:
    """Let `parallel_map` use `jobs` threads inside the block; by default, one per core.

    The threads end with the block, so a later fork is safe. An inner block without `jobs` shares
    the outer block's threads.
    """
    if jobs is not None:
        check_count("jobs", jobs, _MOST_THREADS)
    if jobs is None and _pool.get() is not None:
        yield
        return
    count = jobs or os.process_cpu_count() or 1
    executor, abandoned = ThreadPoolExecutor(count), threading.Event()
    try:
        with _setting(_pool, _Pool(executor, count, abandoned)):
            yield
    except KeyboardInterrupt:
        abandoned.set()  # running jobs end by themselves, at their next report
        raise
    finally:
        executor.shutdown(wait=not abandoned.is_set(), cancel_futures=True)


@contextmanager
def _setting(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def check_seed(seed: int) -> None:
    """Raise an InputError unless the seed is a whole number from 0 to 2^32 - 1."""
    if not (isinstance(seed, numbers.Integral) and 0 <= int(seed) < 2**32):
        raise InputError(f"the seed is {seed!r}; it must be a whole number from 0 to 2^32 - 1")


def parallel_map[Item, Answer](
    function: Callable[[Item], Answer], items: Sequence[Item], stage: str | None = None
) -> list[Answer]:
    """Apply `function` to every item, and return the answers in the items' order.

    It uses the threads of the enclosing `threads` block, or else the calling thread. With a
    `stage`, progress is reported under that name.
    """
    (pool, count, abandoned), outer = _pool.get() or _NO_POOL, _check.get()
    if not (pool and count > 1 and len(items) > 1):
        return _collect(map(function, items), len(items), stage)

    def check() -> None:
        if abandoned.is_set():
            raise KeyboardInterrupt
        if outer:
            outer()

    def task(item: Item) -> Answer:
        _check.set(check)  # a thread of the pool has a context of its own
        return function(item)

    return _collect(pool.map(task, items), len(items), stage)


def _collect[Answer](coming: Iterable[Answer], total: int, stage: str | None) -> list[Answer]:
    answers = []
    for answer in coming:
        answers.append(answer)
        if stage:
            report(stage, len(answers), total)
        else:
            checkpoint()
    return answers


def map_slices[Answer](
    function: Callable[[slice], Answer],
    count: int,
    cost: float,
    *,
    longest: int | None = None,
    stage: str | None = None,
) -> list[Answer]:
    """Apply `function` to slices that cover `count` items of `cost` operations each.

    No slice has more than `longest` items. The slices depend on the number of threads, so the
    combined answer must not depend on them.
    """
    work = count * cost
    if work < _WORTH_A_THREAD and 0 < count <= (longest or count) and not stage:
        checkpoint()
        return [function(slice(0, count))]
    workers = (_pool.get() or _NO_POOL).size
    parts = max(1, min(2 * workers, int(work // _WORTH_A_THREAD)), int(work // _LONGEST_TASK))
    length = max(1, min(-(-count // parts), longest or count))
    slices = [slice(start, min(start + length, count)) for start in range(0, count, length)]
    return parallel_map(function, slices, stage)


def map_jobs[Item, Answer](
    function: Callable[[Item], Answer],
    items: Sequence[Item],
    stage: str | None,
    *,
    in_turn: bool = False,
) -> list[Answer]:
    """Like `parallel_map`, for independent jobs, which go to the cluster if there is one.

    Without a cluster, the jobs run side by side on one thread each. With `in_turn`, they run one
    after the other, and each may use all threads.
    """
    if workers := current_workers():
        return _collect(workers.map(function, items), len(items), stage)
    if in_turn:
        return _collect(map(function, items), len(items), stage)
    return parallel_map(partial(serially, function), items, stage)


def checking(check: Callable[[], None] | None) -> AbstractContextManager[None]:
    """Call `check` between the steps of the work inside the block. It stops the work by raising."""
    return _setting(_check, check)


def checkpoint() -> None:
    """Let the enclosing `checking` block stop the work here."""
    if check := _check.get():
        check()


def serially[Answer](function: Callable[..., Answer], *arguments: Any) -> Answer:
    """Call a function on this thread only, without progress reports."""
    with _setting(_pool, _NO_POOL), _setting(_listener, None):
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


def noting(notify: Callable[[str], None]) -> AbstractContextManager[None]:
    """Send the notes of the work inside the block to `notify`, instead of the log."""
    return _setting(_notify, notify)


def notifier() -> Callable[[str], None]:
    """The function that takes a note for the user. It may be called from any thread."""
    return _notify.get() or logging.getLogger("roughkit").warning


def current_listener() -> Callable[[str, int, int | None], None] | None:
    """The function that is told of progress at present, if there is one."""
    return _listener.get()


def report(stage: str, done: int = 0, total: int | None = None) -> None:
    """Tell the listener, if there is one, how far a stage has come."""
    checkpoint()
    if listener := _listener.get():
        listener(stage, done, total)


@contextmanager
def without_collection() -> Iterator[None]:
    """Pause the search for reference cycles, which would scan a growing list again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
