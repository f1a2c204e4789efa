"""Chakraborty's ten axioms for granules, and the law of definable sets, for `check_laws`."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from roughkit.approximation.claims import Law, Pair, Set
from roughkit.arrays import Mask


def _owners(space: Any, granule: Set) -> Mask:
    """Which objects have this granule."""
    inside = space.weigh(space.objects.mask(granule))
    return (space.sizes == len(granule)) & (inside == len(granule))


def _granules(space: Any) -> Iterator[Set]:
    """Each distinct granule."""
    left = space.sizes > 0 if space.is_partial else np.ones(len(space), bool)
    while left.any():
        yield (granule := frozenset(space[space.objects.labels(left.argmax(keepdims=True))[0]]))
        left &= ~_owners(space, granule)


def _is_mutual(pair: Pair, granule: Set) -> bool:
    """Whether each member's own granule holds every object whose granule this is."""
    owners = _owners(pair.space, granule)
    return bool((pair.space.weigh(owners)[pair.space.objects.mask(granule)] == owners.sum()).all())


def _definable(space: Any) -> Iterator[Iterator[Any]]:
    """The definable sets, which are all the unions of granules."""
    granules = list(_granules(space))
    for count in range(len(granules) + 1):
        yield from map(itertools.chain.from_iterable, itertools.combinations(granules, count))


def _is_dual(pair: Pair, granule: Set) -> bool:
    rest = pair.universe - granule
    return (pair.lower(granule), pair.upper(granule)) == (
        pair.universe - pair.upper(rest),
        pair.universe - pair.lower(rest),
    )


_STATEMENTS: dict[str, tuple[str, Callable[[Pair, Set], bool]]] = {
    "I": ("G ≠ ∅", lambda p, g: bool(g)),
    "II": ("G = G(a) for some a", lambda p, g: bool(_owners(p.space, g).any())),
    "III": ("b ∈ G(a) ⇒ a ∈ G(b)", _is_mutual),
    "IV": ("L(G) = G", lambda p, g: p.lower(g) == g),
    "V": ("U(G) = G", lambda p, g: p.upper(g) == g),
    "VI": ("L(L(G)) = L(G)", lambda p, g: p.lower(p.lower(g)) == p.lower(g)),
    "VII": ("U(U(G)) = U(G)", lambda p, g: p.upper(p.upper(g)) == p.upper(g)),
    "VIII": ("U(L(G)) = L(G)", lambda p, g: p.upper(p.lower(g)) == p.lower(g)),
    "IX": ("L(U(G)) = U(G)", lambda p, g: p.lower(p.upper(g)) == p.upper(g)),
    "X": ("L(G) and U(G) are duals", _is_dual),
}
AXIOMS = tuple(Law(f"axiom {number}", *it, among=_granules) for number, it in _STATEMENTS.items())
"""The axioms, which hold or fail for each granule G."""
DEFINABLE_SETS = Law(
    "definable sets", "L(D) = U(D) = D", lambda p, d: p.lower(d) == p.upper(d) == d, _definable
)
