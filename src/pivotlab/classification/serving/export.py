"""int8 copies of trained classifiers, kept only if they predict as the scored ones did."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from safetensors.numpy import load_file, save_file

from pivotlab.classification.data.examples import Example, Probabilities
from pivotlab.classification.learners import probe
from pivotlab.classification.learners.base import CLASSIFIER, TrainedClassifier
from pivotlab.classification.learners.head import Head, Vectors
from pivotlab.classification.learners.int8 import Int8Encoder, can_convert, convert, is_quantised
from pivotlab.classification.learners.pooling import Pooling, read_pooling
from pivotlab.classification.learners.registry import load_classifier
from pivotlab.classification.learners.weights import Weights
from pivotlab.core.files import read_json
from pivotlab.core.manifests import MANIFEST, Format
from pivotlab.runtime.console import log

INT8_CLASSIFIER = Format("int8 classifier", 2)  # in version 1, the encoder is CTranslate2's
_COPY, _WEIGHTS = "int8", "head.safetensors"
_AGREEMENT, _LOSS = 97, 1  # the least percentage of equal predictions; the most points lost
# The hidden layer on the first token, its activation and the output layer, by transformers' names.
_HEADS = {
    "bert": ("bert.pooler.dense", "tanh", "classifier"),
    "distilbert": ("pre_classifier", "relu", "classifier"),
}
_ROBERTA_HEAD = ("classifier.dense", "tanh", "classifier.out_proj")


@dataclass(frozen=True)
class Export:
    precision: str  # in which `predict` runs the classifier
    agreement: float | None = None  # the percentage of checked predictions that int8 repeats
    n: int | None = None


class Int8Classifier:
    """A fine-tuned classifier whose encoder runs in int8, and whose head runs in NumPy."""

    def __init__(self, folder: Path) -> None:
        facts, self._weights = INT8_CLASSIFIER.read(folder), load_file(folder / _WEIGHTS)
        self._encoder = Int8Encoder(folder, facts["max_tokens"])
        self._head = Head(facts["labels"], self._weights["weight"], self._weights["bias"])
        self._activation = facts["activation"]

    def probabilities(self, examples: Sequence[Example], batch: int) -> list[Probabilities]:
        inputs = [texts for example in examples for texts in example.inputs]
        rows = self._encoder(inputs, Pooling(["cls"]).pool)
        if self._activation:
            rows = rows @ self._weights["hidden_weight"] + self._weights["hidden_bias"]
            rows = np.tanh(rows) if self._activation == "tanh" else rows.clip(min=0)
        return self._head.probabilities(examples, rows)

    def too_long(self, example: Example) -> bool:
        return any(self._encoder.too_long(example.inputs))


def open_classifier(folder: Path, exact: bool = False) -> TrainedClassifier | Int8Classifier:
    """Open a classifier's int8 copy if it has one, or else, or if `exact`, the scored model."""
    if exact or not (folder / _COPY).is_dir():
        return load_classifier(folder)
    copy = folder / _COPY
    return load_classifier(copy) if (copy / probe.WEIGHTS).exists() else Int8Classifier(copy)


def export(name: str, folder: Path, examples: Sequence[Example], scored: Sequence[str]) -> Export:
    """Add an int8 copy to a classifier's folder, if it repeats the `scored` predictions.

    An example whose label is empty counts towards the agreement, and not towards the accuracy.
    """
    if is_quantised(folder):  # it was scored in int8
        return Export("int8")
    if not examples:
        return Export("float32")
    if not can_convert(folder):
        log.warning("%s is served in float32: its kind of encoder has no int8 form", name)
        return Export("float32")
    if (folder / probe.WEIGHTS).exists():
        pooling = read_pooling(folder)
        convert(folder, folder / _COPY, pooling.reads_first_only)
        pooling.save(folder / _COPY)
        for file in (probe.WEIGHTS, MANIFEST):
            shutil.copyfile(folder / file, folder / _COPY / file)
    else:
        convert(folder, folder / _COPY, first_only=True)
        _export_head(folder, folder / _COPY)
    found = open_classifier(folder).probabilities(examples, batch=0)
    rows = list(zip((max(x, key=x.__getitem__) for x in found), scored, examples, strict=True))
    agreement = 100 * fmean(new == old for new, old, _ in rows)
    changes = [(old == x.label) - (new == x.label) for new, old, x in rows if x.label]
    lost = 100 * fmean(changes) if changes else 0
    if agreement >= _AGREEMENT and lost <= _LOSS:
        return Export("int8", agreement, len(rows))
    shutil.rmtree(folder / _COPY)
    reason = f"in int8 it repeats {agreement:.1f}% of {len(rows)} predictions"
    if changes:
        reason += f", and its accuracy changes by {-lost:+.1f} points"
    log.warning("%s is served in float32: %s", name, reason)
    return Export("float32", agreement, len(rows))


def head_weights(folder: Path) -> tuple[dict[str, Vectors], str]:
    """Return a fine-tuned classifier's head, and the activation of its hidden layer if it has one.

    Each weight has the shape [inputs, outputs].
    """
    if not read_json(folder / MANIFEST)["labels"]:
        stored = load_file(folder / _WEIGHTS)
        return {"weight": np.array(stored["weight"].T, order="C"), "bias": stored["bias"]}, ""
    kind = read_json(folder / "config.json")["model_type"]
    hidden, activation, last = _HEADS.get(kind, _ROBERTA_HEAD)
    tensors, weights = Weights(folder), {}
    for prefix, layer in (("hidden_", hidden), ("", last)):
        for part in ("weight", "bias"):
            weights[prefix + part] = np.array(tensors[f"{layer}.{part}"].T, order="C")
    return weights, activation


def _export_head(folder: Path, out: Path) -> None:
    weights, activation = head_weights(folder)
    save_file(weights, out / _WEIGHTS)
    facts = CLASSIFIER.read(folder)
    INT8_CLASSIFIER.write(
        out, labels=facts["labels"], max_tokens=facts["max_tokens"], activation=activation
    )
