"""Running an encoder in int8 on the CPU through CTranslate2, without importing torch.

Rounding to int8 magnifies tiny differences, such as those that padding makes. So a batch holds
texts of one length, and CTranslate2 scales each token on its own: a text's result then does not
depend on the other texts.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path
from typing import Any, cast

import numpy as np

from pivotlab.classification.learners.head import Vectors
from pivotlab.core.digests import digest
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json, write_json
from pivotlab.core.sampling import chunks
from pivotlab.engines.checkpoints.conversion import convert
from pivotlab.runtime import hardware
from pivotlab.runtime.checkpoints import load_tokenizer

Inputs = Sequence[tuple[str, ...]]  # each is one text or a pair

_ARCHITECTURES = ("bert", "camembert", "distilbert", "roberta", "xlm-roberta")
_FOLDER, _FACTS = "ctranslate2", "encoder.json"
_KEPT = 2  # tokenizers and encoders that stay in memory: a multilingual one and an English one
_LOADED: dict[str, dict[object, Any]] = {"tokenizer": {}, "encoder": {}}
_TOKENS = 256  # in a batch


def can_quantise(folder: Path) -> bool:
    kind = read_json(folder / "config.json").get("model_type")
    return kind in _ARCHITECTURES and (folder / "tokenizer.json").is_file()


def is_quantised(folder: Path) -> bool:
    return (folder / _FOLDER).is_dir()


def quantise(source: Path, out: Path) -> None:
    """Write the encoder in a transformers folder to `out`, with int8 weights and its tokenizer."""
    out.mkdir(parents=True, exist_ok=True)
    convert(source, out / _FOLDER, "int8")
    tokenizer = shared_tokenizer(source, str(source))
    tokenizer.backend_tokenizer.save(str(out / _FOLDER / "tokenizer.json"), pretty=False)
    facts = {"unknown": tokenizer.unk_token_id, "special": tokenizer.all_special_ids}
    facts["token_types"] = "token_type_ids" in tokenizer.model_input_names
    facts |= {"limit": tokenizer.model_max_length, "digest": digest(out / _FOLDER)}
    write_json(out / _FOLDER / _FACTS, facts)


def shared_tokenizer(folder: Path, name: str) -> Any:
    """Load an encoder's tokenizer once, since that takes seconds with a large vocabulary."""
    key = digest(sorted({*folder.glob("*.json"), *folder.glob("*.model"), *folder.glob("*.txt")}))
    return _recent("tokenizer", key, lambda: load_tokenizer(folder, name))


def open_int8(folder: Path, max_tokens: int) -> "Int8Encoder":
    """Open a quantised encoder. The probes of one encoder share it, wherever their copies lie."""
    key = read_json(folder / _FOLDER / _FACTS)["digest"], max_tokens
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
        from ctranslate2 import Encoder
        from tokenizers import Tokenizer

        self._facts = read_json(folder / _FOLDER / _FACTS)
        with ThreadPoolExecutor(1) as pool:  # both take about a second with a large vocabulary
            threads = {"inter_threads": hardware.cores(), "intra_threads": 1}
            model = pool.submit(Encoder, str(folder / _FOLDER), compute_type="int8", **threads)
            self._tokenizer = Tokenizer.from_file(str(folder / _FOLDER / "tokenizer.json"))
        try:
            self._model = model.result()
        except RuntimeError as error:
            raise PivotlabError(f"Cannot load {folder / _FOLDER / 'model.bin'}: {error}") from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(min(max_tokens, self._facts["limit"]))
        self._tokenizer.encode_special_tokens = True

    def too_long(self, inputs: Inputs) -> list[bool]:
        return [bool(encoding.overflowing) for encoding in self._tokenise(inputs)]

    def length(self, text: str) -> int:
        """Count a text's tokens, without a special one at the end."""
        (encoding,) = self._tokenise([(text,)])
        return len(encoding) - int(encoding.special_tokens_mask[-1])

    def __call__(self, inputs: Inputs, pool: Callable[[Vectors], Vectors]) -> Vectors:
        """Return what `pool` makes of each input's last hidden states."""
        encodings, special = self._tokenise(inputs), set(self._facts["special"])

        def ids(encoding: Any) -> list[int]:  # as in `classifier.tokenise`
            marked = zip(encoding.ids, encoding.special_tokens_mask, strict=True)
            return [self._facts["unknown"] if x in special and not own else x for x, own in marked]

        def pooled(places: list[int]) -> list[Vectors]:
            batch = [encodings[place] for place in places]
            types = [x.type_ids for x in batch] if self._facts["token_types"] else None
            output = self._model.forward_batch(list(map(ids, batch)), token_type_ids=types)
            states = np.array(output.last_hidden_state)  # [inputs, tokens, width]
            return [pool(of_input) for of_input in states]

        lengths = list(map(len, encodings))
        order = sorted(range(len(inputs)), key=lengths.__getitem__)
        groups = groupby(order, key=lengths.__getitem__)
        batches = [x for size, group in groups for x in chunks(group, 1 + _TOKENS // size)]
        with ThreadPoolExecutor(hardware.cores()) as threads:
            rows = [row for batch in threads.map(pooled, batches) for row in batch]
        return np.stack(rows)[np.argsort(order)]

    def _tokenise(self, inputs: Inputs) -> list[Any]:
        return list(self._tokenizer.encode_batch([x if len(x) > 1 else x[0] for x in inputs]))
