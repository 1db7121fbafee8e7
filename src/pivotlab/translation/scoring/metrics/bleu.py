"""BLEU, exactly as sacrebleu computes it."""

import re
from collections.abc import Sequence
from functools import cached_property
from string import punctuation

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics import BLEU

from pivotlab.core.varieties import is_unspaced, script_of
from pivotlab.translation.scoring.metrics.base import CountingMetric
from pivotlab.translation.scoring.metrics.ngrams import Ngrams, Numbers
from pivotlab.translation.scoring.metrics.symbols import Symbols, Tokens

# Most words have no punctuation of ASCII, or one mark at their end, which 13a splits off. This
# pattern finds that many times as fast as the tokeniser does.
_SIMPLE_WORD = re.compile(f"([^{re.escape(punctuation)}]+)([.,:;!?]?)")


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
        self._tokens = Tokens(self._split_word)
        self.signature = str(self._bleu.get_signature())

    def spaced(self, line: str) -> str:
        """Put spaces between a line's tokens or, for 13a, leave its words to `_split_word`."""
        return line if self._by_word else str(self._bleu.tokenizer(line.rstrip()))

    def _split_word(self, word: str) -> Sequence[str]:
        if not self._by_word or word.isalpha():
            return (word,)
        simple = _SIMPLE_WORD.fullmatch(word)
        return list(filter(None, simple.groups())) if simple else self._bleu.tokenizer(word).split()

    def _symbols(self, lines: list[str]) -> Symbols:
        return self._tokens.symbols([self.spaced(line) for line in lines])

    @cached_property
    def _index(self) -> tuple[Ngrams, Numbers]:
        """Return the references' n-grams, and their lengths in order: [references, lines]."""
        references = [self._symbols(lines) for lines in (self.references, *self.further)]
        lengths = np.sort([reference.lengths for reference in references], axis=0)
        return Ngrams(references, self._bleu.max_ngram_order), lengths

    def statistics(self, lines: list[str]) -> Numbers:
        """Count each line's reference length, then its matching n-grams, then all its n-grams.

        The length is that of the closest reference, or of the shorter of two that are as close.
        """
        ngrams, lengths = self._index
        hypotheses = self._symbols(lines)
        closest = abs(lengths - hypotheses.lengths).argmin(axis=0)
        orders = ngrams.count(hypotheses)
        matching = [counts.matching for counts in orders]
        totals = [counts.hypothesis for counts in orders]
        return np.column_stack([lengths[closest, np.arange(len(lines))], *matching, *totals])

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
