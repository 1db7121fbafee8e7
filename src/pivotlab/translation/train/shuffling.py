"""A random permutation that is computed for each place, and so takes no memory."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_ROUNDS = 8


def permuted(places: NDArray[np.intp], size: int, seed: Sequence[int]) -> NDArray[np.intp]:
    """Return the entries at `places` of a seeded permutation of `range(size)`.

    A Feistel network permutes the numbers below a power of 4. It is applied again to each result
    that is not below `size`, which is known as cycle walking.
    """
    half = max(2, ((size - 1).bit_length() + 1) // 2)  # bits in each half of a number
    keys = np.random.SeedSequence(seed).generate_state(_ROUNDS, np.uint64)
    values, pending = places.astype(np.uint64), np.ones(len(places), bool)
    while pending.any():
        left, right = np.divmod(values[pending], 1 << half)
        for key in keys:
            mixed = (right + key) * np.uint64(0xBF58476D1CE4E5B9)  # SplitMix64's multipliers
            mixed = (mixed ^ (mixed >> 27)) * np.uint64(0x94D049BB133111EB)
            left, right = right, left ^ (mixed >> (64 - half))
        values[pending] = (left << half) | right
        pending = values >= size
    return values.astype(np.intp)
