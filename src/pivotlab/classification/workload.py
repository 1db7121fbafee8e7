"""Estimates of a plan's work. A translated split is taken to be as large as its source."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pivotlab.classification.data.examples import read_examples
from pivotlab.classification.data.splits import TaskSplit
from pivotlab.classification.learners.registry import LEARNERS
from pivotlab.classification.learners.settings import FinetuneSettings
from pivotlab.classification.plan import PlannedRun
from pivotlab.core.sampling import evenly_spaced
from pivotlab.engines.sentences import split_sentences

_SAMPLE = 1000  # distinct texts from which a split's number of sentences is estimated


@dataclass(frozen=True)
class Size:
    examples: int
    bytes: int


class Workload:
    def __init__(self, data: Path, splitter: str | None) -> None:
        self._data, self._splitter = data, splitter
        self._measure, self._count = cache(self._read), cache(self._sentences)

    def _read(self, split: TaskSplit) -> Size:
        path = split.file(self._data)
        return Size(len(read_examples(path)), path.stat().st_size)

    def _sentences(self, split: TaskSplit) -> float:
        """Estimate a split's sentences, counting a repeated text once."""
        if split.origin:
            return self._count(split.origin)
        examples = read_examples(split.file(self._data))
        texts = list(dict.fromkeys(text for example in examples for text in example.fields))
        sample, splitter = evenly_spaced(texts, _SAMPLE), self._splitter
        lines = [line for text in sample for line in text.split("\n") if line.strip()]
        found = sum(
            len(split_sentences(x, split.language, splitter)) if splitter else 1 for x in lines
        )
        return found * len(texts) / len(sample)

    def size(self, split: TaskSplit) -> Size:
        return self.size(split.origin) if split.origin else self._measure(split)

    def sentences(self, splits: Iterable[TaskSplit]) -> float:
        return sum(map(self._count, splits))

    def updates(self, runs: Iterable[PlannedRun[Any]], tune: FinetuneSettings) -> int:
        """Count the planned fine-tuning updates. Early stopping may make fewer."""
        if not LEARNERS[tune.learner].updates_encoder:
            return 0
        return sum(
            tune.epochs_for(run)
            * math.ceil(sum(self.size(split).examples for split in run.train) / tune.batch)
            for run in runs
        )
