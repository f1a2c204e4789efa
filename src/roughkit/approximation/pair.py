"""What follows from a lower approximation: its dual, the regions, accuracy and dependency."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from roughkit.approximation.universe import Objects, Universe
from roughkit.arrays import Array, Mask
from roughkit.errors import InputError, listing
from roughkit.summary import Summarized, Summary, Tabular, TextTable, in_order, spell_set

_REGIONS = "lower", "upper", "boundary", "negative"


@dataclass(frozen=True, repr=False)
class Approximation(Tabular):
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
            for name in _REGIONS
            for region in [getattr(self, name)]
        ]
        accuracy = "The set is empty" if self.accuracy is None else f"Accuracy {self.accuracy:.4g}"
        title = f"{accuracy}: {'definable' if self.definable else 'rough'}"
        return Summary(title, [TextTable(["region", "size", "objects"], rows)])

    def _records(self) -> list[dict[str, Any]]:
        return [{"region": name, "objects": getattr(self, name)} for name in _REGIONS]

    def _grid(self) -> TextTable:
        rows = [[name, spell_set(getattr(self, name))] for name in _REGIONS]
        return TextTable(["region", "objects"], rows)


class ApproximationPair(Summarized):
    """A universe with a lower and an upper approximation. A subclass defines `lower_mask`."""

    objects: Universe
    laws: tuple[Any, ...] = ()

    def lower_mask(self, concept: Mask) -> Mask:
        """Compute the lower approximation on Boolean arrays.

        Args:
            concept: A NumPy array with one Boolean for each object.

        Returns:
            One Boolean for each object, true in the lower approximation.
        """
        raise NotImplementedError

    @property
    def universe(self) -> list[Any]:
        """The objects, in order."""
        return self.objects.labels()

    def __len__(self) -> int:
        return len(self.objects)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.universe)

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

    def dependency(
        self, classes: Iterable[Objects] | None = None, *, precision: float = 1
    ) -> float:
        """Compute the dependency of a classification on the space.

        The dependency is γ = |POS| / n, where the positive region POS holds the objects whose
        granule lies inside their own class.

        Args:
            classes: Sets of objects that partition the universe. The space of a table can do
                without them, and then uses the table's decision. A row agrees with those whose
                decision is the same, or a tolerant one; without a decision, only with itself.
            precision: The share of an object's granule that must lie in its class, above 0.5 and
                at most 1. Below 1 this is Ziarko's variable precision.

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
        return float(
            np.average(self.positive_mask(classes, precision), weights=self.objects.weights)
        )

    def positive_mask(self, classes: Iterable[Objects] | None = None, precision: float = 1) -> Mask:
        """Find the positive region of a classification.

        Args:
            classes: As for `dependency`.
            precision: As for `dependency`.

        Returns:
            One Boolean for each object, true if it is in the lower approximation of its class.

        Raises:
            InputError: If the classes are not given or do not partition the universe.
        """
        if classes is None:
            raise InputError("this space has no decision; pass the classes, as sets of objects")
        masks = [self.objects.mask(objects) for objects in classes]
        for at in np.flatnonzero(sum(masks, np.zeros(len(self), int)) != 1)[:1]:
            label = self.objects.labels(np.array([at]))[0]
            raise InputError(f"object {label!r} must be in exactly one of the classes")
        options: dict[str, Any] = {} if precision == 1 else {"precision": precision}
        return np.any([self.lower_mask(it, **options) & it for it in masks], axis=0)

    def _set(self, chosen: Array) -> set[Any]:
        return set(self.objects.labels(chosen))


def accuracy(objects: Universe, concept: Mask, lower: Mask, upper: Mask) -> float | None:
    """The accuracy |X ∩ lower| / |X ∪ upper| of a set X, or None if X is empty."""
    return (
        objects.total(concept & lower) / objects.total(concept | upper) if concept.any() else None
    )
