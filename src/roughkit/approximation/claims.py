"""A claim about a pair of approximations, in the form that `check_laws` tests."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

Set = frozenset[Any]


@dataclass(frozen=True)
class Pair:
    """The approximation operators that a `Law` is given.

    Attributes:
        lower: The lower approximation, from a frozen set to a frozen set.
        upper: The upper approximation, likewise.
        universe: All objects.
        space: The space that is being checked.
    """

    lower: Callable[[Set], Set]
    upper: Callable[[Set], Set]
    universe: Set
    space: Any


@dataclass(frozen=True)
class Law:
    """A claim about the lower and upper approximations, for `check_laws` to test.

    Args:
        name: The name by which the report is indexed.
        statement: The claim in words or symbols, for display.
        holds: A function that says whether the claim is true in one case. Its first argument has
            the functions `lower` and `upper`, which map frozen sets to frozen sets, and the
            attributes `universe` and `space`. Each further parameter without a default receives a
            frozen set of objects.
        among: A function from the space to the only sets that the law is about, such as its
            granules. By default the law is about all sets.

    See Also:
        `check_laws`: Test laws in a space.
        `Finding`: The result for one law.

    Examples:
        >>> import roughkit as rk
        >>> law = rk.Law("definability", "L(X) = X", lambda pair, x: pair.lower(x) == x)
        >>> space = rk.Space.from_partition(["a", "a", "b"])
        >>> rk.check_laws(space, laws=[law])["definability"].counterexample
        ({0},)
    """

    name: str
    statement: str
    holds: Callable[..., bool]
    among: Callable[[Any], Iterable[Iterable[Any]]] | None = None
