"""Limits on a search that can be exponential."""

import contextlib
import itertools
import math
import time
from collections.abc import Iterator
from typing import TypeVar

from roughkit.errors import InputError

Answer = TypeVar("Answer")

LISTED = 100_000
"""Where a listing stops unless told otherwise."""


class OutOfTimeError(Exception):
    """Unwinds a search at its time limit. It never reaches the user."""


class Limits:
    """At most so many answers, within so many seconds from now."""

    def __init__(self, limit: int | None = None, time_limit: float | None = None) -> None:
        if limit is not None and limit < 1:
            raise InputError(f"the limit is {limit}; it must be 1 or more")
        if time_limit is not None and not time_limit > 0:
            raise InputError(f"the time limit is {time_limit}; it must be above 0 seconds")
        self.answers = 2**62 if limit is None else limit
        self._deadline = math.inf if time_limit is None else time.monotonic() + time_limit

    @property
    def seconds_left(self) -> float:
        """The time until the limit."""
        return self._deadline - time.monotonic()

    def apply(self, found: Iterator[Answer]) -> Iterator[Answer]:
        """The answers of a search, until a limit ends it."""
        with contextlib.suppress(OutOfTimeError):
            yield from itertools.islice(found, self.answers)

    def check(self) -> None:
        """Stop the search if its time is up."""
        if self.seconds_left <= 0:
            raise OutOfTimeError
