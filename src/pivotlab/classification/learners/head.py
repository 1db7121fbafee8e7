"""The last linear layer of a classifier, applied with NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from pivotlab.classification.data.examples import Example, Probabilities

Vectors = NDArray[np.float32]  # [texts, width]


@dataclass(frozen=True)
class Head:
    """A linear layer with an output for each label, or with one that scores a candidate."""

    labels: list[str]  # empty for multiple choice
    weight: Vectors  # [features, outputs]
    bias: Vectors
    c: float | None = None  # a probe's inverse regularisation strength

    def probabilities(self, examples: Sequence[Example], rows: Vectors) -> list[Probabilities]:
        logits = (rows @ self.weight + self.bias).astype(float)
        if self.labels:
            return [dict(zip(self.labels, x, strict=True)) for x in _softmax(logits)]
        bounds = pairwise(accumulate((len(example.inputs) for example in examples), initial=0))
        scores = (_softmax(logits[start:end].T)[0] for start, end in bounds)
        return [{str(index): chance for index, chance in enumerate(row)} for row in scores]


def _softmax(logits: NDArray[np.float64]) -> list[list[float]]:
    """Normalise each row. Importing SciPy for this would slow the start of `predict`."""
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return list((weights / weights.sum(axis=1, keepdims=True)).tolist())
