"""The forty neighborhood operators, defined once for every representation of a relation."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Protocol, Self

import numpy as np

from roughkit.arrays import Array, Integers, Mask
from roughkit.errors import InputError
from roughkit.relations.attribute import SLACK
from roughkit.text import Cell, symbol


class Sets(Protocol):
    """A relation as one set per object, with the operations that the operators need."""

    def __and__(self, other: Self) -> Self: ...

    def __or__(self, other: Self) -> Self: ...

    def transposed(self) -> Self:
        """For each y, the x whose set holds y."""

    def common(self) -> Self:
        """For each x, the intersection of the sets that hold x; empty if none does."""

    def equal(self) -> Self:
        """For each x, the y whose set equals that of x."""

    def overlapping(self, operator: Operator) -> Self:
        """For each x, the y whose set has `operator.needed` of its members in that of x."""


@dataclass(frozen=True)
class Operator:
    """A kind (N, P, C, V or E), a j from 1 to 8, and the beta of kind V."""

    kind: str
    j: int
    beta: Fraction

    @classmethod
    def parse(cls, name: str, beta: float = 0.8) -> Self:
        """The operator with a name such as 'N1' or 'V3'."""
        match = re.fullmatch(r"([NPCVE])_?([1-8])", str(name).upper())
        if not match:
            raise InputError(
                f"unknown neighborhood {name!r}; give a letter of N, P, C, V, E "
                "and a number from 1 to 8, such as N1"
            )
        share = as_typed("beta", beta)
        if not 0 < share <= 1:
            raise InputError(f"beta is {beta}; it must be above 0 and at most 1")
        return cls(match[1], int(match[2]), share)

    @property
    def name(self) -> str:
        """The name, such as 'V1'."""
        return f"{self.kind}{self.j}"

    @property
    def intersects(self) -> bool:
        """Whether the operator starts from N3 and N4 rather than N1 and N2."""
        return self.j in (3, 4, 7, 8)

    def needed(self, sizes: Integers) -> Integers:
        """For sets N(y) of these sizes, how many members must lie in N(x) under kind C, V or E."""
        if self.kind == "E":
            return np.ones_like(sizes)
        return at_least(self.beta, sizes) if self.kind == "V" else sizes

    def apply[AnySets: Sets](self, relation: AnySets) -> AnySets:
        """Apply the operator to a relation, which gives one granule per object."""
        if self.j <= 4:
            return self._from(relation if self.j % 2 else relation.transposed())
        successors, predecessors = self._from(relation), self._from(relation.transposed())
        return successors & predecessors if self.j % 2 else successors | predecessors

    def _from[AnySets: Sets](self, neighbours: AnySets) -> AnySets:
        if self.intersects:
            neighbours = neighbours.common()
        if self.kind == "N":
            return neighbours
        return neighbours.equal() if self.kind == "P" else neighbours.overlapping(self)


def as_typed(what: str, number: Any) -> Fraction:
    """A number as the exact fraction of its decimal spelling, so that 0.6 is exactly 3/5."""
    try:
        return Fraction(str(number))
    except ValueError:
        raise InputError(f"{what} is {number!r}; it must be a finite number") from None


def at_least(share: Fraction, sizes: Integers) -> Integers:
    """The ceiling of `share` times each size, computed exactly."""
    exact = sizes if share.denominator < 2**24 else sizes.astype(object)
    return np.asarray(-(-exact * share.numerator // share.denominator), np.int64)


def checked_precision(precision: float) -> Fraction:
    """Check a variable precision, and return the exact fraction of its decimal form."""
    if not 0.5 < (share := as_typed("the precision", precision)) <= 1:
        raise InputError(f"the precision is {precision}; it must be above 0.5 and at most 1")
    return share


def has_share(parts: Array, wholes: Array, share: Fraction) -> Mask:
    """Whether each part is at least a share of its whole; exactly, if the wholes are integers."""
    if wholes.dtype.kind == "f":
        return parts * SLACK >= float(share) * wholes
    return parts >= at_least(share, wholes)


def spell_operator(name: str, beta: float | None) -> Cell:
    """An operator such as N1 or V1(0.6), which LaTeX sets with a subscript and a superscript."""
    if name[0] != "V" or beta is None:
        return symbol(name, f"${name[0]}_{name[1]}$")
    return symbol(f"{name}({beta})", f"$V_{name[1]}^{{{beta}}}$")
