"""Attributes that give the decision away, wholly or for much of one class."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from roughkit.arrays import Array, Floats, Integers
from roughkit.data.binning import bin_columns
from roughkit.data.column import Column
from roughkit.errors import listing
from roughkit.selection.evidence import RISK, Evidence

LEAK_SHARE = 0.8
_FEWEST_ROWS, _MOST_CHECKED = 20, 200
_PURITY, _RECALL, _FALSE_POSITIVES = 0.95, 0.5, 0.005
_FINE_BINS = 250


def find_leaks(evidence: Evidence) -> list[str]:
    """The supported attributes that may be leaks, by falling evidence.

    Such an attribute alone removes 80% of the decision's entropy or variance. Or some of its values
    hold half of a class and at least 20 of its rows, with hardly a row of any other class.
    """
    binned = evidence.binned
    suspects = evidence.supported()[:_MOST_CHECKED]
    suspects = suspects[evidence.alone[suspects] <= np.log(RISK / max(1, len(binned.names)))]
    if len(binned) < _FEWEST_ROWS or not len(suspects):
        return []
    is_leak = explained(evidence, binned.totals(suspects, binned.targets)[:, 0]) >= LEAK_SHARE
    names = evidence.names(suspects)
    if binned.classes is not None:
        classes = np.full(len(evidence.table), -1, np.int8)
        ones = slice(None) if binned.starts is None else binned.starts[:-1]  # a row of each group
        classes[binned.rows[ones]] = binned.classes[ones]
        for places, flags in evidence.table.store.apply(names, partial(_reveal_a_class, classes)):
            is_leak[places] |= flags
    return [name for name, flag in zip(names, is_leak, strict=True) if flag]


def explained(evidence: Evidence, totals: Floats) -> Floats:
    """The share of the entropy or variance that bins remove, less what chance would remove.

    `totals` has, per attribute and bin, the count of rows and their sums of the targets.
    """
    size, counts, sums = len(evidence.binned), totals[..., 0], totals[..., 1:]
    freedom = np.count_nonzero(counts, axis=1) - 1
    if evidence.binned.classes is None:
        between = (sums[..., 0] ** 2 / np.maximum(counts, 1)).sum(axis=1) / size
        share = (between - evidence.binned.targets.mean() ** 2) / evidence.binned.targets.var()
        return 1 - (1 - share) * (size - 1) / np.maximum(size - 1 - freedom, 1)
    cells = sums if sums.shape[2] > 1 else np.stack([sums[..., 0], counts - sums[..., 0]], axis=2)

    def information(counts: Floats) -> Floats:
        return (counts * np.log(np.maximum(counts, 1))).reshape(len(counts), -1).sum(axis=1)

    left = information(counts) - information(cells) + freedom / 2
    return 1 - left / (size * np.log(size) - information(cells.sum(axis=1)))


def _reveal_a_class(
    classes: Array, columns: list[Column], places: list[int]
) -> tuple[list[int], Array]:
    """For each column, whether some of its values hold much of one class and little else."""
    rows = np.flatnonzero(classes >= 0)
    classes, count, flags = classes[rows], int(classes.max()) + 1, []
    for column in columns:
        codes, _, bins, _ = bin_columns(
            [column], rows if len(rows) < len(column.codes) else None, _FINE_BINS
        )
        cells = np.bincount((bins * np.int64(count))[codes[0]] + classes, minlength=256 * count)
        flags.append(_has_pure_part(cells.reshape(256, count), is_ordered=column.numeric))
    return places, np.array(flags, bool)


def _has_pure_part(cells: Integers, *, is_ordered: bool) -> bool:
    """Whether the pure bins together, or the bins on one side of a cut, give a class away."""
    sizes, totals = cells.sum(axis=1, keepdims=True), cells.sum(axis=0)
    by_chance = sizes * np.log(np.maximum(totals, 1) / totals.sum()) + np.log(
        np.count_nonzero(sizes)
    )
    is_pure = (by_chance <= np.log(RISK)) & (cells >= _PURITY * sizes)
    inside, whole = (cells * is_pure).sum(axis=0)[None], (sizes * is_pure).sum(axis=0)[None]
    for side in (slice(1, None), slice(None, 0, -1)) if is_ordered else ():
        inside = np.vstack([inside, cells[side].cumsum(axis=0)])
        whole = np.vstack([whole, sizes[side].cumsum(axis=0).repeat(len(totals), axis=1)])
    others = totals.sum() - totals
    is_large = (inside >= np.maximum(_RECALL * totals, _FEWEST_ROWS)) & (others >= _FEWEST_ROWS)
    return bool(
        (
            is_large & (inside >= _PURITY * whole) & (whole - inside <= _FALSE_POSITIVES * others)
        ).any()
    )


def describe_leaks(leaks: Sequence[str]) -> list[str]:
    """The sentence that names some possible leaks, if there are any."""
    return [
        f"Nearly deciding the target alone, or much of one class: {listing(leaks)}. If that is "
        f"known only afterwards, it is a leak: `exclude={list(leaks[:8])}`"
    ] * bool(leaks)
