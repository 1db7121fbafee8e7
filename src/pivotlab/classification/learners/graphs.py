"""Writing an encoder of BERT's family as an ONNX graph, straight from its weights.

This takes a second or two and needs no torch. Only ONNX's standard operators are used.

In int8, each token's activations are scaled on their own, so that a text's result does not depend
on its batch. Without VNNI, an x86 CPU adds each two neighbouring products of an activation and a
weight in 16 bits. So that this never saturates, two neighbouring weights add up to at most ±128.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from pivotlab.classification.learners.head import Vectors
from pivotlab.classification.learners.weights import Weights
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json
from pivotlab.runtime import hardware

STATES = "last_hidden_state"
_OPSET, _IR_VERSION = 20, 9
_PAGE = 4096  # tensors start at multiples of this in their file, so that they can be mapped
_ROWS = 256  # that are rounded at a time, which the CPU's cache holds
_BERT = {
    "layer": "encoder.layer",
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "attended": "attention.output.dense",
    "attended_norm": "attention.output.LayerNorm",
    "inner": "intermediate.dense",
    "output": "output.dense",
    "output_norm": "output.LayerNorm",
}
_DISTILBERT = {
    "layer": "transformer.layer",
    "query": "attention.q_lin",
    "key": "attention.k_lin",
    "value": "attention.v_lin",
    "attended": "attention.out_lin",
    "attended_norm": "sa_layer_norm",
    "inner": "ffn.lin1",
    "output": "ffn.lin2",
    "output_norm": "output_layer_norm",
}
_WORDS = "embeddings.word_embeddings.weight"


class Graph:
    """An ONNX graph under construction. A string names a value, and numbers are constants."""

    def __init__(self, model: onnx.ModelProto | None = None) -> None:
        if model is None:
            graph = helper.make_graph([], "pivotlab", [], [])
            opsets = [helper.make_opsetid("", _OPSET)]
            model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
        self.model = model

    def input(self, name: str, *shape: str, kind: int = TensorProto.INT64) -> str:
        self.model.graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, value: str, *shape: str | int) -> None:
        graph = self.model.graph
        graph.node.append(helper.make_node("Identity", [value], [name]))
        graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))

    def constant(self, values: Any) -> str:
        array = np.asarray(values)
        if array.dtype == np.float64:
            array = array.astype(np.float32)
        name = f"constant_{len(self.model.graph.initializer)}"
        self.model.graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node, and return the name of its result."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        result = f"{operator}_{len(self.model.graph.node)}"
        self.model.graph.node.append(helper.make_node(operator, names, [result], **attributes))
        return result


def write_encoder(source: Path, path: Path, precision: str, first_only: bool) -> None:
    """Write a transformers folder's encoder to `path`, with its weights in a file beside that.

    With `first_only`, the last layer computes the state of the first token alone.
    """
    with path.with_suffix(".weights").open("wb") as weights_file:
        graph = _Encoder(source, weights_file, precision).build(first_only)
    onnx.save(graph.model, path)


class _LinearInput(NamedTuple):
    values: str
    token_scales: str = ""  # in int8, what scales each token's rounded values back
    dimension_scales: Vectors | None = None  # and each dimension's
    zeros: str = ""  # what stands for zero in each token, if that is not the middle of the range


class _Encoder:
    def __init__(self, source: Path, weights_file: BinaryIO, precision: str) -> None:
        self._source, self._file, self._precision = source, weights_file, precision
        self._config, self._weights = read_json(source / "config.json"), Weights(source)
        self._graph = Graph()
        self._gains: dict[str, Vectors] = {}  # of each layer normalisation, by its result
        # A checkpoint with a head has a prefix, such as `bert.`, before the encoder's names.
        self._prefix = next((x.removesuffix(_WORDS) for x in self._weights if _WORDS in x), "")
        self._width = self._weight("embeddings.LayerNorm.weight").size
        if self._config["model_type"] == "distilbert":
            self._names = _DISTILBERT
            self._layers, self._heads = self._config["n_layers"], self._config["n_heads"]
        else:
            self._names = _BERT
            self._layers = self._config["num_hidden_layers"]
            self._heads = self._config["num_attention_heads"]

    def build(self, first_only: bool) -> Graph:
        node = self._graph
        ids = node.input("input_ids", "texts", "tokens")
        mask = node.input("attention_mask", "texts", "tokens")
        types = node.input("token_type_ids", "texts", "tokens")
        is_padding = node("Unsqueeze", node("Equal", mask, 0), [1, 2])
        penalty = node("Where", is_padding, -1e30, 0.0)  # [texts, 1, 1, tokens]
        states = self._embeddings(ids, mask, types)
        for number in range(self._layers):
            is_last = number == self._layers - 1
            states = self._layer(number, states, penalty, first_only and is_last)
        node.output(STATES, states, "texts", 1 if first_only else "tokens", self._width)
        return node

    def _embeddings(self, ids: str, mask: str, types: str) -> str:
        node, kind = self._graph, self._config["model_type"]
        if self._precision == "int8":
            table, scales = _rounded(self._weight(_WORDS))
            words = node("Cast", node("Gather", self._stored(table), ids), to=TensorProto.FLOAT)
            words = node("Mul", words, node("Gather", self._stored(scales[:, None]), ids))
        else:
            words = node("Gather", self._stored(self._weight(_WORDS)), ids)
        # RoBERTa's positions start after the id of its padding.
        first = 0 if kind in ("bert", "distilbert") else self._config.get("pad_token_id", 1) + 1
        positions = self._weight("embeddings.position_embeddings.weight")[first:]
        places = node("CumSum", mask, 1, exclusive=1)
        if kind != "distilbert":
            by_type = self._weight("embeddings.token_type_embeddings.weight")
            words = node("Add", words, node("Gather", by_type, types))
        states = node("Add", words, node("Gather", self._stored(positions), places))
        return self._norm("embeddings.LayerNorm", states)

    def _layer(self, number: int, states: str, penalty: str, first_only: bool) -> str:
        node, size = self._graph, self._width // self._heads
        names = {key: f"{self._names['layer']}.{number}.{x}" for key, x in self._names.items()}

        def by_head(values: str, order: list[int]) -> str:
            return node("Transpose", node("Reshape", values, [0, 0, self._heads, size]), perm=order)

        inputs = self._linear_input(states)
        keys = by_head(self._linear(names["key"], inputs), [0, 2, 3, 1])
        values = by_head(self._linear(names["value"], inputs), [0, 2, 1, 3])
        if first_only:
            gains = self._gains[states]
            states = node("Slice", states, [0], [1], [1])
            self._gains[states] = gains
            inputs = self._linear_input(states)
        queries = by_head(self._linear(names["query"], inputs), [0, 2, 1, 3])
        scores = node("Mul", node("MatMul", queries, keys), 1 / math.sqrt(size))
        attention = node("Softmax", node("Add", scores, penalty))  # [texts, heads, tokens, tokens]
        attended = node("Transpose", node("MatMul", attention, values), perm=[0, 2, 1, 3])
        attended = node("Reshape", attended, [0, 0, self._width])
        attended = self._linear(names["attended"], self._linear_input(attended))
        states = self._norm(names["attended_norm"], node("Add", attended, states))

        inner = node("Gelu", self._linear(names["inner"], self._linear_input(states)))
        output = self._linear(names["output"], self._lopsided_input(inner))
        return self._norm(names["output_norm"], node("Add", output, states))

    def _linear_input(self, values: str) -> _LinearInput:
        """Prepare values for linear layers, which in int8 means rounding them."""
        if self._precision != "int8":
            return _LinearInput(values)
        node, dimension_scales = self._graph, None
        if values in self._gains:
            # Layer normalisation amplifies a few dimensions, which would leave little precision
            # for the rest. That gain moves into the linear layer's weights.
            gains = np.abs(self._gains[values])
            dimension_scales = np.maximum(gains, np.median(gains)).clip(min=1e-6)
            values = node("Mul", values, 1 / dimension_scales)
        largest = node("ReduceMax", node("Abs", values), [-1])
        scales = node("Div", node("Max", largest, 1e-12), 127.0)
        rounded = node("QuantizeLinear", node("Div", values, scales), 1.0, np.uint8(128))
        return _LinearInput(rounded, scales, dimension_scales)

    def _lopsided_input(self, values: str) -> _LinearInput:
        """Prepare values that are hardly ever far below zero, so that they use the whole range."""
        if self._precision != "int8":
            return _LinearInput(values)
        node = self._graph
        lowest = node("ReduceMin", values, [-1])
        highest = node("ReduceMax", values, [-1])
        scales = node("Div", node("Max", node("Sub", highest, lowest), 1e-6), 254.0)
        zeros = node("Sub", -127.0, node("Round", node("Div", lowest, scales)))
        shifted = node("Add", node("Div", values, scales), zeros)
        return _LinearInput(
            node("QuantizeLinear", shifted, 1.0, np.uint8(128)), scales, None, zeros
        )

    def _linear(self, name: str, inputs: _LinearInput) -> str:
        node, (values, token_scales, dimension_scales, zeros) = self._graph, inputs
        weight = self._weight(f"{name}.weight")  # [outputs, inputs]
        if dimension_scales is not None:
            weight = weight * dimension_scales
        if self._precision == "int8":
            rounded, scales = _rounded(weight, in_pairs=True)
            sums = node("MatMulInteger", values, self._stored(rounded.T), np.uint8(128))
            sums = node("Cast", sums, to=TensorProto.FLOAT)
            if zeros:
                sums = node("Sub", sums, node("Mul", zeros, rounded.sum(axis=1, dtype=np.float32)))
            product = node("Mul", node("Mul", sums, scales), token_scales)
        else:
            product = node("MatMul", values, self._stored(weight.T))
        return node("Add", product, self._weight(f"{name}.bias"))

    def _norm(self, name: str, values: str) -> str:
        weight, bias = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        epsilon = self._config.get("layer_norm_eps", 1e-12)
        result = self._graph("LayerNormalization", values, weight, bias, epsilon=epsilon)
        self._gains[result] = weight
        return result

    def _weight(self, name: str) -> Vectors:
        older = name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")
        for spelling in (name, older):
            if self._prefix + spelling in self._weights:
                return self._weights[self._prefix + spelling]
        raise PivotlabError(f"The model in {self._source} lacks the weights {name}")

    def _stored(self, array: NDArray[Any]) -> str:
        """Add a constant whose values are in the file of weights."""
        offset = self._file.seek(math.ceil(self._file.tell() / _PAGE) * _PAGE)
        self._file.write(np.ascontiguousarray(array).data)
        tensor = self._graph.model.graph.initializer.add(
            name=f"weights_{offset}",
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            dims=array.shape,
            data_location=TensorProto.EXTERNAL,
        )
        place = {"location": Path(self._file.name).name, "offset": offset, "length": array.nbytes}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        return str(tensor.name)


def _rounded(matrix: Vectors, in_pairs: bool = False) -> tuple[NDArray[np.int8], Vectors]:
    """Scale each row to reach ±127 and round it. Return the rows, and what scales them back.

    With `in_pairs`, that bound also holds for the sum of any two neighbours, before rounding.
    """
    rounded, scales = np.empty(matrix.shape, np.int8), np.empty(len(matrix), np.float32)

    def round_rows(start: int) -> None:
        rows = slice(start, start + _ROWS)
        largest = np.abs(matrix[rows]).max(axis=1)
        if in_pairs:
            sums = matrix[rows, 1:] + matrix[rows, :-1]
            largest = np.maximum(largest, np.abs(sums).max(axis=1))
        scales[rows] = largest.clip(min=1e-12) / 127
        rounded[rows] = np.rint(matrix[rows] / scales[rows, None])

    with ThreadPoolExecutor(hardware.cores()) as threads:
        list(threads.map(round_rows, range(0, len(matrix), _ROWS)))
    return rounded, scales
