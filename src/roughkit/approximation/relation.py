"""A binary relation over any labels, its properties, and its forty neighborhood spaces."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np

from roughkit._engine import relation_of_flags, relation_of_pairs
from roughkit.approximation.properties import Verdict, properties_of
from roughkit.approximation.space import Space
from roughkit.approximation.universe import Universe
from roughkit.errors import InputError
from roughkit.execution import threads
from roughkit.relations.operators import Operator, spell_operator
from roughkit.summary import Summarized, Summary, counted, in_order


class Relation(Summarized):
    """A binary relation on a finite universe, not necessarily reflexive or symmetric.

    Build one with `from_pairs`, `from_matrix` or `from_predicate`. Objects can be any hashable
    labels. Two relations are equal when they have the same objects and pairs.

    Notes:
        A relation on n objects takes n² bits. One that is given as pairs or as a sparse matrix is
        held as a sparse matrix if n is above 4,096 and it has fewer than n² / 256 pairs.

    See Also:
        `Space`: Approximate sets by the neighborhoods of a relation.
        `neighborhood_table`: Tabulate all forty kinds of neighborhood.

    Examples:
        >>> import roughkit as rk
        >>> relation = rk.Relation.from_pairs([(1, 2), (2, 2)], universe=[1, 2, 3])
        >>> sorted(relation.neighborhoods("V1", beta=0.6)[1])
        [1, 2, 3]
        >>> relation.properties["symmetric"]
        Verdict(holds=False, witness=(1, 2))
    """

    def __init__(self, universe: Universe, granulation: Any) -> None:
        self._objects = universe
        self._granulation: Any = granulation

    @classmethod
    def from_pairs(cls, pairs: Iterable[Any], universe: Iterable[Any] | None = None) -> Self:
        """Build a relation from its pairs.

        Args:
            pairs: The pairs (x, y) with xRy, as an iterable or an array with two columns.
            universe: The objects, in order. The default is the labels in the pairs, sorted.

        Returns:
            The relation.

        Raises:
            InputError: If an item is not a pair, a label is not in the universe, the universe is
                empty or repeats a label, or the relation would not fit in memory.

        Examples:
            >>> import roughkit as rk
            >>> rk.Relation.from_pairs([("b", "a"), ("b", "c")]).universe
            ['a', 'b', 'c']
        """
        if isinstance(pairs, np.ndarray) and pairs.shape[1:] == (2,):
            ends: Any = pairs.ravel()
            if universe is None:
                # For millions of labels, sorting is several times as fast as `unique`.
                rising = np.sort(ends)
                universe = rising[np.append(True, rising[1:] != rising[:-1])[: len(rising)]]
            objects = Universe(universe)
        else:
            ends = [end for pair in pairs for end in _as_pair(pair)]
            objects = Universe(in_order(dict.fromkeys(ends)) if universe is None else universe)
        positions = objects.positions(ends)
        return cls(objects, relation_of_pairs(positions[::2], positions[1::2], len(objects)))

    @classmethod
    def from_matrix(cls, matrix: Any, universe: Iterable[Any] | None = None) -> Self:
        """Build a relation from its adjacency matrix.

        Args:
            matrix: A square matrix of Booleans or numbers, dense or SciPy sparse. xRy holds where
                the entry in row x and column y is not zero.
            universe: The objects, in the order of the rows. The default is 0, 1, 2 and so on.

        Returns:
            The relation.

        Raises:
            InputError: If the matrix is not square or has a missing or non-numeric entry, the
                universe is empty, repeats a label or differs from the matrix in size, or the
                relation would not fit in memory.

        Examples:
            >>> import roughkit as rk
            >>> rk.Relation.from_matrix([[1, 1], [0, 0]], ["a", "b"]).pairs()
            [('a', 'a'), ('a', 'b')]
        """
        matrix, objects = checked_square(matrix, universe)
        if hasattr(matrix, "tocoo"):
            xs, ys = matrix.nonzero()
            return cls(objects, relation_of_pairs(xs, ys, len(objects)))
        return cls(objects, relation_of_flags([matrix.astype(bool, copy=False)], len(objects)))

    @classmethod
    def from_predicate(cls, predicate: Callable[[Any, Any], Any], universe: Iterable[Any]) -> Self:
        """Build a relation by testing every ordered pair of objects.

        Args:
            predicate: A function of x and y that is true when xRy. It is called n² times.
            universe: The objects, in order.

        Returns:
            The relation.

        Raises:
            InputError: If the universe is empty or repeats a label, or the relation would not fit
                in memory.

        Examples:
            >>> import roughkit as rk
            >>> rk.Relation.from_predicate(lambda x, y: x < y, [1, 2, 3]).pairs()
            [(1, 2), (1, 3), (2, 3)]
        """
        objects = Universe(universe)
        labels = objects.labels()
        lines = (np.array([[bool(predicate(x, y)) for y in labels]]) for x in labels)
        return cls(objects, relation_of_flags(lines, len(labels)))

    @property
    def universe(self) -> list[Any]:
        """The objects, in order."""
        return self._objects.labels()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Relation) and self.neighborhoods() == other.neighborhoods()

    def __hash__(self) -> int:
        return len(self._objects)

    def pairs(self) -> list[tuple[Any, Any]]:
        """List the pairs of the relation.

        Returns:
            Every (x, y) with xRy, ordered by x and then by y as in the universe.
        """
        members, labels = self._granulation.members, self._objects.labels
        return [(x, y) for at, x in enumerate(self.universe) for y in labels(members(at))]

    def neighborhoods(self, operator: str = "N1", beta: float = 0.8) -> Space:
        """Build the approximation space of one of the forty neighborhood operators.

        N1(x) = {y : xRy} and N2(x) = {y : yRx}. N3(x) is the intersection of all N1(y) that contain
        x, and is empty if none does. N4 comes from N2 in the same way. For j from 1 to 4, an object
        y belongs to

        - the adhesion neighborhood Pj(x) if Nj(y) = Nj(x);
        - the containment neighborhood Cj(x) if Nj(y) ⊆ Nj(x);
        - the neighborhood Ej(x) if Nj(y) ∩ Nj(x) ≠ ∅;
        - the variable containment neighborhood Vj(x) if |Nj(x) ∩ Nj(y)| ≥ β·|Nj(y)|.

        For each letter, number 5 is the intersection of numbers 1 and 2, and 6 is their union.
        Number 7 is the intersection of 3 and 4, and 8 is their union.

        Args:
            operator: One of the letters N, P, C, V and E, followed by a number from 1 to 8.
            beta: The threshold β of kind V, above 0 and at most 1. It is taken as the decimal that
                was typed, so 3 of 5 passes 0.6.

        Returns:
            The space in which the granule of each object is its neighborhood.

        Raises:
            InputError: If the operator is unknown, `beta` is out of range, or the neighborhoods of
                a sparse relation would not fit in memory.

        Notes:
            On a dense relation, an operator takes at most O(n³) bit operations, done a machine word
            or more at a time, and holds up to eight matrices of n² bits. On a sparse relation, time
            and memory depend on how many pairs of objects share a neighbor.

        References:
            "Improved rough approximations based on variable J-containment neighborhoods", which
                introduces kind V and reviews the others.

        Examples:
            >>> import roughkit as rk
            >>> relation = rk.Relation.from_pairs([(1, 1), (1, 2), (2, 2), (3, 3)])
            >>> [sorted(relation.neighborhoods(name)[2]) for name in ("N1", "N2", "C1", "E1")]
            [[2], [1, 2], [2], [1, 2]]
        """
        parsed = Operator.parse(operator, beta)
        name = spell_operator(parsed.name, beta)
        with threads():
            return Space(self._objects, parsed.apply(self._granulation), name)

    @cached_property
    def properties(self) -> dict[str, Verdict]:
        """A `Verdict` on each of seven properties, by name, with a witness if it fails.

        - `reflexive`: xRx for every x.
        - `symmetric`: xRy implies yRx.
        - `transitive`: xRy and yRz imply xRz.
        - `equivalence`: all three of the above.
        - `serial`: every x has some y with xRy.
        - `inverse_serial`: every x has some y with yRx.
        - `euclidean`: xRy and xRz imply yRz.
        """
        with threads():
            return properties_of(self._objects, self._granulation)

    def to_dict(self) -> dict[str, Any]:
        """Convert the relation to plain data.

        Returns:
            The lists `universe` and `pairs`, by those names.
        """
        return {"universe": self.universe, "pairs": [list(pair) for pair in self.pairs()]}

    def summary(self) -> Summary:
        """Describe the relation for display.

        Returns:
            A table of the first 12 objects and the objects that they are related to.
        """
        title = f"Relation on {counted(len(self._objects), 'object')}"
        return Summary(title, self.neighborhoods().preview("relates to"))


def checked_square(matrix: Any, universe: Iterable[Any] | None) -> tuple[Any, Universe]:
    """Check that a dense or sparse matrix is square and numeric; return it with its universe."""
    try:
        matrix = matrix if hasattr(matrix, "tocoo") else np.asarray(matrix)
    except ValueError:
        raise InputError("the matrix must be square, but its rows differ in length") from None
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"the matrix must be square, but has the shape {matrix.shape}")
    if matrix.dtype.kind not in "biuf" or (matrix.dtype.kind == "f" and np.isnan(matrix.sum())):
        raise InputError("the matrix must hold Booleans or numbers, with none missing")
    objects = Universe(range(matrix.shape[0]) if universe is None else universe)
    if len(objects) != matrix.shape[0]:
        raise InputError(f"the matrix has {matrix.shape[0]:,} rows for {len(objects):,} objects")
    return matrix, objects


def _as_pair(pair: Any) -> tuple[Any, Any]:
    try:
        x, y = pair
    except TypeError, ValueError:
        raise InputError(f"{pair!r} is not a pair of objects") from None
    return x, y
