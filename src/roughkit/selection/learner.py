"""The model that judges a set of attributes: a ridge regression, and then boosted trees."""

import numpy as np

from roughkit.arrays import Array, Floats, Integers, Mask
from roughkit.execution import checkpoint
from roughkit.selection.bins import totals_by_bin
from roughkit.selection.boosting import grow_tree, predictions
from roughkit.selection.design import Design

_RIDGES = np.geomspace(1e-5, 10, 25)
_MOST_STEPS, _TAIL = 25, 0.01
_MOST_TREES, _PATIENCE, _RATE = 60, 4, 0.35
_LEAF_RIDGE, _LONGEST_STEP = 2.0, 3.0
_ROWS_PER_LEAF, _DEEPEST = 30, 6
_DIRECTIONS = 4
"""With more classes than this, a tree is grown on so many random mixtures of their gradients."""


class Learner:
    """Fits to a design's training rows, and predicts its test rows."""

    def __init__(self, design: Design) -> None:
        self._design, self._classes = design, design.study.classes
        truth = design.study.truth[design.rows[: design.size], None]
        if self._classes:
            truth = truth == np.arange(self._classes == 2, self._classes)
        self._targets, self._weights = truth.astype(np.float32), design.weights.astype(np.float32)
        self._means = design.weights @ truth
        if self._classes:
            self._means = np.clip(self._means, 1e-6, 1 - 1e-6)

    def predict(self, mask: Mask) -> Floats:
        """For each test row, the number; or each class's log-odds, less those of its share."""
        design, start = self._design, self._means
        if self._classes:
            start = np.log(start / (1 - start) if self._classes == 2 else start)
        scores = np.tile(start.astype(np.float32), (len(design.rows), 1))
        if len(terms := np.flatnonzero(design.terms_of(mask))):
            self._regress(terms, scores)
            scores = self._boost(np.flatnonzero(mask), scores)
        usual = start.astype(np.float32) if self._classes else 0
        return (scores[design.size :] - usual).astype(float)

    def _loss(self, scores: Array, rows: slice) -> tuple[float, Array]:
        """The weighted loss of the scores of some training rows, and their predictions."""
        targets, weights = self._targets[rows], self._weights[rows]
        if not self._classes:
            return float(weights @ np.square(scores - targets)[:, 0]) / 2, scores
        predicted = predictions(scores)
        hits = np.einsum("ik,ik->i", predicted, targets)
        if self._classes == 2:
            hits += (1 - predicted[:, 0]) * (1 - targets[:, 0])
        return -float(weights @ np.log(hits + 1e-7)), predicted

    def _regress(self, terms: Integers, scores: Array) -> None:
        """Add a linear or logistic model. Generalized cross-validation chooses its ridge."""
        design, train = self._design, slice(self._design.size)
        sizes, axes = np.linalg.eigh(design.gram[np.ix_(terms, terms)])
        sizes, along = np.maximum(sizes, 0), np.square(axes.T @ design.moments[terms]).sum(axis=1)
        totals = sizes + _RIDGES[:, None]
        left = np.maximum(1 - ((totals + _RIDGES[:, None]) / totals**2) @ along, 1e-6)
        free = np.maximum(1 - (sizes / totals).sum(axis=1) / design.effective, 1e-6)
        ridge = max(_RIDGES[(left / free**2).argmin()], 0.25 / design.effective)
        matrix, whiten = design.matrix[terms], axes / np.sqrt(sizes + ridge)
        known, weights = matrix[:, train], self._weights[:, None]
        if not self._classes:
            slopes = whiten @ (whiten.T @ (known @ ((self._targets - scores[train]) * weights)))
            scores += matrix.T @ slopes.astype(np.float32)
            # A sum overshoots where several terms are extreme, so the tails are left to the trees.
            np.clip(scores, *np.quantile(self._targets, [_TAIL, 1 - _TAIL]), out=scores)
            return
        from scipy.optimize import minimize

        curvature = float((self._means * (1 - self._means)).mean())

        def unpack(flat: Floats) -> tuple[Array, Array]:
            own = flat.reshape(len(terms) + 1, -1) / np.sqrt(curvature)
            return (whiten @ own[1:]).astype(np.float32), own[0].astype(np.float32)

        def objective(flat: Floats) -> tuple[float, Floats]:
            slopes, shifts = unpack(flat)
            loss, predicted = self._loss(known.T @ slopes + (scores[0] + shifts), train)
            errors, pull = (predicted - self._targets) * weights, ridge * curvature * slopes
            gradient = np.vstack((errors.sum(axis=0), whiten.T @ (known @ errors + pull)))
            return loss + float((pull * slopes).sum()) / 2, gradient.ravel() / np.sqrt(curvature)

        zeros = np.zeros((len(terms) + 1) * scores.shape[1])
        options = {"maxfun": _MOST_STEPS, "ftol": 2e-5}
        slopes, shifts = unpack(
            minimize(objective, zeros, jac=True, method="L-BFGS-B", options=options).x
        )
        scores += matrix.T @ slopes + shifts

    def _boost(self, columns: Integers, scores: Array) -> Array:
        """The scores after the best number of trees, which may be none."""
        design, count = self._design, scores.shape[1]
        fitted, watched = slice(design.fitted), slice(design.fitted, design.size)
        masses = design.weights[fitted, None] * design.effective
        depth = int(np.clip(np.log2(design.effective / _ROWS_PER_LEAF), 2, _DEEPEST))
        is_ordered = design.study.is_ordered[design.attributes][columns]
        width, rng = int(design.bins[columns].max()) + 1, np.random.default_rng(0)
        least, best, idle = self._loss(scores[watched], watched)[0], scores, 0
        for _ in range(_MOST_TREES if 0 < design.fitted < design.size else 0):
            checkpoint()
            predicted = predictions(scores[fitted]) if self._classes else scores[fitted]
            gradients = (self._targets[fitted] - predicted) * masses
            curvatures = masses * (predicted * (1 - predicted) if self._classes else 1)
            mixed = gradients
            if count > _DIRECTIONS:
                mixed = gradients @ rng.normal(size=(count, _DIRECTIONS))
            values = np.column_stack((curvatures.mean(axis=1), mixed))

            def totals(nodes: Array, values: Floats = values) -> Floats:
                return totals_by_bin(design.bins, width, columns, values, nodes[fitted])[..., 1:]

            leaves = grow_tree(design.bins, columns, is_ordered, totals, depth)[0]
            both = np.hstack((gradients, curvatures))
            sums = totals_by_bin(leaves[None], 2**depth, columns[:1] * 0, both)[0, 0, :, 1:]
            steps = sums[:, :count] / (sums[:, count:] + _LEAF_RIDGE)
            steps = np.clip(steps, -_LONGEST_STEP, _LONGEST_STEP) if self._classes else steps
            scores = scores + (_RATE * steps).astype(np.float32).take(leaves, axis=0)
            if (loss := self._loss(scores[watched], watched)[0]) < least * (1 - 2e-4):
                least, best, idle = loss, scores, 0
            elif (idle := idle + 1) == _PATIENCE:
                break
        return best
