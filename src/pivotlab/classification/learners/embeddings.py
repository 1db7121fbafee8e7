"""Embeddings from a frozen encoder, and a store that embeds each text once."""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from filelock import FileLock

from pivotlab.classification.learners.head import Vectors
from pivotlab.classification.learners.int8 import (
    Int8Encoder,
    convert,
    is_quantised,
    link_or_copy,
    open_int8,
)
from pivotlab.classification.learners.pooling import Pooling, read_pooling
from pivotlab.core.digests import digest
from pivotlab.core.files import atomic, visible_files
from pivotlab.core.sampling import chunks
from pivotlab.runtime import hardware
from pivotlab.runtime.cache import cached
from pivotlab.runtime.checkpoints import Checkpoint

_BATCH = 64
_SHARD = 10_000  # texts that are embedded between two saves


class Embedder:
    """Embeds a text with an encoder's own prompt, pooling and dense layers."""

    def __init__(self, folder: Path, max_tokens: int) -> None:
        self._folder, self.max_tokens = folder, max_tokens

    @cached_property
    def pooling(self) -> Pooling:
        return read_pooling(self._folder)

    @cached_property
    def _int8(self) -> Int8Encoder | None:
        return open_int8(self._folder, self.max_tokens) if is_quantised(self._folder) else None

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import torch
        from transformers import AutoModel, AutoTokenizer

        model = AutoModel.from_pretrained(
            self._folder, trust_remote_code=False, dtype=torch.float32
        )
        return AutoTokenizer.from_pretrained(self._folder, trust_remote_code=False), model.to(
            hardware.announced_device()
        ).eval()

    def save(self, folder: Path) -> None:
        if is_quantised(self._folder):
            shutil.copytree(self._folder, folder, copy_function=link_or_copy, dirs_exist_ok=True)
        else:
            for part in self._loaded:
                part.save_pretrained(folder)
        self.pooling.save(folder)

    def too_long(self, text: str) -> bool:
        text = self.pooling.prompted(text)
        if self._int8:
            return self._int8.too_long([(text,)])[0]
        from pivotlab.classification.learners.classifier import is_too_long

        return is_too_long(self._loaded[0], self.max_tokens, text)

    def skipped_tokens(self) -> int:
        """Count the tokens at the start of each input that pooling leaves out."""
        if self.pooling.pools_prompt or not self.pooling.prompt:
            return 0
        prompt = self.pooling.prompted("")
        if self._int8:
            return self._int8.length(prompt)
        special = self._loaded[0](prompt, return_special_tokens_mask=True)["special_tokens_mask"]
        return len(special) - int(special[-1])

    def __call__(self, texts: Sequence[str]) -> Vectors:
        texts = [self.pooling.prompted(text) for text in texts]
        pool = partial(self.pooling.pool, skipped=self.skipped_tokens())
        if self._int8:
            return self.pooling.project(self._int8([(text,) for text in texts], pool))
        return self.pooling.project(self._in_float32(texts, pool))

    def _in_float32(self, texts: Sequence[str], pool: Callable[[Vectors], Vectors]) -> Vectors:
        import torch

        from pivotlab.classification.learners.classifier import tokenise
        from pivotlab.runtime.memory import within_memory

        tokenizer, model = self._loaded
        encoded = {text: tokenise(tokenizer, self.max_tokens, text) for text in set(texts)}

        @torch.inference_mode()
        def pooled(batch: Sequence[str]) -> list[Vectors]:
            inputs = tokenizer.pad([encoded[text] for text in batch], return_tensors="pt")
            states = model(**inputs.to(model.device)).last_hidden_state  # [texts, tokens, width]
            masks = inputs["attention_mask"].bool().cpu().numpy()
            of_texts = zip(states.cpu().numpy(), masks, strict=True)
            return [pool(of_text[mask]) for of_text, mask in of_texts]

        found: dict[str, Vectors] = {}
        by_length = sorted(encoded, key=lambda text: (len(encoded[text]["input_ids"]), text))
        for batch in chunks(by_length, _BATCH):
            found.update(zip(batch, within_memory(pooled, batch), strict=True))
        return np.stack([found[text] for text in texts])


class CachedEmbedder(Embedder):
    """An embedder whose vectors all strategies, seeds and stages share through the work cache.

    Each shard of new texts adds one file of text hashes and vectors to the cache entry.
    """

    def __init__(self, encoder: Checkpoint, max_tokens: int, precision: str = "float32") -> None:
        folder = encoder.folder
        pooling = read_pooling(folder)
        if precision == "int8":
            build = partial(convert, folder, first_only=pooling.reads_first_only)
            folder = cached("conversions", __name__, encoder.revision, build)
        super().__init__(folder, max_tokens)
        self.pooling = pooling
        key = [encoder.revision, max_tokens, precision, hardware.device()]
        self._store = cached("embeddings", __name__, key, lambda folder: None)

    def __call__(self, texts: Sequence[str]) -> Vectors:
        keys = {text: hashlib.sha256(text.encode()).hexdigest()[:32] for text in texts}
        found = self._stored(set(keys.values()))
        if len(found) < len(keys):
            with FileLock(self._store / ".lock"):
                found = self._stored(set(keys.values()))  # another process may have added some
                for shard in chunks((text for text in keys if keys[text] not in found), _SHARD):
                    hashes, vectors = [keys[text] for text in shard], super().__call__(shard)
                    with atomic(self._store / f"{digest(hashes)}.npz") as scratch:
                        np.savez(scratch, hashes=hashes, vectors=vectors)
                    found.update(zip(hashes, vectors, strict=True))
        return np.stack([found[keys[text]] for text in texts])

    def _stored(self, wanted: set[str]) -> dict[str, Vectors]:
        found: dict[str, Vectors] = {}
        for path in visible_files(self._store, "*.npz"):
            try:
                with np.load(path) as shard:
                    hashes = shard["hashes"].tolist()
                    if rows := {x: row for row, x in enumerate(hashes) if x in wanted}:
                        found.update(zip(rows, shard["vectors"][list(rows.values())], strict=True))
            except (BadZipFile, EOFError, ValueError):  # truncated, so its texts are embedded again
                path.unlink(missing_ok=True)
        return found
