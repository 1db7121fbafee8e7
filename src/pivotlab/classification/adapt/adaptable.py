"""Preparing any engine's model for fine-tuning, and saving it as an ordinary checkpoint."""

import shutil
import warnings
from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import AutoConfig, AutoModelForSeq2SeqLM

from pivotlab.engines.checkpoints.families import SEPARATOR

IGNORED = -100  # the padding id in a batch, which the loss ignores


class Adaptable(nn.Module):
    """A model to fine-tune, with dropout off. It returns the loss summed over target tokens."""

    def __init__(self, folder: Path, documents: bool, lora_rank: int | None) -> None:
        super().__init__()
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        config.update(
            {key: 0.0 for key in config.to_dict() if "dropout" in key or "layerdrop" in key}
        )
        model: Any = AutoModelForSeq2SeqLM.from_pretrained(
            folder, trust_remote_code=False, config=config, dtype="float32"
        )
        self._folder, self._config, self._lora = folder, model.config, bool(lora_rank)
        if documents and not hasattr(config, SEPARATOR):
            _add_separator(model)
        self.separator: int | None = getattr(model.config, SEPARATOR, None)
        self.translator = _with_lora(model, lora_rank) if lora_rank else model

    def forward(self, source: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        config = self._config
        shifted = nn.functional.pad(target[:, :-1], (1, 0), value=config.decoder_start_token_id)
        logits = self.translator(
            input_ids=source.masked_fill(source == IGNORED, config.pad_token_id),
            attention_mask=source != IGNORED,
            decoder_input_ids=shifted.masked_fill(shifted == IGNORED, config.pad_token_id),
            use_cache=False,
        ).logits  # [batch, length, vocabulary]
        return nn.functional.cross_entropy(
            logits.flatten(0, 1).float(), target.flatten(), ignore_index=IGNORED, reduction="sum"
        )

    def save(self, out: Path) -> None:
        """Save the model with any LoRA weights merged in, and copy the tokenizer's files."""
        shutil.rmtree(out, ignore_errors=True)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*no longer tied")  # Flan-T5 has no tied weights
            model = self.translator.merge_and_unload() if self._lora else self.translator
        model.save_pretrained(out)
        for path in self._folder.iterdir():
            described = path.suffix in (".json", ".model", ".txt") and ".index." not in path.name
            if described and not (out / path.name).exists():
                shutil.copyfile(path, out / path.name)


def _tables(model: Any) -> dict[str, Any]:
    """Return the input embeddings and the output projection by name, whether tied or not."""
    return {
        name: module
        for name, module in model.named_modules()
        if name.rpartition(".")[2] in ("shared", "embed_tokens", "lm_head")
    }


def _add_separator(model: Any) -> None:
    """Append an embedding for `<sep>`, copied from `</s>`, which also tends to follow a field.

    This avoids `resize_token_embeddings`, which would tie Flan-T5's input and output embeddings.
    """
    tables, size = _tables(model).values(), model.config.vocab_size
    for weight in {module.weight for module in tables}:
        weight.data = torch.cat([weight.data, weight.data[model.config.eos_token_id, None]])
    for module in tables:
        setattr(
            module, "out_features" if isinstance(module, nn.Linear) else "num_embeddings", size + 1
        )
    if hasattr(model, "final_logits_bias"):
        model.final_logits_bias = nn.functional.pad(model.final_logits_bias, (0, 1))
    model.config.update({"vocab_size": size + 1, SEPARATOR: size})


def _with_lora(model: Any, rank: int) -> Any:
    """Add LoRA to all linear layers but the output projection, and train `<sep>`'s embedding."""
    from peft import LoraConfig, get_peft_model

    separator = getattr(model.config, SEPARATOR, None)
    rows = None if separator is None else {name: [separator] for name in _tables(model)}
    settings = LoraConfig(
        r=rank, lora_alpha=2 * rank, target_modules="all-linear", trainable_token_indices=rows
    )
    return get_peft_model(model, settings)
