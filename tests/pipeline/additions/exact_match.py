"""The percentage of lines that equal their reference."""

import numpy as np

from pivotlab.translation.scoring.metrics.base import CountingMetric
from pivotlab.translation.scoring.metrics.ngrams import Numbers


class ExactMatch(CountingMetric):
    signature = "case:mixed"

    def statistics(self, lines: list[str]) -> Numbers:
        return np.array([[a == b, 1] for a, b in zip(lines, self.references, strict=True)])

    def from_sums(self, sums: list[int]) -> float:
        return 100 * sums[0] / sums[1]
