"""A small boosted model on binned attributes, whose residuals show what they leave unexplained."""

import copy
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from roughkit.arrays import Array, Floats, Integers
from roughkit.compiler import kernel
from roughkit.execution import checkpoint
from roughkit.selection.bins import Binned, totals_by_bin

_RIDGE, _LONGEST_STEP = 3.0, 3.0
_ROWS_PER_LEAF, _DEEPEST, _TREE_RATE = 50, 6, 0.7
_MOST_TREE_ROWS = 50_000
_SPLIT_DEVIANCE = 12.0
_ONLY = np.zeros(1, np.int64)


class Booster:
    """Newton boosting of a step function per attribute, and of trees for their interactions.

    The loss is the log-loss for classes, and the squared error of a numeric decision's scores.
    """

    def __init__(self, binned: Binned) -> None:
        self._binned, self.columns = binned, list[int]()
        means = np.clip(binned.targets.mean(axis=0), 1e-9, 1 - 1e-9)
        if binned.classes is not None:
            means = np.log(means / (1 - means) if len(means) == 1 else means)
        self._scores = np.tile(means, (len(binned), 1))
        self._slopes = np.ones((len(binned), 2 * len(means)))
        self._update()

    def fork(self) -> Self:
        """A copy that goes on learning by itself, from the same rows."""
        return copy.deepcopy(self, {id(self._binned): self._binned})

    @property
    def residuals(self) -> Floats:
        """The targets less their predictions, by row and class."""
        return self._slopes[:, : self._scores.shape[1]]

    def loss(self) -> float:
        """Minus the log-likelihood in nats per row, up to a constant for a numeric decision."""
        if self._binned.classes is None:
            return float(np.log(np.square(self.residuals).mean() + 1e-12) / 2)
        missed = np.abs(self.residuals).sum(axis=1) / min(2, self._scores.shape[1])
        return float(-np.log(np.maximum(1 - missed, 1e-12)).mean())

    def add(self, columns: Sequence[int]) -> None:
        """Take in some attributes."""
        self.columns += columns
        self.revisit([*columns, *columns])

    def revisit(self, columns: Sequence[int]) -> None:
        """Make one more step for each of some attributes."""
        for column in columns:
            self._step(self._binned.bins[column])

    def grow(self, trees: int) -> None:
        """Add up to so many trees, while they find something."""
        for _ in range(trees if len(self.columns) > 1 else 0):
            if (leaves := self._tree()) is None:
                break
            self._step(leaves, _TREE_RATE)

    def _step(self, cells: Array, rate: float = 1.0) -> None:
        checkpoint()
        count = self._scores.shape[1]
        totals = totals_by_bin(cells[None], 256, _ONLY, self._slopes)
        gradients, curvatures = totals[0, 0, :, 1 : 1 + count], totals[0, 0, :, 1 + count :]
        ridge = _RIDGE * (1 if self._binned.classes is None else 0.25)
        steps = np.clip(gradients / (curvatures + ridge), -_LONGEST_STEP, _LONGEST_STEP)
        self._scores += (steps * rate * (1 if count == 1 else 0.7)).take(cells, axis=0)
        self._update()

    def _update(self) -> None:
        count, predicted = self._scores.shape[1], self._scores
        if self._binned.classes is not None:
            predicted = predictions(self._scores)
            np.multiply(predicted, 1 - predicted, out=self._slopes[:, count:])
        np.subtract(self._binned.targets, predicted, out=self._slopes[:, :count])

    def _tree(self) -> Array | None:
        """Each row's leaf in a tree that is fitted to the residuals; None if it finds nothing."""
        binned, columns = self._binned, np.array(self.columns)
        residuals = np.ascontiguousarray(self.residuals[:_MOST_TREE_ROWS])
        depth = int(np.clip(np.log2(len(residuals) / _ROWS_PER_LEAF), 2, _DEEPEST))

        def totals(nodes: Array) -> Floats:
            return binned.totals(columns, residuals, nodes[: len(residuals)])

        leaves, found = grow_tree(binned.bins, columns, binned.is_ordered[columns], totals, depth)
        return leaves if found > _SPLIT_DEVIANCE * residuals.var(axis=0).max() else None


def predictions(scores: Array) -> Array:
    """The probabilities for log-odds: a column per class, or one column for the second of two."""
    odds, count = np.exp(np.clip(scores, -30, 30), dtype=np.float32), scores.shape[1]
    odds /= 1 + odds if count == 1 else odds @ np.ones((count, 1), np.float32)
    return odds


def grow_tree(
    bins: Array, columns: Integers, is_ordered: Array, totals: Callable[[Array], Floats], depth: int
) -> tuple[Array, float]:
    """Each row's leaf in a tree on some attributes, and the gain of its best split.

    Given each row's node, `totals` has the mass and the residuals by attribute, node and bin.
    """
    nodes, found = np.zeros(bins.shape[1], np.uint8), 0.0
    for level in range(depth):
        gains, places, goes_right = _best_splits(totals(nodes), is_ordered)
        found = max(found, gains.max())
        splits = np.full(2**level, columns[0]), np.zeros((2**level, goes_right.shape[1]), np.uint8)
        splits[0][: len(places)], splits[1][: len(places)] = columns[places], goes_right
        _descend(bins, *splits, nodes)
    return nodes, found


def _best_splits(totals: Floats, is_ordered: Array) -> tuple[Floats, Integers, Array]:
    """For each node: the fall in squared error, the attribute's place, and the bins that go right.

    A split cuts an ordered attribute, or takes one level of another from the rest.
    """
    gains, cells = np.zeros(totals.shape[1]), np.zeros(totals.shape[1], np.int64)
    _scan_splits(
        np.ascontiguousarray(totals), is_ordered, np.empty((2, totals.shape[3])), gains, cells
    )
    places, bins = np.divmod(cells, totals.shape[2])
    every = np.arange(totals.shape[2])
    goes_right = np.where(is_ordered[places, None], every > bins[:, None], every != bins[:, None])
    return gains, places, goes_right


@kernel
def _scan_splits(
    totals: Floats, is_ordered: Array, scratch: Floats, gains: Floats, cells: Integers
) -> None:
    """Raise each node's gain to that of its best split, whose attribute and bin go to `cells`."""
    whole, left, width = scratch[0], scratch[1], totals.shape[2]
    for node in range(len(gains)):
        for k in range(len(whole)):
            whole[k] = 0.0
            for b in range(width):
                whole[k] += totals[0, node, b, k]
        size = max(whole[0], 1.0)
        for c in range(len(totals)):
            for b in range(width):
                if b and not totals[c, node, b, 0]:
                    continue
                is_added, squares = is_ordered[c] and b > 0, 0.0
                for k in range(len(whole)):
                    left[k] = totals[c, node, b, k] + (left[k] if is_added else 0.0)
                for k in range(1, len(whole)):
                    squares += (left[k] - whole[k] * (left[0] / size)) ** 2
                gain = squares / (left[0] * (1 - left[0] / size) + 1)
                if gain > gains[node]:
                    gains[node], cells[node] = gain, c * width + b


@kernel
def _descend(bins: Array, columns: Integers, goes_right: Array, nodes: Array) -> None:
    """Move each row from its node v to 2v, or to 2v + 1 if its bin in columns[v] goes right."""
    for i in range(np.uint64(len(nodes))):
        node = nodes[i]
        nodes[i] = 2 * node + goes_right[node, bins[np.uint64(columns[node]), i]]
