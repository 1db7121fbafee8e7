"""The work that a plan needs, counted before any of it is done."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pivotlab.classification.data.examples import Example, all_fields, as_json
from pivotlab.classification.data.splits import BY_ADAPTED_ENGINE, BY_ENGINE, TaskSplit
from pivotlab.classification.learners.registry import LEARNERS
from pivotlab.classification.learners.settings import FinetuneSettings
from pivotlab.classification.plan import Plan, PlannedRun
from pivotlab.core.sampling import evenly_spaced
from pivotlab.engines.text.sentences import split_sentences

_SAMPLE = 1000  # the texts from which a split's sentences and bytes are estimated


@dataclass(frozen=True)
class Size:
    examples: int
    sentences: float  # a text that is repeated counts once, as it is translated once
    bytes: float  # when stored


@dataclass(frozen=True)
class Workload:
    sentences: float  # to translate with the unadapted engine
    adapted_engines: int
    adapted_sentences: float  # to translate with those
    classifiers: int
    updates: int  # of fine-tuning, unless it stops early
    predictions: int
    bytes: float  # of all splits, translated ones included


def measure(examples: list[Example], language: str, splitter: str | None) -> Size:
    if not examples:
        return Size(0, 0, 0)
    texts = list(dict.fromkeys(all_fields(examples)))
    some_texts = evenly_spaced(texts, _SAMPLE)
    lines = [line for text in some_texts for line in text.split("\n") if line.strip()]
    sentences = len(lines)
    if splitter:
        sentences = sum(len(split_sentences(line, language, splitter)) for line in lines)
    some_examples = evenly_spaced(examples, _SAMPLE)
    stored = sum(len(as_json(example).encode()) for example in some_examples)
    return Size(
        examples=len(examples),
        sentences=sentences * len(texts) / len(some_texts),
        bytes=stored * len(examples) / len(some_examples),
    )


def workload(
    plan: Plan,
    given: Mapping[TaskSplit, Size],
    runs: Sequence[PlannedRun[Any]],
    settings: FinetuneSettings,
) -> Workload:
    """Count the work from the given splits' sizes. A translation is as large as its source."""
    sizes = dict(given)
    for split in plan.translated_splits():
        sizes[split] = sizes[split.origin]

    updates = predictions = 0
    for run in runs:
        predictions += sum(sizes[evaluation.test].examples for evaluation in run.evaluations)
        if LEARNERS[settings.learner].updates_encoder:
            examples = sum(sizes[split].examples for split in run.train)
            updates += settings.epochs_for(run) * math.ceil(examples / settings.batch)
    return Workload(
        sentences=sum(sizes[split].sentences for split in plan.splits(BY_ENGINE)),
        adapted_engines=len(plan.adaptations()),
        adapted_sentences=sum(sizes[split].sentences for split in plan.splits(BY_ADAPTED_ENGINE)),
        classifiers=len(runs),
        updates=updates,
        predictions=predictions,
        bytes=sum(sizes[split].bytes for split in plan.splits()),
    )
