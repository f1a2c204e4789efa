"""Testing whether attributes are associated with the decision, or with a model's residuals.

A contrast gives a score to each bin of an attribute: a trend, a curve, one side of a cut, or one
level. Its statistic is the sum over the rows of score times residual. Under the null hypothesis the
attribute could be shuffled among the rows, and the moments of that distribution are known, so no
shuffle is made. With groups, the variance comes from the groups' own sums.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from roughkit.arrays import Array, Floats, Integers, Mask
from roughkit.compiler import kernel
from roughkit.execution import map_slices
from roughkit.selection.bins import Binned, rank_scores

_TREND, _CURVE, _MISSING, _FIRST_CUT = range(4)
_SHARES = np.array([0.5, 0.1, 0.25, 0.15])
"""How an attribute's risk is divided: trend, curve, the best cut or level, and all bins at once."""
_FEW_ROWS, _MOST_PER_ROW, _MOST_OF_FEW = 3.5, 9.0, 4.0
"""A deviance is at most 9 for each row beyond 3.5 that it takes to explain it, or else 4."""
_SPARSITY = 0.15
_CELLS_AT_ONCE = 1 << 19
TINY = 1e-12


def log_normal_tail(z: Array) -> Floats:
    """The log of P(Z > z) for a standard normal Z, to 0.3% (Börjesson and Sundberg, 1979)."""
    x = np.abs(z)
    tail = -x * x / 2 - np.log(np.sqrt(2 * np.pi) * (0.661 * x + 0.339 * np.sqrt(x * x + 5.51)))
    return np.where(z >= 0, tail, np.log1p(-np.exp(tail)))


def log_chi_squared_tail(x: Array, freedom: Array | float) -> Floats:
    """The log of P(X > x) for a chi-squared X, by the saddlepoint approximation, for any x."""
    freedom = np.maximum(freedom, 1.0)
    ratio = np.maximum(x / freedom, 1.01)
    root = np.sqrt(freedom * (ratio - 1 - np.log(ratio)))
    z = root + np.log((ratio - 1) * np.sqrt(freedom / 2) / root) / root
    tail = np.where(freedom == 1, np.log(2) + log_normal_tail(np.sqrt(x)), log_normal_tail(z))
    return np.where(x > freedom, tail, 0.0)


class Response:
    """Residuals, a column per class, standardized for testing.

    With groups, the rows are weighted so that the sums of all groups vary about equally.
    """

    def __init__(self, residuals: Floats, starts: Integers | None) -> None:
        self.starts, self.row_weights = starts, None
        centred = residuals - residuals.mean(axis=0)
        self.spreads = centred.std(axis=0)
        self.values = np.ascontiguousarray(centred / np.maximum(self.spreads, 1e-6))
        if starts is not None:
            self._weigh_groups(starts)

    def _weigh_groups(self, starts: Integers) -> None:
        sizes, sums = np.diff(starts), np.add.reduceat(self.values, starts[:-1])
        pairs = np.maximum(sizes * (sizes - 1), 1)[:, None]
        products = (sums**2 - np.add.reduceat(self.values**2, starts[:-1])) / pairs
        self.correlation = np.clip(products.sum(axis=0) / max(1, (sizes > 1).sum()), 0, 1)
        weights = ((sizes * (1 + (sizes - 1) * self.correlation.mean())) ** -0.5).repeat(sizes)
        self.row_weights = weights
        self.values = (self.values - weights @ self.values / weights.sum()) * weights[:, None]

    @cached_property
    def shape(self) -> tuple[Floats, Floats, Floats, Floats]:
        """For each class: the skewness, the excess kurtosis, and the two extremes in size."""
        values = self.values
        squares = values * values
        moments = (np.einsum("ik,ik->k", squares, it) / len(values) for it in (values, squares))
        return next(moments), next(moments) - 3, values.max(axis=0), -values.min(axis=0)

    @cached_property
    def redundancy(self) -> float:
        """The largest eigenvalue of the classes' correlations, which divides sums over them."""
        correlations = self.values.T @ self.values / len(self.values)
        return max(1.0, float(np.linalg.eigvalsh(correlations)[-1]))

    def variance_in_groups(self, products: Floats, sums: Floats, squares: Floats) -> Floats:
        """The variance of a statistic: the larger of the robust estimate and that of the model.

        The arguments sum over the groups: the squares of their statistics, the squares of their
        sums of scores, and their squared scores. The first lets no few groups decide. The others
        hold where a rare class is absent from some groups by chance.
        """
        return np.maximum(products, self.correlation * sums + (1 - self.correlation) * squares)


