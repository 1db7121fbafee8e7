"""TER, the translation edit rate, from sacrebleu's own search for edits."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics import TER

from pivotlab.core.varieties import script_of
from pivotlab.scoring.metrics.base import CountingMetric
from pivotlab.scoring.metrics.ngrams import Numbers


class Ter(CountingMetric):
    def __init__(self, references: list[str], language: str, resource: object = None) -> None:
        super().__init__(references, language)
        is_han = script_of(language) in ("Hans", "Hant", "Jpan")  # then each character is a word
        self._ter = TER(normalized=is_han, asian_support=is_han, references=[[""]])
        self.signature = str(self._ter.get_signature())
        self._counts = cache(self._count)  # systems often agree on a line, and the search is slow

    def statistics(self, lines: list[str]) -> Numbers:
        return np.array([self._counts(*numbered) for numbered in enumerate(lines)])

    def _count(self, number: int, line: str) -> tuple[int, int]:
        """Return the edits and the references' mean length, both times the number of references."""
        references = [x[number] for x in (self.references, *self.further)]
        found = self._ter.sentence_score(line, references)
        return found.num_edits * len(references), round(found.ref_length * len(references))

    def from_sums(self, sums: list[int]) -> float:
        return float(self.from_many_sums(np.array([sums]))[0])

    def from_many_sums(self, sums: Numbers) -> NDArray[np.float64]:
        edits, length = sums.T
        return np.asarray(100 * np.where(length > 0, edits / np.maximum(length, 1), edits > 0))
