"""Relations on one attribute, which say which values lie in the granule of each value."""

import math
import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from roughkit.arrays import Array, Integers, Mask
from roughkit.data.column import Column
from roughkit.errors import InputError, calling, name_of
from roughkit.machine import check_memory

SLACK = 1 + 1e-9
"""A radius is multiplied by this, so that 0.4 - 0.1 is within 0.3."""


class AttributeRelation:
    """Base class for a user-defined relation between the known values of one attribute.

    For a relation R on attribute a, the neighborhood of row x is {y : a(x) R a(y)}. R must be
    reflexive, but need not be symmetric or transitive. It replaces the attribute's radius and
    cuts, or equality. Missing values never reach it: the model's missing-value semantics handles
    them. The model's neighborhood operator is then applied as for any other attribute.

    Subclass it, define `related`, and pass an instance in `Model(relations=...)`. If each granule
    is a run of consecutive values, define `intervals` too.

    Notes:
        For a column of k distinct values, `related` is evaluated on all pairs, in O(k²) time and
        memory. `intervals` needs only O(k) memory. It is used under the operator N1, under a
        joint model, and for the decision; other cases still call `related`.

    See Also:
        `Model`: takes a relation, or a plain function, for each column.
        `WithinRadius`: relates numbers that are close.
        `Tolerance`: lists the similar values of a column.

    Examples:
        The dominance cone of a gain criterion holds the rows with a value at least as high:

        >>> import roughkit as rk
        >>> class AtLeast(rk.AttributeRelation):
        ...     def related(self, u, v):
        ...         return v >= u
        >>> table = rk.Table({"score": [3, 1, 2]})
        >>> space = rk.granulate(table, model=rk.Model(relations={"score": AtLeast()}))
        >>> [sorted(space[x]) for x in range(3)]
        [[0], [0, 1, 2], [0, 2]]
    """

    def related(self, u: Array, v: Array) -> Mask:
        """Test whether the value v lies in the granule of the value u. Subclasses define this.

        Args:
            u: An array of known values: numbers, NumPy times, or labels as Python objects.
            v: An array of known values that broadcasts against `u`.

        Returns:
            A Boolean array of the broadcast shape. It must be true wherever u equals v.

        Raises:
            NotImplementedError: If the subclass does not define it.
        """
        raise NotImplementedError

    def intervals(self, values: Array) -> tuple[Integers, Integers] | None:
        """Give each value's granule as a range of positions, so that no matrix is needed.

        Defining this is optional. The ranges must agree with `related`, which is not checked, and
        each must contain its own value, or fitting the model raises `InputError`.

        Args:
            values: The column's distinct known values, in ascending order.

        Returns:
            Two integer arrays `(starts, ends)` such that the granule of `values[i]` is
            `values[starts[i]:ends[i]]`; or None, the default, to have `related` used instead.
        """
        return None

    def matrix(self, column: Column) -> Mask:
        """Evaluate the relation on all pairs of a column's distinct values.

        Args:
            column: An encoded column, as `Table.column` returns it.

        Returns:
            A square Boolean matrix. Entry (i, j) says whether value j is in the granule of value i.
        """
        values = column.values.view()
        values.flags.writeable = False
        with calling(f"the relation {name_of(getattr(self, 'function', self))}", [column.name]):
            return as_flags(np.asarray(self.related(values[:, None], values)), len(values))

    def degrees(self, column: Column) -> Array:
        """Give the similarity of each pair of a column's distinct values, for a fuzzy model.

        Args:
            column: An encoded column, as `Table.column` returns it.

        Returns:
            A square matrix of degrees from 0 to 1; by default, the entries of `matrix`.
        """
        return matrix_of(self, column)


@dataclass(frozen=True)
class ByFunction(AttributeRelation):
    """An attribute relation given as a function with the signature of `related`."""

    function: Callable[[Array, Array], Mask]

    def related(self, u: Array, v: Array) -> Mask:
        """Call the function."""
        return self.function(u, v)


