"""The topology of a space, computed by graph searches without listing the open sets."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from roughkit._engine import Granulation
from roughkit.approximation.universe import Objects, Universe
from roughkit.arrays import Mask
from roughkit.execution import threads


class Topology:
    """The topology of a space: a set X is open when g(x) ⊆ X for every x in X.

    Get one from `Space.topology`. Think of a directed graph with an edge from each object x to
    every member of its granule g(x). The open sets are those that no edge leaves. Two topologies
    are equal when they have the same open sets.

    Notes:
        `interior`, `closure` and `neighborhood` each take one breadth-first search of that graph. A
        search takes at most one pass over the granules for each level of its depth.

    See Also:
        `Space.lower`: Approximate a set by single granules, without following them further.
        `check_laws`: Check whether the upper approximation obeys Kuratowski's closure axioms.

    Examples:
        >>> import roughkit as rk
        >>> topology = rk.Relation.from_pairs([(1, 2), (2, 3)]).neighborhoods().topology()
        >>> sorted(topology.interior({1, 3})), sorted(topology.closure({2}))
        ([3], [1, 2])
    """

    def __init__(self, universe: Universe, granulation: Granulation) -> None:
        self._objects, self._granulation = universe, granulation

    def __repr__(self) -> str:
        return f"Topology on {len(self._objects):,} objects"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Topology):
            return False
        if self._objects.has_order_of(other._objects):
            return self.is_finer(other) and other.is_finer(self)
        objects = set(self._objects.labels())
        return objects == set(other._objects.labels()) and all(
            self.neighborhood(x) == other.neighborhood(x) for x in objects
        )

    def interior(self, objects: Objects) -> set[Any]:
        """Compute the interior of a set: the largest open set inside it.

        Args:
            objects: The set.

        Returns:
            The objects from which no path along granules leaves the set.

        Raises:
            InputError: If the set is not a valid crisp subset of the universe.

        Examples:
            >>> import roughkit as rk
            >>> topology = rk.Relation.from_pairs([(1, 2), (2, 3)]).neighborhoods().topology()
            >>> topology.interior({1, 3})
            {3}
        """
        return self._set(~self._reach(~self._objects.mask(objects), backward=True))

    def closure(self, objects: Objects) -> set[Any]:
        """Compute the closure of a set: the smallest closed set that contains it.

        Args:
            objects: The set.

        Returns:
            The set, and every object from which a path along granules leads into it.

        Raises:
            InputError: If the set is not a valid crisp subset of the universe.

        Examples:
            >>> import roughkit as rk
            >>> topology = rk.Relation.from_pairs([(1, 2), (2, 3)]).neighborhoods().topology()
            >>> sorted(topology.closure({2}))
            [1, 2]
        """
        return self._set(self._reach(self._objects.mask(objects), backward=True))

    def neighborhood(self, label: Any) -> set[Any]:
        """Compute the smallest open set that contains an object.

        Args:
            label: The object.

        Returns:
            The object, and every object that it reaches by following granules.

        Raises:
            InputError: If the object is not in the universe.

        Examples:
            >>> import roughkit as rk
            >>> topology = rk.Relation.from_pairs([(1, 2), (2, 3)]).neighborhoods().topology()
            >>> sorted(topology.neighborhood(2))
            [2, 3]
        """
        return self._set(self._reach(self._objects.mask({label})))

    def is_open(self, objects: Objects) -> bool:
        """Test whether a set is open, in one pass over the granules.

        Args:
            objects: The set.

        Returns:
            True if the set contains the granule of each of its members.

        Raises:
            InputError: If the set is not a valid crisp subset of the universe.

        Examples:
            >>> import roughkit as rk
            >>> topology = rk.Relation.from_pairs([(1, 2), (2, 3)]).neighborhoods().topology()
            >>> topology.is_open({2, 3}), topology.is_open({1, 2})
            (True, False)
        """
        chosen = self._objects.mask(objects)
        return not (self._granulation.union(chosen) & ~chosen).any()

    def open_sets(self) -> Iterator[set[Any]]:
        """Generate the open sets lazily, with Ganter's next-closure algorithm.

        Yields:
            Each open set once, from the empty set to the universe. Sets without the first object
            come before those with it, and so on for the later objects.

        Notes:
            There can be 2ⁿ open sets. Each takes at most n graph searches to find, and earlier sets
            are not kept.

        Examples:
            >>> import roughkit as rk
            >>> topology = rk.Relation.from_pairs([(1, 2), (2, 3)]).neighborhoods().topology()
            >>> [sorted(it) for it in topology.open_sets()]
            [[], [3], [2, 3], [1, 2, 3]]
        """
        size = len(self._objects)
        members: list[int] = []
        inside = np.zeros(size, bool)
        while True:
            yield self._set(inside)
            # Ganter's next closure: add the last object that brings in no earlier one.
            for x in reversed(np.flatnonzero(~inside).tolist()):
                members = [y for y in members if y < x]
                start = self._only(x)
                start[members] = True
                larger = self._reach(start)
                if (larger[:x] == inside[:x]).all():
                    inside, members = larger, [*members, x]
                    break
            else:
                return

    def is_finer(self, other: Topology) -> bool:
        """Test whether every set that is open in another topology is open in this one.

        Args:
            other: A topology on the same objects, in the same order.

        Returns:
            True if this topology is finer than the other or equal to it.

        Raises:
            InputError: If the universes differ in their objects or order.

        Notes:
            It takes at most 2n graph searches, and lists no open sets.

        Examples:
            >>> import roughkit as rk
            >>> fine = rk.Space.from_partition([1, 2, 3]).topology()
            >>> coarse = rk.Space.from_partition([1, 1, 2]).topology()
            >>> fine.is_finer(coarse), fine.is_coarser(coarse)
            (True, False)
        """
        self._objects.common(other._objects)
        # It suffices that each g(x) here lies in the other's smallest open set containing x.
        ones = np.ones(len(self._objects))
        with threads():
            doubtful = self._granulation.meet(other._granulation).weigh(
                ones
            ) < self._granulation.weigh(ones)
            while doubtful.any():
                start = self._only(int(doubtful.argmax()))
                around = other._reach(start)
                alike = around & other._reach(start, backward=True)
                if (self._granulation.union(alike) & ~around).any():
                    return False
                doubtful &= ~alike
        return True

    def is_coarser(self, other: Topology) -> bool:
        """Test whether every set that is open in this topology is open in another.

        Args:
            other: A topology on the same objects, in the same order.

        Returns:
            The result of `other.is_finer(self)`.

        Raises:
            InputError: If the universes differ in their objects or order.
        """
        return other.is_finer(self)

    def _only(self, x: int) -> Mask:
        return np.arange(len(self._objects)) == x

    def _reach(self, chosen: Mask, *, backward: bool = False) -> Mask:
        with threads():
            return self._granulation.reach(chosen, backward=backward)

    def _set(self, chosen: Mask) -> set[Any]:
        return set(self._objects.labels(chosen))
