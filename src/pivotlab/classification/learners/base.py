"""The inputs and outputs that all learners share."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Protocol

from pivotlab.classification.data.examples import Example, Examples, Probabilities
from pivotlab.classification.probabilities import likeliest
from pivotlab.core.manifests import Format
from pivotlab.core.sampling import evenly_spaced
from pivotlab.runtime.checkpoints import Checkpoint
from pivotlab.training.curves import Point

CLASSIFIER = Format("classifier", 1)  # the stored format of a fine-tuned classifier
# In version 1, the encoder is never in int8. Before version 3, no probe centres its languages,
# each has mean pooling, and an encoder in int8 is CTranslate2's.
PROBE = Format("probe", 3)
_CHECKED = 500  # the most examples on which training accuracy is measured


class TrainedClassifier(Protocol):
    def probabilities(self, examples: Sequence[Example], batch: int) -> list[Probabilities]: ...

    def too_long(self, example: Example) -> bool:
        """Say whether the classifier reads only the start of this example."""

    def save(self, folder: Path, start: Checkpoint) -> None: ...


@dataclass(frozen=True)
class ClassifierRun:
    title: str
    encoder: Checkpoint
    train: list[Examples]  # the originals, then any translations of them
    tests: list[Examples]
    seed: int
    keep: bool = False  # whether to store the classifier itself, and not only its predictions
    originals: int = 1  # the number of sets in `train` that are no translated copies
    unlabelled: Sequence[Examples] = ()  # text on which a probe centres each language
    self_trained: bool = False  # whether a probe also trains on its own labels for that text

    def examples(self, share_aside: float) -> tuple[list[Example], list[Example], list[Example]]:
        """Return the training examples, the untranslated ones among them, and the held-out ones."""
        originals = list(chain.from_iterable(self.train[: self.originals]))
        everything = [*originals, *chain.from_iterable(self.train[self.originals :])]
        aside = set_aside(originals, share_aside, self.seed)
        return (
            [example for example in everything if example.id not in aside],
            [example for example in originals if example.id not in aside],
            [example for example in everything if example.id in aside],
        )


@dataclass(frozen=True)
class TrainingSummary:
    examples: int  # the number trained on, translations included
    train_accuracy: float | None  # in percent, on a sample of the untranslated examples
    c: float | None = None  # the probe's inverse regularisation strength
    updates: int | None = None  # the training step of the fine-tuned weights that were kept
    converged: bool | None = None  # whether the held-out loss had stopped falling


@dataclass(frozen=True)
class Trained:
    classifier: TrainedClassifier
    curve: list[Point]
    summary: TrainingSummary


def set_aside(examples: Sequence[Example], share: float, seed: int) -> set[str]:
    """Draw a share of the examples, stratified by label, and return their ids.

    Every label keeps at least one example. Translations have their original's id, so filtering
    by id sets them aside with it.
    """
    shuffled = random.Random(seed).sample(list(examples), len(examples))
    kept = {example.label: example.id for example in shuffled}
    spare = [example for example in shuffled if example.id != kept[example.label]]
    spare.sort(key=lambda example: example.label)
    return {example.id for example in evenly_spaced(spare, round(share * len(examples)))}


def training_accuracy(classifier: TrainedClassifier, examples: list[Example], batch: int) -> float:
    checked = evenly_spaced(examples, _CHECKED)
    found = zip(checked, classifier.probabilities(checked, batch), strict=True)
    return 100 * fmean(likeliest(row) == example.label for example, row in found)
