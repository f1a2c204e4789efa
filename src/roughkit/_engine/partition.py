"""The granules of a table whose attributes and decision are all equivalences: a partition."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from roughkit._engine.distinct import class_order
from roughkit._engine.encoded import EncodedRows, Scores
from roughkit._engine.fitted import FittedModel
from roughkit._engine.indexed import TableGranulation
from roughkit.arrays import Codes, Floats, Integers
from roughkit.compiler import inline, kernel, scramble
from roughkit.execution import map_slices

_KEY_BITS = 63
_FEWEST_SAMPLED, _MOST_SAMPLED = 1024, 32768
_INFORMATION = np.arange(4096) * np.log2(np.maximum(np.arange(4096), 1))


class _Blocks(NamedTuple):
    """The equivalence classes, or blocks, that still hold a conflict.

    Inside a block, the rows of each decision class are consecutive, and are called a run.
    """

    rows: Integers
    bounds: Integers
    """Where each block starts in `rows`, and where the last ends."""

    def refined(self, encoded: EncodedRows, attributes: Sequence[int]) -> _Blocks:
        """The blocks under these attributes too."""
        blocks, starts, left = self, encoded.relations.starts, list(attributes)
        while left and len(blocks.rows):
            # As many attributes at once as fit in a sort key, beside the block and the position.
            room = (1 << _KEY_BITS - len(blocks.rows).bit_length()) // (len(blocks.bounds) - 1)
            batch: list[int] = []
            while left and (room := room // int(starts[left[-1] + 1] - starts[left[-1]])):
                batch.append(left.pop())
            blocks = (
                blocks.split(encoded, batch) if batch else blocks._by_halves(encoded, left.pop())
            )
        return blocks

    def _by_halves(self, encoded: EncodedRows, attribute: int) -> _Blocks:
        """Refine each half of the blocks apart, if blocks and values overflow one sort key."""
        (rows, bounds), middle = self, len(self.bounds) // 2
        at = bounds[middle]
        first = _Blocks(rows[:at], bounds[: middle + 1]).refined(encoded, [attribute])
        second = _Blocks(rows[at:], bounds[middle:] - at).refined(encoded, [attribute])
        joined = np.concatenate((first.bounds[:-1], second.bounds + len(first.rows)))
        return _Blocks(np.concatenate((first.rows, second.rows)), joined)

    def split(self, encoded: EncodedRows, attributes: Sequence[int]) -> _Blocks:
        """`refined` by one sort, for attributes that fit in a key. It drops consistent blocks."""
        codes, rows, shift = encoded.small_codes, self.rows, len(self.rows).bit_length()
        keys, order = np.empty(len(rows), np.int64), np.array(attributes, np.int64)
        _sort_keys(codes, encoded.relations.starts, order, rows, self.bounds, shift, keys)
        keys.sort()
        kept, bounds = np.empty_like(rows), np.empty(len(rows) + 1, np.int64)
        copies = encoded.copies, not encoded.copies_agree
        count = _keep_mixed(keys, shift, rows, codes[-1], *copies, kept, bounds)
        return _Blocks(kept[: bounds[count]], bounds[: count + 1])


class PartitionGranulation(TableGranulation):
    """The granules of a table whose relations are all equality. It needs no pairs of rows."""

    is_partition = True

    def __init__(
        self, fitted: FittedModel, attributes: Sequence[int], coarser: _Blocks, pending: int = 0
    ) -> None:
        """Start from `coarser` blocks, which the last `pending` attributes refine at first use."""
        super().__init__(fitted, attributes)
        self._state = coarser, self.attributes[len(attributes) - pending :]

    @classmethod
    def start(cls, fitted: FittedModel) -> Self:
        """The one block of all rows."""
        classes = class_order(fitted.local.columns[-1])[fitted.classes]
        rows, size = np.argsort(classes, kind="stable"), len(fitted.table)
        if classes[rows[0]] == classes[rows[-1]] and fitted.rows.consistent_copies(rows) == size:
            return cls(fitted, [], _Blocks(rows[:0], np.array([0])))
        return cls(fitted, [], _Blocks(rows, np.array([0, len(rows)])))

    def add(self, attributes: Sequence[int]) -> PartitionGranulation:
        """The granules under these attributes too."""
        larger = [*self.attributes, *attributes]
        return PartitionGranulation(self.fitted, larger, self._blocks, len(attributes))

    @cached_property
    def _blocks(self) -> _Blocks:
        blocks, pending = self._state
        for encoded, own in self.fitted.batches(pending) if len(blocks.rows) else ():
            if not len((blocks := blocks.refined(encoded, own)).rows):
                break
        self._state = blocks, []  # the coarser blocks may go
        return blocks

    @cached_property
    def inconsistent(self) -> Integers:
        """The distinct rows that have a conflict, block by block."""
        return self._blocks.rows

    @cached_property
    def scores(self) -> Scores:
        """The exact scores."""
        return _scores(self.fitted.encoded, self._layout, np.array([-1]))

    def trial(self, candidates: Integers) -> tuple[Scores, bool]:
        """The scores after adding each candidate, which are always exact."""
        found = (
            self.fitted.score_each(_scores, self._layout, candidates) if len(candidates) else None
        )
        return found or self.scores, True

    def sample(self) -> PartitionGranulation:
        """The blocks among only the first rows in shuffled order."""
        shuffled, (rows, bounds) = self.fitted.rows.shuffled, self._blocks
        chosen = np.zeros(len(shuffled), bool)
        chosen[shuffled[: min(max(len(shuffled) // 8, _FEWEST_SAMPLED), _MOST_SAMPLED)]] = True
        places = chosen.take(rows).nonzero()[0]
        blocks = _Blocks(rows[places], places.searchsorted(bounds)).split(self.fitted.encoded, [])
        return PartitionGranulation(self.fitted, self.attributes, blocks)

    def trial_cost(self) -> float:
        """About how many operations the trial of one candidate takes."""
        return 3 * len(self.inconsistent)

    @cached_property
    def _layout(self) -> tuple[Integers, Integers, Integers, Integers]:
        """The rows, their weights, and where each run of one class and each block starts."""
        (rows, bounds), weights = self._blocks, self.fitted.rows.copies
        classes, opens = (
            self.fitted.encoded.small_codes[-1].take(rows),
            np.ones(len(rows) + 1, bool),
        )
        np.not_equal(classes[1:], classes[:-1], out=opens[1:-1])
        opens[bounds] = True
        has_copies = len(weights) < len(self.fitted.table)
        return (
            rows,
            weights.take(rows) if has_copies else weights[: len(rows)],
            opens.nonzero()[0],
            bounds,
        )

    @cached_property
    def _places(self) -> Codes:
        """Per distinct row: its block's start, its run's start and end, and its block's end."""
        places, (rows, _, runs, bounds) = np.zeros((len(self), 4), np.int32), self._layout
        _locate(rows, runs, bounds, places)
        return places

    def _agreement(self) -> Floats:
        rows, weights, *edges = self._layout
        below, shares = np.concatenate(([0], np.cumsum(weights))), np.ones(len(self))
        runs, blocks = (np.repeat(np.diff(below[it]), np.diff(it)) for it in edges)
        shares[rows] = runs / blocks
        return shares

    def conflicts(self, xs: Integers, share: int) -> Integers:
        """Per row, up to `share` conflicting rows that some attribute discerns; padded with -1."""
        found = np.full((len(xs), share), -1)
        if len(self.inconsistent):
            _partners(self.fitted.contents, self.inconsistent, self._places, xs, found)
        return found


