"""Limits on a search that can be exponential."""

import contextlib
import itertools
import math
import threading
import time
from collections.abc import Iterator

from roughkit.errors import InputError, check_count
from roughkit.execution import checking, notifier, threads

FITTING = "fitting the model to the table"
_UNNOTICED_SECONDS = 0.5
MOST_DRAWS = 1_000_000
LISTED = 100_000
"""The default limit on the number of reducts or bireducts in a list."""


class OutOfTimeError(Exception):
    """Unwinds a search at its time limit. It never reaches the user."""


class Limits:
    """A limit on the number of answers, and a time limit in seconds that starts now."""

    def __init__(self, limit: int | None = None, time_limit: float | None = None) -> None:
        if limit is not None:
            check_count("limit", limit)
        if time_limit is not None and not time_limit > 0:
            raise InputError(f"the time limit is {time_limit}; it must be above 0 seconds")
        self.answers = min(2**62, limit or 2**62)
        self._deadline = math.inf if time_limit is None else time.monotonic() + time_limit

    @property
    def seconds_left(self) -> float:
        """The seconds until the time limit: negative after it, and infinite if there is none."""
        return self._deadline - time.monotonic()

    def stoppable(self) -> contextlib.AbstractContextManager[None]:
        """Let the time limit stop the work inside the block, between any two of its steps."""
        return checking(None if self._deadline == math.inf else self.check)

    @contextlib.contextmanager
    def unstoppable(self, stage: str) -> Iterator[None]:
        """Run a necessary block to its end, and notify the user if it overruns the time limit."""
        wait = max(0, self.seconds_left) + _UNNOTICED_SECONDS
        note = f"The time limit has passed, but this stage cannot be stopped: {stage}."
        with contextlib.ExitStack() as stack, checking(None):
            if wait < threading.TIMEOUT_MAX:
                (timer := threading.Timer(wait, notifier(), [note])).start()
                stack.callback(timer.cancel)
            yield

    def stepwise[Answer](self, items: Iterator[Answer], jobs: int | None) -> Iterator[Answer]:
        """Yield the items, with the threads and the time limit in force only while each is made."""
        while True:
            with threads(jobs), self.stoppable():
                batch = list(itertools.islice(items, 1))
            if not batch:
                return
            yield batch[0]

    def apply[Answer](self, found: Iterator[Answer]) -> Iterator[Answer]:
        """The answers of a search, until a limit ends it."""
        with contextlib.suppress(OutOfTimeError):
            yield from itertools.islice(found, self.answers)

    def check(self) -> None:
        """Stop the search if its time is up."""
        if self.seconds_left <= 0:
            raise OutOfTimeError
