"""Converting the user's objects, sets and concepts to positions, masks and degrees."""

import numbers
from collections.abc import Hashable, Iterable, Mapping, Set
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np

from roughkit.arrays import Array, Floats, Integers, Mask
from roughkit.data.table import Table
from roughkit.errors import InputError

Objects = Iterable[Any] | Mask
"""A set of objects: their labels, or a flag or a degree of 0 or 1 for each object."""


class Universe:
    """The objects of a space: distinct labels in a fixed order, with positions from 0."""

    def __init__(self, labels: Iterable[Hashable] | Array, weights: Floats | None = None) -> None:
        """The `weights` of the objects, if they differ, must have a mean of 1."""
        self._weights = weights
        if isinstance(labels, range):
            labels = np.arange(labels.start, labels.stop, labels.step)
        self._sorted = (
            isinstance(labels, np.ndarray)
            and labels.dtype.kind in "iu"
            and bool((labels[1:] > labels[:-1]).all())
        )
        if self._sorted:
            self._labels = np.asarray(labels)
        else:
            listed = labels.tolist() if isinstance(labels, np.ndarray) else list(labels)
            self._labels = np.fromiter(listed, object, len(listed))
            if len(self._positions) < len(listed):
                twice = next(it for i, it in enumerate(listed) if self._positions[it] != i)
                raise InputError(f"the universe lists {twice!r} twice")
        if not len(self):
            raise InputError("the universe is empty; it needs at least one object")

    def __len__(self) -> int:
        return len(self._labels)

    @property
    def is_weighted(self) -> bool:
        """Whether the objects differ in weight."""
        return self._weights is not None

    @cached_property
    def weights(self) -> Floats:
        """Each object's weight. Their mean is 1."""
        return np.ones(len(self)) if self._weights is None else self._weights

    def total(self, chosen: Mask) -> float:
        """The weight of some objects, which is their number unless the objects differ in weight."""
        return float(
            np.count_nonzero(chosen) if self._weights is None else self._weights[chosen].sum()
        )

    @cached_property
    def _positions(self) -> dict[Any, int]:
        return {label: position for position, label in enumerate(self._labels.tolist())}

    def labels(self, chosen: Array | slice = slice(None)) -> list[Any]:
        """The labels at some positions, or under a mask."""
        return self._labels[chosen].tolist()

    def positions(self, labels: Iterable[Any]) -> Integers:
        """The position of each of some labels. An unknown label raises `InputError`."""
        listed = labels if isinstance(labels, np.ndarray) else list(labels)
        if self._sorted and (isinstance(listed, np.ndarray) or set(map(type, listed)) == {int}):
            numbers = np.asarray(listed)
            if numbers.dtype.kind in "iu":
                if self._labels[-1] - self._labels[0] == len(self) - 1:
                    found = np.clip(numbers - self._labels[0], 0, len(self) - 1)
                else:
                    found = np.searchsorted(self._labels[:-1], numbers)
                if (self._labels[found] == numbers).all():
                    return found
        plain = listed.tolist() if isinstance(listed, np.ndarray) else listed
        try:
            return np.fromiter(map(self._positions.__getitem__, plain), np.int64, len(plain))
        except KeyError as error:
            raise InputError(f"{error.args[0]!r} is not an object of the universe") from None
        except TypeError as error:
            raise InputError(f"an object's label must be hashable: {error}") from None

    def mask(self, objects: Objects) -> Mask:
        """A crisp set as one Boolean per object. Degrees other than 0 and 1 are refused."""
        degrees = self._read(objects, graded=False)
        if degrees.dtype == bool:
            return degrees
        for at in np.flatnonzero((degrees != 0) & (degrees != 1))[:1]:
            raise InputError(
                f"object {self._labels.item(at)!r} has the degree {degrees[at]:g}, "
                "but this needs a crisp set: give degrees of 0 and 1, or a set of objects; "
                "or use approximate_fuzzy"
            )
        return degrees == 1

    def membership(self, concept: Any) -> Floats:
        """A degree from 0 to 1 per object, from a set, a dictionary or a sequence of degrees."""
        return self._read(concept, graded=True).astype(float, copy=False)

    def _read(self, concept: Any, *, graded: bool) -> Array:
        """Interpret a concept: return Booleans for a set of objects, and floats for degrees.

        With `graded`, a short list such as [0, 1] is refused as too few degrees. Without it, that
        list is taken as labels.
        """
        if isinstance(concept, str) or not isinstance(concept, Iterable):
            raise InputError(f"expected a set of objects, such as {{{concept!r}}}, not {concept!r}")
        if isinstance(concept, Mapping) and concept:
            degrees = np.full(len(self), np.nan)
            degrees[self.positions(concept)] = _as_degrees(list(concept.values()))
            return self._checked(degrees)
        if isinstance(concept, Set | range):
            return self._flags(concept)
        items = np.asarray(concept) if hasattr(concept, "__array__") else list(concept)
        values = _as_numbers(items)
        if values is None:
            return self._flags(items)
        if values.dtype == bool:
            return self._one_each(values, "the mask")
        # Labels name each object once, so numbers that repeat are meant as degrees.
        are_degrees = not ((values < 0) | (values > 1)).any()
        if values.shape == (len(self),) and not self._are_labels(values):
            if are_degrees or values.dtype.kind == "f" or len(np.unique(values)) < len(values):
                return self._checked(values.astype(float))
        elif are_degrees and values.shape == (len(self),):
            raise InputError(
                f"{values.tolist()[:4]} could be objects or a degree per object; "
                "give a set of objects, or a dictionary of degrees"
            )
        elif are_degrees and (graded or (len(values) > 2 and not self._are_labels(values))):
            self._one_each(values, "the membership (give objects as a set)")
        return self._flags(items)

    def _are_labels(self, values: Array) -> bool:
        """Whether numbers are distinct labels. Floats count only if the labels are floats."""
        if values.dtype.kind == "f" and not isinstance(self._labels.item(0), float):
            return False
        if values.dtype.kind != "f" and values.max() - values.min() < len(values) - 1:
            return False
        listed = values.tolist()
        return len(set(listed)) == len(listed) and all(it in self._positions for it in listed)

    def _flags(self, labels: Iterable[Any]) -> Mask:
        flags = np.zeros(len(self), bool)
        flags[self.positions(labels)] = True
        return flags

    def _checked(self, degrees: Floats) -> Floats:
        for at in np.flatnonzero(~((degrees >= 0) & (degrees <= 1)))[:1]:
            fault = "missing" if np.isnan(degrees[at]) else f"{degrees[at]:g}"
            raise InputError(
                f"the membership of object {self._labels.item(at)!r} is {fault}; "
                "it must be from 0 to 1 (give objects as a set)"
            )
        return degrees

    def _one_each(self, values: Array, what: str) -> Array:
        if values.shape != (len(self),):
            raise InputError(f"{what} has the shape {values.shape}, for {len(self):,} objects")
        return values

    def has_order_of(self, other: Universe) -> bool:
        """Whether both have the same objects in the same order."""
        return self is other or np.array_equal(self._labels, other._labels)

    def common(self, other: Universe) -> Universe:
        """This universe or the other, whichever has weights. They must otherwise be the same."""
        if not self.has_order_of(other):
            odd = set(self.labels()) ^ set(other.labels())
            how = f"only one has {min(odd, key=repr)!r}" if odd else "their order differs"
            raise InputError(f"the spaces are over different universes: {how}")
        if self.is_weighted and other.is_weighted and not np.allclose(self.weights, other.weights):
            raise InputError("the spaces give their objects different weights")
        return self if self.is_weighted else other


