"""The CTranslate2 and transformers back ends, which both map batches of ids to output ids."""

import ctypes
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

from pivotlab.core.digests import derive_seed
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json
from pivotlab.engines.checkpoints.conversion import converted, end_for
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.model.shortlist import read_shortlists
from pivotlab.runtime import hardware
from pivotlab.runtime.checkpoints import Checkpoint

Ids = tuple[int, ...]


@dataclass(frozen=True)
class DecodingBatch:
    """Inputs that are decoded together. Sampling is seeded from the fields, names included."""

    sources: list[Ids]
    prefixes: list[Ids]  # all of one length
    limit: int  # maximum output length, including the prefix and </s>
    shortlist: str = field(default="", kw_only=True)  # the language whose shortlist applies

    def seed(self, decoding: Decoding) -> int:
        """Derive a seed from the batch's content, so that earlier batches do not affect samples."""
        return derive_seed(decoding.seed, self)

    def allowed(self, shortlists: Mapping[str, list[int]]) -> set[int]:
        """Return the ids that may be written under the batch's shortlist, by CTranslate2's rule."""
        return set(chain(shortlists[self.shortlist], *self.sources, *self.prefixes))

    def rows(self, chosen: Sequence[int]) -> "DecodingBatch":
        sources = [self.sources[row] for row in chosen]
        prefixes = [self.prefixes[row] for row in chosen]
        return DecodingBatch(sources, prefixes, self.limit, shortlist=self.shortlist)


class Backend(Protocol):
    def generate(self, batches: list[DecodingBatch], decoding: Decoding) -> Iterator[list[Ids]]:
        """Yield each batch's outputs without their prefixes. Only finished outputs end in </s>."""


class CTranslate2:
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        import ctranslate2

        device = hardware.announced_device()
        if device == "cuda":
            require_cublas()
        if runtime.precision not in ctranslate2.get_supported_compute_types(device):
            raise PivotlabError(
                f"CTranslate2 cannot use {runtime.precision} on this {device}: change the precision"
            )
        self._path = converted(checkpoint, runtime.precision)
        self._shortlists = cache(partial(read_shortlists, checkpoint.folder))
        self._translator = ctranslate2.Translator(
            str(self._path),
            device=device,
            compute_type=runtime.precision,
            inter_threads=hardware.cores() if device == "cpu" else 1,
            intra_threads=1,
            max_queued_batches=-1,
        )

    def generate(self, batches: list[DecodingBatch], decoding: Decoding) -> Iterator[list[Ids]]:
        import ctranslate2

        if decoding.top_p is None:
            waiting = [self._submit(batch, decoding) for batch in batches]
            yield from map(self._collect, batches, waiting)
            return
        for batch in batches:  # one at a time, since all workers share the seed
            ctranslate2.set_random_seed(batch.seed(decoding))
            yield self._collect(batch, self._submit(batch, decoding))

    @cached_property
    def _vocabulary_size(self) -> int:
        return len(read_json(self._path / "shared_vocabulary.json"))

    def _top_k(self, batch: DecodingBatch, decoding: Decoding) -> int:
        """Return how many subwords to draw from. CTranslate2 refuses more than it can write."""
        if decoding.top_p is None:
            return 1
        size = len(batch.allowed(self._shortlists())) if batch.shortlist else self._vocabulary_size
        return min(decoding.top_k, size)

    def _submit(self, batch: DecodingBatch, decoding: Decoding) -> Any:
        sources = [list(map(str, source)) for source in batch.sources]
        if batch.shortlist:
            sources = [[*source[:-1], end_for(batch.shortlist)] for source in sources]
        prefixes = [list(map(str, prefix)) for prefix in batch.prefixes]
        return self._translator.translate_batch(
            sources,
            prefixes if prefixes[0] else None,
            asynchronous=True,
            beam_size=decoding.beam,
            length_penalty=decoding.length_penalty,
            no_repeat_ngram_size=decoding.no_repeat_ngram,
            sampling_topk=self._top_k(batch, decoding),
            sampling_topp=decoding.top_p or 1,
            max_input_length=0,
            min_decoding_length=0,
            max_decoding_length=batch.limit,
            return_end_token=True,
            use_vmap=bool(batch.shortlist),
        )

    @staticmethod
    def _collect(batch: DecodingBatch, results: Any) -> list[Ids]:
        pause = 0.0005
        while not all(result.done() for result in results):  # `result` would not heed Ctrl-C
            pause = min(1.05 * pause, 0.05)
            time.sleep(pause)
        skip = len(batch.prefixes[0])
        return [tuple(map(int, result.result().hypotheses[0][skip:])) for result in results]


