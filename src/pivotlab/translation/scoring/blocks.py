"""Leave out each block of test lines in turn, for jackknife confidence intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The jackknife's intervals leave out each block of test lines in turn. A block is a run of
# consecutive lines, so that the sentences of one article are mostly left out together.
BLOCKS = 20  # a test set with fewer lines has one block per line


def block_sums(statistics: NDArray[Any], blocks: int = BLOCKS) -> NDArray[Any]:
    """Sum [lines, statistics] over all lines, then over all but each block: [1 + blocks, ...]."""
    total = statistics.sum(axis=0, keepdims=True)
    blocks = min(blocks, len(statistics))
    if blocks < 2:
        return np.asarray(total)
    starts = np.arange(blocks) * len(statistics) // blocks
    return np.concatenate([total, total - np.add.reduceat(statistics, starts)])


def block_percentages(values: Sequence[float]) -> list[float]:
    """Return 100 times the mean of per-line values: over all lines, then without each block."""
    sums, lines = block_sums(np.column_stack([values, np.ones(len(values))])).T
    return list(100 * sums / lines)
