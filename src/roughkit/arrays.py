"""The array types that pass between modules, and two helpers for sums and for fast loops."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Codes = NDArray[np.int32]
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]
Words = NDArray[np.uint64]

NONE: Integers = np.empty(0, np.int64)
"""No rows, or no attributes."""


_ROUNDING = 1e-13


def without_rounding(differences: Floats, scale: Floats) -> Floats:
    """Replace by 0 each difference that is negative, or within rounding error of `scale`."""
    return np.where(differences > _ROUNDING * scale, differences, 0)


def aligned(shape: tuple[int, ...], dtype: type) -> Array:
    """Zeros of an eight-byte type, starting at a cache line."""
    buffer: Array = np.zeros(math.prod(shape) + 8, dtype)
    start = -buffer.__array_interface__["data"][0] % 64 // 8
    return buffer[start : start + math.prod(shape)].reshape(shape)
