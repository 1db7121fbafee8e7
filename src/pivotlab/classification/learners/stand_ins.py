"""Miniature encoders with random weights, so that the demo also runs without a download."""

from pathlib import Path
from typing import Any

from pivotlab.runtime.cache import cached
from pivotlab.runtime.checkpoints import Checkpoint

SUFFIX = "-stand-in"

_DEBERTA_V3 = {
    "relative_attention": True,
    "position_buckets": 256,
    "pos_att_type": ["p2c", "c2p"],
    "position_biased_input": False,
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
}
ARCHITECTURES: dict[str, dict[str, Any]] = {
    "minilm": {"model_type": "bert"},
    "multilingual-minilm": {"model_type": "bert"},
    "roberta": {"model_type": "roberta"},
    "xlmr": {"model_type": "xlm-roberta"},
    "deberta": {"model_type": "deberta-v2", **_DEBERTA_V3},
}


def stand_in(name: str) -> Checkpoint:
    folder = cached("stand-ins", __name__, name + SUFFIX, lambda out: _build(name, out))
    return Checkpoint(name + SUFFIX, folder, f"{name}{SUFFIX}-{folder.name}")


def _build(name: str, out: Path) -> None:
    """Save an untrained encoder of the named architecture: two narrow layers, reading bytes."""
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

    symbols = ["<s>", "<pad>", "</s>", "<unk>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    tokenizer = Tokenizer(models.BPE({symbol: i for i, symbol in enumerate(symbols)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel()
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        cls_token="<s>",
        pad_token="<pad>",
        sep_token="</s>",
        unk_token="<unk>",
        model_max_length=510,
    ).save_pretrained(out)

    config = AutoConfig.for_model(
        **ARCHITECTURES[name],
        vocab_size=len(symbols),
        pad_token_id=1,
        hidden_size=64,
        intermediate_size=128,
        num_hidden_layers=2,
        num_attention_heads=2,
    )
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(out)
