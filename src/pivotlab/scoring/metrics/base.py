"""The base class of metrics that add up counts over a test set's lines."""

from abc import ABC, abstractmethod
from typing import Any

from pivotlab.scoring.blocks import BLOCKS, block_sums
from pivotlab.scoring.metrics.ngrams import Numbers


class CountingMetric(ABC):
    """A metric that analyses one language's references once, and then scores many systems."""

    signature: str  # says how the score was computed

    def __init__(self, references: list[str], language: str, resource: Any = None) -> None:
        """Keep the references. `resource` is the result of the registry entry's `load`, if any."""
        self.references = references

    @abstractmethod
    def statistics(self, lines: list[str]) -> Numbers:
        """Return counts of the shape [lines, statistics] for a system's output."""

    @abstractmethod
    def from_sums(self, sums: list[int]) -> float:
        """Compute the score from the statistics, summed over lines."""

    def score(self, lines: list[str]) -> float:
        return self.block_scores(lines, blocks=0)[0]

    def block_scores(self, lines: list[str], blocks: int = BLOCKS) -> list[float]:
        """Return the score on all lines, followed by the score with each block left out."""
        if len(lines) != len(self.references):
            raise ValueError(f"{len(lines)} hypotheses for {len(self.references)} references")
        return list(map(self.from_sums, block_sums(self.statistics(lines), blocks).tolist()))
