"""A relation held as a sparse matrix, in memory proportional to its pairs."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from roughkit._engine import bits
from roughkit._engine.granulation import Granulation
from roughkit.arrays import Array, Floats, Integers, Mask, Words
from roughkit.execution import parallel_map
from roughkit.machine import check_memory
from roughkit.relations.operators import Operator

_PRODUCTS_AT_ONCE = 1 << 21
_BYTES_PER_PAIR = 12

Rule = Callable[[Integers, Integers, Array], Mask]
"""Given x, y and the number of paths between them, whether to keep the pair."""


class SparseMatrix(Granulation):
    """One set per object, as the rows of a Boolean CSR matrix."""

    def __init__(self, matrix: Any) -> None:
        self.matrix = matrix

    @classmethod
    def from_pairs(cls, xs: Integers, ys: Integers, size: int) -> Self:
        """The relation of some pairs of positions."""
        places = xs.astype(np.int32), ys.astype(np.int32)
        return cls(sparse.csr_array((np.ones(len(xs), bool), places), shape=(size, size)))

    def __len__(self) -> int:
        return self.matrix.shape[0]

    def __and__(self, other: SparseMatrix) -> SparseMatrix:
        return SparseMatrix(self.matrix.multiply(other.matrix))

    def __or__(self, other: SparseMatrix) -> SparseMatrix:
        return SparseMatrix(self.matrix + other.matrix)

    def rows(self, xs: Integers) -> Words:
        """The sets of some objects, as a bit matrix."""
        lines, members = self.matrix[xs].tocoo().coords
        return bits.from_pairs(lines, members, len(xs), len(self))

    def members(self, x: int) -> Integers:
        """The set of one object."""
        return np.sort(self.matrix.indices[self.matrix.indptr[x] : self.matrix.indptr[x + 1]])

    def weigh(self, weights: Array, xs: Integers | None = None) -> Floats:
        """The sum of the weights over the set of each object, or of each of `xs`."""
        return (self.matrix if xs is None else self.matrix[xs]) @ weights.astype(float)

    def differences(self, degrees: Floats, weights: Floats) -> float:
        """The sum of |degree of x - degree of y|, times both weights, over all pairs."""
        xs, ys = np.repeat(np.arange(len(self)), self._sizes()), self.matrix.indices
        return float(np.abs(degrees[xs] - degrees[ys]) @ (weights[xs] * weights[ys]))

    def union(self, chosen: Mask) -> Mask:
        """The union of the chosen objects' sets."""
        return self.matrix.T @ chosen

    def reach(self, chosen: Mask, *, backward: bool = False) -> Mask:
        """The objects that the chosen reach by following sets; or, backward, that reach them."""
        graph = sparse.vstack([self.matrix.T if backward else self.matrix, chosen[None]], "csr")
        graph.resize(len(self) + 1, len(self) + 1)  # one more object leads to all the chosen
        reached = np.zeros(len(self) + 1, bool)
        reached[csgraph.breadth_first_order(graph, len(self), return_predecessors=False)] = True
        return reached[:-1]

    def meet(self, other: Granulation) -> Granulation:
        """The intersection of each object's sets in the two granulations."""
        if blocks := other.as_partition():
            xs, ys = self.matrix.nonzero()
            kept = blocks.labels[xs] == blocks.labels[ys]
            return self.from_pairs(xs[kept], ys[kept], len(self))
        return self & other if isinstance(other, SparseMatrix) else super().meet(other)

    def join(self, other: Granulation) -> Granulation:
        """The union of each object's sets in the two granulations."""
        return self | other if isinstance(other, SparseMatrix) else super().join(other)

    def diagonal(self) -> Mask:
        """Which objects are in their own set."""
        return self.matrix.diagonal()

    def first_outside(self, other: SparseMatrix) -> tuple[int, int] | None:
        """The first pair that the other relation lacks."""
        xs, ys = (self.matrix > other.matrix).nonzero()
        return (int(xs[0]), int(ys[xs == xs[0]].min())) if len(xs) else None

    def transposed(self) -> SparseMatrix:
        """For each y, the x whose set holds y."""
        return SparseMatrix(self.matrix.T.tocsr())

    def then(self, other: SparseMatrix) -> SparseMatrix:
        """The composition: for each x, the union of the other's sets over the set of x."""
        return self._product(other, None)

    def common(self) -> SparseMatrix:
        """For each x, the intersection of the sets that hold x; empty if none does."""
        holders = self.transposed()
        sizes = holders._sizes()
        return holders._product(self, lambda x, _, shared: shared == sizes[x])

    def equal(self) -> SparseMatrix:
        """For each x, the y whose set equals that of x."""
        sizes = self._sizes()
        same = self._product(
            self.transposed(), lambda x, y, shared: (shared == sizes[x]) & (shared == sizes[y])
        )
        return same | self._all_pairs(sizes == 0, sizes == 0)

    def overlapping(self, operator: Operator) -> SparseMatrix:
        """For each x, the y whose set has `operator.needed` of its members in that of x."""
        if operator.kind == "E":
            return self.then(self.transposed())
        needed = operator.needed(self._sizes())
        empty = self._all_pairs(np.ones(len(self), bool), needed == 0)
        return self._product(self.transposed(), lambda _, y, shared: shared >= needed[y]) | empty

    def _sizes(self) -> Integers:
        return np.diff(self.matrix.indptr).astype(np.int64)

    def _all_pairs(self, xs: Mask, ys: Mask) -> SparseMatrix:
        _check_pairs(int(xs.sum()) * int(ys.sum()), "its empty neighborhoods match so many others")
        return SparseMatrix(sparse.csr_array(xs[:, None]) @ sparse.csr_array(ys[None]))

    def _product(self, other: SparseMatrix, rule: Rule | None) -> SparseMatrix:
        """The pairs in the composition with `other` that pass `rule`, a few lines at a time."""
        right = other.matrix.astype(np.int32) if rule else other.matrix

        def multiply(xs: Integers) -> Any:
            paths = self.matrix[xs].astype(right.dtype) @ right
            if rule:
                paths.data = rule(np.repeat(xs, np.diff(paths.indptr)), paths.indices, paths.data)
                paths.eliminate_zeros()
                paths = paths.copy()  # lets go of the space of the pairs that failed
            return paths

        work = np.cumsum(self.weigh(other._sizes()))
        if work[-1] > _PRODUCTS_AT_ONCE:
            sample = np.linspace(0, len(self) - 1, 32).astype(np.int64)
            _check_pairs(
                multiply(sample).nnz * len(self) // 32, "too many objects share neighbours"
            )
        cuts = np.flatnonzero(np.diff(work // _PRODUCTS_AT_ONCE)) + 1
        parts = parallel_map(multiply, np.split(np.arange(len(self)), cuts), "Relating objects")
        return SparseMatrix(sparse.vstack(parts, "csr"))


def _check_pairs(pairs: int, cause: str) -> None:
    check_memory(pairs * _BYTES_PER_PAIR, f"a space of about {pairs:,} pairs", cause)
