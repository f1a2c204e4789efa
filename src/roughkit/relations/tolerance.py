"""The options for one column: a radius or similar values, and its missing-value semantics."""

import numbers
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from os import PathLike
from typing import Any, Self

import numpy as np

from roughkit.arrays import Array, Floats, Mask
from roughkit.data.column import Column
from roughkit.errors import InputError, check_choice
from roughkit.relations.attribute import AttributeRelation, check_radius

SEMANTICS = ("unknown", "any", "value")


@dataclass(frozen=True, kw_only=True)
class Tolerance(AttributeRelation):
    """The tolerance relation and missing-value semantics of one column.

    A tolerance relation is reflexive and symmetric, but need not be transitive. Give at most one
    of three forms: a `radius` r, which relates numbers with |u − v| ≤ r; a list of `similar`
    pairs; or a `similarity` table T over `values`, which relates u and v if T(u, v) ≥ `threshold`.
    In the last two forms, a value that is not listed is related only to itself.

    Pass it in `Model(tolerances=...)`, for an attribute or for the decision.

    Args:
        radius: The largest difference between related numbers, in the column's unit, or in days
            for dates and durations. The column then has no cuts.
        similar: Pairs of values that are related, in both directions.
        values: The values that label the rows and columns of `similarity`.
        similarity: A symmetric table of numbers from 0 to 1, with 1 on its diagonal.
        threshold: The least similarity, from 0 to 1, at which two values are related.
        missing: The missing-value semantics of this column: 'unknown', 'any' or 'value'. By
            default, that of the model.

    Raises:
        InputError: If more than one form is given; if the radius is negative or not finite; if
            `similar` is not a list of pairs; if `values`, `similarity` and `threshold` are not all
            given, or break the rules above; or if `missing` is not one of the three names.

    Notes:
        Similar pairs and similarity tables take O(k²) memory for a column of k distinct values.

    See Also:
        `Model`: takes a tolerance for each column.
        `AttributeRelation`: defines any reflexive relation in code.

    References:
        A. Skowron and J. Stepaniuk. Tolerance approximation spaces. Fundamenta Informaticae 27,
        1996.

    Examples:
        >>> import roughkit as rk
        >>> table = rk.Table({"temperature": ["hot", "mild", "cool"]})
        >>> tolerance = rk.Tolerance(similar=[("hot", "mild"), ("mild", "cool")])
        >>> space = rk.granulate(table, model=rk.Model(tolerances={"temperature": tolerance}))
        >>> [sorted(space[x]) for x in range(3)]
        [[0, 1], [0, 1, 2], [1, 2]]
    """

    radius: float | None = None
    similar: Sequence[Sequence[Any]] | None = None
    values: Sequence[Any] | None = None
    similarity: Sequence[Sequence[float]] | None = None
    threshold: float | None = None
    missing: str | None = None

    def __post_init__(self) -> None:
        if self.missing is not None:
            check_choice("missing-value semantics", self.missing, SEMANTICS)
        table = [self.values, self.similarity, self.threshold]
        has_table = any(part is not None for part in table)
        if (self.radius is not None) + (self.similar is not None) + has_table > 1:
            raise InputError("give only one of a radius, similar pairs and a similarity table")
        if self.radius is not None:
            check_radius("the radius", self.radius)
        if self.similar is not None and not (
            _is_list(self.similar) and all(_is_list(p) and len(p) == 2 for p in self.similar)
        ):
            raise InputError('similar must be a list of pairs, such as [["hot", "mild"]]')
        if has_table:
            self._check_table()

    def _check_table(self) -> None:
        if self.values is None or self.similarity is None or self.threshold is None:
            raise InputError("a similarity table needs all of values, similarity and threshold")
        if not _is_list(self.values) or len(set(map(str, self.values))) < len(self.values):
            raise InputError("values must be a list that names each value once")
        size = len(self.values)
        try:
            table = np.array(self.similarity, float)
        except TypeError, ValueError:
            table = np.empty(0)
        if table.shape != (size, size):
            raise InputError(f"similarity must be {size} rows of {size} numbers, one per value")
        if not (isinstance(self.threshold, numbers.Real) and 0 <= self.threshold <= 1):
            raise InputError(f"the threshold is {self.threshold!r}; it must be from 0 to 1")
        for wrong, rule in (
            (~((table >= 0) & (table <= 1)), "must hold numbers from 0 to 1"),
            (np.diag(table.diagonal() != 1), "must have 1 on its diagonal"),
            (table != table.T, "must be symmetric"),
        ):
            for i, j in np.argwhere(wrong)[:1]:
                mirror = f" but {table[j, i]:g} the other way" if "symmetric" in rule else ""
                raise InputError(
                    f"the similarity table {rule}: it has {table[i, j]:g} "
                    f"for {self.values[i]!r} and {self.values[j]!r}{mirror}"
                )

    @classmethod
    def of(cls, name: str, entry: Self | Mapping[str, Any]) -> Self:
        """Make a tolerance from an entry of a dictionary or a TOML file.

        Args:
            name: The name of the column, for error messages.
            entry: A mapping of the keywords of `Tolerance`, or a tolerance to return as is.

        Returns:
            The tolerance.

        Raises:
            InputError: If the entry is neither of these, or has an unknown key or an invalid value.
        """
        if isinstance(entry, cls):
            return entry
        try:
            if not isinstance(entry, Mapping):
                raise InputError(f"expected a section such as [{name}] with radius = 5 under it")
            for key in entry:
                check_choice("key", key, [field.name for field in fields(cls)])
            return cls(**entry)
        except InputError as error:
            raise InputError(f"in the tolerance of {name!r}: {error}") from None

    @property
    def lists_values(self) -> bool:
        """Whether the relation is given by similar pairs or a similarity table."""
        return self.similar is not None or self.similarity is not None

    def matrix(self, column: Column) -> Mask:
        """Evaluate the similar pairs, or the similarity table, on a column's distinct values.

        Args:
            column: An encoded column, as `Table.column` returns it.

        Returns:
            A symmetric Boolean matrix that says which values are related. A radius plays no part
            here, so without pairs or a table this is the identity matrix.

        Raises:
            InputError: If a listed value is not a value of the column.
        """
        least = 1 if self.threshold is None else self.threshold
        return self._on_values(column, self._table() >= least)

    def degrees(self, column: Column) -> Floats:
        """Give the similarities without their threshold, as a fuzzy model uses them.

        Args:
            column: An encoded column, as `Table.column` returns it.

        Returns:
            A square matrix over its distinct values. A pair that is not listed has 0.
        """
        return self._on_values(column, self._table())

    def _table(self) -> Floats:
        return np.array(() if self.similarity is None else self.similarity, float)

    def _on_values(self, column: Column, entries: Array) -> Array:
        """The pairs, or the table's `entries`, as a matrix of the entries' type. The rest is 0."""
        related = np.eye(len(column.counts), dtype=entries.dtype)
        if self.similar is not None:
            pairs = np.array(column.codes_of([v for pair in self.similar for v in pair]), int)
            related[pairs[::2], pairs[1::2]] = related[pairs[1::2], pairs[::2]] = 1
        elif self.values is not None:
            codes = column.codes_of(self.values)
            related[np.ix_(codes, codes)] = entries
        return related[1:, 1:]  # a value that these rows lack has code 0


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple | np.ndarray)


def read_tolerances(path: str | PathLike[str]) -> dict[str, Any]:
    """The sections of a TOML file, one per column."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            return tomllib.loads(file.read())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}") from None
