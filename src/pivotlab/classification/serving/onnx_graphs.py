"""The ONNX form of what follows an encoder: its pooling, and a classifier's head.

Each function mirrors NumPy code that `predict` runs, and `pivotlab export` checks that they agree.
"""

import math
from collections.abc import Mapping

import numpy as np
import onnx
from onnx import TensorProto

from pivotlab.classification.learners.graphs import STATES, Graph
from pivotlab.classification.learners.head import Vectors
from pivotlab.classification.learners.pooling import NORMALISE, Pooling
from pivotlab.classification.learners.probe import Probe
from pivotlab.classification.probabilities import FLOOR

_OPERATORS = {"identity": "Identity", "relu": "Relu", "tanh": "Tanh"}  # by activation


def with_pooling(encoder: onnx.ModelProto, pooling: Pooling, skipped: int) -> onnx.ModelProto:
    """Make an encoder give each text's embedding in place of its hidden states."""
    del encoder.graph.output[:]
    node = Graph(encoder)
    if pooling.reads_first_only:
        rows = node("Gather", STATES, 0, axis=1)
    else:
        rows = _pooled(node, pooling.modes, skipped)
    for place, layer in enumerate(pooling.layers):
        if layer == NORMALISE:
            rows = _unit_length(node, rows)
        else:
            weight, bias = pooling.weights[f"{place}.weight"], pooling.weights[f"{place}.bias"]
            rows = node(_OPERATORS[layer.lower()], node("Gemm", rows, weight, bias))
    if pooling.width:
        rows = node("Slice", rows, [0], [pooling.width], [1])
    node.output("embedding", rows, "texts", "width")
    return node.model


def _pooled(node: Graph, modes: list[str], skipped: int) -> str:
    """Pool as `Pooling.pool` does. Any padding must follow a text's tokens."""
    mask = node("Unsqueeze", "attention_mask", [2])  # [texts, tokens, 1]
    positions = node("Mul", node("CumSum", mask, 1), mask)  # from 1, and 0 for padding
    last = node("ReduceMax", positions, [1])
    first = node("Min", last, skipped + 1)
    is_kept = node("GreaterOrEqual", positions, first)

    def as_float(values: str) -> str:
        return node("Cast", values, to=TensorProto.FLOAT)

    def total(values: str) -> str:
        return node("ReduceSum", values, [1], keepdims=0)

    parts = []
    for mode in modes:
        if mode == "max":
            parts.append(node("ReduceMax", node("Where", is_kept, STATES, -1e30), [1], keepdims=0))
            continue
        if mode in ("cls", "lasttoken"):
            weights = as_float(node("Equal", positions, first if mode == "cls" else last))
        elif mode == "weightedmean":
            weights = node("Mul", as_float(is_kept), as_float(positions))
        else:
            weights = as_float(is_kept)
        divisor = node("Sqrt", total(weights)) if mode == "mean_sqrt_len_tokens" else total(weights)
        parts.append(node("Div", total(node("Mul", STATES, weights)), divisor))
    return node("Concat", *parts, axis=1)


def probe_head(probe: Probe, is_pair: bool) -> onnx.ModelProto:
    """Return the graph of `probe.features` and of a probe's linear layer."""
    node = _head_inputs()
    vectors = _unit_length(node, "embeddings") if probe.normalise else "embeddings"
    if probe.centres:
        centres = np.stack(list(probe.centres.values()))[:, None]
        vectors = node("Sub", vectors, node("Gather", centres, "centre"))
        if probe.normalise:
            vectors = _unit_length(node, vectors)
    rows = node("Gather", vectors, 0, axis=1)
    if is_pair:
        first, second = rows, node("Gather", vectors, 1, axis=1)
        scale = math.sqrt(len(probe.head.weight) / 4) if probe.normalise else 1.0
        distance = node("Abs", node("Sub", first, second))
        product = node("Mul", node("Mul", first, scale), second)
        rows = node("Concat", first, second, distance, product, axis=1)
    return _with_probabilities(node, node("Gemm", rows, probe.head.weight, probe.head.bias))


def finetuned_head(weights: Mapping[str, Vectors], activation: str) -> onnx.ModelProto:
    node = _head_inputs()
    rows = node("Gather", "embeddings", 0, axis=1)
    hidden = node("Gemm", rows, weights["hidden_weight"], weights["hidden_bias"])
    hidden = node(_OPERATORS[activation], hidden)
    return _with_probabilities(node, node("Gemm", hidden, weights["weight"], weights["bias"]))


def _head_inputs() -> Graph:
    node = Graph()
    node.input("embeddings", "examples", "texts", "width", kind=TensorProto.FLOAT)
    node.input("centre", "examples")  # a place in the probe's centres; unused without them
    node.input("temperature", "examples", kind=TensorProto.FLOAT)
    return node


def _with_probabilities(node: Graph, logits: str) -> onnx.ModelProto:
    """Finish a head with the calibration of `tempered`."""
    logarithms = node("Log", node("Max", node("Softmax", logits), FLOOR))
    calibrated = node("Div", logarithms, node("Unsqueeze", "temperature", [1]))
    node.output("probabilities", node("Softmax", calibrated), "examples", "labels")
    return node.model


def _unit_length(node: Graph, vectors: str) -> str:
    return node("Div", vectors, node("Max", node("ReduceL2", vectors, [-1]), 1e-12))
