"""Finding the damaged file in a model's folder, such as one whose copying broke off."""

import pickle
import struct
import zipfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json

_DESCRIPTION = [
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.json",
    "[!.]*.spm",
    "[!.]*.model",
]
_ADVICE = "Copy or download the model again."


def require_intact_description(folder: Path) -> None:
    """Raise an error that names a damaged file of the configuration or the tokenizer."""
    for pattern in _DESCRIPTION:
        for path in sorted(folder.glob(pattern)):
            _require_intact(path, path.stat().st_ctime_ns)


def require_intact_weights(folder: Path, pattern: str) -> None:
    """Raise an error that names a missing or damaged file of the weights that match a pattern."""
    single = folder / pattern.replace("*", "")
    index = single.with_name(f"{single.name}.index.json")
    if single.exists():
        paths = [single]
    elif index.exists():
        paths = sorted({folder / name for name in read_json(index)["weight_map"].values()})
    else:
        raise PivotlabError(f"Both {single} and {index.name} are missing. {_ADVICE}")
    for path in paths:
        if not path.exists():
            raise PivotlabError(f"{path} is missing. {_ADVICE}")
        _require_intact(path, path.stat().st_ctime_ns)


@cache
def _require_intact(path: Path, changed: int) -> None:
    """Check a file, once for each time at which it was `changed`."""
    if not _CHECKS[path.suffix](path):
        raise PivotlabError(f"{path} is damaged or incomplete. {_ADVICE}")


def _is_json(path: Path) -> bool:
    try:
        read_json(path)
    except PivotlabError:
        return False
    return True


def _is_safetensors(path: Path) -> bool:
    """Say whether the file has the length that its header gives."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "numpy"):
            return True
    except SafetensorError:
        return False


def _is_torch_file(path: Path) -> bool:
    """Look for the end of a zip file. Only loading shows whether torch's older format is whole."""
    with path.open("rb") as file:
        if file.read(2) == b"PK":
            return zipfile.is_zipfile(path)
    import torch

    try:
        torch.load(path, map_location="cpu", weights_only=True)
    except (EOFError, LookupError, RuntimeError, ValueError, pickle.UnpicklingError, struct.error):
        return False
    return True


def _is_whole_subword_model(path: Path) -> bool:
    """Look for a SentencePiece model's last part, as one cut between subwords still loads."""
    from google.protobuf.message import DecodeError
    from sentencepiece import sentencepiece_model_pb2

    content = path.read_bytes()
    if content and not content.startswith(b"\n"):  # another library's file with the same ending
        return True
    try:
        model = sentencepiece_model_pb2.ModelProto.FromString(content)  # type: ignore[attr-defined]
    except DecodeError:
        return False
    return bool(model.HasField("normalizer_spec"))


_CHECKS: dict[str, Callable[[Path], bool]] = {
    ".json": _is_json,
    ".safetensors": _is_safetensors,
    ".bin": _is_torch_file,
    ".spm": _is_whole_subword_model,
    ".model": _is_whole_subword_model,
}
