"""The granules of a table under any per-attribute model, scanned tile by tile and never stored."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from roughkit import bits, tile
from roughkit.arrays import Codes, Floats, Integers, Words
from roughkit.bits import ONE
from roughkit.compiler import ZERO, inline, kernel
from roughkit.execution import map_slices
from roughkit.spaces.alone import scores_alone
from roughkit.spaces.distinct import scramble
from roughkit.spaces.fitted import Fitted
from roughkit.spaces.granules import Scores, score_rows
from roughkit.spaces.masks import (
    Cursor,
    Masks,
    build_masks,
    everyone,
    narrow,
    new_cursor,
    surely_alike,
)
from roughkit.spaces.neighbours import HIGH, LOW, Neighbours
from roughkit.tile import Tile

_ROWS_PER_SCAN = 1024
_VISIT = 20  # operations for one row, one tile and one set of attributes
EXACT_TRIAL_VISITS = 20_000_000
_SAMPLED_TRIAL_VISITS = 2_000_000
_FEWEST_PROBES = 1024
_CANDIDATES_AT_ONCE = 16
_MOST_COUNTS = 1 << 20


class Scanner:
    """The three scans over a fitted table. Rows are distinct rows, and attributes go by number."""

    def __init__(self, fitted: Fitted) -> None:
        self.fitted = fitted
        self.tiles = bits.tiles_for(len(fitted.rows.weights))
        self.index = fitted.neighbours, build_masks(fitted.neighbours, fitted.values.counts)
        decisions = fitted.rows.codes[-1]
        self._decision = len(fitted.rows.codes) - 1
        firsts = np.arange(0, len(decisions), tile.BITS)
        self._decision_range = fitted.values.starts[-2] + np.stack(
            [np.minimum.reduceat(decisions, firsts), np.maximum.reduceat(decisions, firsts)], axis=1
        )
        # Weights are counted bit by bit; the first plane is the tile itself, with weight 1.
        copies = fitted.rows.weights - 1
        planes = np.arange(int(copies.max()).bit_length())
        self._planes = bits.pack((copies >> planes[:, None] & 1).astype(bool))

    def rows(self, attributes: Sequence[int], xs: Integers, among: int) -> Words:
        """The granules of the rows `xs` among the first rows, as a bit matrix."""
        order = np.array(attributes, np.int64)
        result = bits.zeros(len(xs), among)
        map_slices(
            lambda part: _write_granules(*self.index, new_cursor(xs[part], order), result[part]),
            len(xs),
            _VISIT * self.tiles,
            longest=_ROWS_PER_SCAN,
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
        if resolvable and not unused.any():
            return found

        def scan(part: slice) -> None:
            cursor = new_cursor(xs[part], order)
            filled = np.zeros(len(cursor.xs), np.int64)
            _find_conflicts(
                *self.index, cursor, len(attributes), self._decision_range, found[part], filled
            )

        map_slices(scan, len(xs), _VISIT * self.tiles, longest=_ROWS_PER_SCAN)
        return found

    def counts(self, attributes: Sequence[int], xs: Integers, candidates: Integers) -> Integers:
        """For each candidate and each of the rows `xs`: the granule's size, then its agreeing part.

        With no candidates, it is the one line of the granules as they are.
        """
        order = np.concatenate(([*attributes, self._decision], candidates))
        counts = np.zeros((len(xs), max(1, len(candidates))), np.int64)

        def scan(part: slice) -> None:
            cursor = new_cursor(xs[part], order)
            _count(*self.index, cursor, len(attributes), self._planes, counts[part])

        map_slices(scan, len(xs), _VISIT * self.tiles * counts.shape[1], longest=_ROWS_PER_SCAN)
        return np.stack([counts.T & 0xFFFFFFFF, counts.T >> 32])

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
        return None if self._attributes else scores_alone(self.fitted, self.uncertain, candidates)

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


@kernel
def _write_granules(neighbours: Neighbours, masks: Masks, cursor: Cursor, result: Words) -> None:
    tiles, chosen = result.shape[1] // tile.WORDS, len(cursor.attributes)
    for t in range(tiles):
        for i in range(len(cursor.xs)):
            granule = narrow(neighbours, masks, cursor, i, t, ZERO, chosen, everyone(masks, t))
            tile.store(result, i * tiles + t, granule)


@kernel
def _find_conflicts(
    neighbours: Neighbours,
    masks: Masks,
    cursor: Cursor,
    chosen: int,
    decision_range: Codes,
    found: Integers,
    filled: Integers,
) -> None:
    """The cursor lists the chosen attributes, the decision, then those that must resolve."""
    share, decision, end = found.shape[1], len(neighbours.codes) - 1, len(cursor.attributes)
    unfilled = len(cursor.xs)
    for t in range(len(masks.words)):
        for i in range(len(cursor.xs)):
            if filled[i] == share:
                continue
            x = cursor.xs[i]
            value = neighbours.starts[decision] + neighbours.codes[decision, x]
            if (
                neighbours.spans[value, LOW] <= decision_range[t, 0]
                and decision_range[t, 1] < neighbours.spans[value, HIGH]
            ):
                continue
            # Keep the rows that are alike; then take out those that agree, and the inseparable.
            rows = everyone(masks, t) & ~surely_alike(neighbours, masks, cursor, i, t, chosen)
            begin, stop = ZERO, chosen
            for stage in range(3 if end > chosen + 1 else 2):
                passed = narrow(neighbours, masks, cursor, i, t, begin, stop, rows)
                rows = rows ^ passed if stage else passed
                if not tile.occupied(rows):
                    break
                begin, stop = stop, end if stage else stop + 1
            else:
                tile.store(cursor.spill, 0, rows)
                filled[i] = _take(cursor.spill, t * tile.BITS, x + chosen, found, i, filled[i])
                unfilled -= filled[i] == share
        if not unfilled:
            return


@inline
def _take(words: Words, first: int, seed: int, found: Integers, i: int, filled: int) -> int:
    """Append members of a tile to line i, from a random place so that rows differ in partners."""
    start = np.int64(scramble(seed) % np.uint64(tile.BITS))
    later = ~np.uint64(0) << np.uint64(start & 63)
    for k in range(tile.WORDS + 1):
        w = ((start >> 6) + k) & (tile.WORDS - 1)
        word = words[w] & (later if k == 0 else ~later if k == tile.WORDS else words[w])
        while word:
            if filled == found.shape[1]:
                return filled
            found[i, filled] = first + 64 * w + tile.lowest(word)
            filled += 1
            word &= word - ONE
    return filled


@inline
def _tally(rows: Tile, agreeing: Tile) -> Tile:
    """Two counts in the halves of each word, so that one sum gives both."""
    return tile.ones(rows) + tile.shifted(tile.ones(rows & agreeing), 32)


@kernel
def _count(
    neighbours: Neighbours,
    masks: Masks,
    cursor: Cursor,
    chosen: int,
    planes: Words,
    counts: Integers,
) -> None:
    """The cursor lists the chosen attributes, the decision, then the candidates, if any."""
    end, tiles, width = len(cursor.attributes), len(masks.words), counts.shape[1]
    for block in range(tiles * -(-width // _CANDIDATES_AT_ONCE)):  # their masks stay in the cache
        t, first = block % tiles, block // tiles * _CANDIDATES_AT_ONCE
        last = first + _CANDIDATES_AT_ONCE if first + _CANDIDATES_AT_ONCE < width else width
        for i in range(len(cursor.xs)):
            granule = agreeing = everyone(masks, t)
            heavy = 0
            for stage in range(2):
                begin, stop = chosen * stage, chosen + stage
                agreeing = narrow(neighbours, masks, cursor, i, t, begin, stop, granule)
                granule = granule if stage else agreeing
                if not tile.occupied(granule):
                    break
            else:
                for plane in range(len(planes)):
                    if tile.occupied(granule & tile.load(planes, plane * tiles + t)):
                        heavy = plane + 1
                for c in range(first, last):
                    j = chosen + 1 + c
                    rows = narrow(neighbours, masks, cursor, i, t, j, j + (j < end), granule)
                    tally = _tally(rows, agreeing)
                    for plane in range(heavy):
                        copies = rows & tile.load(planes, plane * tiles + t)
                        tally += tile.shifted(_tally(copies, agreeing), plane)
                    counts[i, c] += tile.total(tally)