@dataclass(frozen=True)
class WithinRadius(AttributeRelation):
    """The tolerance relation of a numeric attribute: a radius, and cuts that no granule crosses.

    Values u and v are related if |u − v| ≤ radius · (1 + 10⁻⁹) and no cut lies between them. A
    value equal to a cut lies below it. The small slack makes 0.4 − 0.1 ≤ 0.3 true in floating
    point. The default model uses this rule with a radius and cuts learned from the data; pass an
    instance in `Model(relations=...)` to set both yourself.

    Args:
        radius: The largest difference between related values, in the column's unit. It must not
            be negative.
        cuts: The cut points, in any order. By default there are none.

    Raises:
        InputError: If the radius is negative or not finite.

    Notes:
        In a model it takes O(k²) time and memory for a column of k distinct values. If you need
        no cuts, `Model(radius=...)` gives the same granules without that matrix.

    See Also:
        `Model`: takes radii and relations by column.
        `AttributeRelation`: is the base class for other relations.

    References:
        A. Skowron and J. Stepaniuk. Tolerance approximation spaces. Fundamenta Informaticae 27,
        1996. Combining a radius with cuts is roughkit's own choice.

    Examples:
        >>> import roughkit as rk
        >>> table = rk.Table({"glucose": [6.1, 6.8, 7.2, 9.0]})
        >>> model = rk.Model(relations={"glucose": rk.WithinRadius(1, cuts=[7])})
        >>> space = rk.granulate(table, model=model)
        >>> [sorted(space[x]) for x in range(4)]
        [[0, 1], [0, 1], [2], [3]]
    """

    radius: float
    cuts: Sequence[float] = ()

    def __post_init__(self) -> None:
        check_radius("the radius", self.radius)

    def related(self, u: Array, v: Array) -> Mask:
        """Test whether two numbers differ by at most the radius, with no cut between them.

        Args:
            u: An array of numbers.
            v: An array of numbers that broadcasts against `u`.

        Returns:
            A Boolean array of the broadcast shape.

        Raises:
            InputError: If the values are not numbers.

        Examples:
            >>> import roughkit as rk
            >>> import numpy as np
            >>> rk.WithinRadius(0.3).related(np.array([0.1]), np.array([0.4, 0.5])).tolist()
            [True, False]
        """
        if u.dtype.kind in "MmU" or isinstance(next(u.flat, 0), str):
            raise InputError("WithinRadius compares numbers, but the column holds other values")
        cuts = np.sort(self.cuts)
        is_near = np.maximum(u, v) - np.minimum(u, v) <= self.radius * SLACK
        return is_near & (cuts.searchsorted(u) == cuts.searchsorted(v))


def check_radius(what: str, radius: Any) -> None:
    """Refuse a radius that is not a finite number from 0 up."""
    if not (isinstance(radius, numbers.Real) and 0 <= float(radius) < math.inf):
        raise InputError(f"{what} is {radius!r}; it must be a finite number and not negative")


def as_flags(matrix: Any, size: int) -> Any:
    """Check that a user's dense or sparse matrix is square and Boolean, or of 0 and 1."""
    if matrix.shape != (size, size):
        what = f"the shape {matrix.shape}" if matrix.shape else repr(matrix.item())[:60]
        raise InputError(f"it returned {what}, not a Boolean matrix of {size:,} by {size:,}")
    if matrix.dtype != bool:
        entries = matrix.tocoo().data if hasattr(matrix, "tocoo") else matrix
        for odd in entries[(entries != 0) & (entries != 1)][:1].tolist():
            shown = "NaN" if odd != odd else repr(odd)
            raise InputError(f"it returned {shown}, but each entry must be True or False")
    return matrix.astype(bool, copy=False)


def matrix_of(relation: AttributeRelation, column: Column) -> Mask:
    """A relation's matrix on a column's values, checked to fit in memory and to be reflexive."""
    needed = 3 * len(column.counts) ** 2
    check_memory(needed, f"the relation on {column.name!r}", "give a radius or intervals instead")
    related = relation.matrix(column)
    if not related.diagonal().all():
        raise InputError(f"the relation on {column.name!r} must relate each value to itself")
    return related