class Transformers:
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        self.model = _load(checkpoint.folder, runtime.precision)
        self._shortlists = cache(partial(read_shortlists, checkpoint.folder))

    def barred(self, batch: DecodingBatch) -> list[int]:
        """Return the ids that the batch's shortlist leaves out."""
        if not batch.shortlist:
            return []
        config = self.model.config
        allowed = batch.allowed(self._shortlists())
        return sorted(set(range(config.vocab_size)) - allowed - {config.pad_token_id})

    def generate(self, batches: list[DecodingBatch], decoding: Decoding) -> Iterator[list[Ids]]:
        import torch

        config, device = self.model.config, self.model.device
        options: dict[str, object] = {"num_beams": decoding.beam}
        if decoding.beam > 1:
            options |= {"length_penalty": decoding.length_penalty, "early_stopping": True}
        if decoding.top_p is not None:
            options |= {"do_sample": True, "top_p": decoding.top_p, "top_k": decoding.top_k}
        for batch in batches:
            torch.manual_seed(batch.seed(decoding))
            rows = [torch.tensor(source) for source in batch.sources]
            start = [(config.decoder_start_token_id, *prefix) for prefix in batch.prefixes]
            sources = torch.nn.utils.rnn.pad_sequence(
                rows, batch_first=True, padding_value=config.pad_token_id
            ).to(device)
            outputs = self.model.generate(
                input_ids=sources,
                attention_mask=sources != config.pad_token_id,
                decoder_input_ids=torch.tensor(start, device=device),
                max_length=batch.limit + 1,
                no_repeat_ngram_size=decoding.no_repeat_ngram,
                suppress_tokens=self.barred(batch) or None,
                renormalize_logits=bool(batch.shortlist),
                **options,
            )
            written = outputs[:, len(start[0]) :].tolist()
            yield [_without_padding(row, config.eos_token_id) for row in written]


def _without_padding(output: list[int], end: int) -> Ids:
    if end in output:
        output = output[: output.index(end) + 1]
    return tuple(output)


def _load(folder: Path, precision: str) -> Any:
    from transformers import AutoModelForSeq2SeqLM, GenerationConfig

    model = AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=precision, trust_remote_code=False)
    # A checkpoint's own beam, length and forced tokens must not overrule the settings.
    model.generation_config = GenerationConfig(
        decoder_start_token_id=model.config.decoder_start_token_id,
        eos_token_id=model.config.eos_token_id,
        pad_token_id=model.config.pad_token_id,
    )
    if model.config.model_type == "marian":  # its padding only starts the decoder
        model.generation_config.bad_words_ids = [[model.config.pad_token_id]]
    return model.to(hardware.announced_device()).eval()


BACKENDS: dict[str, type[CTranslate2 | Transformers]] = {
    "ctranslate2": CTranslate2,
    "transformers": Transformers,
}


_CUBLAS = ("libcublasLt.so.12", "libcublas.so.12")  # the second needs the first


@cache
def require_cublas() -> None:
    """Load CUDA 12's cuBLAS, which CTranslate2 needs and a CUDA 13 build of torch lacks.

    Look first in NVIDIA's wheel, which the dynamic loader does not search, then in the system.
    """
    for name in _CUBLAS:
        in_wheels = [Path(folder, "nvidia", "cublas", "lib", name) for folder in sys.path]
        library = next((str(path) for path in in_wheels if path.is_file()), name)
        try:
            ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
        except OSError as error:
            raise PivotlabError(
                f"CTranslate2 needs {name} to use the GPU. Install it with `make cuda` or "
                "`pip install nvidia-cublas-cu12`, or set the back end to transformers."
            ) from error
