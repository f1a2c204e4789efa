"""How the granules meet every class, in one pass over them however many classes there are."""

from typing import NamedTuple

import numpy as np

from roughkit._engine import simd
from roughkit._engine.bits import ONE
from roughkit._engine.granulation import Granulation, Partition
from roughkit.arrays import Codes, Floats, Integers, Mask, Words
from roughkit.compiler import kernel
from roughkit.execution import parallel_map

_FEW_CLASSES, _LINES_AT_ONCE = 16, 256


class ClassSums(NamedTuple):
    """Sums over the objects by weight, where m is the weight of a class in an object's granule."""

    masses: Floats
    """For each class, the sum of m."""
    spreads: Floats
    """The sum of p (1 - p), where p is the share that m has of the granule."""
    reached: Floats
    """The weight of the objects with m above 0, which form the upper approximation."""
    own: Floats
    """For each object, the m of its own class."""
    is_boundary: Mask
    """For each object, whether its granule meets both its own class and another."""


def sums_by_class(granulation: Granulation, classes: Codes, weights: Floats) -> ClassSums:
    """The sums for classes that are numbered from 0 without a gap."""
    count, size = int(classes.max()) + 1, len(classes)
    own, met, totals = np.zeros(size), np.zeros(size, np.int64), np.zeros((3, count))

    def add(lines: Floats, labels: Integers, masses: Floats, sizes: Floats) -> None:
        shares = masses / np.where(sizes > 0, sizes, 1)
        terms = masses, shares * (1 - shares), masses > 0
        totals[:] += [np.bincount(labels, lines * it, count) for it in terms]

    if blocks := granulation.as_partition():
        cells = Partition.by_columns([blocks.labels, classes], size)
        firsts, own = cells.numbered()[0], cells.weigh(weights)
        sizes = blocks.weigh(weights, firsts)
        add(sizes, classes[firsts].astype(np.int64), own[firsts], sizes)
        met = np.bincount(blocks.labels[firsts])[blocks.labels]
    elif count <= _FEW_CLASSES:  # the index then weighs faster than the members can be listed
        each = [granulation.weigh(weights * (classes == c)) for c in range(count)]
        sizes = np.sum(each, axis=0)
        for c, masses in enumerate(each):
            add(weights, np.full(size, c), masses, sizes)
            own, met = np.where(classes == c, masses, own), met + (masses > 0)
    else:
        for xs, sets in granulation.blocks():

            def scan(start: int, xs: Integers = xs, sets: Words = sets) -> Floats:
                part, sums = slice(start, start + _LINES_AT_ONCE), np.zeros((4, count))
                _scan(
                    sets[part],
                    xs[part],
                    classes,
                    weights,
                    np.empty(count + 1, np.int32),
                    sums,
                    own,
                    met,
                )
                return sums[:3]

            totals += sum(parallel_map(scan, range(0, len(xs), _LINES_AT_ONCE)))
    return ClassSums(totals[0], totals[1], totals[2], own, (own > 0) & (met > 1))


@kernel
def _scan(
    sets: Words,
    xs: Integers,
    classes: Codes,
    weights: Floats,
    touched: Codes,
    sums: Floats,
    own: Floats,
    met: Integers,
) -> None:
    """Add the granules `sets` of the objects `xs` to the first three lines of `sums`.

    own[x] receives the weight of x's class in its granule, and met[x] the number of classes there.
    The last line of `sums` is zeroed scratch. `touched` has one entry more than a line.
    """
    masses = sums[3]
    for i, x in enumerate(xs):
        count, size = 0, 0.0
        for w in range(sets.shape[1]):
            word = sets[i, w]
            while word:
                y = np.uint64(64 * w + simd.lowest(word))
                word &= word - ONE
                label = touched[np.uint64(count)] = classes[y]
                count += masses[np.uint32(label)] == 0
                masses[np.uint32(label)] += weights[y]
                size += weights[y]
        own[x], met[x] = masses[classes[x]], count
        for label in touched[:count]:
            share = masses[label] / size
            sums[0, label] += weights[x] * masses[label]
            sums[1, label] += weights[x] * share * (1 - share)
            sums[2, label] += weights[x]
            masses[label] = 0
