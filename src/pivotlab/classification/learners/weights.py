"""A checkpoint's weights as NumPy arrays. Only torch's own file format needs torch to be read."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pivotlab.classification.learners.head import Vectors
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json

_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}


class Weights(Mapping[str, Vectors]):
    """The floating-point tensors of a model's folder, each read in float32 when it is needed."""

    def __init__(self, folder: Path) -> None:
        self._tensors: dict[str, NDArray[Any]] = {}
        for path in _files(folder):
            self._tensors |= _mapped(path) if path.suffix == ".safetensors" else _unpickled(path)

    def __getitem__(self, name: str) -> Vectors:
        tensor = self._tensors[name]
        if tensor.dtype == np.uint16:  # bfloat16 is the upper half of a float32
            return (tensor.astype(np.uint32) << 16).view(np.float32)
        return np.asarray(tensor, np.float32)

    def __iter__(self) -> Iterator[str]:
        return iter(self._tensors)

    def __len__(self) -> int:
        return len(self._tensors)


def _files(folder: Path) -> list[Path]:
    """Return the files that transformers would load."""
    for name in ("model.safetensors", "pytorch_model.bin"):
        if (folder / name).exists():
            return [folder / name]
        index = folder / f"{name}.index.json"
        if index.exists():
            return sorted({folder / part for part in read_json(index)["weight_map"].values()})
    raise PivotlabError(f"{folder} has no weights. Copy or download the model again.")


def _mapped(path: Path) -> dict[str, NDArray[Any]]:
    """Map a file into memory. safetensors' own NumPy reader copies, and lacks bfloat16."""
    content = np.memmap(path, mode="r")
    start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    tensors = {}
    for name, entry in json.loads(content[8:start].tobytes()).items():
        if name != "__metadata__" and entry["dtype"] in _TYPES:
            first, end = entry["data_offsets"]
            values = content[start + first : start + end].view(_TYPES[entry["dtype"]])
            tensors[name] = values.reshape(entry["shape"])
    return tensors


def _unpickled(path: Path) -> dict[str, NDArray[Any]]:
    import torch

    tensors = torch.load(path, map_location="cpu", weights_only=True)
    return {
        name: tensor.detach().float().numpy()
        for name, tensor in tensors.items()
        if tensor.is_floating_point()
    }
