"""The one error for a mistake in the call or the data, and helpers that word it."""

import difflib
from collections.abc import Collection, Iterable


class InputError(ValueError):
    """A mistake in the call or the data. The message is one line: the cause, then the remedy."""


def listing(items: Iterable[object], most: int = 8) -> str:
    """Join the first few items with commas, and count the others."""
    texts = [str(item) for item in items]
    hidden = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + hidden


def unknown(what: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among the known ones, with the nearest of them."""
    texts = [str(item) for item in known]
    folded = {text.casefold(): text for text in texts}
    nearest = difflib.get_close_matches(str(name).casefold(), folded, n=1)
    remedy = f"did you mean {folded[nearest[0]]!r}?" if nearest else f"choose from {listing(texts)}"
    return InputError(f"unknown {what} {name!r}; {remedy}")


def check_choice(what: str, name: object, known: Collection[object]) -> None:
    """Refuse a name that is not among the known ones."""
    if name not in known:
        raise unknown(what, name, known)


def memory_limit() -> float:
    """The bytes that one job may plan to use: half of this machine's memory."""
    import psutil

    return psutil.virtual_memory().total / 2


def check_memory(needed: float, what: str, remedy: str) -> None:
    """Refuse work that would take more than the limit."""
    if needed > 1e6 and needed > (allowed := memory_limit()):
        raise InputError(
            f"{what} would need about {needed / 1e9:,.1f} GB of memory, "
            f"and the limit here is {allowed / 1e9:,.1f} GB; {remedy}"
        )
