"""The design matrix of a regression on binned attributes: smooth terms, levels and interactions."""

from collections.abc import Collection
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from roughkit.arrays import Array, Floats, Integers, Mask
from roughkit.selection.boosting import Booster
from roughkit.selection.contrasts import Response
from roughkit.selection.evidence import RISK, Evidence
from roughkit.selection.pairs import weigh_pairs
from roughkit.selection.study import Study

MOST_ATTRIBUTES = 100
_MOST_TERMS, _MOST_PRODUCTS, _ROWS_PER_PRODUCT = 360, 60, 10
_MOST_PAIRED, _MOST_MODELLED, _MOST_ADDED = 12, 30, 11
_LEADING, _MOST_STEPS = 3, 7
_FEW_ROWS, _WATCHED = 5, 5


class _Term(NamedTuple):
    """A function of one attribute's bins, or the product of two. `strength` is about z²."""

    owners: tuple[int, int]
    scores: tuple[Floats, ...]
    strength: float


class Design:
    """The terms of up to 100 attributes, chosen and scaled on the training rows alone.

    A number gives a trend, and those curves and steps over its bins that matter. A category
    gives indicators of its levels. A pair that interacts gives products of both.

    Attributes:
        attributes: The positions in the study of the attributes that have terms. Sets of attributes
            are masks over these.
        rows: The training rows, and then the test rows.
        size: The number of training rows.
        fitted: How many of them trees learn from. The last fifth tells the trees when to stop.
        weights: The training rows' weights, which sum to 1 and are about equal for each class.
        effective: The number of independent rows of equal weight that would tell as much.
        bins: The bin of each of the attributes in each of `rows`.
        matrix: The value of each term in each of `rows`.
        owners: The two attributes of each term, which may be the same.
        gram: The covariances of the terms.
        moments: Their covariances with the decision, scaled so that its total variance is about 1.
    """

    def __init__(
        self,
        study: Study,
        train: Integers,
        test: Integers,
        needed: Collection[int],
        prices: Floats | None = None,
    ) -> None:
        """`needed` attributes get terms in any case. Cheap ones by `prices` are favoured."""
        is_watched = study.dealt(_WATCHED, train) == 1
        train, self.fitted = train[np.argsort(is_watched, kind="stable")], int((~is_watched).sum())
        self.study, self.rows, self.size = study, np.concatenate((train, test)), len(train)
        weights, truth = study.weights[train], study.truth[train]
        if study.classes:  # as in the scores, all classes count alike
            sizes = np.bincount(truth)[truth]
            weights = weights / np.bincount(truth, weights)[truth] * sizes / (sizes + _FEW_ROWS)
        self.weights = weights / weights.sum()
        self._weighted = (targets := self._targets(train)) * self.weights[:, None]
        sums = self._weighted
        if study.groups is not None:
            units = np.unique(study.groups[train], return_inverse=True)[1]
            sums = np.stack([np.bincount(units, it) for it in sums.T], axis=1)
        spread = max(np.square(sums).sum(), np.square(self._weighted).sum(), 1e-300)
        self.effective = float(np.clip((targets * self._weighted).sum() / spread, 2, len(train)))

        is_wide = len(study.names) > MOST_ATTRIBUTES
        evidence = Evidence(study.part(train), study.model, together=is_wide)
        places = {name: a for a, name in enumerate(study.names)}
        known = np.array([places[name] for name in evidence.binned.names], np.int64)
        shortlist = _shortlist(evidence, None if prices is None else prices[known])
        self.attributes: list[int] = sorted({*needed, *known[shortlist].tolist()})
        self.bins = np.ascontiguousarray(study.bins[self.attributes][:, self.rows])
        pairs = np.searchsorted(self.attributes, known[_interactions(evidence, shortlist)])
        self._assemble(self._terms(pairs.tolist()))

    def mask(self, attributes: Collection[int]) -> Mask:
        """The mask of some attributes, which are given by their positions in the study."""
        return np.isin(self.attributes, list(attributes))

    def terms_of(self, masks: Mask) -> Mask:
        """Which terms need no other attributes than those of a mask, or of each of several."""
        return masks[..., self.owners[:, 0]] & masks[..., self.owners[:, 1]]

    def _targets(self, train: Integers) -> Floats:
        """The decision, or an indicator per class: centred, and with a total variance of 1."""
        truth, classes = self.study.truth[train, None], self.study.classes
        targets = (truth == np.arange(classes == 2, classes)) * 1.0 if classes else truth
        targets = targets - self.weights @ targets
        return targets / (np.sqrt((self.weights @ targets**2).sum()) or 1)

    def _terms(self, pairs: list[list[int]]) -> list[_Term]:
        """The leading terms of each attribute, and the strongest of those others that matter."""
        terms, bases = [], []
        spread = np.sqrt(2 / max(1, self.study.classes - 1))  # of a strength, whose mean is 1
        for a, bins in enumerate(self.bins):
            shares, sums = self._totals(bins, int(bins.max()) + 1)
            sums *= np.sqrt(self.effective)
            if self.study.is_ordered[self.attributes[a]] and np.count_nonzero(shares[1:]) > 1:
                basis, count = _curves(shares, sums, 1 + 5 * spread), 1
            else:
                basis, count = _levels(shares)
            strengths = np.square(basis @ sums).sum(axis=1)
            strengths[:count] = np.inf
            terms += [_Term((a, a), (it,), z) for it, z in zip(basis, strengths, strict=True)]
            bases.append(basis[np.argsort(-strengths, kind="stable")])
        products = [it for a, b in pairs for it in self._products(a, b, bases[a], bases[b])]
        products = _strongest(products, 1 + 6 * spread, _MOST_PRODUCTS)
        return _strongest(terms, 1 + 2 * spread, _MOST_TERMS) + products

    def _totals(self, cells: Array, width: int) -> tuple[Floats, Floats]:
        """For each of the training rows' cells, its weight and its weighted sums of the targets."""
        cells = cells[: self.size].astype(np.intp)
        sums = [np.bincount(cells, it, width) for it in (self.weights, *self._weighted.T)]
        return sums[0], np.stack(sums[1:], axis=1)

    def _products(self, a: int, b: int, first: Floats, second: Floats) -> list[_Term]:
        """The products of two attributes' first terms, each rated by what it adds to their sum."""
        height, width = first.shape[1], second.shape[1]
        shares, sums = self._totals(self.bins[a] * np.int16(width) + self.bins[b], height * width)
        cells = np.flatnonzero(shares)
        roots, (left, right) = np.sqrt(shares[cells, None]), np.divmod(cells, width)
        additive = np.ones(len(cells)), first[:_MOST_ADDED, left], second[:_MOST_ADDED, right]
        axes = np.linalg.qr(np.vstack(additive).T * roots)[0]
        factors = list(product(first[:_LEADING], second[:_LEADING]))
        values = np.reshape([u[left] * v[right] for u, v in factors], (-1, len(cells))).T * roots
        values -= axes @ (axes.T @ values)
        squares = np.square(values)
        sizes = squares.sum(axis=0) + 1e-9
        strengths = self.effective * np.square(values.T @ (sums[cells] / roots)).sum(axis=1) / sizes
        rows = self.effective * sizes**2 / (np.square(squares / roots).sum(axis=0) + 1e-30)
        strengths[rows < _ROWS_PER_PRODUCT] = 0  # it would go wild on a new row like those few
        return [_Term((a, b), it, z) for it, z in zip(factors, strengths, strict=True)]

    def _assemble(self, terms: list[_Term]) -> None:
        self.owners = np.array([it.owners for it in terms], np.int64).reshape(-1, 2)
        self.matrix: Array = np.ones((len(terms), len(self.rows)), np.float32)
        weights = self.weights.astype(np.float32)
        for line, term in zip(self.matrix, terms, strict=True):
            for a, scores in zip(term.owners, term.scores, strict=False):
                line *= scores.astype(np.float32).take(self.bins[a])
            line -= line[: self.size] @ weights
            squares = np.square(line)
            # A term that rests on a few rows gets a smaller scale, so a ridge shrinks it more.
            rarity = 1 + _FEW_ROWS * squares.max() / (squares.sum() + 1e-6)
            line /= np.sqrt((squares[: self.size] @ weights + 1e-6) * rarity)
        known = self.matrix[:, : self.size]
        scaled = known * np.sqrt(weights)
        self.gram = (scaled @ scaled.T).astype(float)
        self.moments = (known @ self._weighted.astype(np.float32)).astype(float)


