"""A linear probe: logistic regression on the embeddings of a frozen encoder."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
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
        rows = features(embedder, examples, settings.normalise)
        c = _cross_validate(examples, rows, settings, seed)
        return cls(embedder, settings.normalise, next(_fit_heads(examples, rows, [c])))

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


def _fit_heads(examples: Sequence[Example], rows: Vectors, cs: Sequence[float]) -> Iterator[Head]:
    """Yield a head for each C, with warm starts. Candidates are classified as right or wrong."""
    from sklearn.linear_model import LogisticRegression

    labels = [] if examples[0].choices else sorted({example.label for example in examples})
    if labels:
        targets = [labels.index(example.label) for example in examples]
    else:
        targets = [int(str(n) == x.label) for x in examples for n in range(len(x.choices))]
    centre = rows.mean(axis=0)  # centring speeds up convergence without changing the solution
    model = LogisticRegression(max_iter=2000, warm_start=True)
    for c in cs:
        model.set_params(C=c).fit(rows - centre, targets)
        weight, bias = model.coef_.T, model.intercept_ - model.coef_ @ centre
        if len(labels) == 2:  # scikit-learn gives only the second label's logit
            weight, bias = np.hstack([0 * weight, weight]), np.hstack([0 * bias, bias])
        yield Head(labels, np.array(weight, order="C"), bias, c)


def _cross_validate(
    examples: Sequence[Example], rows: Vectors, settings: ProbeSettings, seed: int
) -> float:
    """Raise C until the held-out log loss stops falling, and return the best.

    An example and its translations stay in one fold, so that no label leaks between folds.
    """
    cs, counts = sorted(settings.c), [len(example.inputs) for example in examples]
    ids, group = np.unique([example.id for example in examples], return_inverse=True)
    rank = np.random.default_rng(seed).permutation(len(ids))[group]
    fold, used = (
        rank % settings.folds,
        rank < len(ids) * (settings.tuned_on or math.inf) / len(rank),
    )

    def part(chosen: np.ndarray) -> tuple[list[Example], Vectors]:
        return list(compress(examples, chosen & used)), rows[(chosen & used).repeat(counts)]

    def losses(held_out: np.ndarray) -> Iterator[float]:
        tests, test_rows = part(held_out)
        for head in _fit_heads(*part(~held_out), cs):
            found = zip(tests, head.probabilities(tests, test_rows), strict=True)
            # A label that this fold never trained on says nothing about C.
            yield -sum(math.log(max(p[x.label], 1e-12)) for x, p in found if x.label in p)

    folds = [fold == number for number in np.unique(fold[used])]
    usable = [x for x in folds if len({example.label for example in part(~x)[0]}) > 1]
    best, lowest = cs[0], math.inf
    if len(cs) > 1 and usable:
        for c, *by_fold in zip(cs, *map(losses, usable), strict=True):
            if sum(by_fold) >= lowest:
                break
            best, lowest = c, sum(by_fold)
    return best
