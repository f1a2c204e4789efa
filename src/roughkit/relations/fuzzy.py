"""Fuzzy similarity: the t-norms and implicators, and the scale of each numeric attribute."""

import numpy as np

from roughkit.arrays import Floats, Integers
from roughkit.relations.distance import MAXIMUM, PRODUCT, SUM
from roughkit.relations.learning import RADIUS_FACTOR, Values, radii_from_data

T_NORMS = {"lukasiewicz": SUM, "minimum": MAXIMUM, "product": PRODUCT}
IMPLICATORS = {"lukasiewicz": SUM, "kleene-dienes": MAXIMUM}
"""How one minus a similarity combines with a degree."""
SCALES = "robust", "sd", "range"


def scales_of(values: Values, columns: Integers, scale: str) -> Floats:
    """The robust deviation, population standard deviation or range of some numeric columns."""
    if scale == "robust" or not len(columns):
        return radii_from_data(values, columns) / RADIUS_FACTOR
    starts, numbers, counts = values
    lows, highs = numbers[starts[:-1] + 1], numbers[starts[1:] - 1]
    if scale == "range":
        return (highs - lows)[columns]
    sizes, spans = np.diff(starts), np.where(highs > lows, highs - lows, 1)
    places = (numbers - lows.repeat(sizes)) / spans.repeat(sizes)  # its squares cannot overflow
    masses, places = counts * (places == places), np.nan_to_num(places)
    totals = np.maximum(np.add.reduceat(masses, starts[:-1]), 1)
    means = np.add.reduceat(masses * places, starts[:-1]) / totals
    variances = np.add.reduceat(masses * (places - means.repeat(sizes)) ** 2, starts[:-1]) / totals
    return (spans * np.sqrt(variances))[columns]


def linear_weights(count: int) -> Floats:
    """The OWA weights 2(k + 1 − i) / (k(k + 1)), for the most extreme value first."""
    return np.arange(count, 0, -1) * 2 / max(1, count * (count + 1))


def harmonic_weights(count: int) -> Floats:
    """The OWA weights that are proportional to 1/i."""
    weights = 1 / np.arange(1, count + 1)
    return weights / (weights.sum() or 1)
