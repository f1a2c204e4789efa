"""Row weights: how many members of a population each row stands for."""

import numpy as np

from roughkit.arrays import Floats, Integers
from roughkit.data.column import Column
from roughkit.data.ordinal import unordered
from roughkit.errors import InputError


def checked_weights(column: Column, rows: Integers) -> Floats:
    """The weights of some rows. Each must be a finite number that is not negative."""
    column, what = unordered(column), f"the weight in {column.name!r}"
    if not column.holds_numbers and len(column.values):
        from roughkit.data.cells import parse_labels

        column = parse_labels(column, force=True)
    if column.values.dtype.kind not in "iuf" and (len(column.values) or column.aside):
        why = column.problem or column.aside or "it holds times"
        raise InputError(f"{what} must be a number: {why.partition(';')[0]}")
    weights = column.measurements()[rows]
    for at in np.flatnonzero(~((weights >= 0) & (weights < np.inf)))[:1]:
        fault = "missing" if np.isnan(weights[at]) else f"{weights[at]:g}"
        raise InputError(
            f"row {rows[at]}: {what} is {fault}; it must be a finite number, "
            "above 0, or 0 to leave the row out"
        )
    if not weights.any():
        raise InputError(f"{what} is zero in every row; some weights must be above zero")
    return weights


def relative(weights: Floats | None) -> Floats | None:
    """Weights scaled to a mean of 1; None if they are all equal, and so change nothing."""
    if weights is None or not len(weights) or weights.min() == weights.max():
        return None
    scaled = np.maximum(weights / weights.max(), np.finfo(float).eps)  # no row may vanish in a sum
    return scaled / scaled.mean()
