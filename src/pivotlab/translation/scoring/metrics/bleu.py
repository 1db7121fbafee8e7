"""BLEU, exactly as sacrebleu computes it."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics import BLEU

from pivotlab.core.varieties import is_unspaced, script_of
from pivotlab.translation.scoring.metrics.base import CountingMetric
from pivotlab.translation.scoring.metrics.ngrams import Ngrams, Numbers

_TOKENISED = BLEU(tokenize="none", effective_order=True)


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
        self._bleu = BLEU(references=[[""]], tokenize=tokeniser)  # a dummy, to sign as nrefs:1
        # 13a looks no further than a word, so each distinct word is tokenised once.
        self._by_word = tokeniser == "13a"
        self._tokens = cache(lambda word: [word] if word.isalpha() else self._tokenise(word))
        self._ngrams = Ngrams(list(map(self.words, references)), self._bleu.max_ngram_order)
        self.signature = str(self._bleu.get_signature())

    def words(self, line: str) -> list[str]:
        if self._by_word:
            return [token for word in line.split() for token in self._tokens(word)]
        return self._tokenise(line.rstrip())

    def _tokenise(self, text: str) -> list[str]:
        return list(self._bleu.tokenizer(text).split())

    def statistics(self, lines: list[str]) -> Numbers:
        if self.further:  # an n-gram's count is clipped over all references, which sacrebleu does
            return np.array(list(map(self._against_all, lines, self.references, *self.further)))
        counts = self._ngrams.count(list(map(self.words, lines)))
        totals, _, references, matching = zip(*counts, strict=True)
        return np.column_stack([references[0], *matching, *totals])

    def _against_all(self, *texts: str) -> list[int]:
        line, *references = (" ".join(self.words(text)) for text in texts)
        found = _TOKENISED.sentence_score(line, references)
        return [found.ref_len, *found.counts, *found.totals]

    def from_many_sums(self, sums: Numbers) -> NDArray[np.float64]:
        wanted, matching, totals = np.split(sums, [1, 1 + self._bleu.max_ngram_order], axis=1)
        smoothed = np.where(matching > 0, matching, 0.5 ** np.cumsum(matching == 0, axis=1))
        precision = np.exp(np.log(smoothed / np.maximum(totals, 1)).mean(axis=1))
        brevity = np.exp(np.minimum(0, 1 - wanted[:, 0] / np.maximum(totals[:, 0], 1)))
        return np.where(matching.any(axis=1) & totals.all(axis=1), 100 * brevity * precision, 0)

    def from_sums(self, sums: list[int]) -> float:
        order, smoothing = self._bleu.max_ngram_order, self._bleu.smooth_method
        wanted, matching, totals = sums[0], sums[1 : 1 + order], sums[1 + order :]
        return BLEU.compute_bleu(matching, totals, totals[0], wanted, smoothing).score
