"""A linear probe: logistic regression on the embeddings of a frozen encoder."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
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
from pivotlab.classification.learners.int8 import can_convert
from pivotlab.classification.learners.pooling import unit_length
from pivotlab.classification.learners.regression import Features, fit_head, self_train
from pivotlab.classification.learners.settings import FinetuneSettings, ProbeSettings
from pivotlab.runtime import hardware
from pivotlab.runtime.checkpoints import Checkpoint

WEIGHTS = "probe.safetensors"
OTHER = ""  # the key of the centre for a language that has none of its own

Centres = Mapping[str, Vectors]  # each language's mean embedding


@dataclass(frozen=True)
class Probe:
    embedder: Embedder
    normalise: bool
    head: Head
    centres: Centres = field(default_factory=dict)  # empty unless it centres each language

    @classmethod
    def fit(
        cls,
        embedder: Embedder,
        examples: Sequence[Example],
        settings: ProbeSettings,
        seed: int,
        unlabelled: Sequence[Example] = (),
        self_trained: bool = False,
    ) -> Self:
        """Fit a head. With `unlabelled` text, first centre each language's embeddings."""
        normalise = settings.normalise
        centres = language_centres(embedder, examples, unlabelled, normalise) if unlabelled else {}
        labelled = Features(examples, features(embedder, examples, normalise, centres))
        head = fit_head(labelled, settings, seed)
        if self_trained:
            rows = features(embedder, unlabelled, normalise, centres)
            head = self_train(head, labelled, Features(unlabelled, rows))
        return cls(embedder, normalise, head, centres)

    def probabilities(self, examples: Sequence[Example], batch: int = 0) -> list[Probabilities]:
        """Return the probability of each label or candidate. `batch` is ignored."""
        if not examples:
            return []
        rows = features(self.embedder, examples, self.normalise, self.centres)
        return self.head.probabilities(examples, rows)

    def too_long(self, example: Example) -> bool:
        return any(self.embedder.too_long(text) for texts in example.inputs for text in texts)

    def save(self, folder: Path, start: Checkpoint) -> None:
        self.embedder.save(folder)
        weights = {"weight": self.head.weight, "bias": self.head.bias}
        if self.centres:
            weights["centres"] = np.stack(list(self.centres.values()))
        save_file(weights, folder / WEIGHTS)
        facts = {"labels": self.head.labels, "c": self.head.c, "normalise": self.normalise}
        facts["centred_languages"] = list(self.centres)
        origin = {"encoder": start.name, "revision": start.revision}
        PROBE.write(folder, max_tokens=self.embedder.max_tokens, **facts, **origin)

    @classmethod
    def load(cls, folder: Path) -> Self:
        facts = PROBE.read(folder)
        weights = load_file(folder / WEIGHTS)
        head = Head(facts["labels"], weights["weight"], weights["bias"], facts["c"])
        languages = facts.get("centred_languages", [])
        centres = dict(zip(languages, weights.get("centres", []), strict=True))
        return cls(Embedder(folder, facts["max_tokens"]), facts["normalise"], head, centres)


def train_probe(run: ClassifierRun, settings: FinetuneSettings, state: Path) -> Trained:
    examples, originals, _ = run.examples(1 - settings.probe.sample)
    unlabelled = list(chain.from_iterable(run.unlabelled))
    embedder = CachedEmbedder(run.encoder, settings.max_tokens, precision(settings, run.encoder))
    probe = Probe.fit(embedder, examples, settings.probe, run.seed, unlabelled, run.self_trained)
    accuracy = training_accuracy(probe, originals, settings.batch)
    return Trained(probe, [], TrainingSummary(len(examples), accuracy, c=probe.head.c))


def precision(settings: FinetuneSettings, encoder: Checkpoint) -> str:
    possible = hardware.device() == "cpu" and can_convert(encoder.folder)
    return settings.probe.precision if possible else "float32"


def describe(settings: FinetuneSettings) -> str:
    text = "Each classifier is a linear probe on a frozen encoder"
    if (share := settings.probe.sample) < 1:
        text += f", and each seed draws its own {share:.0%} of the training examples"
    return f"{text}."


def language_centres(
    embedder: Embedder, labelled: Sequence[Example], unlabelled: Sequence[Example], normalise: bool
) -> Centres:
    """Return the mean embedding of the source language, and of each with unlabelled text."""
    by_language = defaultdict(list)
    source = labelled[0].language
    for example in [*(row for row in labelled if row.language == source), *unlabelled]:
        by_language[example.language].append(example)
    centres = {
        language: _embedded(embedder, examples, normalise).mean(axis=0)
        for language, examples in by_language.items()
    }
    return {**centres, OTHER: np.mean(list(centres.values()), axis=0)}


def features(
    embedder: Embedder, examples: Sequence[Example], normalise: bool, centres: Centres | None = None
) -> Vectors:
    """Return a feature vector for each example, or for each candidate paired with its context.

    A pair of embeddings u and v becomes [u, v, |u - v|, u * v], as in InferSent.
    """
    vectors = _embedded(embedder, examples, normalise)
    if centres:
        of_examples = [centres.get(example.language, centres[OTHER]) for example in examples]
        texts_per_example = [sum(map(len, example.inputs)) for example in examples]
        vectors = vectors - np.repeat(of_examples, texts_per_example, axis=0)
        if normalise:
            vectors = unit_length(vectors)
    if len(examples[0].inputs[0]) == 1:
        return vectors
    u, v = vectors[::2], vectors[1::2]
    # Rescale u * v: for unit vectors it is so small that the L2 penalty would suppress it.
    scale = math.sqrt(u.shape[1]) if normalise else 1
    return np.hstack([u, v, np.abs(u - v), scale * u * v])


def _embedded(embedder: Embedder, examples: Sequence[Example], normalise: bool) -> Vectors:
    vectors = embedder([text for row in examples for texts in row.inputs for text in texts])
    return unit_length(vectors) if normalise else vectors