def weigh_attributes(
    binned: Binned, columns: Integers, response: Response
) -> tuple[Floats, Floats]:
    """For some attributes, the log of the p-value; and that for their missing values alone."""
    logs = np.zeros((2, len(columns)))
    for batch, width in _batches(binned, columns, response.values.shape[1]):
        own = columns[batch]
        counts, is_ordered = binned.counts[own, :width], binned.is_ordered[own]
        if response.starts is None:
            scores = _contrasts(counts, is_ordered)
            sums = binned.totals(own, response.values)[:, 0, :width, 1:]
            deviances, means = _deviances(scores, counts, scores @ sums, response)
        else:
            deviances, means = _deviances_in_groups(binned, own, width, response), None
        logs[:, batch] = _combined(deviances, means, counts, is_ordered, response)
    return logs[0], logs[1]


def _batches(binned: Binned, columns: Integers, classes: int) -> Iterator[tuple[Integers, int]]:
    """Positions among the columns, in batches of about equal numbers of bins, with that number."""
    is_used = binned.counts[columns] > 0
    widths = is_used.shape[1] - is_used[:, ::-1].argmax(axis=1)
    kinds = (
        np.searchsorted([4, 16, 33], widths) if len(columns) > 16 else np.zeros(len(columns), int)
    )
    for kind in np.flatnonzero(np.bincount(kinds)):
        width = max(2, int(widths[own := np.flatnonzero(kinds == kind)].max()))
        step = max(1, _CELLS_AT_ONCE // (2 * width * max(width, classes)))
        yield from ((own[at : at + step], width) for at in range(0, len(own), step))


def _contrasts(counts: Floats, is_ordered: Mask) -> Floats:
    """Centred scores by attribute, contrast and bin. A contrast that does not apply is all 0.

    The trend, the curve and the missing values come first, then each cut, and last each bin.
    """
    width, known = counts.shape[1], counts.copy()
    known[:, 0] = 0
    shares = known / np.maximum(known.sum(axis=1, keepdims=True), TINY)

    def centred(scores: Array) -> Floats:
        return (scores - scores @ shares[:, :, None]) * (np.arange(width) > 0)

    trend = centred(rank_scores(known)[:, None])
    curve = centred(trend**2)
    slope = ((curve * trend) @ shares[:, :, None]) / np.maximum(trend**2 @ shares[:, :, None], TINY)
    cuts = centred((np.arange(width) <= np.arange(1, width - 1)[:, None]) * 1.0)
    cuts *= (known[:, 1:-1] > 0)[:, :, None]
    levels = np.eye(width) - (counts / counts.sum(axis=1, keepdims=True))[:, :, None]
    ordered = np.concatenate((trend, curve - slope * trend, levels[:, :1], cuts), axis=1)
    ordered[~is_ordered] = 0
    ordered[:, _MISSING] = levels[:, 0]
    return np.concatenate((ordered, levels), axis=1) * (counts > 0)[:, None]


def _deviances(
    scores: Floats, counts: Floats, sums: Floats, response: Response
) -> tuple[Floats, Floats]:
    """Each contrast's deviance for each class: about z², but less where the null's tail is heavy.

    That tail is taken as Poisson, with jumps whose size fits the skewness and the kurtosis. The
    second result bounds each deviance's mean under the null, which is below 1 for a sparse cell.
    """
    size, squares = counts[0].sum(), scores * scores
    second, third, fourth = (
        it @ counts[:, :, None] for it in (squares, squares * scores, squares**2)
    )
    second = np.where(second > 1e-9, second, np.inf)
    z = sums / np.sqrt(second * size / max(1, size - 1))
    skewness, kurtosis, highest, lowest = response.shape
    skew = third / second**1.5 * skewness * np.sign(z)
    excess = np.maximum(fourth / second**2 - 3 / size, 0) * np.maximum(kurtosis, 0)
    jump = np.sqrt(np.where(skew > 0, np.maximum(skew**2, excess), np.maximum(excess - skew**2, 0)))
    u = np.maximum(jump * np.abs(z), 1e-4)
    deviances = z * z * 2 * ((1 + u) * np.log1p(u) - u) / (u * u)
    top, bottom = scores.max(axis=2, keepdims=True), -scores.min(axis=2, keepdims=True)
    pull = np.where(
        z > 0,
        np.maximum(top * highest, bottom * lowest),
        np.maximum(top * lowest, bottom * highest),
    )
    rows = np.abs(sums) / np.maximum(pull, TINY)
    most = np.maximum(_MOST_PER_ROW * (rows - _FEW_ROWS), _MOST_OF_FEW)
    return np.minimum(deviances, most), np.isfinite(second) / (
        1 + _SPARSITY * np.maximum(skew**2, excess)
    )


def _deviances_in_groups(
    binned: Binned, columns: Integers, width: int, response: Response
) -> Floats:
    weights, values, starts = response.row_weights, response.values, response.starts
    assert weights is not None
    totals = binned.totals(columns, np.column_stack((weights, weights**2, values)))[:, 0, :width]
    scores = _contrasts(totals[:, :, 1], binned.is_ordered[columns])
    by_bin = np.ascontiguousarray(scores.transpose(0, 2, 1))
    both = np.column_stack((weights, values))
    squares = np.zeros((len(columns), both.shape[1], scores.shape[1]))

    def run(part: slice) -> None:
        scratch = np.zeros(squares.shape[1:])
        _square_group_sums(
            binned.bins, columns[part], starts, by_bin[part], both, scratch, squares[part]
        )

    map_slices(run, len(columns), both.size * scores.shape[1] / 4)
    squares = squares.transpose(0, 2, 1)
    variances = response.variance_in_groups(
        squares[:, :, 1:], squares[:, :, :1], scores**2 @ totals[:, :, 2:3]
    )
    return (scores @ totals[:, :, 3:]) ** 2 / np.where(variances > 1e-9, variances, np.inf)


@kernel
def _square_group_sums(
    bins: Array,
    columns: Integers,
    starts: Integers,
    scores: Floats,
    values: Floats,
    sums: Floats,
    squares: Floats,
) -> None:
    """Add to squares[c, k, j], for each group, the square of its sum of values[i, k] times score j.

    A row's scores are scores[c, its bin in columns[c]]. The rows of a group lie between two
    `starts`. `sums` is zeroed scratch of the shape of squares[c].
    """
    for c in range(len(columns)):
        for group in range(len(starts) - 1):
            for i in range(starts[group], starts[group + 1]):
                own = scores[c, bins[columns[c], i]]
                for k in range(len(sums)):
                    for j in range(len(own)):
                        sums[k, j] += values[i, k] * own[j]
            for k in range(len(sums)):
                for j in range(sums.shape[1]):
                    squares[c, k, j] += sums[k, j] * sums[k, j]
                    sums[k, j] = 0.0


def _combined(
    deviances: Floats, means: Floats | None, counts: Floats, is_ordered: Mask, response: Response
) -> Floats:
    """From the deviances of all contrasts, the two log p-values of each attribute."""
    width, classes = counts.shape[1], deviances.shape[2]
    smooth, cuts, levels = (
        deviances[:, :_MISSING],
        deviances[:, _MISSING:-width],
        deviances[:, -width:],
    )
    used, known = (np.count_nonzero(it, axis=1) for it in (counts, counts[:, 1:]))
    is_graded, is_independent = is_ordered & (known > 2), means is not None

    def best(deviances: Floats, tries: Array | int) -> Floats:
        return log_chi_squared_tail(deviances, 1.0) + np.log(np.maximum(tries * classes, 1))

    def together(deviances: Floats, freedom: Array | int) -> Floats:
        scale = response.redundancy
        return log_chi_squared_tail(deviances / scale, freedom * classes / scale)

    logs = np.zeros((len(counts), len(_SHARES)))
    logs[:, :2] = together(smooth.sum(axis=2), 1) if is_independent else best(smooth.max(axis=2), 1)
    singles = np.where(is_ordered, cuts.max(axis=(1, 2)), levels.max(axis=(1, 2)))
    logs[:, 2] = best(singles, np.where(is_ordered | (used == 2), used - 1, used))
    is_spread = is_independent & ((used - 1) * classes > 1)
    if means is not None:
        others = 1 - counts / counts.sum(axis=1, keepdims=True)
        freedom = (means[:, -width:].mean(axis=2) * others).sum(axis=1)
        logs[:, 3] = together((levels.sum(axis=2) * others).sum(axis=1), freedom)
    shares = _SHARES * np.stack([is_graded, is_graded, np.ones(len(used)), is_spread], axis=1)
    shares[~is_graded, 3] *= _SHARES[2] / _SHARES[3]
    shares /= shares.sum(axis=1, keepdims=True)
    overall = np.where(shares > 0, logs - np.log(np.maximum(shares, TINY)), 0).min(axis=1)
    return np.minimum([overall, best(deviances[:, _MISSING].max(axis=1), 1)], 0)