def _strongest(terms: list[_Term], least: float, most: int) -> list[_Term]:
    terms = sorted((it for it in terms if it.strength > least), key=lambda it: -it.strength)
    return [it for at, it in enumerate(terms) if at < most or it.strength == np.inf]


def _shortlist(evidence: Evidence, prices: Floats | None) -> Integers:
    """The attributes with the most evidence, or with the most for their price, in turn."""
    order = evidence.order()
    if prices is not None:
        floor = (prices.max(initial=0) or 1) * 1e-6
        thrifty = np.argsort(evidence.logs / (prices + floor), kind="stable")
        order = np.array(list(dict.fromkeys(np.stack((order, thrifty), axis=1).ravel())), np.int64)
    return order[:MOST_ATTRIBUTES]


def _interactions(evidence: Evidence, shortlist: Integers) -> Integers:
    """The pairs of the first attributes, and any that explain residuals of an additive model."""
    binned, found = evidence.binned, set(combinations(sorted(shortlist[:_MOST_PAIRED]), 2))
    if len(shortlist) > _MOST_PAIRED:
        booster, needed = Booster(binned), np.log(RISK / len(shortlist))
        booster.add(evidence.supported()[:_MOST_MODELLED].tolist())
        response = Response(booster.residuals, binned.starts)
        pairs = weigh_pairs(binned, shortlist, np.ones(len(binned.names), bool), response, needed)
        found |= {(min(it[:2]), max(it[:2])) for it in pairs if it.log_p <= needed}
    return np.array(sorted(found), np.int64).reshape(-1, 2)