def _scores(
    encoded: EncodedRows, layout: tuple[Any, Any, Any, Any], candidates: Integers
) -> Scores:
    """The scores of some blocks after adding each candidate; -1 stands for none."""
    counts, entropy = np.zeros((len(candidates), 3), np.int64), np.zeros(len(candidates))
    starts, codes = encoded.relations.starts, encoded.small_codes
    values = max(1, *(starts[candidates + 1] - starts[candidates]).tolist())

    def run(part: slice) -> None:
        tally, outcome = np.zeros((values + 1, 5), np.int64), (counts[part], entropy[part])
        _score(codes, candidates[part], *layout, not encoded.copies_agree, tally, *outcome)

    map_slices(run, len(candidates), 3 * len(layout[0]))
    return Scores(-counts[:, 0], -counts[:, 1], entropy, counts[:, 2].astype(float))


@kernel
def _sort_keys(
    codes: Codes,
    starts: Integers,
    attributes: Integers,
    rows: Integers,
    bounds: Integers,
    shift: int,
    keys: Integers,
) -> None:
    """Write into keys[i] a number that orders rows[i] by block, then by its codes, then by i.

    The low `shift` bits hold i. The caller must make sure that the whole key fits in 63 bits.
    """
    for block in range(len(bounds) - 1):
        for i in range(bounds[block], bounds[block + 1]):
            keys[i] = block
    for a in attributes:
        radix = starts[a + 1] - starts[a]
        for i in range(len(rows)):
            keys[i] = keys[i] * radix + codes[a, np.uint64(rows[i])]
    for i in range(len(rows)):
        keys[i] = keys[i] << shift | i


@kernel
def _keep_mixed(
    keys: Integers,
    shift: int,
    rows: Integers,
    classes: Codes,
    weights: Integers,
    copies_disagree: bool,
    kept: Integers,
    bounds: Integers,
) -> int:
    """Read the refined blocks off the sorted `keys`; keep those with a conflict, and count them.

    Their rows go into `kept`, and their starts and the last end into `bounds`, which needs
    `len(rows) + 1` entries. Each class must be one run within a block, so that comparing the first
    row with the last is enough.
    """
    count = begin = end = bounds[0] = 0
    for i in range(len(keys)):
        last = kept[end] = rows[keys[i] & ((1 << shift) - 1)]
        end += 1
        if i + 1 == len(keys) or keys[i + 1] >> shift != keys[i] >> shift:
            if classes[kept[begin]] != classes[last] or (copies_disagree and weights[last] > 1):
                count += 1
                begin = bounds[count] = end
            end = begin
    return count


