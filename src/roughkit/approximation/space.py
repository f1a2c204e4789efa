"""Approximation spaces: a granule for each object, and the approximations that follow from it."""

from collections.abc import Iterable, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from roughkit._engine import Granulation, Partition, as_relation
from roughkit.approximation.axioms import AXIOMS
from roughkit.approximation.pair import ApproximationPair
from roughkit.approximation.properties import Verdict, properties_of
from roughkit.approximation.topology import Topology
from roughkit.approximation.universe import Universe
from roughkit.arrays import Array, Floats, Integers, Mask
from roughkit.data.frames import column_of
from roughkit.errors import InputError, check_choice, refuse_options
from roughkit.execution import threads
from roughkit.relations.operators import checked_precision, has_share
from roughkit.summary import (
    Summary,
    Tabular,
    TextTable,
    WithArrays,
    check_tabulated,
    counted,
    in_order,
    spell_set,
)
from roughkit.text import joined, label

_SHOWN_GRANULES = 12


@dataclass(frozen=True, repr=False, eq=False)
class FuzzyApproximation(WithArrays):
    """The approximations of a concept, as a degree from 0 to 1 for each object.

    Attributes:
        objects: The objects, in the order of the two arrays.
        lower: Each object's degree in the lower approximation.
        upper: Its degree in the upper approximation.
        accuracy: The sum of the first over the sum of the second, or None if that is 0.

    Examples:
        >>> import roughkit as rk
        >>> found = rk.Space.from_partition(["a", "a", "b"]).approximate_fuzzy([0.2, 0.6, 1.0])
        >>> found.lower.tolist(), found.upper.tolist()
        ([0.2, 0.2, 1.0], [0.6, 0.6, 1.0])
    """

    objects: list[Any]
    lower: Floats
    upper: Floats
    accuracy: float | None

    def summary(self) -> Summary:
        """Describe the approximation for display.

        Returns:
            The accuracy, and the degrees of the first 12 objects.
        """
        first = zip(self.objects[:_SHOWN_GRANULES], self.lower, self.upper, strict=False)
        rows = [[str(x), f"{low:.3f}", f"{high:.3f}"] for x, low, high in first]
        hidden = len(self.objects) - len(rows)
        return Summary(
            "The concept is empty" if self.accuracy is None else f"Accuracy {self.accuracy:.4g}",
            [
                TextTable(["object", "lower", "upper"], rows),
                *[f"{counted(hidden, 'more object')} hidden; `to_dict()` has all."] * bool(hidden),
            ],
        )


def with_degrees(objects: Universe, lower: Floats, upper: Floats) -> FuzzyApproximation:
    """The result for two approximations. Objects count by their weight in its accuracy."""
    low, high = (float(objects.weights @ it) for it in (lower, upper))
    return FuzzyApproximation(objects.labels(), lower, upper, low / high if high else None)


