"""TER, the translation edit rate, from sacrebleu's own search for edits."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics import TER

from pivotlab.core.errors import PivotlabError
from pivotlab.core.varieties import script_of
from pivotlab.translation.scoring.metrics.base import CountingMetric
from pivotlab.translation.scoring.metrics.ngrams import Numbers

# The search keeps a table of the output's words by the reference's, and fills it up to 1,000 times.
_MOST_WORDS = 2_000  # on both sides; one side may have more if the other has fewer


class Ter(CountingMetric):
    def __init__(self, references: list[str], language: str, resource: object = None) -> None:
        super().__init__(references, language)
        is_han = script_of(language) in ("Hans", "Hant", "Jpan")  # then each character is a word
        self._ter = TER(normalized=is_han, asian_support=is_han, references=[[""]])
        self.signature = str(self._ter.get_signature())
        # Systems often agree on a line, and the search is slow.
        self._cached_count = cache(self._count)

    def statistics(self, lines: list[str]) -> Numbers:
        for number, texts in enumerate(zip(lines, self.references, *self.further, strict=True), 1):
            if max(map(len, texts)) > _MOST_WORDS:
                self._require_searchable(number, texts)
        return np.array([self._cached_count(index, line) for index, line in enumerate(lines)])

    def _require_searchable(self, number: int, texts: tuple[str, ...]) -> None:
        words, *reference_words = [len(self._ter.tokenizer(text).split()) for text in texts]
        longest = max(reference_words)
        if words * longest > _MOST_WORDS**2:
            raise PivotlabError(
                f"line {number} has {words:,} words, and its reference {longest:,}. TER is "
                f"limited to {_MOST_WORDS:,} words against {_MOST_WORDS:,}. Split the text into "
                "sentences or paragraphs, or score without TER"
            )

    def _count(self, index: int, line: str) -> tuple[int, int]:
        """Return the edits and the references' mean length, both times the number of references."""
        references = [lines[index] for lines in (self.references, *self.further)]
        result = self._ter.sentence_score(line, references)
        return result.num_edits * len(references), round(result.ref_length * len(references))

    def from_sums(self, sums: list[int]) -> float:
        return float(self.from_many_sums(np.array([sums]))[0])

    def from_many_sums(self, sums: Numbers) -> NDArray[np.float64]:
        edits, length = sums.T
        return np.asarray(100 * np.where(length > 0, edits / np.maximum(length, 1), edits > 0))
