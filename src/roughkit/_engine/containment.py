"""Fuzzy containment neighborhoods, from blocks of similarities that are computed as needed."""

from collections.abc import Iterator, Sequence

import numpy as np

from roughkit._engine.graded import GradedModel
from roughkit.arrays import Floats, Mask
from roughkit.compiler import kernel
from roughkit.execution import map_slices, report
from roughkit.relations.attribute import SLACK

_SIMILARITIES_AT_ONCE = 1 << 22


def contained_in(fitted: GradedModel, attributes: Sequence[int], beta: float) -> Iterator[Mask]:
    """Yield, for some of the table's rows x at a time, the y that are contained in x by `beta`."""
    merged, copies = fitted.rows.merged, fitted.rows.copies
    step, everyone = max(1, _SIMILARITIES_AT_ONCE // len(merged)), np.arange(len(copies))
    for start in range(0, len(merged), step):
        report("Comparing fuzzy granules", start, len(merged))
        own = fitted.similarities(attributes, merged[start : start + step]) * copies
        blocks = (everyone[at : at + step] for at in range(0, len(copies), step))
        flags = [
            _contained(own, fitted.similarities(attributes, it) * copies, beta) for it in blocks
        ]
        yield np.hstack(flags)[:, merged]


def _contained(granules: Floats, others: Floats, beta: float) -> Mask:
    shared, columns = np.zeros((len(granules), len(others))), np.ascontiguousarray(others.T)
    cost = len(others) * (1 + np.count_nonzero(granules) / len(granules))
    map_slices(lambda it: _overlap(granules[it], columns, shared[it]), len(granules), cost)
    return shared * SLACK >= beta * others.sum(axis=1)


@kernel
def _overlap(granules: Floats, columns: Floats, shared: Floats) -> None:
    """Add to shared[i, j] the sum over z of min(granules[i, z], columns[z, j])."""
    for i in range(len(granules)):
        line = shared[i]
        for z in range(len(columns)):
            own, other = granules[i, z], columns[z]
            for j in range(len(line) if own else 0):
                line[j] += own if own < other[j] else other[j]
