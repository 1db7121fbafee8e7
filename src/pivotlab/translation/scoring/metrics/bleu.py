"""BLEU, exactly as sacrebleu computes it."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics import BLEU

from pivotlab.core.varieties import is_unspaced, script_of
from pivotlab.translation.scoring.metrics.base import CountingMetric
from pivotlab.translation.scoring.metrics.ngrams import Ngrams, Numbers

_PRETOKENISED_BLEU = BLEU(tokenize="none", effective_order=True)


def _tokeniser(language: str) -> str:
    """Choose by script, since sacrebleu's default tokeniser needs spaces between words."""
    if script_of(language) in ("Hans", "Hant"):
        return "zh"
    return "char" if is_unspaced(language) else "13a"


class Bleu(CountingMetric):
    """BLEU with sacrebleu's tokenisers and formula; only the n-gram counting is reimplemented."""

    def __init__(self, references: list[str], language: str, tokeniser: str | None = None) -> None:
        super().__init__(references, language)
        tokeniser = tokeniser or _tokeniser(language)
        self._bleu = BLEU(references=[[""]], tokenize=tokeniser)  # a signature needs references
        # 13a looks no further than a word, so each distinct word is tokenised once.
        self._by_word = tokeniser == "13a"
        self._word_tokens = cache(self._tokenise_word)
        self._ngrams = Ngrams(list(map(self.words, references)), self._bleu.max_ngram_order)
        self.signature = str(self._bleu.get_signature())

    def words(self, line: str) -> list[str]:
        if self._by_word:
            return [token for word in line.split() for token in self._word_tokens(word)]
        return self._tokenise(line.rstrip())

    def _tokenise_word(self, word: str) -> list[str]:
        return [word] if word.isalpha() else self._tokenise(word)

    def _tokenise(self, text: str) -> list[str]:
        return list(self._bleu.tokenizer(text).split())

    def statistics(self, lines: list[str]) -> Numbers:
        """Count each line's reference length, then its matching n-grams, then all its n-grams."""
        if self.further:  # an n-gram's count is clipped over all references, which sacrebleu does
            rows = zip(lines, self.references, *self.further, strict=True)
            return np.array([self._count_with_sacrebleu(*texts) for texts in rows])
        orders = self._ngrams.count([self.words(line) for line in lines])
        matching = [counts.matching for counts in orders]
        totals = [counts.hypothesis for counts in orders]
        return np.column_stack([orders[0].reference, *matching, *totals])

    def _count_with_sacrebleu(self, line: str, *references: str) -> list[int]:
        tokenised = [" ".join(self.words(reference)) for reference in references]
        result = _PRETOKENISED_BLEU.sentence_score(" ".join(self.words(line)), tokenised)
        return [result.ref_len, *result.counts, *result.totals]

    def from_sums(self, sums: list[int]) -> float:
        order = self._bleu.max_ngram_order
        reference_length, matching, totals = sums[0], sums[1 : 1 + order], sums[1 + order :]
        smoothing = self._bleu.smooth_method
        return BLEU.compute_bleu(matching, totals, totals[0], reference_length, smoothing).score

    def from_many_sums(self, sums: Numbers) -> NDArray[np.float64]:
        order = self._bleu.max_ngram_order
        reference_length = sums[:, 0]
        matching, totals = sums[:, 1 : 1 + order], sums[:, 1 + order :]
        # sacrebleu's default smoothing: the k-th order without a match counts 1 / 2**k matches.
        smoothed = np.where(matching > 0, matching, 0.5 ** np.cumsum(matching == 0, axis=1))
        precision = np.exp(np.log(smoothed / np.maximum(totals, 1)).mean(axis=1))
        brevity = np.exp(np.minimum(0, 1 - reference_length / np.maximum(totals[:, 0], 1)))
        return np.where(matching.any(axis=1) & totals.all(axis=1), 100 * brevity * precision, 0)
