"""The size of a plan's work, before any of it is done. A translation counts as its original."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pivotlab.classify.examples import read_examples
from pivotlab.classify.finetuning import FinetuneSettings
from pivotlab.classify.layout import Copy
from pivotlab.classify.runs import Planned
from pivotlab.core.sampling import evenly_spaced
from pivotlab.mt.sentences import split_sentences

_SAMPLE = 1000  # distinct texts of a set that are split into sentences


@dataclass(frozen=True)
class Size:
    examples: int
    sentences: float  # in its distinct texts
    bytes: int


class Workload:
    def __init__(self, data: Path, splitter: str | None) -> None:
        self._data, self._splitter = data, splitter
        self._measure = cache(self._read)

    def _read(self, copy: Copy) -> Size:
        examples = read_examples(path := copy.file(self._data))
        texts = list(dict.fromkeys(text for example in examples for text in example.fields))
        sample, splitter = evenly_spaced(texts, _SAMPLE), self._splitter
        lines = [line for text in sample for line in text.split("\n") if line.strip()]
        found = sum(
            len(split_sentences(x, copy.language, splitter)) if splitter else 1 for x in lines
        )
        return Size(len(examples), found * len(texts) / len(sample), path.stat().st_size)

    def size(self, copy: Copy) -> Size:
        return self.size(copy.origin) if copy.origin else self._measure(copy)

    def sentences(self, copies: Iterable[Copy]) -> float:
        return sum(self.size(copy).sentences for copy in copies)

    def updates(self, runs: Iterable[Planned[Any]], tune: FinetuneSettings) -> int:
        """Count the fine-tuning updates, of which early stopping may leave some out."""
        if tune.learner == "probe":
            return 0
        return sum(
            (tune.epochs if len(run.train) == 1 else tune.augmented_epochs)
            * math.ceil(sum(self.size(copy).examples for copy in run.train) / tune.batch)
            for run in runs
        )