def _levels(shares: Floats) -> tuple[Floats, int]:
    """Standardized indicators of the bins, the commonest first; and how many of them lead."""
    used = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
    used = used[: len(used) - (len(used) <= _LEADING)]  # the last is then implied
    own = shares[used, None]
    indicators = (np.arange(len(shares)) == used[:, None]) - own
    return indicators / np.sqrt(own * (1 - own) + 1e-12), min(len(used), _LEADING)


def _curves(shares: Floats, sums: Floats, least: float) -> Floats:
    """Orthonormal functions of a number's bins: a trend, two curves, being missing, and steps.

    Steps are added, the best first, while their strength by `sums` exceeds `least`.
    """
    every, used = np.arange(len(shares)), np.flatnonzero(shares[1:]) + 1
    places, is_known = np.interp(every, used[[0, -1]], [-1, 1]), every > 0
    smooth = [np.ones(len(every)), ~is_known, *(places**k * is_known for k in (1, 2, 3))]
    left, basis = np.vstack((*smooth, every > used[:-1, None])), {}
    for turn in range(len(smooth) + _MOST_STEPS):
        sizes = np.square(left) @ shares
        scaled = left * ((sizes > 1e-9) / np.sqrt(np.maximum(sizes, 1e-9)))[:, None]
        strengths = np.square(scaled @ sums).sum(axis=1)
        best = turn if turn < len(smooth) else int(strengths.argmax())
        if turn >= len(smooth) and strengths[best] <= least:
            break
        if sizes[best] > 1e-9:
            basis[turn] = scaled[best]
            left = left - np.outer(left @ (scaled[best] * shares), scaled[best])
    missing = [basis.pop(1)] if 1 in basis else []
    functions = np.array([*list(basis.values())[1:], *missing])
    return functions if missing else functions * is_known  # a new missing value counts as average
