"""The exception for a mistake in the call or the data, and helpers that write its messages."""

import difflib
import math
import numbers
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A mistake in the call or the data, or a request that exceeds a limit such as memory.

    It is a `ValueError`. The message is one line that gives the cause, usually followed by a
    remedy.

    Examples:
        >>> import roughkit as rk
        >>> try:
        ...     rk.examples.golf().column("outlok")
        ... except rk.InputError as error:
        ...     print(error)
        unknown column 'outlok'; did you mean 'outlook'?
    """


def listing(items: Iterable[object], most: int = 8) -> str:
    """Join the first few items with commas, and count the others."""
    texts = [str(item) for item in items]
    hidden = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + hidden


def unknown(what: str, name: object, known: Iterable[object]) -> InputError:
    """The error for an unknown name. It suggests the closest known name, or lists them."""
    texts = [str(item) for item in known]
    folded = {text.casefold(): text for text in texts}
    nearest = difflib.get_close_matches(str(name).casefold(), folded, n=1)
    remedy = f"did you mean {folded[nearest[0]]!r}?" if nearest else f"choose from {listing(texts)}"
    return InputError(f"unknown {what} {name!r}; {remedy}")


def check_choice(what: str, name: object, known: Collection[object]) -> None:
    """Refuse a name that is not among the known ones."""
    if name not in known:
        raise unknown(what, name, known)


def refuse_options(why: str, **given: object) -> None:
    """Raise an error, with the reason `why`, for the first option that is not None or False."""
    for name, value in given.items():
        if value is not None and value is not False:
            raise InputError(f"`{name}` {why}")


def check_count(what: str, count: object, most: float = math.inf) -> None:
    """Refuse anything but a whole number from 1 to `most`."""
    if not (isinstance(count, numbers.Integral) and 1 <= int(count) <= most):
        span = "1 or more" if most == math.inf else f"from 1 to {most:,}"
        raise InputError(f"`{what}` is {count}; it must be a whole number, {span}")


@contextmanager
def calling(function: str, attributes: Iterable[str]) -> Iterator[None]:
    """Turn a failure inside the block into an error that names a user's function and its input."""
    try:
        yield
    except Exception as error:
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        names = listing(map(repr, attributes), 60) or "no attribute"
        raise InputError(" ".join(f"{function} failed on {names}: {cause}".split())) from error


def name_of(function: object) -> str:
    """What messages call a user's function or callable object."""
    function = getattr(function, "func", function)
    return getattr(function, "__name__", type(function).__name__)