def _as_numbers(items: Array | list[Any]) -> Array | None:
    """A sequence of numbers or flags as an array, with NaN for None; None for anything else."""
    if isinstance(items, np.ndarray) and items.dtype != object:
        if items.ndim != 1:
            raise InputError(f"a set or concept must be flat, but has the shape {items.shape}")
        return items if items.dtype.kind in "biuf" and len(items) else None
    kinds = set(map(type, items)) - {type(None)}
    if not kinds or not all(issubclass(it, numbers.Real | Decimal | np.bool_) for it in kinds):
        return None
    values = np.array(list(items))
    return _as_degrees(items) if values.dtype == object else values


def _as_degrees(items: Any) -> Floats:
    try:
        return np.array(items, float)
    except TypeError, ValueError:
        raise InputError("a concept is a set of objects, or a number per object") from None


Levels = tuple[float, float]
"""Degrees up to the first count as outside the concept, and from the second as inside."""


def degrees_of(table: Table, concept: Any) -> Floats:
    """The degrees of a table's rows, from a class, a set of rows, or a number per row."""
    if isinstance(concept, str) or not isinstance(concept, Iterable):
        return table.concept(concept).astype(float)
    return Universe(table.objects).membership(concept)


def with_concept(table: Table, concept: Any, membership: str | None) -> tuple[Table, Floats | None]:
    """The table without the `membership` column, and the degrees of the concept, if any."""
    if membership is None:
        return table, None if concept is None else degrees_of(table, concept)
    if concept is not None:
        raise InputError("give either `concept` or `membership`, not both")
    column = table.column(membership)
    if not column.holds_numbers:
        raise InputError(column.problem or f"the membership {column.name!r} must hold numbers")
    degrees = column.measurements()
    return table.subset(without=membership), degrees_of(table, degrees)


def is_crisp(degrees: Floats) -> bool:
    """Whether all degrees are 0 or 1."""
    return bool(((degrees == 0) | (degrees == 1)).all())


def sides(degrees: Floats, levels: Levels) -> tuple[Mask, Mask]:
    """Masks of the objects whose degree is at least the high level, and above the low level."""
    low, high = levels
    if not 0 <= low < high <= 1:
        raise InputError(f"the levels are {low} and {high}; they must rise within 0 to 1")
    return degrees >= high, degrees > low
