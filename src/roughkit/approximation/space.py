"""Approximation spaces: a granule for each object, and the approximations that follow from it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from roughkit._engine import Granulation, Partition
from roughkit.approximation.topology import Topology
from roughkit.approximation.universe import Objects, Universe
from roughkit.arrays import Array, Floats, Integers, Mask
from roughkit.data.frames import column_of
from roughkit.errors import InputError, check_choice, listing
from roughkit.execution import threads
from roughkit.relations.attribute import SLACK
from roughkit.relations.operators import as_typed, at_least
from roughkit.summary import (
    Summarized,
    Summary,
    TextTable,
    WithArrays,
    counted,
    in_order,
    spell_set,
)

_SHOWN_GRANULES = 12


@dataclass(frozen=True, repr=False)
class Approximation(Summarized):
    """The approximations of a set X and the regions that they define.

    `Space.approximate` returns it.

    Attributes:
        lower: The lower approximation, which is the positive region of X.
        upper: The upper approximation.
        boundary: The objects in the upper approximation but not in the lower.
        negative: The objects outside the upper approximation.
        accuracy: |X ∩ lower| / |X ∪ upper|, which is |lower| / |upper| when lower ⊆ X ⊆ upper. None
            if X is empty.
        definable: Whether both approximations equal X.

    Examples:
        >>> import roughkit as rk
        >>> result = rk.Space.from_partition(["a", "a", "b", "b", "c"]).approximate({0, 1, 2})
        >>> sorted(result.lower), sorted(result.boundary), sorted(result.negative)
        ([0, 1], [2, 3], [4])
    """

    lower: set[Any]
    upper: set[Any]
    boundary: set[Any]
    negative: set[Any]
    accuracy: float | None
    definable: bool

    def summary(self) -> Summary:
        """Describe the approximation for display.

        Returns:
            The accuracy, and a table of the regions with their sizes and first objects.
        """
        rows = [
            [name, f"{len(region):,}", listing(in_order(region), 12)]
            for name in ("lower", "upper", "boundary", "negative")
            for region in [getattr(self, name)]
        ]
        accuracy = "The set is empty" if self.accuracy is None else f"Accuracy {self.accuracy:.4g}"
        title = f"{accuracy}: {'definable' if self.definable else 'rough'}"
        return Summary(title, [TextTable(["region", "size", "objects"], rows)])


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


class Space(Summarized):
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

    laws: tuple[Any, ...] = ()

    def __init__(self, universe: Universe, granulation: Granulation, name: str) -> None:
        self.objects, self.granulation, self.name = universe, granulation, name

    @staticmethod
    def from_partition(labels: Any, universe: Iterable[Any] | None = None) -> Space:
        """Build the space whose granules are the blocks of a partition.

        Args:
            labels: A block label for each object. Objects with equal labels share a granule, and so
                do all objects whose label is missing.
            universe: The objects, in order. The default is 0, 1, 2 and so on.

        Returns:
            The space.

        Raises:
            InputError: If the universe is empty, repeats an object, or differs from `labels` in
                length.

        Examples:
            >>> import roughkit as rk
            >>> space = rk.Space.from_partition([1, 1, 2], universe=["ann", "bo", "cy"])
            >>> sorted(space["ann"])
            ['ann', 'bo']
        """
        with threads():
            codes = column_of("labels", labels).codes
        objects = Universe(range(len(codes)) if universe is None else universe)
        if len(objects) != len(codes):
            raise InputError(f"there are {len(codes):,} labels for {len(objects):,} objects")
        return Space(objects, Partition(codes.astype(np.int64)), "partition")

    @property
    def universe(self) -> list[Any]:
        """The objects, in order."""
        return self.objects.labels()

    def __len__(self) -> int:
        return len(self.objects)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.universe)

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
        objects = self.objects.common(other.objects)
        return Space(
            objects, self.granulation.meet(other.granulation), f"{self.name} ∩ {other.name}"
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

    def lower(self, objects: Objects, **options: Any) -> set[Any]:
        """Compute the lower approximation of a set X.

        - Type 1 is {x : g(x) ⊆ X}. With a precision p, it is {x : |g(x) ∩ X| ≥ p·|g(x)|}.
        - Type 2 is the union of the granules that lie inside X.
        - Type 3 is the set of objects that belong to no granule with a member outside X.

        The three types coincide when the granules are equivalence classes.

        Args:
            objects: The set X.
            **options: `type` is 1 (the default), 2 or 3. `precision` is above 0.5 and at most 1
                (the default), and only type 1 takes a value below 1.

        Returns:
            The objects in the lower approximation.

        Raises:
            InputError: If the set is not a valid crisp subset of the universe, or an option is out
                of range.

        Notes:
            It takes one or two passes over the granules.

        References:
            Y. Y. Yao, "Relational interpretations of neighborhood operators and rough set
                approximation operators", Information Sciences 111, 1998.
            W. Ziarko, "Variable precision rough set model", Journal of Computer and System Sciences
                46(1), 1993.

        Examples:
            >>> import roughkit as rk
            >>> space = rk.Space.from_partition(["a", "a", "b", "b", "b"])
            >>> sorted(space.lower({0, 1, 2, 3})), sorted(space.lower({0, 1, 2, 3}, precision=0.6))
            ([0, 1], [0, 1, 2, 3, 4])
        """
        return self._set(self.lower_mask(self.objects.mask(objects), **options))

    def upper(self, objects: Objects, **options: Any) -> set[Any]:
        """Compute the upper approximation of a set X.

        It is the complement of the lower approximation of the complement of X. So:

        - Type 1 is {x : g(x) ∩ X ≠ ∅}. With a precision p, it is {x : |g(x) ∩ X| > (1 − p)·|g(x)|}.
        - Type 2 is the set of objects that belong to no granule that is disjoint from X.
        - Type 3 is the union of the granules that intersect X.

        Args:
            objects: The set X.
            **options: `type` and `precision`, as for `lower`.

        Returns:
            The objects in the upper approximation.

        Raises:
            InputError: If the set is not a valid crisp subset of the universe, or an option is out
                of range.

        Notes:
            It takes one or two passes over the granules.

        Examples:
            >>> import roughkit as rk
            >>> sorted(rk.Space.from_partition(["a", "a", "b", "b", "c"]).upper({0, 4}))
            [0, 1, 4]
        """
        return self._set(self.upper_mask(self.objects.mask(objects), **options))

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
            share = as_typed("the precision", precision)
            if not 0.5 < share <= 1 or type != 1:
                raise InputError(
                    f"the precision is {precision}; it must be above 0.5 and at most 1, "
                    "and only type 1 takes one"
                )
            if self.objects.is_weighted:
                weights = self.objects.weights
                return self.weigh(concept * weights) * SLACK >= precision * self.weigh(weights)
            return self.weigh(concept) >= at_least(share, self.sizes)
        with threads():
            inside = self.granulation.weigh(~concept) == 0
            if type == 1:
                return inside
            return self.granulation.union(inside) if type == 2 else ~self.granulation.union(~inside)

    def upper_mask(self, concept: Mask, **options: Any) -> Mask:
        """Compute the upper approximation on Boolean arrays, without converting labels.

        Args:
            concept: A NumPy array with one Boolean for each object. It is not checked.
            **options: `type` and `precision`, as for `lower_mask`.

        Returns:
            One Boolean for each object, true in the upper approximation.

        Raises:
            InputError: If an option is out of range.
        """
        return ~self.lower_mask(~concept, **options)

    def approximate(self, objects: Objects, **options: Any) -> Approximation:
        """Compute both approximations of a set, its regions and its accuracy.

        Args:
            objects: The set.
            **options: `type` and `precision`, as for `lower`.

        Returns:
            The approximations, the boundary and negative regions, the accuracy, and whether the set
            is definable.

        Raises:
            InputError: If the set is not a valid crisp subset of the universe, or an option is out
                of range.

        Notes:
            It costs as much as `lower` and `upper` together.

        Examples:
            >>> import roughkit as rk
            >>> result = rk.Space.from_partition(["a", "a", "b", "b", "c"]).approximate({0, 1, 2})
            >>> result.accuracy, result.definable
            (0.5, False)
        """
        concept = self.objects.mask(objects)
        lower, upper = self.lower_mask(concept, **options), self.upper_mask(concept, **options)
        return Approximation(
            lower=self._set(lower),
            upper=self._set(upper),
            boundary=self._set(upper & ~lower),
            negative=self._set(~upper),
            accuracy=accuracy(self.objects, concept, lower, upper),
            definable=bool((lower == concept).all() and (upper == concept).all()),
        )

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

    def local_dependency(self, objects: Objects) -> float:
        """Compute the local dependency of one class X, which is |lower(X)| / |X|.

        The lower approximation is that of type 1. If some object is not in its own granule, the
        ratio can exceed 1.

        Args:
            objects: The class X.

        Returns:
            The size of the lower approximation relative to the size of the class.

        Raises:
            InputError: If the set is not a valid crisp subset of the universe, or is empty.

        Notes:
            It takes one pass over the granules.

        Examples:
            >>> import roughkit as rk
            >>> rk.Space.from_partition([1, 1, 2, 2, 3, 3]).local_dependency({0, 1, 2, 4})
            0.5
        """
        concept = self.objects.mask(objects)
        if not concept.any():
            raise InputError("the class is empty, so it has no local dependency")
        return self.objects.total(self.lower_mask(concept)) / self.objects.total(concept)

    def dependency(self, classes: Iterable[Objects] | None = None) -> float:
        """Compute the dependency of a classification on the space.

        The dependency is γ = |POS| / n, where the positive region POS holds the objects whose
        granule lies inside their own class.

        Args:
            classes: Sets of objects that partition the universe. Only a `TableSpace`, which has a
                decision of its own, can do without them.

        Returns:
            The share of the objects that lie in the positive region.

        Raises:
            InputError: If the classes are not given or do not partition the universe.

        Notes:
            It takes one pass over the granules for each class.

        Examples:
            >>> import roughkit as rk
            >>> rk.Space.from_partition(["a", "a", "b", "b", "c"]).dependency([{0, 1, 2}, {3, 4}])
            0.6
        """
        if classes is None:
            raise InputError("this space has no decision; pass the classes, as sets of objects")
        masks = [self.objects.mask(objects) for objects in classes]
        for at in np.flatnonzero(sum(masks, np.zeros(len(self), int)) != 1)[:1]:
            label = self.objects.labels(np.array([at]))[0]
            raise InputError(f"object {label!r} must be in exactly one of the classes")
        positive = np.any([self.lower_mask(mask) & mask for mask in masks], axis=0)
        return self.objects.total(positive) / self.objects.total(np.ones(len(self), bool))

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

    def _set(self, chosen: Array) -> set[Any]:
        return set(self.objects.labels(chosen))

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


def accuracy(objects: Universe, concept: Mask, lower: Mask, upper: Mask) -> float | None:
    """The accuracy |X ∩ lower| / |X ∪ upper| of a set X, or None if X is empty."""
    return (
        objects.total(concept & lower) / objects.total(concept | upper) if concept.any() else None
    )
