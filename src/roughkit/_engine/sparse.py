"""A relation held as a sparse matrix, in memory proportional to its pairs."""

import itertools
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from roughkit._engine import bits
from roughkit._engine.granulation import Granulation
from roughkit.arrays import Array, Codes, Floats, Integers, Mask, Words
from roughkit.compiler import kernel
from roughkit.execution import parallel_map
from roughkit.machine import check_memory
from roughkit.relations.operators import Operator

_PRODUCTS_AT_ONCE = 1 << 21
_BYTES_PER_PAIR = 12

_OBJECT, _PATHS, _FILLED = range(3)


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
        return holders._product(self, holders._sizes())

    def equal(self) -> SparseMatrix:
        """For each x, the y whose set equals that of x. The sets are grouped by a hash."""
        matrix = self.matrix
        for attempt in itertools.count():
            keys = np.random.default_rng(attempt).integers(2**64, size=len(self), dtype=np.uint64)
            sums = np.concatenate((keys[:1] * 0, keys.take(matrix.indices).cumsum()))
            _, firsts, labels = np.unique(np.diff(sums[matrix.indptr]), True, True)
            copies = np.flatnonzero(firsts[labels] != np.arange(len(self)))
            if not (matrix[copies] != matrix[firsts[labels[copies]]]).nnz:
                break
        _check_pairs(int(np.bincount(labels)[labels].sum()), "so many neighborhoods are equal")
        blocks = self.from_pairs(np.arange(len(self)), labels, len(self))
        return SparseMatrix(blocks.matrix @ blocks.transposed().matrix)

    def overlapping(self, operator: Operator) -> SparseMatrix:
        """For each x, the y whose set has `operator.needed` of its members in that of x."""
        if operator.kind == "E":
            return self.then(self.transposed())
        needed = operator.needed(self._sizes())
        empty = self._all_pairs(np.ones(len(self), bool), needed == 0)
        return self._product(self.transposed(), needed).transposed() | empty

    def _sizes(self) -> Integers:
        return np.diff(self.matrix.indptr).astype(np.int64)

    def _all_pairs(self, xs: Mask, ys: Mask) -> SparseMatrix:
        _check_pairs(int(xs.sum()) * int(ys.sum()), "its empty neighborhoods match so many others")
        return SparseMatrix(sparse.csr_array(xs[:, None]) @ sparse.csr_array(ys[None]))

    def _product(self, other: SparseMatrix, needed: Integers | None) -> SparseMatrix:
        """The composition with `other`, or its pairs (x, y) that have needed[x] paths or more."""
        paths = self.weigh(other._sizes()).astype(np.int64)
        right = other.matrix.indptr.astype(np.int64), other.matrix.indices.astype(np.int32)

        def multiply(xs: Integers) -> Any:
            left = self.matrix[xs]
            if needed is None:
                return left @ other.matrix
            reached = np.minimum(paths[xs], len(self))
            slots = np.full((2 << int(reached.max(initial=1)).bit_length(), 3), -1, np.int32)
            starts, found = np.zeros(len(xs) + 1, np.int64), np.empty(reached.sum(), np.int32)
            own = left.indptr.astype(np.int64), left.indices.astype(np.int32)
            _count_paths(*own, *right, needed[xs], reached, slots, starts, found)
            entries = np.ones(starts[-1], bool), found[: starts[-1]].copy(), starts
            return sparse.csr_array(entries, shape=left.shape)

        work = np.cumsum(paths)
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


@kernel
def _count_paths(
    left_starts: Integers,
    left: Codes,
    right_starts: Integers,
    right: Codes,
    needed: Integers,
    reached: Integers,
    slots: Codes,
    starts: Integers,
    found: Codes,
) -> None:
    """List in found[starts[i] : starts[i + 1]] the ends of needed[i] or more paths from line i.

    A path takes one step in each of two CSR matrices. At most reached[i] objects are ends. They are
    counted in a hash table that is small enough for the cache: `slots`, which starts as -1 and has
    a power of two of lines, more than twice any `reached`.
    """
    for i in range(len(needed)):
        wrap, filled, end = 15 if len(slots) > 16 else len(slots) - 1, 0, starts[i]
        while wrap < 2 * reached[i]:
            wrap = 2 * wrap + 1
        for step in left[left_starts[i] : left_starts[i + 1]]:
            for y in right[right_starts[step] : right_starts[step + 1]]:
                slot = np.uint64(y * 0x9E3779B1 >> 12 & wrap)
                while slots[slot, _OBJECT] >= 0 and slots[slot, _OBJECT] != y:
                    slot = np.uint64(np.int64(slot) + 1 & wrap)
                slots[filled, _FILLED] = slot
                filled += slots[slot, _OBJECT] < 0
                slots[slot, _OBJECT] = y
                slots[slot, _PATHS] += 1
        for k in range(filled):
            own = slots[slots[k, _FILLED]]
            if own[_PATHS] + 1 >= needed[i]:
                found[end] = own[_OBJECT]
                end += 1
            own[_OBJECT] = own[_PATHS] = -1
        starts[i + 1] = end
