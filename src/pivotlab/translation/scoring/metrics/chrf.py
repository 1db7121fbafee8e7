"""chrF++, with the same results as sacrebleu."""

import re
from functools import cached_property, reduce
from operator import add
from string import punctuation

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics import CHRF

from pivotlab.translation.scoring.metrics.base import CountingMetric
from pivotlab.translation.scoring.metrics.ngrams import Lines, Ngrams, Numbers

# As in sacrebleu, one punctuation mark is split off a word: from its end, or else from its start.
_MARK = f"[{re.escape(punctuation)}]"
_WORD = re.compile(rf"\S+(?={_MARK}(?!\S))|(?<!\S){_MARK}|\S+")


class Chrf(CountingMetric):
    def __init__(self, references: list[str], language: str, resource: None = None) -> None:
        super().__init__(references, language)
        chrf = CHRF(references=[[""]], word_order=2)
        self._ngrams = list(map(Ngrams, _units(references), (chrf.char_order, chrf.word_order)))
        self._recall_weight, self.signature = chrf.beta**2, str(chrf.get_signature())

    def statistics(self, lines: list[str]) -> Numbers:
        """Count against the reference that gives each line its highest score."""
        found = np.stack([metric._counts(lines) for metric in (self, *self._others)])
        best = np.argmax([self.from_many_sums(x) for x in found], axis=0) if self._others else 0
        return np.asarray(found[best, np.arange(len(lines))])

    @cached_property
    def _others(self) -> list["Chrf"]:
        return [Chrf(lines, "") for lines in self.further]

    def _counts(self, lines: list[str]) -> Numbers:
        counts = (x for found in map(Ngrams.count, self._ngrams, _units(lines)) for x in found)
        return np.column_stack([n for x in counts for n in (x.answerable, x.reference, x.matching)])

    def from_many_sums(self, sums: Numbers) -> NDArray[np.float64]:
        ours, theirs, hits = sums[:, ::3], sums[:, 1::3], sums[:, 2::3]
        orders = np.maximum(((ours > 0) & (theirs > 0)).sum(axis=1), 1)
        precision, recall = ((hits / np.maximum(x, 1)).sum(axis=1) / orders for x in (ours, theirs))
        weight = self._recall_weight
        below = np.maximum(weight * precision + recall, 1e-300)
        return np.asarray(100 * (1 + weight) * precision * recall / below)

    def from_sums(self, sums: list[int]) -> float:
        """Return the F2 of precision and recall, averaged over the n-gram orders on both sides."""
        orders = zip(sums[::3], sums[1::3], sums[2::3], strict=True)
        rates = [(hits / ours, hits / theirs) for ours, theirs, hits in orders if ours and theirs]
        if not any(map(any, rates)):
            return 0.0
        # From Python 3.12 on, `sum` rounds differently from sacrebleu's loop.
        precision, recall = (reduce(add, x) / len(rates) for x in zip(*rates, strict=True))
        weight = self._recall_weight
        return float(100 * ((1 + weight) * precision * recall / (weight * precision + recall)))


def _words(line: str) -> list[str]:
    return [part for x in line.split() for part in ((x,) if x.isalpha() else _WORD.findall(x))]


def _units(lines: list[str]) -> list[Lines]:
    """Return the lines as characters without spaces, and as words."""
    return [["".join(line.split()) for line in lines], list(map(_words, lines))]
