"""Converting a transformers checkpoint to CTranslate2.

The converted model's tokens are the token ids, written as digits. Both back ends then take and
return the same ids, and CTranslate2 never has to guess at a tokenizer's added tokens.
"""

from pathlib import Path
from types import SimpleNamespace
from typing import Any


def convert(source: Path, out: Path, precision: str) -> None:
    from ctranslate2.converters import TransformersConverter
    from transformers import AutoConfig

    config = AutoConfig.from_pretrained(source, trust_remote_code=False)
    # CTranslate2 drops Marian's last token, its padding, whose embedding is zero.
    size = config.vocab_size - (config.model_type == "marian")
    spare = str(min(config.pad_token_id, size - 1))

    class Converter(TransformersConverter):  # type: ignore[misc]
        def load_model(self, *args: Any, **kwargs: Any) -> Any:
            model = super().load_model(*args, **kwargs)
            if config.model_type == "mbart":
                model.config.normalize_before = True
                # Otherwise it is read as mBART-25, whose decoder starts with a language tag.
                model.config.tokenizer_class = "MBart50Tokenizer"
            return model

        def load_tokenizer(self, *args: Any, **kwargs: Any) -> Any:
            return SimpleNamespace(
                get_vocab=lambda: {str(index): index for index in range(size)},
                convert_ids_to_tokens=str,
                eos_token=str(config.eos_token_id),
                unk_token=str(config.eos_token_id),  # `converted.end_for` relies on this
                # No input needs these two, but they must be in the vocabulary.
                **dict.fromkeys(("bos_token", "pad_token"), spare),
                special_tokens_map={},
            )

    Converter(str(source)).convert(str(out), quantization=precision)
