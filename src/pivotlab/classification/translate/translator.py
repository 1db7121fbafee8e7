"""Translating labelled examples. The stages and `predict` both go through `ExampleTranslator`."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from pivotlab.classification.adapt.pairs import write_pairs
from pivotlab.classification.data.examples import Example, read_examples, write_examples
from pivotlab.classification.data.splits import DOCUMENT, TaskSplit
from pivotlab.engines.checkpoints.documents import translate_documents
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.decoding import Decoding
from pivotlab.engines.engine import Engine
from pivotlab.engines.jobs import Advance, TranslationCounts, TranslationJob
from pivotlab.engines.spreading import spread
from pivotlab.runtime.console import progress


@dataclass(frozen=True)
class TranslatedExamples:
    examples: list[Example]
    counts: TranslationCounts | None = None
    sentences: Sequence[tuple[str, str]] = ()  # pairs of a source sentence and its translation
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
        fallback: Callable[[list[Example]], list[Example]],
        advance: Advance = lambda texts: None,
    ) -> TranslatedExamples:
        """Translate examples as `split` says. `fallback` translates the documents that fail."""
        draw = split.method.draw
        seed = self.sampling.seed + (draw or 0)
        decoding = self.beam if draw is None else replace(self.sampling, seed=seed)
        job = TranslationJob(_texts(split, examples), *split.direction)
        if split.way != DOCUMENT:
            (result,) = self.engine.translate([job], decoding, advance)
            fields = iter(result.texts)
            translated = [example.with_fields(fields) for example in examples]
            owners = [example for example in examples for _ in example.fields]
            untranslated = [owners[index] for index, x in result.faults.items() if x.failed]
            return TranslatedExamples(
                translated, result.counts, result.sentences, untranslated=untranslated
            )
        outputs = translate_documents(cast(ModelEngine, self.engine), job, decoding, advance)
        pairs = list(zip(examples, outputs, strict=True))
        failed = [example for example, text in pairs if text is None]
        spare = iter(fallback(failed) if failed else [])
        translated = [next(spare) if text is None else _restored(x, text) for x, text in pairs]
        return TranslatedExamples(translated, fell_back=100 * len(failed) / len(examples))

    def write(self, split: TaskSplit, data: Path) -> TranslatedExamples:
        """Translate the split that `split` is made from, and write the result to `split`'s file."""
        examples = read_examples(origin_file(split, data))

        def stored_fallback(failed: list[Example]) -> list[Example]:
            stored = dict(zip(examples, read_examples(split.fallback.file(data)), strict=True))
            return [stored[example] for example in failed]

        with progress(split.name, len(_texts(split, examples))) as bar:
            result = self(split, examples, stored_fallback, bar.update)
        write_examples(split.file(data), result.examples)
        return result

    def write_all(
        self, title: str, splits: list[TaskSplit], data: Path, with_pairs: Collection[TaskSplit]
    ) -> list[TranslatedExamples]:
        """Translate and write the splits in parallel, and return their counts without the texts.

        The splits in `with_pairs` also get a file of sentence pairs, for domain adaptation.
        """

        def job(split: TaskSplit) -> TranslatedExamples:
            result = self.write(split, data)
            if split in with_pairs:
                write_pairs(split.sentence_pairs(data), result.sentences)
            return replace(result, examples=[], sentences=(), untranslated=())

        sizes = {split: origin_file(split, data).stat().st_size for split in splits}
        return spread(self.engine, title, job, splits, sizes.__getitem__, lambda x: [x.direction])


def origin_file(split: TaskSplit, data: Path) -> Path:
    assert split.origin
    return split.origin.file(data)


def as_document(example: Example) -> str:
    return "\n".join(example.fields)


def _texts(split: TaskSplit, examples: list[Example]) -> list[str]:
    if split.way == DOCUMENT:
        return list(map(as_document, examples))
    return [text for example in examples for text in example.fields]


def _restored(example: Example, document: str) -> Example:
    """Split a translated document back into the example's fields, by their numbers of lines."""
    lines = iter(document.split("\n"))
    fields = ("\n".join(next(lines) for _ in text.split("\n")) for text in example.fields)
    return example.with_fields(fields)
