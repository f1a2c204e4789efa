"""Counting codes. It is a module of its own so that reading a file need not load the compiler."""

import numpy as np

from roughkit.arrays import Array, Codes, Integers
from roughkit.compiler import kernel


@kernel
def count_codes(codes: Codes, starts: Integers, counts: Array) -> None:
    """For each line of codes, add one at its start plus each code."""
    for a in range(len(codes)):
        for x in range(codes.shape[1]):
            counts[np.uint64(starts[a] + codes[a, x])] += 1
