"""A task's splits, the ways in which they are translated, and the files that hold them."""

from dataclasses import dataclass, replace
from pathlib import Path

from pivotlab.core.languages import ENGLISH
from pivotlab.core.manifests import Format

TASKS = Format("tasks", 2)  # version 1 lacks the tasks' `source` and `labelled`
TRANSLATED = Format("translated tasks", 1)
ADAPTED = Format("adapted tasks", 1)

ORIGINAL, OFFICIAL = "original", "official"  # a benchmark's text, and the translation it provides
VANILLA, DOMAIN, DOCUMENT = "vanilla", "domain", "document"  # unadapted and adapted engines
SOURCE = "source"  # as a translation's origin: the text in the task's source language
DRAWS = ("draw-1", "draw-2", "draw-3")  # further translations of a test set, by sampling


@dataclass(frozen=True)
class TranslationMethod:
    """How a split's text is made. Tables and file names call this its `way`."""

    folder: str  # where its files are stored, under the study's data folder
    origin: str | None = None  # the source split's `way`, or SOURCE
    engine: str = VANILLA
    draw: int | None = None  # added to the sampling seed; None means beam search


TRANSLATION_METHODS = {
    ORIGINAL: TranslationMethod("tasks"),
    OFFICIAL: TranslationMethod("tasks"),
    "beam": TranslationMethod("translated_tasks", SOURCE),
    "sampled": TranslationMethod("translated_tasks", SOURCE, draw=0),
    "beam-back": TranslationMethod("translated_tasks", "beam"),
    "sampled-back": TranslationMethod("translated_tasks", "sampled"),
    VANILLA: TranslationMethod("translated_tasks", ORIGINAL),
    **{way: TranslationMethod("translated_tasks", ORIGINAL, draw=n) for n, way in enumerate(DRAWS)},
    DOMAIN: TranslationMethod("adapted_tasks", ORIGINAL, engine=DOMAIN),
    DOCUMENT: TranslationMethod("adapted_tasks", ORIGINAL, engine=DOCUMENT),
}


@dataclass(frozen=True)
class TaskSplit:
    """A training or test set: original, or translated into, out of or through `language`."""

    name: str  # the task's name, or for `train` that of the training set, which tasks may share
    split: str
    language: str = ENGLISH
    way: str = ORIGINAL
    source: str = ENGLISH  # the language of the task's training set

    @property
    def method(self) -> TranslationMethod:
        return TRANSLATION_METHODS[self.way]

    @property
    def origin(self) -> "TaskSplit | None":
        """Return the split that the engine translates to make this one, if there is one."""
        if self.method.origin == SOURCE:
            return replace(self, language=self.source, way=ORIGINAL)
        return replace(self, way=self.method.origin) if self.method.origin else None

    @property
    def direction(self) -> tuple[str, str]:
        outward = self.method.origin == SOURCE
        return (self.source, self.language) if outward else (self.language, self.source)

    @property
    def fallback(self) -> "TaskSplit":
        """Return the split that supplies an example whose document translation lost a field."""
        return replace(self, way=VANILLA)

    def file(self, data: Path) -> Path:
        name = f"{self.split}.{self.language}.{self.way}.jsonl"
        return data / self.method.folder / self.name / name

    def sentence_pairs(self, data: Path) -> Path:
        """Return the file of source sentences beside their translations, for domain adaptation."""
        return self.file(data).with_suffix(".sentences.jsonl")
