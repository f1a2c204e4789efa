"""Measures of single attributes: their significance, and their distances from each other."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from roughkit.arrays import Floats, Integers
from roughkit.errors import InputError, check_choice, check_memory
from roughkit.execution import report, threads
from roughkit.measures.distances import boundary_distance, space_distance
from roughkit.spaces.concepts import with_concept
from roughkit.spaces.granulate import Granulator
from roughkit.spaces.model import Model
from roughkit.summary import Grid, Summarized, Summary
from roughkit.tables.table import Names, Table

_LINEAR_FROM_ROWS = 20_000
_COUNTS_AT_ONCE = 1 << 20


def significance(
    table: Table,
    attributes: Names = None,
    model: Model | None = None,
    *,
    by: str = "dependency",
    concept: Any = None,
    membership: str | None = None,
) -> dict[str, float]:
    """What each attribute means to a set of them, by default all.

    For a member it is the inner significance: what dropping it loses. For any other it is the outer
    significance: what adding it gains.

    Args:
        table: The table.
        attributes: The set.
        model: Which rows look alike.
        by: The change in 'dependency', or the 'space' or 'boundary' distance that it makes.
        concept: For the distances: a class, a set of rows, or a degree per row.
        membership: Or a column of degrees, which is then no attribute.

    >>> import roughkit as rk
    >>> rk.significance(rk.examples.golf(), ["outlook", "wind"])["humidity"]
    0.357...
    """
    check_choice("measure", by, ("dependency", "space", "boundary"))
    table, degrees = with_concept(table, concept, membership)
    if by == "boundary" and degrees is None:
        raise InputError("the boundary distance needs a concept or a membership")
    with threads():
        granulator = Granulator(table, model)
        chosen = set(table.locate(table.attributes if attributes is None else attributes))
        space, found = granulator.space(sorted(chosen)), {}
        before = space.dependency() if by == "dependency" else 0.0
        for a, name in enumerate(table.attributes):
            other = granulator.space(sorted(chosen ^ {a}))
            if by == "dependency":
                found[name] = (
                    before - other.dependency() if a in chosen else other.dependency() - before
                )
            else:
                found[name] = (space_distance if by == "space" else boundary_distance)(
                    space, other, degrees
                )
    return found


@dataclass(frozen=True, repr=False)
class AttributeDistances(Summarized):
    """The space distance between every two single attributes. Index it by two names."""

    attributes: list[str]
    matrix: Floats

    def __getitem__(self, pair: tuple[str, str]) -> float:
        return float(self.matrix[tuple(map(self.attributes.index, pair))])

    def summary(self) -> Summary:
        """The nearest pairs: the columns that come closest to saying the same."""
        firsts, seconds = np.triu_indices(len(self.attributes), 1)
        nearest = np.argsort(self.matrix[firsts, seconds], kind="stable")[:20]
        rows = [
            [self.attributes[a], self.attributes[b], f"{self.matrix[a, b]:.4f}"]
            for a, b in zip(firsts[nearest], seconds[nearest], strict=True)
        ]
        title = f"The nearest pairs among {len(self.attributes):,} columns"
        return Summary(title, [Grid(["column", "column", "space distance"], rows)])


def attribute_distances(table: Table, model: Model | None = None) -> AttributeDistances:
    """The matrix of space distances between all single attributes, each under its own relation.

    Two columns are at distance 0 when they take the same pairs of rows as alike.
    """
    count = len(table.attributes)
    check_memory(32.0 * count**2, f"the distances of {count:,} columns", "exclude some")
    with threads():
        granulator = Granulator(table, (model or Model()).replace(joint=False, metric="chebyshev"))
        rows = granulator.fitted.rows
        shared = np.zeros((count, count), np.int64)
        if (
            len(rows.weights) > _LINEAR_FROM_ROWS
            and granulator.fitted.neighbours.is_equality()[:-1].all()
        ):
            for a, b in itertools.combinations_with_replacement(range(count), 2):
                shared[a, b] = (
                    granulator.storage([a, b]).weigh(rows.weights).astype(np.int64) @ rows.weights
                )
        else:
            for a in range(count):
                report("Comparing columns", a, count)
                shared[a, a:] = _shared_pairs(granulator, a, np.arange(a, count))
    shared = np.maximum(shared, shared.T)
    matrix = (shared.diagonal()[:, None] + shared.diagonal() - 2 * shared) / len(table) ** 2
    return AttributeDistances(list(table.attributes), matrix)


def _shared_pairs(granulator: Granulator, a: int, others: Integers) -> Integers:
    """How many ordered pairs of rows are alike in attribute `a` and in each of the others."""
    weights = granulator.fitted.rows.weights
    blocks = np.array_split(
        np.arange(len(weights)), 1 + len(weights) * len(others) // _COUNTS_AT_ONCE
    )
    return sum(granulator.scanner.counts([a], xs, others)[0] @ weights[xs] for xs in blocks)  # type: ignore[return-value]
