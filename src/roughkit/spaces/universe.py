"""The objects of a space: the user's labels outside, positions inside."""

from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from roughkit.arrays import Array, Floats, Integers, Mask
from roughkit.errors import InputError

Objects = Iterable[Any] | Mask
"""A set of objects: their labels, or a Boolean array with one entry per object."""


class Universe:
    """Distinct labels in a fixed order."""

    def __init__(self, labels: Iterable[Hashable] | Array) -> None:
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

    @cached_property
    def _positions(self) -> dict[Any, int]:
        return {label: position for position, label in enumerate(self._labels.tolist())}

    def labels(self, chosen: Array | slice = slice(None)) -> list[Any]:
        """The labels at some positions, or under a mask."""
        return self._labels[chosen].tolist()

    def positions(self, labels: Iterable[Any]) -> Integers:
        """Where some labels are."""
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
        """A set of objects as one flag per object."""
        if isinstance(objects, str) or not isinstance(objects, Iterable):
            raise InputError(f"expected a set of objects, such as {{{objects!r}}}, not {objects!r}")
        if hasattr(objects, "__array__") or (
            isinstance(objects, list) and set(map(type, objects)) == {bool}
        ):
            objects = np.asarray(objects)
            if objects.dtype == bool:
                return self._one_each(objects, "the mask")
        mask = np.zeros(len(self), bool)
        mask[self.positions(objects)] = True
        return mask

    def membership(self, concept: Any) -> Floats:
        """A degree from 0 to 1 per object, from a set, a dictionary or a sequence of degrees."""
        if isinstance(concept, set | frozenset | range | str):
            return self.mask(concept).astype(float)
        try:
            if isinstance(concept, Mapping):
                degrees = np.full(len(self), np.nan)
                degrees[self.positions(concept)] = np.array(list(concept.values()), float)
            else:
                degrees = np.asarray(concept, float)
        except InputError:
            raise
        except (TypeError, ValueError):
            raise InputError("a concept is a set of objects, or a number per object") from None
        degrees = self._one_each(degrees, "the membership (give objects as a set)")
        for at in np.flatnonzero(~((degrees >= 0) & (degrees <= 1)))[:1]:
            fault = "missing" if np.isnan(degrees[at]) else f"{degrees[at]:g}"
            raise InputError(
                f"the membership of object {self._labels.item(at)!r} is {fault}; "
                "it must be from 0 to 1"
            )
        return degrees

    def _one_each(self, values: Array, what: str) -> Array:
        if values.shape != (len(self),):
            raise InputError(f"{what} has the shape {values.shape}, for {len(self):,} objects")
        return values

    def check_same(self, other: "Universe") -> None:
        """Refuse a universe with other objects, or with the same in another order."""
        if self is not other and not np.array_equal(self._labels, other._labels):
            odd = set(self.labels()) ^ set(other.labels())
            how = f"only one has {min(odd, key=repr)!r}" if odd else "their order differs"
            raise InputError(f"the spaces are over different universes: {how}")
