"""A linear probe: logistic regression on the embeddings of a frozen encoder."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from pivotlab.classification.data.examples import Example, Probabilities
from pivotlab.classification.learners.base import (
    PROBE,
    ClassifierRun,
    Trained,
    TrainingSummary,
    training_accuracy,
)
from pivotlab.classification.learners.embeddings import CachedEmbedder, Embedder
from pivotlab.classification.learners.head import Head, Vectors
from pivotlab.classification.learners.int8 import can_quantise
from pivotlab.classification.learners.regression import Features, fit_head
from pivotlab.classification.learners.settings import FinetuneSettings, ProbeSettings
from pivotlab.runtime import hardware
from pivotlab.runtime.checkpoints import Checkpoint

WEIGHTS = "probe.safetensors"


@dataclass(frozen=True)
class Probe:
    embedder: Embedder
    normalise: bool
    head: Head

    @classmethod
    def fit(
        cls, embedder: Embedder, examples: Sequence[Example], settings: ProbeSettings, seed: int
    ) -> Self:
        labelled = Features(examples, features(embedder, examples, settings.normalise))
        return cls(embedder, settings.normalise, fit_head(labelled, settings, seed))

    def probabilities(self, examples: Sequence[Example], batch: int = 0) -> list[Probabilities]:
        """Return the probability of each label or candidate. `batch` is ignored."""
        if not examples:
            return []
        return self.head.probabilities(examples, features(self.embedder, examples, self.normalise))

    def too_long(self, example: Example) -> bool:
        return any(self.embedder.too_long(text) for texts in example.inputs for text in texts)

    def save(self, folder: Path, start: Checkpoint) -> None:
        self.embedder.save(folder)
        save_file({"weight": self.head.weight, "bias": self.head.bias}, folder / WEIGHTS)
        facts = {"labels": self.head.labels, "c": self.head.c, "normalise": self.normalise}
        origin = {"encoder": start.name, "revision": start.revision}
        PROBE.write(folder, max_tokens=self.embedder.max_tokens, **facts, **origin)

    @classmethod
    def load(cls, folder: Path) -> Self:
        facts = PROBE.read(folder)
        head = Head(facts["labels"], c=facts["c"], **load_file(folder / WEIGHTS))
        return cls(Embedder(folder, facts["max_tokens"]), facts["normalise"], head)


def train_probe(run: ClassifierRun, settings: FinetuneSettings, state: Path) -> Trained:
    examples, originals, _ = run.examples(1 - settings.probe.sample)
    embedder = CachedEmbedder(run.encoder, settings.max_tokens, precision(settings, run.encoder))
    probe = Probe.fit(embedder, examples, settings.probe, run.seed)
    accuracy = training_accuracy(probe, originals, settings.batch)
    return Trained(probe, [], TrainingSummary(len(examples), accuracy, c=probe.head.c))


def precision(settings: FinetuneSettings, encoder: Checkpoint) -> str:
    possible = hardware.device() == "cpu" and can_quantise(encoder.folder)
    return settings.probe.precision if possible else "float32"


def describe(settings: FinetuneSettings) -> str:
    text = "Each classifier is a linear probe on a frozen encoder"
    if (share := settings.probe.sample) < 1:
        text += f", and each seed draws its own {share:.0%} of the training examples"
    return f"{text}."


def features(embedder: Embedder, examples: Sequence[Example], normalise: bool) -> Vectors:
    """Return a feature vector for each example, or for each candidate paired with its context.

    A pair of embeddings u and v becomes [u, v, |u - v|, u * v], as in InferSent.
    """
    rows = [texts for example in examples for texts in example.inputs]
    vectors = embedder([text for row in rows for text in row])
    if normalise:
        vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    if len(rows[0]) == 1:
        return vectors
    u, v = vectors[::2], vectors[1::2]
    # Rescale u * v: for unit vectors it is so small that the L2 penalty would suppress it.
    scale = math.sqrt(u.shape[1]) if normalise else 1
    return np.hstack([u, v, np.abs(u - v), scale * u * v])