@inline
def _information(count: int) -> float:
    """The product count * log2(count), which is 0 for 0. Small counts are looked up."""
    return _INFORMATION[count] if count < len(_INFORMATION) else count * np.log2(count + 0.0)


_IN_RUN, _IN_BLOCK, _AGREEING_PAIRS, _RUN_CODES, _BLOCK_CODES = range(5)


@kernel
def _score(
    codes: Codes,
    candidates: Integers,
    rows: Integers,
    weights: Integers,
    runs: Integers,
    bounds: Integers,
    copies_disagree: bool,
    tally: Integers,
    counts: Integers,
    entropy: Floats,
) -> None:
    """Score the blocks as each candidate would refine them; -1 leaves them as they are.

    The zeroed line counts[c] receives the numbers of conflicts, of rows with a conflict, and of
    refined blocks. entropy[c] receives the sum over rows of log2 of the share of the block that
    agrees. Copies count in both. `rows`, `weights`, `runs` and `bounds` are a `_layout`. `tally` is
    zeroed scratch with five columns, and one line more than any candidate has codes.
    """
    for c in range(len(candidates)):
        a, run = candidates[c], 0
        conflicts, inconsistent, bits = 0, 0, 0.0
        for block in range(len(bounds) - 1):
            in_block, block_bits = 0, 0.0
            while runs[run] < bounds[block + 1]:
                in_run = 0
                for i in range(np.uint64(runs[run]), np.uint64(runs[run + 1])):
                    code = np.uint32(codes[a, np.uint64(rows[i])] if a >= 0 else 0)
                    tally[np.uint64(in_run), _RUN_CODES] = code
                    in_run += tally[code, _IN_RUN] == 0
                    tally[code, _IN_RUN] += weights[i]
                for k in range(in_run):
                    code = np.uint32(tally[k, _RUN_CODES])
                    weight, tally[code, _IN_RUN] = tally[code, _IN_RUN], 0
                    tally[in_block, _BLOCK_CODES] = code
                    in_block += tally[code, _IN_BLOCK] == 0
                    tally[code, _IN_BLOCK] += weight
                    tally[code, _AGREEING_PAIRS] += weight if copies_disagree else weight * weight
                    block_bits += 0.0 if copies_disagree else _information(weight)
                run += 1
            for k in range(in_block):
                code = np.uint32(tally[k, _BLOCK_CODES])
                weight = tally[code, _IN_BLOCK]
                disagreeing = weight * weight - tally[code, _AGREEING_PAIRS]
                tally[code, _IN_BLOCK] = tally[code, _AGREEING_PAIRS] = 0
                conflicts += disagreeing
                inconsistent += weight if disagreeing else 0
                block_bits -= _information(weight)
            bits += block_bits
            counts[c, 2] += in_block
        counts[c, 0], counts[c, 1], entropy[c] = conflicts, inconsistent, bits if conflicts else 0.0


@kernel
def _locate(rows: Integers, runs: Integers, bounds: Integers, places: Codes) -> None:
    """Write into places[x] the start of x's block, the start and end of its run, the block's end.

    All four are positions in `rows`. The lines of other rows are left as they are.
    """
    block = 0
    for run in range(len(runs) - 1):
        block += runs[run] == bounds[block + 1]
        for i in range(runs[run], runs[run + 1]):
            places[rows[i], 0], places[rows[i], 1] = bounds[block], runs[run]
            places[rows[i], 2], places[rows[i], 3] = runs[run + 1], bounds[block + 1]


@kernel
def _partners(codes: Codes, rows: Integers, places: Codes, xs: Integers, found: Integers) -> None:
    """Write into found[i] rows that conflict with xs[i] and differ from it in some attribute.

    They come from the other runs of its block, from a pseudo-random place on, until the line is
    full. The rest of the line is left as it is. `places` comes from `_locate`, and is zero for rows
    without a conflict. The last line of `codes` is the decision.
    """
    for i in range(len(xs)):
        x = xs[i]
        before = places[x, 1] - places[x, 0]
        others = before + places[x, 3] - places[x, 2]
        if not others:
            continue
        k, filled = np.int64(scramble(x + len(rows)) % np.uint64(others)), 0
        for _ in range(others):
            k = k + 1 - others * (k + 1 == others)
            y = rows[places[x, 0] + k if k < before else places[x, 2] + k - before]
            for a in range(len(codes) - 1):
                if codes[a, x] != codes[a, y]:
                    found[i, filled] = y
                    filled += 1
                    break
            if filled == found.shape[1]:
                break
