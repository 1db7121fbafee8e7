"""chrF++ and chrF, with the same results as sacrebleu."""

from functools import cached_property
from string import punctuation

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics import CHRF

from pivotlab.translation.scoring.metrics.base import CountingMetric
from pivotlab.translation.scoring.metrics.ngrams import Ngrams, Numbers
from pivotlab.translation.scoring.metrics.symbols import Tokens, characters


class Chrf(CountingMetric):
    word_order = 2

    def __init__(self, references: list[str], language: str, resource: None = None) -> None:
        super().__init__(references, language)
        chrf = CHRF(references=[[""]], word_order=self.word_order)
        self._character_ngrams = Ngrams([characters(references)], chrf.char_order)
        self._tokens = Tokens(_split_word)
        if self.word_order:
            self._word_ngrams = Ngrams([self._tokens.symbols(references)], chrf.word_order)
        self._recall_weight = chrf.beta**2
        self.signature = str(chrf.get_signature())

    def statistics(self, lines: list[str]) -> Numbers:
        """Count against the reference that gives each line its highest score."""
        if not self.further:
            return self._counts(lines)
        # [references, lines, statistics]
        counts = np.stack([metric._counts(lines) for metric in (self, *self._further_metrics)])
        best = np.argmax([self.from_many_sums(of_reference) for of_reference in counts], axis=0)
        return np.asarray(counts[best, np.arange(len(lines))])

    @cached_property
    def _further_metrics(self) -> list["Chrf"]:
        return [type(self)(references, language="") for references in self.further]

    def _counts(self, lines: list[str]) -> Numbers:
        """Return three columns for each order: the hypothesis's, reference's and shared n-grams."""
        orders = self._character_ngrams.count(characters(lines))
        if self.word_order:
            orders += self._word_ngrams.count(self._tokens.symbols(lines))
        columns = []
        for counts in orders:
            columns += [counts.matchable, counts.reference, counts.matching]
        return np.column_stack(columns)

    def from_sums(self, sums: list[int]) -> float:
        """Return the F2 of precision and recall, averaged over the n-gram orders on both sides."""
        precision = recall = 0.0
        orders = 0
        for hypothesis, reference, matching in zip(sums[::3], sums[1::3], sums[2::3], strict=True):
            if hypothesis and reference:
                precision += matching / hypothesis
                recall += matching / reference
                orders += 1
        if precision + recall == 0:
            return 0.0
        precision /= orders
        recall /= orders
        weight = self._recall_weight
        return float(100 * ((1 + weight) * precision * recall / (weight * precision + recall)))

    def from_many_sums(self, sums: Numbers) -> NDArray[np.float64]:
        hypothesis, reference, matching = sums[:, ::3], sums[:, 1::3], sums[:, 2::3]
        orders = np.maximum(((hypothesis > 0) & (reference > 0)).sum(axis=1), 1)
        precision = (matching / np.maximum(hypothesis, 1)).sum(axis=1) / orders
        recall = (matching / np.maximum(reference, 1)).sum(axis=1) / orders
        weight = self._recall_weight
        denominator = np.maximum(weight * precision + recall, 1e-300)
        return np.asarray(100 * (1 + weight) * precision * recall / denominator)


class PlainChrf(Chrf):
    """chrF without n-grams of words, as WMT publishes it."""

    word_order = 0


def _split_word(word: str) -> tuple[str, ...]:
    """As in sacrebleu, split one punctuation mark off: from the end, or else from the start."""
    if len(word) > 1:
        if word[-1] in punctuation:
            return word[:-1], word[-1]
        if word[0] in punctuation:
            return word[0], word[1:]
    return (word,)
