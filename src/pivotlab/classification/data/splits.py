"""A task's splits, the kinds of translation that are made of them, and the files that hold them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from pivotlab.classification.data.examples import Examples, StoredExamples
from pivotlab.core.languages import ENGLISH
from pivotlab.core.manifests import Format

# Version 1 lacks the tasks' `source` and `labelled`. Before version 3, no example has a `unit`.
TASKS = Format("tasks", 3)
TRANSLATED = Format("translated tasks", 1)
ADAPTED = Format("adapted tasks", 1)

ORIGINAL, OFFICIAL = "original", "official"  # a benchmark's text, and the translation it provides
GOOGLE = "google"  # a translation of a test set by Google, which others have stored
VANILLA, DOMAIN, DOCUMENT = "vanilla", "domain", "document"  # unadapted and adapted engines
SOURCE = "source"  # as a translation's origin: the text in the task's source language
DRAWS = ("draw-1", "draw-2", "draw-3")  # further translations of a test set, by sampling

# Who makes a split. These also name the pipeline's folders.
GIVEN, BY_ENGINE, BY_ADAPTED_ENGINE = "tasks", "translated_tasks", "adapted_tasks"


@dataclass(frozen=True)
class TranslationKind:
    """How a split's text is made."""

    folder: str  # GIVEN, BY_ENGINE or BY_ADAPTED_ENGINE
    origin: str | None = None  # the `translation` of the split that it is made from, or SOURCE
    engine: str = VANILLA
    draw: int | None = None  # added to the sampling seed; None means beam search


TRANSLATION_KINDS = {  # result tables have these names in their column `way`
    ORIGINAL: TranslationKind(GIVEN),
    OFFICIAL: TranslationKind(GIVEN),
    GOOGLE: TranslationKind(GIVEN),
    "beam": TranslationKind(BY_ENGINE, SOURCE),
    "sampled": TranslationKind(BY_ENGINE, SOURCE, draw=0),
    "beam-back": TranslationKind(BY_ENGINE, "beam"),
    "sampled-back": TranslationKind(BY_ENGINE, "sampled"),
    VANILLA: TranslationKind(BY_ENGINE, ORIGINAL),
    **{name: TranslationKind(BY_ENGINE, ORIGINAL, draw=draw) for draw, name in enumerate(DRAWS)},
    DOMAIN: TranslationKind(BY_ADAPTED_ENGINE, ORIGINAL, engine=DOMAIN),
    DOCUMENT: TranslationKind(BY_ADAPTED_ENGINE, ORIGINAL, engine=DOCUMENT),
}


@dataclass(frozen=True)
class TaskSplit:
    """A training or test set: original, or translated into, out of or through `language`."""

    name: str  # the task's name, or for `train` that of the training set, which tasks may share
    split: str
    language: str = ENGLISH
    translation: str = ORIGINAL  # a key of TRANSLATION_KINDS
    source: str = ENGLISH  # the language of the task's training set

    @property
    def kind(self) -> TranslationKind:
        return TRANSLATION_KINDS[self.translation]

    @property
    def origin(self) -> "TaskSplit":
        """Return the split that an engine translates to make this one. A given split is its own."""
        if self.kind.origin == SOURCE:
            return replace(self, language=self.source, translation=ORIGINAL)
        return replace(self, translation=self.kind.origin or self.translation)

    @property
    def is_round_trip(self) -> bool:
        return self.origin.kind.folder != GIVEN

    @property
    def direction(self) -> tuple[str, str]:
        if self.kind.origin == SOURCE:
            return self.source, self.language
        return self.language, self.source

    @property
    def fallback(self) -> "TaskSplit":
        """Return the split that supplies an example whose document translation lost a field."""
        return replace(self, translation=VANILLA)

    def file(self, data: Path, subfolder: str = "") -> Path:
        """Return the split's file. `subfolder` is that of the engine's training seed."""
        folder = data / GIVEN if self.kind.folder == GIVEN else data / self.kind.folder / subfolder
        return folder / self.name / f"{self.split}.{self.language}.{self.translation}.jsonl"

    def sentence_pairs(self, data: Path, subfolder: str = "") -> Path:
        """Return the file of source sentences beside their translations, for domain adaptation."""
        return self.file(data, subfolder).with_suffix(".sentences.jsonl")


Splits = Mapping[TaskSplit, Examples]


def stored_splits(splits: Iterable[TaskSplit], data: Path, subfolder: str = "") -> Splits:
    """Return the splits as they are stored in a profile's data folder, without reading them yet."""
    return {split: StoredExamples(split.file(data, subfolder)) for split in splits}
