"""Distinct rows in the form that scans work on, and the scores of their granules."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from roughkit._engine.distinct import BEYOND_CACHE
from roughkit._engine.intervals import AttributeRelations
from roughkit.arrays import Array, Codes, Floats, Integers
from roughkit.relations.learning import count_values


class Scores(NamedTuple):
    """How well granules determine the decision, per set of attributes. Higher is better."""

    discernibility: Array
    """Minus the number of conflicts."""
    dependency: Array
    """Minus the number of rows with a conflict."""
    entropy: Floats
    """The sum over rows of log2 of the share of the granule that agrees with the row."""
    granules: Floats
    """The sum of 1 / granule size over the scored rows; in a partition, their number of blocks."""


class EncodedRows:
    """The distinct rows' codes and numbers of copies, and each attribute's relation on them."""

    def __init__(self, relations: AttributeRelations, copies: Integers, copies_agree: bool) -> None:
        self.relations, self.copies, self.copies_agree = relations, copies, copies_agree
        self.width = len(relations.codes) - 1
        """The number of attributes, which is also the decision's own number."""

    def __sizeof__(self) -> int:
        """The bytes that it holds, by which Dask decides what to move to disk."""
        return sum(part.nbytes for part in self.relations)

    @cached_property
    def counts(self) -> Codes:
        """How many distinct rows have each value."""
        return count_values(self.relations.codes, self.relations.starts)

    @cached_property
    def small_codes(self) -> Array:
        """The codes, as bytes if there are very many rows and every code fits."""
        codes, sizes = self.relations.codes, np.diff(self.relations.starts)
        is_small = codes.shape[1] > BEYOND_CACHE and sizes.max() <= 256
        return codes.astype(np.uint8) if is_small else codes

    def conflict_counts(self, sizes: Array, agreeing: Array) -> Array:
        """Each row's number of conflicts, from the sizes of its granule and the agreeing part."""
        return sizes - (agreeing if self.copies_agree else 1)

    def scores(self, xs: Integers, sizes: Array, agreeing: Array) -> Scores:
        """The scores of the rows `xs`, from the sizes of their granules and the agreeing parts.

        Both arrays have a line per set of attributes, and a column per row.
        """
        weights, conflicts = self.copies[xs], self.conflict_counts(sizes, agreeing)
        real_weights = weights.astype(float)
        return Scores(
            -np.einsum("...i,i", conflicts, weights),
            -np.einsum("...i,i", np.minimum(conflicts, 1), weights),
            # Unlike einsum, sum rounds a line the same way whatever lines stand beside it.
            (np.log2((sizes - conflicts) / sizes) * real_weights).sum(axis=-1),
            (real_weights / sizes).sum(axis=-1),
        )
