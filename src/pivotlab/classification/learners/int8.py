"""Running an encoder in int8 on the CPU through ONNX Runtime, without importing torch.

Rounding to int8 magnifies tiny differences, such as those that padding makes. So a batch holds
texts of one length, and each token is scaled on its own: a text's result then does not depend on
the other texts.
"""

import os
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from pivotlab.classification.learners.head import Vectors
from pivotlab.core.digests import digest
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json, write_json
from pivotlab.core.sampling import chunks
from pivotlab.runtime import hardware
from pivotlab.runtime.checkpoints import load_tokenizer

# Otherwise ONNX Runtime reports its use to Microsoft, from the moment it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

Inputs = Sequence[tuple[str, ...]]  # each is one text or a pair
Ids = NDArray[np.int64]  # [inputs, tokens]
Forward = Callable[[Ids, Ids], Vectors]  # from token ids and token types to last hidden states

CONVERTED = "converted"  # the subfolder with the graph, its weights, the tokenizer and FACTS
GRAPH, TOKENIZER, FACTS = "encoder.onnx", "tokenizer.json", "encoder.json"
_CTRANSLATE2 = "ctranslate2"  # that subfolder in probes of version 2 and int8 classifiers of 1
_ARCHITECTURES = ("bert", "camembert", "distilbert", "roberta", "xlm-roberta")
_KEPT = 3  # tokenizers and encoders that stay in memory: two multilingual ones and an English one
_LOADED: dict[str, dict[object, Any]] = {"tokenizer": {}, "encoder": {}}
_TOKENS = 256  # in a batch


def can_convert(folder: Path) -> bool:
    """Say whether the encoder in a transformers folder is one that `graphs` can write."""
    config = read_json(folder / "config.json")
    if (
        config.get("model_type") not in _ARCHITECTURES
        or config.get("hidden_act", config.get("activation", "gelu")) != "gelu"
        or config.get("position_embedding_type", "absolute") != "absolute"
    ):
        return False
    if (folder / TOKENIZER).is_file():
        return True
    return hasattr(shared_tokenizer(folder, str(folder)), "backend_tokenizer")


def is_quantised(folder: Path) -> bool:
    return (_subfolder(folder) / FACTS).is_file()


def _subfolder(folder: Path) -> Path:
    is_older = (folder / _CTRANSLATE2).is_dir() and not (folder / CONVERTED).is_dir()
    return folder / (_CTRANSLATE2 if is_older else CONVERTED)


def convert(source: Path, out: Path, first_only: bool, precision: str = "int8") -> None:
    """Write the encoder in a transformers folder to `out` as ONNX, with its tokenizer.

    With `first_only`, it gives the hidden state of the first token alone, and is a little faster.
    """
    from pivotlab.classification.learners.graphs import write_encoder

    folder = out / CONVERTED
    folder.mkdir(parents=True)
    write_encoder(source, folder / GRAPH, precision, first_only)
    tokenizer = shared_tokenizer(source, str(source))
    tokenizer.backend_tokenizer.save(str(folder / TOKENIZER), pretty=False)
    facts = {
        "unknown": tokenizer.unk_token_id,
        "special": tokenizer.all_special_ids,
        "token_types": "token_type_ids" in tokenizer.model_input_names,
        "limit": tokenizer.model_max_length,
        "digest": digest(folder),
    }
    write_json(folder / FACTS, facts)


def link_or_copy(source: str | Path, target: str | Path) -> None:
    """Give a file a second name, so that the probes of one encoder take its space only once."""
    try:
        os.link(source, target)
    except OSError:  # they are on two file systems, or on one without hard links
        Path(target).unlink(missing_ok=True)
        shutil.copyfile(source, target)


def shared_tokenizer(folder: Path, name: str) -> Any:
    """Load an encoder's tokenizer once, since that takes seconds with a large vocabulary."""
    key = digest(sorted({*folder.glob("*.json"), *folder.glob("*.model"), *folder.glob("*.txt")}))
    return _recent("tokenizer", key, lambda: load_tokenizer(folder, name))


