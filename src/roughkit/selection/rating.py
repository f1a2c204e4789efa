"""Rating sets of attributes by the training rows: by a ridge regression, or by a trial of trees."""

from functools import cached_property

import numpy as np

from roughkit.arrays import Array, Floats, Integers, Mask
from roughkit.classifiers.performance import outranked
from roughkit.compiler import kernel
from roughkit.selection.design import Design
from roughkit.selection.learner import Learner

_LEAST_RIDGE = 1e-4
_RATED_ROWS, _TRIED_ROWS, _GRADES = 20_000, 12_000, 1024


class Regression:
    """Rates sets of attributes by the share of the variance that a ridge regression explains.

    The share is lowered by Akaike's final prediction error, so a useless term lowers it.
    """

    def __init__(self, design: Design) -> None:
        self.design = design
        ridge = _LEAST_RIDGE + 1 / design.effective
        self._gram = design.gram + ridge * np.eye(len(design.gram))

    def around(self, base: Mask, masks: Mask) -> Floats:
        """The shares of some sets, each of which contains `base` or is contained in it."""
        own, terms = self.design.terms_of(base), self.design.terms_of(masks)
        gram, moments = self._gram, self.design.moments
        inverse, across = np.linalg.inv(gram[np.ix_(own, own)]), gram[np.ix_(own, ~own)]
        slopes = inverse @ moments[own]
        left = gram[np.ix_(~own, ~own)] - across.T @ (inverse @ across)
        explained = (
            (slopes * moments[own]).sum()
            + _forms(left, moments[~own] - across.T @ slopes, terms[:, ~own])
            - _forms(inverse, slopes, ~terms[:, own])
        )
        penalty = np.exp(np.minimum(2 * terms.sum(axis=1) / self.design.effective, 50))
        return 1 - np.maximum(1 - explained, 1e-9) * penalty

    def slopes(self, mask: Mask) -> Array:
        """The coefficient of each term in a set's regression on two classes."""
        own = self.design.terms_of(mask)
        slopes = np.zeros(len(own), np.float32)
        slopes[own] = np.linalg.solve(self._gram[np.ix_(own, own)], self.design.moments[own, 0])
        return slopes

    def gini(self, mask: Mask, merit: float) -> float:
        """2·AUC − 1 of a set's regression, with the same penalty for its terms as its `merit`."""
        slopes = self.slopes(mask)
        if merit <= 0 or (explained := slopes @ self.design.moments[:, 0]) <= 0:
            return min(merit, 0)
        matrix, truth, weights = self._sample
        return _gini(slopes @ matrix, truth, weights) * merit / float(np.sqrt(explained))

    @cached_property
    def _sample(self) -> tuple[Array, Integers, Floats]:
        """The terms, classes and weights of some training rows, evenly spaced in each class."""
        truth = self.design.study.truth[self.design.rows[: self.design.size]]
        rows = _thinned(truth, _RATED_ROWS)
        return self.design.matrix.take(rows, axis=1), truth[rows], self.design.weights[rows]


class TreeTrial:
    """Fits the full model to two thirds of the training rows, and tests it on the third `part`."""

    def __init__(self, regression: Regression, part: int) -> None:
        design, self._regression = regression.design, regression
        study, rows = design.study, design.rows[: design.size]
        is_tested = study.dealt(3, rows) == part
        train, test = np.flatnonzero(~is_tested), np.flatnonzero(is_tested)
        train = train[_thinned(study.truth[rows[train]], _TRIED_ROWS)]
        test = test[_thinned(study.truth[rows[test]], _RATED_ROWS)]
        self._learner = Learner(Design(study, rows[train], rows[test], design.attributes))
        self._terms = design.matrix.take(test, axis=1)
        self._outcomes = study.truth[rows[test]], design.weights[test]

    def gain(self, mask: Mask) -> float:
        """How much higher a set's 2·AUC − 1 is there than that of its regression."""
        with_trees = self._learner.predict(mask)[:, 0]
        without = self._regression.slopes(mask) @ self._terms
        return _gini(with_trees, *self._outcomes) - _gini(without, *self._outcomes)


def _thinned(truth: Integers, most: int) -> Integers:
    """The positions of at most so many rows, evenly spaced in each of two classes."""
    sides = np.flatnonzero(truth == 0), np.flatnonzero(truth)
    return np.concatenate([it[:: 1 + 2 * len(it) // most] for it in sides])


def _gini(scores: Array, truth: Integers, weights: Floats) -> float:
    """2·AUC − 1, with the scores rounded so that they need no sorting."""
    grades = ((scores - scores.min()) * ((_GRADES - 1) / (np.ptp(scores) or 1))).astype(np.intp)
    outside, inside = np.bincount(grades + _GRADES * truth, weights, 2 * _GRADES).reshape(2, -1)
    pairs = inside.sum() * outside.sum()
    return float(2 * (inside @ outranked(np.arange(_GRADES), outside)) / pairs - 1) if pairs else 0


def _forms(matrix: Floats, vectors: Floats, subsets: Mask) -> Floats:
    """For each subset J, the trace of vectors[J]ᵀ matrix[J, J]⁻¹ vectors[J]."""
    most, found = int(subsets.sum(axis=1).max(initial=0)), np.zeros(len(subsets))
    scratch = np.empty(most, np.int64), np.empty((most + vectors.shape[1], most))
    _eliminate(matrix, vectors, np.ascontiguousarray(subsets), *scratch, found)
    return found


@kernel
def _eliminate(
    matrix: Floats, vectors: Floats, subsets: Mask, places: Integers, lower: Floats, found: Floats
) -> None:
    """Add the results of `_forms` to `found`: a Cholesky factor, with the vectors as more rows."""
    for s in range(len(subsets)):
        count = 0
        for place in range(len(matrix)):
            if subsets[s, place]:
                places[count] = place
                count += 1
        for i in range(count + vectors.shape[1]):
            for j in range(min(i + 1, count)):
                rest = matrix[places[i], places[j]] if i < count else vectors[places[j], i - count]
                for k in range(j):
                    rest -= lower[i, k] * lower[j, k]
                lower[i, j] = np.sqrt(max(rest, 1e-12)) if i == j else rest / lower[j, j]
                if i >= count:
                    found[s] += lower[i, j] * lower[i, j]
