"""Translating labelled examples. The stages, `compare` and `predict` all go through this class."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

from pivotlab.classification.adapt.pairs import Pairs
from pivotlab.classification.data.examples import Example, Examples, all_fields
from pivotlab.classification.data.splits import DOCUMENT, TaskSplit
from pivotlab.engines.checkpoints.documents import translate_documents
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.decoding import Decoding
from pivotlab.engines.engine import Engine
from pivotlab.engines.jobs import Advance, TranslationCounts, TranslationJob

# Returns the unadapted engine's translations of the examples whose document lost a field.
Fallback = Callable[[list[Example]], list[Example]]


@dataclass(frozen=True)
class TranslatedExamples:
    examples: Examples
    counts: TranslationCounts | None = None
    sentences: Pairs = field(default_factory=list)  # each source sentence with its translation
    fell_back: float | None = None  # percentage of documents whose translation lost a field
    untranslated: Sequence[Example] = ()  # the given examples with a sentence left as it was


@dataclass(frozen=True)
class ExampleTranslator:
    engine: Engine
    beam: Decoding
    sampling: Decoding

    def __call__(
        self,
        split: TaskSplit,
        examples: list[Example],
        fallback: Fallback,
        advance: Advance = lambda texts: None,
    ) -> TranslatedExamples:
        """Translate examples in the direction and in the manner that `split` describes."""
        job = TranslationJob(texts_to_translate(split, examples), *split.direction)
        if split.translation == DOCUMENT:
            return self._as_documents(job, examples, fallback, advance)
        (result,) = self.engine.translate([job], self._decoding(split), advance)
        fields = iter(result.texts)
        owners = [example for example in examples for _ in example.fields]
        return TranslatedExamples(
            [example.with_fields(fields) for example in examples],
            result.counts,
            result.sentences,
            untranslated=[owners[text] for text, faults in result.faults.items() if faults.failed],
        )

    def _decoding(self, split: TaskSplit) -> Decoding:
        if split.kind.draw is None:
            return self.beam
        return replace(self.sampling, seed=self.sampling.seed + split.kind.draw)

    def _as_documents(
        self, job: TranslationJob, examples: list[Example], fallback: Fallback, advance: Advance
    ) -> TranslatedExamples:
        documents = translate_documents(cast(ModelEngine, self.engine), job, self.beam, advance)
        pairs = list(zip(examples, documents, strict=True))
        failed = [example for example, document in pairs if document is None]
        by_sentence = iter(fallback(failed) if failed else [])
        translated = [
            next(by_sentence) if document is None else _split_into_fields(example, document)
            for example, document in pairs
        ]
        return TranslatedExamples(translated, fell_back=100 * len(failed) / len(examples))


def texts_to_translate(split: TaskSplit, examples: list[Example]) -> list[str]:
    if split.translation == DOCUMENT:
        return [example.document for example in examples]
    return all_fields(examples)


def _split_into_fields(example: Example, document: str) -> Example:
    """Split a translated document back into the example's fields, by their numbers of lines."""
    lines = iter(document.split("\n"))
    fields = ("\n".join(next(lines) for _ in text.split("\n")) for text in example.fields)
    return example.with_fields(fields)
