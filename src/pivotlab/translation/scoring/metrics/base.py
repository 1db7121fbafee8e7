"""The base class of metrics that add up counts over a test set's lines."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pivotlab.translation.scoring.metrics.ngrams import Numbers


class CountingMetric(ABC):
    """A metric that analyses one language's references once, and then scores many systems."""

    signature: str  # says how the score was computed

    def __init__(self, references: list[str], language: str, resource: Any = None) -> None:
        """Keep the references. `resource` is the result of the registry entry's `load`, if any."""
        self.references = references
        self.further: list[list[str]] = []  # the lines of each further reference

    def with_references(self, further: list[list[str]]) -> Self:
        """Add further references. A metric that does not read `further` uses only the first."""
        self.further = further
        self.signature = self.signature.replace("nrefs:1", f"nrefs:{1 + len(further)}")
        return self

    @abstractmethod
    def statistics(self, lines: list[str]) -> Numbers:
        """Return counts of the shape [lines, statistics] for a system's output."""

    @abstractmethod
    def from_sums(self, sums: list[int]) -> float:
        """Compute the score from the statistics, summed over lines."""

    def from_many_sums(self, sums: Numbers) -> NDArray[np.float64]:
        """Apply `from_sums` to each row. A metric may override this with something faster."""
        return np.array(list(map(self.from_sums, sums.tolist())))

    def checked_statistics(self, lines: list[str]) -> Numbers:
        """Return `statistics`, after checking that there is a line for each reference."""
        if len(lines) != len(self.references):
            raise ValueError(f"{len(lines)} hypotheses for {len(self.references)} references")
        return self.statistics(lines)

    def score(self, lines: list[str]) -> float:
        return self.from_sums(self.checked_statistics(lines).sum(axis=0).tolist())
