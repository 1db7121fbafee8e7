"""BLEU, exactly as sacrebleu computes it."""

import numpy as np
from sacrebleu.metrics import BLEU

from pivotlab.core.varieties import is_unspaced, script_of
from pivotlab.scoring.metrics.base import CountingMetric
from pivotlab.scoring.metrics.ngrams import Ngrams, Numbers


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
        self._ngrams = Ngrams(list(map(self.words, references)), self._bleu.max_ngram_order)
        self.signature = str(self._bleu.get_signature())

    def words(self, line: str) -> list[str]:
        return list(self._bleu.tokenizer(line.rstrip()).split())

    def statistics(self, lines: list[str]) -> Numbers:
        counts = self._ngrams.count(list(map(self.words, lines)))
        totals, _, references, matching = zip(*counts, strict=True)
        return np.column_stack([references[0], *matching, *totals])

    def from_sums(self, sums: list[int]) -> float:
        order, smoothing = self._bleu.max_ngram_order, self._bleu.smooth_method
        wanted, matching, totals = sums[0], sums[1 : 1 + order], sums[1 + order :]
        return BLEU.compute_bleu(matching, totals, totals[0], wanted, smoothing).score
