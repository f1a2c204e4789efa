"""The granules of a table under any per-attribute model, scanned tile by tile and never stored."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from roughkit import bits
from roughkit.arrays import Floats, Integers, Words
from roughkit.execution import map_slices
from roughkit.spaces.alone import scores_alone
from roughkit.spaces.fitted import Fitted
from roughkit.spaces.granules import Scores, score_rows
from roughkit.spaces.scans import ROWS_PER_SCAN, Index

_VISIT = 20  # operations for one row, one tile and one set of attributes
EXACT_TRIAL_VISITS = 20_000_000
_SAMPLED_TRIAL_VISITS = 2_000_000
_FEWEST_PROBES = 1024
_MOST_COUNTS = 1 << 20


class Scanner:
    """The three scans over a fitted table. Rows are distinct rows, and attributes go by number."""

    def __init__(self, fitted: Fitted) -> None:
        self.fitted = fitted
        self.tiles = bits.tiles_for(len(fitted.rows.weights))
        self._index = Index.of(fitted.neighbours, fitted.values.counts, fitted.rows.weights)
        self.index = self._index.neighbours, self._index.masks
        self._decision = len(fitted.rows.codes) - 1

    def rows(self, attributes: Sequence[int], xs: Integers, among: int) -> Words:
        """The granules of the rows `xs` among the first rows, as a bit matrix."""
        order = np.array(attributes, np.int64)
        result = bits.zeros(len(xs), among)
        map_slices(
            lambda part: self._index.write_granules(order, xs[part], result[part]),
            len(xs),
            _VISIT * self.tiles,
            longest=ROWS_PER_SCAN,
        )
        if among < len(self.fitted.rows.weights):
            result &= bits.pack(np.ones((1, among), bool))
        return result

    def conflicts(
        self, attributes: Sequence[int], xs: Integers, share: int, *, resolvable: bool
    ) -> Integers:
        """Per row, up to `share` conflicts, then -1; if asked, only those an attribute resolves."""
        unused = np.full(self._decision, resolvable)
        unused[list(attributes)] = False
        order = np.concatenate(([*attributes, self._decision], np.flatnonzero(unused)))
        found = np.full((len(xs), share), -1)
        if unused.any() or not resolvable:
            self._find(order, len(attributes), xs, found)
        return found

    def _find(self, order: Integers, chosen: int, xs: Integers, found: Integers) -> None:
        def scan(part: slice) -> None:
            self._index.find_conflicts(order, chosen, xs[part], xs[part], found[part])

        map_slices(scan, len(xs), _VISIT * self.tiles, longest=ROWS_PER_SCAN)

    def counts(self, attributes: Sequence[int], xs: Integers, candidates: Integers) -> Integers:
        """For each candidate and each of the rows `xs`: the granule's size, then its agreeing part.

        With no candidates, it is the one line of the granules as they are.
        """
        order = np.concatenate(([*attributes, self._decision], candidates))
        counts = np.zeros((len(xs), max(1, len(candidates))), np.int64)
        self._count(order, len(attributes), xs, counts)
        return np.stack([counts.T & 0xFFFFFFFF, counts.T >> 32])

    def _count(self, order: Integers, chosen: int, xs: Integers, counts: Integers) -> None:
        def scan(part: slice) -> None:
            self._index.add_counts(order, chosen, xs[part], counts[part])

        map_slices(scan, len(xs), _VISIT * self.tiles * counts.shape[1], longest=ROWS_PER_SCAN)

    def alone(self, xs: Integers, candidates: Integers) -> Scores | None:
        """The scores of the rows `xs` under each candidate alone, if that needs no scan."""
        return scores_alone(self.fitted, xs, candidates)

    def scores(self, attributes: Sequence[int], xs: Integers, candidates: Integers) -> Scores:
        """The scores of the rows `xs` with each candidate added; with none, as they are."""
        width = max(1, len(candidates))
        totals = Scores(*np.zeros((2, width), np.int64), *np.zeros((2, width)))
        step = max(1, _MOST_COUNTS // width)  # fixed blocks, so that sums round the same way
        for start in range(0, len(xs), step):
            block = xs[start : start + step]
            scores = score_rows(self.fitted, block, *self.counts(attributes, block, candidates))
            totals = Scores(*map(np.add, totals, scores))
        return totals


class Scanned:
    """The granules under one set of attributes. It holds only the rows that may have a conflict."""

    def __init__(
        self, scanner: Scanner, attributes: Sequence[int] = (), suspects: Integers | None = None
    ) -> None:
        self.fitted = scanner.fitted
        self._scanner = scanner
        self._attributes = list(attributes)
        self._suspects = self.fitted.rows.shuffled if suspects is None else suspects

    def add(self, attributes: Sequence[int]) -> "Scanned":
        """The granules under these attributes too."""
        return Scanned(self._scanner, [*self._attributes, *attributes], self._suspects)

    @cached_property
    def uncertain(self) -> Integers:
        """The distinct rows that have a conflict, in shuffled order."""
        rows = self._suspects
        found = self._scanner.conflicts(self._attributes, rows, 1, resolvable=False)[:, 0] >= 0
        if self.fitted.decision is None:
            found |= self.fitted.rows.weights[rows] > 1
        self._suspects = rows[found]
        return self._suspects

    @cached_property
    def scores(self) -> Scores:
        """The exact scores."""
        none = np.empty(0, np.int64)
        return self._alone(none) or self._scanner.scores(self._attributes, self.uncertain, none)

    def _alone(self, candidates: Integers) -> Scores | None:
        return None if self._attributes else self._scanner.alone(self.uncertain, candidates)

    def estimate(self) -> tuple[Scores, bool]:
        """The scores, and whether they are exact or, to save time, from a sample."""
        return self.trial(np.empty(0, np.int64))

    def trial(self, candidates: Integers) -> tuple[Scores, bool]:
        """The scores after adding each candidate, and whether they are exact or from a sample."""
        if alone := self._alone(candidates):
            return alone, True
        rows, visits = self.uncertain, self._scanner.tiles * max(1, len(candidates))
        probes = rows
        if len(rows) * visits > EXACT_TRIAL_VISITS:
            probes = rows[: max(_FEWEST_PROBES, _SAMPLED_TRIAL_VISITS // visits)]
        scores = self._scanner.scores(self._attributes, probes, candidates)
        if len(probes) == len(rows):
            return scores, True
        scale = self.fitted.rows.weights[rows].sum() / self.fitted.rows.weights[probes].sum()
        return Scores(*(scale * score for score in scores)), False

    def sample(self) -> "Scanned":
        """The same granules, for only the first rows."""
        return Scanned(self._scanner, self._attributes, self._suspects[:_FEWEST_PROBES])

    def trial_cost(self) -> float:
        """About how many operations the trial of one candidate takes."""
        return _VISIT * self._scanner.tiles * len(self._suspects)

    def agreement(self) -> Floats:
        """For each of the uncertain rows, the share of its granule that agrees with it."""
        none = np.empty(0, np.int64)
        sizes, agreeing = self._scanner.counts(self._attributes, self.uncertain, none)[:, 0]
        return agreeing / sizes

    def conflicts(self, xs: Integers, share: int) -> Integers:
        """Per row, up to `share` of its conflicts that some attribute resolves; then -1."""
        return self._scanner.conflicts(self._attributes, xs, share, resolvable=True)
