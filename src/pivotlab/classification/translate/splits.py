"""Translating a task's splits: out of the source language, into it, and there and back."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import field, replace
from functools import partial
from pathlib import Path

from pivotlab.classification.adapt.pairs import Pairs, write_pairs
from pivotlab.classification.data.examples import Example, write_examples
from pivotlab.classification.data.splits import Splits, TaskSplit
from pivotlab.classification.translate.translator import (
    ExampleTranslator,
    TranslatedExamples,
    texts_to_translate,
)
from pivotlab.core.settings import Section
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.engine import Engine
from pivotlab.engines.spreading import spread
from pivotlab.runtime.console import progress

# Writes a translated split away, and returns it with files in place of its texts.
Store = Callable[[TaskSplit, TranslatedExamples], TranslatedExamples]


class TranslateTasksSettings(Section):
    engine: str  # a model that the profile trains, a hub id, a folder or an engine file
    runtime: Runtime = field(default_factory=Runtime)
    beam: Decoding = field(default_factory=lambda: Decoding(beam=4))
    # For translate-train, and for the first leg of a round trip.
    sampling: Decoding = field(default_factory=lambda: Decoding(top_p=0.8))

    def __post_init__(self) -> None:
        if self.beam.top_p is not None or self.sampling.top_p is None:
            raise ValueError("sampling needs top_p, and beam must not have it")

    def translator(self, engine: Engine) -> ExampleTranslator:
        return ExampleTranslator(engine, self.beam, self.sampling)


def translate_splits(
    translator: ExampleTranslator,
    wanted: Sequence[TaskSplit],
    splits: Splits,
    store: Store | None = None,
    engine_name: str = "",
) -> dict[TaskSplit, TranslatedExamples]:
    """Make the wanted splits in parallel, from `splits` and, for a round trip, from each other.

    A study that does not fit in memory passes `store`, which runs in the process that has just
    translated a split.
    """
    engine, available = translator.engine, dict(splits)
    results: dict[TaskSplit, TranslatedExamples] = {}
    for is_way_back in (False, True):
        wave = [split for split in wanted if split.is_round_trip == is_way_back]
        activity = "Translating the tasks back" if is_way_back else "Translating the tasks"
        translated = spread(
            engine,
            f"{activity} with {engine_name or engine.name}",
            partial(_translate, translator, available, store),
            wave,
            size=lambda split: len(available[split.origin]),
            directions=lambda split: [split.direction],
        )
        results |= dict(zip(wave, translated, strict=True))
        available.update({split: results[split].examples for split in wave})
    engine.close()
    return {split: results[split] for split in wanted}


def _translate(
    translator: ExampleTranslator, splits: Splits, store: Store | None, split: TaskSplit
) -> TranslatedExamples:
    examples = list(splits[split.origin])

    def by_sentence(failed: list[Example]) -> list[Example]:
        translations = dict(zip(examples, splits[split.fallback], strict=True))
        return [translations[example] for example in failed]

    with progress(split.name, len(texts_to_translate(split, examples))) as bar:
        result = translator(split, examples, by_sentence, bar.update)
    return store(split, result) if store else result


def store_in(
    data: Path, with_sentence_pairs: Collection[TaskSplit] = (), subfolder: str = ""
) -> Store:
    """Return a `Store` that writes to a profile's data folder, for one seed of the engine."""

    def store(split: TaskSplit, result: TranslatedExamples) -> TranslatedExamples:
        sentences: Pairs = []
        if split in with_sentence_pairs:
            sentences = write_pairs(split.sentence_pairs(data, subfolder), result.sentences)
        examples = write_examples(split.file(data, subfolder), result.examples)
        return replace(result, examples=examples, sentences=sentences, untranslated=())

    return store