class Space(ApproximationPair, Tabular):
    """An approximation space: a universe of objects, with a granule g(x) for each object x.

    Get one from `granulate`, `Relation.neighborhoods` or `Space.from_partition`. `space[x]` is the
    granule of x, `len(space)` is the number n of objects, and iteration yields the objects. Two
    spaces are equal when they give the same objects the same granules.

    A set of objects can be passed as a collection of labels, or as one Boolean or one 0 or 1 for
    each object. A Python `set` always means labels; a list of numbers that could mean either is
    refused. Results are sets of labels.

    In the space of a table with row weights, shares and measures count each object by its weight.

    Attributes:
        name: The name that summaries and tables show.
        laws: The laws that `check_laws` tries for this kind of space, beside the standard ones.
        is_partial: Whether an empty g(x) means that x has no granule, as for `Granules`.

    Notes:
        Costs are given in passes over the granules. A pass takes O(n) time for a partition, time
        linear in the number of pairs for a sparse relation, and at most time quadratic in n
        otherwise.

    See Also:
        `granulate`: Build the space of a table.
        `uncertainty`: Measure how coarse a space is.
        `check_laws`: Check which laws its approximations obey.

    References:
        Z. Pawlak, "Rough sets", International Journal of Computer and Information Sciences 11(5),
            1982.
        Y. Y. Yao, "Relational interpretations of neighborhood operators and rough set approximation
            operators", Information Sciences 111, 1998.

    Examples:
        >>> import roughkit as rk
        >>> space = rk.Space.from_partition(["a", "a", "b", "b", "c"])
        >>> sorted(space[0]), sorted(space.lower({0, 1, 2})), sorted(space.upper({0, 1, 2}))
        ([0, 1], [0, 1], [0, 1, 2, 3])
    """

    laws = AXIOMS
    is_partial = False

    def __init__(self, universe: Universe, granulation: Granulation, name: str) -> None:
        self.objects, self.granulation, self.name = universe, granulation, name

    @staticmethod
    def from_partition(labels: Any, universe: Iterable[Any] | None = None) -> Space:
        """Build the space whose granules are the blocks of a partition.

        Args:
            labels: A block label for each object. Objects with equal labels share a granule, and so
                do all objects whose label is missing. Or the blocks themselves, as sets or lists;
                an object that is in none is then a block of its own.
            universe: The objects, in order. The default is 0, 1, 2 and so on, or the members of
                the blocks, sorted.

        Returns:
            The space.

        Raises:
            InputError: If the universe is empty, repeats an object, or differs from `labels` in
                length, or if blocks overlap.

        Examples:
            >>> import roughkit as rk
            >>> space = rk.Space.from_partition([1, 1, 2], universe=["ann", "bo", "cy"])
            >>> sorted(space["ann"])
            ['ann', 'bo']
        """
        objects, blocks = partition_of(labels, universe)
        return Space(objects, blocks, "partition")

    def __getitem__(self, label: Any) -> set[Any]:
        """The granule of an object."""
        return self._set(self.granulation.members(self.objects.positions([label])[0]))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Space):
            return False
        if self.objects.has_order_of(other.objects):
            return self.is_finer(other) and other.is_finer(self)
        return set(self) == set(other) and all(self[x] == other[x] for x in self)

    @cached_property
    def sizes(self) -> Integers:
        """The size of each granule, in the order of the universe."""
        return self.weigh(np.ones(len(self))).astype(np.int64)

    def weigh(self, weights: Array) -> Array:
        """Sum a weight per object over each granule, in one pass over the granules.

        Args:
            weights: One number for each object, in the order of the universe.

        Returns:
            For each object x, the sum of the weights of the members of g(x).

        Raises:
            InputError: If there is not exactly one weight for each object.

        Examples:
            >>> import roughkit as rk
            >>> rk.Space.from_partition(["a", "a", "b"]).weigh([1, 2, 4]).tolist()
            [3.0, 3.0, 4.0]
        """
        if np.shape(weights) != (len(self),):
            raise InputError(f"give one weight for each of the {len(self):,} objects")
        with threads():
            return self.granulation.weigh(np.asarray(weights))

    def membership(self, concept: Any) -> Floats:
        """Convert a crisp or fuzzy concept to a membership degree for each object.

        Args:
            concept: A set of objects, or a degree from 0 to 1 for each object, as a sequence or a
                dictionary.

        Returns:
            An array of degrees, in the order of the universe.

        Raises:
            InputError: If an object is unknown, a degree is missing or out of range, the number of
                degrees is wrong, or a list of numbers could mean either objects or degrees.

        Examples:
            >>> import roughkit as rk
            >>> rk.Space.from_partition(["a", "a", "b"]).membership({0, 2}).tolist()
            [1.0, 0.0, 1.0]
        """
        return self.objects.membership(concept)

    def meet(self, other: Space) -> Space:
        """Intersect each object's granule with its granule in another space.

        Args:
            other: A space on the same objects, in the same order.

        Returns:
            The coarsest space that is finer than both.

        Raises:
            InputError: If the universes differ in their objects or order.

        Examples:
            >>> import roughkit as rk
            >>> first, second = map(rk.Space.from_partition, ([1, 1, 1, 2], [1, 2, 2, 2]))
            >>> sorted(first.meet(second)[1])
            [1, 2]
        """
        objects, name = self.objects.common(other.objects), joined(self.name, " ∩ ", other.name)
        return Space(objects, self.granulation.meet(other.granulation), name)

    def join(self, other: Space) -> Space:
        """Unite each object's granule with its granule in another space.

        Args:
            other: A space on the same objects, in the same order.

        Returns:
            The finest space that is coarser than both. For two partitions it need not be one.

        Raises:
            InputError: If the universes differ in their objects or order.

        Examples:
            >>> import roughkit as rk
            >>> first, second = map(rk.Space.from_partition, ([1, 1, 2, 3], [1, 2, 2, 3]))
            >>> sorted(first.join(second)[1])
            [0, 1, 2]
        """
        objects, name = self.objects.common(other.objects), joined(self.name, " ∪ ", other.name)
        return Space(objects, self.granulation.join(other.granulation), name)

    @cached_property
    def properties(self) -> dict[str, Verdict]:
        """The `Relation.properties` of the relation "y is in the granule of x".

        Unless the space is a partition or a sparse relation, this takes several times n² bits.
        """
        is_partition = self.granulation.as_partition() is not None
        with threads():
            return properties_of(
                self.objects, None if is_partition else as_relation(self.granulation)
            )

    def is_finer(self, other: Space) -> bool:
        """Test whether each granule lies inside the same object's granule in another space.

        Args:
            other: A space on the same objects, in the same order.

        Returns:
            True if this space is finer than the other or equal to it.

        Raises:
            InputError: If the universes differ in their objects or order.

        Examples:
            >>> import roughkit as rk
            >>> fine, coarse = map(rk.Space.from_partition, ([1, 2, 3], [1, 1, 2]))
            >>> fine.is_finer(coarse), coarse.is_finer(fine)
            (True, False)
        """
        return bool((self.meet(other).sizes == self.sizes).all())

    def lower_mask(self, concept: Mask, *, type: int = 1, precision: float = 1) -> Mask:
        """Compute the lower approximation on Boolean arrays, without converting labels.

        Args:
            concept: A NumPy array with one Boolean for each object. It is not checked.
            type: 1, 2 or 3, as defined under `lower`.
            precision: The share of a granule that must lie in the set, above 0.5 and at most 1.

        Returns:
            One Boolean for each object, true in the lower approximation.

        Raises:
            InputError: If `type` or `precision` is out of range, or a precision below 1 is given
                with type 2 or 3.
        """
        check_choice("type of approximation", type, (1, 2, 3))
        if precision != 1:
            share, weights = checked_precision(precision), self.objects.weights
            refuse_options("goes only with type 1", precision=type != 1)
            if self.objects.is_weighted:
                return has_share(self.weigh(concept * weights), self.weigh(weights), share)
            return has_share(self.weigh(concept), self.sizes, share)
        with threads():
            inside = self.granulation.weigh(~concept) == 0
            if type == 1:
                return inside
            return self.granulation.union(inside) if type == 2 else ~self.granulation.union(~inside)

    def approximate_fuzzy(self, concept: Any) -> FuzzyApproximation:
        """Approximate a fuzzy concept, by the least and the greatest degree in each granule.

        It takes time linear in the objects for a partition, and quadratic otherwise.

        Args:
            concept: Anything that `membership` takes, such as a degree for each object.

        Returns:
            Each object's two degrees. An empty granule gives 1 and 0.

        Raises:
            InputError: If an object is unknown, or a degree is not from 0 to 1.
        """
        degrees = self.membership(concept)
        with threads():
            lower, upper = self.granulation.least(degrees), -self.granulation.least(-degrees)
        return with_degrees(self.objects, lower, np.maximum(upper, 0))

    def topology(self) -> Topology:
        """Build the topology in which a set is open when it contains each member's granule.

        Returns:
            The topology. Nothing is computed until one of its methods is called.

        Examples:
            >>> import roughkit as rk
            >>> space = rk.Relation.from_pairs([(1, 2), (2, 3)]).neighborhoods()
            >>> space.topology().is_open({2, 3})
            True
        """
        return Topology(self.objects, self.granulation)

    def to_dict(self) -> dict[str, Any]:
        """Convert the space to plain data.

        Returns:
            The `name`, the `universe`, and the `granules` as one list for each object.
        """
        granules = [self.objects.labels(self.granulation.members(x)) for x in range(len(self))]
        return {"name": self.name, "universe": self.universe, "granules": granules}

    def summary(self) -> Summary:
        """Describe the space for display.

        Returns:
            Its name and size, and a table of the first 12 granules.
        """
        title = f"Space {self.name} on {counted(len(self), 'object')}"
        return Summary(title, self.preview("granule"))

    def _records(self) -> list[dict[str, Any]]:
        return [{"object": x, "granule": self[x]} for x in self]

    def _grid(self) -> TextTable:
        check_tabulated(len(self))
        return TextTable(["object", self.name], [[label(x), spell_set(self[x])] for x in self])

    def preview(self, heading: str) -> list[TextTable | str]:
        """Tabulate the first 12 granules for a summary.

        Args:
            heading: The heading of the column of granules.

        Returns:
            The table, followed by a line that counts the remaining objects if there are any.
        """
        shown = self.objects.labels(slice(_SHOWN_GRANULES))
        grid = TextTable(
            ["object", heading], [[str(x), spell_set(self[x], most=12)] for x in shown]
        )
        hidden = len(self) - len(shown)
        return [grid, f"{counted(hidden, 'more object')} hidden."] if hidden else [grid]


def partition_of(labels: Any, universe: Iterable[Any] | None) -> tuple[Universe, Partition]:
    """The objects and their partition, from a label per object or from the blocks."""
    if isinstance(labels, list | tuple | Set) and any(isinstance(it, list | Set) for it in labels):
        if not all(isinstance(it, list | Set) for it in labels):
            raise InputError("give either a label for each object, or each block as a set")
        members = [x for block in labels for x in block]
        objects = Universe(in_order(dict.fromkeys(members)) if universe is None else universe)
        places, keys = objects.positions(members), np.arange(len(objects)) + len(labels)
        for x in objects.labels(np.flatnonzero(np.bincount(places) > 1)[:1]):
            raise InputError(f"{x!r} is listed twice, but the blocks must not overlap")
        keys[places] = np.repeat(np.arange(len(labels)), list(map(len, labels)))
        return objects, Partition.of(keys)
    with threads():
        codes = column_of("labels", labels).codes
    objects = Universe(range(len(codes)) if universe is None else universe)
    if len(objects) != len(codes):
        raise InputError(f"there are {len(codes):,} labels for {len(objects):,} objects")
    return objects, Partition(codes.astype(np.int64))
