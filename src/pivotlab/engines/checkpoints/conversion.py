"""Converting a transformers checkpoint to CTranslate2.

The converted model's tokens are the token ids, written as digits. Both back ends then take and
return the same ids, and CTranslate2 never has to guess at a tokenizer's added tokens.
"""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json, write_lines
from pivotlab.engines.model.shortlist import read_shortlists
from pivotlab.runtime.cache import cached
from pivotlab.runtime.checkpoints import Checkpoint
from pivotlab.runtime.console import log
from pivotlab.runtime.memory import weight_bytes


def convert(source: Path, out: Path, precision: str) -> None:
    from ctranslate2.converters import TransformersConverter
    from transformers import AutoConfig

    config = AutoConfig.from_pretrained(source, trust_remote_code=False)
    size = config.vocab_size
    if config.model_type == "marian":
        size -= 1  # CTranslate2 drops the last token, which it takes for the padding
        if config.pad_token_id != size:
            raise PivotlabError(
                f"CTranslate2 cannot run {source}, because the padding is not its last token. "
                "Set the back end to transformers."
            )
    spare = str(min(config.pad_token_id, size - 1))

    class Converter(TransformersConverter):  # type: ignore[misc]
        def load_model(self, *args: Any, **kwargs: Any) -> Any:
            model = super().load_model(*args, **kwargs)
            if config.model_type == "mbart":
                model.config.normalize_before = True
                # Otherwise it is read as mBART-25, whose decoder starts with a language tag.
                model.config.tokenizer_class = "MBart50Tokenizer"
            if config.model_type == "marian":
                _move_start_into_first_position(model)
            return model

        def load_tokenizer(self, *args: Any, **kwargs: Any) -> Any:
            return SimpleNamespace(
                get_vocab=lambda: {str(index): index for index in range(size)},
                convert_ids_to_tokens=str,
                eos_token=str(config.eos_token_id),
                unk_token=str(config.eos_token_id),  # `end_for` relies on this
                # No input needs these two, but they must be in the vocabulary.
                bos_token=spare,
                pad_token=spare,
                special_tokens_map={},
            )

    Converter(str(source)).convert(str(out), quantization=precision)


def _move_start_into_first_position(model: Any) -> None:
    """Add the embedding of the decoder's start token to that of its first position.

    CTranslate2 starts a Marian decoder from a zero vector. That is right for a model as OPUS-MT
    released it, but fine-tuning with transformers moves the start token's embedding.
    """
    decoder = model.model.decoder
    start = decoder.embed_tokens.weight.data[model.config.decoder_start_token_id]
    decoder.embed_positions.weight.data[0] += decoder.embed_scale * start


def is_quick_to_convert(checkpoint: Checkpoint) -> bool:
    return weight_bytes(checkpoint.folder) < 100e6


def converted(checkpoint: Checkpoint, precision: str) -> Path:
    """Return the folder of the converted model, which is made once, in the work cache."""

    def build(folder: Path) -> None:
        if not is_quick_to_convert(checkpoint):
            log.info("Converting %s for CTranslate2 in %s", checkpoint.name, precision)
        convert(checkpoint.folder, folder / "model", precision)
        shortlists = read_shortlists(checkpoint.folder)
        if shortlists:  # each line of vmap.txt has a source token, then the tokens that it allows
            size = read_json(checkpoint.folder / "config.json")["vocab_size"]
            rules = [
                f"{end_for(language)}\t{' '.join(map(str, ids))}"
                for language, ids in shortlists.items()
            ]
            copies = [f"{index}\t{index}" for index in range(size)]
            write_lines(folder / "model" / "vmap.txt", rules + copies)

    return cached("conversions", __name__, [checkpoint.revision, precision], build) / "model"


def end_for(language: str) -> str:
    """Return a token that stands for a source's </s>, and also selects a language's shortlist.

    CTranslate2 chooses its candidates by source token, and not every model has the target's tag in
    its source. The vocabulary lacks this token, and what it lacks is read as </s>.
    """
    return f"</s>:{language}"