def open_int8(folder: Path, max_tokens: int) -> "Int8Encoder":
    """Open a quantised encoder. The classifiers of one encoder share it, wherever they lie."""
    key = read_json(_subfolder(folder) / FACTS)["digest"], max_tokens
    return cast(Int8Encoder, _recent("encoder", key, lambda: Int8Encoder(folder, max_tokens)))


def _recent(kind: str, key: object, load: Callable[[], Any]) -> Any:
    loaded = _LOADED[kind]
    if key not in loaded:
        if len(loaded) == _KEPT:
            del loaded[next(iter(loaded))]
        loaded[key] = load()
    return loaded[key]


class Int8Encoder:
    def __init__(self, folder: Path, max_tokens: int) -> None:
        from tokenizers import Tokenizer

        folder = _subfolder(folder)
        self._facts = read_json(folder / FACTS)
        self._forward = _ctranslate2(folder) if folder.name == _CTRANSLATE2 else _onnx(folder)
        self._tokenizer: Any = Tokenizer.from_file(str(folder / TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(min(max_tokens, self._facts["limit"]))
        self._tokenizer.encode_special_tokens = True

    def too_long(self, inputs: Inputs) -> list[bool]:
        return [bool(self._tokenizer.encode(*texts).overflowing) for texts in inputs]

    def length(self, text: str) -> int:
        """Count a text's tokens, without a special one at the end."""
        encoding = self._tokenizer.encode(text)
        return len(encoding) - int(encoding.special_tokens_mask[-1])

    def __call__(self, inputs: Inputs, pool: Callable[[Vectors], Vectors]) -> Vectors:
        """Return what `pool` makes of each input's last hidden states."""
        encodings = self._tokenizer.encode_batch([x if len(x) > 1 else x[0] for x in inputs])

        def pooled(places: list[int]) -> list[Vectors]:
            batch = [encodings[place] for place in places]
            ids = np.array([encoding.ids for encoding in batch])
            is_text = np.array([encoding.special_tokens_mask for encoding in batch]) == 0
            # As in `classifier.tokenise`, literal text never becomes a special token.
            is_literal = is_text & np.isin(ids, self._facts["special"])
            if is_literal.any():
                ids[is_literal] = self._facts["unknown"]
            types = np.zeros_like(ids)
            if self._facts["token_types"]:
                types = np.array([encoding.type_ids for encoding in batch])
            return [pool(states) for states in self._forward(ids, types)]

        lengths = list(map(len, encodings))
        order = sorted(range(len(inputs)), key=lengths.__getitem__)
        groups = groupby(order, key=lengths.__getitem__)
        batches = [x for size, group in groups for x in chunks(group, 1 + _TOKENS // size)]
        with ThreadPoolExecutor(hardware.cores()) as threads:
            rows = [row for batch in threads.map(pooled, batches) for row in batch]
        return np.stack(rows)[np.argsort(order)]


def _onnx(folder: Path) -> Forward:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # each core has a batch of its own
    try:
        session = onnxruntime.InferenceSession(
            folder / GRAPH,
            options,
            providers=["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # slower than the two steps that it joins
        )
    except Exception as error:  # ONNX Runtime's errors have no base class of their own
        raise PivotlabError(f"Cannot load {folder / GRAPH}: {error}") from error

    def forward(ids: Ids, types: Ids) -> Vectors:
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": types}
        return cast(Vectors, session.run(None, inputs)[0])

    return forward


def _ctranslate2(folder: Path) -> Forward:
    from ctranslate2 import Encoder

    threads = {"inter_threads": hardware.cores(), "intra_threads": 1}
    try:
        model = Encoder(str(folder), compute_type="int8", **threads)
    except RuntimeError as error:
        raise PivotlabError(f"Cannot load {folder / 'model.bin'}: {error}") from error

    def forward(ids: Ids, types: Ids) -> Vectors:
        output = model.forward_batch(ids.tolist(), token_type_ids=types.tolist())
        return np.array(output.last_hidden_state)

    return forward
